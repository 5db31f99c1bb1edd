"""Exports terminal tasks as Harbor folders."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from fnmatch import filter as matching
from functools import partial
from pathlib import Path
from random import Random

from agentlint.factory.task_index import StoredTask, TaskIndex, require_readable
from agentlint.gym_env.desktop.tasks import TEMPLATES as DESKTOP_TEMPLATES
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.terminal.task import TEMPLATES, load_task, write_task
from agentlint.harness.report.progress import Progress
from agentlint.plugin.errors import AgentlintError

_NO_DESKTOP = "a desktop task cannot be exported, as a shell could edit what is scored: use agentlint serve"


@dataclass
class ExportReport:
    written: list[str] = field(default_factory=list)
    already_there: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # each with its cause


def export_tasks(sources: Sequence[str], out: Path, seed: int = 0, *, dry_run: bool = False) -> ExportReport:
    """Writes a Harbor folder in `out` for each task that `sources` name, unless it is there already."""
    wanted = [pair for source in dict.fromkeys(sources) for pair in _writers(source, seed)]
    if clashes := [name for name, times in Counter(name for name, _ in wanted).items() if times > 1]:
        raise AgentlintError(f"two tasks would both be {out / clashes[0]}; export them to different folders")
    report = ExportReport()
    with Progress(len(wanted), unit="task") as progress:
        for name, write in wanted:
            folder = out / name
            try:
                if folder.exists():
                    report.already_there.append(str(folder))
                else:
                    if not dry_run:
                        write(folder)
                    report.written.append(str(folder))
            except TaskError as error:
                report.skipped[name] = str(error)
            progress.advance()
    return report


def _writers(source: str, seed: int) -> Iterator[tuple[str, Callable[[Path], Path]]]:
    """A folder's name and its writer, for each task at a path or each built-in task that matches a pattern."""
    if Path(source).exists():
        for task in TaskIndex().find([Path(source)]):
            name = task.name if task.path.is_dir() else task.name.rpartition(".")[0]
            yield _flat(name), partial(_write_stored, task)
        return
    if not (names := matching(TEMPLATES, source)):
        is_desktop = matching(DESKTOP_TEMPLATES, source)
        cause = _NO_DESKTOP if is_desktop else "is no path or built-in terminal task: see agentlint tasks list"
        raise TaskError(f"{source}: {cause}")
    for name in names:
        yield _flat(name), partial(write_task, TEMPLATES[name](Random(seed)))


def _write_stored(task: StoredTask, folder: Path) -> Path:
    require_readable([task])
    if task.environment == "Research-v0":
        raise TaskError("a research task cannot be exported: Harbor has no search tool or rubric for it")
    if not task.path.is_dir():
        raise TaskError(_NO_DESKTOP)
    return write_task(load_task(task.path), folder)


def _flat(name: str) -> str:
    """A name with no slash, since Harbor takes each folder directly inside a dataset for a task."""
    return re.sub(r"[^\w.-]+", "-", name)
