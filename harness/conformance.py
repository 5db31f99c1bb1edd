"""The conformance check for environments: whether one gives the agent loop all that it needs."""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, SupportsFloat

import gymnasium

from agentlint.plugin.controls import Controls
from agentlint.plugin.errors import PluginError
from agentlint.plugin.guard import Guard

INFO_KEYS = ("task", "scored", "is_success", "error", "fault")
NO_TROUBLE = {"error": "", "fault": ""}
GUARDED = {"controls": Controls, "solution": Callable[..., Iterable[Any]]}
Info = dict[str, Any]


def check_environment(env: gymnasium.Env[Any, Any], task: Any = None) -> None:
    """Play an episode that finishes at once, and raise `PluginError` at the first breach. It leaves `env` open."""
    guard = Guard(f"environment {type(env.unwrapped).__name__}", type(env.unwrapped).__module__.partition(".")[0])
    checked = _StrictEnvironment(env, guard)
    observation, info = checked.reset(seed=0, options={} if task is None else {"task": task})
    controls: Controls = checked.get_wrapper_attr("controls")
    controls.seen(observation, info)
    if not (controls.briefing and controls.tools):
        raise PluginError(f"{guard.subject}: its controls need a briefing and at least one tool")
    controls.recorded(finish := controls.finish(""))
    if not any(checked.step(finish)[2:4]):
        raise PluginError(f"{guard.subject}: the action from controls.finish() does not end the episode")


class CheckedEnvironment(gymnasium.Wrapper[Any, Any, Any, Any]):
    """The wrapper in which outside environments run. It insists on `info_keys` and the rest only where they are read.

    An agent of the plugin's own may need no controls, and only the last step's `info` decides the outcome.
    """

    def __init__(self, env: gymnasium.Env[Any, Any], guard: Guard, info_keys: Sequence[str] = INFO_KEYS) -> None:
        super().__init__(env)
        self._guard, self._info_keys = guard, info_keys

    def __getattr__(self, name: str) -> Any:
        """A plugin's agent may read its own environment's attributes."""
        return self.get_wrapper_attr(name) if name in GUARDED else getattr(super().__getattribute__("env"), name)

    def has_wrapper_attr(self, name: str) -> bool:
        return bool(self._guard.function(self.env.has_wrapper_attr, name=name)(name))

    def get_wrapper_attr(self, name: str) -> Any:
        if name == "controls" and not self.has_wrapper_attr(name):
            raise PluginError(f"{self._guard.subject}: it has no `controls`, through which a model would work it")
        found = self.env.get_wrapper_attr(name)  # each time: a reset may bring new controls
        return self._guard.checked(found, GUARDED[name], name) if name in GUARDED else found

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Any, Info]:
        observation, info = self._call("reset", ("observation", "info"), seed=seed, options=options)
        _require(self._guard, info, ["task"], "the info from reset()")
        if self.has_wrapper_attr("controls"):
            _require(self._guard, observation, ["instruction"], "the observation from reset()")
            self._guard.checked(observation["instruction"], str, "the instruction from reset()")
        return observation, NO_TROUBLE | dict(info)

    def step(self, action: Any) -> tuple[Any, SupportsFloat, bool, bool, Info]:
        parts = ("observation", "reward", "terminated", "truncated", "info")
        observation, reward, terminated, truncated, info = self._call("step", parts, action)
        if not math.isfinite(self._guard.checked(reward, float, "the reward from step()")):
            raise PluginError(f"{self._guard.subject}: the reward from step() is {reward}")
        if (terminated or truncated) and self.has_wrapper_attr("controls"):
            read = [key for key in _read_at_the_end(info, terminated) if key in self._info_keys]
            _require(self._guard, info, read, "the info from step()")
        fault = self._guard.checked(info.get("fault"), str, "the fault from step()")
        return observation, reward, terminated, truncated, {**NO_TROUBLE, **info, "fault": fault}

    def close(self) -> None:
        self._guard.function(self.env.close, name="close")()

    def _call(self, method: str, parts: Sequence[str], *arguments: Any, **keywords: Any) -> Any:
        result = self._guard.function(getattr(self.env, method), name=method)(*arguments, **keywords)
        if not isinstance(result, tuple | list) or len(result) != len(parts):
            raise PluginError(f"{self._guard.subject}: {method}() must return ({', '.join(parts)})")
        self._guard.checked(result[-1], Mapping, f"the info from {method}()")
        return result


class _StrictEnvironment(CheckedEnvironment):
    """Insists on the whole contract, at each reset and step."""

    def _call(self, method: str, parts: Sequence[str], *arguments: Any, **keywords: Any) -> Any:
        result = super()._call(method, parts, *arguments, **keywords)
        _require(self._guard, result[0], ["instruction"], f"the observation from {method}()")
        _require(self._guard, result[-1], INFO_KEYS, f"the info from {method}()")
        return result


def _read_at_the_end(info: Info, terminated: bool) -> list[str]:
    """The keys from which `outcome_of` works out this episode's outcome."""
    if info.get("fault"):
        return []
    if terminated and info.get("scored", True):
        return ["task", "scored", "is_success", "fault"]
    return ["task", "scored", "fault"]


def _require(guard: Guard, value: Any, keys: Sequence[str], where: str) -> None:
    guard.checked(value, Mapping, where)
    if missing := [key for key in keys if key not in value]:
        raise PluginError(f"{guard.subject}: {where} lacks {', '.join(missing)}")
