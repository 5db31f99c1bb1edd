"""Network traffic that a page's scripts cannot see the end of: lazily loaded code and styles, and WebSocket replies."""

import time

from agentlint.gym_env.desktop.worker.devtools import Message

# settle.js follows fetch and XHR itself, since it can tell a reaction from a poll.
_AWAITED = ("Document", "Script", "Stylesheet", "Image", "Font")
# Not every message gets a reply.
_REPLY_SECONDS = 0.5


class Traffic:
    def __init__(self) -> None:
        self._due: dict[str, float] = {}

    def note(self, event: str, details: Message) -> None:
        match event.removeprefix("Network."):
            case "requestWillBeSent" if details.get("type") in _AWAITED:
                self._due[details["requestId"]] = float("inf")
            case "webSocketFrameSent":
                self._due[details["requestId"]] = time.monotonic() + _REPLY_SECONDS
            case "loadingFinished" | "loadingFailed" | "webSocketFrameReceived" | "webSocketClosed":
                self._due.pop(details["requestId"], None)

    def in_flight(self) -> bool:
        return any(due > time.monotonic() for due in self._due.values())

    def forget(self) -> None:
        self._due.clear()
