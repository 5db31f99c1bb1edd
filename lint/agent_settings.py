"""How the agents' own settings in a repository change what they load.

The files are untrusted. What is malformed or of the wrong type counts as absent, and no path may leave the repository.
"""

import posixpath
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from agentlint.base.json_toml import load_json, load_toml
from agentlint.lint.agents import CLAUDE_CODE, CODEX, COPILOT, GEMINI_CLI, OPENCODE, Agent
from agentlint.lint.repo.repository import Repository, UnreadableFile

MAX_VALUES = 200  # of one setting
STRING = r'"(?:[^"\\\n]|\\.)*+"?'
COMMENT = r"//[^\n]*+|/\*(?s:.*?)(?:\*/|\Z)"


class AgentSetting(NamedTuple):
    agent: str
    key: str  # with dots between its parts
    apply: Callable[[Agent, Any], Agent]


def configured(agent: Agent, repository: Repository) -> Agent:
    """`agent` as it behaves in this repository."""
    for path in agent.settings_files:
        text = settings_text(repository, path)
        # Most settings files say nothing of guidance, and need no parser imported.
        present = [one for one in SETTINGS if one.agent == agent.name and one.key.rpartition(".")[2] in text]
        document = parsed(path, text) if present else {}
        for setting in present:
            if (value := value_at(document, setting.key)) is not None:
                agent = setting.apply(agent, value)
    return agent


def settings_text(repository: Repository, path: str) -> str:
    """The text of a settings file. Not through `text_of`: it can hold keys, which must stay out of the cache."""
    try:
        return repository.read_text(path)
    except UnreadableFile:
        return ""


def parsed(path: str, text: str) -> object:
    """The contents of a TOML or JSON settings file, or None if it is malformed."""
    try:
        return load_toml(text) if path.endswith(".toml") else load_json(_as_plain_json(text))
    except ValueError:
        return None


def value_at(document: object, key: str) -> object:
    for part in key.split("."):
        document = document.get(part) if isinstance(document, dict) else None
    return document


def paths_among(value: object) -> tuple[str, ...]:
    """The paths in a setting's value that lie inside the repository, normalised."""
    paths = (posixpath.normpath(text) for text in _texts(value) if text.isprintable() and ":" not in text)
    return tuple(path for path in paths if path.split("/")[0] not in ("", ".", "..", "~") and "\\" not in path)


def _as_plain_json(text: str) -> str:
    """Without comments and trailing commas."""
    for extra in (COMMENT, r",(?=\s*+[\]}])"):
        text = re.sub(f"({STRING})|{extra}", r"\1", text)
    return text


def _texts(value: object) -> tuple[str, ...]:
    items = value if isinstance(value, list) else [value]
    return tuple(item.strip() for item in items[:MAX_VALUES] if isinstance(item, str) and 0 < len(item.strip()) < 400)


def _keys_set_to(value: object, *wanted: str) -> tuple[str, ...]:
    return tuple(key for key, choice in value.items() if choice in wanted) if isinstance(value, dict) else ()


def _with_skills(agent: Agent, **fields: Any) -> Agent:
    return agent._replace(skills=agent.skills._replace(**fields))


def _exclude(agent: Agent, value: object) -> Agent:
    return agent._replace(excludes=agent.excludes + _texts(value))


def _override_skills(agent: Agent, value: object) -> Agent:
    """A later file overrides an earlier one, name by name."""
    named = value if isinstance(value, dict) else {}
    hidden = tuple(name for name in agent.skills.hidden if name not in named)
    name_only = tuple(name for name in agent.skills.name_only if name not in named)
    return _with_skills(
        agent,
        hidden=hidden + _keys_set_to(value, "off", "user-invocable-only"),
        name_only=name_only + _keys_set_to(value, "name-only"),
    )


def _limit_bytes(agent: Agent, value: object) -> Agent:
    return agent._replace(byte_limit=value) if type(value) is int and value >= 0 else agent


def _fall_back_on(agent: Agent, value: object) -> Agent:
    return agent._replace(choices=agent.choices + tuple((name,) for name in paths_among(value)))


def _omit_descriptions(agent: Agent, value: object) -> Agent:
    return _with_skills(agent, described_by=("description",)) if value is False else agent


def _add_file_names(agent: Agent, value: object) -> Agent:
    return agent._replace(choices=(tuple(dict.fromkeys(paths_among(value) + agent.file_names)),))


def _disable_skills(agent: Agent, value: object) -> Agent:
    return _with_skills(agent, hidden=agent.skills.hidden + _texts(value))


def _enable_skills(agent: Agent, value: object) -> Agent:
    return _disable_skills(agent, "*") if value is False else agent


def _add_skill_folders(agent: Agent, value: object) -> Agent:
    return _with_skills(agent, folders=agent.skills.folders + tuple(f"{path}/" for path in paths_among(value)))


def _add_instructions(agent: Agent, value: object) -> Agent:
    return agent._replace(also=agent.also + paths_among(value))


def _permit_skills(agent: Agent, value: object) -> Agent:
    """The last pattern that matches decides, as in `.gitignore`."""
    choices = value if isinstance(value, dict) else {"*": value}
    return _disable_skills(agent, [name if choice == "deny" else f"!{name}" for name, choice in choices.items()])


SETTINGS = (
    AgentSetting(CLAUDE_CODE.name, "claudeMdExcludes", _exclude),
    AgentSetting(CLAUDE_CODE.name, "skillOverrides", _override_skills),
    AgentSetting(CODEX.name, "project_doc_max_bytes", _limit_bytes),
    AgentSetting(CODEX.name, "project_doc_fallback_filenames", _fall_back_on),
    AgentSetting(CODEX.name, "features.omit_skill_descriptions", _omit_descriptions),
    AgentSetting(GEMINI_CLI.name, "context.fileName", _add_file_names),
    AgentSetting(GEMINI_CLI.name, "skills.disabled", _disable_skills),
    AgentSetting(GEMINI_CLI.name, "skills.enabled", _enable_skills),
    AgentSetting(COPILOT.name, "skillDirectories", _add_skill_folders),
    AgentSetting(OPENCODE.name, "instructions", _add_instructions),
    AgentSetting(OPENCODE.name, "skills.paths", _add_skill_folders),
    AgentSetting(OPENCODE.name, "permission.skill", _permit_skills),
)
