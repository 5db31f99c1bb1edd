"""Just enough window management. A real window manager would bring menus and shortcuts that lead out of the app."""

import select
import time
from contextlib import suppress
from typing import Any

from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage, MappingNotify
from Xlib.protocol.request import SetSelectionOwner

from agentlint.gym_env.desktop.actions import Size

Window = Any
# Long enough for a program that does not answer pings to read its input.
GRACE = 0.1


class Windows:
    """A minimal window manager: it tracks, places and focuses windows."""

    def __init__(self, size: Size) -> None:
        self._size = size
        self._display = Display()
        self._display.set_error_handler(lambda *_: None)  # A window can vanish between any two requests.
        self._root = self._display.screen().root
        self._root.change_attributes(event_mask=X.SubstructureNotifyMask)
        self._protocols, self._ping, self._clipboard = map(
            self._display.intern_atom, ("WM_PROTOCOLS", "_NET_WM_PING", "CLIPBOARD")
        )
        self._pings = self._answered = 0
        self._answers_pings: set[int] = set()
        self.managed: list[Window] = []  # Bottom to top.
        self.popups: set[int] = set()

    def arrange(self) -> bool:
        """Place new windows and focus the top one. Returns whether any came or went."""
        changed = False
        while self._display.pending_events():
            event = self._display.next_event()
            if event.type == X.ClientMessage and event.client_type == self._protocols:
                self._answered = event.data[1][1]
            elif event.type in (X.MapNotify, X.UnmapNotify):
                changed = True
                self._track(event)
        return changed

    def catch_up(self) -> None:
        """Return once the top window's program has read all input sent so far.

        It answers a ping only after the events queued before it. If it is frozen, the environment's watchdog fires.
        """
        self.arrange()
        if not self.managed or self.managed[-1].id not in self._answers_pings:
            time.sleep(GRACE)
            return
        window = self.managed[-1]
        self._pings += 1
        data = (32, [self._ping, self._pings, window.id, 0, 0])
        window.send_event(ClientMessage(window=window, client_type=self._protocols, data=data))
        self._display.flush()
        self.arrange()
        while self._answered != self._pings and window in self.managed:
            select.select([self._display], [], [], 0.1)
            self.arrange()

    def announce_layout(self) -> None:
        """Make the top window's program read the keyboard layout again. The server does not tell Chromium."""
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        for window in self.managed[-1:]:
            window.send_event(MappingNotify(request=X.MappingKeyboard, first_keycode=first, count=last - first + 1))
        self.catch_up()

    def show(self, window: Window, shown: bool) -> None:
        if shown != (window in self.managed):
            window.map() if shown else window.unmap()
            self.sync()

    def clear_clipboards(self) -> None:
        for selection in (self._clipboard, Xatom.PRIMARY):
            SetSelectionOwner(display=self._display.display, window=X.NONE, selection=selection, time=X.CurrentTime)
        self.sync()

    def sync(self) -> None:
        self._display.sync()
        self.arrange()

    def _track(self, event: Any) -> None:
        window = event.window
        self.popups.discard(window.id)
        if event.type == X.MapNotify and event.override:
            self.popups.add(window.id)
            return
        if window in self.managed:
            self.managed.remove(window)
            self._answers_pings.discard(window.id)
        elif event.type == X.UnmapNotify:
            return
        if event.type == X.MapNotify:
            with suppress(XError):
                self._place(window)
                self.managed.append(window)
        if self.managed:
            self.managed[-1].set_input_focus(X.RevertToPointerRoot, X.CurrentTime)
        self._display.flush()

    def _place(self, window: Window) -> None:
        """A main window fills the screen; a dialog is centred."""
        (width, height), border = self._size, 0
        if window.get_wm_transient_for():
            wanted = window.get_geometry()
            width, height, border = min(width - 2, wanted.width), min(height - 2, wanted.height), 1
        x, y = (self._size[0] - width) // 2 - border, (self._size[1] - height) // 2 - border
        window.configure(x=x, y=y, width=width, height=height, border_width=border, stack_mode=X.Above)
        if self._ping in window.get_wm_protocols():
            self._answers_pings.add(window.id)
