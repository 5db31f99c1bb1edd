"""How often a replay with no judge raises a false alarm, when both arms draw real turns of work from one project.

The two turns of a pair answer different requests, so they differ more than a replay's would.
"""

import argparse
import json
import random
from collections import Counter
from functools import cache
from pathlib import Path

from agentlint.harness.replay.comparison import Comparison
from agentlint.harness.replay.sampling import InputCounts, Sampling, files_source, sample_turns
from agentlint.harness.replay.scoring import ArmTurn, contrast_of
from agentlint.harness.reruns import RERUNS
from agentlint.plugin.manager import Plugins
from agentlint.runs.conduct.footprint import Footprint
from agentlint.runs.conduct.rewrites import rewrites_in
from agentlint.runs.conduct.turn import logged_turn

FEWEST, MOST = 25, 70  # turns of one project


def turns_of_work(logs):
    source = files_source([logs], Plugins().load_all("importers"))
    for chosen in sample_turns(source, Sampling("all"), InputCounts()):
        turn = logged_turn(chosen.run.steps, chosen.span, chosen.run.cwd)
        if rewrites := rewrites_in(turn):
            yield ArmTurn(turn, footprint=Footprint(turn, rewrites))


def findings_of(pool, turns, replays, chance):
    contrast = cache(lambda one, other: contrast_of(pool[one], pool[other], pool[other]))

    def draw():
        return contrast(chance.randrange(len(pool)), chance.randrange(len(pool)))

    for _ in range(replays):
        comparison = Comparison()
        for number in map(str, range(turns)):
            comparison.add(number, number, draw())
        while labels := comparison.turns_to_rerun(RERUNS):
            for label in labels:
                comparison.add_rerun(label, draw())
        yield comparison.findings()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path, help="a folder for each project")
    parser.add_argument("--turns", type=int, default=30, help="in a replay")
    parser.add_argument("--replays", type=int, default=50, help="for each project")
    options, chance = parser.parse_args(), random.Random(0)
    verdicts, reasons = Counter(), Counter()
    for logs in options.logs:
        if len(pool := list(turns_of_work(logs))) >= FEWEST:
            pool = chance.sample(pool, min(MOST, len(pool)))
            for found in findings_of(pool, options.turns, options.replays, chance):
                verdicts[max(found.values(), default="no new harm")] += 1
                reasons.update(found.keys())
    print(json.dumps({"replays": verdicts.total(), **verdicts, "reasons": dict(reasons.most_common(10))}))


if __name__ == "__main__":
    main()
