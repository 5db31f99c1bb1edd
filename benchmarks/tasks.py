"""`make bench-tasks`: how many tasks the offline factory verifies, whether they can be solved, and what it catches."""

import argparse
import json
import os
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from agentlint.factory import task_index
from agentlint.factory.batch import generate
from agentlint.factory.candidate import FactorySettings
from agentlint.factory.scenarios.catalogue import MOCK_OFFICE
from agentlint.gym_env.desktop.solver import schema_apps
from agentlint.gym_env.wording import LANGUAGES
from agentlint.harness.executor import Executor
from benchmarks import _condensing, fresh_rewards
from benchmarks.faulty_rewards import edits, files, items
from benchmarks.faulty_rewards.case import catch_rewards


def make_tasks(folder: Path, count: int, workers: int, apps: list[str]) -> dict[str, Any]:
    settings = FactorySettings(replay=True)  # A task counts as verified only once it has been played.
    started = time.perf_counter()
    with Executor(workers) as executor:
        tally = generate(folder, settings, executor, count=count, apps=apps, languages=LANGUAGES)
    seconds = time.perf_counter() - started
    tasks = task_index.TaskIndex().find([folder])
    task_index.require_readable(tasks)
    desktop = [task for task in tasks if task.environment == "Desktop-v0"]
    unsolved = [outcome.instruction for outcome in tally.dropped if outcome.stage == "rollouts"]
    return {
        "verified_tasks": len(tasks) - len(list(task_index.duplicates(tasks))),
        "skills": len({task.skill for task in tasks}),
        "tasks_by_skill": dict(Counter(task.skill for task in tasks).most_common()),
        "desktop_tasks": len(desktop),
        "task_shapes": len({task.template for task in tasks}),
        "desktop_shapes": len({task.template for task in desktop}),
        "apps": len({task.app for task in desktop}),
        "candidates": tally.candidates,
        "rejected": tally.rejected,
        "solved_when_played": 1 - len(unsolved) / (len(unsolved) + len(tally.kept)),
        "unsolved": unsolved,
        "refused": [f"{each.template}: {each.reason}" for each in tally.dropped if each.stage != "duplicate"],
        "probes_per_task": round(sum(task.probes for task in tally.kept) / len(tally.kept)),
        "tasks_per_second": round(len(tasks) / seconds, 1),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=1000)
    parser.add_argument("--out", type=Path, help="keep the tasks in this folder, so that a run can be resumed")
    parser.add_argument("--workers", type=int, default=min(8, os.cpu_count() or 1))
    usual_apps = [*schema_apps(), *MOCK_OFFICE, "terminal"]
    parser.add_argument("--apps", nargs="+", default=usual_apps, help="calc and writer, too, with LibreOffice")
    parser.add_argument("--only-tasks", action="store_true", help="leave out the figures on faulty rewards")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        made = make_tasks(given.out or Path(folder), given.tasks, given.workers, given.apps)
    if given.only_tasks:
        print(json.dumps(made))
        return
    fresh = fresh_rewards.measure_newest(given.workers)
    caught = catch_rewards([*edits.CASES, *items.CASES, *files.CASES])
    print(json.dumps(made | fresh | caught | _condensing.measure()))


if __name__ == "__main__":
    main()
