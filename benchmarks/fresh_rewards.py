"""How many faulty rewards `tasks validate` catches, in a folder written by someone who has not read it.

FOLDER/faulty holds tasks that have one fault each. FOLDER/sound may hold the same tasks, under the same names, with
right rewards. A validator that refuses everything catches everything, so those are reported beside it.
"""

import argparse
import json
from pathlib import Path
from typing import Any

from agentlint.factory.play_out import Checks
from agentlint.factory.task_index import TaskIndex
from agentlint.factory.validate import validate_all
from agentlint.harness.executor import Executor
from agentlint.plugin.task_set import Validity


def measure(folder: Path, workers: int = 1) -> dict[str, Any]:
    with Executor(workers) as executor:
        faulty, sound = (_validated(folder / side, executor) for side in ("faulty", "sound"))
    if not faulty:
        raise SystemExit(f"{folder / 'faulty'} holds no task that loads")
    caught = [name for name, found in faulty.items() if found.problems]
    # Where its sound twin is refused for the same things, it was not caught for its own fault.
    told_apart = [name for name in caught if _reasons(faulty[name]) - _reasons(sound.get(name, Validity()))]
    return {
        "fresh_bad_rewards_caught": len(told_apart) / len(faulty),
        "fresh_bad_rewards": len(faulty),
        "fresh_refused_for_any_reason": len(caught),
        "fresh_missed": [name for name in faulty if name not in told_apart],
        "fresh_sound_rewards": len(sound),
        "fresh_sound_refused": {name: found.problems for name, found in sound.items() if found.problems},
        "fresh_reasons": {name: found.problems for name, found in faulty.items()},
    }


def _validated(folder: Path, executor: Executor) -> dict[str, Validity]:
    tasks = TaskIndex().find([folder]) if folder.is_dir() else []
    if broken := [task.problem for task in tasks if task.problem]:
        raise SystemExit("A task that does not load tests no reward:\n" + "\n".join(broken))
    results = validate_all(tasks, executor, Checks())
    return {path.relative_to(folder).as_posix(): found for path, found in results.items()}


def _reasons(found: Validity) -> set[str]:
    return set(found.kinds or found.problems)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--workers", type=int, default=1)
    given = parser.parse_args()
    print(json.dumps(measure(given.folder, given.workers)))
