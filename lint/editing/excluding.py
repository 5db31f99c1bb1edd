"""Keeps a personal file out of git, by a line in `info/exclude`."""

import os
import re
from pathlib import Path
from typing import Literal

from agentlint.base.git import git
from agentlint.lint.editing.writer import Writer
from agentlint.lint.markdown.lines import split_lines
from agentlint.lint.repo.repository import Repository

# `uncommitted` is a file that git would add, and does not track yet.
Scope = Literal["personal", "shared", "uncommitted"]
NOTE = "# personal hooks, added by agentlint\n"


def scope_of(repository: Repository, path: str) -> Scope:
    if not repository.is_git:
        return "personal"
    real = repository.real_path(path)
    if git(repository.root, "--literal-pathspecs", "ls-files", "--", real).stdout:
        return "shared"
    return "personal" if git(repository.root, "check-ignore", "-q", "--", real).returncode == 0 else "uncommitted"


def git_path(repository: Repository, *question: str) -> Path:
    """The path that `git rev-parse` gives in answer."""
    answer = os.fsdecode(git(repository.root, "rev-parse", *question).stdout).rstrip("\n")
    return (repository.root / answer).resolve()


def set_excluded(repository: Repository, path: str, *, excluded: bool, note: str = NOTE) -> None:
    """Add `path` to `info/exclude`, or take it out. Only lines that stand under our note are ever taken out."""
    writer = Writer(Repository(git_path(repository, "--git-common-dir")))
    before = writer.read("info/exclude") or ""
    pattern = re.sub(r"[\\*?\[ ]", r"\\\g<0>", repository.real_path(path))
    entry = f"{note}/{pattern}\n"
    if not excluded and entry in before:
        writer.write("info/exclude", before.replace(entry, ""))
    elif excluded and entry not in before:
        ended = "".join(line if line.endswith("\n") else line + "\n" for line in split_lines(before))
        writer.write("info/exclude", ended + entry)
