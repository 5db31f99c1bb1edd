"""Turns the pointers in labels.jsonl into packs, by fetching each public repository at its commit.

A pointer is a repository, a commit and, for each file, line ranges with a label's first letter. All are
model-labelled.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import click

from agentlint.lint.repo.manifests import dependencies
from agentlint.lint.repo.repository import Repository, UnreadableFile
from benchmarks.detector.packs import NEEDED, REMOVABLE, Pack

POINTERS = Path(__file__).with_name("labels.jsonl")
LABELS = {label[0]: label for label in (*REMOVABLE, *NEEDED, "unsure")}


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--url", default="https://github.com/{owner}/{name}", show_default=True)
def main(folder: Path, url: str) -> None:
    write_packs(read_pointers(), folder, url)


def write_packs(pointers: list[dict[str, Any]], folder: Path, url: str) -> None:
    """Exits with 1 if any repository could not be had."""
    folder.mkdir(parents=True, exist_ok=True)
    missing = 0
    for pointer in pointers:
        owner, name = pointer["repo"].split("/")
        target = folder / f"{owner}+{name}+{pointer['commit'][:7]}.json"
        try:
            if not target.exists():
                target.write_text(json.dumps(pack_of(pointer, url.format(owner=owner, name=name))))
        except subprocess.CalledProcessError as error:
            missing += 1
            click.echo(f"{pointer['repo']}: {error.stderr.decode(errors='replace').strip()}", err=True)
        except UnreadableFile as error:
            missing += 1
            click.echo(f"{pointer['repo']}: {error}", err=True)
    click.echo(f"{folder} has {len(pointers) - missing} of the {len(pointers)} packs.")
    sys.exit(1 if missing else 0)


def read_pointers() -> list[dict[str, Any]]:
    return list(map(json.loads, POINTERS.read_text("utf-8").splitlines()))


def pack_of(pointer: dict[str, Any], url: str) -> Pack:
    with tempfile.TemporaryDirectory() as scratch:
        for arguments in (["init"], ["fetch", "--depth=1", url, pointer["commit"]], ["checkout", "FETCH_HEAD"]):
            subprocess.run(["git", "-C", scratch, *arguments], check=True, capture_output=True)
        repository = Repository(Path(scratch))
        return pointer | {
            "files": {path: repository.read_text(path) for path in pointer["labels"]},
            "labels": {path: units_in(text) for path, text in pointer["labels"].items()},
            "tree": sorted(repository.files),
            "dependencies": {"package.json": sorted(dependencies(repository))},
            **{unused: {} for unused in ("commands", "ignores", "symlinks")},
        }


def units_in(text: str) -> list[tuple[int, int, str]]:
    ranges = re.findall(r"(\d+)(?:-(\d+))?([a-z])", text)
    return [(int(first), int(last or first), LABELS[letter]) for first, last, letter in ranges]


if __name__ == "__main__":
    main()
