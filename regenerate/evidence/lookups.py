"""What one run looked up: files read, folders listed, names searched for, and paths that were not there."""

import re
import sys
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlint.lint.repo.path_mapping import PathMapper

MAX_PATTERN = 200
DEFINES = r"(?:def|class|function|func|fn|fun|const|let|var|type|interface|struct|enum|trait|module|record|impl)"
NOT_THE_NAME = re.compile(rf"\\\w|\b(?:{DEFINES}|export|pub|public|async)\b")
IDENTIFIER = re.compile(r"[A-Za-z_]\w{3,60}")
IS_COMPOUND = re.compile(r"[a-z][A-Z]|[A-Za-z]_[A-Za-z]")
BRACES = re.compile(r"\{([^{}]{1,200})\}")
WILDCARD = re.compile(r"[*?\[{]")


class TraceEvent(NamedTuple):
    """A path or a skill's name, with the step at which it came."""

    step: int
    name: str


@dataclass(slots=True)
class Lookups:
    """Paths are from the repository's root, each with the first step that had it."""

    read: dict[str, int] = field(default_factory=dict)
    listed: dict[str, int] = field(default_factory=dict)  # folders
    missing: dict[str, int] = field(default_factory=dict)  # `**/NAME` for a name that was sought in every folder
    too_large: dict[str, int] = field(default_factory=dict)  # files that the harness would not read whole
    strays: dict[str, int] = field(default_factory=dict)  # files that the run had, and the checkout lacks
    sought: dict[str, int] = field(default_factory=dict)  # identifiers


class LookupRecorder:
    """Fills in a run's `Lookups`. Paths are given as the run wrote them, with the folder that it was in."""

    def __init__(self, lookups: Lookups, places: PathMapper) -> None:
        self.lookups, self.places = lookups, places

    def relative(self, path: str, folder: str) -> str | None:
        relative = self.places.relative(self.places.absolute(path, folder)) if path else None
        return relative and sys.intern(relative)

    def opened(self, step: int, path: str, folder: str) -> str | None:
        """Note a file that was read or written. Gives its path, if the checkout has it."""
        relative = self.relative(path, folder)
        if not relative:
            return None
        if relative not in self.places.repository.files:
            if relative not in self.places.repository.folders:
                self.lookups.strays.setdefault(relative, step)
            return None
        self.lookups.read.setdefault(relative, step)
        return relative

    def found_too_large(self, step: int, path: str, folder: str) -> None:
        if relative := self.opened(step, path, folder):
            self.lookups.too_large.setdefault(relative, step)

    def searched(self, step: int, pattern: str) -> None:
        """Note each identifier that a search of the files' text was after."""
        for choice in pattern[:MAX_PATTERN].replace("\\|", "|").split("|"):
            names = IDENTIFIER.findall(NOT_THE_NAME.sub(" ", choice))
            if len(names) == 1 and (IS_COMPOUND.search(names[0]) or re.search(rf"\b{DEFINES}\b", choice)):
                self.lookups.sought.setdefault(sys.intern(names[0]), step)

    def listed(self, step: int, pattern: str, folder: str) -> None:
        """Note a folder that was listed, by its name or by a glob of its files."""
        fixed = WILDCARD.split(pattern)[0].rpartition("/")[0] if WILDCARD.search(pattern) else pattern
        if (relative := self.relative(fixed, folder)) and relative in self.places.repository.folders:
            self.lookups.listed.setdefault(relative, step)

    def globbed(self, step: int, pattern: str, folder: str, output: str) -> None:
        self.listed(step, pattern, folder)
        if not pattern.startswith("**/") or self.places.relative(folder) != "":
            return
        choices = BRACES.fullmatch(pattern[3:])
        for name in choices[1].split(",") if choices else [pattern[3:]]:
            if name and "/" not in name and not WILDCARD.search(name) and name not in output:
                self.lookups.missing.setdefault(sys.intern(f"**/{name}"), step)

    def missed(self, step: int, path: str, folder: str) -> None:
        relative = self.relative(path, folder)
        if relative and not WILDCARD.search(relative) and not self.places.exists(relative):
            self.lookups.missing.setdefault(relative, step)
