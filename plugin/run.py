"""A run: the one record that logs, environments and the agent loop all produce."""

from dataclasses import dataclass, field
from typing import Any, Literal

Status = Literal["success", "failure", "unknown"]


@dataclass(frozen=True, slots=True)
class Action:
    """A tool call. `command` is set when the tool is a shell."""

    tool: str
    arguments: dict[str, Any] = field(default_factory=dict)
    command: str | None = None


@dataclass(frozen=True, slots=True)
class Observation:
    """What came back. `exit_code` is None where the log does not say."""

    text: str = ""
    exit_code: int | None = None
    is_error: bool = False
    screenshot: bytes | None = None  # PNG


@dataclass(frozen=True, slots=True)
class Step:
    role: Literal["system", "user", "agent"]
    text: str = ""
    action: Action | None = None
    observation: Observation | None = None


@dataclass(frozen=True, slots=True)
class Outcome:
    status: Status = "unknown"
    evidence: str = ""


@dataclass(frozen=True, slots=True)
class Run:
    id: str
    agent: str
    steps: tuple[Step, ...]
    outcome: Outcome = Outcome()
