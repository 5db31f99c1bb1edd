"""The private X server, the sandboxes of the programs that draw on it, and the placing of their windows."""

import os
import secrets
import select
import socket
import struct
import subprocess
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from Xlib import X, Xatom
from Xlib.display import Display
from Xlib.error import XError
from Xlib.protocol.event import ClientMessage, MappingNotify
from Xlib.protocol.request import SetSelectionOwner

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.bwrap import HOME, BwrapCommand, Child

SOCKETS = "/tmp/.X11-unix"
COOKIE = "/tmp/.Xauthority"
# Always :0, since the worker has its own /tmp and its own network.
_ENVIRONMENT = {"DISPLAY": ":0", "XAUTHORITY": COOKIE}
_FONT = "DejaVu Sans 10"  # Where things are in a dialog depends on it.
_FILES = {
    "/etc/passwd": f"user:x:1000:1000:User:{HOME}:/usr/sbin/nologin\n",
    "/etc/hosts": "127.0.0.1 localhost\n",
    # A blinking caret or a fading scroll bar would keep the screen from ever settling.
    "/etc/gtk-3.0/settings.ini": "[Settings]\ngtk-cursor-blink=false\ngtk-enable-animations=false\n"
    f"gtk-font-name={_FONT}\n",
    "/etc/gtk-2.0/gtkrc": "gtk-double-click-time=500\ngtk-cursor-blink=0\ngtk-enable-animations=0\n"
    'gtk-icon-theme-name="Adwaita"\n'
    f'gtk-font-name="{_FONT}"\n',
    "/etc/machine-id": "0123456789abcdef0123456789abcdef\n",
}
Window = Any
# Long enough for a program that does not answer pings to read its input.
GRACE = 0.1


def start_xvfb(size: Size, opengl: bool) -> Child:
    """Start the server, and point this process at it."""
    fields = (socket.gethostname().encode(), b"0", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
    family_local = struct.pack(">H", 256)
    Path(COOKIE).write_bytes(family_local + b"".join(struct.pack(">H", len(field)) + field for field in fields))
    Path(SOCKETS).mkdir()
    command = ["Xvfb", ":0", "-screen", "0", "{}x{}x24".format(*size), "-dpi", "96", "-auth", COOKIE, "-displayfd", "1"]
    # No key repeat, screen saver or sticky keys. GLX alone would cost 50 MiB.
    command += [
        "-nolisten",
        "tcp",
        "-noreset",
        "-r",
        "-s",
        "0",
        "-accessx",
        "+extension" if opengl else "-extension",
        "GLX",
    ]
    sandbox = BwrapCommand(readable={COOKIE: COOKIE}, writable={SOCKETS: SOCKETS}, joined=True)
    server = Child(sandbox.wrap(command), stdout=subprocess.PIPE)
    if not (server.process.stdout and server.process.stdout.readline()):
        raise SetupError(f"Xvfb did not start: {server.last_words()}")
    os.environ.update(_ENVIRONMENT)
    return server


def client_sandbox(
    files: Mapping[str, str] | None = None,
    *,
    writable: Mapping[str, Path] | None = None,
    system_files: Sequence[str] = (),
    environment: Mapping[str, str] | None = None,
) -> BwrapCommand:
    """A sandbox that reaches the display. `files` maps paths inside it to their text."""
    readable: dict[str, str | Path] = {SOCKETS: SOCKETS, COOKIE: COOKIE}
    for inside, text in {**_FILES, **(files or {})}.items():
        readable[inside] = outside = Path(f"/tmp/files{inside}")
        if not outside.exists():
            outside.parent.mkdir(parents=True, exist_ok=True)
            outside.write_text(text)
    # One of ours cannot be put inside a folder that is read-only.
    taken = {str(parent) for path in readable for parent in (Path(path), *Path(path).parents)}
    readable |= {path: path for path in system_files if path not in taken and os.path.exists(path)}
    variables = {
        **_ENVIRONMENT,
        "GSETTINGS_BACKEND": "memory",
        "GTK_OVERLAY_SCROLLING": "0",
        "NO_AT_BRIDGE": "1",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
        **(environment or {}),
    }
    return BwrapCommand(readable, writable or {}, variables, joined=True)


def box_of(window: Window) -> list[int]:
    """Its left, top, width and height on the screen."""
    geometry = window.get_geometry()
    corner = geometry.root.translate_coords(window, 0, 0)
    return [corner.x, corner.y, geometry.width, geometry.height]


class Windows:
    """Tracks, places and focuses windows. A real window manager's menus and shortcuts would lead out of the app."""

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
        self._has_answered: set[int] = set()
        self.managed: list[Window] = []  # Bottom to top.
        self.popups: set[int] = set()

    @property
    def dialogs(self) -> list[Window]:
        return self.managed[1:]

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
            self._give_time()
            return
        window = self.managed[-1]
        self._pings += 1
        data = (32, [self._ping, self._pings, window.id, 0, 0])
        window.send_event(ClientMessage(window=window, client_type=self._protocols, data=data))
        self._display.flush()
        self.arrange()
        while self._answered != self._pings and window in self.managed:
            if not select.select([self._display], [], [], 0.1)[0] and self._is_deaf(window):
                self._answers_pings.discard(window.id)
                return
            self.arrange()
        self._has_answered.add(window.id)

    def announce_layout(self) -> None:
        """Make the top window's program read the keyboard layout again. The server does not tell Chromium."""
        first, last = self._display.display.info.min_keycode, self._display.display.info.max_keycode
        for window in self.managed[-1:]:
            window.send_event(MappingNotify(request=X.MappingKeyboard, first_keycode=first, count=last - first + 1))
        self.catch_up()

    def clear_clipboards(self) -> None:
        for selection in (self._clipboard, Xatom.PRIMARY):
            SetSelectionOwner(display=self._display.display, window=X.NONE, selection=selection, time=X.CurrentTime)
        self.sync()

    def sync(self) -> None:
        self._display.sync()
        self.arrange()

    def _give_time(self) -> None:
        """For a program that answers no ping."""
        time.sleep(GRACE)

    def _is_deaf(self, window: Window) -> bool:
        return False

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
