"""Answers one JSON request a line. A reply that has a `frame` is followed by that many rows of BGRA pixels."""

import json
import os
import queue
import sys
import threading
from typing import Any

from agentlint.gym_env.desktop.worker.desktop import AttachedDesktop, Desktop
from agentlint.plugin.errors import AgentlintError


def _listen(requests: queue.SimpleQueue[bytes]) -> None:
    for line in sys.stdin.buffer:
        requests.put(line)
    os._exit(0)  # The parent is gone, and the main thread may be stuck in a call.


def _start(kind: str, arguments: dict[str, Any]) -> Desktop:
    if kind == "attached":
        return AttachedDesktop()
    # Xlib is only on Linux.
    from agentlint.gym_env.desktop.worker.private import PrivateDesktop
    from agentlint.gym_env.desktop.worker.programs import ProgramDesktop

    return ProgramDesktop(**arguments) if kind == "programs" else PrivateDesktop(**arguments)


def main() -> None:
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Xlib prints warnings on standard output.
    requests: queue.SimpleQueue[bytes] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(requests,), daemon=True).start()
    desktop: Desktop | None = None
    while True:
        method, arguments = json.loads(requests.get())
        pixels = bytearray()
        reply: dict[str, Any]
        try:
            if desktop is None:
                desktop = _start(method, arguments)
                reply = {"size": desktop.screen.size}
            else:
                reply = getattr(desktop, method)(**arguments)
                pixels = reply.pop("pixels", pixels)
        except AgentlintError as error:
            reply = {"raised": type(error).__name__, "message": str(error)}
        except Exception as error:  # A dead X server surfaces as anything, down to a bare AssertionError.
            cause = desktop.diagnose() if desktop else None
            reply = {"raised": "EnvironmentFault", "message": cause or f"{type(error).__name__}: {error}"}
        replies.write(json.dumps(reply).encode() + b"\n")
        replies.write(pixels)
        replies.flush()


if __name__ == "__main__":
    main()
