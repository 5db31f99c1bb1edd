"""Takes secrets, e-mail addresses and home folder names out of a run before it is stored."""

import hashlib
import re
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.secrets import find_in_logs

What = TypeVar("What")
REDACTED = "[redacted]"
MAX_OUTPUT = 32_000
SECRET_NAME = re.compile(r"(?i)(?:token|secret|password|passwd|api[_-]?key|authorization)$")
DOMAIN = re.compile(r"@(?<=\w@)(?!\dx\.)(?:[A-Za-z0-9à-ÿ-]{1,63}\.){1,8}[A-Za-z]{2,24}(?![A-Za-z0-9_])")
# Read backwards from the @. Korean puts no space around an address.
MAILBOX = re.compile(r"(?:[^\W가-힣]|[.%+-]){1,64}|[\w.]{1,64}")
HOMES = (
    ("/home/", re.compile(r"(/home/)(?<![\w.)\]-]/home/)[\w.@-]+")),
    ("/Users/", re.compile(r"(/Users/)(?:(?<![\w.-]/Users/)|(?<=/[a-z]/Users/))[\w.@-]+")),
    ("\\Users\\", re.compile(r"(\\Users\\{1,4})[\w.@-]+(?:(?: [\w.-]+){1,2}(?=\\))?")),
    # Claude Code names a project's folder after its path, with dashes for slashes.
    ("-Users-", re.compile(r"(-Users-)(?<!\w-Users-)\w+")),
    ("-home-", re.compile(r"(-home-)(?<!\w-home-)\w+")),
)
LISTED_OWNER = re.compile(r"(rw[xs-][rwxst-]{6}[@+.]? +\d+ +)(\S+) +(\S+)(?= +\d)")


def _digest_of_sources() -> str:
    here = Path(__file__)
    files = [here, here.with_name("secrets.py"), *sorted(here.with_name("privacy").glob("*.py"))]
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()[:16]


# Names this version of the redactor. It is taken from the code, so that no change can forget it.
REDACTOR = _digest_of_sources()


def redact(text: str) -> str:
    # Paths, the names of arguments and commands come again and again.
    return _redact(text) if len(text) > 2000 else _redact_short(text)


def _redact(text: str) -> str:
    text = swapped(text, [(start, end, REDACTED) for start, end, _ in find_in_logs(text)])
    if "@" in text:
        text = swapped(text, [(*span, REDACTED) for span in find_addresses(text)])
    if "rw" in text:
        text = LISTED_OWNER.sub(r"\1user user", text)
    return redact_home(text)


_redact_short = lru_cache(maxsize=2048)(_redact)


def redact_home(text: str) -> str:
    for hint, pattern in HOMES:
        if hint in text:
            text = pattern.sub(r"\1user", text)
    return text


def redact_run(run: Run) -> Run:
    redaction = Redaction()
    return redaction.finish(replace(run, steps=tuple(map(redaction.step, run.steps))))


class Redaction:
    """The redacting of one run, a step at a time, so that its unclipped steps need not all be in memory."""

    def step(self, step: Step) -> Step:
        """Redacts and clips a step, or a part of one."""
        return _redact_step(step)

    def finish(self, run: Run) -> Run:
        """Completes a run whose steps have all been through `step`."""
        return replace(
            run,
            source=redact(run.source),
            cwd=redact_home(run.cwd),
            model=redact(run.model),
            outcome=replace(run.outcome, evidence=redact(run.outcome.evidence)),
            tools=tuple(map(_redact_value, run.tools)),
        )


def _redact_step(step: Step) -> Step:
    action, seen = step.action, step.observation
    if action:
        command = action.command and redact(action.command)
        edits = tuple(map(redact, action.edits))
        action = Action(action.tool, _redact_value(action.arguments), command, redact_home(action.cwd), edits)
    if seen:
        # Clipping first could cut a secret into a piece that no pattern knows. A screenshot cannot be redacted.
        seen = Observation(_clip(redact(seen.text)), seen.exit_code, seen.is_error)
    return Step(step.role, redact(step.text), action, seen, step.thread)


def _redact_value(value: Any) -> Any:
    if isinstance(value, str):
        return redact(value)
    if isinstance(value, list | tuple):
        return [_redact_value(item) for item in value]
    if isinstance(value, dict):
        return {
            redact(key): REDACTED if isinstance(item, str) and SECRET_NAME.search(key) else _redact_value(item)
            for key, item in value.items()
        }
    return value


def find_addresses(text: str) -> list[tuple[int, int]]:
    spans = []
    for domain in DOMAIN.finditer(text):
        at = domain.start()
        mailbox = MAILBOX.match(text[max(0, at - 64) : at][::-1])
        if mailbox and mailbox[0][::-1] != "git":  # git@host is a remote, not a person
            spans.append((at - mailbox.end(), domain.end()))
    return spans


def swapped(text: str, swaps: list[tuple[int, int, str]]) -> str:
    pieces, position = [], 0
    for start, end, new in without_overlaps(swaps):
        pieces += [text[position:start], new]
        position = end
    return "".join(pieces) + text[position:]


def without_overlaps(spans: Iterable[tuple[int, int, What]]) -> list[tuple[int, int, What]]:
    """In order. Those that overlap become one, which the first names."""
    merged: list[tuple[int, int, What]] = []
    for start, end, what in sorted(spans, key=lambda span: span[0]):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, what))
    return merged


def _clip(text: str) -> str:
    if len(text) <= MAX_OUTPUT:
        return text
    half = MAX_OUTPUT // 2 - 20
    return f"{text[:half]}\n[{len(text) - 2 * half} characters clipped]\n{text[-half:]}"
