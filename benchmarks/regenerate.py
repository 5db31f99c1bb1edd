"""Scores regeneration on public projects' logs, times it, and checks the importers against raw logs."""

import argparse
import json
import tempfile
from collections import Counter
from pathlib import Path

from benchmarks.learning import projects, raw_counts, speed
from benchmarks.learning.samples import imported

VERIFIED = ("mini-swe-agent", "openai-chat")  # their outcomes are SWE-bench verdicts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--samples", type=Path, default=Path("../shared/runs"), help="holds FORMAT/PROJECT/logs")
    parser.add_argument("--projects", type=Path, default=Path("../shared/lessons"), help="each one's logs and lessons")
    parser.add_argument("--scorer", type=Path, default=Path("../shared/tools/lessons.py"))
    parser.add_argument("--mirrors", type=Path, default=Path("../.mirror"), help="holds a clone of each, as OWNER+NAME")
    parser.add_argument("--no-timing", action="store_true", help="leave out speed and growth")
    options = parser.parse_args()
    sets = sorted(logs.parent for logs in options.samples.glob("*/*/logs"))
    if not sets:
        parser.error(f"no FORMAT/PROJECT/logs under {options.samples}; name a folder with ARGS='--samples FOLDER'")
    scoring = (options.scorer, options.projects, options.mirrors)
    if lacking := [str(path) for path in scoring if not path.exists()]:
        parser.error(f"there is no {', '.join(lacking)}; see --help")
    labelled = [folder for folder in sets if (folder / "outcomes.csv").exists()]
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        result = projects.score(*scoring) | check_imports(sets, scratch) | confusion(labelled, scratch)
        if not options.no_timing:
            largest = max(sets, key=lambda folder: sum(log.stat().st_size for log in folder.glob("logs/*.jsonl")))
            result |= projects.speed(*scoring, scratch / "projects")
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
