"""Settings from `agentlint.toml`, or `[tool.agentlint]` in `pyproject.toml`. They are data: none can name code."""

from typing import NamedTuple

from agentlint.lint.repository import Repository


class Settings(NamedTuple):
    exclude: tuple[str, ...] = ()
    disable_plugins: tuple[str, ...] = ()


def read_settings(repository: Repository) -> Settings:
    return Settings()
