"""Openbox and a task bar, and what they say about the programs' windows."""

import time
from contextlib import suppress
from pathlib import Path

from Xlib import X
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.desktop.worker.activity import sleeps_for, wait_until_asleep
from agentlint.gym_env.desktop.worker.clipboard import ClipboardManager
from agentlint.gym_env.desktop.worker.xserver import Window, Windows, client_sandbox
from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes.bwrap import Child

_FROM_A_PAGER = 2
_DEAF_SECONDS = 1
_POLL_SECONDS = 0.02  # A program that looks for input on a timer has looked by then.
_NEWS = (X.MapNotify, X.UnmapNotify, X.DestroyNotify, X.PropertyNotify, X.SelectionNotify, X.SelectionRequest)


class ManagedWindows(Windows):
    """Windows that openbox places. It has no menu, and no shortcut that starts anything."""

    def __init__(self, size: Size) -> None:
        super().__init__(size)
        # Qt's answer to a ping goes to those who ask for the second.
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask | X.StructureNotifyMask | X.PropertyChangeMask)
        self._children: dict[str, Child] = {}
        self._keeper = ClipboardManager(self._display)
        self._roles: dict[int, str] = {}

    def start(self, task_bar: bool) -> None:
        """Without a task bar, a main window has the whole screen and no title bar."""
        settings = _text("openbox.xml").replace("{decorated}", "yes" if task_bar else "no")
        path = f"/etc/openbox-{task_bar}.xml"
        # What it starts at the end of its own start says so.
        command = ["openbox", "--sm-disable", "--config-file", path, "--startup", "sh -c 'echo ready >&2'"]
        manager = self._children["openbox"] = Child(client_sandbox({path: settings}).wrap(command))
        while "ready" not in manager.last_words():
            self._pause()
        if task_bar:
            sandbox = client_sandbox({"/etc/tint2rc": _text("tint2rc")})
            self._children["tint2"] = Child(sandbox.wrap(["tint2", "-c", "/etc/tint2rc"]))
            while "DOCK" not in self._roles.values():
                self._pause()

    def stop(self) -> None:
        if not self._children:
            return
        while self._children:
            self._children.popitem()[1].stop()
        while any(window.id != self._keeper.id for window in self._root.query_tree().children):
            time.sleep(0.002)
        for name in ("_NET_CLIENT_LIST_STACKING", "_NET_ACTIVE_WINDOW"):
            self._root.delete_property(self._atom(name))
        self.sync()

    def check(self) -> None:
        for name, child in self._children.items():
            if child.process.poll() is not None:
                raise EnvironmentFault(f"{name} died: {child.last_words()}")

    @property
    def dialogs(self) -> list[Window]:
        """Other windows are other programs', so only the one with the keyboard counts."""
        return list(filter(self.is_dialog, self.managed[-1:]))

    def arrange(self) -> bool:
        changed = False
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == X.ClientMessage and event.client_type == self._protocols:
                self._answered = event.data[1][1]
            self._keeper.handle(event)
            changed |= event.type in _NEWS
        self._display.flush()
        if changed:
            self._read_windows()
        return changed

    def title(self, window: Window) -> str:
        with suppress(XError):
            for name in ("_NET_WM_NAME", "WM_NAME"):
                if found := window.get_full_property(self._atom(name), X.AnyPropertyType):
                    # Xlib has already decoded it, if it could.
                    return found.value.decode(errors="replace") if isinstance(found.value, bytes) else str(found.value)
        return ""

    def is_dialog(self, window: Window) -> bool:
        return self._roles.get(window.id) != "NORMAL"

    def activate(self, window: Window) -> None:
        data = (32, [_FROM_A_PAGER, X.CurrentTime, 0, 0, 0])
        message = ClientMessage(window=window, client_type=self._atom("_NET_ACTIVE_WINDOW"), data=data)
        self._root.send_event(message, X.SubstructureRedirectMask | X.SubstructureNotifyMask)
        self.sync()

    def focus_at(self, x: int, y: int) -> None:
        """Raise and focus the window at a point, as a click on it does."""
        if len(self.managed) < 2:
            return
        with suppress(XError):
            frame = self._root.translate_coords(self._root, x, y).child
            for window in self.managed[:-1]:
                if frame and window.query_tree().parent.id == frame.id:
                    self.activate(window)
                    self._give_time()
                    self.arrange()

    def _give_time(self) -> None:
        wait_until_asleep(_POLL_SECONDS)

    def _is_deaf(self, window: Window) -> bool:
        """A window that has never answered, and whose program sleeps on a ping, is not asked again."""
        if window.id in self._has_answered or not sleeps_for(_DEAF_SECONDS):
            return False
        self.arrange()
        return self._answered != self._pings

    def _read_windows(self) -> None:
        """`managed` gets the programs' windows, with the one that has the keyboard last."""
        active = self._numbers(self._root, "_NET_ACTIVE_WINDOW")
        numbers = sorted(self._numbers(self._root, "_NET_CLIENT_LIST_STACKING"), key=active.__contains__)
        windows = [self._display.create_resource_object("window", number) for number in numbers]
        self._roles = {window.id: self._roles.get(window.id) or self._meet(window) for window in windows}
        self.managed = [window for window in windows if self._roles[window.id] not in ("DOCK", "GONE")]

    def _meet(self, window: Window) -> str:
        """A new window's role, as EWMH names it."""
        self._answers_pings.discard(window.id)
        try:
            if self._ping in window.get_wm_protocols():
                self._answers_pings.add(window.id)
            if types := self._numbers(window, "_NET_WM_WINDOW_TYPE"):
                return str(self._display.get_atom_name(types[0])).rpartition("_")[2]
            return "DIALOG" if window.get_wm_transient_for() else "NORMAL"
        except XError:
            return "GONE"

    def _numbers(self, window: Window, name: str) -> list[int]:
        found = window.get_full_property(self._atom(name), X.AnyPropertyType)
        return list(found.value) if found else []

    def _atom(self, name: str) -> int:
        return int(self._display.get_atom(name))

    def _pause(self) -> None:
        self.check()
        time.sleep(0.005)
        self.arrange()


def _text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")
