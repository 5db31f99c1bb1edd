"""The trainer's handle on an app's state, with the verbs of CUA-Gym-Hub. No address or control leads here."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

from agentlint.gym_env.desktop.apps import App
from agentlint.gym_env.desktop.stage import Stage
from agentlint.gym_env.desktop.state import State, diff


class AppState:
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

    def reset(self) -> None:
        """Go back to the initial state."""
        self.set_current(self.initial)

    def go(self) -> dict[str, Any]:
        initial, current = deepcopy(self.initial), self.current()
        return {"initial_state": initial, "current_state": current, "state_diff": diff(initial, current)}
