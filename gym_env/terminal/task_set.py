"""The terminal's `TaskSet`: built-in templates and Harbor folders."""

from dataclasses import replace
from pathlib import Path
from random import Random

from agentlint.gym_env.fingerprints import wording_key
from agentlint.gym_env.terminal.harbor import is_task
from agentlint.gym_env.terminal.task import Template, TerminalTask, load_task, select, write_task
from agentlint.plugin.task_set import TaskEntry, TaskSet, Validity


class TerminalTasks(TaskSet):
    """Finds terminal tasks. An entry's value is a `TerminalTask`, or a template of them."""

    draws_for_trials = True

    def built_in(self) -> list[TaskEntry]:
        return self.find("*/*")

    def is_task(self, path: Path) -> bool:
        return is_task(path)

    def load(self, path: Path) -> TaskEntry:
        task = load_task(path)
        # Tasks in real repositories may share their words, so there the start has to be the same too.
        start = replace(task, instruction="", verifier="", solution="", tests={}, solution_files={}).fingerprint()
        keys = [wording_key("terminal" if "initial.json" in task.tests else start, task.instruction)]
        if task.verifier:
            keys.append(replace(task, instruction="").fingerprint())
        return replace(_entry(task), has_solution=bool(task.solution), app="terminal", keys=tuple(keys))

    def fingerprint(self, task: TaskEntry) -> str:
        return "" if task.varies else str(task.value.fingerprint())

    def find(self, source: str) -> list[TaskEntry]:
        return [_entry(found) for found in select(source)]

    def default_sources(self, *, for_training: bool) -> list[str]:
        return ["easy/*" if for_training else "*/*"]

    def draw(self, task: TaskEntry, random: Random) -> TaskEntry:
        return _entry(task.value(random))

    def check(self, task: TaskEntry) -> Validity | None:
        return None if task.is_scored else Validity(("it has no tests/test.sh, so nothing scores it",))

    def copy(self, path: Path, target: Path) -> None:
        task = load_task(path)
        if task.setup:  # It is named by a relative path, which has to be written anew.
            write_task(task, target)
        else:
            super().copy(path, target)


def _entry(task: TerminalTask | Template) -> TaskEntry:
    if callable(task):
        example = task(Random(0))
        return TaskEntry(example.template, task, example.template, example.instruction, varies=True)
    commit = str(task.metadata.get("commit", ""))
    return TaskEntry(task.name, task, task.template, task.instruction, is_scored=bool(task.verifier), commit=commit)
