"""The conformance check for environments: whether one gives the agent loop all that it needs."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, SupportsFloat

import gymnasium

from agentlint.plugin.controls import Controls
from agentlint.plugin.errors import PluginError
from agentlint.plugin.guard import Guard

INFO_KEYS = ("task", "scored", "is_success", "error", "fault")
Info = dict[str, Any]


def check_environment(env: gymnasium.Env[Any, Any], task: Any = None) -> None:
    """Play an episode that finishes at once, and raise `PluginError` at the first breach. It leaves `env` open."""
    guard = Guard(f"environment {type(env.unwrapped).__name__}", type(env.unwrapped).__module__.partition(".")[0])
    checked = CheckedEnvironment(env, guard)
    controls = checked.controls
    controls.seen(*checked.reset(seed=0, options={} if task is None else {"task": task}))
    if not (controls.briefing and controls.tools):
        raise PluginError(f"{guard.subject}: its controls need a briefing and at least one tool")
    controls.recorded(finish := controls.finish(""))
    if not any(checked.step(finish)[2:4]):
        raise PluginError(f"{guard.subject}: the action from controls.finish() does not end the episode")


class CheckedEnvironment(gymnasium.Wrapper[Any, Any, Any, Any]):
    """A wrapper that checks the controls at once, and then each reset and step. Outside environments run in one."""

    def __init__(self, env: gymnasium.Env[Any, Any], guard: Guard, info_keys: Sequence[str] = INFO_KEYS) -> None:
        super().__init__(env)
        self._guard, self._info_keys = guard, info_keys
        if not guard.function(env.has_wrapper_attr, name="controls")("controls"):
            raise PluginError(f"{guard.subject}: it has no `controls`, through which a model would work it")
        self.controls: Controls = guard.checked(env.get_wrapper_attr("controls"), Controls, "controls")
        if env.has_wrapper_attr("solution"):
            self.solution = guard.function(env.get_wrapper_attr("solution"), Iterable[Any], "solution")

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self._call("reset", ("observation", "info"), seed=seed, options=options)
        return observation, info

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        parts = ("observation", "reward", "terminated", "truncated", "info")
        observation, reward, terminated, truncated, info = self._call("step", parts, action)
        self._guard.checked(reward, float, "the reward from step()")
        return observation, reward, terminated, truncated, info

    def close(self) -> None:
        self._guard.function(self.env.close, name="close")()

    def _call(self, method: str, parts: Sequence[str], *arguments: Any, **keywords: Any) -> Any:
        guard = self._guard
        result = guard.function(getattr(self.env, method), name=method)(*arguments, **keywords)
        if not isinstance(result, tuple) or len(result) != len(parts):
            raise PluginError(f"{guard.subject}: {method}() must return ({', '.join(parts)})")
        for part, value, keys in (("observation", result[0], ["instruction"]), ("info", result[-1], self._info_keys)):
            guard.checked(value, Mapping, f"the {part} from {method}()")
            if missing := [key for key in keys if key not in value]:
                raise PluginError(f"{guard.subject}: the {part} from {method}() lacks {', '.join(missing)}")
        guard.checked(result[0]["instruction"], str, f"the instruction from {method}()")
        guard.checked(result[-1].get("fault") or "", str, f"the fault from {method}()")
        return result
