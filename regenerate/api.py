"""The main job, for programs. Each function raises `AgentlintError` where its command would exit with 2."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from agentlint.lint.api import raise_any
from agentlint.lint.project import project_at
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate.lessons.lesson import MIN_RUNS
from agentlint.regenerate.log_import import ImportSummary, import_logs
from agentlint.regenerate.pipeline import Refresh, offer_decisions, refreshing, regenerate_project
from agentlint.regenerate.report import Regeneration
from agentlint.regenerate.update import BUDGET, RegenerateOptions

__all__ = ["AgentlintError", "import_runs", "refresh", "regenerate"]

Location = str | os.PathLike[str]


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
    """Import logs, archive the dead weight and regenerate, in the repository around `path`.

    With no `logs`, it finds the repository's own in the agents' folders. `accept` and `decline` take offers' ids.
    """
    with _as_our_errors():
        project, options = project_at(path), RegenerateOptions(answers=offer_decisions(accept, decline))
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
        project, paths = project_at(path), _existing(logs)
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
    accept: Iterable[str] = (),
    decline: Iterable[str] = (),
    dry_run: bool = False,
) -> Regeneration:
    """Write what the imported runs teach into the learned sections of the repository around `path`."""
    if min_runs < 2 or budget < 1:
        raise AgentlintError("min_runs must be at least 2, and budget at least 1")
    options = RegenerateOptions(min_runs, budget, since_archive, answers=offer_decisions(accept, decline))
    with _as_our_errors():
        result = regenerate_project(project_at(path), options, dry_run=dry_run)
    raise_any(result.errors)
    return result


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
