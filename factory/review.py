"""The offline judge. It cannot tell whether a task makes sense, only whether an agent has what it needs."""

import re

from agentlint.factory.parts import Brief, State, Workshop, World
from agentlint.gym_env.desktop.state import flatten
from agentlint.gym_env.registration import ENVIRONMENTS

_MOST_CHARACTERS = 2000


def objection(workshop: Workshop, brief: Brief, world: World) -> str:
    limit = ENVIRONMENTS[workshop.environment][1]
    if world.steps > limit * 0.8:  # The rest is for looking and scrolling.
        return f"the solution takes {world.steps} steps, too near the limit of {limit}"
    if len(brief.instruction) > _MOST_CHARACTERS:
        return f"the instruction is longer than {_MOST_CHARACTERS} characters"
    before, after = _text_of(world.initial), _text_of(world.golden)
    known = _words(f"{before} {brief.instruction} {workshop.guide}")
    if unknown := sorted(_words(after) - known):
        return f'the golden state has the word "{unknown[0]}", which the agent has no way to know'
    if not _words(brief.instruction) & _words(f"{before} {after} {workshop.guide}"):
        return "the instruction names nothing that is in the app"
    return ""


def _text_of(state: State) -> str:
    return " ".join(f"{path} {value}" for path, value in flatten(state).items() if value is not None)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", text.lower())) - {"new", "true", "false", "author", "text"}
