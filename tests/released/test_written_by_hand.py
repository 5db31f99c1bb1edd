"""Tasks, rubrics, apps and recipes as the last release's examples spelt them."""

from random import Random

import pytest

pytestmark = pytest.mark.beyond_base


def test_a_desktop_task(released):
    from agentlint.gym_env.desktop.task_file import load_task_file

    released.write("todo/index.html", "<p>")
    task = load_task_file(released.root / "task.yaml")(Random(0))
    assert task.instruction in {f'Add "{item}" to the list.' for item in ("Buy milk", "Water the plants", "우유 사기")}


def test_a_rubric(released):
    from agentlint.gym_env.rubrics import load_rubric

    root = load_rubric(released.root / "rubric.yaml").root
    assert [child.name for child in root.children] == ["NOTES.md exists", "Content", "Tells users how to upgrade"]


def test_an_app(released):
    from agentlint.gym_env.desktop.hub.description import load_description

    app = load_description(released.root / "app.yaml")
    assert (app.name, app.colour, list(app.collections)) == ("library", "#9a3412", ["books"])


def test_the_factorys_specifications(released):
    from agentlint.factory.batch import load_specs

    instructions = [brief.instruction for _, brief in load_specs(released.root / "specs.yaml")]
    assert instructions[1:] == ["In settings.ini, change the port to 8443."]


def test_a_recipe(released):
    from agentlint.training.recipe import read_recipe

    stages = read_recipe(released.root / "recipe.yaml").stages
    assert stages[0].data == ["condensing", "extraction"]
    assert len(stages) == 3
