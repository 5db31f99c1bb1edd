"""Checks the importers against raw logs, and learned lines against runs that they were not learned from."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.evidence.trace import trace_of
from benchmarks.learning import raw_counts, speed
from benchmarks.learning.held_out import folds
from benchmarks.learning.samples import imported, stand_in

VERIFIED = ("mini-swe-agent", "openai-chat")  # their outcomes are SWE-bench verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, default=Path("../shared/runs"), help="holds FORMAT/PROJECT/logs")
    parser.add_argument("--no-timing", action="store_true", help="leave out speed and growth")
    options = parser.parse_args()
    sets = sorted(logs.parent for logs in options.samples.glob("*/*/logs"))
    if not sets:
        parser.error(f"no FORMAT/PROJECT/logs under {options.samples}; name a folder with ARGS='--samples FOLDER'")
    labelled = [folder for folder in sets if (folder / "outcomes.csv").exists()]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        result = check_imports(sets, scratch) | hold_out(labelled, scratch) | confusion(labelled, scratch)
        if not options.no_timing:
            largest = max(sets, key=lambda folder: sum(log.stat().st_size for log in folder.glob("logs/*.jsonl")))
            result |= speed.import_speed(largest / "logs") | speed.hook_speed(scratch / "hooks") | speed.growth(scratch)
    print(json.dumps({key: round(value, 2) if isinstance(value, float) else value for key, value in result.items()}))


def check_imports(sets: list[Path], scratch: Path) -> dict:
    runs = calls = mismatches = 0
    for folder in sets:
        found = imported(folder / "logs", scratch)
        ours, raw = raw_counts.in_runs(found), raw_counts.in_files(folder / "logs", folder.parent.name)
        runs, calls, mismatches = runs + len(found), calls + ours[0], mismatches + (ours != raw)
        verdict = "as in the raw files" if ours == raw else f"but the raw files have {raw[0]} and {dict(raw[1])}"
        name = f"{folder.parent.name}/{folder.name}"
        print(f"{name}: {len(found)} runs, {ours[0]} calls, failures {dict(ours[1])}, {verdict}")
    return {"runs_imported": runs, "calls_imported": calls, "sets_unlike_raw_files": mismatches}


def hold_out(sets: list[Path], scratch: Path) -> dict:
    totals, useful = Counter[str](), {}
    for folder in sets:
        runs = imported(folder / "logs", scratch, folder / "outcomes.csv")
        repository = stand_in(runs, scratch / folder.name)
        halves = list(folds([trace_of(run, repository) for run in runs], Checkout(repository)))
        useful[folder.name] = [sum(half.lines.values()) for half in halves]
        for half in halves:
            print(f"\n{folder.name}, one half: warned of {half.warned} of {half.falls} falls in the other")
            for text, is_borne_out in half.lines.items():
                print(f"  {'borne out' if is_borne_out else 'NOT SHOWN'} {text}")
            totals.update(falls=half.falls, warned=half.warned, lines=len(half.lines), held=sum(half.lines.values()))
    return {
        "trap_coverage": totals["warned"] / totals["falls"] if totals["falls"] else None,
        "trap_occurrences": totals["falls"],
        "lines_supported": totals["held"] / totals["lines"] if totals["lines"] else None,
        "lines": totals["lines"],
        "supported_lines_by_half": useful,
    }


def confusion(sets: list[Path], scratch: Path) -> dict:
    """The other sets' labels say only that the work reached the default branch."""
    tables = {"outcomes_against_verdicts": Counter[str](), "outcomes_against_weak_labels": Counter[str]()}
    for folder in sets:
        table = tables[f"outcomes_against_{'verdicts' if folder.parent.name in VERIFIED else 'weak_labels'}"]
        unlabelled, labelled = (imported(folder / "logs", scratch, csv) for csv in (None, folder / "outcomes.csv"))
        for guess, truth in zip(unlabelled, labelled, strict=True):
            if truth.outcome.evidence.startswith("labelled"):
                table[f"{truth.outcome.status} inferred as {guess.outcome.status}"] += 1
    return {name: dict(sorted(table.items())) for name, table in tables.items()}


if __name__ == "__main__":
    main()
