"""The steps of `regenerate` and `refresh`, in order. The commands and `api.py` both run these."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple

from agentlint.base.text import count
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.engine.archiving import ArchiveResult
from agentlint.lint.engine.linter import Linter
from agentlint.lint.engine.removal import archive_removals, certain_removals
from agentlint.lint.engine.targets import Targets
from agentlint.lint.project import Project
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.log_import import ImportSummary
from agentlint.regenerate.report import Regeneration
from agentlint.regenerate.update import RegenerateOptions, regenerate, remove_sections
from agentlint.regenerate.writing.offers import Offer, OfferDecisions
from agentlint.runs.store.run_store import Store


class Refresh(NamedTuple):
    """The result of each of the three steps of a refresh."""

    imported: ImportSummary
    archived: ArchiveResult
    regenerated: Regeneration
    untested: list[str]  # files that were left as they are, because a trial would say nothing of them

    @property
    def writer(self) -> Writer:
        return self.regenerated.writer

    @property
    def changes(self) -> list[Change]:
        return self.writer.changes()

    @property
    def offered(self) -> list[Offer]:
        return self.regenerated.offered

    def as_json(self) -> dict[str, Any]:
        return {
            "import": self.imported.as_json(),
            "archive": self.archived.as_json(),
            "regenerate": self.regenerated.as_json(),
            "unreadable": self.archived.unreadable,
            "diff": self.writer.diff(),
        }


@contextmanager
def refreshing(
    project: Project,
    import_into: Callable[[Store], ImportSummary],
    options: RegenerateOptions,
    *,
    dry_run: bool,
    untested_in: Callable[[Writer], list[str]] | None = None,
) -> Iterator[tuple[Refresh, Store]]:
    """Import, archive and regenerate. The store stays open for a trial's sake: a dry run's is gone once it closes.

    `untested_in` names the changed files that a trial says nothing of. With it, the changes are only proposed.
    """
    repository = project.repository
    with (
        editing(repository, dry_run=dry_run or bool(untested_in)) as writer,
        run_store(repository, "scratch" if dry_run else "write") as store,
    ):
        guidance = Guidance(repository, project.settings)
        linter, targets = Linter(guidance, project.plugins), Targets(guidance, ())
        imported = import_into(store)
        removals = certain_removals(linter, list(targets.files()))
        archived = ArchiveResult(removals, *archive_removals(writer, removals), writer, targets.unreadable())
        regenerated = _regenerate_from(store, project, writer, options)
        untested = untested_in(writer) if untested_in else []
        if untested:
            # Once more without them, so that the archive and the record of learned lines leave them out too.
            only = frozenset(change.path for change in writer.changes()).difference(untested)
            removals = [one for one in removals if repository.real_path(one.cut.before.path) in only]
            writer = Writer(repository, dry_run=True)
            archived = ArchiveResult(removals, *archive_removals(writer, removals), writer, targets.unreadable())
            regenerated = _regenerate_from(store, project, writer, options._replace(only=only))
        yield Refresh(imported, archived, regenerated, untested), store


def regenerate_project(project: Project, options: RegenerateOptions, *, dry_run: bool) -> Regeneration:
    """Regenerate from the runs that are in the store already."""
    with (
        editing(project.repository, dry_run=dry_run) as writer,
        run_store(project.repository, "scratch" if dry_run else "read") as store,
    ):
        return _regenerate_from(store, project, writer, options)


def undo_regeneration(project: Project, *, dry_run: bool) -> Regeneration:
    with editing(project.repository, dry_run=dry_run) as writer:
        return remove_sections(writer, project.settings)


def offer_decisions(accept: Iterable[str], decline: Iterable[str]) -> OfferDecisions:
    """The answers to offers, from ids as they are typed: in either case, and perhaps several to a string."""
    answers = OfferDecisions(_ids(accept), _ids(decline))
    if both := answers.accept & answers.decline:
        raise AgentlintError(f"{min(both)} is given to both --accept and --decline")
    return answers


def _ids(given: Iterable[str]) -> frozenset[str]:
    text = given if isinstance(given, str) else " ".join(given)
    return frozenset(text.lower().replace(",", " ").split())


def _regenerate_from(store: Store, project: Project, writer: Writer, options: RegenerateOptions) -> Regeneration:
    result = regenerate(writer, project.settings, store.runs(), options)
    if refused := len(store.refused()):
        result.notes.append(f"Left out {count(refused, 'run')} whose log refuses training.")
    return result
