"""The verifier of a generated task. It is copied into the task's tests, so it uses the standard library alone.

Usage: score.py FINAL REWARD_FILE, where FINAL is a folder of files, or an app's state in a .json file.
"""

import json
import os
import runpy
import stat
import sys
from pathlib import Path
from typing import Any

CLUTTER = (".git", "__pycache__")
MOST_BYTES = 1 << 20


def state_of(root: Path) -> dict[str, Any]:
    """Follows no link. What is not a small, plain, readable file has a note in place of its text."""
    files = {}
    for folder, inner, names in () if root.is_symlink() else os.walk(root):
        links = [name for name in inner if os.path.islink(os.path.join(folder, name))]
        inner[:] = sorted(name for name in inner if name not in CLUTTER)
        for path in (Path(folder, name) for name in sorted(names + links)):
            status = path.lstat()
            is_plain = stat.S_ISREG(status.st_mode) and status.st_size <= MOST_BYTES and os.access(path, os.R_OK)
            text = path.read_bytes().decode(errors="replace") if is_plain else f"\0{stat.filemode(status.st_mode)}"
            files[path.relative_to(root).as_posix()] = {"text": text, "executable": bool(status.st_mode & 0o100)}
    return {"files": files}


def main(final: str, reward_file: str) -> None:
    tests = Path(__file__).parent
    Path(reward_file).parent.mkdir(parents=True, exist_ok=True)
    Path(reward_file).write_text("0\n")
    reward = runpy.run_path(str(tests / "reward.py"))["reward"]
    state = json.loads(Path(final).read_bytes()) if final.endswith(".json") else state_of(Path(final))
    score = float(reward(json.loads((tests / "initial.json").read_bytes()), state))
    Path(reward_file).write_text(f"{score}\n")


if __name__ == "__main__":
    main(*sys.argv[1:])
