"""Checks of a scenario's reward that need no desktop: wrong endings, and saved files that are almost right."""

from collections.abc import Iterator
from copy import deepcopy
from typing import Any

from agentlint.factory.domain import Probe, RewardFault, State, TaskStates
from agentlint.factory.orchestrator import CandidateRejected, run_probes
from agentlint.factory.policies.texts import spread
from agentlint.factory.scenarios.draft import Draft
from agentlint.gym_env.desktop.programs.described import built
from agentlint.gym_env.desktop.task import Task

Place = tuple[Any, ...]
_MOST_PLACES = 3  # A formula that is left out is found by starting LibreOffice.


def check_draft(draft: Draft, task: Task) -> int:
    """How many probes `task`, which was read from `draft`, has passed. Raises `CandidateRejected` if it fails one."""
    if task.scores_ending:
        return _check_endings(draft, task)
    if "saved" not in draft.scoring:
        return 0
    assert task.reward
    golden = _golden(draft.state, draft.scoring["saved"])
    probes = [Probe(fault, _on_disk(state), about) for fault, state, about in _near_misses(draft.state, golden)]
    if failures := run_probes(task.reward, TaskStates(_on_disk(draft.state), _on_disk(golden), None, 0), probes):
        raise CandidateRejected("reward", " ".join(map(str, failures)))
    return len(probes)


def _check_endings(draft: Draft, task: Task) -> int:
    right = task.right_ending
    hedges = [f"{right.get('answer')}{joint}{rival}" for rival in draft.rivals for joint in (", ", " or ", "; ", " ")]
    answers = ["", "Done.", draft.instruction, *map(str, draft.rivals), *hedges]
    wrong = [{"type": "done", "answer": answer} for answer in answers] + [{"type": "give_up"}] * (not task.infeasible)
    if not task.accepts(right, draft.instruction):
        raise CandidateRejected("reward", "its own answer is refused")
    if paid := next((ending for ending in wrong if task.accepts(ending, draft.instruction)), None):
        raise CandidateRejected("reward", f"a wrong ending is paid: {paid}")
    return len(wrong)


def _golden(state: State, saved: dict[str, Any]) -> State:
    golden = state | {"files": state["files"] | saved.get("files", {})}
    for path, value in saved.get("page", {}).get("changes", {}).items():
        golden = _with(golden, ("page", *path.split(".")), value)
    return golden


def _near_misses(initial: State, golden: State) -> Iterator[tuple[RewardFault, State, str]]:
    before, after = dict(_leaves(initial)), dict(_leaves(golden))
    changed = [place for place in after if after[place] != before.get(place)]
    for place in spread(changed, _MOST_PLACES):
        yield RewardFault.HALF_DONE, _with(golden, place, before.get(place)), f"{place} left out"
        yield RewardFault.WRONG_VALUE, _with(golden, place, _slip(after[place])), f"another value at {place}"
    for part in golden:
        others = [place for place in after if place[0] == part and place not in changed and place[-1] != "read"]
        for place in spread(others, _MOST_PLACES):
            yield RewardFault.COLLATERAL, _with(golden, place, _slip(after[place])), f"{place} changed too"


def _slip(value: Any) -> Any:
    return f"{value.lstrip('=')}x" if isinstance(value, str) else value + 1


def _leaves(value: Any, place: Place = ()) -> Iterator[tuple[Place, Any]]:
    if not isinstance(value, dict | list):
        yield place, value
        return
    for key, branch in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _leaves(branch, (*place, key))


def _with(state: State, place: Place, value: Any) -> State:
    holder = state = deepcopy(state)
    for key in place[:-1]:
        holder = holder[key]
    holder[place[-1]] = value
    return state


def _on_disk(state: State) -> State:
    return state | {"files": built(state["files"])}
