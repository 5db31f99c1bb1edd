"""Reads a bundle: `task.json` or `config.json`, `reward.py`, a set-up script and perhaps `golden_patch.py`."""

import json
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import names_in

CONFIGS = ("task.json", "config.json")
_HUB_APP = re.compile(r"__CUA_GYM_(\w{1,80}?)(?:_MOCK)?_(?:URL|HOST)__|//cua-gym-([\w-]+)\.")
_HUB_CALL = re.compile(r"/(?:go|post)\?sid=")
_ON_SCREEN = ("launch", "open", "sleep", "activate_window", "chrome_open_tabs")


@dataclass(frozen=True)
class Bundle:
    folder: Path
    name: str
    instruction: str
    kind: str  # its app_type
    hub_app: str  # "" if it works on files
    files: Mapping[str, bytes]
    placed: Mapping[str, str]  # the path in the VM of each file that is put there
    commands: tuple[tuple[str, ...], ...]

    @property
    def reward(self) -> str:
        return self.files["reward.py"].decode("utf-8-sig", "replace")


def bundle_folders(root: Path) -> Iterator[Path]:
    if any((root / name).is_file() for name in (*CONFIGS, "check.sh")):
        yield root
    elif root.is_dir():
        for inner in sorted(root.iterdir()):
            if not (inner.name.startswith(".") or inner.is_symlink()):
                yield from bundle_folders(inner)


def hub_name(name: str) -> str:
    return re.sub(r"[\W_]+", "_", name.lower()).removesuffix("_mock")


def read_bundle(folder: Path) -> Bundle:
    paths = [folder / name for name in names_in(folder) if not PurePosixPath(name).name.startswith("._")]
    files = {p.relative_to(folder).as_posix(): p.read_bytes() for p in paths if p.is_file() and not p.is_symlink()}
    if not (file := next((name for name in CONFIGS if name in files), None)):
        raise TaskError("it has no task.json or config.json; bundles with a check.sh are not read")
    try:
        config = json.loads(files[file])
        instruction = (config.get("instruction") or config["task_instruction"]).strip()
        placed, commands = _steps(config.get("config") or [], files)
        name, kind = str(config.get("id") or config.get("task_id") or folder.resolve().name), config.get("app_type")
        words = [instruction, str(kind), *placed, *(word for command in commands for word in command)]
        if not instruction or b"\0" in "".join(words).encode():
            raise ValueError("its instruction is empty, or its text holds a NUL")
    except json.JSONDecodeError as error:
        raise TaskError(f"{file}: line {error.lineno}: {error.msg}") from None
    except KeyError as error:
        raise TaskError(f"{file}: {error.args[0].removeprefix('task_')} is missing") from None
    except (AttributeError, TypeError, ValueError, RecursionError) as error:
        raise TaskError(f"{file}: is not laid out as a CUA-Gym task is: {error}") from None
    if "reward.py" not in files:
        raise TaskError("it has no reward.py")
    if b"reward_judge" in files["reward.py"]:
        raise TaskError("reward.py asks a model for part of the score, and a reward here has no network")
    scripts = "\n".join(content.decode(errors="replace") for name, content in files.items() if name.endswith(".py"))
    apps = sorted({hub_name(a or b) for a, b in _HUB_APP.findall(scripts)})
    if len(apps) > 1:
        raise TaskError(f"it uses several apps at once ({', '.join(apps)}), and a desktop shows one")
    hub_app = apps[0] if apps else hub_name(str(kind)) if _HUB_CALL.search(scripts) else ""
    name = re.sub(r"[^\w-]+", "-", name).strip("-")[:100] or "task"
    return Bundle(folder, name, instruction, str(kind or "task"), hub_app, files, placed, commands)


def _steps(steps: list[Any], files: Mapping[str, bytes]) -> tuple[dict[str, str], tuple[tuple[str, ...], ...]]:
    placed, commands = {}, []
    for step in steps:
        given = step.get("parameters") or step
        if step["type"] == "download":
            for file in given["files"]:
                # A URL is never fetched: the published bundles carry their files.
                if (name := PurePosixPath(file["url"].partition("?")[0]).name) not in files:
                    raise TaskError(f"it downloads {file['url']}, and {name} is not in the bundle")
                placed[file["path"]] = name
        elif step["type"] in ("execute", "command"):
            words = given["command"]
            commands.append(("bash", "-c", words) if _needs_shell(words) else _split(words))
        elif step["type"] not in _ON_SCREEN:
            raise TaskError(f"its set-up has a step of the type {step['type']!r}, which needs the VM")
    return placed, tuple(commands)


def _needs_shell(command: Any) -> bool:
    return isinstance(command, str) and bool(re.search(r"[|&;<>$*]", command))


def _split(command: Any) -> tuple[str, ...]:
    return tuple(shlex.split(command) if isinstance(command, str) else map(str, command))
