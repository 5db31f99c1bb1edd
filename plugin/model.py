"""What a model is asked and what it answers, whoever serves it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol

from agentlint.plugin.errors import AgentlintError

Stop = Literal["done", "cut_off", "refused", "empty"]


class ModelError(AgentlintError):
    """A failure that asking again will not mend: a wrong key, name or address, or a request that is rejected."""


class ModelUnavailable(ModelError):
    """A time-out, rate limit or outage that outlasted the retries. It says nothing about the model's skill."""


class ToolsUnsupported(ModelError):
    """The model cannot call tools. `open_model` then turns to plain-text commands."""


class ContextOverflow(ModelError):
    """The conversation is longer than the model can read."""


@dataclass(frozen=True, slots=True)
class Tool:
    """A function that a model may call.

    `parameters` is a JSON Schema. A tool with a `screen` size is the provider's own computer tool, if it has one.
    """

    name: str
    description: str
    parameters: Mapping[str, Any]
    screen: tuple[int, int] | None = None

    def as_function(self) -> dict[str, Any]:
        """OpenAI's function-calling shape, in which runs keep their tools."""
        function = {"name": self.name, "description": self.description, "parameters": dict(self.parameters)}
        return {"type": "function", "function": function}


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to use a tool.

    `dialect` names the provider whose computer-use actions `arguments` holds. `problem` is why it is unreadable.
    """

    id: str
    name: str
    arguments: dict[str, Any] = field(default_factory=dict)
    dialect: Literal["", "anthropic", "openai"] = ""
    problem: str = ""


@dataclass(frozen=True, slots=True)
class Message:
    """One message of a request to a model. A run's record of it is a `Step`."""

    role: Literal["system", "user", "assistant", "tool"]
    text: str = ""
    images: tuple[bytes, ...] = ()  # PNG
    calls: tuple[ToolCall, ...] = ()  # an assistant's
    call_id: str = ""  # the call that a tool message answers
    is_error: bool = False
    warning: str = ""  # the harness's complaint, shown before `text`; training never takes it for the environment's
    native: Any = field(default=None, compare=False)  # what the adapter that made this must send back, such as thinking

    @property
    def shown(self) -> str:
        """All the text that the model reads."""
        return "\n\n".join(filter(None, (self.warning, self.text)))


@dataclass(frozen=True, slots=True)
class Reply:
    """A model's message, with why it stopped and what it cost."""

    message: Message
    stop: Stop = "done"
    input_tokens: int = 0  # cached ones included
    output_tokens: int = 0
    cached_tokens: int = 0  # of the input


@dataclass(frozen=True)
class ModelSpec:
    """A model's name and settings: enough to open it in another process. It never holds a key."""

    name: str  # provider:model
    base_url: str | None = None
    text_commands: bool | None = None  # None leaves it to the adapter
    temperature: float | None = None
    max_tokens: int | None = None  # of one reply
    timeout: float = 600
    retries: int = 4
    key_env: str | None = None  # the variable that holds the key, if not the provider's own

    @property
    def provider(self) -> str:
        return self.name.partition(":")[0]

    @property
    def model(self) -> str:
        return self.name.partition(":")[2]


class Model(Protocol):
    """A language model, safe to call from several threads. A provider plugin makes one from a `ModelSpec`."""

    name: str

    def reply(self, messages: Sequence[Message], tools: Sequence[Tool] = (), *, seed: int | None = None) -> Reply:
        """Raises `ModelError`. A refused, empty or cut-off reply is no error: see `Reply.stop`."""


def ask(model: Model, system: str, prompt: str, *, seed: int | None = None) -> Reply:
    return model.reply([Message("system", system), Message("user", prompt)], seed=seed)
