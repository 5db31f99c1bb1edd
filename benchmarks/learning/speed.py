"""How fast importing, regenerating and the hooks are, each beside a baseline from the same run."""

import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from agentlint.runs.logs.locate import logs_under
from tests.runs.logs import edit, sh, tool, write_sessions

MODULES = 300


def fastest(work: Callable[[], object], times: int = 5, pause: float = 0) -> float:
    def once() -> float:
        time.sleep(pause)
        start = time.perf_counter()
        work()
        return time.perf_counter() - start

    return min(once() for _ in range(times))


def import_speed(logs: Path) -> dict[str, float]:
    """The whole command, since a process that has imported a log remembers its texts."""
    paths = list(logs_under(logs))
    megabytes = sum(path.stat().st_size for path in paths) / 1e6

    def import_afresh() -> None:
        with tempfile.TemporaryDirectory() as folder:
            command = [sys.executable, "-m", "agentlint.cli", "runs", "import", str(logs.resolve())]
            subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)

    def parse() -> None:
        for path in paths:
            with path.open("rb") as file:
                for line in file:
                    json.loads(line)

    return {"import_mb_per_s": megabytes / fastest(import_afresh), "json_mb_per_s": megabytes / fastest(parse)}


def growth(scratch: Path) -> dict[str, float]:
    (small, _), (large, peak) = (_whole_job(scratch / str(runs), runs) for runs in (1_000, 10_000))
    return {"seconds_1000": small, "seconds_10000": large, "growth_10x": large / small, "peak_mb_10000": peak}


def hook_speed(scratch: Path) -> dict[str, float]:
    """Whole processes, in a repository with 100 lines of guidance."""
    scratch.mkdir()
    (scratch / "CLAUDE.md").write_text(
        "".join(f"- Module `m{n}` owns table {n} and its queries.\n" for n in range(100))
    )
    subprocess.run(["git", "init", "-q"], cwd=scratch, check=True)
    calls = {
        "start": ("start", {"session_id": "s"}),
        "edit_code": ("edit", {"tool_input": {"file_path": "a.py"}}),
        "edit_guidance": ("edit", {"tool_input": {"file_path": "CLAUDE.md"}, "hook_event_name": "PostToolUse"}),
        "end": ("end", {"transcript_path": "absent.jsonl"}),
    }

    def milliseconds(*arguments: str, payload: object = None) -> float:
        command, environment = [sys.executable, "-P", *arguments], {"PATH": os.environ["PATH"], "HOME": str(scratch)}
        options = {"cwd": scratch, "env": environment, "input": json.dumps(payload), "text": True}
        work = partial(subprocess.run, command, stdout=subprocess.DEVNULL, check=True, **options)
        # The pause lets the work that one hook left in the background finish before the next is timed.
        return 1000 * fastest(work, 9, pause=0.5)

    baseline = milliseconds("-c", "pass")
    hooks = {
        name: milliseconds("-m", "agentlint.hooks", "codex", event, payload=sent)
        for name, (event, sent) in calls.items()
    }
    time.sleep(3)  # the imports that `end` started are still using the folder
    return {"python_start_ms": baseline} | {f"hook_{name}_ms": taken for name, taken in hooks.items()}


def _whole_job(folder: Path, runs: int) -> tuple[float, float]:
    """Processor seconds and peak megabytes to import and regenerate generated sessions of 21 steps."""
    (folder / "src").mkdir(parents=True)
    for number in range(MODULES):
        (folder / f"src/m{number}.py").touch()
    (folder / "Makefile").write_text("lint:\n")
    logs = write_sessions(folder.with_name(f"{runs}-logs"), _session, runs)
    seconds = peak = 0.0
    for arguments in (["runs", "import", str(logs)], ["regenerate"]):
        command = [sys.executable, "-m", "agentlint.cli", *arguments]
        _, status, usage = os.wait4(subprocess.Popen(command, cwd=folder, stdout=subprocess.DEVNULL).pid, 0)
        if status:
            raise SystemExit(f"{command} failed")
        seconds += usage.ru_utime + usage.ru_stime
        peak = max(peak, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))
    if "uv run pytest" not in (folder / "AGENTS.md").read_text():
        raise SystemExit("nothing was learned from the generated sessions")
    return seconds, peak


def _session(number: int) -> list[dict]:
    events = []
    for module in random.Random(number).sample(range(MODULES), 3):
        path, test = f"src/m{module}.py", f"tests/test_m{module}.py::test_{number}"
        events += [
            tool("Grep", path, pattern=f"name_{number}"),
            tool("Read", "x = 1\n" * 100, file_path=path),
            edit(path),
        ]
        events += [sh(f"pytest {test}", "No module named 'app'", 2), sh(f"uv run pytest {test} | tail", "1 passed")]
        events += [sh(f"git diff {path}", "+x = 2\n" * 20)]
    return [*events, sh("make lint"), sh(f"git commit -am 'Change {number}'")]
