"""A conversation as plain text, for a judge or a simulator to read."""

import json
from collections.abc import Sequence

from agentlint.base.text import clip_middle
from agentlint.plugin.run import Action, Step

MAX_PIECE = 1200


def transcript(steps: Sequence[Step], limit: int, *, numbered: bool = False) -> str:
    """The steps as text of about `limit` characters at most. Each is shortened before any is left out."""
    pieces = [f"{at} {one}" if numbered else one for at, step in enumerate(steps, 1) for one in _pieces(step)]
    room = max(MAX_PIECE // 4, limit // max(len(pieces), 1)) if sum(map(len, pieces)) > limit else limit
    return clipped("\n".join(clipped(piece, room) for piece in pieces), limit)


def described(action: Action) -> str:
    given = action.command if action.command is not None else json.dumps(action.arguments, ensure_ascii=False)
    return f"{action.tool}: {given}"


def clipped(text: str, limit: int = MAX_PIECE) -> str:
    return clip_middle(text, limit, "\n[...]\n")


def _pieces(step: Step) -> list[str]:
    pieces = [f"[{'assistant' if step.role == 'agent' else step.role}] {step.text}"] if step.text else []
    pieces += [f"[call] {described(step.action)}"] if step.action else []
    return pieces + ([f"[result] {step.observation.text}"] if step.observation else [])
