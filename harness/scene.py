"""The agent interface. An `Agent` is a function from a `Scene`, an environment that is ready, to a `Result`."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import TYPE_CHECKING, Any, Literal

from agentlint.harness.file_changes import FileChange
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec
from agentlint.plugin.run import Outcome, Run
from agentlint.runs import codec
from agentlint.runs.privacy.redact import redact, redact_run

if TYPE_CHECKING:
    from gymnasium import Env

    from agentlint.harness.guidance import Briefing

Ending = Literal["finished", "steps", "tokens", "seconds", "context", "resources", "refused", "stuck", "fault"]


@dataclass(frozen=True)
class Limits:
    """The limits of one run. At any of them the agent is stopped, and its work so far is scored."""

    steps: int = 50  # replies from the model
    tokens: int | None = None  # read and written, over all replies
    seconds: float | None = None
    condense_at: int | None = None  # tokens in the context


@dataclass(frozen=True)
class AgentSpec:
    """Which agent works, and with which model: enough to start it in another process."""

    name: str = "loop"
    model: ModelSpec | None = None
    options: Mapping[str, Any] = field(default_factory=dict)  # the agent's own; never a key's value
    condense_with: ModelSpec | None = None
    is_logged_in: bool = False  # the user's own program, with its login and its sandbox in place of ours


@dataclass(frozen=True)
class Result:
    """A finished attempt: its run, its reward, and why it ended."""

    run: Run
    reward: float = 0.0
    ending: Ending = "finished"
    fault: str = ""  # why the run says nothing about the agent, when `ending` is "fault"
    turns: int = 0
    seconds: float = 0.0
    rubric: str = ""  # the scored tree, as it prints
    diff: str = ""  # of the workspace, if the attempt asked for it
    verifier_output: str = ""  # its end, for people. It is no part of the run, which guidance is learned from
    cached_tokens: int = 0  # of the run's input
    changes: tuple[FileChange, ...] | None = None  # to the workspace, if it has one and the attempt asked for them

    @property
    def succeeded(self) -> bool:
        return self.run.outcome.status == "success"

    @property
    def tokens(self) -> int:
        return self.run.input_tokens + self.run.output_tokens

    def as_json(self) -> dict[str, Any]:
        """The result as a journal keeps it: redacted, and without screenshots."""
        facts = {part.name: getattr(self, part.name) for part in fields(self)}
        texts = {name: redact(facts[name]) for name in ("fault", "rubric", "diff", "verifier_output")}
        changes = self.changes and [[redact(part) if part else part for part in change] for change in self.changes]
        return facts | texts | {"run": codec.as_json(redact_run(self.run)), "changes": changes}

    @classmethod
    def of_fault(cls, run: Run, cause: str) -> "Result":
        return cls(replace(run, outcome=Outcome("unknown", cause)), ending="fault", fault=cause)

    @classmethod
    def from_json(cls, saved: Mapping[str, Any]) -> "Result":
        changes = None if saved.get("changes") is None else tuple(FileChange(*parts) for parts in saved["changes"])
        return cls(**{**saved, "run": codec.from_json(saved["run"]), "changes": changes})


@dataclass(frozen=True)
class Scene:
    """An agent's input: an environment that has just been reset, with the guidance in place."""

    env: "Env[Any, Any]"
    observation: Any
    info: Mapping[str, Any]
    blank: Run  # the id and other facts of the run to come
    briefing: "Briefing"
    agent: AgentSpec = field(default_factory=AgentSpec)
    limits: Limits = Limits()
    seed: int | None = None
    plugins: Plugins = field(default_factory=Plugins)
    on_progress: Callable[[Run], None] | None = None  # called with the run so far


# Works on the task, ends the episode, and returns `scene.blank` with its steps, tokens and outcome.
Agent = Callable[[Scene], Result]
