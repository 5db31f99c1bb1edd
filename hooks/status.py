"""Whether each target's hooks are installed, current and able to run."""

import os
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from agentlint.hooks import git_hook, settings
from agentlint.hooks.agents import AGENTS
from agentlint.hooks.clone import Scope, scope_of
from agentlint.hooks.command import is_ours, names_a_usable_python, python_reached
from agentlint.hooks.switches import switched_off
from agentlint.lint.repo.repository import Repository, UnreadableFile

OUT_OF_DATE = "they are not today's hooks: run `agentlint hooks install`"
NOT_FOUND = "they cannot find agentlint: put it and git on PATH, or in a git checkout run `agentlint hooks install`"
NO_PYTHON = "they need a POSIX shell and the Python that they name"


class HookStatus(NamedTuple):
    """Where one target's hooks are, and whether they work."""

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
        found = {path: settings.parse(path, text) for path, text in texts.items() if is_ours(text)}
        commands = [hook.command for one in found.values() for hook in settings.our_hooks(one)]
        if not commands:
            return HookStatus(agent)
        path = next(iter(found))
        is_current = all(settings.is_current(one, agent) for one in found.values())
        obstacles = [*self._unreachable(commands), *switched_off(repository, agent, found[path])]
        return _installed(agent, path, scope_of(repository, path), is_current, obstacles)

    def _of_git(self) -> HookStatus:
        repository = self._repository
        if not repository.is_git or not (lines := git_hook.our_lines(file := git_hook.hook_file(repository))):
            return HookStatus("git")
        path, obstacles = git_hook.display_path(repository, file), list(self._unreachable(lines))
        if not os.access(file, os.X_OK):
            obstacles.append(f"{path} is not executable")
        scope = scope_of(repository, path) if git_hook.can_be_committed(repository, file) else "personal"
        return _installed("git", path, scope, lines == [git_hook.LINE], obstacles)

    def _unreachable(self, commands: list[str]) -> Iterator[str]:
        naming_python = [command for command in commands if "-m agentlint.hooks" in command]
        if not all(map(names_a_usable_python, naming_python)):
            yield NO_PYTHON
        if len(naming_python) < len(commands) and self.python is None:
            yield NOT_FOUND


def _installed(target: str, path: str, scope: Scope, is_current: bool, obstacles: list[str]) -> HookStatus:
    problems = obstacles if is_current else [*obstacles, OUT_OF_DATE]
    return HookStatus(target, True, path, scope, is_current, not obstacles, tuple(problems))
