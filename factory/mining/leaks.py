"""Keeps the answer out of what set-up installed, which the agent can read.

An installed copy of the project is the latest, so it holds every answer.
"""

import os
import re
from collections.abc import Mapping, Sequence
from functools import cache
from pathlib import Path, PurePosixPath

from agentlint.factory.mining.history import SOURCE_FOLDERS, Tree, is_source
from agentlint.gym_env.sandboxes.files import copy_files, names_in, passes_a_link, read_plain, remove, walk
from agentlint.gym_env.terminal.definition import DIRECTORY, ProjectSetup

TELLING_LENGTH = 20  # shorter lines of code turn up anywhere
MOST_BYTES = 2**24


def added_lines(before: Tree, after: Tree) -> dict[str, set[str]]:
    """The lines that would give the answer away, by file."""
    added = {}
    for name, blob in after.items():
        if is_source(name) and blob != before.get(name):
            new = lines_of(blob.content) - (lines_of(before[name].content) if name in before else set())
            added[name] = {line for line in new if len(line) >= TELLING_LENGTH}
    return added


def copy_of_answer(added: Mapping[str, set[str]], folder: Path) -> str:
    """A file below `folder` that is named like one of the changed files, and has most of its new lines."""
    for name, lines in added.items():
        for other in _files_by_name(folder).get(PurePosixPath(name).name, []) if lines else []:
            if len(lines & lines_of(read_plain(folder / other, MOST_BYTES) or b"")) > len(lines) / 2:
                return other
    return ""


def withdraw_copies(setup: ProjectSetup, checkout: Path, tracked: Sequence[str]) -> None:
    """Replaces each installed copy of the project's code with a pointer at the workspace, as editable mode does."""
    for folder in [name for name in names_in(setup.folder) if name.endswith("/site-packages")]:
        if not passes_a_link(setup.folder, folder):
            _withdraw_packages(setup.folder / folder, setup.generated, tracked)
    by_name: dict[str, list[str]] = {}
    for name in filter(is_source, tracked):
        by_name.setdefault(os.path.basename(name), []).append(name)
    for name in names_in(setup.folder):
        file = setup.folder / name
        if _describes_project(file):
            _cut_description(file)
        elif (namesakes := by_name.get(file.name)) and len(content := read_plain(file, MOST_BYTES) or b"") > 100:
            twin = next((other for other in namesakes if read_plain(checkout / other, MOST_BYTES) == content), None)
            if twin and not file.name.startswith(("LICEN", "COPYING", "NOTICE")):
                _remove_module(file)
                file.symlink_to(f"{DIRECTORY}/{twin}")


def copies_in(site: Path, tracked: Sequence[str]) -> list[Path]:
    """The project's modules in `site`, found by name, since a dependency may have pulled in a released version."""
    copies = (site / module.name for module in _modules(tracked))
    return [path for copy in copies if copy.exists() for path in (copy, *_compiled(copy))]


def import_path(tracked: Sequence[str]) -> dict[str, str]:
    """The variable that has Python import the project from the workspace, whatever is installed."""
    folders = _folders_of(_modules(tracked))
    return {"PYTHONPATH": ":".join(folders)} if folders else {}


@cache
def _files_by_name(folder: Path) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name, *_ in walk(folder):
        found.setdefault(os.path.basename(name), []).append(name)
    return found


def lines_of(content: bytes) -> set[str]:
    return {" ".join(line.split()) for line in content.decode(errors="replace").splitlines()}


def _withdraw_packages(site: Path, generated: Path, tracked: Sequence[str]) -> None:
    installed = [module for module in _modules(tracked) if (site / module.name).exists()]
    for module in installed:
        if (copy := site / module.name).is_dir() and not copy.is_symlink():  # what its build made is needed still
            built = (name for name in names_in(copy) if name.endswith((".so", ".mo", "_version.py")))
            copy_files(copy, [name for name in built if f"{module}/{name}" not in tracked], generated / module)
        _remove_module(copy)
    if installed:
        remove(pointer := site / "_workspace.pth")
        pointer.write_text("".join(f"{folder}\n" for folder in _folders_of(installed)), encoding="utf-8")


def _modules(tracked: Sequence[str]) -> list[PurePosixPath]:
    """The project's top-level packages and modules."""
    python = (name for name in tracked if name.endswith(".py") and is_source(name))
    modules = (PurePosixPath(name.removesuffix("/__init__.py")) for name in python)
    return [module for module in modules if str(module.parent) in SOURCE_FOLDERS]


def _folders_of(modules: Sequence[PurePosixPath]) -> list[str]:
    return sorted({str(DIRECTORY / module.parent) for module in modules})


def _compiled(module: Path) -> list[Path]:
    cache = module.parent / "__pycache__"
    return [] if cache.is_symlink() else list(cache.glob(f"{module.stem}.*"))


def _remove_module(module: Path) -> None:
    for path in (module, *_compiled(module)):
        remove(path)


def _describes_project(file: Path) -> bool:
    if file.name not in ("METADATA", "RECORD", "PKG-INFO", "SOURCES.txt"):
        return False
    origin = read_plain(file.parent / "direct_url.json", MOST_BYTES) or b""
    return file.parent.suffix == ".egg-info" or f"file://{DIRECTORY}".encode() in origin


def _cut_description(file: Path) -> None:
    """The latest README and the list of files tell of work that is yet to be done."""
    content = read_plain(file, MOST_BYTES)
    if content is not None:
        headers = re.split(rb"\r?\n\r?\n", content, maxsplit=1)[0] + b"\n"
        file.unlink()  # it may be a hard link into a cache
        file.write_bytes(headers if file.name in ("METADATA", "PKG-INFO") else b"")
