"""Which file each lesson belongs in."""

import json
from collections import Counter
from typing import NamedTuple

from agentlint.lint.agents import AGENTS, COPILOT_INSTRUCTIONS
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import load_of
from agentlint.lint.parse import learned_rows
from agentlint.lint.regenerate.checkout import join
from agentlint.lint.regenerate.learn import advice_in, paths_in
from agentlint.lint.regenerate.lesson import MOST, Lesson, Study
from agentlint.lint.regenerate.procedures import EVERYDAY
from agentlint.runs.programs import understand

ROOT_FILES = (
    "AGENTS.md",
    "CLAUDE.md",
    ".claude/CLAUDE.md",
    "GEMINI.md",
    COPILOT_INSTRUCTIONS,
    "AGENTS.override.md",
    ".cursorrules",
)
NESTABLE = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
AGENT_NAMES = {
    "claude-code": "Claude Code",
    "codex": "Codex",
    "copilot-cli": "Copilot",
    "gemini-cli": "Gemini CLI",
    "opencode": "OpenCode",
}


class Home(NamedTuple):
    path: str
    preface: str = ""  # what the file starts with, should it have to be created


class Homes:
    def __init__(self, guidance: Guidance, study: Study) -> None:
        self.guidance, self.study = guidance, study
        used = {AGENT_NAMES.get(trace.agent) for trace in study.traces}
        self.loaded = {
            agent.name: [file.path for file in load_of(agent, guidance).files] for agent in AGENTS if agent.name in used
        }
        self.roots = self._roots()

    def of(self, lesson: Lesson) -> list[Home]:
        if lesson.skill:
            return [self._new_skill(*lesson.skill)]
        if skill := self._skill_in_use(lesson):
            return [Home(skill)]
        if package := self._package(lesson):
            names = dict.fromkeys(self._nested_name(root, package) for root in self.roots)
            return [Home(path) for path in dict.fromkeys(self.guidance.names.get(name, name) for name in names)]
        return [Home(root) for root in self.roots]

    def read_with(self, path: str) -> set[str]:
        """The files that every agent which reads `path` has read as well."""
        readers = [set(paths) for paths in self.loaded.values() if path in paths or path not in self.roots]
        return {path, *(set.intersection(*readers) if readers else () if path in self.roots else self.roots)}

    def unreached(self) -> list[str]:
        """Agents that made runs, but load none of the files that are written to."""
        is_new = [root for root in self.roots if root not in self.guidance.names.values()]
        would_load = {agent.name for agent in AGENTS if is_new and any("AGENTS.md" in group for group in agent.choices)}
        return [
            name
            for name, paths in self.loaded.items()
            if not set(paths).intersection(self.roots) and (paths or name not in would_load)
        ]

    def _roots(self) -> list[str]:
        """The fewest files at the root that reach every agent which has made runs."""
        guidance = self.guidance
        present = [
            guidance.names.get(name, name)
            for name in ROOT_FILES
            if name in guidance.names or name in guidance.unreadable
        ]
        chosen = [path for path in dict.fromkeys(present) if (file := guidance.file(path)) and learned_rows(file)]
        for paths in sorted(self.loaded.values(), key=len):
            if not set(paths).intersection(chosen):
                chosen += [path for path in present if path in paths][:1]
        # Another tool's file is no place for what Claude Code or Codex learned, but AGENTS.md would reach them.
        fallbacks = [
            path for path in present if not self.loaded or {"AGENTS.md", "CLAUDE.md"} & set(guidance.names_of(path))
        ]
        return chosen or fallbacks[:1] or ["AGENTS.md"]

    def _package(self, lesson: Lesson) -> str:
        # An agent has to learn that it is in the wrong folder before it goes to the right one.
        paths = (lesson.claim.folder,) if lesson.claim.kind in ("folder", "label", "first") else paths_in(lesson.claim)
        packages = set(map(self.study.checkout.package_of, paths))
        return packages.pop() if len(packages) == 1 else ""

    def _nested_name(self, root: str, package: str) -> str:
        """A package's own file if it has one, or else one named as the root's is, so that the same agents load it."""
        names = [name.rpartition("/")[2] for name in self.guidance.names_of(root)]
        usual = [name for name in NESTABLE if name in names] or ["AGENTS.md"]
        # Beside a CLAUDE.md, Claude Code would pass over a new AGENTS.md.
        candidates = [join(package, name) for name in (*usual, *["CLAUDE.md"] * ("Claude Code" in self.loaded))]
        return next((name for name in candidates if name in self.guidance.names), candidates[0])

    def _new_skill(self, name: str, description: str) -> Home:
        if path := self._skill_named(name):
            return Home(path)
        agents = Counter(trace.agent for trace in self.study.traces)
        folder = ".claude" if agents.most_common(1)[0][0] == "claude-code" else ".agents"
        # Some loaders read frontmatter line by line, so the description is neither folded nor needlessly quoted.
        value = json.dumps(description) if ": " in description else description
        path = self.guidance.repository.real_path(f"{folder}/skills/{name}/SKILL.md")
        return Home(path, f"---\nname: {name}\ndescription: {value}\n---\n")

    def _skill_named(self, name: str) -> str:
        ending = f"/{name}/SKILL.md"
        return next((path for known, path in self.guidance.names.items() if known.endswith(ending)), "")

    def _skill_in_use(self, lesson: Lesson) -> str:
        """The skill under which a lesson was learned, unless it is about what every task does."""
        active = Counter(
            name for one in lesson.evidence for name in {s.name for s in one.trace.skills if s.step <= one.step}
        )
        for name, runs in sorted(active.items(), key=lambda item: (-item[1], item[0])):
            is_everyday = any(understand(line).purpose in EVERYDAY for _, line in advice_in(lesson.claim))
            without = sum(all(visit.name != name for visit in trace.skills) for trace in self.study.traces)
            if runs >= MOST * len(lesson.evidence) and (not is_everyday or without >= self.study.min_runs):
                path = self._skill_named(name)
                if path and self.guidance.is_ours(path):
                    return path
        return ""
