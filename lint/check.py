"""Runs the rules over a file, and works out what archiving would take from it."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from agentlint.lint.archive.cut import Cut, cut, uncut
from agentlint.lint.archive.kept import kept_key, read_kept
from agentlint.lint.discovery import Guidance
from agentlint.lint.generated import generated_lines
from agentlint.lint.guard import guards_against_harm
from agentlint.lint.parse import learned_rows, passages_on
from agentlint.lint.rule import Rule
from agentlint.lint.suppression import suppressions_in
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage
from agentlint.plugin.manager import Plugins

MAX_ROUNDS = 20
GENERATED = "A tool writes this text: change its source."
NOT_ALONE = "Delete or reword it by hand: the text around it depends on it."


class Plan(NamedTuple):
    """What is dead weight in one file. Findings are by passage position."""

    cut: Cut
    certain: dict[int, Finding]
    likely: dict[int, Finding]
    skipped: int  # passages that would go, had the user not kept them before


class Linter:
    def __init__(self, guidance: Guidance, plugins: Plugins, *, include_kept: bool = False) -> None:
        self.guidance, self.plugins = guidance, plugins
        guidance.settings.require_known_rules(plugins)
        self.kept = frozenset() if include_kept else read_kept(guidance.repository)
        self.rules: dict[str, Rule] = {}
        for name, loaded in plugins.load_all("rules").items():
            if isinstance(loaded, Rule):
                self.rules[name] = loaded
            else:
                self._blame(name, "is not a Rule; decorate it with agentlint.lint.rule.rule")
        self._archiving = [name for name, rule in self.rules.items() if rule.archives]
        self._reporting = [name for name, rule in self.rules.items() if not rule.archives]

    def findings(self, file: GuidanceFile, plan: Plan) -> list[Finding]:
        """Every finding, in order. What is about to be archived is not faulted for anything else."""
        leaving = {row + 1 for piece in plan.cut.pieces for row in piece.rows}
        suppressions = suppressions_in(file)
        found = [
            finding._replace(fix=None) if finding.fix and finding.line in generated_lines(file) else finding
            for finding in self.run(file, self._reporting)
            if (finding.severity == "error" or finding.line not in leaving)
            and not suppressions.covers(finding.line, finding.rule, archives=False)
        ]
        found += [*_merged(plan.certain), *_merged(plan.likely)]
        return sorted(map(self._graded, found), key=lambda finding: (finding.line, finding.rule))

    def repository_findings(self) -> Iterator[Finding]:
        """About files that cannot be parsed as guidance. Ask once the others have been read."""
        for name, rule in self.rules.items():
            try:
                found = list(rule.check(self.guidance)) if rule.is_for_repository else []
            except Exception as error:
                self._blame(name, f"failed: {error!r}")
                continue
            for finding in found:
                if self.guidance.is_ours(finding.path) and self.guidance.settings.applies(name, finding.path):
                    yield self._graded(finding._replace(rule=name))

    def plan(self, file: GuidanceFile, *, until_stable: bool = False) -> Plan:
        """Context sways a verdict, so in about one file in a hundred a cut exposes a little more.

        `until_stable` judges what is left again, so that a second `archive` does nothing.
        """
        staying = Staying(file, self.kept)
        certain: dict[int, Finding] = {}
        likely: dict[int, Finding] = {}
        skipped: set[int] = set()
        current = uncut(file)
        gone: set[int] = set()
        for _ in range(MAX_ROUNDS if until_stable else 1):
            wanted: dict[int, Finding] = {}
            for passage, finding in self._proposals(current):
                if staying.was_kept(passage):
                    skipped.update([passage.position] if finding.removal == "certain" else ())
                elif passage.position not in staying:
                    (wanted if finding.removal == "certain" else likely).setdefault(passage.position, finding)
            certain = wanted | certain
            further = cut(file, gone | wanted.keys(), staying) if wanted else current
            if len(further.survivors) >= len(current.survivors):
                break
            current, gone = further, {passage.position for piece in further.pieces for passage in piece.passages}
        for position in certain.keys() - gone:
            likely[position] = certain.pop(position)._replace(removal="likely", severity="suggestion", advice=NOT_ALONE)
        return Plan(current, certain, {i: finding for i, finding in likely.items() if i not in gone}, len(skipped))

    def _proposals(self, current: Cut) -> Iterator[tuple[Passage, Finding]]:
        """Findings about what `current` leaves, in terms of the original passages."""
        suppressions, generated = suppressions_in(current.before), generated_lines(current.before)
        for finding in self.run(current.after, self._archiving):
            for passage in passages_on(current.after, finding.line, finding.end_line):
                original = current.survivors[passage.position]
                placed = finding._replace(line=original.line, end_line=original.end_line)
                if original.line in generated:
                    placed = placed._replace(removal="likely", advice=GENERATED)
                if placed.removal != "certain":
                    placed = placed._replace(removal="likely", severity="suggestion")
                if not suppressions.covers(original.line, finding.rule, archives=True):
                    yield original, placed

    def run(self, file: GuidanceFile, rules: Iterable[str]) -> Iterator[Finding]:
        """What these rules find, before comments and severities are applied."""
        for name in rules:
            if not self.rules[name].is_for_repository and self.guidance.settings.applies(name, file.path):
                try:
                    found = self.rules[name].check(file, self.guidance)
                    yield from [one._replace(path=file.path, rule=name) for one in found]
                except AgentlintError:
                    raise
                except Exception as error:
                    self._blame(name, f"failed on {file.path}: {error!r}")

    def _graded(self, finding: Finding) -> Finding:
        level = dict(self.guidance.settings.severity).get(finding.rule)
        return finding._replace(severity=level) if level and finding.removal != "likely" else finding

    def _blame(self, rule: str, fault: str) -> None:
        self.plugins.problems.append(f"plugin '{self.plugins.announced('rules')[rule].plugin}': rule '{rule}' {fault}")


class Staying:
    """The positions of the passages that must stay, whoever asks. Each is worked out when it is looked up."""

    def __init__(self, file: GuidanceFile, kept: frozenset[str]) -> None:
        self.file, self.kept = file, kept
        self.learned = learned_rows(file)

    def was_kept(self, passage: Passage) -> bool:
        return bool(self.kept) and kept_key(self.file.path, passage) in self.kept

    def __contains__(self, position: object) -> bool:
        assert isinstance(position, int)
        passage = self.file.passages[position]
        return (
            passage.line - 1 in self.learned
            or suppressions_in(self.file).keeps(passage.line)
            or self.was_kept(passage)
            or guards_against_harm(self.file, passage)
        )


def _merged(by_position: Mapping[int, Finding]) -> Iterator[Finding]:
    """One finding for each run of adjacent passages with the same fault."""
    run: Finding | None = None
    for position, finding in sorted(by_position.items()):
        if run and position - 1 in by_position and (run.rule, run.message) == (finding.rule, finding.message):
            run = run._replace(end_line=finding.end_line)
            continue
        if run:
            yield run
        run = finding
    if run:
        yield run
