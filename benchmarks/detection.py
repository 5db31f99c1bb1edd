"""Holds what agentlint, agnix and skillsaw flag against labels. Every program runs whole, on each repository."""

import json
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import click

from benchmarks.corpus import clean_environment, lay_out, packs_option, program
from benchmarks.detector.packs import labelled_files, read_packs
from benchmarks.detector.tally import Tally

Lines = set[tuple[str, int]]


@click.command(help=__doc__)
@packs_option
def main(packs: Path) -> None:
    tallies = {name: Tally() for name in ("certain", "likely", "agnix", "skillsaw")}
    for pack in read_packs([packs]):
        with tempfile.TemporaryDirectory() as scratch:
            flagged = flagged_lines(lay_out(pack, Path(scratch)))
        for source in labelled_files([pack]):
            path, passages = source.file.path, source.file.passages
            for name, lines in flagged.items():
                hit = {p.position for p in passages if any((path, row + 1) in lines for row in p.rows)}
                tallies[name].add(source, hit)
    figures: dict[str, float] = {}
    for name, tally in tallies.items():
        click.echo(f"{name}\n{tally.table()}")
        figures |= {f"{name}_precision": tally.precision(), f"{name}_recall": tally.recall()}
    certain = tallies["certain"].summary()
    click.echo(
        json.dumps(figures | {"certain_advice_recall": certain["advice"], "safety_lost": certain["safety_lost"]})
    )


def flagged_lines(root: Path) -> dict[str, Lines]:
    """A peer is credited with any finding of any rule, on any line of a passage."""

    def run(name: str, *arguments: str) -> Any:
        command = [program(name), *arguments, "--format", "json"]
        output = subprocess.run(command, cwd=root, env=clean_environment(root.parent), capture_output=True).stdout
        return json.loads(output)

    def at(findings: list[dict[str, Any]], key: str) -> Lines:
        return {(os.path.relpath(root / found[key], root), found["line"]) for found in findings if found.get(key)}

    archived = run("agentlint", "archive", "--dry-run")["archived"]
    certain = {(e["path"], e["line"] + n) for e in archived for n in range(e["text"].strip("\r\n").count("\n") + 1)}
    suggested = (finding for finding in run("agentlint", "check")["findings"] if finding["removal"])
    return {
        "certain": certain,
        "likely": certain | {(f["path"], line) for f in suggested for line in range(f["line"], f["end_line"] + 1)},
        "agnix": at(run("agnix", ".")["diagnostics"], "file"),
        "skillsaw": at(run("skillsaw", "lint", "--verbose")["violations"], "file_path"),
    }


if __name__ == "__main__":
    main()
