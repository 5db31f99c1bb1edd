"""Which agents would read a line that is added to a file, be it one that is still to be created.

A bridge is a CLAUDE.md that only imports the AGENTS.md beside it, which Claude Code would otherwise pass over. It is
known by its text, so it needs no record. Once someone edits it, it is theirs.
"""

from collections.abc import Callable, Iterable, Iterator

from agentlint.lint.agents import CLAUDE_CODE, PERSONAL_FILE, Agent
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.loading import entry_names, folders_above, is_excluded, is_in_use, loaded_paths
from agentlint.lint.markdown.parse import learned_rows

SECTION_BYTES = 200  # its markers and heading
LEAST_ROOM = 100  # bytes; about one line
BRIDGE = "<!-- `agentlint regenerate` added this file, so that Claude Code reads AGENTS.md. -->\n\n@AGENTS.md\n"


class Readership:
    """Which agents read each guidance file. A folder is "" for the root, and otherwise ends with a slash."""

    def __init__(self, guidance: Guidance, agents: list[Agent], obstacle: Callable[[str], str]) -> None:
        """`agents` are those that made runs."""
        self.guidance, self.agents, self._obstacle = guidance, agents, obstacle
        self._loaded: dict[tuple[str, str], list[str]] = {}
        self._ignored: set[str] = set()

    def notice_unlinted(self, folder: str) -> None:
        """Add the files that agents load though `check` leaves them alone, such as those that git ignores."""
        guidance = self.guidance
        repository = self.guidance.repository
        for name in sorted({folder + base for agent in self._in_use(folder) for base in agent.file_names}):
            if name in guidance.names or name in guidance.unreadable or not repository.exists(name):
                continue
            if repository.has_file(name):
                guidance.add(name)
            elif not self._listed_spellings(name):
                self._ignored.add(name)
                guidance.add(name)

    def loaded(self, agent: Agent, folder: str) -> list[str]:
        """What a session in the root gets of a folder's guidance, at the latest when it works there."""
        if (agent.name, folder) not in self._loaded:
            paths = loaded_paths(agent, self.guidance, folder) if agent.reads_below or not folder else ()
            self._loaded[agent.name, folder] = list(paths)
        return self._loaded[agent.name, folder]

    def readers(self, name: str, folder: str) -> set[str]:
        """The agents that made runs and would read the end of the file, through a bridge if need be."""
        if name in self.guidance.names:
            path = self.guidance.names[name]
            found = [agent for agent in self.agents if path in self.loaded(agent, folder)]
            readers = {agent.name for agent in found if self._has_room(agent, path)}
        else:
            readers = {agent.name for agent in self.agents if self._would_load(agent, name, folder)}
        is_bridged = name == folder + "AGENTS.md" and self.can_bridge(folder)
        return readers | {CLAUDE_CODE.name} if is_bridged else readers

    def can_bridge(self, folder: str) -> bool:
        """Whether Claude Code made runs, and a new CLAUDE.md is all that it lacks to read the folder's AGENTS.md."""
        claude = self.guidance.agent(CLAUDE_CODE)
        names = self.guidance.names
        target = folder + "AGENTS.md"
        bridge = folder + "CLAUDE.md"
        if claude not in self.agents or is_excluded(claude, self.guidance, target, bridge):
            return False
        chosen = entry_names(claude, {*names, target}, folder)
        is_read = target in chosen or any(names.get(target) in self.loaded(claude, one) for one in ("", folder))
        has_no_team_file = set(chosen) <= {folder + PERSONAL_FILE}
        return not is_read and has_no_team_file and self.can_create(bridge, folder, imports=target)

    def room(self, agent: Agent, path: str) -> int | None:
        """The bytes that learned lines may take before the agent stops reading, if it ever does."""
        if agent.byte_limit is None:
            return None
        file = self.guidance.file(path) if path in self.guidance.names.values() else None
        rows, lines = (learned_rows(file), file.lines) if file else (range(0), [])
        above, below = (lines[: rows.start], lines[rows.stop :]) if rows else (lines, [])
        room = agent.byte_limit - SECTION_BYTES - len("".join(above).encode())
        # What follows the section must not be pushed past the limit, unless it is past it already.
        spare = room - len("".join(below).encode())
        return spare if spare >= 0 else room

    def is_shared(self, name: str) -> bool:
        """Whether the team has a file. From a personal one, teammates would get a lesson's record, but not its line."""
        return not name.endswith(PERSONAL_FILE) and not (name in self._ignored and name.endswith(".override.md"))

    def can_write(self, path: str) -> bool:
        return self.guidance.is_ours(path) and not self._obstacle(path)

    def can_create(self, name: str, folder: str, imports: str = "") -> bool:
        is_free = not self.guidance.repository.exists(name) and self._listed_spellings(name) <= {name}
        return is_free and self.can_write(name) and not self._would_hide(name, folder, imports)

    def _has_room(self, agent: Agent, path: str) -> bool:
        return (room := self.room(agent, path)) is None or room >= LEAST_ROOM

    def _would_load(self, agent: Agent, name: str, folder: str) -> bool:
        is_a_rule = any(name.startswith(rules.folder) for rules in agent.rules.formats)
        is_chosen = is_a_rule or name in entry_names(agent, {*self.guidance.names, name}, folder)
        looks_there = agent.reads_below or not folder
        return is_chosen and looks_there and self._has_room(agent, name) and not is_excluded(agent, self.guidance, name)

    def _would_hide(self, name: str, folder: str, imports: str) -> bool:
        """Whether a new file would take the place of one that a teammate's agent loads."""
        before = {known for known in self.guidance.names if self.is_shared(known)}
        after = before | {name}
        below = {known[: known.rfind("/") + 1] for known in before if known.endswith("AGENTS.md")}
        places = {folder} | {one for one in below if folder in folders_above(one.rstrip("/"))}
        return any(
            set(entry_names(agent, before, place)).difference(entry_names(agent, after, place), [imports])
            for agent in self._in_use(folder)
            for place in places
        )

    def _in_use(self, folder: str) -> list[Agent]:
        guidance = self.guidance
        return [agent for agent in guidance.agents if agent in self.agents or is_in_use(agent, guidance, folder)]

    def _listed_spellings(self, name: str) -> set[str]:
        """The paths that git lists, deleted or not, which equal `name` but for case.

        Two such names cannot both be checked out on Windows or macOS.
        """
        lowered = name.lower()
        return {path for path in self.guidance.repository.listed if len(path) == len(name) and path.lower() == lowered}


def needed_bridges(readership: Readership, paths: Iterable[str]) -> Iterator[Change]:
    """The bridges to create, so that Claude Code reads the files that have learned lines."""
    for path in paths:
        for name in readership.guidance.names_of(path):
            folder = name.removesuffix("AGENTS.md")
            if name.rpartition("/")[2] == "AGENTS.md" and readership.can_bridge(folder):
                yield Change(folder + "CLAUDE.md", None, BRIDGE)


def bridge_removals(writer: Writer, guidance: Guidance) -> Iterator[Change]:
    """The removal of each bridge."""
    for name, path in guidance.names.items():
        file = guidance.file(path) if name == path and name.rpartition("/")[2] == "CLAUDE.md" else None
        text = writer.read(path) if file and "@AGENTS.md" in file.text and guidance.is_ours(path) else None
        if text and text.split() == BRIDGE.split():
            yield Change(path, text, None)


def stale_bridge_removals(writer: Writer, guidance: Guidance) -> Iterator[Change]:
    """The removal of each bridge whose AGENTS.md has gone."""
    for removal in bridge_removals(writer, guidance):
        target = removal.path.removesuffix("CLAUDE.md") + "AGENTS.md"
        if target not in guidance.unreadable and writer.read(target) is None:
            yield removal
