"""The program that runs one check inside the sandbox, through `sandboxes/program.py`."""

import ctypes
import json
import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

PR_SET_DUMPABLE = 4


class CheckCommand:
    """What a check's `run` gives: a finished command, which is true if it succeeded."""

    def __init__(self, command: str, folder: str) -> None:
        done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
        self.returncode = done.returncode
        self.stdout, self.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")

    def __bool__(self) -> bool:
        return self.returncode == 0


def main(request: "dict[str, Any]") -> "dict[str, str]":  # In quotes: the sandbox's Python may be older than 3.9.
    # What `run` starts is the same user's. This keeps it from this process's memory and descriptors, on Linux.
    getattr(ctypes.CDLL(None), "prctl", max)(PR_SET_DUMPABLE, 0, 0, 0, 0)
    os.chdir(request.get("read_only", "."))
    workspace, copy = Path.cwd(), os.path.expanduser("~/copy")

    def run(command: str) -> CheckCommand:
        if "read_only" not in request:
            return CheckCommand(command, str(workspace))
        if not os.path.exists(copy):  # Builds and tests write.
            shutil.copytree(workspace, copy, symlinks=True)
        return CheckCommand(command, copy)

    def read(path: str) -> str:
        return (workspace / path).read_text("utf-8-sig", "replace")

    names = {"workspace": workspace, "run": run, "read": read, "Path": Path, "re": re, "json": json, **request["names"]}
    exec(request["code"], names)
    try:
        value = names["check"]()
        if callable(value) or isinstance(value, (Path, Iterator, subprocess.CompletedProcess)):
            return {"mistake": f"it gives a {type(value).__name__}, which is always true"}
        if isinstance(value, float):
            return {"note": "" if value >= 1 else f"gave {value:g}, and needs 1"}
        return {"note": "" if value else "gave False"}
    except BaseException as error:
        return {"note": f"{type(error).__name__}: {error}"[:300]}
