"""The main job: `refresh`, `import_runs`, `regenerate` and `usage` for programs.

Each raises `AgentlintError` where its command would exit with 2.
"""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.lint.api import raise_any
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.engine.archiving import ArchiveResult
from agentlint.lint.project import Project, project_at
from agentlint.lint.repo.databases import run_store
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.steps import Slimming, adopted, slimmed
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.from_store import brief_of, offer_decisions, regenerate_from, regenerate_project
from agentlint.regenerate.lessons.lesson import MIN_RUNS
from agentlint.regenerate.log_import import ImportSummary, import_logs
from agentlint.regenerate.proposals import parse_proposals
from agentlint.regenerate.update import BUDGET, RegenerateOptions, Regeneration
from agentlint.regenerate.usage.cost import CACHED_PRICE
from agentlint.regenerate.usage.offers import Answered, Ask, answered, carry_out, offers_from
from agentlint.regenerate.usage.report import Usage, UsageOptions, usage_of
from agentlint.regenerate.writing.offers import Offer, OfferDecisions
from agentlint.runs.store.run_store import Store
from agentlint.runs.transcript import utc

__all__ = ["AgentlintError", "brief", "import_runs", "refresh", "regenerate", "usage"]

Location = str | os.PathLike[str]


class Refresh(NamedTuple):
    """The result of each of the three steps of a refresh."""

    imported: ImportSummary
    slimmed: Slimming
    regenerated: Regeneration
    untested: list[str]  # files that were left as they are, because a trial would say nothing of them
    usage: Answered  # the offers about unused skills and much-read pages

    @property
    def archived(self) -> ArchiveResult:
        return self.slimmed.archived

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
            "archive": self.slimmed.as_json(),
            "regenerate": self.regenerated.as_json(),
            "usage": self.usage.as_json(),
            "unreadable": self.archived.unreadable,
            "diff": self.writer.diff(),
        }


def refresh(
    path: Location = ".",
    *,
    logs: Location | Iterable[Location] = (),
    outcomes: Location | None = None,
    team: bool = False,
    accept: Iterable[str] = (),
    decline: Iterable[str] = (),
    dry_run: bool = False,
) -> Refresh:
    """Import logs, slim and regenerate, in the repository around `path`.

    With no `logs`, it finds the repository's own in the agents' folders. `accept` and `decline` take offers' ids.
    """
    with _as_our_errors():
        project = project_at(path)
        options = RegenerateOptions(answers=offer_decisions(accept, decline))
        import_into = partial(import_logs, project, paths=_existing(logs), outcomes=_optional(outcomes), team=team)
        with refreshing(project, import_into, options, dry_run=dry_run) as (result, _):
            errors = [*result.imported.errors, *result.archived.failures, *result.regenerated.errors]
    raise_any(errors + project.plugins.problems)
    return result


def import_runs(
    path: Location = ".",
    *,
    logs: Location | Iterable[Location] = (),
    outcomes: Location | None = None,
    team: bool = False,
    dry_run: bool = False,
) -> ImportSummary:
    """Read logs into the run store of the repository around `path`, redacted."""
    with _as_our_errors():
        project = project_at(path)
        paths = _existing(logs)
        with run_store(project.repository, "scratch" if dry_run else "write") as store:
            result = import_logs(project, store, paths, _optional(outcomes), team=team)
    raise_any(result.errors)
    return result


def regenerate(
    path: Location = ".",
    *,
    min_runs: int = MIN_RUNS,
    budget: int = BUDGET,
    since_archive: bool = False,
    proposals: Mapping[str, Any] | None = None,
    accept: Iterable[str] = (),
    decline: Iterable[str] = (),
    dry_run: bool = False,
) -> Regeneration:
    """Write what the imported runs teach into the learned sections of the repository around `path`.

    `proposals` is the answer to `brief`, in the form that the brief describes.
    """
    if min_runs < 2 or budget < 1:
        raise AgentlintError("min_runs must be at least 2, and budget at least 1")
    given = None if proposals is None else parse_proposals("proposals", json.dumps(proposals).encode())
    options = RegenerateOptions(min_runs, budget, since_archive, given, answers=offer_decisions(accept, decline))
    with _as_our_errors():
        result = regenerate_project(project_at(path), options, dry_run=dry_run)
    raise_any(result.errors)
    return result


def brief(path: Location = ".", *, min_runs: int = MIN_RUNS, since_archive: bool = False) -> str:
    """What recurs in the imported runs, with instructions for a model that is to word the lessons."""
    with _as_our_errors():
        return "".join(brief_of(project_at(path), RegenerateOptions(min_runs, since_archive=since_archive)))


def usage(
    path: Location = ".", *, since: str = "", cached_price: float = CACHED_PRICE, assume_current: bool = False
) -> Usage:
    """What the imported runs show of the guidance: its cost, its use, and whether it is obeyed.

    `since` is an ISO 8601 date or time. `cached_price` is a share of the full price.
    """
    if since and not utc(since):
        raise AgentlintError(f"since must be a date such as 2026-01-31, not {since!r}")
    if not 0 <= cached_price <= 1:
        raise AgentlintError("cached_price must be between 0 and 1")
    with _as_our_errors():
        project = project_at(path)
        with run_store(project.repository, "read") as store:
            return usage_of(project, store, UsageOptions(utc(since), cached_price, assume_current))


def _existing(logs: Location | Iterable[Location]) -> list[Path]:
    paths = [Path(logs)] if isinstance(logs, str | os.PathLike) else list(map(Path, logs))
    raise_any(f"{path}: no such file or folder" for path in paths if not path.exists())
    return paths


def _optional(location: Location | None) -> Path | None:
    return None if location is None else Path(location)


@contextmanager
def _as_our_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise AgentlintError(str(error)) from error


@contextmanager
def refreshing(
    project: Project,
    import_into: Callable[[Store], ImportSummary],
    options: RegenerateOptions,
    *,
    dry_run: bool,
    untested_in: Callable[[Writer], list[str]] | None = None,
    ask: Ask | None = None,
) -> Iterator[tuple[Refresh, Store]]:
    """Import, slim and regenerate. The store stays open for a trial's sake: a dry run's is gone once it closes.

    `untested_in` names the changed files that a trial says nothing of. With it, the changes are only proposed.
    `ask` puts the offers that `usage` makes to the user.
    """
    repository = project.repository
    with (
        editing(repository, dry_run=dry_run or bool(untested_in)) as writer,
        run_store(repository, "scratch" if dry_run else "write") as store,
    ):
        slimming = slimmed(Draft(project))
        imported = import_into(store)
        offers = offers_from(project, store)
        answers = answered(offers, writer, options.answers, ask)
        others = (ids - {one.id for one in offers} for ids in options.answers)
        options = options._replace(answers=OfferDecisions(*others))
        slimming = adopted(slimming, writer)
        failures = carry_out(answers, writer)
        regenerated = regenerate_from(store, project, writer, options)
        pages = {item.entry.page for item in slimming.moved}  # tested, or not, with the file that points to them
        untested = [path for path in (untested_in(writer) if untested_in else ()) if path not in pages]
        if untested:
            # Once more without them, so that the archive and the record of learned lines leave them out too.
            only = frozenset(change.path for change in writer.changes()).difference(untested)
            writer = Writer(repository, dry_run=True)
            slimming = adopted(slimmed(Draft(project, may_change=only.__contains__)), writer)
            answers = answers._replace(accepted=[one for one in answers.accepted if one.changes in only])
            failures = carry_out(answers, writer)
            regenerated = regenerate_from(store, project, writer, options._replace(only=only))
        regenerated.errors += failures
        yield Refresh(imported, slimming, regenerated, untested, answers), store
