"""Writes a task as a folder in Harbor's layout."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.sandboxes.files import Files, copy_files, names_in, remove, write_files
from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.harbor import REWARD_FROM_STATUS, VERSION, WORKSPACE, is_task, plain_dockerfile


def write_task(task: TerminalTask, folder: str | Path) -> Path:
    """The folder appears whole or not at all. It replaces a task, but nothing else."""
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
    ours = {"version": VERSION, "name": task.name, "template": task.template, "git": task.git}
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

    metadata = {key: value for key, value in task.metadata.items() if value is not None} | {"agentlint": given(ours)}
    return {
        "schema_version": "1.4",
        "metadata": metadata,
        "verifier": given(verifier),
        "environment": given(environment),
    }


def _under(folder: str, files: Files) -> dict[str, str | bytes]:
    return {f"{folder}/{name}": content for name, content in files.items()}
