"""Where logs are: under a folder that the user names, and in each agent's own folders."""

import os
import re
from collections.abc import Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path

from agentlint.runs.logs.logfile import COMPRESSED, SUFFIXES

NEVER_WALKED = frozenset({".git", ".agentlint", "node_modules", ".venv", "tool-results"})
STATED_FOLDER = re.compile(r"<cwd>([^<]+)</cwd>")  # as Codex tells the model


def logs_under(folder: Path, also: Sequence[str] = ()) -> Iterator[Path]:
    """The files below a folder that may be logs. `also` holds patterns for the names of other files to give."""
    for parent, folders, names in os.walk(folder):
        # An OpenHands conversation's events are read through its state file.
        passed_over = NEVER_WALKED | {"events"} if "base_state.json" in names else NEVER_WALKED
        folders[:] = sorted(set(folders) - passed_over)
        for name in sorted(names):
            plain = os.path.splitext(name)[0] if name.lower().endswith(COMPRESSED) else name
            is_a_log = plain.lower().endswith(SUFFIXES) and not name.endswith(".meta.json")
            if is_a_log or any(fnmatch(name, pattern) for pattern in also):
                yield Path(parent, name)


def agent_homes() -> dict[str, list[Path]]:
    """Each agent's folders: today's first, then those that other versions use. A variable replaces them all."""
    home = Path.home()
    config, state = _setting("XDG_CONFIG_HOME", home / ".config"), _setting("XDG_STATE_HOME", home / ".local/state")
    return {
        "claude-code": _homes("CLAUDE_CONFIG_DIR", home / ".claude", config / "claude"),
        "codex": _homes("CODEX_HOME", home / ".codex"),
        "copilot-cli": _homes("COPILOT_HOME", home / ".copilot", state / ".copilot", config / ".copilot"),
        # Its variables each move a part of what it keeps, and the editor heeds neither.
        "cursor": _distinct(
            home / ".cursor", config / "cursor", *_homes("CURSOR_CONFIG_DIR"), *_homes("CURSOR_DATA_DIR")
        ),
        "gemini-cli": [_setting("GEMINI_CLI_HOME", home) / ".gemini"],
        "opencode": [_setting("XDG_DATA_HOME", home / ".local/share") / "opencode"],  # on every system
    }


def agent_folders() -> dict[str, Path]:
    return {agent: homes[0] for agent, homes in agent_homes().items()}


def cursor_editor_homes() -> list[Path]:
    """The folders that Cursor's editor uses on Linux, macOS and Windows."""
    home = Path.home()
    return _distinct(
        _setting("XDG_CONFIG_HOME", home / ".config") / "Cursor",
        home / "Library/Application Support/Cursor",
        _setting("APPDATA", home / "AppData/Roaming") / "Cursor",
    )


def _setting(variable: str, default: Path) -> Path:
    return _homes(variable, default)[0]


def _homes(variable: str, *defaults: Path) -> list[Path]:
    named = os.environ.get(variable)
    return [Path(os.path.abspath(os.path.expanduser(named)))] if named else _distinct(*defaults)


def _distinct(*folders: Path) -> list[Path]:
    """One may be a link to another."""
    first: dict[str, Path] = {}
    for folder in folders:
        first.setdefault(os.path.realpath(folder), folder)
    return list(first.values())
