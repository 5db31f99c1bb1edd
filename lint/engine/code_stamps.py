"""The sizes and times of the source files behind a cached finding, by which an edit to the code voids the cache."""

import os
import sys
from collections.abc import Iterator
from functools import cache

import pyromark

import agentlint
from agentlint.lint.engine.linter import Linter, outside_rules

Stamp = tuple[str, int, int]  # a path, its time of change and its size


def linter_stamps() -> Iterator[object]:
    """Changes with any edit to the linter, and with anything that is installed or removed beside its libraries."""
    yield sys.version, _stamp(os.path.dirname(pyromark.__path__[0]))
    for layer in ("lint", "runs", "plugin", "base"):  # all that the import contract lets a built-in rule reach
        yield sorted(_stamps_under(os.path.join(agentlint.__path__[0], layer)))


def outside_rule_stamps(linter: Linter) -> Iterator[object]:
    """Changes with the set of outside rules, and with any file, be it data, of a package that holds one."""
    targets = outside_rules(linter.plugins)
    yield targets
    modules = {target.partition(":")[0] for target in targets.values()}
    modules |= {getattr(linter.rules[name].check, "__module__", "") for name in targets}
    for root in sorted(set(map(_package_root, modules))):
        yield sorted(_stamps_under(root)) if os.path.isdir(root) else _stamp(root)


def loaded_module_stamps() -> set[Stamp]:
    """One for each module that an outside rule may have imported: all but Python's and agentlint's own."""
    own = sys.stdlib_module_names | {"agentlint"}
    files = (_file_of(name) for name in list(sys.modules) if name.partition(".")[0] not in own)
    return set(map(_first_stamp, filter(None, files)))


def are_unchanged(modules: set[Stamp]) -> bool:
    return all(_first_stamp(stamp[0]) == stamp for stamp in modules)


def _package_root(module: str) -> str:
    """The folder of the outermost package around a module, or else its file. A namespace package has neither."""
    parts = module.split(".")
    file = next(filter(None, (_file_of(".".join(parts[: end + 1])) for end in range(len(parts)))), "")
    return os.path.dirname(file) if os.path.basename(file).startswith("__init__.") else file


def _file_of(module: str) -> str:
    spec = getattr(sys.modules.get(module), "__spec__", None)
    if not (spec and spec.has_location):
        return ""
    return str(getattr(spec.loader, "archive", spec.origin))  # a module in a zip file changes with that


def _stamps_under(folder: str) -> Iterator[Stamp]:
    for entry in os.scandir(folder):
        if not entry.is_dir(follow_symlinks=False):
            yield _stamp(entry.path)
        elif entry.name != "__pycache__":
            yield from _stamps_under(entry.path)


@cache
def _first_stamp(path: str) -> Stamp:
    """A process goes on running the code that it imported, whatever becomes of the file."""
    return _stamp(path)


def _stamp(path: str) -> Stamp:
    try:
        status = os.stat(path)
    except OSError:  # as for the broken link that an editor uses as a lock
        return path, 0, 0
    return path, status.st_mtime_ns, status.st_size
