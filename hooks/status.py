"""Whether each target's hooks are installed, current and able to run."""

import hashlib
import json
import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.base.json_toml import load_json
from agentlint.hooks import git
from agentlint.hooks.command import AGENTS, is_ours, names_a_usable_python, python_reached
from agentlint.hooks.git import other_worktrees
from agentlint.hooks.settings import Document, is_current, our_entries, parse
from agentlint.lint.editing.excluding import Scope, scope_of
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.runs.logs.locate import agent_folders

OUT_OF_DATE = "they are not today's hooks: run `agentlint hooks install`"
NOT_FOUND = "they cannot find agentlint: put it and git on PATH, or in a git checkout run `agentlint hooks install`"
NO_PYTHON = "they need a POSIX shell and the Python that they name"
CODEX_ASKS = "Codex runs a new or changed hook only once you have trusted it, with `/hooks`"
CODEX_DEFAULTS = {"async": False, "timeout": 600}


class HookStatus(NamedTuple):
    target: str
    installed: bool = False
    path: str | None = None
    scope: Scope | None = None
    current: bool = False
    runs: bool = False
    problems: tuple[str, ...] = ()


class HookInspector:
    """Finds each target's status, and runs a hook at most once to do so."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository

    @cached_property
    def python(self) -> str | None:
        """The Python of the installation that hooks reach, if they reach one."""
        return python_reached(self._repository)

    def status(self, target: str) -> HookStatus:
        try:
            return self._of_git() if target == "git" else self._of_agent(target)
        except UnreadableFile as error:
            return HookStatus(target, path=error.path, problems=(str(error),))

    def _of_agent(self, agent: str) -> HookStatus:
        repository = self._repository
        texts = {path: repository.read_text(path) for path in AGENTS[agent].files if repository.exists(path)}
        found = {path: parse(path, text) for path, text in texts.items() if is_ours(text)}
        commands = [str(handler["command"]) for one in found.values() for _, _, handler in our_entries(one)]
        if not commands:
            return HookStatus(agent)
        path = next(iter(found))
        current = all(is_current(one, agent) for one in found.values())
        obstacles = [*self._unreachable(commands), *switched_off(repository, agent, found[path])]
        return _installed(agent, path, scope_of(repository, path), current, obstacles)

    def _of_git(self) -> HookStatus:
        repository = self._repository
        if not repository.is_git or not (lines := git.our_lines(file := git.hook_file(repository))):
            return HookStatus("git")
        path = git.display_path(repository, file)
        obstacles = list(self._unreachable(lines))
        if not os.access(file, os.X_OK):
            obstacles.append(f"{path} is not executable")
        scope = scope_of(repository, path) if git.can_be_committed(repository, file) else "personal"
        return _installed("git", path, scope, lines == [git.GIT_LINE], obstacles)

    def _unreachable(self, commands: list[str]) -> Iterator[str]:
        naming_python = [command for command in commands if "-m agentlint.hooks" in command]
        if not all(map(names_a_usable_python, naming_python)):
            yield NO_PYTHON
        if len(naming_python) < len(commands) and self.python is None:
            yield NOT_FOUND


def _installed(target: str, path: str, scope: Scope, current: bool, obstacles: list[str]) -> HookStatus:
    problems = obstacles if current else [*obstacles, OUT_OF_DATE]
    return HookStatus(target, True, path, scope, current, not obstacles, tuple(problems))


def switched_off(repository: Repository, agent: str, document: Document) -> Iterator[str]:
    """Each reason why the agent would not run our hooks. `document` is the settings file that holds them."""
    project = [repository.root / path for path in AGENTS[agent].files]
    if agent == "claude-code":
        if _setting([*project, agent_folders()[agent] / "settings.json"], "disableAllHooks") is True:
            yield "`disableAllHooks` is set"
    elif agent == "gemini-cli":
        yield from _in_gemini_cli([*project, agent_folders()[agent] / "settings.json"], document)
    elif agent == "codex":
        yield from _in_codex(repository, agent_folders()[agent], document)


def _in_gemini_cli(files: list[Path], document: Document) -> Iterator[str]:
    if _setting(files, "hooksConfig", "enabled") is False:
        yield "`hooksConfig.enabled` is false"
    names = [handler.get("name") or handler["command"] for _, _, handler in our_entries(document)]
    lists = (_setting([file], "hooksConfig", "disabled") for file in files)
    if any(name in disabled for disabled in lists if isinstance(disabled, list) for name in names):
        yield "`hooksConfig.disabled` names one of them"


def _in_codex(repository: Repository, home: Path, document: Document) -> Iterator[str]:
    if _setting([repository.root / ".codex/config.toml", home / "config.toml"], "features", "hooks") is False:
        yield "`features.hooks` is false"
    if not home.is_dir():  # Codex is not used on this machine
        return
    checkouts = [repository, *other_worktrees(repository)] if repository.is_git else [repository]
    files = tuple(f"{checkout.root / AGENTS['codex'].shared_file}:".casefold() for checkout in checkouts)
    states = _setting([home / "config.toml"], "hooks", "state")
    trusted = [
        state.get("trusted_hash")
        for key, state in (states.items() if isinstance(states, dict) else ())
        if key.casefold().startswith(files) and isinstance(state, dict) and state.get("enabled") is not False
    ]
    if not all(_codex_hash(*entry) in trusted for entry in our_entries(document)):
        yield CODEX_ASKS


def _codex_hash(event: str, matcher: str, handler: Document) -> str:
    """What Codex records of a hook that the user trusts."""
    identity = {
        "event_name": re.sub(r"\B(?=[A-Z])", "_", event).lower(),
        "hooks": [CODEX_DEFAULTS | handler],
        **({"matcher": matcher} if matcher else {}),
    }
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode(errors='replace')).hexdigest()}"


def _setting(files: list[Path], *keys: str) -> Any:
    """The value under `keys`, from the first of `files` that has it."""
    for file in filter(Path.is_file, files):
        with suppress(OSError, ValueError, LookupError, TypeError):
            text = file.read_text("utf-8-sig")
            value = tomllib.loads(text) if file.suffix == ".toml" else load_json(text)
            for key in keys:
                value = value[key]
            return value
    return None
