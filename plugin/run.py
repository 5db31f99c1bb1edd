"""A run: the one record that logs, environments and the agent loop all produce."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["success", "failure", "unknown"]


@dataclass(frozen=True, slots=True)
class Action:
    """A tool call. `command` is set when the tool is a shell."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    command: str | None = None
    cwd: str = ""  # where the command started; empty if that is wherever the last command left the shell
    edits: tuple[str, ...] = ()  # the files that an editing tool was asked to change


@dataclass(frozen=True, slots=True)
class Observation:
    """The result of a tool call. `exit_code` is None where the log does not say."""

    text: str = ""
    exit_code: int | None = None
    is_error: bool = False
    screenshot: bytes | None = None  # PNG


@dataclass(frozen=True, slots=True)
class Step:
    """One message of a run, or one tool call with its result."""

    role: Literal["system", "user", "agent"]
    text: str = ""
    action: Action | None = None
    observation: Observation | None = None
    thread: str = ""  # the sub-agent that took the step; empty for the main conversation


@dataclass(frozen=True, slots=True)
class Outcome:
    """Whether a run's task succeeded, and how that is known."""

    status: Status = "unknown"
    evidence: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    """One session of an agent: its steps, its outcome, and where it came from."""

    id: str
    agent: str
    steps: Sequence[Step]  # a tuple, unless the run is too large for memory
    outcome: Outcome = Outcome()
    source: str = ""  # the log's path
    origin: str = ""  # forks and retries share one, and count once as evidence; empty means `id`
    model: str = ""
    started: str = ""  # ISO 8601, in UTC
    cwd: str = ""
    commit: str = ""  # HEAD at the start
    guidance: str = ""  # a hash of the guidance at the start
    input_tokens: int = 0
    output_tokens: int = 0
    tools: tuple[dict[str, Any], ...] = ()  # definitions, in OpenAI's function-calling shape
    consent: str = ""  # to its reuse: "given", "withheld", or empty if the log does not say
    scripted: bool = False  # a program wrote its prompts, so they are not a person's words
    agent_version: str = ""
    cached_tokens: int = 0  # of the input
    # Of the main conversation, where the log records each request to the model:
    requests: int = 0
    cached_requests: int = 0  # those that read the conversation's opening, which holds the guidance, from the cache
    opening_tokens: int = 0  # the input of the first
