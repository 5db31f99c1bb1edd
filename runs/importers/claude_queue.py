"""Messages that were typed into Claude Code while it worked."""

from collections import deque
from dataclasses import dataclass

from agentlint.runs.logs.logfile import Record
from agentlint.runs.transcript import text_of

MAX_WAITING = 100


@dataclass
class _Message:
    text: str
    is_logged: bool = False


class Queue:
    """Follows the `queue-operation` records, so that each message becomes one step."""

    def __init__(self) -> None:
        self._waiting: deque[_Message] = deque(maxlen=MAX_WAITING)
        self._delivered: deque[_Message] = deque(maxlen=MAX_WAITING)
        self._said: deque[str] = deque(maxlen=MAX_WAITING)

    def take(self, record: Record) -> None:
        operation, text = record.get("operation"), text_of(record.get("content"))
        if operation == "enqueue":
            self._waiting.append(_Message(text))
        elif operation == "popAll":  # taken back into the editor
            self._waiting.clear()
        elif self._waiting:
            message = next((one for one in self._waiting if one.text == text), self._waiting[0])
            self._waiting.remove(message)
            if operation == "remove":  # handed to the model within a turn
                self._delivered.append(message)

    def note_logged(self, text: str) -> None:
        """A record of its own holds this message."""
        for message in (*self._delivered, *self._waiting):
            if message.text == text and not message.is_logged:
                message.is_logged = True
                return

    def unlogged(self) -> list[str]:
        """The messages that have been delivered since the last call, and that only the queue has recorded."""
        texts = [one.text for one in self._delivered if not one.is_logged and not one.text.startswith("/")]
        self._delivered.clear()
        return texts

    def note_said(self, text: str) -> None:
        self._said.append(text)

    def was_said(self, text: str) -> bool:
        """Whether a user record only repeats a queued message that is a step already."""
        if text not in self._said:
            return False
        self._said.remove(text)
        return True
