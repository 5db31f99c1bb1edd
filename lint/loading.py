"""What each agent of the table loads in a repository: its instructions, their imports, its rules and its skills."""

import posixpath
import re
from collections.abc import Collection, Container, Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import accumulate
from typing import NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.agents import (
    CODEX,
    COMMANDS,
    MEMORY_BYTES,
    MEMORY_INDEX,
    MEMORY_LINES,
    Agent,
    RuleSupport,
    SkillSupport,
)
from agentlint.lint.discovery import MARKDOWN, Guidance, Import, is_command, is_sub_agent, is_users, once_per_guidance
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.lines import BOM
from agentlint.lint.repo.globs import matching
from agentlint.lint.repo.repository import upwards
from agentlint.plugin.guidance import GuidanceFile

NOT_IMPLICIT = r"(?mi)^[^#\n]*\ballow_implicit_invocation\W{1,9}false\b"


class ListedSkill(NamedTuple):
    name: str
    description: str  # as much of it as the model is sent
    file: GuidanceFile

    @property
    def entry(self) -> str:
        return f"{self.name} {self.description}".strip()


class LoadedGuidance(NamedTuple):
    """The guidance that one agent's session in the repository's root starts with."""

    agent: Agent
    files: Collection[GuidanceFile]  # loaded whole, in order
    skills: list[ListedSkill]
    listed_rules: list[str]  # what the model is told of each rule that it may ask for
    skills_by_name: dict[str, dict[GuidanceFile, str]]  # with those that only the user can start
    sub_agents: list[ListedSkill]
    importers: dict[str, str]  # of each of the files that is loaded only through an import

    def text(self, replaced: dict[str, GuidanceFile] | None = None, separator: str = "") -> str:
        """What the agent is sent of the files; with `replaced`, as if those files had that text."""
        files = [(replaced or {}).get(file.path, file) for file in self.files]
        text, limit = separator.join(dict.fromkeys(map(self._sent, files))), self.agent.byte_limit
        return text if limit is None else text.encode()[:limit].decode(errors="ignore")

    def sent_texts(self) -> Iterator[tuple[GuidanceFile, str]]:
        """Each file's part of `text`."""
        left = len(self.text())
        for text, file in {self._sent(file): file for file in self.files}.items():
            yield file, text[:left]
            left = max(left - len(text), 0)

    def listing(self) -> str:
        """What the agent is sent of skills, sub-agents, and rules that are not loaded yet."""
        return " ".join([*(one.entry for one in (*self.skills, *self.sub_agents)), *self.listed_rules])

    def tokens(self, replaced: dict[str, GuidanceFile] | None = None) -> int:
        """The cost of every request."""
        return estimate_tokens(self.text(replaced) + self.listing())

    def sent_lines(self, file: GuidanceFile) -> list[str]:
        """The file's lines, with those that the agent leaves out empty."""
        hidden = set(range(file.body_start if self.agent.strips_frontmatter else 0))
        if self.agent.strips_comments and "<!--" in file.text:
            hidden.update(row for passage in file.passages if passage.is_comment for row in passage.rows)
        if is_memory_index(file):
            hidden.update(range(memory_lines_loaded(file), len(file.lines)))
        return ["" if row in hidden else line for row, line in enumerate(file.lines)] if hidden else file.lines

    def _sent(self, file: GuidanceFile) -> str:
        return "".join(self.sent_lines(file))


@once_per_guidance
def loads(guidance: Guidance) -> list[LoadedGuidance]:
    """What each agent loads, for those that find any guidance."""
    found = (load_of(agent, guidance) for agent in guidance.agents)
    return [load for load in found if load.files or load.skills_by_name or load.listed_rules or load.sub_agents]


def load_of(agent: Agent, guidance: Guidance) -> LoadedGuidance:
    agent = guidance.agent(agent)
    skills = found_skills(agent, guidance)
    by_name: dict[str, dict[GuidanceFile, str]] = {}
    for skill, place in skills.items():
        by_name.setdefault(frontmatter_of(skill).text("name"), {})[skill] = place
    rules = (_listing_of(agent.rules, name, rule) for name, rule in _rules(agent, guidance))
    depths = loaded_paths(agent, guidance)
    files = dict.fromkeys(filter(None, map(guidance.file, depths)))
    importers = {
        found.path: path
        for path in reversed(depths if any(depths.values()) else {})
        for found in guidance.written_imports(path)
        if depths.get(found.path) == depths[path] + 1 and follows(agent, found)
    }
    listed, sub_agents = listed_skills(agent, guidance, skills), list(_sub_agents(agent, guidance))
    return LoadedGuidance(agent, files.keys(), listed, list(filter(None, rules)), by_name, sub_agents, importers)


def is_memory_index(file: GuidanceFile) -> bool:
    return is_users(file.path) and file.path.endswith(f"/memory/{MEMORY_INDEX}")


def memory_lines_loaded(index: GuidanceFile) -> int:
    ends = accumulate(len(line.encode()) for line in index.lines[:MEMORY_LINES])
    return sum(end <= MEMORY_BYTES for end in ends)


def is_used_here(agent: Agent, guidance: Guidance) -> bool:
    """As `is_in_use`, and AGENTS.md counts as a sign of Codex."""
    return is_in_use(agent, guidance) or (agent.id == CODEX.id and "AGENTS.md" in guidance.names)


def is_in_use(agent: Agent, guidance: Guidance, path: str = "") -> bool:
    """Whether the repository shows a sign of the agent, in its root or in a folder that holds `path`."""
    folders = folders_above(path) or [""]
    return any(guidance.repository.exists(folder + sign) for folder in folders for sign in agent.signs)


def entry_names(agent: Agent, names: Container[str], folder: str = "") -> list[str]:
    """Which of `names` an agent chooses in a folder. One below the root ends with a slash."""
    choices = agent.choices
    if folder and agent.root_choice_binds and any(name in names for name in choices[0]):
        choices = choices[:1]
    for group in choices:
        if chosen := [folder + name for name in group if folder + name in names]:
            return chosen
    return []


def entry_paths(agent: Agent, guidance: Guidance, folder: str = "") -> dict[str, str]:
    """The files that an agent loads for a folder before it follows any import, by name."""
    visible = _VisibleNames(agent, guidance)
    entries = {name: visible.path_of(name) for name in entry_names(agent, visible, folder)}
    if not folder:
        always = (name for name, rule in _rules(agent, guidance) if _is_always_loaded(agent.rules, rule))
        entries |= {name: guidance.names[name] for name in always}
        entries |= {name: visible.path_of(name) for name in guidance.added.get(agent.name, ())}
    return {name: path for name, path in entries.items() if path and not is_excluded(agent, guidance, name, path)}


def loaded_paths(agent: Agent, guidance: Guidance, folder: str = "") -> dict[str, int]:
    """The files that an agent loads for a folder, and how many imports away each is."""
    return paths_from(agent, guidance, entry_paths(agent, guidance, folder)) if agent.byte_limit != 0 else {}


@once_per_guidance
def loaded_anywhere(guidance: Guidance, agent_name: str) -> dict[str, int]:
    """Every file that an agent loads in any folder, and how many imports away that is."""
    agent = next(agent for agent in guidance.agents if agent.name == agent_name)
    names = (name for name in guidance.names if name.endswith(agent.file_names))
    entries: dict[str, str] = {}
    for folder in sorted({"", *(name[: name.rfind("/") + 1].removesuffix(".claude/") for name in names)}):
        entries |= entry_paths(agent, guidance, folder)
    for rules in agent.rules.formats:
        entries |= {name: path for name, path in guidance.names.items() if rules.folder in name}
    return paths_from(agent, guidance, entries)


def paths_from(agent: Agent, guidance: Guidance, entries: dict[str, str]) -> dict[str, int]:
    """The paths of `entries` and of all that the agent imports from them."""
    importers = [path for name, path in entries.items() if starts_imports(agent, name)]
    return dict.fromkeys(entries.values(), 0) | import_depths(agent, guidance, importers)


def is_excluded(agent: Agent, guidance: Guidance, *names: str) -> bool:
    """Whether the agent's settings shut a file out under any of these names."""
    return bool(agent.excludes and matching(agent.excludes, [(guidance.repository.root / n).as_posix() for n in names]))


def starts_imports(agent: Agent, name: str) -> bool:
    """Whether the agent expands the imports of a file that it finds under this name."""
    if not (agent.imports and agent.imports.hops):
        return False
    return not agent.imports.only_from or name.endswith(agent.imports.only_from)


def follows(agent: Agent, found: Import) -> bool:
    """Whether an import is written in a way that the agent takes for one."""
    imports, word = agent.imports, found.word
    if imports is None or (agent.strips_comments and found.passage.kind == "html"):
        return False
    parts = (imports.before, word.before), (imports.path, word.target), (imports.after, word.after)
    return all(re.fullmatch(pattern, text) for pattern, text in parts)


def import_depths(agent: Agent, guidance: Guidance, paths: Iterable[str]) -> dict[str, int]:
    """How many imports away from `paths` each file is, as far as the agent goes."""
    depths = dict.fromkeys(paths, 0)
    for depth in range(1, agent.imports.hops + 1 if agent.imports else 0):
        for path in [path for path, reached in depths.items() if reached == depth - 1]:
            for found in guidance.written_imports(path):
                if follows(agent, found) and not is_excluded(agent, guidance, found.path):
                    depths.setdefault(found.path, depth)
    return depths


def companions(guidance: Guidance, file: GuidanceFile) -> dict[GuidanceFile, list[str]]:
    """The files that are loaded before or beside `file`, each with the agents that load both."""
    together: dict[GuidanceFile, list[str]] = {}
    for load in loads(guidance):
        for other in load.files if file in load.files else ():
            together.setdefault(other, []).append(load.agent.name)
    together = outer_files(guidance, file) | together
    together.pop(file, None)
    return together


def outer_files(guidance: Guidance, file: GuidanceFile) -> dict[GuidanceFile, list[str]]:
    """The files of the same name in the folders above, each with the agents that load both."""
    found: dict[GuidanceFile, list[str]] = {}
    for name in guidance.names_of(file.path) if file.kind == "instructions" else ():
        folder, _, base = name.rpartition("/")
        readers = [agent.name for agent in guidance.agents if base in agent.choices[0]]
        for above in folders_above(folder) if readers else ():
            if (outer := guidance.named(above + base)) and outer is not file:
                found.setdefault(outer, readers)
    return found


def folders_above(folder: str) -> list[str]:
    """From the root down, each with its closing slash."""
    return [above and f"{above}/" for above in upwards(folder)[:0:-1]]


def scope_of(rule: GuidanceFile, key: str) -> list[str]:
    """The patterns under a key of the frontmatter, as they are written."""
    value = frontmatter_of(rule).fields.get(key)
    items = value if isinstance(value, list) else [value]
    return [item.strip() for item in items if isinstance(item, str) and item.strip() not in ("", "null", "~", "[]")]


class _VisibleNames:
    """The names under which an agent finds a file, be it one that is not linted."""

    def __init__(self, agent: Agent, guidance: Guidance) -> None:
        self.agent, self.guidance = agent, guidance

    def __contains__(self, name: object) -> bool:
        return bool(self.path_of(str(name)))

    def path_of(self, name: str) -> str:
        guidance = self.guidance
        if name in guidance.names:
            return "" if name in guidance.broken_links else guidance.names[name]
        if self.agent.ignores_case and name in guidance.miscased:
            return guidance.miscased[name]
        # OpenCode's last resort, and what settings name, may be a file for people or no Markdown at all.
        is_unlinted = name.endswith("CONTEXT.md") or not name.endswith((*MARKDOWN, ".cursorrules"))
        return (guidance.repository.file_at(name) or "") if is_unlinted else ""


def _rules(agent: Agent, guidance: Guidance) -> Iterator[tuple[str, GuidanceFile]]:
    for rules in agent.rules.formats:
        for name in guidance.names:
            if name.startswith(rules.folder) and name.endswith(rules.ending) and (rule := guidance.named(name)):
                excluded = " ".join(scope_of(rule, "excludeAgent"))
                if not any(value in excluded for value in agent.rules.excluded_as):
                    yield name, rule


def _sub_agents(agent: Agent, guidance: Guidance) -> Iterator[ListedSkill]:
    names = (name for name in guidance.names if name.startswith(agent.sub_agents) and is_sub_agent(name))
    for file in dict.fromkeys(filter(None, map(guidance.named, names))):
        fields = frontmatter_of(file)
        if description := fields.text("description"):
            yield ListedSkill(fields.text("name") or posixpath.basename(file.path).partition(".")[0], description, file)


def _scope(rules: RuleSupport, rule: GuidanceFile) -> list[str]:
    return next(filter(None, (scope_of(rule, known.scope_key) for known in rules.formats)), [])


def _is_always_loaded(rules: RuleSupport, rule: GuidanceFile) -> bool:
    if rules.always_key:
        return frontmatter_of(rule).text(rules.always_key).lower() == "true"
    scope = _scope(rules, rule)
    return not scope or ",".join(scope) in rules.everything


def _listing_of(rules: RuleSupport, name: str, rule: GuidanceFile) -> str:
    scope, description = _scope(rules, rule), frontmatter_of(rule).text("description")
    if _is_always_loaded(rules, rule):
        return ""
    if rules.lists == "scoped":
        return " ".join([*scope, name, description])
    return description if rules.lists == "unscoped" and not scope else ""


def found_skills(agent: Agent, guidance: Guidance) -> dict[GuidanceFile, str]:
    """The skills that a session in the root can use, each with the path at which the agent finds it."""
    found: dict[GuidanceFile, str] = {}
    for name in guidance.names:
        is_in_place = name.startswith((*agent.skills.folders, COMMANDS, f"~/{COMMANDS}"))
        if is_in_place and can_use(agent, guidance, name) and (file := guidance.named(name)):
            found.setdefault(file, name)
    return found


def can_use(agent: Agent, guidance: Guidance, name: str) -> bool:
    """Whether the agent finds the skill at `name`, and accepts it."""
    file = guidance.named(name) if looks_at(agent.skills, guidance, name) else None
    return file is not None and (is_command(name) or _accepts(agent.skills, file))


def listed_skills(agent: Agent, guidance: Guidance, found: dict[GuidanceFile, str]) -> list[ListedSkill]:
    """Those of `found` that the model is told of."""
    skills, listed = agent.skills, []
    room = skills.descriptions_cut
    for file, place in found.items():
        from_place = posixpath.basename(place.removesuffix("/SKILL.md").removesuffix(".md"))
        name = frontmatter_of(file).text("name") or from_place
        if not (_is_hidden(skills, name) or _opts_out(skills, guidance, file, place)):
            description = "" if name in skills.name_only else description_of(skills, file)[: skills.description_cut]
            listed.append(ListedSkill(name, description[:room], file))
            room = room and max(room - len(description), 0)
    return listed


def description_of(skills: SkillSupport, file: GuidanceFile) -> str:
    """A skill's description as the agent reads it. One that takes a skill without any uses its first line."""
    if not skills.described_by:
        return ""
    fields = " ".join(filter(None, map(frontmatter_of(file).text, skills.described_by)))
    return fields or next((line.strip() for line in file.lines[file.body_start :] if line.strip()), "")


def place_in_folders(skills: SkillSupport, name: str) -> tuple[str, list[str]] | None:
    """The agent's folder that holds a SKILL.md, be it in a package, and the folders between the two."""
    for folder in skills.folders if name.endswith("/SKILL.md") else ():
        above, found, below = f"/{name}".partition(f"/{folder}")
        if found:
            return (above + found)[1:], below.split("/")[:-1]
    return None


def looks_at(skills: SkillSupport, guidance: Guidance, name: str) -> bool:
    if is_command(name):
        above, found, below = name.partition(COMMANDS)
        is_its_own = not above or f"{above}.claude/skills/" in skills.folders
        return bool(found) and is_its_own and below.count("/") in skills.command_depths
    if not (place := place_in_folders(skills, name)):
        return False
    between = place[1]
    return (
        len(between) in skills.depths
        and not (skills.skips_dot_folders and any(part.startswith(".") for part in between))
        and (skills.finds_skills_in_skills or not is_part_of_a_skill(guidance, name, place[0]))
    )


def is_part_of_a_skill(guidance: Guidance, name: str, folder: str) -> bool:
    """Whether a SKILL.md lies under another in `folder`, as an example or a template does."""
    outer = (f"{above}/SKILL.md" for above in upwards(name)[2:])
    return any(other.startswith(folder) and other in guidance.names for other in outer)


def _accepts(skills: SkillSupport, file: GuidanceFile) -> bool:
    frontmatter = frontmatter_of(file)
    is_too_long = skills.longest_description and len(frontmatter.text("description")) > skills.longest_description
    is_malformed = skills.needs_valid_frontmatter and (frontmatter.problem or not file.body_start)
    is_refused = skills.refuses_bom and file.text.startswith(BOM)
    return all(map(frontmatter.text, skills.needs)) and not (is_too_long or is_malformed or is_refused)


def _is_hidden(skills: SkillSupport, name: str) -> bool:
    for pattern in reversed(skills.hidden):
        if fnmatchcase(name.lower(), pattern.removeprefix("!").lower()):
            return not pattern.startswith("!")
    return False


def _opts_out(skills: SkillSupport, guidance: Guidance, file: GuidanceFile, place: str) -> bool:
    if skills.opt_out == "openai.yaml":
        policy, repository = posixpath.join(posixpath.dirname(place), "agents/openai.yaml"), guidance.repository
        return repository.exists(policy) and re.search(NOT_IMPLICIT, repository.text_of(policy)) is not None
    return skills.opt_out == "frontmatter" and frontmatter_of(file).text("disable-model-invocation").lower() == "true"
