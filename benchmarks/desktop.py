"""The desktop's speed, staleness and memory at 1280x720, beside its peers. `--only` picks parts."""

import argparse
import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from statistics import mean, median
from typing import Any

import numpy as np
import psutil

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.program_tasks import GROUPS
from agentlint.gym_env.desktop.script import click
from agentlint.gym_env.desktop.task_set import DEFAULT_TASKS, select
from benchmarks import _desktop_programs as programs
from benchmarks._desktop_peers import MiniWob, ProcessPerAction
from benchmarks._desktop_programs import RECHECK_SECONDS, Figures

SIZE = (1280, 720)
# In each app, a round of clicks that ends where it began. Most redraw much of the screen.
CLICKS = {
    "mail/star": ["Starred", "Trash", "Inbox", "Compose", "Discard"],
    "chat/post": ["design", "releases", "support", "general"],
    "documents/rename": ["Plans", "Meetings", "Reports", "All documents"],
    "calendar/create": ["Next week", "Today", "Create", "Cancel"],
    "spreadsheet/sort": ["B3", "D7", "Last year", "Orders"],
    "board/move": ["Add a card", "Cancel", "Archived cards", "Close"],
}
# Without program code, whose share changes whenever another Chromium starts on the machine.
DATA = "Pss_Anon|Pss_Shmem"


def timed(call: Callable[[], Any]) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call()
    return 1000 * (time.perf_counter() - started), result


def aim(env: DesktopEnv, name: str) -> list[Action]:
    """Open an app and go once round its clicks, to find their coordinates."""
    task = replace(select(name)[name](Random(0)), solution=[click(label) for label in CLICKS[name]])
    env.reset(options={"task": task})
    actions = []
    for action in islice(env.solution(), len(CLICKS[name])):
        env.step(action)
        actions.append(action)
    return actions


def changing_steps(step: Callable[[], Any], steps: int) -> list[float]:
    """The times of the steps that changed the screen. Nearly all must."""
    times, before = [], step()
    for _ in range(steps):
        milliseconds, after = timed(step)
        if not np.array_equal(before, after):
            times.append(milliseconds)
        before = after
    assert len(times) >= 0.8 * steps, f"only {len(times)} of {steps} steps changed the screen"
    return times


def speed(rounds: int) -> Figures:
    """The three take turns, so that a change in the machine's load falls on all alike."""
    times: dict[str, list[float]] = defaultdict(list)

    def our_step(actions: Iterator[Action]) -> Any:
        observation, *_, info = env.step(next(actions))
        assert info["settled"], info
        for part, milliseconds in vars(env.latency).items():
            times[part].append(milliseconds)
        return observation["screenshot"]

    with closing(DesktopEnv(size=SIZE)) as env, closing(MiniWob()) as miniwob:
        folders = [(action["x"], action["y"]) for action in aim(env, "mail/star")[:3]]
        with closing(ProcessPerAction(SIZE, folders)) as per_action:
            for name in list(CLICKS) * rounds:
                times["ours"] += changing_steps(partial(our_step, cycle(aim(env, name))), 20)
                times["reset"] += [timed(env.reset)[0] for _ in range(3)]
                times["miniwob_reset"] += [timed(miniwob.reset)[0] for _ in range(3)]
                times["miniwob"] += changing_steps(miniwob.step, 10)
                times["per_action"] += changing_steps(per_action.step, 3)
        solving = [timed(partial(env.step, action))[0] for action in islice(solutions(env), 200)]
    return {
        "vs_miniwob": round(mean(times["miniwob"]) / mean(times["ours"]), 2),
        "vs_process_per_action": round(mean(times["per_action"]) / mean(times["ours"]), 2),
        "steps_per_s": round(1000 / mean(times["ours"]), 1),
        "miniwob_steps_per_s": round(1000 / mean(times["miniwob"]), 1),
        "process_per_action_steps_per_s": round(1000 / mean(times["per_action"]), 1),
        "solution_steps_per_s": round(1000 / mean(solving), 1),
        "latency_ms": {part: round(median(times[part]), 1) for part in ("act", "settle", "capture")},
        "reset_ms": round(median(times["reset"]), 1),
        "miniwob_reset_ms": round(median(times["miniwob_reset"]), 1),
    }


def solutions(env: DesktopEnv) -> Iterator[Action]:
    """The scripted solutions of all tasks in turn, without end and without their `done`."""
    for seed, name in zip(count(), cycle(DEFAULT_TASKS)):
        env.reset(seed=seed, options={"task": name})
        yield from (action for action in env.solution() if action["type"] != "done")


def random_actions(env: DesktopEnv) -> Iterator[Action]:
    env.action_space.seed(0)
    for seed in count():
        env.reset(seed=seed)
        samples = (env.action_space.sample() for _ in range(40))
        yield from (action for action in samples if action["type"] not in ("done", "give_up", "wait"))


def stale_frames(policy: Callable[[DesktopEnv], Iterator[Action]], steps: int, **options: Any) -> int:
    """A frame is stale if the screen looks different a while later, with no input in between."""
    stale = 0
    with closing(DesktopEnv(size=SIZE, **options)) as env:
        for action in islice(policy(env), steps):
            returned = env.step(action)[0]["screenshot"]
            later = env.step({"type": "wait", "seconds": RECHECK_SECONDS})[0]["screenshot"]
            if not np.array_equal(returned, later):
                stale += 1
                if not options:
                    print(f"stale after {action} in: {env.task.instruction}", flush=True)
    return stale


def staleness(steps: int) -> Figures:
    """The control does not wait for the app's delayed results, and shows that the check can fail."""
    stale = sum(stale_frames(policy, steps // 2) for policy in (solutions, random_actions))
    control = steps // 5
    return {
        "stale_per_1000": round(1000 * stale / steps, 1),
        "stale_per_1000_without_waiting": round(1000 * stale_frames(solutions, control, settle_timeout=0) / control, 1),
    }


def mebibytes(kinds: str = "Pss") -> float:
    """Proportional set size of this process and all below it, so that shared pages count once."""
    total = 0
    for process in [psutil.Process(), *psutil.Process().children(recursive=True)]:
        with suppress(OSError):
            usage = Path(f"/proc/{process.pid}/smaps_rollup").read_text()
            total += sum(map(int, re.findall(rf"^(?:{kinds}): +(\d+) kB", usage, re.MULTILINE)))
    return total / 1024


def episode(env: DesktopEnv, name: str) -> None:
    for action in islice(cycle(aim(env, name)), 50):
        env.step(action)


def memory(steps: int) -> Figures:
    totals = [mebibytes()]
    with ExitStack() as stack:
        for _ in range(4):
            env = stack.enter_context(closing(DesktopEnv(size=SIZE)))
            for name in CLICKS:
                episode(env, name)
            totals.append(mebibytes())
    # Garbage collection makes single readings jump, so each figure is the median of a thousand steps' readings.
    readings, baseline = [], mebibytes(DATA)
    with closing(DesktopEnv(size=SIZE)) as env:
        for name in islice(cycle(CLICKS), steps // 50):
            episode(env, name)
            readings.append(mebibytes(DATA) - baseline)
    by_thousand = [round(median(readings[start : start + 20])) for start in range(0, len(readings), 20)]
    return {
        "mib_per_desktop": round((totals[-1] - totals[1]) / 3),
        "mib_first_desktop": round(totals[1] - totals[0]),
        "data_mib_by_1000_steps": by_thousand,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts: dict[str, Callable[[], Figures]] = {
        "speed": partial(speed, 3),
        "staleness": partial(staleness, 1000),
        "memory": partial(memory, 5000),
        "programs": lambda: programs.solutions(given.tasks, given.seeds, given.every),
        "resets": lambda: programs.resets(given.tasks, given.episodes, mebibytes),
    }
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--tasks", nargs="+", default=[f"{group}/*" for group in GROUPS], help="in real programs")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0], help="on which to play each of them")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play only every Nth of them")
    parser.add_argument("--episodes", type=int, default=3, help="in each program's loop of resets")
    given = parser.parse_args()
    figures: Figures = {"load_average": {}}
    for name in given.only:
        measured = parts[name]()
        print(name, measured, flush=True)
        figures |= measured
        figures["load_average"][name] = round(os.getloadavg()[0], 2)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
