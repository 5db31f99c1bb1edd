"""Whether runs still fall into each trap that `regenerate` wrote a line about. It is observation only."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from agentlint.lint.editing.writer import Writer
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Run
from agentlint.regenerate.evidence.trace import Trace, TracedCommand, trace_of
from agentlint.regenerate.evidence.values import opens_with
from agentlint.regenerate.lessons import obstacles, traps
from agentlint.regenerate.lessons.lesson import LessonClaim
from agentlint.regenerate.usage.history import Version
from agentlint.regenerate.usage.sighting import Sighting
from agentlint.regenerate.writing.ledger import read_ledger
from agentlint.runs.commands.effects import git_words
from agentlint.runs.commands.programs import invocation_of, without_variables

KINDS = (*traps.KINDS, "missing", "refused", "sandboxed", "shell", "ignored", "absent", "rules", "stays")
CHANCE = 0.05  # that so many clean runs would come by luck, at the earlier rate
Verdict = Literal["stopped", "continues", "too few runs"]


@dataclass
class Exposure:
    """The runs that did the kind of work in which a trap lies, and those of them that fell into it."""

    runs: int = 0
    fell: list[Sighting] = field(default_factory=list)

    def as_json(self) -> dict[str, Any]:
        return {"runs": self.runs, "fell": [one.as_json() for one in self.fell]}


@dataclass
class Trap:
    path: str
    text: str
    claim: LessonClaim
    before: Exposure = field(default_factory=Exposure)  # without the line
    after: Exposure = field(default_factory=Exposure)

    @property
    def verdict(self) -> Verdict:
        if self.after.fell:
            return "continues"
        rate = len(self.before.fell) / (self.before.runs + 1)  # never quite certain, since they were few
        return "stopped" if (1 - rate) ** self.after.runs <= CHANCE else "too few runs"

    def as_json(self) -> dict[str, Any]:
        sides = {"before": self.before.as_json(), "after": self.after.as_json()}
        return {"path": self.path, "text": self.text.removeprefix("- "), "verdict": self.verdict, **sides}


class TrapCounter:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        ledger = read_ledger(Writer(repository, dry_run=True))
        lines = ((path, line) for path, its in ledger.items() for line in its.lines if line.claim.kind in KINDS)
        # The ledger remembers deleted lines too.
        present = {line.text: (path, line) for path, line in lines if line.text in repository.text_of(path)}
        self.traps = [Trap(path, line.text, line.claim) for path, line in present.values()]
        self._has = cache(self._has_line)

    def add(self, run: Run, version: Version) -> None:
        if not self.traps:
            return
        trace = trace_of(run, self._repository)
        for trap in self.traps:
            fall = min(_falls(trap.claim, trace), default=None)
            side = trap.after if self._has(version, trap.path, trap.text) else trap.before
            side.runs += bool(fall) or _is_exposed(trap.claim, trace)
            side.fell += [Sighting(run.id, fall[0] + 1, fall[1])] if fall else []

    @staticmethod
    def _has_line(version: Version, path: str, text: str) -> bool:
        """A package's file loads when the agent works there, which is where its traps lie."""
        is_a_packages = "/" in path and not path.startswith(".")
        return text in version.text or (is_a_packages and text in version.guidance.repository.text_of(path))


def _is_exposed(claim: LessonClaim, trace: Trace) -> bool:
    """A trap about one command lies only in the way of runs that use it, in the wrong form or the right."""
    if claim.kind not in (*traps.KINDS, "rules"):
        return bool(trace.attempts)
    forms = [claim.subject, *([claim.remedy] if claim.kind in ("swap", "fallback") else [])]
    names = [invocation_of(words).name for words in map(without_variables, forms) if words]
    return any(one.invocation.name[: len(name)] == name for one in trace.attempts for name in names)


def _falls(claim: LessonClaim, trace: Trace) -> Iterator[tuple[int, str]]:
    if claim.kind == "absent":
        missing = trace.lookups.missing
        yield from ((missing[path], f"looks for {path}") for path in claim.subject if path in missing)
    else:
        yield from ((one.step, f"fails at `{' '.join(one.line[:8])}`") for one in _failed_commands(claim, trace))


def _failed_commands(claim: LessonClaim, trace: Trace) -> Iterator[TracedCommand]:
    if claim.kind in traps.KINDS:
        warned = (one for one in trace.attempts if not one.worked and traps.is_warned_of(claim, one))
        # Failing tests are of the work in hand.
        yield from (one for one in warned if one.never_began or one.is_misused or one.result == "broken")
    elif claim.kind == "rules":
        yield from (one.command for one in trace.breaches if one.rule in claim.remedy)
    for failure in trace.failures:
        command = failure.command
        is_named = any(opens_with(command.words, tuple(stem.split())) for stem in claim.remedy)
        match claim.kind:
            case "missing":
                is_it = command.cause == "command not found" and not set(claim.remedy).isdisjoint(failure.named)
            case "refused":
                is_it = is_named and failure.speaker == claim.subject[0]
            case "sandboxed":
                is_it = is_named and bool(trace.unsandboxed) and command.step not in trace.unsandboxed
            case "shell":
                is_it = any(name in claim.remedy and sign.search(failure.text) for sign, name, _ in obstacles.ZSH_RULES)
            case "ignored":
                added = git_words(command.words)
                is_it = added[:1] == ("add",) and any(word.startswith(claim.subject[0].rstrip("/")) for word in added)
            case "stays":
                is_it = bool(failure.stayed_in) and any(word.startswith(failure.stayed_in) for word in failure.named)
            case _:
                is_it = False
        if is_it:
            yield command
