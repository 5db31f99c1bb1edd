"""Checks a task that is already written, in its real environment."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from agentlint.factory.desktop import probes as desktop
from agentlint.factory.domain import Probe, TaskStates
from agentlint.factory.reward_checks import check_reward, run_probes
from agentlint.factory.rollouts import Playthrough, play
from agentlint.factory.specs import load_specs
from agentlint.factory.task_index import StoredTask
from agentlint.factory.terminal import probes as terminal
from agentlint.factory.terminal.domain import FOLDER, VERIFIER
from agentlint.factory.terminal.score import state_of
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.desktop.hub.description import load_description
from agentlint.gym_env.desktop.solver.solvable import entry_of
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.research import checking
from agentlint.gym_env.research import task as research
from agentlint.gym_env.rubrics import Scorer, load_rubric
from agentlint.gym_env.sandboxes.files import as_bytes
from agentlint.gym_env.terminal.task import load_task
from agentlint.gym_env.yaml_files.text import kind_of
from agentlint.plugin.model import ModelSpec

_LOADERS: dict[str, Callable[[Path], object]] = {"rubric": load_rubric, "app": load_description, "specs": load_specs}


@dataclass(frozen=True)
class Validity:
    problems: tuple[str, ...] = ()
    is_solved: bool = False  # by its own solution
    probes: int = 0


def validate(task: StoredTask, sandbox: str | None = None, judge: ModelSpec | None = None) -> Validity:
    """A rubric, an app's description or a list of specifications is only loaded."""
    try:
        if load := _LOADERS.get(kind_of(task.path)):
            load(task.path)
            return Validity()
        return Validity((task.problem,)) if task.problem else _validate(task, sandbox, judge)
    except (TaskError, SetupError) as error:
        return Validity((str(error),))


def _validate(task: StoredTask, sandbox: str | None, judge: ModelSpec | None) -> Validity:
    if task.environment == "Research-v0":
        question = research.load_task(task.path)
        problems = checking.validate(question, Scorer(judge, sandbox or "bubblewrap"))
        return Validity(tuple(problems), is_solved=bool(question.reference))
    is_terminal = task.path.is_dir()
    if is_terminal and not load_task(task.path).verifier:
        return Validity(("it has no tests/test.sh, so nothing scores it",))
    idle = play(task.environment, task.path, is_idle=True, sandbox=sandbox)
    if idle.reward or idle.problem:
        return Validity((idle.problem or f"doing nothing scores {idle.reward:g}",))
    if not idle.env.task.solution:
        return Validity()
    initial = state_of(idle.env.workspace / FOLDER) if is_terminal else idle.env.app_state.initial
    solved = play(task.environment, task.path, sandbox=sandbox)
    if solved.reward < 1:
        return Validity((f"its solution scores {solved.reward:g}. {solved.problem}".strip(),))
    golden = state_of(solved.env.workspace / FOLDER) if is_terminal else solved.env.app_state.current()
    return _probe(solved, TaskStates(initial, golden, None, 0), is_terminal)


def _probe(solved: Playthrough, world: TaskStates, is_terminal: bool) -> Validity:
    """Near misses need a state whose form is known: an app with a schema, or a generated folder of files."""
    task = solved.env.task
    probes: Iterable[Probe]
    if is_terminal and task.verifier == VERIFIER and "reward.py" in task.tests:
        reward = CodeReward(as_bytes(task.tests["reward.py"]).decode("utf-8-sig", "replace"))
        probes = terminal.probes_for(world.initial, world.golden)
    elif not is_terminal and (entry := entry_of(task.app)):
        reward, probes = task.reward, desktop.probes_for(entry.schema, world.initial, world.golden)
    else:
        return Validity(is_solved=True)
    probes = list(probes)
    findings = (
        check_reward(reward.source, world, probes)
        if isinstance(reward, CodeReward)
        else run_probes(reward, world, probes)
    )
    return Validity(tuple(map(str, findings)), True, len(probes))
