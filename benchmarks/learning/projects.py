"""Scores and times regeneration on public projects' logs, against the lessons that a reader found in them."""

import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path

COMMAND = (sys.executable, "-m", "agentlint.cli")
SESSIONS = 100


def score(scorer: Path, projects: Path, mirrors: Path) -> dict:
    """The scorer lays each project out without its guidance, imports its logs and regenerates."""
    options = ("--projects", projects, "--mirrors", mirrors, "--command", shlex.join(COMMAND))
    done = subprocess.run(
        [sys.executable, scorer, "score", "-v", *options], stdout=subprocess.PIPE, text=True, check=True
    )
    *lines, figures = done.stdout.splitlines()
    print(*lines, sep="\n")
    return json.loads(figures)


def speed(scorer: Path, projects: Path, mirrors: Path, scratch: Path) -> dict:
    """Seconds, by the clock and the processor, to import and regenerate each project's first hundred logs."""
    scratch.mkdir()
    subprocess.run(
        [sys.executable, scorer, "layout", scratch, "--projects", projects, "--mirrors", mirrors], check=True
    )
    environment = {"PATH": os.environ["PATH"], "HOME": str(scratch / "home"), "LANG": "C.UTF-8"}
    taken = {}
    for logs in sorted(scratch.glob("*.logs")):
        paths = sorted(logs.iterdir())[:SESSIONS]
        start, spent = time.perf_counter(), sum(os.times()[2:4])
        for arguments in (("runs", "import", *paths), ("regenerate",)):
            options = {"cwd": logs.with_suffix(""), "env": environment, "stdin": subprocess.DEVNULL}
            subprocess.run([*COMMAND, *arguments], stdout=subprocess.DEVNULL, check=True, **options)
        seconds, spent = round(time.perf_counter() - start, 2), round(sum(os.times()[2:4]) - spent, 2)
        taken[logs.stem] = {"logs": len(paths), "seconds": seconds, "processor_seconds": spent}
        shutil.rmtree(logs)
    return {
        "slowest_seconds_per_100": max(one["seconds"] * SESSIONS / one["logs"] for one in taken.values()),
        "seconds": taken,
    }
