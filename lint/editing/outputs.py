"""Refuses an output path at which a command would destroy something."""

import os
import re
import stat
from pathlib import Path

from agentlint.lint.agents import INSTRUCTION_NAMES
from agentlint.lint.discovery import Guidance, kind_of
from agentlint.lint.repo.repository import OWN_FOLDER, Repository
from agentlint.lint.settings import SETTINGS_FILES, Settings
from agentlint.plugin.errors import AgentlintError

# Commands put their results in these by default, so the user may name them too.
RESULT_FOLDERS = ("replay", "tasks", "training", "trials")
GUIDANCE_NAMES = frozenset(name.casefold() for name in (*INSTRUCTION_NAMES, "SKILL.md"))
WINDOWS_DEVICE = r"(?i)(?:con|prn|aux|nul|com\d|lpt\d)(?:\..*)?"


def check_output(path: str | os.PathLike[str], repository: Repository) -> None:
    """Raise unless a command may write its result to this file or folder, which counts from the working folder."""
    if cause := _objection(Path(path), repository):
        raise AgentlintError(f"{os.fspath(path)}: {cause}; name another place for the output")


def _objection(path: Path, repository: Repository) -> str:
    if _is_special(path):
        return "is a device, a pipe or a socket"
    for spelling in (Path(os.path.abspath(path)), Path(os.path.realpath(path))):
        is_inside = spelling.is_relative_to(repository.root)
        parts = [part.casefold() for part in (spelling.relative_to(repository.root) if is_inside else spelling).parts]
        if _is_own_data(parts):
            return "is agentlint's own data"
        if ".git" in parts:
            return "is in git's own folder"
        if parts and (parts[-1] in GUIDANCE_NAMES or kind_of("/".join(parts))):
            return "is guidance that agents load"
    return _under_another_name(path, repository) if path.is_file() else ""


def _is_special(path: Path) -> bool:
    if os.name == "nt" and re.fullmatch(WINDOWS_DEVICE, path.name):
        return True
    # These lead to whatever is open, which may be a plain file.
    if os.path.abspath(path).startswith(("/dev/std", "/dev/fd/", "/proc/")):
        return True
    try:
        mode = path.stat().st_mode
    except OSError:
        return False
    return not (stat.S_ISREG(mode) or stat.S_ISDIR(mode))


def _is_own_data(parts: list[str]) -> bool:
    if OWN_FOLDER in parts:
        inside = parts[parts.index(OWN_FOLDER) + 1 :]
        return not inside or inside[0] not in RESULT_FOLDERS
    return bool(parts) and parts[-1] in SETTINGS_FILES


def _under_another_name(file: Path, repository: Repository) -> str:
    """As an imported file is guidance, or the target of a link, or a hard link."""
    own = repository.root / OWN_FOLDER
    folders = [entry for entry in own.glob("*") if entry.name not in RESULT_FOLDERS]
    if any(one.exists() and file.samefile(one) for entry in folders for one in (entry, *entry.rglob("*"))):
        return "is agentlint's own data"
    guidance = Guidance(repository, Settings())
    paths = (repository.root / path for path in {*guidance.names.values(), *guidance.paths()})
    return "is guidance that agents load" if any(one.exists() and file.samefile(one) for one in paths) else ""
