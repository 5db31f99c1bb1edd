"""Trains beside a random-reward control, and times rollouts beside TRL and the looped core beside Llama."""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch

from agentlint.base.hashing import key_of
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.training import baseline
from benchmarks.training import cores, learning, speed

SEEDS = (101, 102, 103)  # the recipes were tuned on seed 0
Call = tuple[Any, ...]  # a function and its arguments
Run = Callable[[Sequence[Call]], list[Any]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"some of {', '.join(PARTS)}; all by default")
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--workers", type=int, default=2, help="jobs at once, of one thread each")
    parser.add_argument("--keep", type=Path, help="keep finished jobs in this folder, and reuse those that it has")
    options = parser.parse_args()
    if unknown := set(options.parts) - PARTS.keys():
        parser.error(f"there is no part {unknown.pop()}")
    os.environ["OMP_NUM_THREADS"] = "1"
    result = {"seeds": options.seeds}
    with (
        tempfile.TemporaryDirectory() as scratch,
        open_journal(options.keep or Path(scratch)) as journal,
        Executor(options.workers) as executor,
    ):

        def run(calls: Sequence[Call]) -> list[Any]:
            keyed = [(key_of(function.__name__, arguments), function, arguments) for function, *arguments in calls]
            for finished in executor.map(carry_out, [job for job in keyed if job[0] not in journal]):
                (key, function, arguments), (value, seconds) = finished.job, finished.value
                journal.put(key, value)
                print(f"{function.__name__}{arguments[:2]}, {seconds:.0f} s: {str(rounded(value))[:200]}", flush=True)
            return [journal.get(key) for key, *_ in keyed]

        for name in options.parts or PARTS:
            result |= PARTS[name](run, options.seeds)
    print(json.dumps(rounded(result)))


def carry_out(job: tuple[str, Callable[..., Any], Sequence[Any]]) -> tuple[Any, float]:
    torch.set_num_threads(1)
    return speed.timed(job[1], *job[2])


def terminal(run: Run, seeds: Sequence[int]) -> dict[str, Any]:
    before = dict(zip(seeds, run([(learning.untrained_at_each_decoding, seed) for seed in seeds]), strict=True))
    calls = [(learning.trained, name, seed, before[seed]["transcripts"]) for name in learning.METHODS for seed in seeds]
    found = iter(run(calls))
    table = {name: [next(found) for _ in seeds] for name in learning.METHODS}
    for rows in table.values():
        for seed, row in zip(seeds, rows, strict=True):
            row |= baseline.gain(before[seed], row)
    print("\nOne-turn tasks, held out by their nouns alone: training saw the same sentences.")
    untrained = {key: [row[key] for row in before.values() if key in row] for key in baseline.DESCRIPTIONS}
    for key, values in untrained.items():
        print(f"untrained, {baseline.DESCRIPTIONS[key]:<38}{shown(values) if values else 'not tried'}")
    untrained["observation_nats"] = [row["observation_nats"] for row in before.values() if "observation_nats" in row]
    result: dict[str, Any] = {"untrained": untrained, "held_out_by": "nouns", "turns": 1}
    keys = ("success", baseline.GAIN, "observation_nats")
    print(f"\n{'trained':<16}" + "".join(f"{key:<26}" for key in keys))
    for name, rows in table.items():
        result[name] = {key: [row[key] for row in rows] for key in keys if key in rows[0]}
        print(f"{name:<16}" + "".join(f"{shown(values):<26}" for values in result[name].values()))
    control = summarised(f"random_reward_{baseline.GAIN}", result["random_reward"][baseline.GAIN])
    return summarised(baseline.GAIN, result["echo"][baseline.GAIN]) | control | result


def timings(run: Run, seeds: Sequence[int]) -> dict[str, Any]:
    rates, overheads, decoding = run(
        [(speed.rollout_rates, seeds[0]), (speed.echo_overheads, seeds[0]), (cores.decode_ratios,)]
    )
    return {
        **summarised("rollout_speedup", [ours / theirs for ours, theirs in rates], median),
        "rollout_tokens_per_second": dict(zip(("ours", "trl"), map(median, zip(*rates, strict=True)), strict=True)),
        **summarised("echo_overhead", [step for step, _ in overheads], median),
        **summarised("echo_overhead_of_update_alone", [update for _, update in overheads], median),
        **summarised("looped_decode_ratio", decoding, median),
    }


def depth(run: Run, seeds: Sequence[int]) -> dict[str, Any]:
    return {"depth_task": by_key(run([(cores.depth_task, name, seed) for name in cores.VARIANTS for seed in seeds]))}


def screens(run: Run, seeds: Sequence[int]) -> dict[str, Any]:
    steps, *clicking = run([(learning.smolvlm, seeds[0]), *((learning.pixels, seed) for seed in seeds)])
    grpo = {key: by_key(steps)[key] for key in ("success", "grad_norm")}
    return {"pixel_success": by_key(clicking), "smolvlm_grpo_steps": grpo}


def by_key(rows: Sequence[dict[str, float]]) -> dict[str, list[float]]:
    columns = defaultdict(list)
    for key, value in (item for row in rows for item in row.items()):
        columns[key].append(value)
    return columns


def summarised(name: str, values: Sequence[float], middle: Callable[[Any], float] = fmean) -> dict[str, Any]:
    return {name: middle(values), f"{name}_range": [min(values), max(values)]}


def shown(values: Sequence[float]) -> str:
    return f"{fmean(values):.2f} ({min(values):.2f} to {max(values):.2f})"


def rounded(value: Any) -> Any:
    return json.loads(json.dumps(value), parse_float=lambda text: round(float(text), 3))


PARTS = {"terminal": terminal, "timings": timings, "depth": depth, "screens": screens}

if __name__ == "__main__":
    main()
