"""`Desktop-v0`: the Gymnasium environment in which an agent works an app through its screen."""

import time
from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any

import gymnasium
import numpy as np
from PIL import Image

from agentlint.gym_env.desktop import PACKAGES, extras
from agentlint.gym_env.desktop.actions import BUTTONS, COMMON_KEYS, ENDINGS, FIELDS, Action, Size, parse
from agentlint.gym_env.desktop.apps import AppState
from agentlint.gym_env.desktop.converters import DesktopControls
from agentlint.gym_env.desktop.draws import Forecast, draw, preview
from agentlint.gym_env.desktop.programs.app import as_workspace
from agentlint.gym_env.desktop.script import play
from agentlint.gym_env.desktop.stage import Frame, Stage
from agentlint.gym_env.desktop.stages import Stages
from agentlint.gym_env.desktop.state import Goal, State
from agentlint.gym_env.desktop.task import Task, Template
from agentlint.gym_env.desktop.task_set import DEFAULT_TASKS, DesktopTasks, TaskSource, select
from agentlint.gym_env.desktop.worker.elements import Element
from agentlint.gym_env.errors import EnvironmentFault, InvalidAction, TaskError
from agentlint.gym_env.spaces import UnicodeText
from agentlint.plugin.extras import require_extra

Observation = dict[str, Any]
Info = dict[str, Any]
MAX_INSTRUCTION = 4096
_SECONDS_PER_CHARACTER = 0.05


@dataclass(frozen=True)
class Latency:
    """How long the parts of a step took, in milliseconds. It is not in `info`, which equal steps must have equal."""

    act: float = 0.0
    settle: float = 0.0
    capture: float = 0.0


class DesktopEnv(gymnasium.Env[Observation, Action]):
    """A screen, a mouse and a keyboard. The reward comes at the end of the episode, from the app's state.

    tasks: names or patterns of built-in tasks, task files, `Task`s or templates; each reset draws one.
    size: of the private screen.
    attach: True, or an X display's name, to drive that screen with no sandbox.
    end_on_success: end the episode as soon as the task is solved, without waiting for `done`.
    settle_timeout: seconds to wait for an app that stays busy.
    timeout: seconds without an answer, beyond what the action needs, after which the desktop counts as frozen.
    observe: any of "tree", "marks" and "pointer".
    vary_appearance: let the seed pick a mock app's theme, font and layout. By default, in the built-in tasks only.
    spare: once there has been a task in real programs, guess each next one and start it in the background.
    """

    metadata = {"render_modes": ["rgb_array"], "render_fps": 2}  # noqa: RUF012
    task_set = DesktopTasks

    def __init__(
        self,
        tasks: TaskSource | None = None,
        *,
        size: Size = (1280, 720),
        render_mode: str | None = None,
        attach: bool | str = False,
        end_on_success: bool = False,
        settle_timeout: float = 5,
        timeout: float = 30,
        spare: bool = True,
        observe: str | Sequence[str] = (),
        vary_appearance: bool | None = None,
    ) -> None:
        require_extra("desktop", *PACKAGES)  # Not on import: task files can be listed without them.
        if render_mode not in (None, "rgb_array"):
            raise ValueError(f"render_mode must be 'rgb_array' or None, not {render_mode!r}")
        if len(size) != 2 or not all(isinstance(side, int) and 480 <= side <= 8192 for side in size):
            raise ValueError(f"size must be (width, height), each from 480 to 8192, not {size!r}")
        self._extras = set(observe.split(",") if isinstance(observe, str) else observe)
        if not self._extras <= set(extras.EXTRAS):
            raise ValueError(f"observe may hold {', '.join(extras.EXTRAS)}, not {observe!r}")
        self._has_elements = bool(self._extras & {"tree", "marks"})
        if attach and self._has_elements:
            raise ValueError("an attached screen has no tree and no marks")
        self._elements: list[Element] = []
        self.render_mode, self._vary_appearance = render_mode, vary_appearance
        self.timeout, self.settle_timeout = timeout, settle_timeout
        self._attach, self._end_on_success = attach, end_on_success
        self._templates = select(tasks if tasks is not None else Task("") if attach else DEFAULT_TASKS)
        self.size = size[0], size[1]
        if attach:
            probe = Stage(self.size, attach, timeout)
            self.size = probe.size
            probe.close()
        self.action_space = ActionSpace(self.size)
        self.controls = DesktopControls(self.size, has_marks=self._has_elements)
        pixels = gymnasium.spaces.Box(0, 255, (self.size[1], self.size[0], 3), np.uint8)
        parts: dict[str, Any] = {"screenshot": pixels, "instruction": UnicodeText(MAX_INSTRUCTION)}
        parts |= {"tree": UnicodeText(extras.MAX_TREE)} if "tree" in self._extras else {}
        self.observation_space = gymnasium.spaces.Dict(**parts)
        # Nothing starts before the first reset: vector environments build a copy in the parent and then fork.
        self._stages = Stages(self.size, attach, self._has_elements)
        self._forecast, self._spare, self._has_run_programs = Forecast(), spare, False
        self._app_state: AppState | None = None
        self._frame: Frame = np.zeros(pixels.shape, np.uint8)
        self._running, self._failure = False, ""
        self._pointer, self._app_status = [0, 0], "running"
        self.latency, self.answer = Latency(), ""
        self.task, self._name, self._instruction = Task(""), "", ""

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observation, Info]:
        """`options` may hold "task", which is anything that `tasks` may be, for this episode alone."""
        super().reset(seed=seed)
        self._running, self._failure, self.answer = False, "", ""
        try:
            info = self._start_episode(seed, self._chosen(options))
        except Exception as error:
            self._app_state, self._failure = None, f" (the last one failed: {error})"
            raise
        return self._observation(), info

    def prepare(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        """Start in the background the programs that `reset` will need if it is next given these arguments."""
        self._forecast.expected = expected = preview(self.np_random, seed, self._chosen(options))
        self._stages.prepare(expected, self.timeout)

    def step(self, action: Action) -> tuple[Observation, float, bool, bool, Info]:
        if not self._running:
            raise gymnasium.error.ResetNeeded(f"no episode is running: call reset(){self._failure}")
        try:
            parsed, error = parse(extras.aimed(action, self._elements), self.size), ""
        except InvalidAction as refusal:
            parsed, error = {"type": "invalid"}, str(refusal)
        try:
            info = self._act(None if parsed["type"] in (*ENDINGS, "invalid") else parsed)
            reward = self._final_reward(parsed)
        except (EnvironmentFault, TaskError) as fault:  # The second: the app's state could not be read.
            self.close()
            return self._observation(), 0.0, False, True, self._info(error=error, fault=str(fault))
        info["error"] = error or info["error"]
        info["is_success"] = reward is not None and reward >= 1
        self._running, self.answer = reward is None, parsed.get("answer", "")
        return self._observation(), reward or 0.0, not self._running, False, info

    def render(self) -> Any:
        return self._frame.copy() if self.render_mode else None

    def close(self) -> None:
        self._app_state, self._running = None, False
        self._stages.close()

    @property
    def app_state(self) -> AppState:
        """Sets, reads and diffs the state of this episode's app."""
        if not self._app_state:
            raise gymnasium.error.ResetNeeded(f"no app is open: call reset(){self._failure}")
        return self._app_state

    @property
    def pid(self) -> int | None:
        """The process from which all of this desktop's others descend."""
        return self._stages.current.pid if self._stages.current else None

    def solution(self) -> Iterator[Action]:
        """The task's scripted solution, from a fresh reset. Step each action before taking the next."""
        script = () if self.task.infeasible and self.task.solution is None else self.task.solution
        if script is None:
            raise TaskError(f"{self._name} has no solution")
        lines = script(self._initial()) if callable(script) else script
        yield from play(lines, self._live_stage(), self.task.right_ending)

    def progress(self) -> dict[str, Any]:
        """What a fork of this episode must have too, beside the screen."""
        # Reading the state would dismiss a page's dialog.
        state = self._app_state.current() if self._app_state and self._app_status != "asking" else {}
        if state and as_workspace(self.task.app):  # An office file holds the time at which it was saved.
            state["files"] = {name: "\0" in text or text for name, text in state["files"].items()}
        return {"state": state, "pointer": self._pointer}

    def _chosen(self, options: dict[str, Any] | None) -> dict[str, Template]:
        if unknown := [name for name in options or {} if name != "task"]:
            raise ValueError(f"the only option is 'task', not {unknown[0]!r}")
        return select(options["task"]) if options else self._templates

    def _live_stage(self) -> Stage:
        if not (stage := self._stages.current):
            raise gymnasium.error.ResetNeeded("the desktop is not running: call reset()")
        stage.timeout = self.timeout
        return stage

    def _start_episode(self, seed: int | None, templates: dict[str, Template]) -> Info:
        drawn = self._forecast.note(seed, draw(self.np_random, templates))
        self._name, self.task = drawn.name, drawn.dressed(self._vary_appearance)
        if bool(self._attach) == bool(self.task.app):
            raise TaskError(f"{self._name}: a task has an app, unless it is for an attached screen")
        try:
            info = self._begin()
        except EnvironmentFault:  # It may have died between episodes.
            info = self._begin()
        self._running = True
        self._has_run_programs |= bool(as_workspace(self.task.app))
        if self._spare and self._has_run_programs and (guess := self._forecast.guess(self.np_random, templates)):
            self._stages.prepare(guess, self.timeout)
        return info

    def _begin(self) -> Info:
        self._app_state = None
        task, stage = self.task, self._stages.open(self.task, self.timeout)
        info = self._act(None)
        if task.app:
            self._app_state = AppState(task.app, stage, lambda: self._act(None))
        if isinstance(task.reward, Goal) and not task.scores_ending and task.reward(self._initial(), self._initial()):
            raise TaskError(f"{self._name}: the goal is met before the agent has done anything")
        self._instruction = task.instruction(self._initial()) if callable(task.instruction) else task.instruction
        if self._instruction not in UnicodeText(MAX_INSTRUCTION):
            raise TaskError(f"{self._name}: the instruction must be text of at most {MAX_INSTRUCTION} characters")
        return info

    def _act(self, action: Action | None) -> Info:
        """Act, settle and capture."""
        fields = action or {}
        needed = (
            fields.get("seconds", 0) * fields.get("repeat", 1) + len(fields.get("text", "")) * _SECONDS_PER_CHARACTER
        )
        timeout = self.timeout + self.settle_timeout + needed
        started = time.perf_counter()
        reply = self._live_stage().call("step", timeout, action=action, patience=self.settle_timeout)
        self._frame, self._pointer, self._app_status = reply["frame"], reply["pointer"], reply["app"]
        if self._frame.shape[1::-1] != self.size:  # A Retina screen has more pixels than points.
            self._frame = np.array(Image.fromarray(self._frame).resize(self.size, Image.Resampling.BOX))
        if self._has_elements:
            self._elements = self._live_stage().call("elements")["elements"]
        capture = time.perf_counter() - started - reply["act"] - reply["settle"]
        self.latency = Latency(1000 * reply["act"], 1000 * reply["settle"], 1000 * capture)
        return self._info(settled=reply["settled"], error=reply["error"])

    def _final_reward(self, action: Action) -> float | None:
        """None while the episode goes on."""
        task, done = self.task, action["type"] in ENDINGS
        if done and not task.accepts(action, self._instruction):
            return 0.0
        ended = done or self._app_status == "closed"
        if not ended and (self._app_status == "asking" or not (task.finished or self._end_on_success)):
            return None
        if done and (workspace := as_workspace(task.app)):
            workspace.finish(self._live_stage())
        state = self._app_state.current() if self._app_state else {}
        ended = ended or bool(task.finished and task.finished(state))
        if task.scores_ending and not done:
            return 0.0 if ended else None
        reward = float(task.reward(self._initial(), state) if task.reward else task.scores_ending)
        return reward if ended or (self._end_on_success and reward >= 1) else None

    def _initial(self) -> State:
        return self._app_state.initial if self._app_state else {}

    def _observation(self) -> Observation:
        marks = self._elements if "marks" in self._extras else ()
        screenshot = extras.drawn(self._frame, marks, self._pointer if "pointer" in self._extras else None)
        tree = {"tree": extras.tree_text(self._elements)} if "tree" in self._extras else {}
        return {"screenshot": screenshot, "instruction": self._instruction, **tree}

    def _info(self, **facts: Any) -> Info:
        usual: Info = {"settled": False, "error": "", "fault": "", "is_success": False}
        usual |= {"elements": deepcopy(self._elements)} if self._has_elements else {}
        scored = bool(self.task.reward) or self.task.scores_ending
        return {"task": self._name, "scored": scored, "pointer": list(self._pointer), **usual, **facts}


class ActionSpace(gymnasium.Space[Action]):
    """Every valid action on a screen of `size`. A vector environment takes a list of them."""

    def __init__(self, size: Size) -> None:
        super().__init__()
        self.size = size

    @property
    def is_np_flattenable(self) -> bool:
        return False

    def contains(self, x: Any) -> bool:
        try:
            parse(x, self.size)
        except InvalidAction:
            return False
        return True

    def sample(self, mask: Any = None, probability: Any = None) -> Action:
        if mask is not None or probability is not None:
            raise NotImplementedError("to mask actions, wrap the environment in FlatActions")
        random = self.np_random
        start, end = random.integers(self.size, size=(2, 2)).tolist()
        values = {
            "x": start[0],
            "y": start[1],
            "path": [start, end],
            "button": str(random.choice(BUTTONS[:3], p=(0.8, 0.1, 0.1))),
            "count": int(random.choice((1, 2, 3), p=(0.8, 0.1, 0.1))),
            "dy": int(random.integers(-5, 6)),
            "text": "".join(random.choice(list("abcdefgh 123"), size=4)),
            "keys": str(random.choice(COMMON_KEYS)),
            "seconds": 0,
        }
        # Seldom the end, or a random episode would last five steps.
        weights = np.array([0.1 if kind in ENDINGS else 1 for kind in FIELDS])
        kind = str(random.choice(list(FIELDS), p=weights / weights.sum()))
        return {"type": kind, **{name: values[name] for name in FIELDS[kind] if name in values}}

    def __eq__(self, other: object) -> bool:
        return isinstance(other, ActionSpace) and other.size == self.size

    def __repr__(self) -> str:
        return f"ActionSpace({self.size})"
