"""What an importer is, and the builder that importers share."""

from collections import OrderedDict
from collections.abc import Iterable
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any, Literal, Protocol, TypeVar

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.logs.logfile import LogFile, Record
from agentlint.runs.logs.user_turns import split_user_turn
from agentlint.runs.steps import StepList

Key = TypeVar("Key")
Value = TypeVar("Value")
MAX_RECENT = 50_000
CACHE_BLOCK = 256  # a cache holds a prompt in blocks, so its last tokens may be left out


class Importer(Protocol):
    """A module or object that a plugin announces through `agentlint_importers`."""

    def recognises(self, record: Record) -> bool:
        """Whether one of a log's first records shows that it is in this format."""

    def read(self, log: LogFile) -> Iterable[Run]:
        """The log's runs, unredacted. A sub-agent's log gives its parent's id, and steps that all have a `thread`."""


class Recent(OrderedDict[Key, Value]):
    """A dictionary that keeps only its newest keys, for what would otherwise grow with a log."""

    def __setitem__(self, key: Key, value: Value) -> None:
        super().__setitem__(key, value)
        self.move_to_end(key)
        if len(self) > MAX_RECENT:
            self.popitem(last=False)


class Transcript:
    """Collects steps, pairing each result with its call."""

    def __init__(self, agent: str) -> None:
        self.agent = agent
        self.steps = StepList()
        self.thread = ""
        self.tools: list[Record] = []
        self._facts: dict[str, str | bool] = {}
        self._calls: Recent[object, int] = Recent()
        self._usage: Recent[object, tuple[int, int]] = Recent()
        self._input_tokens = self._output_tokens = self._cached_tokens = 0
        self._counted: Recent[object, bool] = Recent()
        self._requests = self._cached_requests = self._opening_tokens = 0

    def note(self, **facts: object) -> None:
        """Set text fields of the `Run`, or `scripted`. The first value for each stands, but a refusal always does."""
        for name, value in facts.items():
            if (name, value) in (("scripted", True), ("consent", "withheld")):
                self._facts[name] = True if name == "scripted" else "withheld"
            elif value and name not in self._facts and name != "scripted":
                text = utc(value) if name == "started" else value
                if text and isinstance(text, str):
                    self._facts[name] = text

    def say(self, role: Literal["system", "user", "agent"], content: Any) -> None:
        """Add a message. What a tool has put into the user's turn becomes a system step."""
        text = text_of(content)
        for speaker, part in split_user_turn(text) if role == "user" else [(role, text)]:
            if part.strip():
                self.steps.append(Step(speaker, part, thread=self.thread))

    def call(self, call_id: object, action: Action) -> None:
        """Add a tool call. The agent's text just before it joins its step."""
        last = self.steps[-1] if self.steps else None
        leads_in = (
            last and last.role == "agent" and not (last.action or last.observation) and last.thread == self.thread
        )
        text = self.steps.pop().text if leads_in else ""
        self.steps.append(Step("agent", text, action, thread=self.thread))
        self._calls[call_id] = self._calls[None] = len(self.steps) - 1

    def step_of(self, call_id: object) -> Step | None:
        """The step that made a call. None stands for the latest call."""
        return self.steps[self._calls[call_id]] if call_id in self._calls else None

    def answer(self, call_id: object, observation: Observation) -> None:
        """Give a call its result. With no such call, the result is a step of its own."""
        if step := self.step_of(call_id):
            self.steps[self._calls[call_id]] = Step(step.role, step.text, step.action, observation, step.thread)
        else:
            self.steps.append(Step("agent", observation=observation, thread=self.thread))

    def spend(self, response_id: object, input_tokens: Any, output_tokens: Any) -> None:
        """Record a response's tokens. Logs repeat them, so a later figure for one response replaces the earlier."""
        spent = int(input_tokens or 0), int(output_tokens or 0)
        earlier = self._usage.get(response_id or None, (0, 0))
        self._input_tokens += spent[0] - earlier[0]
        self._output_tokens += spent[1] - earlier[1]
        if response_id:
            self._usage[response_id] = spent

    def count_request(self, response_id: object, input_tokens: Any, cached_tokens: Any) -> None:
        """Count one request to the model, however often the log repeats it. `input_tokens` includes the cached."""
        sent, cached = int(input_tokens or 0), int(cached_tokens or 0)
        if not sent or response_id in self._counted:
            return
        if response_id:
            self._counted[response_id] = True
        self._cached_tokens += cached
        if not self.thread:
            self._requests += 1
            self._opening_tokens = self._opening_tokens or sent
            self._cached_requests += cached > max(min(sent, self._opening_tokens) - CACHE_BLOCK, 0)

    def run(self) -> Run:
        facts: dict[str, Any] = {"id": "", **self._facts}
        return replace(
            Run("", self.agent, self.steps.settled(), tools=tuple(self.tools)),
            input_tokens=self._input_tokens,
            output_tokens=self._output_tokens,
            cached_tokens=self._cached_tokens,
            requests=self._requests,
            cached_requests=self._cached_requests,
            opening_tokens=self._opening_tokens,
            **facts,
        )


def text_of(content: Any) -> str:
    """The text of a message's content, which every API gives as a string, a part or a list of parts."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        return text_of(content.get("text") or content.get("content"))
    return ""


def utc(moment: object) -> str:
    """An ISO 8601 time, or seconds or milliseconds since 1970, in a form that sorts. Empty if it is none of them."""
    try:
        if isinstance(moment, int | float):
            parsed = datetime.fromtimestamp(moment / 1000 if moment > 1e11 else moment, UTC)
        else:
            parsed = datetime.fromisoformat(str(moment))
        return parsed.replace(tzinfo=parsed.tzinfo or UTC).astimezone(UTC).strftime("%Y-%m-%dT%H:%M:%SZ")
    except (ValueError, OverflowError, OSError):
        return ""
