"""Rollouts with no model: plays a task's own solution, or does nothing, in the real environment."""

import atexit
from dataclasses import dataclass
from functools import cache
from typing import Any

from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.errors import TaskError
from agentlint.harness.attempt import Attempt, open_environment
from agentlint.plugin.manager import Plugins


@dataclass(frozen=True)
class Playthrough:
    env: Any  # as the episode left it
    reward: float
    problem: str  # the first thing that went wrong
    is_fault: bool = False
    unprotected: str = ""


def play(environment: str, task: Any, *, is_idle: bool = False, sandbox: str | None = None) -> Playthrough:
    env = _opened(environment, sandbox if environment == "Terminal-v0" else None)
    env.reset(seed=0, options={"task": task})
    reward, problem, is_fault, info = 0.0, "", False, {}
    try:
        for action in [env.controls.finish("")] if is_idle else env.get_wrapper_attr("solution")():
            observation, reward, terminated, truncated, info = env.step(action)
            is_fault = bool(info["fault"])
            problem = problem or info["fault"] or info["error"] or ""
            if not problem and info.get("exit_code"):
                problem = f"exit status {info['exit_code']}: {observation['output'].strip()[-300:]}"
            if terminated or truncated:
                break
    except TaskError as error:
        problem = str(error)
    return Playthrough(env, reward, problem, is_fault, info.get("unprotected", ""))


def idle_reward(environment: str, task: Any, solved: Playthrough) -> float:
    """What doing nothing earns. A mock app has just shown its first state, so it is not opened again."""
    env = solved.env.unwrapped
    if environment != "Desktop-v0" or not isinstance(env.task.app, MockApp):
        return play(environment, task, is_idle=True).reward
    if env.task.scores_ending:
        return float(env.task.accepts(env.controls.finish(""), env.task.instruction))
    return float(env.task.reward(env.app_state.initial, env.app_state.initial))


def screenshot(task: Any) -> Any:
    return _opened("Desktop-v0", None).reset(seed=0, options={"task": task})[0]["screenshot"]


@cache
def _opened(environment: str, sandbox: str | None) -> Any:
    """One of each kind stays open, since a batch may alternate between them."""
    options = {"sandbox": sandbox} if sandbox else {}
    env = open_environment(Attempt(environment=environment, env_options=options), Plugins())
    atexit.register(env.close)
    return env
