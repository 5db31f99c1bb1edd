"""What a command starts from: the repository around the working folder, its settings and the plugins."""

from pathlib import Path
from typing import NamedTuple

from agentlint.lint.repository import Repository
from agentlint.lint.settings import Settings, read_settings
from agentlint.plugin.manager import Plugins


class Session(NamedTuple):
    repository: Repository
    settings: Settings
    plugins: Plugins


def open_session() -> Session:
    repository = Repository.around(Path.cwd())
    settings = read_settings(repository)
    return Session(repository, settings, Plugins(settings.disable_plugins))
