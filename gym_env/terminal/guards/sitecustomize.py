"""Starts with each Python in a verifier's sandbox, and keeps the agent's code out of those that are the verifier's.

Such a process cannot be traced. The agent's modules, when it imports them, run in another: see `agentlint_proxy.py`.
"""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False  # Importing `typing` would slow every start.
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

HERE = os.path.dirname(__file__)
FOLDERS = "AGENTLINT_AGENTS_FOLDERS"  # the variable that names them; empty if their modules are to be imported as usual
PR_SET_DUMPABLE = 4
CHECKERS = ("test", "check", "verif", "grade", "coverage")  # in the name of a script or module that judges


def is_agents(path: str, folders: list[str]) -> bool:
    """Whether a module is in the agent's folders, and is neither a test nor an installed package.

    A link must not pass its target off as a test, so the path counts both as it is spelt and where it leads.
    """
    places = (os.path.abspath(path), os.path.realpath(path))
    return lies_in(path, folders) and not all(map(is_verifiers, places))


def is_verifiers(path: str) -> bool:
    parts = path.split("/")
    stem = parts[-1].partition(".")[0]
    is_test = stem.startswith("test_") or stem.endswith("_test") or stem in ("test", "tests", "conftest")
    is_in_tests = any(part in ("test", "tests") for part in parts[2:-1])
    return is_test or is_in_tests or "site-packages" in parts


def lies_in(path: str, folders: list[str]) -> bool:
    return any(os.path.realpath(path).startswith(f"{folder}/") for folder in folders)


def runs_agents_script(folders: list[str]) -> bool:
    name = os.path.basename(sys.argv[0])
    is_checker = any(word in name for word in CHECKERS)
    return os.path.isfile(sys.argv[0]) and lies_in(sys.argv[0], folders) and not is_checker


def runs_agents_module() -> bool:
    """Whether this is `python -m` of anything but a test runner: that imports packages before it has a main module."""
    frame = sys._getframe()
    while frame.f_back:
        frame = frame.f_back
    name = frame.f_locals.get("mod_name", "") if frame.f_code.co_name == "_run_module_as_main" else ""
    return bool(name) and not any(word in name for word in CHECKERS)


def import_apart(folders: list[str]) -> None:
    from importlib import machinery

    def divert(loader: type, method: str, instead: Callable[[Any], None]) -> None:
        usual = getattr(loader, method)

        def diverted(self: Any, argument: Any) -> Any:
            is_apart = is_agents(self.path, folders) and not runs_agents_module()
            return instead(argument) if is_apart else usual(self, argument)

        setattr(loader, method, diverted)

    def stand_in(module: Any) -> None:
        if "agentlint_proxy" not in sys.modules:
            # With the agent's folders off the path, so that none of its files stands in for what the proxy imports.
            path, sys.path = (
                sys.path,
                [HERE, *(entry for entry in sys.path if not lies_in(f"{entry or '.'}/_", folders))],
            )
            try:
                __import__("agentlint_proxy")
            finally:
                sys.path = path
        sys.modules["agentlint_proxy"].stand_in(module)

    for loader in (machinery.SourceFileLoader, machinery.SourcelessFileLoader, machinery.ExtensionFileLoader):
        divert(loader, "exec_module", stand_in)
    divert(machinery.ExtensionFileLoader, "create_module", lambda spec: None)


def start() -> None:
    from importlib.machinery import PathFinder

    folders = [folder for folder in os.environ.get(FOLDERS, "").split(":") if folder]
    sys.path[:] = [entry for entry in sys.path if entry != HERE]
    if runs_agents_script(folders):
        del os.environ[FOLDERS]
    else:
        try:
            from _ctypes import call_cdeclfunction, dlopen, dlsym

            prctl = dlsym(dlopen(None), "prctl")  # type: ignore[arg-type]  # `ctypes` itself loads slowly.
            call_cdeclfunction(prctl, (PR_SET_DUMPABLE, 0, 0, 0, 0))
        except (ImportError, OSError):
            pass
        if folders:
            import_apart(folders)
    installed = [entry for entry in sys.path if not lies_in(f"{entry}/_", folders)]
    shadowed = PathFinder.find_spec("sitecustomize", installed)
    if shadowed:
        with open(str(shadowed.origin), "rb") as source:
            exec(source.read(), {"__name__": "sitecustomize", "__file__": shadowed.origin})
    if folders:
        sys.path.insert(0, HERE)  # for pytest to find `agentlint_verdict`


if __name__ == "sitecustomize":
    start()
