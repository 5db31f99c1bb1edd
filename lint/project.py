"""What a command starts from: the repository around the working folder, its settings and the plugins."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from agentlint.lint.repo.repository import Repository
from agentlint.lint.settings import Settings, read_settings
from agentlint.plugin.manager import Plugins


class Project(NamedTuple):
    repository: Repository
    settings: Settings
    plugins: Plugins


def open_project(paths: Sequence[str] = ()) -> Project:
    repository = repository_for(paths)
    settings = read_settings(repository)
    return Project(repository, settings, Plugins(settings.disable_plugins))


def repository_for(paths: Sequence[str] = ()) -> Repository:
    """The repository around the working folder, unless the first of `paths` is in another."""
    here = Repository.around(Path.cwd())
    if not paths:
        return here
    there = Repository.around(Path(paths[0] if os.path.isdir(paths[0]) else os.path.dirname(paths[0])))
    is_inside = there.root.is_relative_to(here.root)
    return here if is_inside and (here.is_git or not there.is_git) else there
