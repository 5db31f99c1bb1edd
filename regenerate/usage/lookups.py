"""What a run loaded on demand: the skills and sub-agents that it started, and the files that it read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Action, Run, Step
from agentlint.regenerate.evidence.trace import READERS, SEARCHES
from agentlint.runs.commands.effects import edits_in_place, with_folders
from agentlint.runs.commands.programs import invocation_of
from agentlint.runs.commands.tools import PATH_KEYS, first_of

STARTS_A_SKILL = frozenset({"skill", "activate_skill", "slashcommand"})
# As Claude Code and Codex log a skill that the user started, and as other agents leave it typed.
STARTED_BY_NAME = re.compile(r"<command-name>/?([\w:.-]+)<|<skill>\s*<name>([\w:.-]+)<|\A/([\w:.-]+)(?:\s|\Z)")
SKILLS_HOME = re.compile(r"Base directory for this skill: (.+)")
ATTACHED = re.compile(r"(?<!\S)@([\w./-]+\.md)\b")
OPENING = 400  # characters of a message, in which those stand
SHOWS_FILES = READERS | SEARCHES | {"tail", "awk", "more"}
READS_A_FILE = re.compile(r"(?i)read|view|open|grep|editor")


@dataclass
class Loaded:
    """Each name or path, with the first step that had it."""

    skills: dict[str, int] = field(default_factory=dict)
    sub_agents: dict[str, int] = field(default_factory=dict)
    read: dict[str, int] = field(default_factory=dict)  # with the scripts that it ran
    edited: set[str] = field(default_factory=set)


def loaded_by(run: Run, repository: Repository) -> Loaded:
    found, places = Loaded(), PathMapper(repository, run)
    for at, step in enumerate(run.steps):
        action = step.action
        for name in _skills_in(step):
            found.skills.setdefault(name, at)
        if not action:
            paths = map(places.absolute, ATTACHED.findall(step.text) if step.role == "user" else ())
        elif action.edits:
            found.edited.update(filter(None, (places.relative(places.absolute(path)) for path in action.edits)))
            continue
        else:
            if helper := first_of(action.arguments, "subagent_type", "agent_type", "agent_name"):
                found.sub_agents.setdefault(str(helper), at)
            is_refused = action.command is None and step.observation and step.observation.is_error
            paths = map(places.absolute, () if is_refused else _opened_by(action, places))
        for path in filter(None, map(places.relative, paths)):
            found.read.setdefault(path, at)
    return found


def _skills_in(step: Step) -> Iterator[str]:
    if step.action and step.action.tool.lower() in STARTS_A_SKILL:
        yield str(first_of(step.action.arguments, "skill", "name", "command")).lstrip("/").partition(" ")[0]
    elif step.role != "agent":
        if named := STARTED_BY_NAME.search(step.text, 0, OPENING):
            yield named[named.lastindex or 0]
        elif (home := SKILLS_HOME.match(step.text, 0, OPENING)) and "/plugins/" not in home[1]:
            yield re.split(r"[\\/]", home[1].strip())[-1]


def _opened_by(action: Action, places: PathMapper) -> Iterator[str]:
    if action.command is None:
        path = first_of(action.arguments, *PATH_KEYS, "target_file")
        if isinstance(path, str) and READS_A_FILE.search(action.tool):
            yield path
    elif ".md" in action.command or "skill" in action.command:
        for command, folder in with_folders(action.command, places.absolute(action.cwd), places.absolute):
            invocation = invocation_of(command.words)
            if invocation.program in SHOWS_FILES and not edits_in_place(command.words):
                yield from (places.absolute(word, folder) for word in command.words[1:] if "." in word)
            elif invocation.script:
                yield places.absolute(invocation.script, folder)
