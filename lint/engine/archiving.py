"""The steps of `archive`: plan what leaves each file, take the lock, and move it into the archive."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any, Literal, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive import kept as kept_list
from agentlint.lint.archive.cut import Cut, cut, uncut
from agentlint.lint.archive.operations import Archived, Reason, archive, entry_as_json
from agentlint.lint.archive.record import Record, read_records
from agentlint.lint.archive.units import is_halved, units_of, whole_units
from agentlint.lint.detector.verdicts import may_be_safety
from agentlint.lint.discovery import Guidance, Targets
from agentlint.lint.editing.obstacles import owned_elsewhere
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.engine.linter import NOT_OURS, Linter, ProtectedPassages, are_rules_cacheable
from agentlint.lint.engine.report import FileResult
from agentlint.lint.engine.runner import FEW_FILES
from agentlint.lint.markdown.inline import import_targets
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import passages_on
from agentlint.lint.project import Project
from agentlint.lint.settings import unknown
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage

CHOSEN = "chosen"


class Held(NamedTuple):
    """A passage that was chosen, but must stay."""

    passage: Passage
    cause: Literal["guard", "generated", "marked", "list", "context"]


class Removal(NamedTuple):
    cut: Cut
    reasons: Mapping[int, Reason]  # by passage position
    skipped: int = 0  # passages that the user restored or kept before
    held: tuple[Held, ...] = ()
    to_keep: tuple[Passage, ...] = ()  # passages that the user has just chosen to keep
    withheld: str = ""  # why the file is left alone, though it has passages that would go


Planner = Callable[[Linter, list[GuidanceFile]], list[Removal]]  # such as `certain_removals`


class ArchiveResult(NamedTuple):
    removals: list[Removal]
    archived: list[Archived]
    failures: list[str]
    writer: Writer
    unreadable: dict[str, str]  # why, by path

    @property
    def skipped(self) -> int:
        return sum(removal.skipped for removal in self.removals)

    @property
    def tokens_saved(self) -> int:
        return sum(estimate_tokens("".join(item.entry.text)) for item in self.archived)

    def as_json(self) -> dict[str, Any]:
        return {
            "archived": [entry_as_json(item) for item in self.archived],
            "tokens_saved": self.tokens_saved,
            "skipped": self.skipped,
            "held": [
                {"path": removal.cut.before.path, "line": passage.line, "cause": cause}
                for removal in self.removals
                for passage, cause in removal.held
            ],
            "left_alone": {r.cut.before.path: r.withheld for r in self.removals if r.withheld},
            "errors": self.failures,
        }


def archive_project(
    project: Project,
    paths: Sequence[str],
    planner: Planner,
    *,
    dry_run: bool,
    include_kept: bool = False,
    on_skipped: Callable[[Sequence[str]], None] = lambda _paths: None,
) -> ArchiveResult:
    """Archive what `planner` picks in the guidance under `paths`. `on_skipped` is told of those that are not ours."""

    def plan() -> tuple[list[Removal], dict[str, str]]:
        guidance = Guidance(project.repository, project.settings)
        targets = Targets(guidance, paths)
        on_skipped(targets.skipped)
        removals = planner(Linter(guidance, project.plugins, include_kept=include_kept), list(targets.files()))
        return removals, targets.unreadable()

    # Planning comes before the lock, so that a run with nothing to do leaves no trace.
    removals, unreadable = plan()
    if not any(removal.cut.pieces or removal.to_keep for removal in removals):
        return ArchiveResult(removals, [], [], Writer(project.repository, dry_run=dry_run), unreadable)
    with editing(project.repository, dry_run=dry_run) as writer:
        if any(writer.read(removal.cut.before.path) != removal.cut.before.text for removal in removals):
            removals, unreadable = plan()
        return ArchiveResult(removals, *archive_removals(writer, removals), writer, unreadable)


def certain_removals(linter: Linter, files: list[GuidanceFile], *, fills_cache: bool = False) -> list[Removal]:
    """The plans for archiving what the rules are certain of.

    Files in which the last `check` found nothing to archive are passed over, if that still holds. `fills_cache` does
    the work of that check if need be, so that the next run is as quick.
    """
    if len(files) >= FEW_FILES and are_rules_cacheable(linter.plugins):
        from agentlint.lint.engine.cache import Cache, Recollection, read_stored

        repository = linter.guidance.repository
        cache = Cache(linter, Recollection(repository, read_stored(repository.root)))
        unreadable = dict(linter.guidance.unreadable)
        if fills_cache:
            cache.add(cache.check([file.path for file in files if not cache.knows(file)]))
            cache.save(repository.list_ahead().untracked)
        # The cache does not say how many kept passages were skipped.
        with_kept = kept_list.files_in(linter.kept, files)
        files = [
            file for file in files if file in with_kept or not cache.knows(file) or _has_dead_weight(cache.result(file))
        ]
        linter.guidance.unreadable = unreadable  # the cache also reads what only `check` has a use for
    plans = (linter.plan(file, to_archive=True) for file in files)
    return [Removal(plan.cut, reasons_from(plan.certain), plan.skipped, withheld=plan.withheld) for plan in plans]


class Selection(NamedTuple):
    """The passages that the options of `archive` name."""

    sections: tuple[str, ...] = ()
    line_ranges: tuple[tuple[int, int], ...] = ()
    all_but_safety: bool = False
    overrules_guard: bool = False

    def reasons(self, file: GuidanceFile) -> dict[int, Reason]:
        """Why each selected passage is to go, by position."""
        reasons = {}
        if self.all_but_safety:
            reason = Reason(CHOSEN, "Starting afresh: everything but the safety lines.")
            reasons = dict.fromkeys(_all_but_safety(file), reason)
        for title in self.sections:
            for heading in (p for p in file.passages if p.kind == "heading" and _plain(p.text) == _plain(title)):
                section = range(heading.position, outline_of(file).governed(heading).stop)
                reasons |= dict.fromkeys(section, Reason(CHOSEN, "You archived this section by name."))
        for first, last in self.line_ranges:
            reasons |= dict.fromkeys(_on_lines(file, first, last), Reason(CHOSEN, "You archived these lines."))
        return reasons


def selected_removals(
    selection: Selection, has_paths: bool, linter: Linter, files: list[GuidanceFile]
) -> list[Removal]:
    """The planner for passages that the user names."""
    if selection.line_ranges and len(files) != 1:
        raise AgentlintError("--lines needs the path of one file")
    titles = {_plain(p.text) for file in files for p in file.passages if p.kind == "heading"}
    for title in selection.sections:
        if _plain(title) not in titles:
            raise AgentlintError(unknown("section", title, titles))
    # A skill is loaded only when it is wanted, and its body is its point.
    files = [file for file in files if has_paths or not selection.all_but_safety or file.kind != "skill"]
    kept = linter.spared if selection.all_but_safety else frozenset()
    removals = [chosen_removal(file, selection.reasons(file), kept, selection) for file in files]
    # A file that was named is refused with an error instead.
    return removals if has_paths else [unless_owned_elsewhere(linter, removal) for removal in removals]


def chosen_removal(
    file: GuidanceFile,
    reasons: Mapping[int, Reason],
    kept: frozenset[str] = frozenset(),
    selection: Selection | None = None,
) -> Removal:
    """The plan for archiving passages that a user or a judge chose. Protected passages stay, and so do whole units.

    What the user named by a `selection` goes even if other text mentions it, and `--lines` may divide a list.
    """
    protected = ProtectedPassages(file, kept, overrules_guard=bool(selection and selection.overrules_guard))
    free = {position for position in reasons if position not in protected}
    halved = [unit for unit in units_of(file, file.passages) if is_halved(file, unit, free)] if free else []
    if selection and selection.line_ranges:
        halved = [unit for unit in halved if all(passage.position in reasons for passage in unit)]
    in_lists = {passage.position for unit in halved for passage in unit}
    made = cut(file, free - in_lists if selection else whole_units(file, free), protected)
    left = [p for p in made.survivors if p.position in reasons and p.kind not in ("heading", "break")]
    held = tuple(_held(passage, protected, in_lists) for passage in left if not protected.was_kept(passage))
    return Removal(made, reasons, skipped=len(left) - len(held), held=held)


def _held(passage: Passage, protected: ProtectedPassages, in_lists: set[int]) -> Held:
    if protected.is_generated(passage):
        return Held(passage, "generated")
    if protected.is_needed(passage):
        return Held(passage, "marked" if protected.is_marked(passage) else "guard")
    return Held(passage, "list" if passage.position in in_lists else "context")


def unless_owned_elsewhere(linter: Linter, removal: Removal) -> Removal:
    file = removal.cut.before
    cause = owned_elsewhere(linter.guidance.repository, file) if removal.cut.pieces else ""
    return Removal(uncut(file), {}, withheld=cause) if cause else removal


def reasons_from(findings: Mapping[int, Finding]) -> dict[int, Reason]:
    return {position: Reason(finding.rule, finding.message) for position, finding in findings.items()}


def archive_removals(
    writer: Writer, removals: list[Removal], records: list[Record] | None = None
) -> tuple[list[Archived], list[str]]:
    """What was archived, and what failed. A file that cannot be written does not stop the others."""
    records = read_records(writer.repository)[0] if records is None else records
    archived: list[Archived] = []
    failures: list[str] = []
    dropped: list[kept_list.Placed] = []
    with _noting(failures):
        kept_list.update(writer, keep=((one.cut.before.path, kept) for one in removals for kept in one.to_keep))
    for made, reasons, *_ in removals:
        with _noting(failures):
            archived += archive(writer, made, reasons, records)
            dropped += ((made.before.path, passage) for passage in made.removed)
    with _noting(failures):
        kept_list.update(writer, drop=dropped)
    return archived, failures


def _has_dead_weight(checked: FileResult) -> bool:
    return bool(checked.passages) or any(finding.advice.startswith(NOT_OURS) for finding in checked.findings)


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except AgentlintError as error:
        failures.append(str(error))


def _plain(title: str) -> str:
    """A heading as one would type it: no number, emoji, emphasis or capitals."""
    return " ".join(re.findall(r"\w+", re.sub(r"^[\W\d]*[.)] ", "", title).casefold()))


def _on_lines(file: GuidanceFile, first: int, last: int) -> list[int]:
    for passage in file.passages:
        if passage.line < first <= passage.end_line or passage.line <= last < passage.end_line:
            place = f"{passage.line}-{passage.end_line}"
            raise AgentlintError(f"{file.path}: lines {first}-{last} would split the passage on lines {place}")
    if not (whole := passages_on(file, first, last)):
        raise AgentlintError(f"{file.path}: there is no passage on lines {first}-{last}")
    return [passage.position for passage in whole]


def _all_but_safety(file: GuidanceFile) -> list[int]:
    """A warning keeps what it introduces, and imports stay so that other files' warnings still load."""
    outline = outline_of(file)
    needed = set()
    for passage in file.passages:
        if passage.kind != "heading" and (may_be_safety(file, passage) or import_targets(passage.text)):
            needed.update([passage.position, *outline.governed(passage)])
    return [p.position for p in file.passages if p.position not in needed and not p.is_comment]
