"""Checks for what an environment needs, with the command that installs what is missing."""

import shlex
import shutil
import subprocess
import warnings
from collections.abc import Mapping
from functools import cache

from agentlint.gym_env.errors import SetupError

SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin"


def require_programs(packages: Mapping[str, str]) -> None:
    """Raise `SetupError` unless each program is in a system folder: a sandbox sees no others.

    `packages` maps programs to their Debian packages.
    """
    if missing := [program for program in packages if not shutil.which(program, path=SYSTEM_PATH)]:
        command = shlex.join(["sudo", "apt-get", "install", *(packages[program] for program in missing)])
        raise SetupError(f"{', '.join(missing)} not found in {SYSTEM_PATH}: {command}")


@cache
def recommend_font(character: str, package: str) -> None:
    """Warn, once, if no system font has `character`."""
    query = ["fc-list", "--quiet", f":charset={ord(character):x}"]
    if subprocess.run(query, env={"PATH": SYSTEM_PATH, "HOME": "/nonexistent"}, check=False).returncode:
        warnings.warn(f"no font has {character!r}, so it shows as a box: sudo apt-get install {package}", stacklevel=2)
