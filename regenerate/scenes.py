"""A failing step as the log has it: the call as it was typed, the whole error, and what the agent made of it.

A trace keeps one line of an error, which is enough to group by, but seldom to tell the cause from.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from typing import NamedTuple

from agentlint.plugin.run import Run
from agentlint.regenerate.evidence.grammar import EVERYDAY, subjects_in
from agentlint.regenerate.lessons.lesson import Example
from agentlint.runs.logs.user_turns import feedback_in

LINES_OF_AN_ERROR = 5
STEPS_TO_REACT = 2
MAX_REACTION = 200
FOUND_BY = 40  # characters of the error's line


class Scene(NamedTuple):
    call: str
    output: str
    reaction: str


def scenes_of(examples: Iterable[Example], load: Callable[[str], Run]) -> dict[int, Scene]:
    """By each example's `id()`. Each run is loaded once."""
    by_run: dict[str, list[Example]] = defaultdict(list)
    for example in examples:
        by_run[example.occurrence.trace.id].append(example)
    scenes = {}
    for run_id, its_examples in by_run.items():
        run = load(run_id)
        scenes.update({id(example): _scene_of(example, run) for example in its_examples})
    return scenes


def _scene_of(example: Example, run: Run) -> Scene:
    at = example.occurrence.step
    step = run.steps[at]
    typed = step.action.command if step.action else None
    printed = step.observation.text if step.observation else ""
    start = printed.find(example.output[:FOUND_BY])
    lines = [line for line in printed[start : start + 2000].split("\n") if line.strip()] if start >= 0 else []
    later = (one for one in run.steps[at + 1 : at + 1 + STEPS_TO_REACT] if one.thread == step.thread)
    reaction = next((one.text for one in later if one.role == "agent" and one.text.strip()), "")
    if not (set(subjects_in(reaction[:MAX_REACTION])) - EVERYDAY).intersection(
        subjects_in(f"{example.call} {example.output}")
    ):
        reaction = ""  # it went on to something else
    call = typed if typed and len(typed) <= 2 * len(example.call) + FOUND_BY else example.call
    output = feedback_in(printed) or "\n".join(lines[:LINES_OF_AN_ERROR]) or example.output
    return Scene(call, output, reaction[:MAX_REACTION])
