"""Reads labelled guidance. A pack is one repository as JSON: its guidance, paths, manifests' names and labels."""

import json
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.lint.discovery import kind_of
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile

ADVICE = ("generic", "handholding")
REMOVABLE = (*ADVICE, "discoverable")
NEEDED = ("keep", "safety")
Pack = dict[str, Any]


class PackRepository(Repository):
    """A repository that exists only as a pack."""

    def __init__(self, pack: Pack) -> None:
        super().__init__(Path())
        self.listed = pack["tree"]
        self.pack = pack

    def read_text(self, path: str, limit: int = 0) -> str:
        names, commands = self.pack["dependencies"].get(path, []), self.pack["commands"].get(path) or []
        if path.endswith(".json"):
            return json.dumps({"scripts": dict.fromkeys(commands, "true"), "dependencies": dict.fromkeys(names, "*")})
        if path.endswith((".toml", "Pipfile")):
            return f"dependencies = {json.dumps(names)}\n"
        return "".join(f"{line}\n" for line in (*names, *(f"{command}:" for command in commands)))


class Labelled(NamedTuple):
    """One guidance file and its passages' labels."""

    owner: str  # an owner's repositories share templates, so they stay in one fold
    repository: PackRepository
    file: GuidanceFile
    labels: dict[int, str]  # by passage position


def read_packs(folders: list[Path]) -> list[Pack]:
    return [json.loads(path.read_bytes()) for folder in folders for path in sorted(folder.glob("*.json"))]


def labelled_files(packs: list[Pack]) -> Iterator[Labelled]:
    for pack in packs:
        repository = PackRepository(pack)
        for path, units in pack["labels"].items():
            file = parse(path, kind_of(path) or "instructions", pack["files"][path])
            by_line = {first: label for first, _, label in units}
            labels = {p.position: by_line[p.line] for p in file.passages if p.line in by_line and p.kind != "heading"}
            yield Labelled(pack["repo"].partition("/")[0].lower(), repository, file, labels)


@cache
def language_of(text: str) -> str:
    ranges = {"ko": ("가", "힣"), "ja": ("ぁ", "ヿ"), "zh": ("一", "鿿")}
    counts = {name: sum(low <= character <= high for character in text) for name, (low, high) in ranges.items()}
    return next((name for name, count in counts.items() if count > len(text) / 50), "other")
