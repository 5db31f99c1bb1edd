"""The record of a finished set-up, in its folder.

It names folders of this machine to mount, and tasks can come from anyone. So it counts only if this user's own set-up
wrote it, which leaves the record's digest in the user's state folder.
"""

import hashlib
import json
import secrets
from collections.abc import Mapping, Sequence
from pathlib import Path

from platformdirs import user_state_path

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import passes_a_link, read_plain
from agentlint.gym_env.terminal.definition import ProjectSetup

VERSION = 1
RECORD = "setup.json"
MAX_RECORD = 2**24


def save_setup(
    folder: Path, mounts: Mapping[str, str], tools: Sequence[Path], environment: Mapping[str, str], image: str
) -> ProjectSetup:
    """Write the record.

    `mounts` are relative to `folder`. `tools` are folders of this machine, which appear at their own paths.
    """
    record = {"version": VERSION, "mounts": mounts, "tools": list(map(str, tools)), "environment": environment}
    content = json.dumps(record | {"image": image, "salt": secrets.token_hex(16)}, indent=2).encode()
    _receipt(content).parent.mkdir(parents=True, exist_ok=True)
    _receipt(content).touch()
    (folder / RECORD).write_bytes(content)
    return load_setup(folder)


def load_setup(folder: Path) -> ProjectSetup:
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
