"""Reads proposals, in whichever of the likely shapes a model wrote them. The verifier says whether they are sound."""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

import yaml

from agentlint.plugin.errors import AgentlintError

ACTIONS = ("keep", "move", "archive", "rewrite")
SECTION_KEYS = ("sections", "section", "ids", "id")
LINES = r"(?:([0-9a-f]{6,8})[.:])?(\d{1,4})!?(?:\s*[-–]\s*(?:[0-9a-f]{6,8}[.:])?(\d{1,4})!?)?"
SHAPE = '{"proposals": [{"action": "keep", "sections": ["ID"]}]}'


class Proposal(NamedTuple):
    """What a judge wants for one section. Lines count from 0, and -1 stands for one that could not be read."""

    handle: str
    action: str
    reason: str = ""
    page: str = ""
    when: str = ""
    keep: frozenset[int] = frozenset()
    release: frozenset[int] = frozenset()
    text: str = ""
    group: str = ""  # proposals that were written as one have the same


def read_proposals(source: str, content: bytes) -> list[Proposal]:
    try:
        text = content.decode(json.detect_encoding(content))
    except UnicodeDecodeError as error:
        raise AgentlintError(f"{source}: is not UTF-8 text; save it as UTF-8") from error
    try:
        return proposals_in(text)
    except ValueError as error:
        raise AgentlintError(f"{source}: {error}") from error


def proposals_in(text: str) -> list[Proposal]:
    """Raises ValueError if there are none. A code fence, prose around it and a trailing comma do no harm."""
    for items in map(_items, _documents(text)):
        if found := [proposal for at, item in enumerate(items) for proposal in _proposals(item, str(at))]:
            return found
    try:
        json.loads(text[max(0, text.find("{")) : text.rfind("}") + 1])
    except (ValueError, RecursionError) as error:
        raise ValueError(f"has no proposals that can be read ({error}); expected {SHAPE}") from error
    raise ValueError(f"has no proposals; expected {SHAPE}")


def _documents(text: str) -> Iterator[Any]:
    """The ways to read it, best first. Every scalar stays a string, since a handle may look like a number."""
    decoder = json.JSONDecoder(parse_int=str, parse_float=str, strict=False)
    fenced = re.findall(r"(?ms)^```\w*\r?\n(.*?)^```", text)
    bracketed = (text[text.find(opening) : text.rfind(closing) + 1] for opening, closing in ("{}", "[]"))
    for part in (text, *reversed(fenced), *sorted(bracketed, key=len, reverse=True)):
        try:
            yield decoder.decode(part)
        except (ValueError, RecursionError):
            with suppress(ValueError, RecursionError):
                yield [decoder.decode(line) for line in part.split("\n") if line.strip()]
            with suppress(yaml.YAMLError, RecursionError):
                yield yaml.load(part, yaml.BaseLoader)


def _items(document: Any) -> list[Mapping[str, Any]]:
    """From a list of proposals, a lone one, or a mapping by section or by action."""
    if isinstance(document, dict) and "action" not in document:
        document = document.get("proposals", document.get("sections", document))
    if isinstance(document, list):
        return [item for item in document if isinstance(item, dict)]
    if not isinstance(document, dict) or "action" in document:
        return [document] if isinstance(document, dict) else []
    items: list[Mapping[str, Any]] = []
    for key, value in document.items():
        if key in ACTIONS:
            items += ({"action": key, **(one if isinstance(one, dict) else {"id": one})} for one in _listed(value))
        elif re.fullmatch("[0-9a-fA-F]{6,8}", key):
            items.append({"id": key, **(value if isinstance(value, dict) else {"action": value})})
    return items


def _proposals(given: Mapping[str, Any], group: str) -> Iterator[Proposal]:
    item = {key.lower(): value for key, value in given.items()}
    named = (one for key in SECTION_KEYS for one in _listed(item.get(key)) if isinstance(one, str))
    handles = list(dict.fromkeys(handle for one in named for handle in re.findall(r"[^\s,#]+", one.lower())))
    action, reason, page, when = (_text(item.get(key)).strip() for key in ("action", "reason", "page", "when"))
    for handle in handles:
        keep = _lines(item.get("keep", item.get("staying", item.get("stay"))), handle, handles)
        release = _lines(item.get("release"), handle, handles)
        yield Proposal(handle, action.lower(), reason, page, when, keep, release, _text(item.get("text")), group)


def _lines(given: Any, handle: str, handles: list[str]) -> frozenset[int]:
    """Those of one section. A line whose section is not clear makes all of them doubtful."""
    if isinstance(given, dict):
        return _lines(given.get(handle), handle, [handle]) | frozenset([-1] if given.keys() - set(handles) else [])
    lines: set[int] = set()
    for word in (word for one in _listed(given) for word in (one.split(",") if isinstance(one, str) else ["?"])):
        match = re.fullmatch(LINES, word.strip().lower())
        owner = match and (match[1] or (handle if len(handles) == 1 else None))
        if not match or owner not in handles:
            lines.update([-1] if word.strip() else [])
        elif owner == handle:
            lines.update(range(int(match[2]) - 1, int(match[3] or match[2])) or [-1])
    return frozenset(lines)


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _text(value: Any) -> str:
    return "\n".join(one for one in _listed(value) if isinstance(one, str))
