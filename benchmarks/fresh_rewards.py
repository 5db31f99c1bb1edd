"""How many faulty rewards `tasks validate` catches, in a folder written by someone who has not read it.

FOLDER/faulty holds tasks that have one fault each. FOLDER/sound may hold the same tasks, under the same names, with
right rewards. A validator that refuses everything catches everything, so those are reported beside it.

Only a set's first run says anything of faults that the checker has not met. `--keep` stores that run with the set, and
`make bench-tasks` prints it for the newest set, beside what today's checker makes of it.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

from agentlint.factory.play_out import Checks
from agentlint.factory.policies.snapshots import read_files, write_changes
from agentlint.factory.task_index import TaskIndex
from agentlint.factory.validate import validate_all
from agentlint.harness.executor import Executor
from agentlint.plugin.task_set import Validity

KEPT = Path(__file__).with_name("fresh_reward_sets")
_SIDES = ("faulty", "sound")
_HEADLINE = (
    "fresh_bad_rewards_caught",
    "fresh_bad_rewards",
    "fresh_missed",
    "fresh_sound_rewards",
    "fresh_sound_refused",
)


def measure_newest(workers: int) -> dict[str, Any]:
    kept = json.loads(max(KEPT.glob("*.json"), key=lambda path: int(path.stem)).read_bytes())
    with tempfile.TemporaryDirectory() as scratch:
        write_changes({}, kept["files"], Path(scratch), Path(scratch))
        now = measure(Path(scratch), workers)
    return {**kept["first_run"], "fresh_figures_are": "the stored first run", "fresh_set_today": _headline(now)}


def keep(folder: Path, first_run: dict[str, Any]) -> None:
    files = {path: file for path, file in read_files(folder, folder / "none").items() if path.startswith(_SIDES)}
    kept = {"first_run": _headline(first_run), "files": dict(sorted(files.items()))}
    (KEPT / f"{len([*KEPT.glob('*.json')]) + 1}.json").write_text(json.dumps(kept, indent=0) + "\n", encoding="utf-8")


def _headline(run: dict[str, Any]) -> dict[str, Any]:
    return {key: run[key] for key in _HEADLINE}


def measure(folder: Path, workers: int = 1) -> dict[str, Any]:
    with Executor(workers) as executor:
        faulty, sound = (_validated(folder / side, executor) for side in _SIDES)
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
    parser.add_argument("--keep", action="store_true", help="store the set, with this as its first run")
    given = parser.parse_args()
    print(json.dumps(figures := measure(given.folder, given.workers)))
    if given.keep:
        keep(given.folder, figures)
