"""Finds the guidance files of a repository, or those that a user names, and parses each when it is first asked for."""

import os
import posixpath
from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cached_property, wraps
from typing import Any, NamedTuple, TypeVar, TypeVarTuple

from agentlint.lint.agents import (
    AGENT_FOLDERS,
    AGENTS,
    COMMAND_FOLDERS,
    COPILOT_INSTRUCTIONS,
    INSTRUCTION_NAMES,
    LOADED_NAMES,
    PERSONAL_FILE,
    RULE_FORMATS,
    SKILL_FOLDERS,
    SUB_AGENT_FOLDERS,
    USER_FOLDERS,
    Agent,
)
from agentlint.lint.markdown.inline import ImportWord, import_words, without_code
from agentlint.lint.markdown.lines import MAX_LINES, count_lines
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.globs import matches_as_gitignore, matching
from agentlint.lint.repo.manifests import DEPENDENCY_MANIFESTS
from agentlint.lint.repo.repository import Repository, UnreadableFile, name_in, upwards
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import FileKind, GuidanceFile, Passage

USUAL_NAMES = {name.lower(): name for name in INSTRUCTION_NAMES if name.endswith(".md")}
LOWERED_NAMES = tuple(name.lower() for name in ("SKILL.md", *INSTRUCTION_NAMES))  # the rest are in dot folders
# Other people's files, and tests' inputs: editing either would do harm.
FOREIGN_FOLDERS = frozenset(
    {".agentlint", "node_modules", "vendor", "third_party", "fixtures", "__fixtures__", "testdata"}
)
# An agent may be pointed at these, but they are written for people.
HUMAN_DOCUMENTS = ("readme", "contributing", "changelog", "license", "security.", "code_of_conduct")
MARKDOWN = (".md", ".mdc", ".markdown")
LISTED_ENDINGS = (".md", ".mdc", ".cursorrules", ".MD")
USER_BASES = ("~/", *(f"${folder.variable}/" for folder in USER_FOLDERS if folder.variable))
MAX_LINKS = 8  # in a row
LONGEST_STUB = 260  # bytes
Reader = Callable[[str], str | None]  # gives a guidance file's text, in place of the disk
T = TypeVar("T")
Keys = TypeVarTuple("Keys")


class Import(NamedTuple):
    """An `@` that names a file in the repository. Whether an agent follows it is for `loading` to say."""

    passage: Passage
    word: ImportWord
    path: str

    @property
    def line(self) -> int:
        return self.passage.line + self.passage.text.count("\n", 0, self.word.offset)

    @property
    def is_in_prose(self) -> bool:
        return self.passage.is_prose or self.passage.kind == "heading"


def kind_of(name: str) -> FileKind | None:
    """What an agent takes a file at this path for. Commands and sub-agents load on demand, and count as skills."""
    base = name.rpartition("/")[2]
    if base == "SKILL.md":
        return "skill"
    for rules in RULE_FORMATS if "/." in (rooted := "/" + name) else ():
        if f"/{rules.folder}" in rooted and name.endswith(rules.ending):
            return "scoped-rule"
    if base in INSTRUCTION_NAMES or rooted.endswith("/" + COPILOT_INSTRUCTIONS):
        return "instructions"
    return "skill" if is_command(name) or is_sub_agent(name) else None


def is_command(name: str) -> bool:
    """Whether it is a skill in the older form of one file, which a user starts by its name."""
    return _is_prompt_in(COMMAND_FOLDERS, name)


def is_sub_agent(name: str) -> bool:
    """Whether it holds the instructions of a helper to which an agent can hand a task."""
    return _is_prompt_in(SUB_AGENT_FOLDERS, name)


def is_users(path: str) -> bool:
    """Whether it is outside the repository, among the user's own files. See `user_files`."""
    return path.startswith(USER_BASES)


def _is_prompt_in(folders: tuple[str, ...], name: str) -> bool:
    rooted = "/" + name
    is_there = "/." in rooted and name.endswith(".md") and any(f"/{folder}" in rooted for folder in folders)
    base = name.rpartition("/")[2]
    return is_there and base.lower() != "readme.md" and base != "SKILL.md" and base not in INSTRUCTION_NAMES


class Guidance:
    """The guidance files of one repository, and the agents that load them.

    A *name* is a path at which an agent looks; a *path* is where the file is once links are followed.
    """

    def __init__(self, repository: Repository, settings: Settings, read: Reader | None = None) -> None:
        self.repository = repository
        self.settings = settings
        self.agents = tuple(map(self._configured, AGENTS))
        # The files that each agent's settings add.
        self.added = {agent.name: sorted(matching(agent.also, repository.listed)) for agent in self.agents}
        self.names: dict[str, str] = {}
        self.unreadable: dict[str, UnreadableFile] = {}
        self.stubs: dict[str, str] = {}  # files that hold nothing but another's path, and where that leads
        self.miscased: dict[str, str] = {}  # files that agents would find but for their case, by the right name
        self.broken_links: set[str] = set()  # names; to an agent there is no such file
        self.pages: dict[str, str] = {}  # checked for their facts alone, with what leads to each; see `pages`
        self.shared_reads: dict[str, list[str]] = {}  # these two are kept by `once_per_guidance`
        self.shared_values: dict[str, Any] = {}
        self._read = read or repository.read_text
        self._kinds: dict[str, FileKind] = {}
        self._files: dict[str, GuidanceFile | None] = {}
        self._imports: dict[str, list[Import]] = {}
        self._places = self._candidates()
        for name in sorted(self._places):
            self.add(name)

    def with_texts(self, texts: Mapping[str, str | None]) -> "Guidance":
        """The guidance as it would be if these files, new or not, had these texts."""
        other = Guidance(
            self.repository, self.settings, lambda path: texts[path] if path in texts else self._read(path)
        )
        other._files = {
            path: file for path, file in self._files.items() if file and texts.get(path, file.text) == file.text
        }
        for path in (path for path in texts if kind_of(path) and path not in other.names):
            other.add_at(path, path)
        return other

    def agent(self, usual: Agent) -> Agent:
        """An agent of the table, under this repository's settings."""
        return next((agent for agent in self.agents if agent.name == usual.name), usual)

    def add(self, name: str) -> str | None:
        """Take the file at `name` as guidance, and give its path."""
        place = self._places.get(name, name)
        try:
            path = self.names[name] = self._followed(place)
        except UnreadableFile as error:
            self.unreadable[name] = error
            return None
        root = self.repository.root
        if path != place and not os.path.exists(root / path) and os.path.islink(root / place):
            path = self.names[name] = place  # a broken link is reported where it stands
            self.broken_links.add(name)
        return self.add_at(name, path)

    def add_at(self, name: str, path: str) -> str:
        """Take the file at `path` as the guidance that agents find at `name`."""
        self.names[name] = path
        self._kinds.setdefault(path, kind_of(name) or "instructions")
        return path

    def path_for_new(self, name: str) -> str:
        """Where a file must be created for agents to find it at `name`."""
        for folder in upwards(name)[1:-1]:
            if self.repository.link_as_text(folder):
                return self._followed(folder) + name.removeprefix(folder)
        return self.repository.real_path(name)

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
        """The parsed file that agents find at `name`."""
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
        is_left_alone = (is_for_people or is_foreign) and path not in self.settings.include
        return not (is_left_alone or matches_as_gitignore(self.settings.exclude, path))

    def markdown_under(self, folder: str) -> list[str]:
        return _under(folder, self._markdown) if folder else self._markdown

    def imports(self, path: str) -> Iterator[tuple[Passage, str]]:
        """Each file in the repository that `path` means to import with `@`, and the passage that does so."""
        return ((one.passage, one.path) for one in self.written_imports(path) if one.is_in_prose)

    def written_imports(self, path: str) -> list[Import]:
        """Every `@` in the file that names a file of the repository, in comments and tables too."""
        file = self.file(path)
        if file and path not in self._imports:
            # Most files with an `@` import nothing, and need not be parsed to show it.
            passages = file.passages if any(self._imports_in(path, file.text)) else ()
            holders = (passage for passage in passages if passage.kind != "code" and "@" in passage.text)
            self._imports[path] = [
                Import(passage, *found)
                for passage in holders
                for found in self._imports_in(path, without_code(passage.text))
            ]
        return self._imports.get(path, [])

    def _imports_in(self, path: str, text: str) -> Iterator[tuple[ImportWord, str]]:
        for readings in import_words(text):
            for word in readings:
                if imported := self.resolve_import(path, word.target):
                    yield word, imported
                    break

    def resolve_import(self, path: str, target: str) -> str | None:
        for name in dict.fromkeys((path, *self.names_of(path))):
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

    def _configured(self, agent: Agent) -> Agent:
        if not any(map(self.repository.exists, agent.settings_files)):
            return agent
        from agentlint.lint.agent_settings import configured

        return configured(agent, self.repository)

    def _candidates(self) -> dict[str, str]:
        """Each name, and the file that is found under it."""
        repository = self.repository
        markdown = self._markdown
        likely = [path for path in markdown if path[0] == "." or "/." in path or path.lower().endswith(LOWERED_NAMES)]
        usual = {path for path in likely if kind_of(path)}
        names = usual | self._named_by_settings(markdown) | self._included()
        names.add(PERSONAL_FILE)  # ignored by design, and Claude Code loads it all the same
        places = {name: name for name in names if repository.exists(name)}
        for path in (path for path in likely if path not in usual):
            if (right := _rightly_cased(path)) != path and self._is_meant_for_agents(right):
                if repository.exists(right):  # so this disk ignores case
                    places[right] = path
                self.miscased[right] = path
        for link in [path for path in repository.listed if path[0] == "." and path.startswith(AGENT_FOLDERS)]:
            if link.count("/") < 3:
                places |= self._through_folder_link(link)
        return places

    @cached_property
    def _markdown(self) -> list[str]:
        return sorted([path for path in self.repository.listed if path.endswith(LISTED_ENDINGS)])

    def _included(self) -> set[str]:
        """A pattern takes only Markdown. A file that is named in full may be any text, and git may ignore it."""
        patterns = self.settings.include
        matched = {path for path in self._markdown if matches_as_gitignore(patterns, path)} if patterns else set()
        return matched | {path for path in patterns if self.repository.file_at(path)}

    def _named_by_settings(self, markdown: list[str]) -> set[str]:
        endings = tuple(f"/{name}" for agent in self.agents for name in agent.file_names if name not in LOADED_NAMES)
        names = {path for path in markdown if f"/{path}".endswith(endings)} if endings else set()
        return names | {path for paths in self.added.values() for path in paths if path.endswith(MARKDOWN)}

    def _is_meant_for_agents(self, right: str) -> bool:
        """`docs/agents.md` is a page about agents; `agents.md` beside a manifest is for them."""
        folder, base = posixpath.split(right)
        is_in_place = base not in INSTRUCTION_NAMES or right in LOADED_NAMES or self._is_a_package(folder)
        return is_in_place and not self.repository.has_file(right)

    def _is_a_package(self, folder: str) -> bool:
        is_a_site = posixpath.basename(folder).startswith("doc")
        return not is_a_site and any(self.repository.has_file(f"{folder}/{name}") for name in DEPENDENCY_MANIFESTS)

    def _through_folder_link(self, link: str) -> dict[str, str]:
        # One that is checked out as text is told from the agents' other files by having no ending.
        may_be_a_folder = not posixpath.splitext(link)[1] or f"{posixpath.dirname(link)}/" in SKILL_FOLDERS
        if not may_be_a_folder and not os.path.islink(os.path.join(self.repository.root, link)):
            return {}
        try:
            folder = self._followed(link)
        except UnreadableFile:
            return {}
        inside = _under(folder, self._sorted_files) if folder != link else []
        places = {link + path.removeprefix(folder): path for path in inside}
        found = {name: path for name, path in places.items() if kind_of(name) and self.repository.exists(path)}
        if not found:
            self.stubs.pop(link, None)
        return found

    @cached_property
    def _sorted_files(self) -> list[str]:
        return sorted(self.repository.listed)

    def _followed(self, name: str) -> str:
        """Where `name` leads for the team, even if this checkout has its links as text."""
        is_plain = self.repository.plain_size(name) is not None
        path = name if is_plain else self.repository.real_path(name, to_read=True)
        for _ in range(MAX_LINKS):
            if not (target := self._only_path_in(path)):
                break
            self.stubs[path] = target
            if not self.repository.link_as_text(path):
                break
            path = self.repository.real_path(target, to_read=True)
        return path

    def _only_path_in(self, path: str) -> str | None:
        """Asking git whether a file is a link is slow, so first see whether it reads like one."""
        try:
            size = self.repository.plain_size(path)
            if not 0 < (os.stat(f"{self.repository.root}/{path}").st_size if size is None else size) <= LONGEST_STUB:
                return None
            text = self.repository.read_text(path).strip()
        except (OSError, UnreadableFile):
            return None
        target = posixpath.normpath(posixpath.join(posixpath.dirname(path), text))
        is_inside = text.isprintable() and target.split("/")[0] not in ("", ".", "..") and target != path
        return target if text and is_inside and self.repository.exists(target) else None


class Targets:
    """The guidance under `arguments`, or all of it if there are none."""

    def __init__(self, guidance: Guidance, arguments: Sequence[str]) -> None:
        self.guidance = guidance
        self._folders: list[str] = [] if arguments else [""]
        self._named: set[str] = set()
        self.skipped: list[str] = []  # named, but not this repository's own guidance
        for argument in arguments:
            self._add(argument)

    def files(self) -> Iterator[GuidanceFile]:
        found = self.guidance.paths() if self._folders else sorted(self._named)
        return (file for path in found if self.holds(path) and (file := self.guidance.file(path)))

    def pages(self) -> Iterator[GuidanceFile]:
        """Those of the guidance's pages that are in the folders. One that is named is among the `files`."""
        pages = self.guidance.pages.keys() - self._named
        found = (path for path in sorted(pages) if self.holds(path))
        return filter(None, map(self.guidance.file, found))

    def unreadable(self) -> dict[str, str]:
        """Why each file could not be read. Complete once `files` has been gone through."""
        errors = sorted(self.guidance.unreadable.items())
        return {path: error.cause for path, error in errors if self.holds(path) and self.guidance.is_ours(path)}

    def names(self, path: str) -> bool:
        """Whether the file itself was named, and not only a folder."""
        return path in self._named

    def holds(self, path: str) -> bool:
        folders = tuple(self._folders)
        if path.startswith(folders) or path in self._named:
            return True
        return any(name.startswith(folders) for name in self.guidance.names_of(path))

    def _add(self, argument: str) -> None:
        if not os.path.lexists(argument):
            raise AgentlintError(f"{argument}: no such file or folder")
        name = name_in(self.guidance.repository, argument)
        if os.path.isdir(argument):
            self._folders.append("" if name == "." else name + "/")
        elif not (kind_of(name) or name.lower().endswith(MARKDOWN)):
            raise AgentlintError(f"{argument}: is not a guidance file or Markdown")
        elif self.guidance.is_ours(path := self.guidance.add(name) or name):
            self._named.add(path)
        else:
            self.skipped.append(argument)


def once_per_guidance(function: Callable[[Guidance, *Keys], T]) -> Callable[[Guidance, *Keys], T]:
    """Like `functools.cache`, but every caller is noted as having consulted the files that the first one did.

    One note stands for them all, or each of many files would have a list of all the others.
    """

    @wraps(function)
    def remembered(guidance: Guidance, /, *keys: *Keys) -> T:
        note, shared = f"\0{function.__module__}.{function.__name__}{keys}", guidance.shared_reads
        if note not in shared:
            with guidance.repository.noting() as consulted:
                guidance.shared_values[note] = function(guidance, *keys)
            shared[note] = list(dict.fromkeys(path for read in consulted for path in shared.get(read, [read])))
        guidance.repository.consulted[note] = None
        value: T = guidance.shared_values[note]
        return value

    return remembered


def _under(folder: str, in_order: list[str]) -> list[str]:
    return in_order[bisect_left(in_order, f"{folder}/") : bisect_left(in_order, f"{folder}0")]  # "0" follows "/"


def _rightly_cased(path: str) -> str:
    """The name that agents look for, of which `path` is a spelling; or else `path`."""
    folder, slash, base = path.rpartition("/")
    lowered = base.lower()
    if path.lower() == COPILOT_INSTRUCTIONS:
        return COPILOT_INSTRUCTIONS
    if lowered == "skill.md" and f"{posixpath.dirname(folder)}/".endswith(SKILL_FOLDERS):
        return f"{folder}/SKILL.md"
    for rules in RULE_FORMATS:
        if path.startswith(rules.folder):
            return path[: -len(rules.ending)] + rules.ending if lowered.endswith(rules.ending) else path
    return folder + slash + USUAL_NAMES.get(lowered, base)
