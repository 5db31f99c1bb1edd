"""The git repository of a task: the one that it is read from, and the one that its workspace becomes."""

import os
from collections.abc import Mapping
from pathlib import Path

from agentlint.base.git import start_git
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.sandboxes.files import names_in, remove

AUTHOR = "[user]\n\tname = User\n\temail = user@example.invalid\n"


def git_for_task(
    root: Path, *arguments: str, stdin: bytes = b"", environment: Mapping[str, str] | None = None
) -> bytes:
    """Git's output, or a `TaskError` if it fails. Never for a folder in which an agent has been."""
    try:
        done = start_git(root, *arguments, isolated=environment or {})(stdin)
    except FileNotFoundError as error:
        raise SetupError("git is not installed") from error
    if done.returncode:
        raise TaskError(f"{root}: git: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout


def commit_everything(workspace: Path, ignored: list[str]) -> None:
    """Make a repository whose one commit has the same id every time."""
    # Git would read the settings of a repository within.
    for name in reversed(names_in(workspace)):
        if os.path.basename(name).lower() == ".git":
            remove(workspace / name)
    plain = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
    plain |= {f"GIT_{role}_DATE": "2000-01-01T00:00:00Z" for role in ("AUTHOR", "COMMITTER")}
    git_for_task(workspace, "init", "-q", "--template=", "-b", "main", environment=plain)
    with (workspace / ".git/config").open("a") as config:
        config.write(f"{AUTHOR}[core]\n\tlooseCompression = 0\n[gc]\n\tauto = 0\n[maintenance]\n\tauto = false\n")
    (workspace / ".git/info").mkdir()
    (workspace / ".git/info/exclude").write_text("".join(f"{name}\n" for name in ignored), encoding="utf-8")
    # The user's own ignore and attributes files are read even with no settings. "Big" files share one pack.
    settings = (f"excludesFile={os.devnull}", f"attributesFile={os.devnull}", "bigFileThreshold=1", "compression=0")
    options = (word for setting in (*settings, "fsync=none") for word in ("-c", f"core.{setting}"))
    git_for_task(workspace, *options, "add", "-A", environment=plain)
    git_for_task(workspace, "commit", "-q", "--allow-empty", "-m", "Start", environment=plain)
