"""The private X server, and the sandboxes of the programs that draw on it."""

import os
import secrets
import socket
import struct
import subprocess
from collections.abc import Mapping
from pathlib import Path

from agentlint.gym_env.desktop.actions import Size
from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.bwrap import HOME, BwrapCommand, Child

SOCKETS = "/tmp/.X11-unix"
COOKIE = "/tmp/.Xauthority"
# Always :0, since the worker has its own /tmp and its own network.
_ENVIRONMENT = {"DISPLAY": ":0", "XAUTHORITY": COOKIE}
_FILES = {
    "/etc/passwd": f"user:x:1000:1000:User:{HOME}:/usr/sbin/nologin\n",
    "/etc/hosts": "127.0.0.1 localhost\n",
    # A blinking caret or a fading scroll bar would keep the screen from ever settling.
    "/etc/gtk-3.0/settings.ini": "[Settings]\ngtk-cursor-blink=false\ngtk-enable-animations=false\n",
}


def start_xvfb(size: Size) -> Child:
    """Start the server, and point this process at it."""
    fields = (socket.gethostname().encode(), b"0", b"MIT-MAGIC-COOKIE-1", secrets.token_bytes(16))
    family_local = struct.pack(">H", 256)
    Path(COOKIE).write_bytes(family_local + b"".join(struct.pack(">H", len(field)) + field for field in fields))
    Path(SOCKETS).mkdir()
    command = ["Xvfb", ":0", "-screen", "0", "{}x{}x24".format(*size), "-dpi", "96", "-auth", COOKIE, "-displayfd", "1"]
    # No key repeat, screen saver or sticky keys. GLX alone would cost 50 MiB.
    command += ["-nolisten", "tcp", "-noreset", "-r", "-s", "0", "-accessx", "-extension", "GLX"]
    sandbox = BwrapCommand(readable={COOKIE: COOKIE}, writable={SOCKETS: SOCKETS}, joined=True)
    server = Child(sandbox.wrap(command), stdout=subprocess.PIPE)
    if not (server.process.stdout and server.process.stdout.readline()):
        raise SetupError(f"Xvfb did not start: {server.last_words()}")
    os.environ.update(_ENVIRONMENT)
    return server


def client_sandbox(files: Mapping[str, str] | None = None, home: Path | None = None) -> BwrapCommand:
    """A sandbox that reaches the display. `files` maps paths inside it to their text."""
    readable: dict[str, str | Path] = {SOCKETS: SOCKETS, COOKIE: COOKIE}
    for inside, text in {**_FILES, **(files or {})}.items():
        readable[inside] = outside = Path(f"/tmp/files{inside}")
        if not outside.exists():
            outside.parent.mkdir(parents=True, exist_ok=True)
            outside.write_text(text)
    environment = {
        **_ENVIRONMENT,
        **{f"XDG_{kind}_HOME": f"/tmp/{kind.lower()}" for kind in ("CONFIG", "CACHE", "DATA", "STATE")},
        "GSETTINGS_BACKEND": "memory",
        "GTK_OVERLAY_SCROLLING": "0",
        "NO_AT_BRIDGE": "1",
        "DBUS_SESSION_BUS_ADDRESS": "disabled:",
    }
    return BwrapCommand(readable, {HOME: home} if home else {}, environment, joined=True)
