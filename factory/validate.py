"""Checks a task that is already written, in its real environment."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.factory.batch import load_specs
from agentlint.factory.desktop import probes as desktop
from agentlint.factory.domain import Probe, TaskStates
from agentlint.factory.orchestrator import check_reward, run_probes
from agentlint.factory.rollouts import play
from agentlint.factory.task_index import StoredTask
from agentlint.factory.terminal import probes as terminal
from agentlint.factory.terminal.domain import FOLDER, VERIFIER
from agentlint.factory.terminal.score import state_of
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.desktop.hub.description import load_description
from agentlint.gym_env.desktop.solver import as_solvable
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.desktop.task import Task as DesktopTask
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.rubrics import load_rubric
from agentlint.gym_env.sandboxes.files import as_bytes
from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.gym_env.yaml_files.parsing import kind_of
from agentlint.harness.executor import Executor
from agentlint.harness.report.progress import Progress
from agentlint.harness.tasks import open_task_set
from agentlint.plugin.manager import Plugins
from agentlint.plugin.task_set import TaskEntry, Validity

_LOADERS: dict[str, Callable[[Path], object]] = {"rubric": load_rubric, "app": load_description, "specs": load_specs}


def validate_all(
    tasks: Sequence[StoredTask], executor: Executor, options: Mapping[str, Any], disabled_plugins: Sequence[str] = ()
) -> dict[Path, Validity]:
    """In the order of `tasks`. `options` are "sandbox" and "judge", where the user has chosen them."""
    found = {}
    with Progress(len(tasks), unit="task") as progress:
        for finished in executor.map(partial(_validate, options, disabled_plugins), tasks):
            found[finished.job.path] = finished.value or Validity(("its worker died",))
            progress.advance()
    return {task.path: found[task.path] for task in tasks}


def _validate(options: Mapping[str, Any], disabled_plugins: Sequence[str], stored: StoredTask) -> Validity:
    try:
        if not stored.problem:
            task_set = open_task_set(stored.environment, options, Plugins(disabled_plugins))
            task = task_set.load(stored.path)
            return task_set.check(task) or _play_out(stored.environment, task, options.get("sandbox"))
        if load := _LOADERS.get(kind_of(stored.path)):  # It is no task, and is only loaded.
            load(stored.path)
            return Validity()
        return Validity((stored.problem,))
    except (TaskError, SetupError) as error:
        return Validity((str(error),))


def _play_out(environment: str, task: TaskEntry, sandbox: str | None) -> Validity:
    """Doing nothing must earn 0, and the task's solution 1."""
    idle = play(environment, task.value, is_idle=True, sandbox=sandbox)
    if idle.reward or idle.problem:
        return Validity((idle.problem or f"doing nothing scores {idle.reward:g}",))
    if not task.has_solution:
        return Validity()
    if not idle.env.has_wrapper_attr("solution"):
        return Validity((f"it has a solution, but {environment} has no method solution() to play it",))
    near_misses = _near_misses(idle.env)
    solved = play(environment, task.value, sandbox=sandbox)
    if solved.reward < 1:
        return Validity((f"its solution scores {solved.reward:g}. {solved.problem}".strip(),))
    if not near_misses:
        return Validity(is_solved=True)
    reward, states = near_misses.reward, TaskStates(near_misses.initial, near_misses.state_now(), None, 0)
    probes = list(near_misses.probes_for(states))
    if isinstance(reward, CodeReward):
        # Only a terminal's sandbox can be chosen: a desktop always has bubblewrap.
        chosen = Plugins().load("sandboxes", sandbox)() if sandbox and environment == "Terminal-v0" else None
        flaws = check_reward(reward.source, states, probes, chosen)
    else:
        flaws = run_probes(reward, states, probes)
    return Validity(tuple(map(str, flaws)), True, len(probes))


class _NearMisses(NamedTuple):
    reward: Any
    probes_for: Callable[[TaskStates], Iterable[Probe]]
    initial: State
    state_now: Callable[[], State]


def _near_misses(env: Any) -> _NearMisses | None:
    """Probes need a state whose form the factory knows: a folder that it generated, or an app with a schema."""
    task = getattr(env, "task", None)
    if isinstance(task, TerminalTask) and task.verifier == VERIFIER and "reward.py" in task.tests:
        reward = CodeReward(as_bytes(task.tests["reward.py"]).decode("utf-8-sig", "replace"))
        initial = state_of(env.workspace / FOLDER)
        return _NearMisses(reward, terminal.probes_for, initial, lambda: state_of(env.workspace / FOLDER))
    if isinstance(task, DesktopTask) and task.app and (entry := as_solvable(task.app)):
        probes_for = partial(desktop.probes_for, entry.schema)
        return _NearMisses(task.reward, probes_for, env.app_state.initial, lambda: env.app_state.current())
    return None
