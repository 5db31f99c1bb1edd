"""Sample sets of logs: `FORMAT/PROJECT/logs/`, with `outcomes.csv` beside it where outcomes are known."""

import posixpath
import re
from pathlib import Path

from agentlint.lint.project import Project
from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.manager import Plugins
from agentlint.plugin.run import Run
from agentlint.regenerate.log_import import import_logs
from agentlint.runs.store.opening import open_store

FILE = re.compile(r"(?<![\w./-])(?:\./)?((?:/?[\w.@-]++/)++[\w-]++\.[\w.]{1,12})")
PLUGINS = Plugins(installed=False)


def imported(logs: Path, scratch: Path, outcomes: Path | None = None) -> list[Run]:
    with open_store(scratch, "scratch") as store:
        result = import_logs(Project(Repository(scratch), Settings(), PLUGINS), store, [logs], outcomes)
        if result.errors:
            raise SystemExit("\n".join(result.errors))
        return list(store.runs())


def stand_in(runs: list[Run], folder: Path) -> Repository:
    """A checkout of empty files, at the paths that the runs mention. Files at the root are taken for scratch."""
    folder.mkdir()
    paths = {"package.json"}
    for run in runs:
        places = PathMapper(Repository(folder), run)
        for step in (step for step in run.steps if step.action):
            text = f"{step.action.arguments} {step.observation.text if step.observation else ''}"
            paths.update(places.relative(places.absolute(path)) or "" for path in FILE.findall(text))
    for path in sorted(paths, reverse=True):
        if ("/" in path or path == "package.json") and not path.startswith(".git/"):
            try:
                (folder / posixpath.dirname(path)).mkdir(parents=True, exist_ok=True)
                (folder / path).touch()
            except (FileExistsError, NotADirectoryError):
                continue
    return Repository(folder)
