"""An outside plugin with three environments, which the tests install as a package of its own."""

import gymnasium
import yaml

from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.plugin import hookimpl
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Action, Observation
from agentlint.plugin.task_set import TaskEntry, TaskSet


@hookimpl
def agentlint_environments():
    return {"Sums-v0": "sums:Sums", "Bare-v0": "sums:Bare", "Shell-v0": "sums:Shell"}


class SumTasks(TaskSet):
    def built_in(self):
        return [TaskEntry("sums/any", "any", "sums/any", "Add any two numbers.", varies=True)]

    def is_task(self, path):
        return path.name.endswith(".sum.yaml")

    def load(self, path):
        task = yaml.safe_load(path.read_text())
        if "add" not in task:
            raise AgentlintError(f"{path}: has nothing to add")
        name = path.name.partition(".")[0]
        return TaskEntry(name, task, task["family"], f"Add {task['add']}.", has_solution="answer" in task)

    def fingerprint(self, task):
        return "" if task.varies else str(task.value["add"])


class Answering:
    briefing = "Reply with a number."
    tools = ()

    def actions(self, call):
        return []

    def finish(self, answer):
        return answer

    def recorded(self, action):
        return Action("answer", {"text": action})

    def seen(self, observation, info):
        return Observation("")


class Bare(gymnasium.Env):
    controls = Answering()

    def reset(self, *, seed=None, options=None):
        super().reset(seed=seed)
        task = (options or {}).get("task", "any")
        self.name = str(task)
        self.task = task if isinstance(task, dict) else {"add": self.np_random.integers(100, 999, 2).tolist()}
        return self._observation(), self._info(False)

    def step(self, action):
        is_right = action == str(sum(self.task["add"]))
        return self._observation(), float(is_right), True, False, self._info(is_right)

    def solution(self):
        yield str(self.task["answer"])

    def _observation(self):
        return {"instruction": f"Add {self.task['add']}."}

    def _info(self, is_success):
        return {"task": self.name, "scored": True, "is_success": is_success, "error": "", "fault": ""}


class Sums(Bare):
    task_set = SumTasks


class Shell(TerminalEnv):
    """It does not inherit the terminal's task set."""
