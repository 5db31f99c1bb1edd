from pathlib import Path

import pytest

from agentlint.gym_env.terminal.task import TerminalTask, write_task
from agentlint.gym_env.yaml_files.parsing import dump
from agentlint.harness.attempt import Attempt
from agentlint.plugin.errors import AgentlintError
from agentlint.training.held_out import Split
from agentlint.training.recipe import Recipe, read_recipe

EXAMPLES = Path(__file__).parents[2] / "examples" / "training"


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        (
            "stages:\n  - trainer: grpo\n    step: 3",
            "line 3: stages.0.step: there is no key 'step'; did you mean 'steps'?",
        ),
        ("seed: 1\nrollouts: {temperature: 0}", "line 2: rollouts.temperature: must be greater than 0, not 0"),
        ("stages: [{steps: true}]", "stages.0.steps: must be a whole number, not True"),
        ("stages: [{learning_rate: nan}]", "must be a finite number"),
        ("stages: []", "stages: must be a list of one or more"),
        ("env_options: {sandbox: none}", "pass --set env_options.sandbox=none"),
        ("env_options: {judge: 'openai:a'}", "pass --set env_options.judge=openai:a"),
        ("lora: 8", "lora: must be a mapping, not 8"),
        ("version: 2", "line 1: version: must be 1"),
        ("", "must be a mapping, but is empty; the keys are: version, model"),
        ("- grpo", "must be a mapping, not ['grpo']; the keys are: version, model"),
        ("model: [", "line 1"),
    ],
)
def test_a_bad_recipe_gets_its_place_and_cause(text, complaint, tmp_path):
    (file := tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(AgentlintError) as raised:
        read_recipe(file)
    assert str(raised.value).startswith(f"{file}: ")
    assert complaint in str(raised.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_paths_start_from_the_recipe_however_it_is_saved(encoding, tmp_path):
    (tmp_path / "과제").mkdir()
    (file := tmp_path / "recipe.yaml").write_bytes(
        "tasks: [과제, easy/*]\r\nstages: [{learning_rate: 1e-4}]".encode(encoding)
    )
    recipe = read_recipe(file, {"stages.0.steps": 3})
    assert recipe.tasks == [str(tmp_path / "과제"), "easy/*"]
    assert (recipe.stages[0].learning_rate, recipe.stages[0].steps) == (1e-4, 3)


def test_only_the_default_tasks_get_the_tight_limits():
    assert read_recipe(None, {"rollouts.max_steps": 2}).rollouts.max_tokens == 16
    assert read_recipe(None, {"tasks": "project/*"}).rollouts.max_tokens == 256


def test_a_bad_change_is_blamed_on_the_flag():
    with pytest.raises(AgentlintError, match=r"--set stages\.7\.steps: the recipe has no such place"):
        read_recipe(None, {"stages.7.steps": 3})


def test_a_printed_recipe_reads_back(tmp_path):
    for recipe in (
        Recipe(),
        *(read_recipe(EXAMPLES / f"{name}.yaml") for name in ("explore", "pixels", "quest", "smolvlm")),
    ):
        (file := tmp_path / "printed.yaml").write_text(dump(recipe.model_dump(mode="json")))
        assert read_recipe(file) == recipe


def test_no_held_out_instruction_is_trained_on():
    split = Split(Recipe(), Attempt())
    trained = [split.training(index).task for index in range(400)]
    assert {task.template for task in trained[:8]} == {attempt.task.template for attempt in split.held_out}
    assert {task.instruction for task in trained}.isdisjoint(attempt.task.instruction for attempt in split.held_out)
    assert len({attempt.task.fingerprint() for attempt in split.held_out}) == len(split.held_out)


def test_fixed_tasks_are_held_out_by_template(tmp_path):
    for index in range(20):
        write_task(TerminalTask(f"Do {index}.", verifier="true", template=f"kind{index % 5}"), tmp_path / f"t{index}")
    split = Split(Recipe(tasks=[str(tmp_path)]), Attempt())
    held = {attempt.task.template for attempt in split.held_out}
    trained = {split.training(index).task.template for index in range(16)}
    assert (len(held), len(trained), held & trained) == (1, 4, set())
    assert len(split.held_out) == 4
    with pytest.raises(AgentlintError, match="every task is held out"):
        Split(Recipe(tasks=[str(tmp_path / "t0")]), Attempt())


@pytest.mark.parametrize(
    ("environment", "everything", "one"),
    [("terminal", "easy/*", "easy/create-file"), ("research", "*", "survey/look-up")],
)
def test_a_template_that_is_named_as_held_out_is_not_trained_on(environment, everything, one):
    split = Split(Recipe(environment=environment, tasks=everything, held_out={"tasks": one, "count": 2}), Attempt())
    assert {attempt.task.template for attempt in split.held_out} == {one}
    assert one not in {split.training(index).task.template for index in range(10)}
    alone = Split(Recipe(environment=environment, tasks=one, held_out={"tasks": one, "count": 2}), Attempt())
    assert alone.training(0).task.template == one
