"""What dpkg knows of installed programs: whether they are there, and which files in /etc they need.

/etc can hold secrets. A sandbox gets only files that are byte for byte as Debian ships them, and so are public.
"""

import hashlib
import os
import re
import shlex
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.requirements import SYSTEM_PATH, require_programs
from agentlint.gym_env.sandboxes.bwrap import SYSTEM

STATUS = Path("/var/lib/dpkg/status")
ETC = Path("/etc")
# The base system is under every program, and its settings (PAM's, cron's, apt's) are of no use to one.
_BASE_PRIORITIES = ("required", "important")
_FIELD = re.compile(r"^(Package|Status|Priority|Depends|Recommends|Conffiles):(.*(?:\n .*)*)", re.MULTILINE)


@dataclass(frozen=True)
class _Package:
    is_base: bool
    needs: list[str]
    checksums: dict[str, str]  # of its configuration files, by path


def require(programs: Sequence[str], packages: Sequence[str]) -> None:
    """Raise `SetupError`, with one command that installs all that is missing."""
    installed = _installed()
    absent = (name for name in dict.fromkeys(packages) if name not in installed)
    # One's own build of a program stands in for its package.
    if installed and (missing := [name for name in absent if not shutil.which(name, path=SYSTEM_PATH)]):
        command = shlex.join(["sudo", "apt-get", "install", *missing])
        raise SetupError(f"this task needs {', '.join(missing)}: {command}")
    require_programs({program: Path(program).name for program in programs})


def system_files(programs: Iterable[str], packages: Iterable[str]) -> list[str]:
    """The unchanged configuration files of these programs and all that they need, as whole folders where possible."""
    installed = _installed()
    waiting, found = [*packages, *(filter(None, map(_owner, programs)) if installed else ())], {}
    while waiting:
        if (name := waiting.pop()) in installed and name not in found and not installed[name].is_base:
            found[name] = installed[name]
            waiting += installed[name].needs
    shipped = {path: checksum for package in found.values() for path, checksum in package.checksums.items()}
    wanted = {Path(path) for path, checksum in shipped.items() if _is_unchanged(Path(path), checksum)}
    tops = {ETC / path.relative_to(ETC).parts[0] for path in wanted if path.is_relative_to(ETC)}
    return [str(path) for top in sorted(tops) if str(top) not in SYSTEM for path in _cover(top, wanted)]


def _cover(path: Path, wanted: set[Path]) -> Iterator[Path]:
    """The fewest paths that show all wanted files at or below `path`, and nothing else."""
    if path in wanted:
        yield path
    elif path.is_dir() and not path.is_symlink() and os.access(path, os.R_OK | os.X_OK):
        entries = sorted(path.iterdir())
        parts = [part for entry in entries for part in _cover(entry, wanted)]
        yield from [path] if entries and parts == entries else parts


def _is_unchanged(path: Path, checksum: str) -> bool:
    try:
        return not path.is_symlink() and hashlib.md5(path.read_bytes(), usedforsecurity=False).hexdigest() == checksum
    except OSError:
        return False


@cache
def _owner(program: str) -> str:
    """The package that holds a program, or nothing."""
    if program in _installed():
        return program
    path = os.path.realpath(shutil.which(program, path=SYSTEM_PATH) or program)
    found = subprocess.run(["dpkg-query", "--search", path], capture_output=True, text=True, check=False)
    return found.stdout.partition(":")[0]


def _installed() -> dict[str, _Package]:
    """Empty on a system without dpkg."""
    return _read_status(STATUS, STATUS.stat().st_mtime_ns) if STATUS.exists() else {}


@lru_cache(1)
def _read_status(status: Path, _changed: int) -> dict[str, _Package]:
    packages = {}
    for paragraph in status.read_text(encoding="utf-8", errors="replace").split("\n\n"):
        fields = {name: value.strip() for name, value in _FIELD.findall(paragraph)}
        if fields.get("Status", "").split()[-1:] in (["installed"], ["triggers-pending"], ["triggers-awaited"]):
            needs = f"{fields.get('Depends', '')},{fields.get('Recommends', '')}"
            packages[fields["Package"]] = _Package(
                fields.get("Priority") in _BASE_PRIORITIES,
                re.findall(r"(?:^|[,|])\s*([\w.+-]+)", needs),
                dict(re.findall(r"(/.*) ([0-9a-f]{32})", fields.get("Conffiles", ""))),
            )
    return packages
