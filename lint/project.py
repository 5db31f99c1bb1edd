"""What a command starts from: the repository around the working folder, its settings and the plugins."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentlint.lint.repo.repository import Repository
from agentlint.lint.rule import Rule
from agentlint.lint.settings import Settings, read_settings, unknown
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins


class Project(NamedTuple):
    repository: Repository
    settings: Settings
    plugins: Plugins

    def rules(self, name: str | None = None) -> dict[str, Rule]:
        """The rule of this name, or every rule that loads."""
        plugins = self.plugins
        if name and name not in plugins.announced("rules"):
            raise AgentlintError(unknown("rule", name, plugins.announced("rules")))
        loaded = {name: plugins.load("rules", name)} if name else plugins.load_all("rules")
        return {key: rule for key, rule in loaded.items() if isinstance(rule, Rule)}


def open_project(paths: Sequence[str] = ()) -> Project:
    """The project of a command that was given `paths`."""
    return _project_of(repository_for(paths))


def project_at(path: str | os.PathLike[str]) -> Project:
    """The project that holds this file or folder, whatever the working folder is."""
    if not os.path.lexists(path):
        raise AgentlintError(f"{os.fspath(path)}: no such file or folder")
    return _project_of(Repository.around(Path(path) if os.path.isdir(path) else Path(path).parent))


def open_to_check(
    paths: Sequence[str], select: Sequence[str], ignore: Sequence[str], *, edits: bool
) -> tuple[Project, list[str]]:
    """The project with the command line's choice of rules, and what is wrong with its settings.

    Bad settings still let the files be checked, but never edited: an exclusion may be what was misspelt.
    """
    repository, problems = repository_for(paths), []
    repository.list_ahead()
    try:
        _, settings, plugins = _project_of(repository)
        settings.require_known_rules(plugins)
    except AgentlintError as error:
        if edits:
            raise
        settings, plugins = Settings(), Plugins()
        problems.append(f"{error} (checked without these settings)")
    Settings("the command line", select=(*select, *ignore)).require_known_rules(plugins)
    ignored = (*(rule for rule in settings.ignore if rule not in select), *ignore)
    settings = settings._replace(select=tuple(select) or settings.select, ignore=ignored)
    return Project(repository, settings, plugins), problems


def repository_for(paths: Sequence[str] = ()) -> Repository:
    """The repository around the working folder, unless the first of `paths` is in another."""
    here = Repository.around(Path.cwd())
    if not paths:
        return here
    there = Repository.around(Path(paths[0] if os.path.isdir(paths[0]) else os.path.dirname(paths[0])))
    is_inside = there.root.is_relative_to(here.root)
    return here if is_inside and (here.is_git or not there.is_git) else there


def _project_of(repository: Repository) -> Project:
    settings = read_settings(repository)
    return Project(repository, settings, Plugins(settings.disable_plugins))
