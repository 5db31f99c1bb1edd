"""What set-up borrows from this machine: its Python, and how it reaches package indexes."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.bwrap import HOME

ABOUT_PYTHON = """import json, os, site, sys
program = os.path.realpath(getattr(sys, "_base_executable", sys.executable))
packages = site.getsitepackages([sys.base_prefix]), site.getsitepackages()
print(json.dumps([program, os.path.realpath(sys.base_prefix), sys.prefix, *packages]))"""
INDEX_VARIABLE = re.compile(
    r"(?!\w{100})(PIP|UV)_(\w*INDEX\w*|FIND_LINKS|TRUSTED_HOST|\w*CERT|\w*TIMEOUT|\w*CONSTRAINT|PROXY|CONFIG_FILE|NATIVE_TLS)"
    r"|NPM_CONFIG_(REGISTRY|CAFILE)|(HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE"
    r"|NODE_EXTRA_CA_CERTS|GO(PROXY|PRIVATE|SUMDB)",
    re.IGNORECASE,
)
SYSTEM_SETTINGS = ("/etc/pip.conf", "/etc/xdg/pip/pip.conf", "/etc/uv/uv.toml")
USER_SETTINGS = (".config/pip/pip.conf", ".pip/pip.conf", ".config/uv/uv.toml", ".npmrc")
_PATH = re.compile(r"""(?:^|[\s="']|file://)(/[^\s"',]+)""")


class Python(NamedTuple):
    program: str  # outside any virtual environment
    base: Path
    prefix: Path  # the virtual environment, if it is in one
    base_packages: tuple[Path, ...]
    packages: tuple[Path, ...]


def find_python(name: str | None) -> Python:
    program = shutil.which(name or "python3") or (None if name else sys.executable)
    if not program:
        raise SetupError(f"--python: {name} is not a program")
    asked = subprocess.run([program, "-I", "-c", ABOUT_PYTHON], capture_output=True, text=True, check=False)
    try:
        real, base, prefix, *packages = json.loads(asked.stdout)
    except ValueError as error:
        raise SetupError(f"{program}: does not run as Python 3: {asked.stderr.strip()[-300:]}") from error
    sites = (tuple(Path(folder).resolve() for folder in each if os.path.isdir(folder)) for each in packages)
    return Python(real, Path(base), Path(prefix).resolve(), *sites)


def index_settings() -> tuple[dict[str, str], dict[str, Path]]:
    """Variables, and files by their path inside. They can hold passwords, so only set-up sees them."""
    variables = {name: value for name, value in os.environ.items() if INDEX_VARIABLE.fullmatch(name)}
    files = {name: Path(name) for name in SYSTEM_SETTINGS} | {
        f"{HOME}/{name}": Path.home() / name for name in USER_SETTINGS
    }
    files = {inside: file for inside, file in files.items() if file.is_file()}
    lines = [line for file in files.values() for line in file.read_text(errors="replace").splitlines()]
    relevant = [line for line in lines if re.match(r"\s|(?>.*?(cert|cafile|links|index|url|constraint)).*=", line)]
    named = (Path(path) for text in (*variables.values(), *relevant) for path in _PATH.findall(text))
    # A mirror on disk keeps its files beside its pages.
    paths = (path.parent if path.name == "simple" else path for path in named)
    narrow = (path for path in paths if len(path.parts) > 2 and not Path.home().is_relative_to(path))
    return variables, files | {str(path): path for path in narrow if os.path.exists(path)}
