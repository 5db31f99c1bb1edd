"""Sample sets of logs: `FORMAT/PROJECT/logs/`, with `outcomes.csv` beside it where outcomes are known."""

from pathlib import Path

from agentlint.lint.project import Project
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.manager import Plugins
from agentlint.plugin.run import Run
from agentlint.regenerate.log_import import import_logs
from agentlint.runs.store.opening import open_store

PLUGINS = Plugins(installed=False)


def imported(logs: Path, scratch: Path, outcomes: Path | None = None) -> list[Run]:
    with open_store(scratch, "scratch") as store:
        result = import_logs(Project(Repository(scratch), Settings(), PLUGINS), store, [logs], outcomes)
        if result.errors:
            raise SystemExit("\n".join(result.errors))
        return list(store.runs())
