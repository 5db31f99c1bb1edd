"""The kinds of app that a task can run in. Each opens on a state, and reads and writes that state."""

import json
import socket
from collections.abc import Callable
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.appearance import Appearance
from agentlint.gym_env.desktop.hub.description import described_app, described_apps
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.desktop.programs.app import NativeApp as NativeApp
from agentlint.gym_env.desktop.programs.app import Workspace as Workspace
from agentlint.gym_env.desktop.stage import Stage
from agentlint.gym_env.desktop.state import State, diff
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.requirements import recommend_font

PAGES = Path(__file__).resolve().with_name("pages")

_READ_STORAGE = """Object.fromEntries(Object.entries(localStorage).map(([key, text]) => {
    try { return [key, JSON.parse(text)] } catch { return [key, text] }
}))"""
_WRITE_STORAGE = """state => {
    localStorage.clear();
    for (const [key, value] of Object.entries(state))
        localStorage.setItem(key, typeof value === "string" ? value : JSON.stringify(value));
    location.reload();
}"""


@cache
def mock_apps() -> list[str]:
    """The names of the built-in apps, hand-written and described."""
    return sorted([*(page.stem for page in PAGES.glob("*.css")), *described_apps()])


@dataclass(frozen=True)
class MockApp:
    """One of the built-in apps or, with a `schema`, the app that your description stands for."""

    name: str
    schema: Schema | None = None
    appearance: Appearance | None = None

    def __post_init__(self) -> None:
        if not self.schema and self.name not in mock_apps():
            raise TaskError(f"there is no app {self.name!r}; the apps are: {', '.join(mock_apps())}")

    @property
    def described(self) -> Schema | None:
        """The schema from which it is drawn, or None for a hand-written app."""
        return self.schema or (described_app(self.name) if self.name in described_apps() else None)

    def opening(self, state: str) -> str:
        """The JavaScript that shows the app on `state`, which is an expression."""
        schema = self.described
        page, settings = ("declared/app", asdict(replace(schema, source={}))) if schema else (self.name, {})
        appearance = json.dumps(asdict(self.appearance) if self.appearance else None)
        return f"kit.open({json.dumps(page)}, {state}, {_literal(settings)}, {appearance})"

    def open(self, stage: Stage, state: State | None) -> None:
        if state is None:
            raise TaskError(f"a task in the {self.name} app needs a state")
        stage.show_page(PAGES, "/", quiet=0, resets_itself=True)
        recommend_font("한", "fonts-nanum")
        recommend_font("👍", "fonts-noto-color-emoji")
        self.set_state(stage, state)

    def set_state(self, stage: Stage, state: State) -> None:
        stage.evaluate(self.opening(_literal(state)))

    def get_state(self, stage: Stage) -> State:
        return dict(stage.evaluate("kit.dump()"))


@dataclass(frozen=True)
class WebApp:
    """Your own web app, from a `folder` or from a `port` of this machine.

    `read` is a JavaScript expression that gives the state, and `write` a function that takes one; either may be
    asynchronous, and both run in the sandboxed page. By default the state is the page's local storage.
    `quiet` is how many seconds the screen must also stay still, for work that the page does not announce.
    """

    folder: str | Path | None = None
    port: int | None = None
    path: str = "/"
    read: str = _READ_STORAGE
    write: str = _WRITE_STORAGE
    quiet: float = 0.05

    def __post_init__(self) -> None:
        if (self.folder is None) == (self.port is None):
            raise TaskError("a web app has either a folder or a port")
        if self.folder is not None and not Path(self.folder).is_dir():
            raise TaskError(f"{self.folder} is not a folder")
        if self.port is not None and not (isinstance(self.port, int) and 0 < self.port < 65536):
            raise TaskError(f"port must be a number from 1 to 65535, not {self.port!r}")

    def open(self, stage: Stage, state: State | None) -> None:
        stage.show_page(self._source(), self.path, quiet=self.quiet)
        status = stage.evaluate("performance.getEntriesByType('navigation')[0].responseStatus")
        if status >= 400:
            raise TaskError(f"{self.folder or f'port {self.port}'} answers {self.path} with status {status}")
        if state is not None:
            self.set_state(stage, state)

    def set_state(self, stage: Stage, state: State) -> None:
        stage.evaluate(f"(async () => {{ await ({self.write}\n)({_literal(state)}) }})()")

    def get_state(self, stage: Stage) -> State:
        state = stage.evaluate(f"({self.read}\n)")
        if not isinstance(state, dict):
            raise TaskError(f"read must give an object, but {self.read!r} gave {state!r}")
        return state

    def _source(self) -> Path | int:
        if self.port is None:
            return Path(str(self.folder)).resolve()
        try:
            socket.create_connection(("localhost", self.port), timeout=10).close()
        except OSError as error:
            raise SetupError(f"nothing answers on localhost:{self.port}; start the app first ({error})") from None
        return self.port


App = MockApp | WebApp | NativeApp | Workspace


def _literal(state: State) -> str:
    try:
        return f"JSON.parse({json.dumps(json.dumps(state, allow_nan=False))})"
    except (TypeError, ValueError) as error:
        raise TaskError(f"a state must be JSON: {error}") from None


class AppState:
    """The trainer's handle on an app's state, with the verbs of CUA-Gym-Hub. No address or control leads here."""

    def __init__(self, app: App, stage: Stage, redraw: Callable[[], object]) -> None:
        self._app, self._stage, self._redraw = app, stage, redraw
        self.initial = self.current()

    def current(self) -> State:
        return self._app.get_state(self._stage)

    def set(self, state: State) -> None:
        """Replace both the initial and the current state."""
        self.set_current(state)
        self.initial = self.current()

    def set_current(self, state: State) -> None:
        self._app.set_state(self._stage, state)
        self._redraw()

    def as_kept(self, state: State) -> State:
        """`state` with what a mock app derives from it, such as formulas' results. Nothing is drawn."""
        return dict(self._stage.evaluate(f"kit.derived({_literal(state)})"))

    def reset(self) -> None:
        """Go back to the initial state."""
        self.set_current(self.initial)

    def go(self) -> dict[str, Any]:
        """The initial state, the current one, and their difference."""
        initial, current = deepcopy(self.initial), self.current()
        return {"initial_state": initial, "current_state": current, "state_diff": diff(initial, current)}
