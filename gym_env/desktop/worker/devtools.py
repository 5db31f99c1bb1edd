"""The DevTools protocol over Chromium's pipe. There is no port, so nothing else can connect."""

import json
import os
import select
from collections.abc import Callable
from typing import Any

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes.bwrap import Child

Message = dict[str, Any]


class DevTools:
    """A client of one browser, which passes events to `on_event`."""

    def __init__(self, browser: Child, on_event: Callable[[str, Message], None]) -> None:
        assert browser.process.stdin and browser.process.stdout
        self._browser = browser
        self._requests, self._replies = browser.process.stdin, browser.process.stdout
        self._on_event = on_event
        self._unread = b""
        self._sent = 0
        self._awaited: dict[int, Message | None] = {}
        self.session: str | None = None

    def send(self, method: str, **params: Any) -> int:
        """Send a command without waiting for its reply."""
        self._sent += 1
        message = {"id": self._sent, "method": method, "params": params}
        if not method.startswith(("Target.", "Browser.")):
            message["sessionId"] = self.session
        try:
            self._requests.write(json.dumps(message).encode() + b"\0")
            self._requests.flush()
        except BrokenPipeError:
            raise self._died() from None
        return self._sent

    def call(self, method: str, unless: Callable[[], bool] = lambda: False, **params: Any) -> Message:
        """The reply's result, or its error under "error"; empty if `unless` came true first."""
        number = self.send(method, **params)
        self._awaited[number] = None
        while self._awaited[number] is None and not unless():
            self.pump(0.05)
        reply = self._awaited.pop(number) or {}
        result: Message = reply.get("result", reply)
        return result

    def pump(self, seconds: float = 0) -> None:
        """Handle what has arrived, waiting up to `seconds` for it."""
        while select.select([self._replies], [], [], seconds)[0]:
            seconds = 0
            if not (chunk := os.read(self._replies.fileno(), 1 << 16)):
                raise self._died()
            *complete, self._unread = (self._unread + chunk).split(b"\0")
            for message in map(json.loads, complete):
                if "method" in message:
                    self._on_event(message["method"], message["params"])
                elif message["id"] in self._awaited:
                    self._awaited[message["id"]] = message

    def _died(self) -> EnvironmentFault:
        return EnvironmentFault(f"the browser died: {self._browser.last_words() or 'it left no message'}")
