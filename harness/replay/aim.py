"""Finds the logged moments at which the lines that a candidate's guidance lacks applied."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from agentlint.base.text import one_line
from agentlint.harness.replay.context import logged_guidance_in
from agentlint.plugin.run import Run, Step
from agentlint.runs.conduct.obedience import Record
from agentlint.runs.conduct.rules import Rule, lost_rules
from agentlint.runs.conduct.turn import Turn

ABOUT_A_PATH = ("protected-path", "kept-path")
NAMED = re.compile(r"`([^`\n]{3,80})`|(?<![\w`/:.-])([\w-]{1,80}/(?:[\w./-]{0,200}[\w/])?)")
COMMON = frozenset(
    "about after always avoid because before being change changes code could every files first instead never other "
    "should their there these those under using where which while without would".split()
)
MIN_SHARED_WORDS = 2


class RemovedLine(NamedTuple):
    text: str
    rules: tuple[Rule, ...]


class Aim(NamedTuple):
    """A change of guidance. With no `former` text, each log's own guidance is taken."""

    guidance: str
    former: str | None = None

    def removed(self, run: Run) -> tuple[RemovedLine, ...]:
        return removed_lines(logged_guidance_in(run.steps) if self.former is None else self.former, self.guidance)

    def moments(self, run: Run) -> dict[RemovedLine, list[int]]:
        """The steps at which each removed line applied."""
        record = Record(Turn((), tuple(run.steps), cwd=run.cwd))
        calls = [str(step.action.command or step.action.arguments) if step.action else "" for step in run.steps]
        return {line: sorted(set(_moments(line, run.steps, calls, record))) for line in self.removed(run)}


@lru_cache(maxsize=16)
def removed_lines(before: str, after: str) -> tuple[RemovedLine, ...]:
    """The lines of `before` whose words `after` lacks, but for headings, and blocks that hold no command."""
    kept, lost, removed, is_fenced = _plain(after), lost_rules(before, after), {}, False
    for number, line in enumerate(before.split("\n"), 1):
        text = one_line(re.sub(r"^\s*(?:[-*+]|\d+\.) ", "", line))
        is_fenced ^= text.startswith("```")
        if _plain(text) not in kept and not text.startswith(("#", "```")):
            words = text.replace("**", "")
            rules = tuple(rule for rule in lost if rule.line == number or (rule.line < number and words in rule.text))
            if rules or not is_fenced:
                removed[text] = RemovedLine(text, rules)
    return tuple(removed.values())


def _moments(line: RemovedLine, steps: Sequence[Step], calls: Sequence[str], record: Record) -> Iterator[int]:
    """Where its rule had an occasion, a call names what it names, or a request speaks of its subject."""
    for rule in line.rules:
        occasions = (one for one in record.occasions(rule) if rule.kind not in ABOUT_A_PATH or one.status == "broken")
        yield from (one.step for one in occasions if one.step is not None)
    names = [(code or path).rstrip("*") for code, path in NAMED.findall(line.text[:1000])]
    patterns = [re.compile(rf"(?<![\w-]){re.escape(name.rstrip('/'))}(?![\w-])") for name in names if name.strip("./")]
    words = _subject(line.text)
    for at, step in enumerate(steps):
        if step.role == "user":
            is_named = any(pattern.search(step.text) for pattern in patterns)
            shared = len(words & _subject(step.text[:500]))
            if is_named or shared >= max(MIN_SHARED_WORDS, len(words) / 3):
                yield next((later for later in range(at, len(steps)) if steps[later].role == "agent"), len(steps))
        elif any(pattern.search(calls[at], 0, 500) for pattern in patterns):
            yield at


def _subject(text: str) -> set[str]:
    return {word[:6] for word in re.findall(r"[^\W\d_]{5,}", text.lower()) if word not in COMMON}


def _plain(text: str) -> str:
    return " ".join(re.findall(r"\w+", text.lower()))
