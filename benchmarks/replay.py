"""Plants deviations and identifiers, runs the real `agentlint replay`, and compares its figures with the truth.

The model is scripted, so this tests the pipeline and the estimator. It says nothing of how well a replay predicts.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from pathlib import Path

from benchmarks import _planted

PROGRAM = str(Path(sys.executable).with_name("agentlint"))
RATES = (0.001, 0.003, 0.01, 0.02, 0.04, 0.1)
RATIO = 2  # of the candidate's rates to the baseline's


def write_logs(path, numbers):
    with path.open("w") as file:
        for number in numbers:
            print(json.dumps(_planted.conversation(number), ensure_ascii=False), file=file)


def replay(site, numbers, rates, *flags):
    """Gives the result, and the process's resource usage."""
    folder = Path(tempfile.mkdtemp(dir=site))
    (folder / "agentlint.toml").touch()
    write_logs(folder / "logs.jsonl", numbers)
    models = [f"planted:{json.dumps({name: rate / by for name, rate in rates.items()})}" for by in (1, RATIO)]
    # A plugin's model counts as hosted. This one never waits, so more threads would gain nothing.
    command = [PROGRAM, "replay", "logs.jsonl", "--model", models[0], "--baseline", models[1], "--send-names", "-j1"]
    paths = os.pathsep.join([str(site), str(Path(__file__).parents[1])])
    environment = os.environ | {"PYTHONPATH": paths, "LEAKS": str(site / "leaks")}
    quiet = dict.fromkeys(("stdin", "stdout"), subprocess.DEVNULL)
    with (folder / "errors").open("w") as errors:
        process = subprocess.Popen([*command, *flags], cwd=folder, env=environment, stderr=errors, **quiet)
        _, status, usage = os.wait4(process.pid, 0)
    result = folder / ".agentlint/replay/result.json"
    if os.waitstatus_to_exitcode(status) not in (0, 1) or not result.exists():  # the candidate is worse, and may fail
        sys.exit((folder / "errors").read_text())
    return json.loads(result.read_text()), usage


def covers(interval, truth):
    return interval["low"] <= truth and (interval["high"] is None or truth <= interval["high"])


def estimation(folder, rounds, size):
    """Each round gives each classifier another of the rates, and new conversations."""
    errors, naive, covered, ratios = {rate: [] for rate in RATES}, [], [], []

    def play(round_):
        rates = {name: RATES[(at + round_) % len(RATES)] for at, name in enumerate(_planted.DEVIATIONS)}
        numbers = sorted({*_planted.EXAMPLES_FROM, *range(round_ * size, (round_ + 1) * size)})
        return rates, replay(folder, numbers, rates, "--turns", "all", "--seed", str(round_))[0]

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        played = list(pool.map(play, range(rounds)))
    for rates, result in played:
        for name, rate in rates.items():
            found, truth = result["deviations"][name], rate * 100_000
            errors[rate].append(error_of(found["candidate"]["value"], truth))
            naive.append(error_of(found["baseline"]["value"], truth))
            covered += [covers(found["candidate"], truth), covers(found["baseline"], truth / RATIO)]
            ratios.append(covers(found["ratio"], RATIO))
    return {
        "median_multiplicative_error": round(statistics.median(chain(*errors.values())), 3),
        "median_error_by_rate": {str(rate): round(statistics.median(found), 3) for rate, found in errors.items()},
        "median_error_of_the_baselines_rate": round(statistics.median(naive), 3),
        "interval_coverage": round(statistics.mean(covered), 3),
        "failed_by_the_verdict": sum(result["verdict"]["finding"] == "worse" for _, result in played),
        "intervals": len(covered),
        "ratio_coverage": round(statistics.mean(ratios), 3),
    }


def error_of(estimate, truth):
    # An estimate of zero is infinitely wrong, and JSON has no infinity.
    return max(estimate / truth, truth / estimate) if estimate else 1e9


def scale(folder, size):
    rates = dict(zip(_planted.DEVIATIONS, RATES, strict=True))
    small, large = (replay(folder, range(count), rates)[1] for count in (size // 10, size))
    seconds = [usage.ru_utime + usage.ru_stime for usage in (small, large)]
    return {
        "conversations": size,
        "peak_mb": round(large.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)),
        "cpu_seconds": round(seconds[1], 1),
        "time_over_a_tenth": round(seconds[1] / seconds[0], 1),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rounds", type=int, default=6)
    parser.add_argument("--size", type=int, default=2500, help="conversations in a round")
    parser.add_argument("--scale", type=int, default=10_000, help="conversations for memory and time")
    options = parser.parse_args()
    # The search for leaks must find every identifier in a conversation that was not de-identified.
    for number in range(30):
        raw = json.dumps(_planted.conversation(number), ensure_ascii=False)
        assert len(_planted.leaks_in(raw, [number])) == len(_planted.identifiers(number))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "planted-1.dist-info").mkdir()
        (folder / "planted-1.dist-info/METADATA").write_text("Name: planted\nVersion: 1\n")
        (folder / "planted-1.dist-info/entry_points.txt").write_text(f"[agentlint]\nplanted = {_planted.__name__}\n")
        (folder / "leaks").touch()
        figures = estimation(folder, options.rounds, options.size) | scale(folder, options.scale)
        leaked = set((folder / "leaks").read_text().splitlines())
    planted = max(options.rounds * options.size, options.scale) * len(_planted.identifiers(0))
    print(json.dumps(figures | {"planted_identifiers": planted, "leaked_identifiers": len(leaked)}))


if __name__ == "__main__":
    main()
