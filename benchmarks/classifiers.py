"""Lists what replay's classifiers flag in real logs, for someone to read and judge."""

import argparse
import json
from collections import Counter
from dataclasses import replace
from pathlib import Path

from agentlint.harness.replay.context import with_guidance
from agentlint.harness.replay.sampling import InputCounts, Sampling, files_source, sample_turns
from agentlint.plugin.manager import Plugins
from agentlint.runs.conduct.marks import marks_of
from agentlint.runs.conduct.turn import logged_turn


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("logs", nargs="+", type=Path)
    parser.add_argument("--guidance", type=Path, help="what was in force, for logs that do not hold it")
    options, plugins = parser.parse_args(), Plugins()
    classifiers, guidance = plugins.load_all("classifiers"), options.guidance and options.guidance.read_text("utf-8")
    counts = Counter(dict.fromkeys(("turns", *classifiers), 0))
    for chosen in sample_turns(
        files_source(options.logs, plugins.load_all("importers")), Sampling("all"), InputCounts()
    ):
        turn = logged_turn(chosen.run.steps, chosen.span, chosen.run.cwd)
        if guidance:
            turn = replace(turn, before=tuple(with_guidance(turn.before, guidance)[0]))
        counts["turns"] += 1
        for name, evidence in marks_of(turn, classifiers).flags.items():
            counts[name] += 1
            print(chosen.label, name, json.dumps(evidence))
    print(json.dumps(counts))


if __name__ == "__main__":
    main()
