"""Processor time of `runs import` with no path, among thousands of other projects' logs.

The logs are generated. Half are Claude Code's and half are Codex's, and half of their folders are gone, so that their
logs have to be searched for traces. Needs a POSIX system.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.runs.logs import claude_records, codex_call, codex_records, jsonl, sh, user

OURS = 20
LOGS_PER_PROJECT = 10
OUTPUT = "a line of a tool's output\n" * 200


def write_log(home: Path, number: int, cwd: Path, commit: str) -> int:
    """Gives its size."""
    name = f"session-{number}"
    if number % 2:
        calls = [item for call in range(10) for item in codex_call(f"c{call}", "shell", {"command": name}, OUTPUT)]
        records = codex_records(name, calls, str(cwd), git={"commit_hash": commit})
        file = home / ".codex/sessions/2026/03" / f"{number % 28 + 1:02}" / f"rollout-{name}.jsonl"
    else:
        records = claude_records(name, [user(name), *[sh("git status", OUTPUT)] * 10], str(cwd))
        file = home / ".claude/projects" / str(cwd).replace("/", "-") / f"{name}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    return file.write_bytes(jsonl(records).encode())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--logs", type=int, default=5000)
    others = parser.parse_args().logs
    with tempfile.TemporaryDirectory() as scratch:
        home = Path(scratch).resolve()
        root = home / "code/tidepool"
        root.mkdir(parents=True)

        def run(*command: str) -> str:
            environment = {"HOME": str(home), "PATH": os.environ["PATH"]}
            return subprocess.check_output(command, cwd=root, env=environment, text=True)

        run("git", "init", "-q", "-b", "main")
        run("git", "-c", "user.name=T", "-c", "user.email=t@example.invalid", "commit", "-qm", "Start", "--allow-empty")
        head = run("git", "rev-parse", "HEAD").strip()
        size = sum(write_log(home, others + number, root, head) for number in range(OURS))
        for number in range(others):
            project = number // LOGS_PER_PROJECT
            folder = home / f"code/project-{project}"
            if project % 2:
                (folder / ".git").mkdir(parents=True, exist_ok=True)
            size += write_log(home, number, folder, f"{number + 1:x}".ljust(40, "f"))
        figures: dict[str, float] = {"other_logs": others, "megabytes": round(size / 1e6), "our_logs": OURS}
        for name in ("first_seconds", "again_seconds"):
            before = sum(os.times()[2:4])
            report = run(sys.executable, "-m", "agentlint.cli", "runs", "import", "--format", "json")
            figures |= {name: round(sum(os.times()[2:4]) - before, 2), "runs_found": json.loads(report)["runs"]}
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
