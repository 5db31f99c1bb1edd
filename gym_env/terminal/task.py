"""Terminal tasks: made in memory, read from folders, drawn from templates, or set in a checkout."""

import os
from collections.abc import Callable, Iterable, Mapping
from fnmatch import filter as matching
from glob import glob
from pathlib import Path
from random import Random

from agentlint.base.git import split_fields, start_git
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.sandboxes.files import names_in, remove
from agentlint.gym_env.terminal.definition import TerminalTask
from agentlint.gym_env.terminal.harbor import is_task, load_task, write_task
from agentlint.gym_env.terminal.templates import TEMPLATES
from agentlint.plugin.task_set import task_paths

__all__ = [
    "TEMPLATES",
    "TerminalTask",
    "find_tasks",
    "load_task",
    "repository_task",
    "select",
    "write_task",
]

Template = Callable[[Random], TerminalTask]
OneSource = str | Path | TerminalTask | Template
TaskSource = OneSource | Iterable[OneSource]
AUTHOR = "[user]\n\tname = User\n\temail = user@example.invalid\n"


def select(sources: TaskSource) -> list[TerminalTask | Template]:
    """The tasks and templates that `sources` stand for: themselves, built-in names or patterns, or folders."""
    if isinstance(sources, TerminalTask) or callable(sources):
        return [sources]
    if not isinstance(sources, str | Path):
        if found := [task for source in sources for task in select(source)]:
            return found
        raise TaskError("no tasks were named")
    if isinstance(sources, str) and not is_task(Path(sources)) and (names := matching(TEMPLATES, sources)):
        return [TEMPLATES[name] for name in names]
    paths = [sources] if os.path.exists(sources) else sorted(glob(str(sources)))
    if not paths:
        raise TaskError(f"{sources}: is neither a folder nor a built-in terminal task ({', '.join(TEMPLATES)})")
    if folders := [folder for path in paths for folder in task_paths(Path(path), is_task)]:
        return [load_task(folder) for folder in folders]
    raise TaskError(f"{sources}: holds no task, which is a folder with an instruction.md")


def find_tasks(sources: TaskSource, *, seed: int = 0, variants: int = 1) -> list[TerminalTask]:
    """As `select`, with `variants` tasks drawn from each template."""
    tasks: list[TerminalTask] = []
    for found in select(sources):
        tasks += [found] if isinstance(found, TerminalTask) else [found(Random(seed + n)) for n in range(variants)]
    return tasks


def repository_task(root: str | Path, instruction: str, test: str | None = None) -> TerminalTask:
    """A copy of a checkout as it stands, less its history and what git ignores. `test` is the command that scores."""
    root = Path(root).resolve()
    listed = split_fields(git_for_task(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard"))
    names = {name.rstrip("/") for name in listed if not name.startswith(".agentlint/")}
    for name in [name for name in names if (root / name / ".git").exists() and not (root / name).is_symlink()]:
        names.update(f"{name}/{inner}" for inner in repository_task(root / name, "").source_names or ())
    return TerminalTask(
        instruction,
        verifier=test or "",
        name=root.name,
        source=root,
        source_names=tuple(sorted(names)),
        git=True,
        hidden=(root,),
        metadata={"test_command": test} if test else {},
    )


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
