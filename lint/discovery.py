"""Finds the guidance files of a repository, and parses each when it is first asked for."""

import os
import posixpath
from collections.abc import Callable, Iterator
from functools import cached_property, lru_cache, wraps
from typing import TypeVar

from agentlint.lint.inline import import_targets, possible_imports
from agentlint.lint.lines import MAX_LINES, count_lines
from agentlint.lint.parse import parse
from agentlint.lint.patterns import matches
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.lint.settings import Settings
from agentlint.plugin.guidance import FileKind, GuidanceFile, Passage

INSTRUCTION_NAMES = frozenset(
    {"AGENTS.md", "AGENTS.override.md", "CLAUDE.md", "CLAUDE.local.md", "GEMINI.md", ".cursorrules"}
)
PLAIN_NAMES = ("SKILL.md", *INSTRUCTION_NAMES)  # the other kinds of guidance are in dot folders
COPILOT_INSTRUCTIONS = ".github/copilot-instructions.md"
RULE_FOLDERS = {"/.claude/rules/": ".md", "/.cursor/rules/": ".mdc", "/.github/instructions/": ".instructions.md"}
AGENT_FOLDERS = (".claude", ".agents", ".codex", ".cursor", ".gemini", ".opencode", ".github")
# Other people's files, and tests' inputs: editing either would do harm.
FOREIGN_FOLDERS = frozenset(
    {".agentlint", "node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"}
)
# An agent may be pointed at these, but they are written for people.
HUMAN_DOCUMENTS = ("readme", "contributing", "changelog", "license", "security.", "code_of_conduct")
T = TypeVar("T")
MARKDOWN = (".md", ".mdc", ".markdown")


def kind_of(name: str) -> FileKind | None:
    """What an agent takes a file at this path for."""
    base = name.rpartition("/")[2]
    if base == "SKILL.md":
        return "skill"
    for folder, ending in RULE_FOLDERS.items() if "/." in (rooted := "/" + name) else ():
        if folder in rooted and name.endswith(ending):
            return "scoped-rule"
    if base in INSTRUCTION_NAMES or rooted.endswith("/" + COPILOT_INSTRUCTIONS):
        return "instructions"
    return None


class Guidance:
    """A *name* is a path at which an agent looks; a *path* is where the file is once links are followed."""

    def __init__(
        self, repository: Repository, settings: Settings, read: Callable[[str], str | None] | None = None
    ) -> None:
        self.repository = repository
        self.settings = settings
        self.names: dict[str, str] = {}
        self.unreadable: dict[str, UnreadableFile] = {}
        self._read = read or repository.read_text
        self._kinds: dict[str, FileKind] = {}
        self._files: dict[str, GuidanceFile | None] = {}
        for name in sorted(self._candidates()):
            self.add(name)

    def add(self, name: str) -> str | None:
        """Take the file at `name` as guidance, and give its path."""
        try:
            path = self.names[name] = self.repository.real_path(name, to_read=True)
        except UnreadableFile as error:
            self.unreadable[name] = error
            return None
        if (
            path != name
            and not os.path.exists(self.repository.root / path)
            and os.path.islink(self.repository.root / name)
        ):
            path = self.names[name] = name  # a broken link is reported where it stands
        self._kinds.setdefault(path, kind_of(name) or "instructions")
        return path

    def file(self, path: str) -> GuidanceFile | None:
        """The parsed file, or None if it is unreadable."""
        self.repository.consulted[path] = None
        if path not in self._files:
            try:
                text = self._read(path)
                if text and len(text) > MAX_LINES and count_lines(text) > MAX_LINES:
                    raise UnreadableFile(path, f"has more than the limit of {MAX_LINES:,} lines")
            except UnreadableFile as error:
                self.unreadable[path], text = error, None
            self._files[path] = None if text is None else parse(path, self._kinds.get(path, "instructions"), text)
        return self._files[path]

    def named(self, name: str) -> GuidanceFile | None:
        return self.file(self.names[name]) if name in self.names else None

    def names_of(self, path: str) -> list[str]:
        return self._names_by_path.get(path) or [path]

    def paths(self) -> list[str]:
        """Every file to lint: those that agents look for, and the Markdown that those import."""
        found = dict.fromkeys(self._kinds)
        pending = [path for path, kind in self._kinds.items() if kind != "skill"]
        while pending:
            for _, path in self.imports(pending.pop()):
                if path not in found and path.endswith(MARKDOWN):
                    found[path] = None
                    pending.append(path)
        return sorted(path for path in found if self.is_ours(path))

    def is_ours(self, path: str) -> bool:
        """Whether the file is this repository's own guidance, and not excluded."""
        *folders, base = path.split("/")
        is_for_people = base.lower().startswith(HUMAN_DOCUMENTS) and kind_of(path) is None
        is_foreign = not FOREIGN_FOLDERS.isdisjoint(folders[:-1] if base == "SKILL.md" else folders)
        return not (is_for_people or is_foreign or matches(self.settings.exclude, path))

    def imports(self, path: str) -> Iterator[tuple[Passage, str]]:
        """Each file in the repository that `path` imports with `@`, and the passage that does so."""
        file = self.file(path)
        # Most files with an `@` import nothing, and need not be parsed to show it.
        if not (file and any(self.resolve_import(path, target) for target in possible_imports(file.text))):
            return
        for passage in file.passages:
            for target in import_targets(passage.text) if passage.is_prose or passage.kind == "heading" else ():
                if imported := self.resolve_import(path, target):
                    yield passage, imported

    def resolve_import(self, path: str, target: str) -> str | None:
        for name in (path, *self.names_of(path)):
            joined = posixpath.normpath(posixpath.join(posixpath.dirname(name), target))
            if not joined.startswith(("/", "../")) and (found := self.repository.file_at(joined)):
                return found
        return None

    @cached_property
    def _names_by_path(self) -> dict[str, list[str]]:
        grouped: dict[str, list[str]] = {}
        for name, path in self.names.items():
            grouped.setdefault(path, []).append(name)
        return grouped

    def _candidates(self) -> set[str]:
        files = self.repository.listed
        texts = [path for path in files if path.endswith((".md", ".mdc", ".cursorrules"))]
        names = {path for path in texts if ("/." in f"/{path}" or path.endswith(PLAIN_NAMES)) and kind_of(path)}
        for link in [
            path for path in files if path[0] == "." and path.startswith(AGENT_FOLDERS) and path.count("/") < 3
        ]:
            names.update(name for name in self._through_folder_link(link) if kind_of(name))
        # This one is ignored by design, and Claude Code loads it all the same.
        names.add("CLAUDE.local.md")
        return {name for name in names if self.repository.exists(name)}

    def _through_folder_link(self, link: str) -> list[str]:
        place = os.path.join(self.repository.root, link)
        if not (os.path.islink(place) and os.path.isdir(place)):
            return []
        try:
            folder = self.repository.real_path(link) + "/"
        except UnreadableFile:
            return []
        return [f"{link}/{path.removeprefix(folder)}" for path in self.repository.files if path.startswith(folder)]


def once_per_guidance(function: Callable[[Guidance], T]) -> Callable[[Guidance], T]:
    """Like `functools.cache`, but every caller is noted as having consulted the files that the first one did."""

    @lru_cache(maxsize=2)
    def first_call(guidance: Guidance) -> tuple[T, dict[str, None]]:
        with guidance.repository.noting() as consulted:
            return function(guidance), consulted

    @wraps(function)
    def remembered(guidance: Guidance) -> T:
        value, consulted = first_call(guidance)
        guidance.repository.consulted.update(consulted)
        return value

    return remembered
