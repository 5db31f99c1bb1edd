"""The desktop's figures for real programs: every solution, settled steps, resets and memory."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from statistics import mean
from typing import Any

import numpy as np

from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.task_set import select
from agentlint.plugin.errors import AgentlintError
from benchmarks._desktop_peers import ProcessPerAction

OSWORLD_PAUSE = 2
OSWORLD_MIB = 4096
RECHECK_SECONDS = 0.2
# A quick model's time to choose an action.
THINKING_SECONDS = 1
PATIENT: dict[str, Any] = {"timeout": 120, "settle_timeout": 30}
Figures = dict[str, Any]


def by_program(names: Iterable[str]) -> dict[str, list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[name.partition("/")[0]].append(name)
    return groups


def seconds(call: Callable[..., Any], *arguments: Any) -> tuple[float, Any]:
    started = time.perf_counter()
    result = call(*arguments)
    return time.perf_counter() - started, result


def shortfalls(env: DesktopEnv) -> str:
    explain = getattr(env.task.reward, "shortfalls", lambda *_: [])
    return "; ".join(explain(env.app_state.initial, env.app_state.current()))


def solutions(patterns: Sequence[str], seeds: Sequence[int], every: int) -> Figures:
    """Plays each solution, timing its steps and looking again after each. The peer takes a step after each episode."""
    times: dict[str, list[float]] = defaultdict(list)
    peer_times, failed, stale = [], [], 0
    jobs = [(name, seed) for seed in seeds for name in list(select(patterns))[::every]]
    with (
        closing(DesktopEnv(spare=False, **PATIENT)) as env,
        closing(ProcessPerAction(env.size, [(80, 140), (80, 172)])) as peer,
    ):
        for name, seed in jobs:
            reward, why = 0.0, ""
            try:
                env.reset(seed=seed, options={"task": name})
                for action in env.solution():
                    took, (observation, reward, terminated, truncated, info) = seconds(env.step, action)
                    if terminated or truncated:
                        why = info["fault"] or (shortfalls(env) if reward < 1 else "")
                        break
                    times[name.partition("/")[0]].append(took)
                    later = env.step({"type": "wait", "seconds": RECHECK_SECONDS})[0]
                    if not np.array_equal(observation["screenshot"], later["screenshot"]):
                        stale += 1
                        print(f"stale after {action} in {name}, seed {seed}", flush=True)
            except AgentlintError as error:
                why = str(error)
            print(f"{name}, seed {seed}: {reward:g} {why}", flush=True)
            failed += [f"{name}@{seed}"] * (reward < 1)
            peer_times.append(seconds(peer.step)[0] + OSWORLD_PAUSE)
    steps = [took for group in times.values() for took in group]
    return {
        "native_solved": f"{len(jobs) - len(failed)} of {len(jobs)}",
        "native_failed": failed,
        "native_vs_fixed_sleep": round(mean(peer_times) / mean(steps), 2),
        "native_steps_per_s": round(1 / mean(steps), 2),
        "fixed_sleep_steps_per_s": round(1 / mean(peer_times), 2),
        "native_step_ms": {program: round(1000 * mean(group)) for program, group in times.items()},
        "native_stale_per_1000": round(1000 * stale / len(steps), 1),
        "native_steps": len(steps),
    }


def episode(env: DesktopEnv, thinking: float) -> None:
    for action in env.solution():
        time.sleep(thinking)
        env.step(action)


def resets(patterns: Sequence[str], episodes: int, mebibytes: Callable[[], float]) -> Figures:
    """Loops of `reset()` and a solution. Cold is the programs' own start, on a desktop that is already running.

    The spare is started by `prepare`, as `reset` would, so that the cold start and the lone desktop can come first.
    """
    cold, memory = {}, {}
    waits: dict[float, dict[str, list[float]]] = {THINKING_SECONDS: defaultdict(list), 0: defaultdict(list)}
    for program, names in by_program(select(patterns)).items():
        before = mebibytes()
        with closing(DesktopEnv(names, spare=False, **PATIENT)) as env:
            env.reset(seed=0)
            cold[program] = seconds(env.app_state.set_current, env.task.state)[0]
            memory[program] = {"alone": round(mebibytes() - before)}
            for thinking, measured in [*waits.items()] * episodes:
                env.prepare()
                episode(env, thinking)
                if "with_spare" not in memory[program]:
                    memory[program]["with_spare"] = round(mebibytes() - before)
                measured[program].append(seconds(env.reset)[0])
        print(program, cold[program], [measured[program] for measured in waits.values()], memory[program], flush=True)
    usual, hurried = ({program: mean(taken) for program, taken in measured.items()} for measured in waits.values())
    return {
        "native_reset_vs_cold": round(sum(cold.values()) / sum(usual.values()), 1),
        "native_reset_vs_cold_without_thinking": round(sum(cold.values()) / sum(hurried.values()), 1),
        "native_cold_s": {program: round(took, 2) for program, took in cold.items()},
        "native_reset_s": {program: round(took, 2) for program, took in usual.items()},
        "native_mib": memory,
        "osworld_mib": OSWORLD_MIB,
    }
