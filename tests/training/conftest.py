import pytest
import torch

from agentlint.gym_env.terminal.env import BASH_TOOL, TerminalControls
from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.harness.keeping import keep_run
from agentlint.plugin.run import Observation, Outcome, Run, Step
from agentlint.training.loop import train
from agentlint.training.recipe import Recipe
from agentlint.training.session import TrainingContext
from tests.training.policies.tiny import tiny_model

torch.set_num_threads(1)  # tests run side by side, and threads that wait for each other are slower than one


def write_tasks(folder, verifier):
    for index in range(5):
        write_task(TerminalTask(f"Task {index}.", verifier=verifier, solution="touch a"), folder / f"t{index}")
    return [str(folder)]


@pytest.fixture(scope="session")
def recipe(tmp_path_factory):
    """A looped model that has been shown `touch a` and `touch b` equally often, on tasks that want a alone."""
    folder = tmp_path_factory.mktemp("training")
    for name in "ab":
        command = Step("agent", "", TerminalControls().recorded(f"touch {name}"), Observation())
        steps = (Step("system", TerminalControls.briefing), Step("user", "Task 0."), command, Step("agent", "Done."))
        keep_run(folder, Run(name, "agentlint", steps, Outcome("success", "passed"), tools=(BASH_TOOL.as_function(),)))
    tasks = write_tasks(folder / "tasks", "[ -f a ] && [ ! -e b ]")
    rollouts = {"max_steps": 2, "max_tokens": 16, "temperature": 0.7}
    usual = {"tasks": tasks, "rollouts": rollouts, "held_out": {"count": 0}}
    shown = {"trainer": "sft", "data": "runs", "steps": 80, "batch": 2, "updates": 1, "learning_rate": 0.01}
    first = Recipe(model=tiny_model(folder / "random"), lora=None, stages=[shown], checkpoint_every=99, **usual)
    usual |= {"model": str(train(first, folder / "shown", TrainingContext(folder)).model), "checkpoint_every": 1}

    def make(stage=(), **changes):
        stages = [{"steps": 3, "batch": 2, "group_size": 4, "updates": 1, "learning_rate": 0.002, **dict(stage)}]
        return Recipe(**usual | {"stages": stages} | changes)

    return make
