"""Reads the section labels in labels.jsonl. All are model-labelled.

Each line points to a file of a public repository at a commit. `sections` has each section's first line with a letter:
always needed, on demand, dead (x) or mixed. `safety` has the lines that guard against harm, and `staying` those lines
of mixed sections that are always needed. `measure` marks a file that is never trained on.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

from agentlint.lint.discovery import kind_of
from agentlint.lint.markdown.parse import parse
from agentlint.plugin.guidance import GuidanceFile, Passage

POINTERS = Path(__file__).with_name("labels.jsonl")
FOLDS = 5


class Labelled(NamedTuple):
    """One guidance file and its labels, by line."""

    repo: str
    file: GuidanceFile
    sections: dict[int, str]
    safety: set[int]
    staying: set[int]
    measure: bool = False

    @property
    def fold(self) -> int:
        """An owner's repositories share templates, so they stay in one."""
        return crc32(self.repo.partition("/")[0].lower().encode()) % FOLDS

    def is_safety(self, passage: Passage) -> bool:
        return any(row + 1 in self.safety for row in passage.rows)


def labelled_files(folders: list[Path]) -> Iterator[Labelled]:
    """`folders` hold packs: one JSON file for each repository, with its `repo`, `commit` and `files`."""
    packs = (json.loads(path.read_bytes()) for folder in folders for path in sorted(folder.glob("*.json")))
    files = {(pack["repo"], pack["commit"], path): text for pack in packs for path, text in pack["files"].items()}
    for pointer in map(json.loads, POINTERS.read_text("utf-8").splitlines()):
        if (text := files.get((pointer["repo"], pointer["commit"], pointer["path"]))) is not None:
            file = parse(pointer["path"], kind_of(pointer["path"]) or "instructions", text)
            sections = {int(line): label for line, label in re.findall(r"(\d+)([adxm])", pointer["sections"])}
            marked = _lines(pointer["safety"]), _lines(pointer["staying"])
            yield Labelled(pointer["repo"], file, sections, *marked, pointer.get("measure", False))


def _lines(text: str) -> set[int]:
    ranges = re.findall(r"(\d+)(?:-(\d+))?", text)
    return {line for first, last in ranges for line in range(int(first), int(last or first) + 1)}
