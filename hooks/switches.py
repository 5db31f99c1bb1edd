"""What in an agent's own settings keeps it from running our hooks."""

import hashlib
import json
import re
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from agentlint.base.json_toml import load_json
from agentlint.hooks.agents import AGENTS
from agentlint.hooks.clone import other_worktrees
from agentlint.hooks.settings import Document, our_entries
from agentlint.lint.repo.repository import Repository
from agentlint.runs.logs.locate import agent_folders

CODEX_ASKS = "Codex runs a new or changed hook only once you have trusted it, with `/hooks`"
CODEX_DEFAULTS = {"async": False, "timeout": 600}


def switched_off(repository: Repository, agent: str, settings: Document) -> Iterator[str]:
    """Each reason why the agent would not run our hooks. `settings` are the project's, with our hooks in them."""
    project = [repository.root / path for path in AGENTS[agent].files]
    if agent == "claude-code":
        if _setting([*project, agent_folders()[agent] / "settings.json"], "disableAllHooks") is True:
            yield "`disableAllHooks` is set"
    elif agent == "gemini-cli":
        yield from _in_gemini_cli([*project, agent_folders()[agent] / "settings.json"], settings)
    elif agent == "codex":
        yield from _in_codex(repository, agent_folders()[agent], settings)


def _in_gemini_cli(files: list[Path], settings: Document) -> Iterator[str]:
    if _setting(files, "hooksConfig", "enabled") is False:
        yield "`hooksConfig.enabled` is false"
    names = [handler.get("name") or handler["command"] for _, _, handler in our_entries(settings)]
    lists = (_setting([file], "hooksConfig", "disabled") for file in files)
    if any(name in disabled for disabled in lists if isinstance(disabled, list) for name in names):
        yield "`hooksConfig.disabled` names one of them"


def _in_codex(repository: Repository, home: Path, settings: Document) -> Iterator[str]:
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
    if not all(_codex_hash(*entry) in trusted for entry in our_entries(settings)):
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
