"""How the time of `agentlint usage` grows with the runs, in a repository whose history grows with them.

There is one commit for each ten runs, and one change of guidance for each hundred. No other tool makes this report.
"""

import json
import os
import subprocess
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from agentlint.lint.project import project_at
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.regenerate.api import usage
from agentlint.runs.transcript import utc

SIZES = (100, 1_000, 10_000)
START = int(datetime(2026, 1, 1, tzinfo=UTC).timestamp())
RULES = "Run `make lint` before every commit.\n\nNever run `git push --force`.\n\nUse conventional commits.\n\n"
RULES += "".join(f"## Part {n}\n\nBuild it with `make part{n}`, and read docs/part{n}.md.\n\n" for n in range(20))
FILES = {f"docs/part{n}.md": "Notes.\n" for n in range(20)}
FILES |= {f".claude/skills/s{n}/SKILL.md": f"---\nname: s{n}\ndescription: Does {n}.\n---\nSo.\n" for n in range(20)}


def lay_out(root: Path, runs: int) -> None:
    stream = []
    for number in range(0, runs, 10):
        files = FILES if number == 0 else {}
        files = files | {"CLAUDE.md": f"{RULES}Edition {number // 100}.\n", "app.py": f"version = {number}\n"}
        stream.append(f"commit refs/heads/main\ncommitter A <a@example.invalid> {START + 60 * number} +0000\ndata 0\n")
        stream += (f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items())
    for command in ("init -qb main", "fast-import --quiet", "reset -q --hard"):
        subprocess.run(["git", "-C", root, *command.split()], input="".join(stream), text=True, check=True)
    with run_store(project_at(root).repository, "write") as store:
        for number in range(runs):
            store.save(Run(f"run-{number}", "claude-code", steps_of(number), started=utc(START + 60 * number + 1)))


def steps_of(number: int) -> tuple[Step, ...]:
    lines = [f"cat docs/part{number % 20}.md", *(f"pytest tests/test_{number}_{n}.py | tail" for n in range(6))]
    lines += [f"make part{number % 20}", "make lint" if number % 2 else "ls", f"git commit -m 'fix: {number}'"]
    calls = [Action("Edit", edits=("app.py",)), *(Action("Bash", command=line) for line in lines)]
    return Step("user", f"Task {number}"), *(Step("agent", "", call, Observation("3 passed", 0)) for call in calls)


def main() -> None:
    seconds = {}
    for runs in SIZES:
        with tempfile.TemporaryDirectory() as folder:
            lay_out(Path(folder), runs)
            before = sum(os.times()[:4])  # of the processor, with git's
            found = usage(folder)
            seconds[runs] = round(sum(os.times()[:4]) - before, 2)
        assert (found.runs, len(found.rules[0].runs["broken"]), len(found.changes)) == (
            runs,
            runs // 2,
            runs // 100 - 1,
        )
    print(json.dumps({"cpu_seconds": seconds}))


if __name__ == "__main__":
    main()
