"""Finds an installed program, and the files that a sandbox must show for it to run."""

import os
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from agentlint.gym_env.sandboxes.bwrap import SYSTEM
from agentlint.plugin.errors import SetupError

VIRTUAL_ENVIRONMENT = ("pyvenv.cfg", "bin", "lib", "lib64")


class Installed(NamedTuple):
    """The command that starts a program, and the files that it needs."""

    command: list[str]
    files: list[Path]


def find_installed(command: Sequence[str], advice: str) -> Installed:
    """Find a command's program on PATH. A file that directly follows the program is taken for its script."""
    if not (found := shutil.which(command[0])):
        raise SetupError(f"{command[0]}: there is no such program. {advice}")
    program, rest = Path(os.path.abspath(found)), list(command[1:])
    # A script finds its package from its real path. Python, and a shell, go by the name that they were started under.
    if not program.name.startswith("python") and not (_is_system(program) and _is_system(program.resolve())):
        program = program.resolve()
    interpreter = _interpreter_of(program)
    files = [*files_of(program), *(files_of(Path(interpreter[0])) if interpreter else ())]
    if rest and os.path.isabs(rest[0]) and os.path.isfile(rest[0]):
        files += files_of(Path(rest[0]))
    return Installed([*interpreter, str(program), *rest], files)


def files_of(program: Path) -> Iterator[Path]:
    """The files that a program needs.

    Never the folder that it merely stands in: that may be a home, or the checkout with the answer.
    """
    for step in _links_from(program):
        yield step
        prefix = step.parent.parent
        if packages := [folder for folder in step.parents if folder.name == "node_modules"]:
            yield packages[-1]
        elif (prefix / "pyvenv.cfg").is_file():
            yield from (prefix / part for part in VIRTUAL_ENVIRONMENT)
            # A virtual environment may hold copies of its Python instead of links, but never the standard library.
            for line in (prefix / "pyvenv.cfg").read_text(errors="replace").splitlines():
                name, _, value = line.partition("=")
                if name.strip() == "home":
                    yield Path(value.strip()).parent / "lib"
            if step.name != "python":
                yield from _links_from(prefix / "bin" / "python")
        elif step.parent.name == "bin" and step.name.startswith(("python", "node")):
            yield prefix / "lib"


def mounts(paths: Iterable[Path], shown: Mapping[str, Path]) -> dict[str, Path]:
    """The paths to mount, each at its own place, less what the sandbox shows already. `shown` is the task's mounts."""
    tools = {outside for inside, outside in shown.items() if Path(inside) == outside}
    wanted = {path for path in paths if path.exists() and not _is_system(path)}
    wanted -= {path for path in wanted if path.is_symlink() and not tools.isdisjoint(path.parents)}  # no mount point
    return {str(path): path for path in sorted(wanted) if wanted.isdisjoint(path.parents)}


def _is_system(path: Path) -> bool:
    return any(map(path.is_relative_to, SYSTEM))


def _links_from(path: Path) -> Iterator[Path]:
    yield path
    while path.is_symlink() and path.exists():
        path = Path(os.path.normpath(path.parent.resolve() / path.readlink()))
        yield path


def _interpreter_of(program: Path) -> list[str]:
    """What a script's first line names. `env` would search the sandbox's PATH, which is not the user's."""
    with program.open("rb") as file:
        opening = file.readline(512)
    words = os.fsdecode(opening[2:]).split() if opening.startswith(b"#!") else []
    if not words or os.path.basename(words[0]) != "env":
        return words
    name, *flags = [word for word in words[1:] if word != "-S"] or ["env"]
    if not (found := shutil.which(name)):
        raise SetupError(f"{program} needs {name}, which is not on PATH")
    return [os.path.abspath(found), *flags]
