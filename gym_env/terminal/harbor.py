"""Reads and writes task folders in Harbor's layout. What it has no field for is kept under [metadata.agentlint]."""

import json
import os
import re
import shlex
import tempfile
from codecs import BOM_UTF8
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath
from typing import Any

from agentlint.base.json_toml import load_toml
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes import USUAL_IMAGE
from agentlint.gym_env.sandboxes.files import Files, copy_files, names_in, passes_a_link, remove, write_files
from agentlint.gym_env.terminal.definition import DIRECTORY, TESTS, VERIFIER_LOGS, TerminalTask, load_setup
from agentlint.plugin.errors import newer_version

VERSION = 2  # which added may_change. A task without it is still written as version 1
NETWORK_MODES = ("no-network", "public", "allowlist")
MAX_TEXT = 2**21
LONGEST_WAIT = 10**6  # seconds
WORKSPACE = "environment/workspace"
# Harbor reads only a reward file, so a verifier that answers with its exit status is put behind this.
REWARD_FROM_STATUS = f"""#!/bin/bash
if bash {TESTS}/check.sh; then reward=1; else reward=0; fi
mkdir -p {VERIFIER_LOGS}
echo "$reward" > {VERIFIER_LOGS}/reward.txt
"""
_CANARY = re.compile(r"\A(?:[ \t]*+(?=.*canary)(?:<!--.*-->[ \t]*+|#.*+)\n)++\s*", re.IGNORECASE)
_HOST_VARIABLE = re.compile(r"\$\{(\w+)(?::-(.*))?\}")


def is_task(folder: Path) -> bool:
    return (folder / "task.toml").is_file() or (folder / "instruction.md").is_file()


def load_task(folder: str | Path) -> TerminalTask:
    folder = Path(folder).resolve()
    for name in ("task.toml", "instruction.md", "tests", "solution", WORKSPACE):
        if passes_a_link(folder, name):
            raise TaskError(f"{folder / name}: a task's parts cannot be links")
    config = _Config(folder / "task.toml")
    _refuse_unsupported(folder, config)
    if not (folder / "instruction.md").is_file():
        raise TaskError(f"{folder}: is not a task: it has no instruction.md")
    instruction = _CANARY.sub("", _text(folder / "instruction.md")).strip()
    if not instruction:
        raise TaskError(f"{folder / 'instruction.md'}: is empty")
    tests, solution_files = _files_in(folder / "tests"), _files_in(folder / "solution")
    verifier = _take_script(tests, "test.sh", folder / "tests")
    if not verifier.strip() and (folder / "tests/test.sh").exists():
        raise TaskError(f"{folder / 'tests/test.sh'}: is empty")
    by_status = verifier == REWARD_FROM_STATUS
    if by_status:
        verifier = _take_script(tests, "check.sh", folder / "tests")
    directory = config.get("environment.workdir", str, "").rstrip("/")
    if directory and (not directory.startswith("/") or ".." in PurePosixPath(directory).parts):
        raise TaskError(f"{config.file}: environment.workdir must be an absolute path")
    source, image = _start(folder, config, directory)
    setup = config.get("metadata.agentlint.setup", str, "")
    return TerminalTask(
        instruction,
        verifier=verifier,
        solution=_with_variables(_take_script(solution_files, "solve.sh", folder / "solution"), config),
        name=config.get("metadata.agentlint.name", str, folder.name),
        template=config.get("metadata.agentlint.template", str, ""),
        tests=tests,
        solution_files=solution_files,
        # A folder written by hand, with no image, may answer with its exit status too.
        writes_reward=not by_status and bool(image or any(b"/logs/verifier" in text for text in tests.values())),
        verifier_seconds=config.get("verifier.timeout_sec", (int, float), 600),
        environment=config.variables("environment.env"),
        verifier_environment=config.variables("verifier.env"),
        source=source,
        git=config.get("metadata.agentlint.git", bool, False),
        setup=load_setup((folder / setup).resolve()) if setup else None,
        image=image,
        directory=directory,
        wants_network=_wants_network(config, by_default=bool(image)),
        hidden=(folder, *(parent for parent in folder.parents if (parent / ".git").exists())),
        metadata={key: value for key, value in config.get("metadata", dict, {}).items() if key != "agentlint"},
        may_change=config.get("metadata.agentlint.may_change", list, None),
    )


def plain_dockerfile(directory: str) -> str:
    return f"FROM {USUAL_IMAGE}\nWORKDIR {directory or DIRECTORY}\nCOPY workspace/ ./\n"


def _start(folder: Path, config: "_Config", directory: str) -> tuple[Path | None, Path | str]:
    """The folder that the workspace starts from, and the image. Our own Dockerfile only copies, so needs no engine."""
    environment, dockerfile = folder / "environment", folder / "environment/Dockerfile"
    image = config.get("environment.docker_image", str, "")
    if not dockerfile.is_file():
        return environment if environment.is_dir() else None, image
    if not image and _text(dockerfile) == plain_dockerfile(directory):
        return folder / WORKSPACE if (folder / WORKSPACE).is_dir() else None, ""
    return None, environment


def _with_variables(solution: str, config: "_Config") -> str:
    """Only the solution gets `solution.env`. A task works without its solution, so it is not refused over these."""
    variables = config.variables("solution.env", needed=False)
    if not (solution and variables):
        return solution
    first_line = solution[: solution.find("\n") + 1] if solution.startswith("#!") else ""
    export = shlex.join(["export", *(f"{name}={value}" for name, value in variables.items())])
    return f"{first_line}{export}\n{solution.removeprefix(first_line)}"


def _wants_network(config: "_Config", by_default: bool) -> bool:
    usual = "public" if config.get("environment.allow_internet", bool, by_default) else "no-network"
    baseline = config.get("environment.network_mode", str, usual)
    modes = {config.get(f"{phase}.network_mode", str, baseline) for phase in ("agent", "verifier")}
    if unknown := modes.difference(NETWORK_MODES):
        raise TaskError(f"{config.file}: network_mode is one of {', '.join(NETWORK_MODES)}, not {unknown.pop()!r}")
    return modes != {"no-network"}


def _refuse_unsupported(folder: Path, config: "_Config") -> None:
    if (version := config.get("metadata.agentlint.version", int, VERSION)) > VERSION:
        raise TaskError(newer_version(config.file, version))
    needs = {
        "several steps": config.get("steps", list, []),
        "Docker Compose": any((folder / "environment").glob("docker-compose.y*ml")),
        "a Windows container": config.get("environment.os", str, "linux").lower() != "linux",
        "a GPU": config.get("environment.gpus", int, 0),
        "a TPU": config.get("environment.tpu", dict, {}),
        "MCP servers": config.get("environment.mcp_servers", list, []),
        "an image for its verifier": config.get("verifier.environment", dict, {})
        or (folder / "tests/Dockerfile").exists(),
    }
    if unmet := [need for need, is_needed in needs.items() if is_needed]:
        raise TaskError(f"{folder}: needs {' and '.join(unmet)}, which the terminal does not offer")


class _Config:
    """A task.toml, whose values are checked as they are read."""

    def __init__(self, file: Path) -> None:
        self.file = file
        try:
            self._tables = load_toml(_text(file)) if file.is_file() else {}
        except ValueError as error:
            raise TaskError(f"{file}: {error}") from error

    def get(self, key: str, kind: type | tuple[type, ...], default: Any) -> Any:
        value: Any = self._tables
        for part in key.split("."):
            if not isinstance(value, dict):
                raise TaskError(f"{self.file}: what holds {key} must be a table")
            if part not in value:
                return default
            value = value[part]
        if not isinstance(value, kind) or (key.endswith("_sec") and not 0 < value <= LONGEST_WAIT):  # type: ignore[operator]
            raise TaskError(f"{self.file}: {key} cannot be {json.dumps(value, default=str)}")
        return value

    def variables(self, key: str, *, needed: bool = True) -> dict[str, str]:
        """Harbor fills `${NAME}` from the host. A task gets none of the user's variables here, only its defaults."""
        variables = {}
        for name, value in self.get(key, dict, {}).items():
            from_host = _HOST_VARIABLE.fullmatch(str(value))
            if not from_host or from_host[2] is not None:
                variables[name] = from_host[2] if from_host else str(value)
            elif needed:
                raise TaskError(f"{self.file}: {key} asks for this machine's ${from_host[1]}, which no task is given")
        return variables


def _text(file: Path) -> str:
    if file.stat().st_size > MAX_TEXT:
        raise TaskError(f"{file}: is over the limit of {MAX_TEXT // 2**20} MiB")
    return _decoded(file.read_bytes(), file)


def _decoded(content: bytes, file: Path) -> str:
    with suppress(UnicodeDecodeError):
        if b"\0" not in content:
            return _as_unix(content).decode()
    raise TaskError(f"{file}: is not UTF-8 text, or holds a NUL: save it as UTF-8")


def _as_unix(content: bytes) -> bytes:
    """Bash reads no BOM and no CR. One that stands alone, in a file whose lines end in LF, is meant."""
    return content.removeprefix(BOM_UTF8).replace(b"\r\n" if b"\n" in content else b"\r", b"\n")


def _files_in(folder: Path) -> dict[str, bytes]:
    files = {}
    for name in names_in(folder):
        file = folder / name
        if not file.resolve().is_relative_to(folder.parent):
            raise TaskError(f"{file}: is a link that leads out of the task")
        if file.is_file():
            files[name] = _as_unix(file.read_bytes()) if name.endswith(".sh") else file.read_bytes()
    return files


def _take_script(files: dict[str, bytes], name: str, folder: Path) -> str:
    return _decoded(files.pop(name, b""), folder / name)


def write_task(task: TerminalTask, folder: str | Path) -> Path:
    """Write a task's folder, whole or not at all. It replaces a task, but nothing else."""
    folder = Path(folder).absolute()
    if folder.is_symlink() or (folder.exists() and not is_task(folder) and (folder.is_file() or any(folder.iterdir()))):
        raise TaskError(f"{folder}: holds something other than a task, so it is left alone")
    folder.parent.mkdir(parents=True, exist_ok=True)
    staging = Path(tempfile.mkdtemp(prefix=".writing-", dir=folder.parent))
    try:
        _lay_out(task, staging / "new", folder)
        if folder.exists():
            folder.rename(staging / "old")
        (staging / "new").rename(folder)
    finally:
        remove(staging)
    return folder


def _lay_out(task: TerminalTask, root: Path, final: Path) -> None:
    import tomli_w

    files: dict[str, str | bytes] = {"instruction.md": task.instruction.rstrip() + "\n"}
    files |= _under("tests", task.tests) | _under("solution", task.solution_files)
    if task.verifier:
        by_status = {"test.sh": REWARD_FROM_STATUS, "check.sh": task.verifier}
        files |= _under("tests", {"test.sh": task.verifier} if task.writes_reward else by_status)
    if task.solution:
        files["solution/solve.sh"] = task.solution
    if not task.image:
        files["environment/Dockerfile"] = plain_dockerfile(task.directory)
    elif isinstance(task.image, Path):
        copy_files(task.image, names_in(task.image), root / "environment")
    files["task.toml"] = tomli_w.dumps(_config_of(task, final))
    workspace = root / ("environment" if task.image else WORKSPACE)
    workspace.mkdir(parents=True, exist_ok=True)
    if task.source:
        copy_files(task.source, names_in(task.source) if task.source_names is None else task.source_names, workspace)
    write_files(task.files, workspace)
    write_files(files, root)
    for script in filter(Path.exists, (root / "tests/test.sh", root / "solution/solve.sh")):
        script.chmod(0o755)


def _config_of(task: TerminalTask, folder: Path) -> dict[str, Any]:
    ours = {"version": 1, "name": task.name, "template": task.template, "git": task.git}
    ours["setup"] = os.path.relpath(task.setup.folder, folder.resolve()) if task.setup else ""
    environment = {
        "network_mode": "public" if task.wants_network else "no-network",
        "docker_image": task.image if isinstance(task.image, str) else "",
        "workdir": task.directory,
        "env": dict(task.environment),
    }
    verifier = {"timeout_sec": float(task.verifier_seconds), "env": dict(task.verifier_environment)}

    def given(table: Mapping[str, Any]) -> dict[str, Any]:
        return {key: value for key, value in table.items() if value}

    ours = given(ours) | ({} if task.may_change is None else {"version": VERSION, "may_change": [*task.may_change]})
    metadata = {key: value for key, value in task.metadata.items() if value is not None} | {"agentlint": ours}
    return {
        "schema_version": "1.4",
        "metadata": metadata,
        "verifier": given(verifier),
        "environment": given(environment),
    }


def _under(folder: str, files: Files) -> dict[str, str | bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}
