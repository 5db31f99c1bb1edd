"""One client's environment, as OpenEnv's `Environment`, and the messages that it takes and gives."""

import base64
import threading
import uuid
from typing import Any

import gymnasium
import numpy as np
from openenv.core.env_server import types
from openenv.core.env_server.interfaces import Environment
from pydantic import ConfigDict, Field

from agentlint import __version__
from agentlint.gym_env.errors import InvalidAction
from agentlint.gym_env.recording import to_png
from agentlint.harness.serving.offer import Offer
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.model import ToolCall

SPLIT = "train"
_KINDS = ("action", "tool", "finish", "reply", "checkpoint")


class Action(types.Action):
    """Holds one of `action`, `tool`, `finish`, `reply` and `checkpoint`."""

    action: str | dict[str, Any] | None = Field(None, description="The environment's own action")
    tool: str | None = Field(None, description="The name in a model's call of one of `tools`")
    arguments: dict[str, Any] = Field({}, description="That call's arguments")
    finish: str | None = Field(None, description="The model's last words. Ends the episode, and has it scored")
    reply: str | None = Field(None, description="An open model's whole reply, for the desktop")
    dialect: str = Field("", description="The format of `reply`, such as ui-tars-1.5")
    checkpoint: bool | None = Field(None, description="True takes no step, and gives a key for `reset`")


class Observation(types.Observation):
    """The environment's observation, whose pictures are PNG in base64, and the rest of what Gymnasium gives."""

    model_config = ConfigDict(extra="allow")
    instruction: str
    terminated: bool = False
    truncated: bool = False
    info: dict[str, Any]


class Session(Environment[Action, Observation, types.State]):
    """OpenEnv makes one for each request too, so nothing starts, and no place is taken, until a reset."""

    SUPPORTS_CONCURRENT_SESSIONS = True

    def __init__(self, offer: Offer, places: threading.Semaphore) -> None:
        super().__init__()
        self._offer, self._places = offer, places
        self._env: gymnasium.Env[Any, Any] | None = None
        self._last: Observation | None = None
        self._state = types.State()

    @property
    def state(self) -> types.State:
        return self._state

    def reset(self, seed: int | None = None, episode_id: str | None = None, **given: Any) -> Observation:
        self._last = None
        if seed is not None and (type(seed) is not int or seed < 0):
            raise AgentlintError(f"seed must be a whole number from 0, not {seed!r}")
        given = {name: value for name, value in given.items() if value is not None}
        if not given.keys() <= {"task", "checkpoint"} or len(given) > 1:
            raise AgentlintError(f"reset takes seed, episode_id, and task or checkpoint; not {', '.join(given)}")
        look_up = {"task": self._offer.task, "checkpoint": self._offer.checkpoint}
        options = {name: look_up[name](value) for name, value in given.items()}
        self._state = types.State(episode_id=episode_id or uuid.uuid4().hex)
        env = self._open()
        observation, info = env.reset(seed=seed, options=options or None)
        self._state.step_count = len(options["checkpoint"].actions) if "checkpoint" in options else 0
        self._last = Observation(**_encoded(observation), info=info)
        controls = env.get_wrapper_attr("controls")
        tools = [tool.as_function() for tool in controls.tools]
        return self._last.model_copy(update={"briefing": controls.briefing, "tools": tools})

    def step(self, action: Action, timeout_s: float | None = None, **_: Any) -> Observation:
        env, last = self._env, self._last
        if not (env and last) or last.done:
            raise AgentlintError("no episode is running: call reset, over the same WebSocket")
        if sum(getattr(action, kind) is not None for kind in _KINDS) != 1 or action.checkpoint is False:
            raise AgentlintError(f"a step holds one of {', '.join(_KINDS)}")
        if action.checkpoint:
            return last.model_copy(update={"checkpoint": self._offer.keep(env.get_wrapper_attr("checkpoint")())})
        try:
            actions, refusal = self._actions(action, env, last), ""
        except InvalidAction as error:
            # It uses up a step, like any invalid action. Otherwise a model that talks nonsense would never finish.
            actions, refusal = [None], str(error)
        for each in actions:
            observation, reward, terminated, truncated, info = env.step(each)
            self._state.step_count += 1
            if terminated or truncated or info["error"]:
                break
        if refusal:
            info["error"] = refusal
            observation |= {"output": refusal} if "output" in observation else {}
        self._last = Observation(
            **_encoded(observation),
            reward=None if info["fault"] else float(reward),
            done=terminated or truncated,
            terminated=terminated,
            truncated=truncated,
            info=info,
        )
        return self._last

    def close(self) -> None:
        env, self._env = self._env, None
        if env:
            try:
                env.close()
            finally:
                self._places.release()

    def get_metadata(self) -> types.EnvironmentMetadata:
        name = self._offer.name
        return types.EnvironmentMetadata(name=name, description=f"agentlint's {name} environment", version=__version__)

    def list_splits(self) -> list[str]:
        return [SPLIT]

    def list_tasks(self, split: str) -> list[dict[str, Any]]:
        tasks = self._offer.tasks.items() if split == SPLIT else ()
        return [{"task": name, "family": task.family, "varies": task.varies} for name, task in tasks]

    def num_tasks(self, split: str) -> int:
        return len(self.list_tasks(split))

    def get_task(self, split: str, index: int) -> dict[str, Any]:
        return self.list_tasks(split)[index]

    def get_task_range(self, split: str, start: int | None = None, stop: int | None = None) -> list[dict[str, Any]]:
        return self.list_tasks(split)[start:stop]

    def _open(self) -> gymnasium.Env[Any, Any]:
        if not self._env:
            if not self._places.acquire(blocking=False):
                raise AgentlintError("all of the server's sessions are in use: close one, or raise --max-sessions")
            try:
                self._env = self._offer.make()
            except BaseException:
                self._places.release()
                raise
        return self._env

    def _actions(self, action: Action, env: gymnasium.Env[Any, Any], last: Observation) -> list[Any]:
        controls = env.get_wrapper_attr("controls")
        if action.finish is not None:
            return [controls.finish(action.finish)]
        if action.tool is not None:
            if action.tool not in (names := [tool.name for tool in controls.tools]):
                raise InvalidAction(f"There is no tool {action.tool!r}. The tools are: {', '.join(names)}.")
            return list(controls.actions(ToolCall("", action.tool, action.arguments)))
        if action.reply is None:
            return [action.action]
        if self._offer.name != "desktop":
            raise AgentlintError("reply is for the desktop: send action, tool or finish")
        from agentlint.gym_env.desktop.converters import Scale
        from agentlint.gym_env.desktop.dialects import from_reply

        scale = Scale(env.get_wrapper_attr("size"))
        return from_reply(action.reply, action.dialect, scale, pointer=last.info["pointer"])


def _encoded(observation: dict[str, Any]) -> dict[str, Any]:
    return {
        name: base64.b64encode(to_png(value)).decode() if isinstance(value, np.ndarray) else value
        for name, value in observation.items()
    }
