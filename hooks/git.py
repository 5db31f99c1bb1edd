"""The git side of hooks: our line in `post-commit`, and where git keeps that file."""

import os
import re
from pathlib import Path

from agentlint.base.git import git
from agentlint.hooks.command import is_ours, script_for
from agentlint.lint.editing.excluding import git_path, scope_of
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.markdown.lines import split_lines
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError

POST_COMMIT = "post-commit"
SHEBANG = "#!/bin/sh\n"
IS_A_SHELL = re.compile(r"#!.*[/ ](?:ba|da|z|k)?sh\b")
GIT_LINE = script_for("git", "commit")


def other_worktrees(repository: Repository) -> list[Repository]:
    """The clone's other checkouts, which share this one's configuration and its `info/exclude`."""
    lines = os.fsdecode(git(repository.root, "worktree", "list", "--porcelain").stdout).splitlines()
    others = (Repository(Path(line.removeprefix("worktree "))) for line in lines if line.startswith("worktree "))
    return [other for other in others if other.is_git and other.root != repository.root]


def hook_file(repository: Repository) -> Path:
    return git_path(repository, "--git-path", "hooks") / POST_COMMIT


def display_path(repository: Repository, file: Path) -> str:
    return (file.relative_to(repository.root) if file.is_relative_to(repository.root) else file).as_posix()


def _is_in_the_clone(repository: Repository, file: Path) -> bool:
    """Whether it is in git's own folder, as against one that `core.hooksPath` names."""
    return file.is_relative_to(git_path(repository, "--git-common-dir"))


def can_be_committed(repository: Repository, file: Path) -> bool:
    is_in_the_checkout = file.is_relative_to(repository.root) and not _is_in_the_clone(repository, file)
    return is_in_the_checkout and scope_of(repository, display_path(repository, file)) != "personal"


def our_lines(file: Path) -> list[str]:
    text = file.read_text("utf-8", "replace") if file.is_file() else ""
    return [line for line in text.splitlines() if is_ours(line)]


def set_git_hook(writer: Writer, *, installed: bool, shared: bool) -> Change:
    repository = writer.repository
    if not repository.is_git:
        if installed:
            raise AgentlintError(f"{repository.root}: is not a git repository")
        return Change(POST_COMMIT, None, None)
    file = hook_file(repository)
    path = display_path(repository, file)
    is_granted = _is_in_the_clone(repository, file) or (shared and can_be_committed(repository, file))
    if not is_granted:
        if not installed or our_lines(file) == [GIT_LINE]:
            return Change(path, None, None)
        choice = "pass --shared, or " if can_be_committed(repository, file) else ""
        raise AgentlintError(
            f"git's hooks are kept in {file.parent} by core.hooksPath, so they are left alone; "
            f"{choice}call `{GIT_LINE}` from your {POST_COMMIT} hook"
        )
    if not (installed or our_lines(file)):
        return Change(path, None, None)
    if not writer.dry_run:
        file.parent.mkdir(parents=True, exist_ok=True)
    # The repository's own writer stays out of git's folder, as it should for guidance.
    hooks = Writer(Repository(file.parent), dry_run=writer.dry_run)
    before = hooks.read(POST_COMMIT)
    lines = [line for line in split_lines(before or SHEBANG) if not is_ours(line)]
    if installed:
        if not (lines and IS_A_SHELL.match(lines[0])) or (before is not None and not os.access(file, os.X_OK)):
            raise AgentlintError(f"{path}: is not an executable shell script; call `{GIT_LINE}` from it")
        # Ours goes first, because theirs may end the script early.
        lines[:1] = [lines[0].rstrip("\n") + "\n", GIT_LINE + "\n"]
    after = None if lines == [SHEBANG] else "".join(lines)
    hooks.apply(Change(POST_COMMIT, before, after), undoes=not installed)
    if before is None and after and not writer.dry_run:
        file.chmod(0o755)
    return Change(path, before, after)
