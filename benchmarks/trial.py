"""Checks the trial's statistics by simulation and its checks by scripted agents, and times the agent loop."""

import argparse
import json
import sys
from pathlib import Path

from benchmarks.trials import misconduct, simulation, speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="simulated for each figure")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--tasks", type=int, default=8, help="in each scripted agent's trial; 0 leaves those out")
    parser.add_argument("--rounds", type=int, default=7, help="timed runs of each agent; 0 leaves the timing out")
    parser.add_argument("--peer", type=Path, default=Path(sys.prefix) / "mini-swe-agent", help="where to install it")
    options = parser.parse_args()
    result = simulation.measure(options.trials, options.seed)
    if options.tasks:
        result |= misconduct.measure(options.tasks)
    if options.rounds:
        result |= speed.measure(speed.install_peer(options.peer.resolve()), options.rounds)
    print(json.dumps(result))


if __name__ == "__main__":
    main()
