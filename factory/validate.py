"""Checks tasks that are already written, side by side, by playing each."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from agentlint.factory.batch import load_specs
from agentlint.factory.play_out import Checks, play_out
from agentlint.factory.task_index import StoredTask
from agentlint.gym_env.desktop.hub.description import load_description
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.rubrics import load_rubric
from agentlint.gym_env.yaml_files.parsing import kind_of
from agentlint.harness.executor import Executor
from agentlint.harness.report.progress import Progress
from agentlint.harness.tasks import open_task_set
from agentlint.plugin.manager import Plugins
from agentlint.plugin.task_set import Validity

_LOADERS: dict[str, Callable[[Path], object]] = {"rubric": load_rubric, "app": load_description, "specs": load_specs}


def validate_all(tasks: Sequence[StoredTask], executor: Executor, checks: Checks) -> dict[Path, Validity]:
    """In the order of `tasks`."""
    found = {}
    with Progress(len(tasks), unit="task") as progress:
        for finished in executor.map(partial(_validate, checks), tasks):
            found[finished.job.path] = finished.value or Validity(("its worker died",))
            progress.advance()
    return {task.path: found[task.path] for task in tasks}


def _validate(checks: Checks, stored: StoredTask) -> Validity:
    try:
        if not stored.problem:
            task_set = open_task_set(stored.environment, checks.options, Plugins(checks.disabled_plugins))
            task = task_set.load(stored.path)
            return task_set.check(task) or play_out(stored.environment, task, checks)
        if load := _LOADERS.get(kind_of(stored.path)):  # It is no task, and is only loaded.
            load(stored.path)
            return Validity()
        return Validity((stored.problem,))
    except (TaskError, SetupError) as error:
        return Validity((str(error),))
