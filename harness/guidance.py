"""Takes a repository's guidance along, puts it into a workspace, and loads it as an agent would."""

import hashlib
import json
import os
import posixpath
import re
import tempfile
from bisect import bisect_left
from collections.abc import Mapping
from pathlib import Path
from stat import S_ISDIR
from typing import Any, NamedTuple

from agentlint.gym_env.sandboxes.files import passes_a_link, remove, walk
from agentlint.harness.imports import expanded
from agentlint.lint.agent_settings import SETTINGS, parsed, settings_text, value_at
from agentlint.lint.agents import (
    AGENTS,
    ANY_DEPTH,
    CLAUDE_CODE,
    COMMANDS,
    COPILOT_INSTRUCTIONS,
    LOADED_NAMES,
    RULE_FORMATS,
    SKILL_FOLDERS,
    Agent,
)
from agentlint.lint.discovery import MARKDOWN, Guidance, kind_of
from agentlint.lint.loading import load_of
from agentlint.lint.repo.listing import NEVER_WALKED
from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings
from agentlint.plugin.errors import AgentlintError

# By the path at which an agent looks; links are followed. Of a settings file it has only `loading_settings`.
Snapshot = Mapping[str, bytes]
ANY_AGENT = CLAUDE_CODE._replace(name="any")  # see `_any_agent`
LOADERS = {agent.name.lower().replace(" ", "-"): agent for agent in (ANY_AGENT, *AGENTS)}
# Each with the keys that decide what is loaded. The rest, such as hooks and secrets, is neither taken nor changed.
SETTINGS_FILES = {
    path: [setting.key for setting in SETTINGS if setting.agent == agent.name]
    for agent in AGENTS
    for path in agent.settings_files
}
NAMES_A_PAGE = re.compile(r"(?<![\w./-])[\w./-]{1,300}\.md\b")


class Skill(NamedTuple):
    """A skill as an agent is told of it, with the text of its SKILL.md."""

    name: str
    description: str
    path: str
    text: str


class Briefing(NamedTuple):
    """The guidance that is loaded at the start of a session. Of a skill, that is only its name and description."""

    text: str = ""
    skills: tuple[Skill, ...] = ()
    paths: tuple[str, ...] = ()  # of the files that `text` is made of
    unreadable: tuple[str, ...] = ()  # why, for each file that should have been loaded too

    def as_prompt(self, paths: bool = True) -> str:
        """The briefing as part of a system prompt. `paths` is for an agent that can read a skill's file."""
        listed = [f"- {s.name}: {s.description}" + (f" ({s.path})" if paths else "") for s in self.skills]
        guidance = self.text and f"This project's guidance:\n\n{self.text}"
        skills = listed and "\n".join(["Skills. When one fits the task, read it first:", *listed])
        return "\n\n".join(part for part in (guidance, skills) if part)


def snapshot(repository: Repository) -> dict[str, bytes]:
    """Guidance files, the Markdown that they import, what stands in each skill's folder, and loading settings."""
    seen = Repository(repository.root)
    seen.listed = [*repository.listed, *ignored_guidance(repository)]
    files = {name: (repository.root / path).read_bytes() for name, path in _members(seen).items()}
    return (files | loading_settings(seen)) if files else {}


def with_pages(repository: Repository) -> dict[str, bytes]:
    """A snapshot, and the Markdown that its files point to: what `slim` has moved is guidance still."""
    files = snapshot(repository)
    return {page: (repository.root / page).read_bytes() for page in _pages(repository, files)} | files


def is_projects_document(name: str) -> bool:
    """Whether it is Markdown that may be there for people too, unlike a guidance file or a page of `slim`'s."""
    from agentlint.lint.markdown.pointers import PAGE_FOLDERS

    is_page = name.startswith(tuple(f"{folder}/" for folder in PAGE_FOLDERS))
    return name.endswith(MARKDOWN) and not (kind_of(name) or is_page)


def _pages(repository: Repository, files: Snapshot) -> list[str]:
    """Those that `files` name, and those that pages of `slim`'s name in turn."""
    pages: list[str] = []
    unread = [(name, content) for name, content in files.items() if name.endswith(MARKDOWN) or kind_of(name)]
    while unread:
        name, content = unread.pop()
        for word in NAMES_A_PAGE.findall(content.decode(errors="replace")):
            for path in {posixpath.normpath(posixpath.join(start, word)) for start in ("", posixpath.dirname(name))}:
                is_new = path in repository.files and path not in files and path not in pages
                if is_new and not passes_a_link(repository.root, path) and (repository.root / path).is_file():
                    pages.append(path)
                    unread += [] if is_projects_document(path) else [(path, (repository.root / path).read_bytes())]
    return pages


def ignored_guidance(repository: Repository) -> list[str]:
    """What git ignores and agents load at the start all the same. Not a skill's other files, which may be secrets."""
    patterns = [name for agent in AGENTS for name in (*agent.file_names, *agent.settings_files)]
    patterns += [f"{folder}*/SKILL.md" for folder in SKILL_FOLDERS]
    patterns += [f"{folder}**/*" for folder in (COMMANDS, *(rules.folder for rules in RULE_FORMATS))]
    root = repository.root
    names = {file.relative_to(root).as_posix() for pattern in patterns for file in root.glob(pattern)}
    plain = (name for name in names - repository.files if not passes_a_link(root, posixpath.dirname(name)))
    return sorted(name for name in plain if (kind_of(name) or name in SETTINGS_FILES) and repository.file_at(name))


def fingerprint(files: Snapshot) -> str:
    digest = hashlib.sha256()
    for name in sorted(files):
        digest.update(hashlib.sha256(name.encode(errors="replace")).digest() + hashlib.sha256(files[name]).digest())
    return digest.hexdigest()[:16]


def put_in_place(files: Snapshot, workspace: Path) -> None:
    """Make `files` the only guidance in a scratch folder.

    A document that they merely point to is added only if it is missing: a later copy may tell of the task's answer.
    """
    before = _without_git(workspace)
    members = _members(before)
    if settings := rewritten(before, files):
        for name, content in settings.items():
            _cleared(workspace, name).write_bytes(content)
        members |= _members(_without_git(workspace))  # the new settings may name more of the task's files
    # A link that would read the same stays one, or a patch that edits it would not apply to the checkout.
    same = {name: path for name, path in members.items() if name in files and files[name] == files.get(path)}
    links = {name: path for name, path in same.items() if (workspace / name).is_symlink()}
    own_pages = _pages(before, {name: (workspace / path).read_bytes() for name, path in members.items()})
    for name in (*members, *members.values(), *(page for page in own_pages if not is_projects_document(page))):
        (workspace / name).unlink(missing_ok=True)
    remove(workspace / ".agentlint")  # the archive holds other versions' guidance
    standing = {name for name in files if is_projects_document(name) and (workspace / name).is_file()}
    due = files.keys() - standing - SETTINGS_FILES.keys()
    while due:
        for name in due:
            file = _cleared(workspace, name)
            if name in links:
                file.symlink_to(os.path.relpath(workspace / links[name], file.parent))
            else:
                file.write_bytes(files[name])
                file.chmod(0o755 if files[name].startswith(b"#!") else 0o644)
        # Those that turn out to be imported, or to be part of a skill.
        due = standing & _members(_without_git(workspace)).keys() if standing else set()
        standing -= due


def briefing_in(workspace: Path, load_as: str = "any") -> Briefing:
    """What the agent `load_as` would load in a workspace."""
    guidance = Guidance(_without_git(workspace), Settings())
    load = load_of(_any_agent(guidance) if load_as == "any" else LOADERS[load_as], guidance)
    skills: dict[str, Skill] = {}
    for name, description, file in load.skills:
        skills.setdefault(name, Skill(name, " ".join(description.split()), file.path, file.text))
    paths, unreadable = tuple(file.path for file in load.files), tuple(map(str, guidance.unreadable.values()))
    return Briefing(expanded(load, guidance).strip(), tuple(skills.values()), paths, unreadable)


def briefing_of(files: Snapshot, load_as: str = "any", agent: str = "loop") -> Briefing:
    """What would be loaded from a snapshot, away from any workspace.

    An outside agent loads for itself, and is given only what it would have none of.
    """
    with tempfile.TemporaryDirectory() as folder:
        put_in_place(files, Path(folder))
        given = briefing_in(Path(folder), load_as)
        own = briefing_in(Path(folder), agent) if agent in LOADERS else given
    return (own if own.text else given)._replace(skills=own.skills or given.skills)


def refuse_unreadable(files: Snapshot, load_as: str, agent: str, label: str = "") -> None:
    """Raise if a file cannot be loaded: runs would be paid for without the guidance that they are meant to have."""
    if agent not in LOADERS and (unreadable := briefing_of(files, load_as).unreadable):
        raise AgentlintError(f"{label}{unreadable[0]}")


def _any_agent(guidance: Guidance) -> Agent:
    """Claude Code's way, with the other agents' files and skills as a fallback, so that no repository loads nothing."""
    claude = guidance.agent(CLAUDE_CODE)
    usual = ("GEMINI.md", COPILOT_INSTRUCTIONS, ".cursorrules")
    configured = [name for agent in guidance.agents for name in agent.file_names if name not in LOADED_NAMES]
    return claude._replace(
        name=ANY_AGENT.name,
        choices=(*claude.choices, *((name,) for name in (*usual, *configured))),
        skills=claude.skills._replace(folders=_skill_folders(guidance), depths=ANY_DEPTH),
    )


def _skill_folders(guidance: Guidance) -> tuple[str, ...]:
    return tuple(dict.fromkeys(folder for agent in guidance.agents for folder in agent.skills.folders))


def _cleared(workspace: Path, name: str) -> Path:
    """A place for a new file, with no link on the way to it: a task's links may lead anywhere."""
    for folder in reversed(Path(name).parents[:-1]):
        if (workspace / folder).is_symlink() or (workspace / folder).is_file():
            remove(workspace / folder)
    file = workspace / name
    remove(file)
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def _members(repository: Repository) -> dict[str, str]:
    """The files of a snapshot: for each name at which an agent looks, the real path."""
    guidance = Guidance(repository, Settings())
    paths = guidance.paths()
    names = {name: path for path in paths for name in (path, *guidance.names_of(path))}
    # Beside a SKILL.md that no agent loads may stand the project's own code, which holds a mined task's answer.
    places = [f"/{folder.strip('/')}/" for folder in _skill_folders(guidance)]
    skills = {path for name, path in names.items() if any(place in f"/{name}" for place in places)}
    files = sorted(repository.files)
    for name, path in list(names.items()):
        if name.endswith("SKILL.md") and path in skills and "/" in name and "/" in path:
            seen, real = posixpath.dirname(name), posixpath.dirname(path)
            beside = files[bisect_left(files, f"{real}/") : bisect_left(files, f"{real}0")]  # "0" follows "/"
            names |= {seen + other.removeprefix(real): other for other in beside if other != path}
    is_plain = {path: not (file := repository.root / path).is_symlink() and file.is_file() for path in names.values()}
    return {name: path for name, path in sorted(names.items()) if is_plain[path]}


def _without_git(workspace: Path) -> Repository:
    """A workspace as a repository, read without git.

    A task's own `.git/config` could name a program for git to run, outside the sandbox. Its `.gitignore` has no say
    either: agents load what is there, and an old commit's may cover an arm's files.
    """
    repository = Repository(workspace)
    repository.is_git = False
    repository.listed = [
        name for name, status, *_ in walk(repository.root, NEVER_WALKED) if not S_ISDIR(status.st_mode)
    ]
    return repository


def loading_settings(repository: Repository) -> dict[str, bytes]:
    """The settings that decide what agents load: for each file that has any, a JSON object of dotted keys."""
    found = {}
    for path in filter(repository.exists, SETTINGS_FILES):
        document = parsed(path, settings_text(repository, path))
        if values := {key: value for key in SETTINGS_FILES[path] if (value := value_at(document, key)) is not None}:
            found[path] = json.dumps(values, default=str).encode()
    return found


def rewritten(workspace: Repository, wanted: Mapping[str, bytes]) -> dict[str, bytes]:
    """New content for each of the workspace's settings files whose loading settings are not those `wanted`."""
    present, contents = loading_settings(workspace), {}
    for path, keys in SETTINGS_FILES.items():
        if present.get(path) != wanted.get(path):
            values, before = json.loads(wanted.get(path, b"{}")), parsed(path, settings_text(workspace, path))
            document = before if isinstance(before, dict) else {}
            for key in keys:
                _set(document, key, values.get(key))
            contents[path] = _dumped(path, document).encode()
    return contents


def _set(document: dict[str, Any], key: str, value: object) -> None:
    """Set a dotted key. None takes the key out."""
    first, _, rest = key.partition(".")
    if not rest and value is None:
        document.pop(first, None)
    elif not rest:
        document[first] = value
    elif isinstance(document.get(first), dict):
        _set(document[first], rest, value)
    elif value is not None:
        document[first] = {}
        _set(document[first], rest, value)


def _dumped(path: str, document: dict[str, Any]) -> str:
    if not path.endswith(".toml"):
        return json.dumps(document, indent=2) + "\n"
    import tomli_w  # the start hook takes snapshots without the harness extra

    return tomli_w.dumps(document)
