"""Runs the rules over a file, and works out what archiving would take from it and which rows a fix would change."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property, partial
from typing import TYPE_CHECKING, Annotated, NamedTuple

from agentlint.lint.archive.kept import kept_key, read_kept
from agentlint.lint.discovery import Guidance, is_command, is_sub_agent, is_users
from agentlint.lint.engine.grading import graded_by_place, graded_in
from agentlint.lint.engine.suppression import suppressions_in
from agentlint.lint.markdown.lines import split_lines
from agentlint.lint.markdown.parse import learned_rows, passages_on
from agentlint.lint.markdown.pointers import pointers_in
from agentlint.lint.prose.generated import generated_rows
from agentlint.lint.rule import Rule
from agentlint.plugin.errors import AgentlintError, PluginError
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile, Passage
from agentlint.plugin.manager import BUILT_INS, Plugins

if TYPE_CHECKING:
    from agentlint.lint.archive.cut import Cut

MAX_ROUNDS = 20
GENERATED = "A tool writes this text: change its source."
NOT_OURS = "This file"  # opens the advice on one that another tool or repository owns
USERS_OWN = "is your own, outside the repository, so agentlint does not edit it"
SUB_AGENTS_OWN = "Delete it by hand: a sub-agent's instructions are not archived unasked."
# A page costs nothing until it is read, so only what it gets wrong counts.
RULES_FOR_PAGES = (
    "missing-path",
    "broken-link",
    "missing-command",
    "wrong-package-manager",
    "replaced-tool",
    "secret",
    "invisible-unicode",
)
# The user's own guidance is for all their projects, and need not be true of this one.
RULES_FOR_ONE_PROJECT = (
    "missing-path",
    "missing-command",
    "wrong-package-manager",
    "replaced-tool",
    "dead-glob",
    "over-byte-limit",
)
NOT_ALONE = "Delete or reword it by hand: the text around it depends on it."


class RemovalPlan(NamedTuple):
    """What is dead weight in one file. Findings are by passage position."""

    cut: "Cut"
    certain: dict[int, Finding]
    likely: dict[int, Finding]
    skipped: int  # passages that would go, had the user not kept them before
    withheld: str = ""  # why the whole file is left alone, if passages would otherwise go


class Removals(NamedTuple):
    """What a check reports of a `RemovalPlan`."""

    findings: list[Finding]
    lines: set[int]  # that archiving would take
    after: str | None  # the text once archived, if that differs
    passages: int


class Linter:
    """Runs the loaded rules on one repository's files, under its settings and suppression comments.

    With `only`, it loads no other rules than those.
    """

    def __init__(
        self, guidance: Guidance, plugins: Plugins, *, include_kept: bool = False, only: Iterable[str] | None = None
    ) -> None:
        self.guidance, self.plugins = guidance, plugins
        guidance.settings.require_known_rules(plugins)
        self.kept = frozenset() if include_kept else read_kept(guidance.repository)
        self._include_kept = include_kept
        self._causes: dict[GuidanceFile, str] = {}
        self.rules: dict[str, Rule] = plugins.load_all("rules", only)
        self._archiving = [name for name, rule in self.rules.items() if rule.archives]
        self._reporting = [name for name, rule in self.rules.items() if not rule.archives]
        selected = filter(guidance.settings.selects, self.rules)
        self._for_files = {name for name in selected if not self.rules[name].is_for_repository}
        self._for_pages = self._for_files.intersection(RULES_FOR_PAGES)

    @cached_property
    def spared(self) -> frozenset[str]:
        """What is not archived unless it is named: what is kept, and what an undo brought back."""
        return frozenset() if self._include_kept else read_kept(self.guidance.repository, with_undone=True)

    def faults(self, file: GuidanceFile) -> list[Finding]:
        """What the rules find that do not archive."""
        suppressions = suppressions_in(file)
        return [
            finding._replace(fix=None) if finding.fix and not self._may_fix(file, finding) else finding
            for finding in self.run(file, self._reporting)
            if not suppressions.covers(finding.line, finding.rule, archives=False)
        ]

    def removals(self, file: GuidanceFile) -> Removals:
        """What the archiving rules find."""
        if file.path in self.guidance.pages or not self._archiving:
            return Removals([], set(), None, 0)
        plan = self.plan(file)
        lines = {row + 1 for piece in plan.cut.pieces for row in piece.rows}
        after = plan.cut.after.text if plan.certain else None
        return Removals([*_merged(plan.certain), *_merged(plan.likely)], lines, after, len(plan.certain))

    def findings(self, file: GuidanceFile, faults: list[Finding], removals: Removals) -> list[Finding]:
        """Both kinds, graded and in order. What is about to be archived is not faulted for its wording."""
        found = [
            one
            for one in faults
            if one.line not in removals.lines or (one.severity != "suggestion" and one.rule != "shouting")
        ] + removals.findings
        graded = map(self._graded, graded_in(file, self.guidance.repository, found) if found else ())
        return sorted(graded, key=lambda finding: (finding.line, finding.rule))

    def repository_findings(self) -> Iterator[Finding]:
        """What the rules for the whole repository find. Ask once the files have been read."""
        for name, rule in self.rules.items():
            for finding in self._call(name) if rule.is_for_repository else ():
                if self.guidance.is_ours(finding.path) and self.guidance.settings.applies(name, finding.path):
                    yield self._graded(finding._replace(rule=name))

    def plan(self, file: GuidanceFile, *, to_archive: bool = False) -> RemovalPlan:
        """What the archiving rules would take from the file.

        Context sways a verdict, so in about one file in a hundred a cut exposes a little more.

        `to_archive` looks at what is left again, so that a second `archive` does nothing, and leaves what is spared.
        """
        from agentlint.lint.archive.cut import cut, uncut
        from agentlint.lint.archive.units import whole_units

        # The detector is certain only once every word is accounted for, which leaves no room for a warning.
        protected = ProtectedPassages(file, self.spared if to_archive else self.kept, asks_model=False)
        certain: dict[int, Finding] = {}
        likely: dict[int, Finding] = {}
        skipped: set[int] = set()
        current = uncut(file)
        gone: set[int] = set()
        withheld = ""
        for _ in range(MAX_ROUNDS if to_archive else 1):
            wanted: dict[int, Finding] = {}
            for passage, finding in self._proposals(current):
                if protected.was_kept(passage):
                    if finding.removal == "certain":
                        skipped.add(passage.position)
                elif protected.is_needed(passage):
                    continue
                elif finding.removal != "certain":
                    likely.setdefault(passage.position, finding)
                elif (cause := self._why_not_ours(file)) or protected.is_generated(passage):
                    withheld, advice = cause, f"{NOT_OURS} {cause}." if cause else GENERATED
                    hint = finding._replace(removal="likely", severity="suggestion", advice=advice)
                    likely.setdefault(passage.position, hint)
                else:
                    wanted.setdefault(passage.position, finding)
            certain = wanted | certain
            further = cut(file, whole_units(file, gone | wanted.keys(), protected), protected) if wanted else current
            if len(further.survivors) >= len(current.survivors):
                break
            current, gone = further, {passage.position for passage in further.removed}
        for position in certain.keys() - gone:
            likely[position] = certain.pop(position)._replace(removal="likely", severity="suggestion", advice=NOT_ALONE)
        left = {position: finding for position, finding in likely.items() if position not in gone}
        return RemovalPlan(current, certain, left, len(skipped), withheld)

    def _why_not_ours(self, file: GuidanceFile) -> str:
        """Why the file is not this repository's to edit. It is asked only of a file that would be edited."""
        if file not in self._causes:
            from agentlint.lint.editing.obstacles import owned_elsewhere

            is_outside = is_users(file.path)
            self._causes[file] = USERS_OWN if is_outside else owned_elsewhere(self.guidance.repository, file)
        return self._causes[file]

    def _may_fix(self, file: GuidanceFile, finding: Finding) -> bool:
        rows = changed_rows(file, finding.fix) if finding.fix else set()
        is_silenced = any(suppressions_in(file).covers(row + 1, finding.rule, archives=False) for row in rows)
        return not (is_silenced or self._why_not_ours(file) or rows & generated_rows(file))

    def _proposals(self, current: "Cut") -> Iterator[tuple[Passage, Finding]]:
        """Findings about what `current` leaves, in terms of the original passages."""
        suppressions = suppressions_in(current.before)
        # A command is a prompt that the user runs on purpose, and costs nothing until then.
        rules = [] if is_command(current.before.path) else self._archiving
        if is_sub_agent(current.before.path):
            rules = [name for name in rules if name != "persona"]  # its role is what it is for
        for finding in self.run(current.after, rules):
            for passage in passages_on(current.after, finding.line, finding.end_line):
                original = current.survivors[passage.position]
                placed = finding._replace(line=original.line, end_line=original.end_line)
                if is_sub_agent(current.before.path):
                    placed = placed._replace(removal="likely", advice=SUB_AGENTS_OWN)
                if placed.removal != "certain":
                    placed = placed._replace(removal="likely", severity="suggestion")
                if not suppressions.covers(original.line, finding.rule, archives=True):
                    yield original, placed

    def run(self, file: GuidanceFile, rules: Iterable[str]) -> Iterator[Finding]:
        """What these rules find, before comments and severities are applied."""
        allowed = self._for_pages if file.path in self.guidance.pages else self._for_files
        if is_users(file.path) and "/memory/" not in file.path:
            allowed = allowed.difference(RULES_FOR_ONE_PROJECT)
        if (settings := self.guidance.settings).per_path_ignores:
            allowed = {name for name in allowed if settings.applies(name, file.path)}
        for name in filter(allowed.__contains__, rules):
            for finding in self._call(name, file):
                yield finding._replace(path=file.path, rule=name)

    def _call(self, name: str, file: GuidanceFile | None = None) -> list[Finding]:
        """What one rule yields. If it fails, or yields what is no finding, its plugin is blamed and the rest go on."""
        check = self.rules[name].check
        try:
            found = list(check(file, self.guidance) if file else check(self.guidance))
        except (Exception, SystemExit) as error:
            if file and isinstance(error, AgentlintError):
                raise
            plugin, place = self.plugins.announced("rules")[name].plugin, f" on {file.path}" if file else ""
            self.plugins.problems.append(f"plugin '{plugin}': rule '{name}' failed{place}: {error!r}")
            return []
        if not found or self.plugins.announced("rules")[name].plugin in BUILT_INS:
            return found
        try:
            expected = list[Annotated[Finding, partial(_stray_edit, file)]]
            checked: list[Finding] = self.plugins.guarded("rules", name, found, expected)
        except PluginError as error:
            self.plugins.problems.append(f"{error}, on {file.path}" if file else str(error))
            return []
        return checked

    def _graded(self, finding: Finding) -> Finding:
        level = dict(self.guidance.settings.severity).get(finding.rule)
        return finding._replace(severity=level) if level and finding.removal != "likely" else graded_by_place(finding)


def _stray_edit(file: GuidanceFile | None, finding: Finding) -> str:
    """The complaint about an edit that is not on the file's lines, where it would garble the text."""
    edit = finding.fix
    if not (file and edit) or (1 <= edit.line <= len(file.lines) + 1 and edit.end_line >= edit.line - 1):
        return ""
    return f"edits lines {edit.line} to {edit.end_line}, but the file has lines 1 to {len(file.lines)}"


def outside_rules(plugins: Plugins) -> dict[str, str]:
    """The import string of each rule that is not built in, by the rule's name."""
    return {one.name: one.target for one in plugins.announced("rules").values() if one.plugin not in BUILT_INS}


def are_rules_cacheable(plugins: Plugins) -> bool:
    """Whether the cache and the workers may be used. There is no telling what any other outside rule looks at."""
    try:
        rules = [plugins.load("rules", name) for name in outside_rules(plugins)]
    except AgentlintError:  # which `Linter` reports
        return False
    return all(rule.cacheable or rule.is_for_repository for rule in rules)


class ProtectedPassages:
    """The positions of the passages that must stay, whoever asks. Each is worked out when it is looked up."""

    def __init__(
        self, file: GuidanceFile, kept: frozenset[str], *, overrules_guard: bool = False, asks_model: bool = True
    ) -> None:
        self.file, self.kept, self.overrules_guard, self.asks_model = file, kept, overrules_guard, asks_model
        self.learned = learned_rows(file)

    def was_kept(self, passage: Passage) -> bool:
        return bool(self.kept) and kept_key(self.file.path, passage) in self.kept

    def is_generated(self, passage: Passage) -> bool:
        return passage.line - 1 in generated_rows(self.file)

    def is_marked(self, passage: Passage) -> bool:
        is_ours = passage.line - 1 in self.learned or passage in pointers_in(self.file)
        return is_ours or suppressions_in(self.file).keeps(passage.line)

    def is_needed(self, passage: Passage) -> bool:
        return self.is_marked(passage) or (not self.overrules_guard and self._warns(passage))

    def _warns(self, passage: Passage) -> bool:
        from agentlint.lint.prose.safety_lines import guards_against_harm

        return guards_against_harm(self.file, passage) or (self.asks_model and self._warns_in_plain_words(passage))

    def _warns_in_plain_words(self, passage: Passage) -> bool:
        from agentlint.lint.detector.verdicts import is_only_general
        from agentlint.lint.prose.plain_warnings import must_stay_loaded
        from agentlint.lint.prose.safety_lines import only_restates_its_method

        sounds_so = must_stay_loaded(self.file, passage, tokens=100)  # a faint suspicion does not overrule a choice
        return sounds_so and not (only_restates_its_method(passage) or is_only_general(self.file, passage))

    def __contains__(self, position: object) -> bool:
        assert isinstance(position, int)
        passage = self.file.passages[position]
        return self.was_kept(passage) or self.is_generated(passage) or self.is_needed(passage)


def _merged(by_position: Mapping[int, Finding]) -> list[Finding]:
    """One finding for each run of adjacent passages with the same fault."""
    runs: list[Finding] = []
    for position, finding in sorted(by_position.items()):
        if position - 1 in by_position and (runs[-1].rule, runs[-1].message) == (finding.rule, finding.message):
            runs[-1] = runs[-1]._replace(end_line=finding.end_line)
        else:
            runs.append(finding)
    return runs


def hunks_of(file: GuidanceFile, edit: Edit) -> Iterator[tuple[range, list[str]]]:
    """The rows that an edit really changes, which may be few of those that it spans, and the lines in their place."""
    rows, new = range(edit.line - 1, edit.end_line), split_lines(edit.text)
    if len(new) != len(rows) or edit.creates:
        yield rows, new
        return
    for row, line in zip(rows, new, strict=True):
        if file.lines[row : row + 1] != [line]:
            yield range(row, row + 1), [line]


def changed_rows(file: GuidanceFile, edit: Edit) -> set[int]:
    """The rows that an edit changes. An insertion counts as changing the row that follows it."""
    return {row for rows, _ in hunks_of(file, edit) for row in rows or [rows.start]}
