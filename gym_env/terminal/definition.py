"""What a terminal task is, and the record of the set-up that tasks share."""

import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import Files, as_bytes, check_name, digest_of, passes_a_link, read_plain

DIRECTORY, TESTS, SOLUTION, VERIFIER_LOGS, AGENT_LOGS = "/app", "/tests", "/solution", "/logs/verifier", "/logs/agent"
IN_TURNS = "# One command a turn.\n"  # opens a solution that is played line by line
MAX_INSTRUCTION = 2**16
VERSION = 1  # of the record
RECORD = "setup.json"
MAX_RECORD = 2**24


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
    may_change: Sequence[str] | None = None  # paths or patterns in the workspace; any other change earns 0

    def __post_init__(self) -> None:
        if not isinstance(self.instruction, str) or len(self.instruction) > MAX_INSTRUCTION or "\0" in self.instruction:
            raise TaskError(
                f"{self.name}: an instruction is text of at most {MAX_INSTRUCTION:,} characters, with no NUL"
            )
        if isinstance(self.may_change, str) or not all(isinstance(name, str) for name in self.may_change or ()):
            raise TaskError(f"{self.name}: may_change is a list of paths or patterns, not {self.may_change!r}")
        for name in (*self.files, *self.tests, *self.solution_files, *(self.may_change or ())):
            check_name(name)
        if f"{VERIFIER_LOGS}/reward" in self.verifier:
            object.__setattr__(self, "writes_reward", True)

    @property
    def is_mined(self) -> bool:
        return "commit" in self.metadata and "protected.tar" in self.tests

    def fingerprint(self) -> str:
        """A hash of all that decides an episode, wherever the task is kept."""
        facts = {part.name: getattr(self, part.name) for part in fields(self)}
        for name in ("name", "template", "metadata", "hidden", "source_names"):
            del facts[name]
        if (may_change := facts.pop("may_change")) is not None:
            facts["may_change"] = sorted(may_change)
        facts["source"] = self.source and digest_of(self.source, self.source_names)
        facts["image"] = digest_of(self.image) if isinstance(self.image, Path) else self.image
        facts["setup"] = self.setup and self.setup.folder.name
        facts["verifier_seconds"] = float(self.verifier_seconds)
        for name, value in facts.items():
            if isinstance(value, Mapping):
                facts[name] = sorted((key, as_bytes(item)) for key, item in value.items())
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]


def save_setup(
    folder: Path, mounts: Mapping[str, str], tools: Sequence[Path], environment: Mapping[str, str], image: str
) -> ProjectSetup:
    """`mounts` are relative to `folder`. `tools` are folders of this machine, which appear at their own paths."""
    record = {"version": VERSION, "mounts": mounts, "tools": list(map(str, tools)), "environment": environment}
    content = json.dumps(record | {"image": image, "salt": secrets.token_hex(16)}, indent=2).encode()
    _receipt(content).parent.mkdir(parents=True, exist_ok=True)
    _receipt(content).touch()
    (folder / RECORD).write_bytes(content)
    return load_setup(folder)


def load_setup(folder: Path) -> ProjectSetup:
    """Read the record. It names folders of this machine to mount, and tasks can come from anyone.

    So it counts only if this user's own set-up wrote it, which leaves its digest in the user's state folder.
    """
    file = folder / RECORD
    content = read_plain(file, MAX_RECORD)
    if not (content and _receipt(content).exists()):
        raise TaskError(f"{file}: is missing, or no set-up of yours wrote it: mine the tasks again")
    record = json.loads(content)
    if record["version"] > VERSION:
        raise TaskError(f"{file}: was written by a newer agentlint; upgrade agentlint")
    for name in (*record["mounts"].values(), "generated"):
        if passes_a_link(folder, name):
            raise TaskError(f"{folder / name}: is a link: mine the tasks again")
    mounts = {inside: folder / name for inside, name in record["mounts"].items()}
    mounts |= {tool: Path(tool) for tool in record["tools"]}
    if gone := [path for path in mounts.values() if not path.exists()]:
        raise TaskError(f"{file}: needs {gone[0]}, which is gone: mine the tasks again")
    return ProjectSetup(folder, mounts, record["environment"], record["image"])


def _receipt(record: bytes) -> Path:
    return user_state_path("agentlint") / "setups" / hashlib.sha256(record).hexdigest()
