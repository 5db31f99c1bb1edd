"""Plays policies against a desktop task: its solution by real clicks, and the rest as states that its reward scores."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from gymnasium.utils.seeding import np_random

from agentlint.factory.desktop.probes import probes_for
from agentlint.factory.domain import Probe, RewardFault, State, TaskStates
from agentlint.factory.orchestrator import FailedCheck, check_source, run_probes
from agentlint.factory.policies.apps import StateChange
from agentlint.factory.policies.places import at, differences, leaves
from agentlint.factory.policies.schedule import Findings
from agentlint.factory.policies.texts import spread
from agentlint.gym_env.desktop.apps import MockApp, WebApp
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.desktop.draws import draw
from agentlint.gym_env.desktop.programs.app import as_workspace
from agentlint.gym_env.desktop.solver import as_solvable
from agentlint.gym_env.desktop.task_set import select
from agentlint.gym_env.errors import TaskError

_SEEDS_LOOKED_AT, _MOST_SEEDS, _MOST_RECALCULATED = 40, 8, 12


def play_against(env: Any, source: Path | str, findings: Findings) -> str:
    """`source` is known to give doing nothing 0. Says how its solution fails, if it does on any seed."""
    for seed in _telling_seeds(source):
        try:
            trail = _solve(env, source, seed)
        except TaskError as error:
            return f"on seed {seed}, {error}" if seed else str(error)
        task, golden = env.task, trail[-1]
        instruction = task.instruction(trail[0]) if callable(task.instruction) else task.instruction
        if task.scores_ending and (not task.reward or task.reward(trail[0], trail[0]) >= 1):
            echo = task.accepts({"type": "done", "answer": instruction}, instruction)
            findings.note(Probe(RewardFault.READABLE, trail[0], "the instruction, given as the answer"), float(echo))
            continue  # Its work is in the ending, and no state is a near miss.
        states = TaskStates(trail[0], golden, None, 0, instruction=instruction)
        app = task.app.name if isinstance(task.app, MockApp) else ""
        unsteady = set(differences(golden, _solve(env, source, seed)[-1]) if isinstance(task.app, WebApp) else ())
        change = StateChange(states, app, unsteady, _harmless_on_page(task.app))
        probes = [*_stopped_early(change, trail), *_near_misses(task.app, states, change)]
        probes = [probe for probe in probes if probe.final != golden]
        if app == "spreadsheet":
            probes = _recalculated(env, probes, golden)
        findings.played += len(probes)
        for failure in run_probes(task.reward, states, probes):
            findings.failures.setdefault(failure.complaint.fault, failure)
        if isinstance(task.reward, CodeReward):
            _check_code(task.reward, states, findings)
        _compare_with_instruction(change, task.solution, findings)
        if findings.failures:
            break
    return ""


def idle_on_other_seeds(env: Any, source: Path | str, findings: Findings) -> None:
    for seed in _telling_seeds(source)[1:]:
        env.reset(seed=seed, options={"task": source})
        start = env.app_state.initial
        earned = 0.0 if env.task.scores_ending else env.task.reward(start, start)
        findings.note(Probe(RewardFault.ACCEPTS_INITIAL, start, f"seed {seed}"), earned)


def _harmless_on_page(app: Any) -> list[str]:
    entry = as_solvable(workspace.page) if (workspace := as_workspace(app)) else None
    return [key for each in entry.schema.collections.values() for key in each.harmless] if entry else []


def _telling_seeds(source: Path | str) -> list[int]:
    """Seed 0, each that brings new words to the instruction, and one more if the data varies."""
    templates = select(source)
    tasks = [
        draw(np_random(seed)[0], templates).task for seed in range(_SEEDS_LOOKED_AT if isinstance(source, Path) else 2)
    ]
    seeds, seen = list[int](), set[str]()
    for seed, task in enumerate(tasks):
        if not seeds or set(str(task.instruction).split()) - seen:
            seeds.append(seed)
            seen |= set(str(task.instruction).split())
    if len(seeds) == 1:
        seeds += [seed for seed, task in enumerate(tasks) if task.state != tasks[0].state][:2]
    return seeds[:_MOST_SEEDS]


def _solve(env: Any, source: Path | str, seed: int) -> list[State]:
    """The states that the solution passes through, from the first to the last."""
    env.reset(seed=seed, options={"task": source})
    trail, reward, problem = [env.app_state.initial], 0.0, ""
    try:
        for action in env.solution():
            _, reward, terminated, truncated, info = env.step(action)
            problem = problem or info["fault"] or info["error"]
            # Reading the state of someone's own page would dismiss its dialogs.
            if (isinstance(env.task.app, MockApp) or terminated) and not info["fault"]:
                trail.append(env.app_state.current())
            if terminated or truncated:
                break
    except TaskError as error:
        problem = str(error)
    if reward < 1:
        raise TaskError(f"its solution scores {reward:g}. {problem}".strip())
    return trail


def _stopped_early(change: StateChange, trail: list[State]) -> Iterator[Probe]:
    for steps, state in enumerate(trail[1:-1], 1):
        if change.differing(state, trail[-1]):
            fault = RewardFault.HALF_DONE if change.differing(state, trail[0]) else RewardFault.ACCEPTS_INITIAL
            yield Probe(fault, state, f"the solution stopped after step {steps}")


def _near_misses(app: Any, states: TaskStates, change: StateChange) -> Iterator[Probe]:
    """An app's schema, where it covers the change, knows best what its controls can do."""
    entry = as_solvable(app)
    if not (entry and entry.schema.source):
        yield from change.probes()
    if entry:
        collections = entry.schema.collections
        fields = {(name, field) for name, collection in collections.items() for field in collection.fields}
        is_covered = all((place[0], place[-1]) in fields and at(states.initial, place[:2]) for place in change.places)
        if entry.schema.source or is_covered:
            is_order_asked = change.app == "board" and not change.incidental
            yield from (
                probe for probe in probes_for(entry.schema, states) if not (is_order_asked and "rank" in probe.about)
            )


def _recalculated(env: Any, probes: list[Probe], golden: State) -> list[Probe]:
    """The probes with their formulas' results as the app works them out. That is slow, so few of each kind are kept."""
    done, waiting = [], dict[RewardFault, list[Probe]]()
    for probe in probes:
        sheets = probe.final["sheets"]
        edited = [sheet for key, sheet in sheets.items() if sheet["cells"] != at(golden, ("sheets", key, "cells"))]
        if any(sheet.get("results") or any(text[:1] == "=" for text in sheet["cells"].values()) for sheet in edited):
            waiting.setdefault(probe.fault, []).append(probe)
        else:
            done.append(probe)
    for probe in (probe for kind in waiting.values() for probe in spread(kind, _MOST_RECALCULATED)):
        done.append(replace(probe, final=env.app_state.as_kept(probe.final)))
    return done


def _check_code(reward: CodeReward, states: TaskStates, findings: Findings) -> None:
    if complaint := check_source(reward.source):
        findings.failures.setdefault(complaint.fault, FailedCheck(complaint))
    pairs = [(states.initial, states.golden), (states.initial, states.initial)]
    # Each is a process of its own, in which sets and hashes have another order.
    if len({tuple(reward.scores(pairs)) for _ in range(6)}) > 1:
        findings.add(RewardFault.FLAKY, "the same states, scored again")


def _compare_with_instruction(change: StateChange, solution: Any, findings: Findings) -> None:
    """What the solution types, and the reward demands, must be something that the agent can know."""
    known = f"{change.instruction} {change.initial}".lower()
    typed = " ".join(str(action.get("text", "")) for action in solution) if isinstance(solution, list) else ""
    left = " ".join(str(at(change.golden, place)) for place in change.places)
    words = [word for word in re.findall(r"[^\W\d_]{3,}", re.sub(r"=\S+", "", typed)) if word in left]
    if (
        unknown := [word for word in words if word.lower() not in known]
    ) and RewardFault.WRONG_VALUE not in findings.failures:
        findings.add(RewardFault.UNASKED, f'the word "{unknown[0]}", which the agent has no way to know')
    quoted = re.findall(r'"([^"]+)"', change.instruction)
    there = " ".join(
        str(value) for state in (change.initial, change.golden) for pair in leaves(state).items() for value in pair
    )
    if change.app and (missing := [text for text in quoted if text.strip(".").lower() not in there.lower()]):
        findings.add(RewardFault.UNASKED, f'the solution, which earns 1 with no "{missing[0]}"')
