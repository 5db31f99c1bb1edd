"""How each rule of today's always-loaded guidance fared, in the runs that had it."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from agentlint.lint.loading import LoadedGuidance
from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile
from agentlint.plugin.run import Run
from agentlint.regenerate.usage.history import Version
from agentlint.regenerate.usage.sighting import Sighting
from agentlint.runs.conduct.obedience import WORST_FIRST, Record
from agentlint.runs.conduct.rules import Rule, read_rules
from agentlint.runs.conduct.turn import whole_run
from agentlint.runs.privacy.redact import redact

Verdict = Literal["impossible", "broken", "obeyed", "no occasion", "no runs", "unchecked"]
VERDICTS: tuple[Verdict, ...] = ("impossible", "broken", "obeyed", "no occasion", "no runs", "unchecked")
RUNS_TO_FAIL = 2  # one run's failure may be that machine's, or that day's
PROSE_ENDINGS = (".md", ".mdc", ".markdown", ".txt", ".cursorrules")


@dataclass
class RuleUsage:
    """One rule. A run counts once, under its worst occasion; `occasions` counts them all."""

    path: str
    rule: Rule
    had: int = 0  # runs
    runs: dict[str, list[Sighting]] = field(default_factory=lambda: {status: [] for status in WORST_FIRST})
    occasions: Counter[str] = field(default_factory=Counter)

    @property
    def applied(self) -> int:
        """The runs in which it had an occasion."""
        return sum(map(len, self.runs.values()))

    @property
    def verdict(self) -> Verdict:
        broken, impossible, obeyed = (len(self.runs[status]) for status in ("broken", "impossible", "obeyed"))
        if self.rule.kind == "unchecked":
            return "unchecked"
        if impossible >= RUNS_TO_FAIL and impossible > max(obeyed, broken):
            return "impossible"
        if broken or obeyed:
            return "broken" if broken else "obeyed"
        return "no occasion" if self.had else "no runs"

    def as_json(self) -> dict[str, Any]:
        rule = self.rule
        said = {"path": self.path, "line": rule.line, "text": rule.text, "kind": rule.kind, "subject": rule.subject}
        runs = {status: [one.as_json() for one in its] for status, its in self.runs.items()}
        occasions = {status: self.occasions[status] for status in WORST_FIRST}
        return said | {"detail": rule.detail, "verdict": self.verdict, "had": self.had, **runs, "occasions": occasions}


class RuleCounter:
    def __init__(self, repository: Repository, today: Iterable[LoadedGuidance]) -> None:
        self._repository = repository
        self._rules: dict[tuple[str, str, str], RuleUsage] = {}
        self._rules_of, self._had_by = cache(read_rules), cache(self._shared_with_today)
        for file, rule in (one for loaded in today for one in self._stated_in(loaded)):
            self._rules.setdefault(rule.key, RuleUsage(file.path, rule))

    def add(self, run: Run, version: Version) -> None:
        places = PathMapper(self._repository, run)
        locate = cache(lambda path, folder: places.relative(places.absolute(path, places.absolute(folder))))
        record = Record(whole_run(run), may_continue=True, locate=locate)
        for usage in self._had_by(version):
            usage.had += 1
            if occasions := record.occasions(usage.rule):
                usage.occasions.update(one.status for one in occasions)
                worst = min(occasions, key=lambda one: WORST_FIRST.index(one.status))
                usage.runs[worst.status].append(Sighting(run.id, (worst.step or 0) + 1, worst.evidence))

    def result(self) -> list[RuleUsage]:
        """The gravest first. A report gets passed around, so a secret in the guidance is left out."""
        for one in self._rules.values():
            text, subject, detail = map(redact, (one.rule.text, one.rule.subject, one.rule.detail))
            one.rule = one.rule._replace(text=text, subject=subject, detail=detail)
        return sorted(
            self._rules.values(), key=lambda one: (VERDICTS.index(one.verdict), -len(one.runs.get(one.verdict, ())))
        )

    def _shared_with_today(self, version: Version) -> list[RuleUsage]:
        keys = {rule.key for _, rule in self._stated_in(version.loaded)}
        return [usage for key, usage in self._rules.items() if key in keys]

    def _stated_in(self, loaded: LoadedGuidance) -> Iterator[tuple[GuidanceFile, Rule]]:
        for file, text in loaded.sent_texts():
            if file.path.lower().endswith(PROSE_ENDINGS):
                # Lines that the agent leaves out stay as blanks, so that the others keep their numbers.
                lines, left = [], len(text)
                for line in loaded.sent_lines(file):
                    lines.append((line or "\n") if left >= len(line) else "\n")
                    left -= len(line)
                yield from ((file, rule) for rule in self._rules_of("".join(lines)))
