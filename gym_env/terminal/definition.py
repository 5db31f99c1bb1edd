"""What a terminal task is."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import Files, as_bytes, check_name, digest_of

DIRECTORY, TESTS, SOLUTION, VERIFIER_LOGS, AGENT_LOGS = "/app", "/tests", "/solution", "/logs/verifier", "/logs/agent"
MAX_INSTRUCTION = 2**16


@dataclass(frozen=True)
class ProjectSetup:
    """What a project's set-up command left behind. Tasks share it, and cannot write to it."""

    folder: Path
    mounts: Mapping[str, Path] = field(default_factory=dict)  # by the path inside
    environment: Mapping[str, str] = field(default_factory=dict)
    image: str = ""  # in which it ran; empty for this machine's own software

    @property
    def generated(self) -> Path:
        """Small files that it made in the checkout. Each workspace gets a copy."""
        return self.folder / "generated"


@dataclass(frozen=True)
class TerminalTask:
    """An instruction, the files to start from, and how the work is scored.

    The verifier and the solution are bash scripts that run in the workspace. The verifier's exit status is the score,
    0 for success, unless it writes /logs/verifier/reward.txt or reward.json.
    """

    instruction: str
    files: Files = field(default_factory=dict)  # the workspace's; those that start with `#!` are executable
    verifier: str = ""  # with none, episodes are not scored
    solution: str = ""
    name: str = "task"
    template: str = ""  # the family that it comes from
    tests: Files = field(default_factory=dict)  # beside the verifier, in /tests
    solution_files: Files = field(default_factory=dict)  # beside the solution, in /solution
    writes_reward: bool = False  # set by itself if the verifier names the reward file
    verifier_seconds: float = 600
    environment: Mapping[str, str] = field(default_factory=dict)
    verifier_environment: Mapping[str, str] = field(default_factory=dict)
    source: Path | None = None  # a folder that is copied into the workspace
    source_names: tuple[str, ...] | None = field(default=None, repr=False)  # only these of it
    git: bool = False  # make the workspace a repository with one commit
    setup: ProjectSetup | None = None
    image: Path | str = ""  # a folder with a Dockerfile, or an image's name
    directory: str = ""  # the workspace's path inside; by default the image's, or /app
    wants_network: bool = False
    hidden: tuple[Path, ...] = ()  # folders of this machine that would give the answer away
    metadata: Mapping[str, Any] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not isinstance(self.instruction, str) or len(self.instruction) > MAX_INSTRUCTION or "\0" in self.instruction:
            raise TaskError(
                f"{self.name}: an instruction is text of at most {MAX_INSTRUCTION:,} characters, with no NUL"
            )
        for name in (*self.files, *self.tests, *self.solution_files):
            check_name(name)
        if f"{VERIFIER_LOGS}/reward" in self.verifier:
            object.__setattr__(self, "writes_reward", True)

    def fingerprint(self) -> str:
        """A hash of all that decides an episode, wherever the task is kept."""
        facts = {part.name: getattr(self, part.name) for part in fields(self)}
        for name in ("name", "template", "metadata", "hidden", "source_names"):
            del facts[name]
        facts["source"] = self.source and digest_of(self.source, self.source_names)
        facts["image"] = digest_of(self.image) if isinstance(self.image, Path) else self.image
        facts["setup"] = self.setup and self.setup.folder.name
        facts["verifier_seconds"] = float(self.verifier_seconds)
        for name, value in facts.items():
            if isinstance(value, Mapping):
                facts[name] = sorted((key, as_bytes(item)) for key, item in value.items())
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
