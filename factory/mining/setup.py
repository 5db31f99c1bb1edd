"""Runs a project's set-up command once, with the network, and keeps what it made for every task to share.

It runs at the same paths as the tasks will, so an editable install points at each task's own workspace for free.
"""

import json
import os
import re
import shlex
import shutil
import stat
import subprocess
import sys
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from filelock import FileLock
from platformdirs import user_cache_path

from agentlint.base.hashing import key_of
from agentlint.factory.mining.leaks import copies_in, import_path, withdraw_copies
from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.sandboxes import Sandbox, SandboxLimits
from agentlint.gym_env.sandboxes.bwrap import HOME
from agentlint.gym_env.sandboxes.files import Scratch, copy_files, digest_of, names_in, remove, walk
from agentlint.gym_env.terminal.definition import DIRECTORY, ProjectSetup, TerminalTask, load_setup, save_setup
from agentlint.gym_env.terminal.session import TerminalSession
from agentlint.plugin.manager import Plugins
from agentlint.runs.privacy.redact import redact
from agentlint.runs.store.folder import make_private

VENV = f"{HOME}/venv"
LIMITS = SandboxLimits(memory_mb=16_384, processes=1024, disk_mb=32_768)
SECONDS = 3600
MANIFESTS = ("pyproject.toml", "setup.*", "*requirements*.txt", "*.lock", "package*.json", "go.mod", "Cargo.toml")
DEPENDENCIES = ("node_modules", "vendor")
BUILT = ("build", "dist", "target", "__pycache__", ".tox", ".nox", ".eggs", ".git", ".pytest_cache")
PYTEST_MODULES = ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py")
CACHES = (".cache", ".npm")
OFFLINE = {"UV_OFFLINE": "1", "UV_NO_SYNC": "1", "PIP_RETRIES": "0", "PIP_DISABLE_PIP_VERSION_CHECK": "1"}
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


class PythonInstall(NamedTuple):
    program: str  # outside any virtual environment
    base: Path
    prefix: Path  # the virtual environment, if it is in one
    base_packages: tuple[Path, ...]
    packages: tuple[Path, ...]


def find_python(name: str | None) -> PythonInstall:
    program = shutil.which(name or "python3") or (None if name else sys.executable)
    if not program:
        raise SetupError(f"--python: {name} is not a program")
    asked = subprocess.run([program, "-I", "-c", ABOUT_PYTHON], capture_output=True, text=True, check=False)
    try:
        real, base, prefix, *packages = json.loads(asked.stdout)
    except ValueError as error:
        raise SetupError(f"{program}: does not run as Python 3: {asked.stderr.strip()[-300:]}") from error
    sites = (tuple(Path(folder).resolve() for folder in each if os.path.isdir(folder)) for each in packages)
    return PythonInstall(real, Path(base), Path(prefix).resolve(), *sites)


def index_settings() -> tuple[dict[str, str], dict[str, Path]]:
    """How this machine reaches package indexes: variables, and files by their path in the sandbox.

    They can hold passwords, so only set-up sees them.
    """
    variables = {name: value for name, value in os.environ.items() if INDEX_VARIABLE.fullmatch(name)}
    files = {name: Path(name) for name in SYSTEM_SETTINGS}
    files |= {f"{HOME}/{name}": Path.home() / name for name in USER_SETTINGS}
    files = {inside: file for inside, file in files.items() if file.is_file()}
    lines = [line for file in files.values() for line in file.read_text(errors="replace").splitlines()]
    relevant = [line for line in lines if re.match(r"\s|(?>.*?(cert|cafile|links|index|url|constraint)).*=", line)]
    named = (Path(path) for text in (*variables.values(), *relevant) for path in _PATH.findall(text))
    # A mirror on disk keeps its files beside its pages.
    paths = (path.parent if path.name == "simple" else path for path in named)
    narrow = (path for path in paths if len(path.parts) > 2 and not Path.home().is_relative_to(path))
    return variables, files | {str(path): path for path in narrow if os.path.exists(path)}


@dataclass(frozen=True)
class SetupSpec:
    command: str = ""
    python: str | None = None  # by default, python3 on the PATH
    tools: tuple[Path, ...] = ()  # folders of programs outside /usr
    sandbox: str = "bubblewrap"
    image: str = ""


class _Software(NamedTuple):
    """What tasks get from this machine or the image, before any set-up."""

    python: str
    tools: list[Path]
    covered: list[Path]  # places in `tools` that may hold a later copy of the project
    environment: dict[str, str]


def set_up(root: Path, base: TerminalTask, spec: SetupSpec, folder: Path | None = None) -> ProjectSetup | None:
    """Sets up for tasks like `base`, a state of the repository at `root`. An earlier result is used again."""
    if spec.sandbox == "none":
        if spec.command:
            raise SetupError("--setup needs a sandbox. With none, commands run with what is on your PATH")
        return None
    sandbox: Sandbox = Plugins().load("sandboxes", spec.sandbox)()
    image = spec.image or sandbox.usual_image
    assert base.source
    names = names_in(base.source) if base.source_names is None else base.source_names
    python, tools, covered, environment = software = _software(spec, names, in_image=bool(image))
    for tool in tools:
        if Path.home().is_relative_to(tool) or root.is_relative_to(tool):
            raise SetupError(f"{tool}: holds your home or the repository, so no task may see it")
    manifests = [name for name in names if any(map(PurePosixPath(name).match, MANIFESTS))]
    key = key_of(root, spec.command, *software, image, digest_of(base.source, manifests))
    make_private(folder := folder or user_cache_path("agentlint") / "setups")
    folder = folder.resolve() / key[:16]
    with FileLock(f"{folder}.lock"):
        with suppress(TaskError):
            return load_setup(folder)
        remove(folder)
        try:
            for name in ("empty-folder", "generated"):
                (folder / name).mkdir(parents=True)
            (folder / "empty-file").touch()
            mounts = {str(path): "empty-folder" if path.is_dir() else "empty-file" for path in covered}
            if spec.command:
                bare = ProjectSetup(folder, {str(tool): tool for tool in tools}, environment, image)
                mounts |= _run(replace(base, setup=bare, hidden=(root,)), names, python, spec.command, sandbox)
            return save_setup(folder, mounts, tools, environment | OFFLINE, image)
        except BaseException:
            remove(folder)
            raise


def importable_names(setup: ProjectSetup | None) -> set[str]:
    """The modules that a task has from elsewhere than its workspace."""
    places = setup.mounts.values() if setup else ()
    installed = (path for place in places for path in place.glob("lib/python*/site-packages/*"))
    return {*sys.stdlib_module_names, *PYTEST_MODULES, *(path.name.partition(".")[0] for path in installed)}


def _software(spec: SetupSpec, names: Sequence[str], in_image: bool) -> _Software:
    """With a set-up command, a new virtual environment. Without, the packages that the user's Python has."""
    tools, program, covered = [tool.resolve() for tool in spec.tools], spec.python or "python3", []
    path = [str(tool / "bin" if (tool / "bin").is_dir() else tool) for tool in tools]
    if not in_image:
        python = find_python(spec.python)
        program, prefixes = python.program, [python.base] if spec.command else [python.prefix, python.base]
        for prefix in dict.fromkeys(prefixes):
            if prefix.name == ".local":  # which also holds the user's data
                tools += [prefix / "bin", prefix / "lib"]
            elif prefix != Path("/usr"):
                tools.append(prefix)
        used = () if spec.command else python.packages
        covered = [site for site in python.base_packages if site not in used]
        covered += [path for site in used for path in copies_in(site, names)]
        path += [] if spec.command else [str(python.prefix / "bin")]
    if spec.command:
        environment, path = {"VIRTUAL_ENV": VENV}, [f"{VENV}/bin", f"{HOME}/.local/bin", *path]
    else:
        environment = import_path(names)
    return _Software(program, tools, covered, environment | ({"PATH": ":".join([*path, "$PATH"])} if path else {}))


def _run(task: TerminalTask, names: Sequence[str], python: str, command: str, sandbox: Sandbox) -> dict[str, str]:
    """Runs the set-up command, and gives the mounts by their paths inside."""
    assert task.setup
    variables, settings = index_settings()
    # An image may have no Python, for a project that needs none.
    venv = f"! command -v {shlex.quote(python)} >/dev/null || {shlex.quote(python)} -m venv {VENV}"
    script = f"exec 2>&1; set -e; {venv}\n{command}"
    with Scratch() as scratch, closing(TerminalSession(task, sandbox, scratch, LIMITS)) as session:
        session.lay_out(None)
        ran = session.run_program(["bash", "-c", script], "", variables, settings, (), True, SECONDS)
        if ran.exit_code:
            cause = f"took over {SECONDS} seconds" if ran.timed_out else ran.problem or f"ended with {ran.exit_code}"
            hint = "\nPrograms outside /usr need --tools FOLDER." if ran.exit_code == 127 else ""
            ending = "\n".join(redact(ran.stdout + ran.stderr).strip().splitlines()[-30:])
            raise SetupError(f"set-up {cause}:\n{ending}{hint}")
        mounts = _keep(session, task.setup, set(names))
        withdraw_copies(task.setup, session.workspace, names)
        return mounts


def _keep(session: TerminalSession, setup: ProjectSetup, tracked: set[str]) -> dict[str, str]:
    """Folders of dependencies are mounted, small files are copied, and build products, which hold code, are dropped."""
    kept = {f"{HOME}/{path.name}": f"home/{path.name}" for path in session.home.iterdir() if _is_installed(path)}
    sources = {name: session.home / PurePosixPath(name).name for name in kept.values()}
    known = tracked | {str(parent) for name in tracked for parent in PurePosixPath(name).parents}
    generated: list[str] = []
    dealt_with: tuple[str, ...] = ()
    for name, status, *_ in walk(session.workspace, BUILT):
        if name in known or name.startswith(dealt_with) or name.endswith((".pyc", ".whl")):
            continue
        path = session.workspace / name
        if not stat.S_ISDIR(status.st_mode):
            generated.append(name)
        elif path.name in DEPENDENCIES or (path / "pyvenv.cfg").exists():
            dealt_with += (f"{name}/",)
            kept[f"{DIRECTORY}/{name}"] = f"app/{name}"
            sources[f"app/{name}"] = path
    copy_files(session.workspace, generated, setup.generated)
    for name, path in sources.items():
        (setup.folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.move(path, setup.folder / name)
    return kept


def _is_installed(path: Path) -> bool:
    """Not a cache, and not the empty mount point of a setting."""
    if path.name in CACHES or path.is_symlink():
        return False
    statuses = (status for _, status, *_ in walk(path)) if path.is_dir() else [path.stat()]
    return any(stat.S_ISREG(status.st_mode) and status.st_size for status in statuses)
