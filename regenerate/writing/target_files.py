"""Which file each lesson belongs in: one that the agents which made the runs will read."""

import json
import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import NamedTuple

from agentlint.lint.agents import (
    CLAUDE_CODE,
    CLAUDE_FILES,
    CLAUDE_RULES,
    CODEX,
    NESTABLE_NAMES,
    PERSONAL_FILE,
    ROOT_NAMES,
    Agent,
)
from agentlint.lint.discovery import MARKDOWN, Guidance, kind_of
from agentlint.lint.editing.excluding import scope_of
from agentlint.lint.loading import can_use
from agentlint.lint.markdown.parse import learned_rows
from agentlint.regenerate.lessons.habits import EVERYDAY
from agentlint.regenerate.lessons.learn import advice_in, paths_in
from agentlint.regenerate.lessons.lesson import MOST, PROSE_KINDS, Corpus, Lesson, code
from agentlint.regenerate.writing.personal import PERSONAL_FILES, POINTED_TO
from agentlint.regenerate.writing.readers import Readership
from agentlint.runs.commands.programs import invocation_of

CLAUDE_RULE = f"{CLAUDE_RULES.folder}learned.md"  # for when a new CLAUDE.md would hide an AGENTS.md
ROOT_FILES = (*ROOT_NAMES, CLAUDE_RULE)
NEW_SKILL_FOLDERS = (CODEX.skills.folders[0], CLAUDE_CODE.skills.folders[0])  # between them, they serve every agent
IS_PLAIN_YAML = re.compile(r"[^\W\d_]\w* (?:(?!: | #).)*[^:]")
BYTES_PER_TOKEN = 4.5  # at most, with line endings
Readers = Mapping[str, set[str]]  # the agents that each file reaches, with the files in order of preference


class TargetFile(NamedTuple):
    path: str
    preface: str = ""  # what the file starts with, should it have to be created


class TargetFiles:
    """Chooses the files for each lesson: the fewest that reach every agent which made runs."""

    def __init__(
        self, guidance: Guidance, corpus: Corpus, obstacle: Callable[[str], str], *, has_local_lessons: bool = False
    ) -> None:
        """`obstacle` gives the reason why a file may not be written, if there is one."""
        self.guidance, self.corpus = guidance, corpus
        used = {trace.agent for trace in corpus.traces}
        self.agents = [agent for agent in guidance.agents if agent.id in used]
        self._agent_names = {agent.name for agent in self.agents}
        self.readership = Readership(guidance, self.agents, obstacle)
        self.readership.notice_unlinted("")
        self._roots = self._cover_root() if self.agents else {self._usual_root(): set[str]()}
        self.roots = list(self._roots)
        self._packages: dict[str, list[str]] = {}
        self.personal = self._personal_files() if has_local_lessons else []

    def of(self, lesson: Lesson, earlier: Collection[str] = ()) -> list[TargetFile]:
        """The files for a lesson; none if no file reaches any agent. A topic stays where it was `earlier` written."""
        if lesson.skill:
            # A run that was cut short may have written only some agents' copies.
            is_wanted = all(map(self.guidance.repository.exists, earlier))
            copies = dict.fromkeys([*earlier, *(self._new_skill(lesson.skill[0]) if is_wanted else ())])
            return [TargetFile(path, _preface(*lesson.skill)) for path in copies]
        if all(path in PERSONAL_FILES for path in earlier) and (earlier or lesson.is_local):
            return self.personal if lesson.is_local else [TargetFile(path) for path in earlier]
        if deeper := [path for path in earlier if path not in (*self.roots, *ROOT_FILES)]:
            return [TargetFile(path) for path in dict.fromkeys([*deeper, *self._roots_besides(lesson, deeper)])]
        if earlier:
            return [TargetFile(path) for path in self.roots]
        paths = self._skills_in_use(lesson) or self._in_package(self._package(lesson)) or self.roots
        return [TargetFile(path) for path in paths]

    def worded_for(self, path: str, lesson: Lesson) -> Lesson:
        """The lesson as it should read in a file.

        A package's lesson leaves its folder unsaid, which is right only in that package's file.
        """
        folder = lesson.claim.folder
        is_in_package = any(name.startswith(f"{folder}/") for name in self.guidance.names_of(path))
        is_plain = lesson.skill or not folder or is_in_package or code(f"{folder}/") in lesson.text
        if is_plain or folder != self.corpus.checkout.package_of(folder):
            return lesson
        text = re.sub(r"^[A-Z](?=[a-z])", lambda letter: letter[0].lower(), lesson.text.removeprefix("- "))
        return replace(lesson, text=f"- In {code(f'{folder}/')}, {text}")

    def budget(self, path: str, wanted: int) -> int:
        """The tokens that a file's learned lines may take: no more than its agents will read."""
        rooms = (self.readership.room(agent, path) for agent in self.agents if agent.name in self._roots.get(path, ()))
        return min([wanted, *(int(room / BYTES_PER_TOKEN) for room in rooms if room is not None)])

    def read_with(self, path: str) -> set[str]:
        """The files that every agent which reads `path` has read as well."""
        agents = [agent for agent in self.agents if path not in self.roots or agent.name in self._roots[path]]
        loaded = [set(self.readership.loaded(agent, "")) for agent in agents]
        others = set.intersection(*loaded) if loaded else set[str]()
        if not loaded and path not in self.roots:
            others.update(self.roots)
        # What one person's file says, teammates have not read.
        return {path, *filter(self.readership.is_shared, others)}

    def unreached(self) -> list[str]:
        """A note for each agent that made runs, but that no file in the root can reach."""
        reached = set[str]().union(*self._roots.values())
        missed = (agent for agent in self.agents if agent.name not in reached)
        return [f"{agent.name} made runs here, but gets no lessons: {self._why_unreached(agent)}." for agent in missed]

    def _why_unreached(self, agent: Agent) -> str:
        loaded = self.readership.loaded(agent, "")
        if agent.byte_limit == 0:
            return "its settings turn AGENTS.md off"
        if loaded and not any(map(self.readership.is_shared, loaded)):
            return f"your own {loaded[0]} takes the place of the team's files"
        if loaded and agent.byte_limit and self.guidance.is_ours(loaded[0]):
            return f"it reads only {agent.byte_limit:,} bytes, and {loaded[0]} leaves no room"
        return "it loads no file that agentlint may write, and a new one would hide other guidance or be excluded"

    def _personal_files(self) -> list[TargetFile]:
        """Claude Code passes over AGENTS.md once it has a file of its own, so a new one may have to import that."""
        names = {*self.guidance.names, *self.roots}
        is_first = names.isdisjoint(CLAUDE_FILES)
        would_hide = is_first and any(name.endswith("/AGENTS.md") for name in names)
        is_for_claude = CLAUDE_CODE.name in self._agent_names and not would_hide
        files = [TargetFile(PERSONAL_FILE, "@AGENTS.md\n" * (is_first and "AGENTS.md" in names))] * is_for_claude
        files += [TargetFile(POINTED_TO)] * (self._agent_names != {CLAUDE_CODE.name} or not is_for_claude)
        return [file for file in files if scope_of(self.guidance.repository, file.path) != "shared"]

    def _usual_root(self) -> str:
        """For the runs of an agent that the table does not know."""
        present = list(self._present("", ROOT_FILES))
        return next(filter(self._has_section, present), present[0] if present else "AGENTS.md")

    def _cover_root(self) -> Readers:
        """The fewest files that reach every agent. One that cannot be written is taken last, to be reported."""
        present = self._present("", ROOT_FILES)
        started = {path: agents for path, agents in present.items() if agents and self._has_section(path)}
        writable = {path: agents for path, agents in present.items() if self.readership.can_write(path)}
        chosen = self._cover({path: agents for path, agents in started.items() if path in writable}, writable, present)
        if not self._agent_names.difference(*chosen.values()):
            return chosen
        # Where only Claude Code is left, its own file is smaller than AGENTS.md and a bridge.
        new = self._absent("", (*NESTABLE_NAMES, CLAUDE_RULE))
        if new.get("AGENTS.md") == {CLAUDE_CODE.name} and self.readership.can_bridge(""):
            del new["AGENTS.md"]
        return self._cover(chosen, new)

    def _in_package(self, package: str) -> list[str]:
        """Nothing unless files there reach every agent once: else the root is surer."""
        if package and package not in self._packages and not any(file.preface for file in self.personal):
            folder = f"{package}/"
            self.readership.notice_unlinted(folder)
            as_in_root = [name.rpartition("/")[2] for root in self.roots for name in self.guidance.names_of(root)]
            names = sorted(NESTABLE_NAMES, key=lambda name: name not in as_in_root)
            present = self._present(folder, NESTABLE_NAMES)
            writable = {path: agents for path, agents in present.items() if self.readership.can_write(path)}
            new = self._absent(folder, names)
            chosen = self._cover({}, writable, new) if self.agents else {one: set() for one in [*writable, *new][:1]}
            reached = sorted(agent for agents in chosen.values() for agent in agents)
            self._packages[package] = list(chosen) if reached == sorted(self._agent_names) else []
        return self._packages.get(package, [])

    def _roots_besides(self, lesson: Lesson, earlier: Collection[str]) -> list[str]:
        """Those that reach an agent which `earlier` files do not. A line that the user deleted is not spread."""
        files = [file for path in earlier if kind_of(path) != "skill" and (file := self.guidance.file(path))]
        if not any(lesson.text in file.text for file in files):
            return []
        folder = f"{self._package(lesson)}/"
        names = (name for file in files for name in self.guidance.names_of(file.path))
        reached = set[str]().union(*(self.readership.readers(name, folder) for name in names))
        return [root for root, agents in self._roots.items() if agents - reached]

    def _present(self, folder: str, usual: Collection[str]) -> Readers:
        guidance = self.guidance
        configured = [name for agent in self.agents for name in agent.file_names if name.endswith(MARKDOWN)]
        added = [] if folder else [name for agent in self.agents for name in guidance.added[agent.name]]
        present: dict[str, set[str]] = {}
        for name in filter(self.readership.is_shared, [*(folder + base for base in (*usual, *configured)), *added]):
            path = guidance.names.get(name, name)
            is_for_agents = name.removeprefix(folder) in usual or guidance.is_ours(path)
            if is_for_agents and (name in guidance.names or name in guidance.unreadable):
                present.setdefault(path, set()).update(self.readership.readers(name, folder))
        return present

    def _absent(self, folder: str, names: Collection[str]) -> dict[str, set[str]]:
        free = (folder + base for base in names if self.readership.can_create(folder + base, folder))
        return {name: self.readership.readers(name, folder) for name in free}

    def _cover(self, chosen: Readers, *tiers: Readers) -> Readers:
        """`chosen`, and files for the agents that it leaves out: from each tier in turn, those that reach the most."""
        chosen = dict(chosen)
        for tier in tiers:
            while True:
                missing = self._agent_names.difference(*chosen.values())
                gains = {path: len(agents & missing) for path, agents in tier.items()}
                if not any(gains.values()):
                    break
                best = max(gains, key=gains.__getitem__)
                chosen[best] = tier[best]
        return chosen

    def _has_section(self, path: str) -> bool:
        return bool((file := self.guidance.file(path)) and learned_rows(file))

    def _package(self, lesson: Lesson) -> str:
        # An agent has to learn that it is in the wrong folder before it goes to the right one.
        is_on_the_way = lesson.claim.kind in ("folder", "rootless", "label", "first", "error")
        paths = (lesson.claim.folder,) if is_on_the_way else paths_in(lesson.claim)
        packages = set(map(self.corpus.checkout.package_of, paths))
        return packages.pop() if len(packages) == 1 else ""

    def _new_skill(self, name: str) -> list[str]:
        present = self._skills_named(name, self.agents)
        new = {
            f"{folder}{name}/SKILL.md": {agent.name for agent in self.agents if folder in agent.skills.folders}
            for folder in NEW_SKILL_FOLDERS
            if not self.guidance.repository.exists(f"{folder}{name}/SKILL.md")
        }
        # One folder is often a link to the other, be it checked out as text.
        merged: dict[str, set[str]] = {}
        for place, agents in new.items():
            merged.setdefault(self.guidance.path_for_new(place), set()).update(agents)
        return list(self._cover({}, present, merged)) if self.agents else [*present, *merged][:1]

    def _skills_named(self, name: str, agents: list[Agent]) -> Readers:
        found: dict[str, set[str]] = {}
        for known, path in self.guidance.names.items():
            if known.endswith(f"/{name}/SKILL.md"):
                found.setdefault(path, set()).update(one.name for one in agents if can_use(one, self.guidance, known))
        return found

    def _skills_in_use(self, lesson: Lesson) -> list[str]:
        """The skill under which a lesson was learned, unless it is about what every task does.

        It may have a copy for each agent. One that they do not look at is not the skill that they used.
        """
        its_agents = [agent for agent in self.agents if any(one.trace.agent == agent.id for one in lesson.evidence)]
        if lesson.claim.kind in (*PROSE_KINDS, "pointer"):
            return []
        active = Counter(
            name for one in lesson.evidence for name in {s.name for s in one.trace.skills if s.step <= one.step}
        )
        for name, runs in sorted(active.items(), key=lambda item: (-item[1], item[0])):
            is_everyday = any(invocation_of(line).purpose in EVERYDAY for _, line in advice_in(lesson.claim))
            without = sum(all(visit.name != name for visit in trace.skills) for trace in self.corpus.traces)
            if runs >= MOST * len(lesson.evidence) and (not is_everyday or without >= self.corpus.min_runs):
                copies = self._skills_named(name, its_agents)
                paths = [path for path, agents in copies.items() if agents or not its_agents]
                if paths and all(map(self.readership.can_write, paths)):
                    return paths
        return []


def _preface(name: str, description: str) -> str:
    # Some loaders read frontmatter line by line, so the description is neither folded nor needlessly quoted.
    value = description if IS_PLAIN_YAML.fullmatch(description) else json.dumps(description, ensure_ascii=False)
    return f"---\nname: {name}\ndescription: {value}\n---\n\n# {name.replace('-', ' ').capitalize()}\n"
