"""A model that says what it is told to, for testing plumbing."""

from collections.abc import Callable, Iterable, Sequence

from agentlint.plugin.model import Message, Reply, Tool, ToolCall

Line = str | ToolCall | Reply | Exception


class Scripted:
    """A model for tests. `script` is the replies in order, or a function from the conversation to the next one."""

    name = "scripted"

    def __init__(self, script: Iterable[Line] | Callable[[Sequence[Message]], Line]) -> None:
        lines = None if callable(script) else iter(script)
        self._next = script if callable(script) else lambda _: next(lines or iter(()))
        self.asked: list[Sequence[Message]] = []

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        self.asked.append(tuple(messages))
        match line := self._next(messages):
            case Exception():
                raise line
            case Reply():
                return line
            case ToolCall():
                return Reply(Message("assistant", calls=(line,)))
        return Reply(Message("assistant", line), "done" if line else "empty")
