"""Trains beside a random-reward control, and times rollouts beside TRL and the looped core beside Llama."""

import argparse
import json
import os
import tempfile
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from statistics import fmean, median
from typing import Any

import torch

from agentlint.base.hashing import key_of
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.training import baseline
from benchmarks.training import cluster, cores, exploring, learning, speed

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
            keyed = [
                (key_of(function.__name__, repr(arguments)), function, arguments) for function, *arguments in calls
            ]
            for finished in executor.map(carry_out, [job for job in keyed if job[0] not in journal]):
                (key, function, arguments), (value, seconds) = finished.job, finished.value
                journal.put(key, value)
                print(f"{function.__name__}{arguments[:2]}, {seconds:.0f} s: {str(rounded(value))[:200]}", flush=True)
            return [journal.get(key) for key, *_ in keyed]

        parts = PARTS | {"explore": partial(explore, weights=(options.keep or Path(scratch)) / "weights")}
        for name in options.parts or parts:
            result |= parts[name](run, options.seeds)
    print(json.dumps(rounded(result)))


def carry_out(job: tuple[str, Callable[..., Any], Sequence[Any]]) -> tuple[Any, float]:
    torch.set_num_threads(1)
    return speed.timed(job[1], *job[2])


def explore(run: Run, seeds: Sequence[int], weights: Path) -> dict[str, Any]:
    """The gain is on new kinds of task in new words. Each test set has its own best decoding."""
    run([(exploring.fine_tune, seed, weights) for seed in seeds])
    rows = {"fine_tuned": run([(exploring.fine_tuned, seed, weights) for seed in seeds])}
    rows |= {name: run([(exploring.reinforced, name, seed, weights) for seed in seeds]) for name in exploring.METHODS}
    decodings = run([(exploring.untrained, name) for name in baseline.DESCRIPTIONS])
    rows = {name: [found] for name, found in zip(baseline.DESCRIPTIONS.values(), decodings, strict=True)} | rows
    table = {name: by_key([exploring.means(found) for found in row]) for name, row in rows.items()}
    best = {tests: max(table[name][tests][0] for name in baseline.DESCRIPTIONS.values()) for tests in table["echo"]}
    print(f"\n{'Success over several turns':<50}" + "".join(f"{tests:<22}" for tests in best))
    for name, row in table.items():
        label = f"untrained, {name}" if name in baseline.DESCRIPTIONS.values() else name
        print(f"{label:<50}" + "".join(f"{shown(values):<22}" for values in row.values()))

    def gain(key: str, stage: str, tests: str = "new_kinds") -> dict[str, Any]:
        return summarised(key, [success - best[tests] for success in table[stage][tests]])

    result = gain(baseline.GAIN, "echo")
    for stage in ("fine_tuned", "grpo", "random_reward"):
        result |= gain(f"{stage}_{baseline.GAIN}", stage)
    for tests in sorted(best.keys() - {"new_kinds"}):
        result |= gain(f"gain_on_{tests}", "echo", tests)
    kinds = by_key([found["new_kinds"] for found in rows["echo"]])
    return result | {"explore": table, "success_by_new_kind": {kind: fmean(values) for kind, values in kinds.items()}}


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
    result: dict[str, Any] = {"untrained": untrained}
    keys = ("success", baseline.GAIN, "observation_nats")
    print(f"\n{'trained':<16}" + "".join(f"{key:<26}" for key in keys))
    for name, rows in table.items():
        result[name] = {key: [row[key] for row in rows] for key in keys if key in rows[0]}
        print(f"{name:<16}" + "".join(f"{shown(values):<26}" for values in result[name].values()))
    return {"one_turn": result}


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


def pixels(run: Run, seeds: Sequence[int]) -> dict[str, Any]:
    return {"pixel_success": by_key(run([(learning.on_screens, "pixels.yaml", seed) for seed in seeds]))}


def vision(run: Run, seeds: Sequence[int]) -> dict[str, Any]:
    return {"smolvlm_success": by_key(run([(learning.on_screens, "smolvlm.yaml", seed) for seed in seeds]))}


def ray(run: Run, _: Sequence[int]) -> dict[str, Any]:
    return {"ray_node_killed": run([(cluster.losing_a_node,)])[0]}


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


PARTS = {part.__name__: part for part in (explore, terminal, timings, depth, pixels, vision, ray)}

if __name__ == "__main__":
    main()
