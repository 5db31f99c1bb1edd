"""What the adapters for servers share. Each supplies only its protocol."""

import re
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

from agentlint.plugin.model import Message, ModelSpec, Reply, Tool, ToolsUnsupported
from agentlint.plugin.models.conversation import portable_name, portable_tool, well_formed, with_native
from agentlint.plugin.models.endpoint import Blocked, Endpoint, Provider, RequestRejected
from agentlint.plugin.models.text_commands import instructions

OPENAI = Provider(
    "openai",
    "https://api.openai.com/v1",
    {"OPENAI_API_KEY": "api_key"},
    lambda sdk, **arguments: sdk.OpenAI(admin_api_key="", **arguments),
    "OpenAIError",
    ("OpenAI-Organization", "OpenAI-Project"),
)
TOKENS = ("input_tokens", "output_tokens", "cached_tokens")
PROBE = "Answer with a lone full stop."


@dataclass(frozen=True)
class ModelRequest:
    """One request to a hosted model, before it is put in a provider's protocol."""

    messages: Sequence[Message]  # well formed
    tools: Sequence[Tool]
    seed: int | None
    max_tokens: int | None
    without: frozenset[str] = frozenset()  # the optional parts that this model has rejected


class Hosted(ABC):
    """The base of the adapters for servers. A subclass writes the request's body, and reads the answer."""

    provider: ClassVar[Provider]
    path: ClassVar[str]
    shortest_reply: ClassVar[int] = 1  # the least that may be asked for, in tokens
    # Parts of a request that not every model takes, each with the word by which a rejection names it.
    optional: ClassVar[Mapping[str, str]] = {}

    def __init__(self, spec: ModelSpec) -> None:
        self.name, self.spec = spec.name, spec
        self.endpoint = Endpoint(spec, self.provider)
        self._rejected: frozenset[str] = frozenset()
        self._calls_tools = self.endpoint.official or spec.text_commands is False
        self._probed = False

    @abstractmethod
    def request(self, turn: ModelRequest) -> dict[str, Any]:
        """The body. Entries that are None are left out."""

    @abstractmethod
    def read(self, answer: dict[str, Any], turn: ModelRequest) -> Reply: ...

    def headers(self, turn: ModelRequest) -> dict[str, str]:
        return {}

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        portable = [portable_tool(tool) for tool in tools]
        reply = self._ask(ModelRequest(well_formed(messages, self.name), portable, seed, self.spec.max_tokens))
        self._calls_tools |= bool(reply.message.calls)
        if tools and not self._calls_tools:
            if _holds_a_call(reply.message.text, portable):
                raise ToolsUnsupported(f"the server of {self.name} leaves its tool calls unread")
            if reply.input_tokens and not self._probed:
                if self._drops(portable):
                    raise ToolsUnsupported(f"{self.name} is never shown the tools that its server is sent")
                self._probed = True
        return replace(reply, message=_with_given_names(reply.message, tools))

    def _ask(self, turn: ModelRequest) -> Reply:
        turn = replace(turn, without=self._rejected)
        while True:
            body = {name: value for name, value in self.request(turn).items() if value is not None}
            try:
                answer = self.endpoint.post(self.path, body, self.headers(turn))
            except Blocked as block:
                return Reply(Message("assistant", str(block)), "refused")
            except RequestRejected as rejection:
                named = (part for part, word in self.optional.items() if word in rejection.said.lower())
                if not (part := next((part for part in named if part not in turn.without), None)):
                    raise
                turn = replace(turn, without=turn.without | {part})
                continue
            self._rejected |= turn.without  # only now is it known to have been the cause
            try:
                reply = self.read(answer, turn)
                return Reply(reply.message, reply.stop, *(_count(getattr(reply, name)) for name in TOKENS))
            except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
                raise self.endpoint.unreadable() from None

    def _drops(self, tools: Sequence[Tool]) -> bool:
        """Whether the server counts no more tokens with the tools than without, though it does count words."""

        def tokens(text: str, offered: Sequence[Tool] = ()) -> int:
            return self._ask(ModelRequest([Message("user", text)], offered, None, self.shortest_reply)).input_tokens

        try:
            return tokens(PROBE, tools) == (bare := tokens(PROBE)) and tokens(instructions(tools[:1]) + PROBE) > bare
        except RequestRejected:
            return False


def _count(tokens: Any) -> int:
    """Compatible servers also send 12.0, "12", and -1 for a count that they lack."""
    return number if 0 < (number := int(tokens)) < 2**40 else 0


def _holds_a_call(text: str, tools: Sequence[Tool]) -> bool:
    """In the markup that chat templates teach, which a server with no parser for it passes on as text."""
    names = "|".join(tool.name for tool in tools)
    return bool(re.search(rf'"name":\s*"(?:{names})",\s*"(?:arguments|parameters)":|<function=(?:{names})>', text))


def _with_given_names(message: Message, tools: Sequence[Tool]) -> Message:
    names = {portable_name(tool.name): tool.name for tool in tools}
    calls = tuple(replace(call, name=names.get(call.name, call.name)) for call in message.calls)
    if calls == message.calls:
        return message
    return with_native(replace(message, calls=calls, native=None), message.native.model, message.native.parts)
