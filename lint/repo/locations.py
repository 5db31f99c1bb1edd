"""Converts between the system's paths, as users type and read them, and a repository's names for its files."""

import os
import unicodedata
from contextlib import suppress

from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError


def name_in(repository: Repository, location: str) -> str:
    """The repository's name for `location`, which need not exist: "." for the root. A link keeps its own name."""
    folder, base = (location, "") if os.path.isdir(location) else os.path.split(location)
    try:
        name = os.path.relpath(os.path.join(os.path.realpath(folder), base), repository.root).replace(os.sep, "/")
    except ValueError:  # on another drive
        name = ".."
    if name.split("/")[0] == "..":
        raise AgentlintError(f"{location}: is outside the repository at {repository.root}")
    return _as_listed(repository, name)


def from_here(location: str | os.PathLike[str]) -> str:
    """Relative to the working folder, or absolute where there is no such path, as from one drive to another."""
    try:
        return os.path.relpath(location)
    except ValueError:
        return os.path.abspath(location)


def _as_listed(repository: Repository, name: str) -> str:
    """The disks of macOS and Windows take several spellings of a name, and git lists one of them."""
    if name == "." or name in repository.files or name in repository.folders:
        return name
    wanted = _folded(name)
    for listed in (*repository.files, *repository.folders):
        if _folded(listed) == wanted:
            with suppress(OSError):
                if os.path.samestat(os.lstat(repository.root / listed), os.lstat(repository.root / name)):
                    return listed
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
