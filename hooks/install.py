"""Adds our hooks to agents' settings and to git, and takes them out again."""

import json
import os
import re
import shlex
import sys
from pathlib import Path
from typing import Any, NamedTuple

from agentlint.lint.lines import BOM, newline_of, split_lines
from agentlint.lint.listing import git
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.lint.writer import Change, Writer
from agentlint.plugin.documents import load_json
from agentlint.plugin.errors import AgentlintError
from agentlint.runs.folder import STORE, make_private

MARK = "-m agentlint.hooks "
GIT_HOOK = "post-commit"
SHEBANG = "#!/bin/sh\n"
IS_A_SHELL = re.compile(r"#!.*[/ ](?:ba|da|z|k)?sh\b")


class Wiring(NamedTuple):
    settings: str
    start: str
    end: str
    edit: str
    editing_tools: str
    timeout: int


AGENTS = {
    "claude-code": Wiring(
        ".claude/settings.local.json", "SessionStart", "SessionEnd", "PostToolUse", "Edit|Write|MultiEdit", 10
    ),
    # `Stop` ends every turn; importing a log that has grown is harmless, and older releases have no `SessionEnd`.
    "codex": Wiring(".codex/hooks.json", "SessionStart", "Stop", "PostToolUse", "apply_patch", 10),
    "gemini-cli": Wiring(
        ".gemini/settings.json", "SessionStart", "SessionEnd", "AfterTool", "write_file|replace", 10_000
    ),
}
TARGETS = (*AGENTS, "git")


def set_hooks(writer: Writer, target: str, *, installed: bool) -> Change:
    """Bring one agent's hooks, or git's, into the state asked for."""
    return _set_git_hook(writer, installed) if target == "git" else _set_agent_hooks(writer, target, installed)


def command_for(target: str, event: str) -> str:
    """It names this installation, which need not be on an agent's PATH, and does nothing where that is missing."""
    python, home = Path(sys.executable), Path.home()
    # Some of these files get committed, so the user's name is kept out of them.
    program = (
        f'"$HOME"/{shlex.quote(str(python.relative_to(home)))}'
        if python.is_relative_to(home)
        else shlex.quote(str(python))
    )
    return f"{program} -P {MARK}{target} {event} 2>/dev/null || true"


def _set_agent_hooks(writer: Writer, agent: str, installed: bool) -> Change:
    wiring = AGENTS[agent]
    before, backup = writer.read(wiring.settings), f"{STORE}/{agent}-settings.orig"
    if not installed and MARK not in (before or ""):
        return Change(wiring.settings, before, before)
    current = _parse(wiring.settings, before)
    theirs, original = _without_ours(current), writer.read(backup)
    after: str | None
    if installed:
        wanted = _with_ours(theirs, agent)
        after = before if _handlers(current) == _handlers(wanted) else _dump(wanted, before)
        if before is not None and MARK not in before and not writer.dry_run:
            make_private(writer.repository.root / writer.repository.real_path(STORE))
            writer.write(backup, before)
    elif original is not None and _without_ours(_parse(backup, original)) == theirs:
        after = original  # nothing else has changed, so its own layout comes back
    else:
        after = _dump(theirs, before) if theirs else None
    change = Change(wiring.settings, before, after)
    writer.apply(change)
    if not installed:
        writer.write(backup, None)
    return change


def _parse(path: str, text: str | None) -> dict[str, Any]:
    try:
        settings = load_json((text or "").removeprefix(BOM).strip() or "{}")
        _without_ours(settings)
    except ValueError as error:
        raise UnreadableFile(path, f"is not plain JSON, so it is left alone: {error}") from error
    except (AttributeError, TypeError) as error:
        raise UnreadableFile(
            path, "does not hold settings and hooks in the usual shape, so it is left alone"
        ) from error
    return dict(settings)


def _is_ours(handler: dict[str, Any]) -> bool:
    return MARK in str(handler.get("command"))


def _handlers(settings: dict[str, Any]) -> list[str]:
    events = ((event, groups) for event, groups in settings.get("hooks", {}).items() if isinstance(groups, list))
    groups = ((event, group) for event, groups in events for group in groups if isinstance(group, dict))
    return sorted(
        f"{event} {one['command']}" for event, group in groups for one in group.get("hooks", ()) if _is_ours(one)
    )


def _without_ours(settings: dict[str, Any]) -> dict[str, Any]:
    hooks = {}
    for event, groups in settings.get("hooks", {}).items():
        # Gemini CLI has also kept switches and lists of names among its hooks.
        kept = (
            [one for one in map(_group_without_ours, groups) if one is not None] if isinstance(groups, list) else groups
        )
        if kept != []:
            hooks[event] = kept
    return {key: hooks if key == "hooks" else value for key, value in settings.items() if key != "hooks" or hooks}


def _group_without_ours(group: Any) -> Any:
    if not isinstance(group, dict) or not any(map(_is_ours, group.get("hooks", ()))):
        return group
    others = [handler for handler in group["hooks"] if not _is_ours(handler)]
    return {**group, "hooks": others} if others else None


def _with_ours(settings: dict[str, Any], agent: str) -> dict[str, Any]:
    wiring, hooks = AGENTS[agent], dict(settings.get("hooks", {}))
    for event, name in ((wiring.start, "start"), (wiring.end, "end"), (wiring.edit, "edit")):
        if not isinstance(hooks.get(event, []), list):
            raise UnreadableFile(wiring.settings, f"hooks.{event} is not a list, so the file is left alone")
        handler = {"type": "command", "command": command_for(agent, name), "timeout": wiring.timeout}
        matcher = {"matcher": wiring.editing_tools} if name == "edit" else {}
        hooks[event] = [*hooks.get(event, []), {**matcher, "hooks": [handler]}]
    return {**settings, "hooks": hooks}


def _dump(settings: dict[str, Any], like: str | None) -> str:
    indent = re.search(r'^[ \t]+(?=")', like or "", re.M)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", newline_of(like or ""))


def _set_git_hook(writer: Writer, installed: bool) -> Change:
    folder = _git_hooks_folder(writer.repository, installed)
    if folder is None:
        return Change(GIT_HOOK, None, None)
    file = folder / GIT_HOOK
    shown = os.path.relpath(file, writer.repository.root)
    # The repository's own writer stays out of git's folder, as it should for guidance.
    hooks = Writer(Repository(folder), dry_run=writer.dry_run)
    before = hooks.read(GIT_HOOK)
    lines = [line for line in split_lines(before or SHEBANG) if MARK not in line]
    if installed:
        if not (lines and IS_A_SHELL.match(lines[0])) or (before is not None and not os.access(file, os.X_OK)):
            raise AgentlintError(
                f"{shown}: is not an executable shell script; call `{command_for('git', 'commit')}` from it"
            )
        # Ours goes first, because theirs may end the script early.
        lines[:1] = [lines[0].rstrip("\n") + "\n", command_for("git", "commit") + "\n"]
    after = None if lines == [SHEBANG] and before != SHEBANG else "".join(lines)
    hooks.apply(Change(GIT_HOOK, before, after))
    if before is None and after and not writer.dry_run:
        file.chmod(0o755)
    return Change(shown, before, after)


def _git_hooks_folder(repository: Repository, is_needed: bool) -> Path | None:
    asked = git(repository.root, "rev-parse", "--git-path", "hooks", "--git-common-dir") if repository.is_git else None
    found = [(repository.root / line).resolve() for line in os.fsdecode(asked.stdout).splitlines()] if asked else []
    if len(found) == 2 and found[0].is_relative_to(found[1]):
        return found[0]
    if not is_needed:
        return None
    if not found:
        raise AgentlintError(f"{repository.root}: is not a git repository")
    raise AgentlintError(
        f"git's hooks are kept in {found[0]} by core.hooksPath, so they are left alone; "
        f"call `{command_for('git', 'commit')}` from your {GIT_HOOK} hook"
    )
