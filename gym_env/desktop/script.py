"""Scripted solutions. A script is a list of actions that may name what to point at, in place of coordinates."""

import json
from collections.abc import Generator, Iterable, Iterator
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.actions import ENDINGS, Action
from agentlint.gym_env.desktop.stage import Stage
from agentlint.gym_env.errors import TaskError

Target = str | dict[str, Any]
_LOCATE = Path(__file__).with_name("locate.js")
_MOST_SCROLLS = 10


def target(text: str = "", *, near: str = "", css: str = "", offset: tuple[int, int] | None = None) -> Target:
    """What shows `text` (or has it as its label), or matches `css`; of several, the one closest to the text `near`.

    The point is its centre, or `offset` from its top left corner.
    """
    return {"text": text, "near": near, "css": css, "offset": offset}


def click(at: Target, near: str = "", **fields: Any) -> Action:
    return {"type": "click", "target": target(str(at), near=near) if near else at, **fields}


def hover(at: Target) -> Action:
    return {"type": "move", "target": at}


def drag(*path: Target) -> Action:
    return {"type": "drag", "targets": list(path)}


def write(text: str) -> Action:
    return {"type": "type", "text": text}


def press(keys: str) -> Action:
    return {"type": "key", "keys": keys}


def replace(field: Target, text: str) -> list[Action]:
    """The actions that replace what a field holds with `text`."""
    return [click(field), press("ctrl+a"), write(text)]


def play(script: Iterable[Action], stage: Stage, ending: Action) -> Iterator[Action]:
    """Plain actions, then `ending`. Step each before taking the next: it is aimed at the screen of that time."""
    for line in script:
        action = dict(line)
        aims = action.pop("targets", None) or ([action.pop("target")] if "target" in action else [])
        points = []
        for aim in aims:
            points.append((yield from _scroll_to(aim, stage)))
        # Scrolling to a drag's later stops may have moved the earlier ones.
        points[:-1] = [_locate(aim, stage).get("point") for aim in aims[:-1]]
        if None in points:
            raise TaskError(f"the solution cannot drag along {aims!r}: they are not on the screen together")
        if points:
            action |= {"path": points} if action["type"] == "drag" else dict(zip("xy", points[0], strict=True))
        yield action
        if action["type"] in ENDINGS:
            return
    yield ending


def _scroll_to(aim: Target, stage: Stage) -> Generator[Action, None, Any]:
    """Scrolls until the target shows, and returns its point."""
    for _ in range(_MOST_SCROLLS):
        if "point" in (found := _locate(aim, stage)):
            return found["point"]
        yield {"type": "scroll", **found["scroll"]}
    raise TaskError(f"the solution cannot scroll to {aim!r}")


def _locate(aim: Target, stage: Stage) -> dict[str, Any]:
    query = {"text": aim} if isinstance(aim, str) else aim
    if found := stage.evaluate(f"({_LOCATE.read_text(encoding='utf-8')})({json.dumps(query)})"):
        return dict(found)
    raise TaskError(f"the solution cannot find {aim!r} on the screen")
