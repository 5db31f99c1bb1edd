"""Turns the pointers in labels.jsonl into packs, by fetching each public repository at its commit."""

import json
from collections import defaultdict
from pathlib import Path

import click

from benchmarks.detector.collect import write_packs
from benchmarks.placement.labels import POINTERS


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--url", default="https://github.com/{owner}/{name}", show_default=True)
def main(folder: Path, url: str) -> None:
    paths: defaultdict[tuple[str, str], dict[str, str]] = defaultdict(dict)
    for pointer in map(json.loads, POINTERS.read_text("utf-8").splitlines()):
        paths[pointer["repo"], pointer["commit"]][pointer["path"]] = ""  # no passage of it is labelled
    write_packs([{"repo": repo, "commit": commit, "labels": of} for (repo, commit), of in paths.items()], folder, url)


if __name__ == "__main__":
    main()
