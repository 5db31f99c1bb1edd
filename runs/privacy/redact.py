"""Takes secrets, personal numbers, e-mail addresses and home folder names out of a run before it is stored."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs import codec
from agentlint.runs.privacy.escapes import once_unescaped
from agentlint.runs.privacy.keywords import Memo
from agentlint.runs.privacy.people import LISTED_OWNER, find_addresses, redact_home
from agentlint.runs.privacy.secrets.detect import (
    find_private,
    kind_of_field,
    name_of,
    secret_arguments,
    secrets_in_answers,
)
from agentlint.runs.privacy.secrets.known import SHORTEST, KnownSecrets
from agentlint.runs.privacy.spans import REDACTED, Found, end_of, swapped, without_overlaps
from agentlint.runs.steps import StepList, collect
from agentlint.runs.workers import Workers

__all__ = ["MAX_OUTPUT", "REDACTED", "REDACTOR", "redact", "redact_home", "redact_run"]

MAX_OUTPUT = 32_000
MARGIN = MAX_OUTPUT + 1000  # of an output, this much at each end is read
MAX_ROUNDS = 8
FEW_CHUNKS = 12  # are redacted before workers have started
# The escapes that can hide a name or the sign after it. `find_private` itself reads those of quotes and lines.
HIDING_ESCAPES = (
    ("%", re.compile(r"%(?:3[AD]|22|0A|E[3-9A-D])")),
    ("\\", re.compile(r"\\u(?:[3-9a-dA-D]|00[23])")),
    ("&", re.compile("&(?:quot|#34|lt);")),
)
ESCAPE_REACH = 200
LAST_WORD, FIRST_WORD = re.compile(r"\S{1,200}\Z"), re.compile(r"\S{0,200}")


def _digest_of_sources() -> str:
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256("".join(file.read_text("utf-8") for file in files).encode()).hexdigest()[:16]


# Names this version of the redactor. It is taken from the code, so that no change can forget it.
REDACTOR = _digest_of_sources()


def redact(text: str) -> str:
    """A text without its secrets and personal details. Redacting again changes nothing."""
    redaction = _Redaction()
    text = redaction.text(text)
    redaction.known.forget_common_words([text])
    return redaction.again(text) if redaction.known else text


def redact_run(run: Run, workers: Workers | None = None) -> Run:
    """A redacted run. A secret that is recognised anywhere in it is hidden everywhere. Long outputs are clipped."""
    redaction = _Redaction()
    if workers and workers.number and isinstance(run.steps, StepList) and run.steps.chunks > FEW_CHUNKS:
        steps = redaction.chunks(run.steps, workers)
    else:
        steps = collect(redaction.steps(run.steps))
    run = replace(run, steps=steps, tools=tuple(map(redaction.value, run.tools)))
    run = _rewrite_details(run, redaction.text)
    if not redaction.known:
        return run
    redaction.known.forget_common_words(chain([run.cwd], chain.from_iterable(map(_texts_in, run.steps))))
    steps = collect(map(redaction.step_again, run.steps))
    tools = tuple(_rewrite_strings(tool, redaction.again) for tool in run.tools)
    return _rewrite_details(replace(run, steps=steps, tools=tools), redaction.again)


class _Redaction:
    """Redacts the parts of one run, and remembers the secrets that it meets."""

    def __init__(self) -> None:
        self.known = KnownSecrets()

    def text(self, text: str) -> str:
        redacted, secrets = _redacted[text]
        if secrets:
            self.known.update(secrets)
        return redacted

    def again(self, text: str) -> str:
        """Hides the remembered secrets in a text that is already redacted."""
        if len(text) < SHORTEST or not (spans := self.known.find(text)):
            return text
        return _redact(swapped(text, [(*span, REDACTED) for span in spans]))[0]

    def step_again(self, step: Step) -> Step:
        if not self.known.find("\n".join(_texts_in(step))):
            return step
        return _rewrite_step(step, self.again, lambda value: _rewrite_strings(value, self.again))

    def steps(self, steps: Iterable[Step]) -> Iterator[Step]:
        before = None
        for step in steps:
            self.known.update(secrets_in_answers(before, step))
            before = step
            yield _rewrite_step(step, self.text, self.value)

    def chunks(self, steps: StepList, workers: Workers) -> Sequence[Step]:
        """As `steps`, in other processes."""
        redacted, before = StepList(), None
        for chunk in workers.map(_redact_chunk, (packed for _, packed in steps.packed_chunks())):
            self.known.update(chain(secrets_in_answers(before, chunk.first), chunk.secrets))
            before = chunk.last
            redacted.append_packed(chunk.length, chunk.packed)
        return redacted

    def value(self, value: Any, name: str = "") -> Any:
        """Redacts structured data, in which a field's name can give its value away."""
        if isinstance(value, dict):
            return {self.text(key): self.value(item, name_of(key, value, name)) for key, item in value.items()}
        if isinstance(value, list | tuple):
            words = list(value)
            for at, secret in secret_arguments(words).items():
                self.known.add(secret)
                words[at] = words[at].removesuffix(secret) + REDACTED
            return [self.value(item, name) for item in words]
        if kind_of_field(name, value):
            self.known.add(str(value))
            return REDACTED
        return self.text(value) if isinstance(value, str) else value


class _RedactedChunk(NamedTuple):
    length: int
    packed: bytes
    secrets: list[str]
    first: Step  # as it was; it may answer the last of the chunk before
    last: Step


def _redact_chunk(packed: bytes) -> _RedactedChunk:
    steps, redaction = codec.unpack(packed), _Redaction()
    return _RedactedChunk(len(steps), codec.pack(redaction.steps(steps)), list(redaction.known), steps[0], steps[-1])


def _redact(text: str) -> tuple[str, tuple[str, ...]]:
    """The redacted text, and the secrets that were taken out."""
    secrets: list[str] = []
    text = redact_home(text)
    if "rw" in text:
        text = LISTED_OWNER.sub(r"\1user user", text)
    # Taking one thing out can bring a name and a value close enough to be seen.
    for _ in range(MAX_ROUNDS):
        found = _find(text)
        if not found and "@" not in text:
            break
        secrets += (text[start:end] for start, end, _ in found)
        redacted = swapped(text, [(start, end, REDACTED) for start, end, _ in found])
        if "@" in redacted:
            redacted = swapped(redacted, [(*span, REDACTED) for span in find_addresses(redacted)])
        if redacted == text:
            break
        text = redacted
    return text, tuple(dict.fromkeys(secrets))


# Paths, commands, files and instructions come again and again.
_redacted = Memo(_redact, megabytes=8)


def _find(text: str) -> list[Found]:
    found = find_private(text)
    escapes = [match.start() for sign, escape in HIDING_ESCAPES if sign in text for match in escape.finditer(text)]
    stretches = [(max(0, at - ESCAPE_REACH), at + 2 * ESCAPE_REACH, None) for at in escapes]
    for start, end, _ in without_overlaps(stretches):
        stretch = text[start : end_of(FIRST_WORD, text, end)]
        found += ((start + first, start + last, kind) for first, last, kind in once_unescaped(find_private, stretch))
    return found


def _rewrite_details(run: Run, rewrite: Callable[[str], str]) -> Run:
    outcome = replace(run.outcome, evidence=rewrite(run.outcome.evidence))
    return replace(run, source=rewrite(run.source), cwd=redact_home(run.cwd), model=rewrite(run.model), outcome=outcome)


def _rewrite_step(step: Step, rewrite: Callable[[str], str], rewrite_arguments: Callable[[Any], Any]) -> Step:
    """The names of tools and threads are an agent's own, and stay."""
    action, seen = step.action, step.observation
    if action:
        command, edits = action.command and rewrite(action.command), tuple(map(rewrite, action.edits))
        action = Action(action.tool, rewrite_arguments(action.arguments), command, redact_home(action.cwd), edits)
    if seen:
        # A screenshot cannot be redacted.
        seen = Observation(_clipped(seen.text, rewrite), seen.exit_code, seen.is_error)
    return Step(step.role, step.text and rewrite(step.text), action, seen, step.thread)


def _rewrite_strings(value: Any, rewrite: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {rewrite(key): _rewrite_strings(item, rewrite) for key, item in value.items()}
    if isinstance(value, list):
        return [_rewrite_strings(item, rewrite) for item in value]
    return rewrite(value) if isinstance(value, str) else value


def _texts_in(step: Step) -> list[str]:
    texts = [step.text, step.observation.text if step.observation else ""]
    if step.action:
        texts += (step.action.command or "", *step.action.edits, *_strings_in(step.action.arguments))
    return texts


def _strings_in(value: Any) -> list[str]:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return [string for item in value for string in ([item] if isinstance(item, str) else _strings_in(item))]
    return []


def _clipped(output: str, rewrite: Callable[[str], str]) -> str:
    """Far more is rewritten than is kept, since clipping first could cut a secret into a piece that nothing knows."""
    unread = max(0, len(output) - 2 * MARGIN)
    return _clip(rewrite(f"{output[:MARGIN]}\n{output[-MARGIN + 1 :]}" if unread else output), unread)


def _clip(text: str, unread: int) -> str:
    """It cuts between words, since a secret that is only learned later must still be whole to be found."""
    if len(text) <= MAX_OUTPUT:
        return text
    half = MAX_OUTPUT // 2 - 20
    head = text[: half - 200] + LAST_WORD.sub("", text[half - 200 : half])
    tail = text[end_of(FIRST_WORD, text, len(text) - half) :]
    return f"{head}\n[{unread + len(text) - len(head) - len(tail)} characters clipped]\n{tail}"
