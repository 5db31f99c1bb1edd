"""Plans each file's archiving, from the rules' findings or from someone's choice, and carries it out."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from agentlint.lint.archive import kept as kept_list
from agentlint.lint.archive.cut import Cut, cut, uncut
from agentlint.lint.archive.operations import Archived, Reason, archive
from agentlint.lint.archive.record import read_records
from agentlint.lint.editing.obstacles import owned_elsewhere
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.linter import NOT_OURS, Linter, ProtectedPassages, are_rules_cacheable
from agentlint.lint.engine.report import FileResult
from agentlint.lint.engine.runner import FEW_FILES
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage


class Removal(NamedTuple):
    """The plan for archiving from one file: the cut, its reasons, and what was left out of it."""

    cut: Cut
    reasons: Mapping[int, Reason]  # by passage position
    skipped: int = 0  # passages that the user restored or kept before
    held: tuple[Passage, ...] = ()  # passages that were chosen, but must stay
    to_keep: tuple[Passage, ...] = ()  # passages that the user has just chosen to keep
    withheld: str = ""  # why the file is left alone, though it has passages that would go


def certain_removals(linter: Linter, files: list[GuidanceFile]) -> list[Removal]:
    """The plans for archiving what the rules are certain of.

    Files in which the last `check` found nothing to archive are passed over, if that still holds.
    """
    if len(files) >= FEW_FILES and are_rules_cacheable(linter.plugins):
        from agentlint.lint.engine.cache import Cache, read_stored

        cache = Cache(linter, read_stored(linter.guidance.repository.root))
        unreadable = dict(linter.guidance.unreadable)
        # The cache does not say how many kept passages were skipped.
        with_kept = kept_list.files_in(linter.kept, files)
        files = [
            file for file in files if file in with_kept or not cache.knows(file) or _has_dead_weight(cache.result(file))
        ]
        linter.guidance.unreadable = unreadable  # the cache also reads what only `check` has a use for
    return [certain_removal(linter, file) for file in files]


def certain_removal(linter: Linter, file: GuidanceFile) -> Removal:
    plan = linter.plan(file, to_archive=True)
    return Removal(plan.cut, reasons_from(plan.certain), plan.skipped, withheld=plan.withheld)


def chosen_removal(file: GuidanceFile, reasons: Mapping[int, Reason], kept: frozenset[str] = frozenset()) -> Removal:
    """The plan for archiving passages that a user or a judge chose. Protected passages stay."""
    protected = ProtectedPassages(file, kept)
    made = cut(file, reasons, protected)
    left = [p for p in made.survivors if p.position in reasons and p.kind not in ("heading", "break")]
    held = tuple(passage for passage in left if not protected.was_kept(passage))
    return Removal(made, reasons, skipped=len(left) - len(held), held=held)


def unless_owned_elsewhere(linter: Linter, removal: Removal) -> Removal:
    file = removal.cut.before
    cause = owned_elsewhere(linter.guidance.repository, file) if removal.cut.pieces else ""
    return Removal(uncut(file), {}, withheld=cause) if cause else removal


def reasons_from(findings: Mapping[int, Finding]) -> dict[int, Reason]:
    return {position: Reason(finding.rule, finding.message) for position, finding in findings.items()}


def archive_removals(writer: Writer, removals: list[Removal]) -> tuple[list[Archived], list[str]]:
    """What was archived, and what failed. A file that cannot be written does not stop the others."""
    records, _ = read_records(writer.repository)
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
