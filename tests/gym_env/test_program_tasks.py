"""The built-in tasks in real programs. `make bench-desktop` plays them all."""

from dataclasses import replace
from functools import cache
from io import BytesIO
from random import Random

import pytest
from openpyxl import load_workbook

from agentlint.gym_env.desktop.program_tasks import templates
from agentlint.gym_env.desktop.program_tasks.calc import go_to
from agentlint.gym_env.desktop.program_tasks.steps import click_at, keys
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import write

TEMPLATES = templates()
# Calc is played below, by a route of its own.
PLAYED = [
    "writer/add-comment",
    "impress/move-slide",
    "gimp/crop-scan",
    "inkscape/punch-hole",
    "blender/stack-props",
    "files/rename",
    "across/report-an-error",
]


@pytest.mark.parametrize("name", PLAYED)
def test_the_solution_earns_1(desk, name):
    desk.open(name, seed=7)
    assert desk.solve() == 1, desk.env.task.reward.shortfalls(desk.env.app_state.initial, desk.state())


def test_another_route_earns_1(desk):
    task = TEMPLATES["calc/line-costs"](Random(1))
    last = load_workbook(BytesIO(task.state["files"]["purchases.xlsx"])).active.max_row
    heading = task.instruction.split('"')[1]
    formula = write(f"{heading}\n=PRODUCT(B2:C2)\n")
    route = [click_at(580, 172), formula, *go_to(f"D2:D{last}"), *keys("ctrl+d ctrl+shift+4 ctrl+s")]
    desk.open(replace(task, solution=route))
    assert desk.solve() == 1


@cache
def made(name, seed):
    return TEMPLATES[name](Random(seed))


@pytest.mark.parametrize("name", TEMPLATES)
def test_a_seed_gives_one_task_and_another_seed_another(name):
    first, again, other = made(name, 0), TEMPLATES[name](Random(0)), made(name, 1)
    assert (first.app, first.state, first.instruction) == (again.app, again.state, again.instruction)
    assert (first.app, first.state, first.instruction) != (other.app, other.state, other.instruction)


@pytest.mark.parametrize("name", TEMPLATES)
def test_the_model_result_earns_1_and_neither_idleness_nor_damage_does(name):
    task = made(name, 1)
    reward = task.reward
    if (
        not isinstance(reward, Saved)
        or reward.page
        or not reward.files
        or reward.judges.keys() - reward.golden(task.state).keys()
    ):
        pytest.skip("it has no model of its result")
    if name == "gimp/tidy-layers":
        pytest.skip("each reading starts GIMP: see test_saved_artwork.py")
    golden = task.reward.golden(task.state)
    assert task.reward.shortfalls(task.state, {"files": golden}) == []
    assert task.reward(task.state, task.state) == 0
    assert task.reward(task.state, {"files": golden | {"stray.txt": ""}}) == 0
    changed = next(name for name in (*task.reward.files, *golden) if name in golden)
    assert task.reward(task.state, {"files": golden | {changed: b"PK\x03\x04 not what it was"}}) == 0
