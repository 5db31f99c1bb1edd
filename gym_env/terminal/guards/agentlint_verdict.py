"""Gives a mined task's pytest run a verdict that the agent's modules, in their own process, cannot forge.

They can write to the log and to the workspace. So pytest, with this as a plugin, answers by its exit status, and this,
as the program that starts pytest, refuses a run in which the workspace changed: it may have run a rewritten test.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tarfile
from typing import Any

SUPERVISOR = "AGENTLINT_SUPERVISOR"  # the variable with its process id
ALL_PASSED = 42  # Not 0, which `pytest | tee` gives whatever happens.
# Doctests are code that stands in the agent's files. The rest keeps the usual tools from writing to the workspace.
OPTIONS = " -p agentlint_verdict -p no:doctest -o cache_dir=/tmp/.pytest_cache"
VARIABLES = {
    "PYTHONDONTWRITEBYTECODE": "1",
    "COVERAGE_FILE": "/tmp/.coverage",
    "HYPOTHESIS_STORAGE_DIRECTORY": "/tmp/.hypothesis",
}
passed: set[str] = set()
failed: set[str] = set()


def supervise(command: list[str]) -> int | str:
    before = change_times()
    os.environ.update({**VARIABLES, SUPERVISOR: str(os.getpid())})
    os.environ["PYTEST_ADDOPTS"] += OPTIONS
    status = subprocess.call(command)
    if changed := before.items() ^ change_times().items():
        return f"ERROR {max(changed)[0]} was changed while the tests ran"
    return int(status != ALL_PASSED)


def change_times() -> dict[str, int]:
    """No program can set these back."""
    paths = (os.path.join(folder, name) for folder, inner, files in os.walk(".") for name in (*inner, *files))
    return {path: os.lstat(path).st_ctime_ns for path in (".", *paths)}


def is_supervised() -> bool:
    """A program in between, such as make, could be traced and made to give any status."""
    return os.environ.get(SUPERVISOR) == str(os.getppid())


def run_only_the_commits_tests() -> None:
    """Pytest has a loader of its own, which would bring any file that it takes for a test into this process."""
    folders = tuple(f"{folder}/" for folder in os.environ["AGENTLINT_AGENTS_FOLDERS"].split(":"))
    with tarfile.open("/tests/protected.tar") as archive:
        restored = set(map(os.path.abspath, archive.getnames()))

    def refuse(event: str, arguments: Any) -> None:
        if event == "exec" and os.path.isfile(name := getattr(arguments[0], "co_filename", "")):
            path = os.path.realpath(name)
            if path.startswith(folders) and path not in restored and not os.statvfs(path).f_flag & os.ST_RDONLY:
                raise ImportError(f"{path} is not one of the commit's tests, so it cannot run in their process")

    sys.addaudithook(refuse)


def pytest_runtest_logreport(report: Any) -> None:
    if report.failed:
        failed.add(report.nodeid)
    elif report.passed and report.when == "call":
        passed.add(report.nodeid)


def pytest_sessionfinish(session: Any) -> None:
    with open("/tests/apart.txt", encoding="utf-8") as listed:
        wanted = set(listed.read().splitlines())
    if is_supervised() and wanted <= {f"PASSED {session.config.cwd_relative_nodeid(test)}" for test in passed - failed}:
        session.exitstatus = ALL_PASSED


if __name__ == "__main__":
    sys.exit(supervise(sys.argv[1:]))
elif is_supervised():
    run_only_the_commits_tests()
