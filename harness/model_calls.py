"""The requests of a replay, and of a trial's judge. Replies are kept by request, so that none is paid for twice."""

import threading
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.base.text import estimate_tokens
from agentlint.plugin.model import (
    ContextOverflow,
    Message,
    Model,
    ModelError,
    ModelSpec,
    ModelUnavailable,
    Reply,
    Tool,
    ToolCall,
)
from agentlint.plugin.run import Action, Run, Step
from agentlint.runs.privacy.redact import redact, redact_run

Ask = Callable[[str, str], str]  # from a system message and a prompt to a model's reply
UNAVAILABLE, REJECTED, OVER_BUDGET = "unavailable", "rejected", "over budget"


class NoReply(Exception):
    """A reply that failed or cannot be read. `partial` is as much of it as came."""

    def __init__(self, cause: str, detail: str = "", partial: Message | None = None) -> None:
        super().__init__(cause, detail)
        self.cause, self.detail, self.partial = cause, detail, partial


class TokenBudget:
    """The tokens that are left. Threads share it; a worker on another machine gets a copy."""

    _lock = threading.Lock()

    def __init__(self, tokens: int) -> None:
        self._left = tokens

    def take(self, tokens: int, *, is_owed: bool = False) -> None:
        with self._lock:
            if tokens > self._left and not is_owed:
                raise NoReply(OVER_BUDGET)
            self._left -= tokens


class ModelCaller:
    """Makes the requests for one turn or run. It answers from `kept`, an earlier command's replies, if it can."""

    def __init__(
        self, open_: Callable[[ModelSpec], Model], kept: Mapping[str, Any], token_budget: TokenBudget | None
    ) -> None:
        self.new: dict[str, Any] = {}
        self.tokens = self.reused = 0
        self._open, self._kept, self._token_budget = open_, kept, token_budget

    def reply(self, spec: ModelSpec, messages: Sequence[Message], tools: Sequence[Tool], seed: int) -> Message:
        settings = (spec.name, spec.base_url, spec.text_commands, spec.temperature, spec.max_tokens)
        asked = [(one.role, one.text, [(call.name, call.arguments) for call in one.calls]) for one in messages]
        key = key_of(settings, asked, tools, seed)
        # Both arms may ask the simulator the same thing.
        if saved := self.new.get(key) or self._kept.get(key):
            self.reused += key not in self.new
            stop, text, calls = saved
            reply = Reply(Message("assistant", text, calls=tuple(ToolCall(*call) for call in calls)), stop)
        else:
            reply = self._request(spec, messages, tools, seed)
            calls = [(call.id, call.name, call.arguments, "", call.problem) for call in reply.message.calls]
            self.new[key] = (reply.stop, reply.message.text, calls)
        if reply.stop != "done":
            raise NoReply(reply.stop.replace("_", " "), partial=reply.message if reply.message.calls else None)
        if problem := next((call.problem for call in reply.message.calls if call.problem), ""):
            raise NoReply("unreadable", problem, reply.message)
        if not (reply.message.text.strip() or reply.message.calls):
            raise NoReply("empty")
        return reply.message

    def ask(self, spec: ModelSpec | None, seed: int, system: str, prompt: str) -> str:
        assert spec
        return self.reply(spec, [Message("system", system), Message("user", prompt)], (), seed).text

    def _request(self, spec: ModelSpec, messages: Sequence[Message], tools: Sequence[Tool], seed: int) -> Reply:
        model, held, spent = self._open(spec), 0, 0
        if self._token_budget:
            self._token_budget.take(held := tokens_of(messages, tools) + (spec.max_tokens or 0))
        try:
            reply = model.reply(messages, tools, seed=seed)
            # Some servers report no usage, and a budget must still hold.
            spent = reply.input_tokens + reply.output_tokens or tokens_of([*messages, reply.message], tools)
        except ModelError as error:
            cause = UNAVAILABLE if isinstance(error, ModelUnavailable) else REJECTED
            raise NoReply("too long" if isinstance(error, ContextOverflow) else cause, redact(str(error))) from error
        finally:
            self.tokens += spent
            if self._token_budget:
                self._token_budget.take(spent - held, is_owed=True)
        return reply


def without_secrets(kept: Mapping[str, Any]) -> dict[str, Any]:
    """A turn's kept replies, less those in which the redactor finds something. They are asked for again."""

    def is_clean(text: str, calls: Sequence[Sequence[Any]]) -> bool:
        steps = (Step("agent", text), *(Step("agent", action=Action(name, given)) for _, name, given, *_ in calls))
        return tuple(redact_run(Run("", "", steps)).steps) == steps

    return {key: reply for key, reply in kept.items() if is_clean(*reply[1:])}


def tokens_of(messages: Sequence[Message], tools: Sequence[Tool] = ()) -> int:
    texts = [message.text + "".join(str(call.arguments) for call in message.calls) for message in messages]
    return sum(map(estimate_tokens, [*texts, *(f"{tool.description}{tool.parameters}" for tool in tools)]))
