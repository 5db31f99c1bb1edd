from copy import deepcopy
from dataclasses import replace
from random import Random

import pytest

from agentlint.gym_env.desktop.script import click, drag, target
from agentlint.gym_env.desktop.state import Goal
from agentlint.gym_env.desktop.tasks import TEMPLATES
from agentlint.gym_env.errors import TaskError


def without_last_item(state):
    """The state with its last message, event, card, sheet or file deleted."""
    damaged = deepcopy(state)
    collection = [value for value in damaged.values() if isinstance(value, dict)][-1]
    del collection[next(key for key in reversed(collection) if not key.startswith("new"))]
    return damaged


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_solution_earns_1_and_neither_nothing_nor_damage_does(desk, name):
    desk.open(name, seed=7)
    assert desk.solve() == 1
    assert desk.info["is_success"]
    states, reward = desk.env.app_state.go(), desk.env.task.reward
    initial, solved = states["initial_state"], states["current_state"]
    assert reward(initial, initial) == 0
    if isinstance(reward, Goal):
        assert reward(initial, without_last_item(solved)) == 0


@pytest.mark.parametrize("name", TEMPLATES)
def test_seeds_give_varied_tasks_that_start_unsolved(name):
    tasks = [TEMPLATES[name](Random(seed)) for seed in range(25)]
    assert tasks[0] == TEMPLATES[name](Random(0))
    assert len({str(task.state) for task in tasks}) == len(tasks)
    assert not any(task.reward(task.state, task.state) for task in tasks)


def scored(desk, name, change):
    task = TEMPLATES[name](Random(0))
    desk.open(replace(task, solution=change(list(task.solution))))
    return desk.solve()


def test_damage_done_by_real_clicks_earns_0(desk):
    assert scored(desk, "mail/star", lambda script: [*script, click("Select"), click("Delete")]) == 0


def test_looking_around_is_not_damage(desk):
    look = [click(target(css=".unread")), click("Back")]
    assert scored(desk, "mail/star", lambda script: [*look, *script]) == 1


def test_a_formula_is_tried_on_other_inputs(desk):
    task = TEMPLATES["spreadsheet/total"](Random(0))
    [answer] = task.reward.changes["sheets.orders"]["results"].values()
    right = task.solution[1]["text"].strip()
    typed = {f"={answer}": 0, f"={answer}+0*C2": 0, right.replace("C2:", "C3:"): 0, f"=0+{right[1:].lower()}": 1}
    for formula, reward in typed.items():
        entry = {"type": "type", "text": f"{formula}\n"}
        assert scored(desk, "spreadsheet/total", lambda script, entry=entry: [script[0], entry]) == reward, formula


def test_paint_is_scored_on_its_pixels(desk):
    scribble = [click("Brush"), drag(target(css="canvas", offset=(5, 5)), target(css="canvas", offset=(15, 9)))]
    assert scored(desk, "paint/fill", lambda script: [*script, *scribble]) == 0
    assert scored(desk, "paint/fill", lambda script: [*script, *scribble, click("Undo")]) == 1
    assert scored(desk, "paint/fill", lambda script: [script[0], click("black"), script[2]]) == 0


def test_the_editor_is_scored_on_the_saved_file(desk):
    assert scored(desk, "editor/append-line", lambda script: script[:-1]) == 0


def test_a_goal_that_is_met_at_the_start_is_refused(desk):
    task = TEMPLATES["mail/star"](Random(0))
    with pytest.raises(TaskError, match="met before"):
        desk.open(replace(task, reward=Goal({"me": task.state["me"]})))


def test_an_unknown_name_lists_the_near_ones(desk):
    with pytest.raises(TaskError, match="mail/star"):
        desk.open("mail/stra")
