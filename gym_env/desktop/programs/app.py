"""Apps made of installed X programs: one alone, or several with a web app among them."""

import glob
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from agentlint.gym_env.desktop.actions import Action, parse
from agentlint.gym_env.desktop.programs import packages
from agentlint.gym_env.desktop.programs.home import Files, checked
from agentlint.gym_env.desktop.programs.known import GENERATED_FILES, RECIPES, Recipe, prepared_profile, recipe_for
from agentlint.gym_env.desktop.stage import Equipment, Stage
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.errors import InvalidAction, TaskError

# A step before the episode or before scoring: an action, or a command, which runs in the sandbox with no screen.
Step = Action | Sequence[str]
# Programs rewrite what is in these all the time, so it is scored only where a task watches it.
_SETTINGS_FOLDERS = (".config/", ".local/", ".cache/")
_ACCESSIBILITY = ("dbus-daemon", "libatk-adaptor")
STEP_SECONDS = 180
_REST = 0.4  # GTK acts on a button 250 ms after Enter is pressed.
_LONG_REST = 0.75  # A fast clock can afford to wait for tooltips too.
# Each is read after the program's first start in this process, before any agent has acted, so it holds no one's work.
_CACHES: dict[Recipe, Files] = {}


class Page(Protocol):
    """A mock app or a web app."""

    def open(self, stage: Stage, state: State | None) -> None: ...
    def set_state(self, stage: Stage, state: State) -> None: ...
    def get_state(self, stage: Stage) -> State: ...


@dataclass(frozen=True)
class NativeApp:
    """An installed X program. Its state is the files in its home: `{"files": {name: text}}`.

    package: its Debian packages, with spaces between, if it is not a known program or named like its package.
    quiet: seconds for which the screen must stay still after a step, since a program gives no signal.
    window: a pattern that the title of its window matches once it is ready.
    profile: further files for its home, which are not part of the state.
    watch: patterns of hidden files that are part of the state, such as `.config/app/*`.
    setup: steps before the episode. The commands at its head run before the program starts.
    before_scoring: actions, done when the episode ends, and commands, which add to a copy of the files.
    pace: how many times too fast its clock runs. The default is 1, but for the known programs.
    """

    command: Sequence[str]
    package: str | None = None
    quiet: float | None = None
    window: str = ""
    profile: Mapping[str, str | bytes] = field(default_factory=dict, hash=False)
    watch: Sequence[str] = ()
    setup: Sequence[Step] = ()
    before_scoring: Sequence[Step] = ()
    pace: float | None = None

    def __post_init__(self) -> None:
        for words in self.commands:
            if isinstance(words, str) or not words or not all(isinstance(word, str) for word in words):
                raise TaskError(f"command must be a list of words, such as ['mousepad', 'notes.txt'], not {words!r}")
        checked(self.profile)
        if self.pace is not None and not 1 <= self.pace <= 20:
            raise TaskError(f"pace must be from 1 to 20, not {self.pace!r}")
        try:
            re.compile(self.window)
        except re.error as error:
            raise TaskError(f"window is not a regular expression: {error}") from None

    @property
    def commands(self) -> list[Sequence[str]]:
        return [self.command, *(step for step in (*self.setup, *self.before_scoring) if not isinstance(step, dict))]

    @property
    def packages(self) -> list[str]:
        known = (package for command in self.commands for package in recipe_for(command[0]).packages)
        return [*(self.package or "").split(), *known, *(["libfaketime"] if self.clock_rate > 1 else [])]

    @property
    def clock_rate(self) -> float:
        return self.pace or recipe_for(self.command[0]).pace

    @property
    def rest(self) -> float:
        """The real seconds of rest after which its frame is final."""
        if self.quiet is not None:
            return self.quiet
        return recipe_for(self.command[0]).rest or (_REST if self.clock_rate == 1 else _LONG_REST / self.clock_rate)

    def open(self, stage: Stage, state: State | None) -> None:
        Workspace([self]).open(stage, state)

    def set_state(self, stage: Stage, state: State) -> None:
        self.open(stage, state)

    def get_state(self, stage: Stage) -> State:
        return Workspace([self]).get_state(stage)


@dataclass(frozen=True)
class Workspace:
    """Several apps on one screen, with a task bar and one home. The first is in front.

    One of them may be a mock app or a web app, whose state is under "page", beside "files".
    """

    apps: Sequence[NativeApp | Page]

    def __post_init__(self) -> None:
        if not self.programs or len(self.apps) - len(self.programs) > 1:
            raise TaskError("a list of apps holds one program or more, and at most one mock app or web app")

    @property
    def programs(self) -> list[NativeApp]:
        return [app for app in self.apps if isinstance(app, NativeApp)]

    @property
    def page(self) -> Page | None:
        return next((app for app in self.apps if not isinstance(app, NativeApp)), None)

    def equipment(self, accessible: bool = False) -> Equipment:
        """What its desktop must be started with. Raises `SetupError` if a package is missing."""
        programs = [command[0] for app in self.programs for command in app.commands]
        managers = ["openbox", "tint2"] if self._has_task_bar else ["openbox"]
        wanted = [package for app in self.programs for package in app.packages]
        packages.require(
            [*programs, *managers], [*wanted, *managers, "fonts-dejavu-core", *(_ACCESSIBILITY if accessible else ())]
        )
        recipes = [recipe_for(app.command[0]) for app in self.programs]
        if any(recipe.launches for recipe in recipes):
            wanted += [package for recipe in RECIPES.values() for package in recipe.packages]
        files = (*packages.system_files(programs, wanted), *GENERATED_FILES)
        return Equipment(files, opengl=any(recipe.opengl for recipe in recipes), accessible=accessible)

    def open(self, stage: Stage, state: State | None) -> None:
        state = state or {}
        files, profile = checked(state.get("files", {})), dict(prepared_profile())
        watch = [glob.escape(name) for name in files if name.startswith(".") and not name.startswith(_SETTINGS_FOLDERS)]
        for app in self.programs:
            profile |= checked(app.profile)
            watch += app.watch
        quiet = max(app.rest for app in self.programs)
        # Beside another program, its timers could not be told from that one's.
        foresight = recipe_for(self.programs[0].command[0]).foresight if len(self.apps) == 1 else 0
        stage.start_session(
            files=profile | files, watch=watch, quiet=quiet, foresight=foresight, task_bar=self._has_task_bar
        )
        for each in self.apps:
            if isinstance(each, NativeApp):
                _start(each, stage)
            else:
                each.open(stage, state.get("page"))
        if len(self.apps) > 1:
            stage.call("show_first_window")

    def set_state(self, stage: Stage, state: State) -> None:
        self.open(stage, state)

    def get_state(self, stage: Stage) -> State:
        commands = [step for app in self.programs for step in app.before_scoring if not isinstance(step, dict)]
        state = stage.call("files", stage.timeout + STEP_SECONDS * len(commands), commands=commands)
        return state | {"page": self.page.get_state(stage)} if self.page else state

    def finish(self, stage: Stage) -> None:
        """Do the actions that come before scoring."""
        for app in self.programs:
            for step in app.before_scoring:
                if isinstance(step, dict):
                    _take(step, stage)

    @property
    def _has_task_bar(self) -> bool:
        return len(self.apps) > 1 or recipe_for(self.programs[0].command[0]).launches


def as_workspace(app: object) -> Workspace | None:
    """None if `app` has no installed program in it."""
    return Workspace([app]) if isinstance(app, NativeApp) else app if isinstance(app, Workspace) else None


def _start(app: NativeApp, stage: Stage) -> None:
    steps = list(app.setup)
    while steps and not isinstance(steps[0], dict):
        _take(steps.pop(0), stage)
    recipe = recipe_for(app.command[0])
    launch: dict[str, Any] = {
        "command": [app.command[0], *recipe.flags, *app.command[1:]],
        "pace": app.clock_rate,
        "window": app.window or recipe.window,
        "allow_dialogs": bool(app.window or steps or not recipe.packages),
    }
    stage.call("launch", stage.timeout + STEP_SECONDS, caches=_CACHES.get(recipe, {}), **launch)
    if recipe.caches and recipe not in _CACHES:
        _CACHES[recipe] = stage.call("read_caches", patterns=recipe.caches)["files"]
    for step in steps:
        _take(step, stage)


def _take(step: Step, stage: Stage) -> None:
    timeout = stage.timeout + STEP_SECONDS
    if not isinstance(step, dict):
        stage.call("run", timeout, command=list(step))
        return
    try:
        stage.call("step", timeout, action=parse(step, stage.size), patience=STEP_SECONDS / 2)
    except InvalidAction as error:
        raise TaskError(f"the step {step!r} cannot be taken: {error}") from None
