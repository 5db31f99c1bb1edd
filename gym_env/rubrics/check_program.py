"""Runs one check, inside the sandbox. It is passed as text to the sandbox's own Python, so it imports nothing of ours.

Standard input holds the request. The exit status is 0, and standard output holds the verdict and nothing else.
"""

import json
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path


class CheckCommand:
    """True if the command succeeded."""

    def __init__(self, command: str, folder: str) -> None:
        done = subprocess.run(command, shell=True, cwd=folder, capture_output=True, stdin=subprocess.DEVNULL)
        self.returncode = done.returncode
        self.stdout, self.stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")

    def __bool__(self) -> bool:
        return self.returncode == 0


def main() -> None:
    request = json.load(sys.stdin)
    verdict = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)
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
            result = {"mistake": f"it gives a {type(value).__name__}, which is always true"}
        elif isinstance(value, float):
            result = {"note": "" if value >= 1 else f"gave {value:g}, and needs 1"}
        else:
            result = {"note": "" if value else "gave False"}
    except BaseException as error:
        result = {"note": f"{type(error).__name__}: {error}"[:300]}
    verdict.write(json.dumps(result))
    verdict.flush()
    os._exit(0)


if __name__ == "__main__":
    print("started", flush=True)
    main()
