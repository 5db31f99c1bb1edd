"""Adds our hooks to one of an agent's settings files, and takes them out again."""

import json
import re
from collections.abc import Iterator
from typing import Any

from agentlint.base.json_toml import load_json
from agentlint.hooks.command import AGENTS, command_for, is_ours
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.markdown.lines import BOM, newline_of
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.runs.store.folder import STORE, make_private

Document = dict[str, Any]


def set_hooks(writer: Writer, agent: str, path: str, *, installed: bool) -> Change:
    kind = "settings" if path == AGENTS[agent].files[0] else "shared-settings"
    before = writer.read(path)
    backup = f"{STORE}/{agent}-{kind}.orig"
    had_ours = is_ours(before or "")
    if not (installed or had_ours):
        return Change(path, before, before)
    current = parse(path, before)
    theirs = _without_ours(current)
    original = writer.read(backup)
    after: str | None
    if installed:
        after = before if is_current(current, agent) else _dump(_with_ours(theirs, agent, path), before)
    elif original is not None and _same_settings(_without_ours(parse(backup, original)), theirs, agent):
        after = original  # nothing else has changed, so its own layout comes back
    else:
        after = None if _same_settings(theirs, {}, agent) else _dump(theirs, before)
    change = Change(path, before, after)
    writer.apply(change, undoes=not installed)
    if not installed:
        writer.write(backup, None)
    elif before is not None and not had_ours and not writer.dry_run:
        make_private(writer.repository.root / writer.repository.real_path(STORE))
        writer.write(backup, before)
    return change


def parse(path: str, text: str | None) -> Document:
    """The settings in a file, which is refused unless we could edit it safely."""
    try:
        settings = load_json((text or "").removeprefix(BOM).strip() or "{}")
        _without_ours(settings)
    except ValueError as error:
        raise UnreadableFile(path, f"is not plain JSON, so it is left alone: {error}") from error
    except (AttributeError, TypeError) as error:
        cause = "does not hold settings and hooks in the usual shape, so it is left alone"
        raise UnreadableFile(path, cause) from error
    return dict(settings)


def our_entries(settings: Document) -> Iterator[tuple[str, str, Document]]:
    """The event, the matcher and the handler of each of our hooks."""
    for event, entries in settings.get("hooks", {}).items():
        for entry in entries if isinstance(entries, list) else ():
            for handler in filter(_is_our_handler, _handlers_in(entry)):
                yield event, str(entry.get("matcher", "")), handler


def is_current(settings: Document, agent: str) -> bool:
    """Whether it has each of today's hooks, once."""
    hooks = [(event, matcher, str(handler["command"])) for event, matcher, handler in our_entries(settings)]
    return sorted(hooks) == sorted(_wanted(agent))


def holds_only_ours(settings: Document, agent: str) -> bool:
    return _same_settings(_without_ours(settings), {}, agent)


def _wanted(agent: str) -> list[tuple[str, str, str]]:
    """The event, the matcher and the command of each hook."""
    layout = AGENTS[agent]
    return [
        (layout.start, "", command_for(agent, "start")),
        (layout.end, "", command_for(agent, "end")),
        (layout.edit, layout.editing_tools, command_for(agent, "edit")),
    ]


def _required(agent: str) -> Document:
    return {"version": 1} if AGENTS[agent].is_flat else {}


def _same_settings(one: Document, other: Document, agent: str) -> bool:
    return _required(agent) | one == _required(agent) | other


def _handlers_in(entry: Any) -> Any:
    """An entry is a group of handlers or, in Cursor's file, a handler itself."""
    return entry.get("hooks", [entry]) if isinstance(entry, dict) else []


def _is_our_handler(handler: Document) -> bool:
    return is_ours(str(handler.get("command")))


def _without_ours(settings: Document) -> Document:
    hooks = {}
    for event, entries in settings.get("hooks", {}).items():
        # Gemini CLI has also kept switches and lists of names among its hooks.
        is_list = isinstance(entries, list)
        kept = [one for one in map(_entry_without_ours, entries) if one is not None] if is_list else entries
        if kept != []:
            hooks[event] = kept
    return {key: hooks if key == "hooks" else value for key, value in settings.items() if key != "hooks" or hooks}


def _entry_without_ours(entry: Any) -> Any:
    handlers = _handlers_in(entry)
    others = [handler for handler in handlers if not _is_our_handler(handler)]
    if len(others) == len(handlers):
        return entry
    return {**entry, "hooks": others} if others else None


def _with_ours(settings: Document, agent: str, path: str) -> Document:
    layout = AGENTS[agent]
    hooks = dict(settings.get("hooks", {}))
    for event, tools, command in _wanted(agent):
        if not isinstance(hooks.get(event, []), list):
            raise UnreadableFile(path, f"hooks.{event} is not a list, so the file is left alone")
        handler = {"type": "command", "command": command, "timeout": layout.timeout}
        handler |= {"name": f"agentlint-{event}"} if layout.shows_names else {}
        matcher = {"matcher": tools} if tools else {}
        entry = {**matcher, **handler} if layout.is_flat else {**matcher, "hooks": [handler]}
        hooks[event] = [*hooks.get(event, []), entry]
    return {**_required(agent), **settings, "hooks": hooks}


def _dump(settings: Document, like: str | None) -> str:
    indent = re.search(r'^[ \t]+(?=")', like or "", re.M)
    text = json.dumps(settings, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
    return text.replace("\n", newline_of(like or ""))
