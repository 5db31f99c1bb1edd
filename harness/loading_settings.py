"""The part of the agents' settings that decides what they load, which belongs to a version of the guidance.

The rest of those files, such as hooks, servers and keys, is neither taken from the checkout nor changed in a workspace.
"""

import json
from collections.abc import Mapping
from typing import Any

from agentlint.lint.agent_settings import SETTINGS, parsed, settings_text, value_at
from agentlint.lint.agents import AGENTS
from agentlint.lint.repo.repository import Repository

# Each with the keys that count.
SETTINGS_FILES = {
    path: [setting.key for setting in SETTINGS if setting.agent == agent.name]
    for agent in AGENTS
    for path in agent.settings_files
}


def loading_settings(repository: Repository) -> dict[str, bytes]:
    """For each settings file that has any, a JSON object of dotted keys."""
    found = {path: values_in(repository, path) for path in SETTINGS_FILES if repository.exists(path)}
    return {path: json.dumps(values, default=str).encode() for path, values in found.items() if values}


def values_in(repository: Repository, path: str) -> dict[str, object]:
    document = parsed(path, settings_text(repository, path))
    return {key: value for key in SETTINGS_FILES[path] if (value := value_at(document, key)) is not None}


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
        _set(document, first, {})
        _set(document[first], rest, value)


def _dumped(path: str, document: dict[str, Any]) -> str:
    if not path.endswith(".toml"):
        return json.dumps(document, indent=2) + "\n"
    import tomli_w  # the start hook takes snapshots without the harness extra

    return tomli_w.dumps(document)
