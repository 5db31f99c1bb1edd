"""What every kind of YAML file has in common."""

import subprocess
import sys

import pytest

from agentlint.factory.batch import load_specs
from agentlint.gym_env.desktop.hub.description import load_description
from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.research.task import load_task
from agentlint.gym_env.rubrics import load_rubric, parse_rubric
from agentlint.training.recipe import read_recipe

# Each reader, with a key that it needs and the rest of a valid file.
FILES = {
    "task": (load_task_file, "instruction", "app: mail\ngoal: {changes: {a: 1}}"),
    "app": (load_description, "name", "collections: {pets: {fields: {name: text}, samples: [Rex]}}"),
    "rubric": (load_rubric, "says", ""),
    "research": (load_task, "instruction", "kind: research\nrubric: {says: a}"),
    "specs": (load_specs, "tasks", ""),
    "recipe": (read_recipe, "model", ""),
}
every_kind = pytest.mark.parametrize(("read", "key", "rest"), FILES.values(), ids=FILES)


def complaint(read, path, text):
    path.write_text(text)
    with pytest.raises(TaskError) as raised:
        read(path)
    return str(raised.value).removeprefix(f"{path}: ")


@every_kind
def test_a_misspelt_key_gets_one_message(tmp_path, read, key, rest):
    found = complaint(read, tmp_path / "a.yaml", f"version: 1\n{key}x: a\n{rest}")
    assert found == f"line 2: {key}x: there is no key '{key}x'; did you mean '{key}'?"


@every_kind
def test_keys_may_be_merged_in_and_a_mistake_among_them_has_its_own_line(tmp_path, read, key, rest):
    value = "[{app: mail, instruction: Do it.}]" if key == "tasks" else "a"
    (tmp_path / "a.yaml").write_text(f"version: 1\n<<: {{{key}: {value}}}\n{rest}")
    assert read(tmp_path / "a.yaml")
    found = complaint(read, tmp_path / "a.yaml", f"version: 1\n<<:\n- {{}}\n- {key}: {{a: b}}\n{rest}")
    assert found.startswith(f"line 4: {key}: must be ")


@every_kind
def test_a_mistake_has_its_line_in_a_file_that_reuses_an_anchor(tmp_path, read, key, rest):
    found = complaint(read, tmp_path / "a.yaml", f"version: &a 1\n{key}x: &a a\n{rest}")
    assert found.startswith(f"line 2: {key}x: there is no key")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("app: 3", "line 3: app: must be text or a mapping or a list, not 3; put quotes around it"),
        ("app: {port: 1, quiet: soon}", "line 3: app.quiet: must be a number, not 'soon'"),
        ("app: {port: true}", "line 3: app.port: must be a whole number, not True"),
        ("app: mail\nsource:", "line 4: source: must be text, but is empty"),
        ("", "line 1: needs app"),
    ],
)
def test_a_value_of_the_wrong_type_is_told_what_would_do(tmp_path, text, message):
    start = "version: 1\ngoal: {changes: {a: 1}}\n"
    assert complaint(load_task_file, tmp_path / "a.yaml", f"{start}{text}\ninstruction: Do it.") == message


def test_of_two_forms_the_one_that_was_meant_is_corrected(tmp_path):
    text = "version: 1\ncompare:\n  reference: a\n  criteria:\n    Clear: 1\n    Short: lots"
    found = complaint(load_rubric, tmp_path / "a.yaml", text)
    assert found == "line 6: compare.criteria.Short: must be a number, not 'lots'"


def test_what_looks_like_another_type_stays_text_in_a_rubric():
    rubric = parse_rubric("version: 1\nname: no\nsays: [3.10, null, 10:30, !!int 007]\ncritical: yes")
    assert (rubric.root.name, rubric.root.critical) == ("no", True)
    assert rubric.root.leaf.texts == ("3.10", "null", "10:30", "007")


@pytest.mark.parametrize("module", ["gym_env.desktop.worker.__main__", "gym_env.rubrics", "lint.api"])
def test_pydantic_is_not_imported_where_no_file_is_validated(module):
    code = f"import sys, agentlint.{module}; sys.exit('pydantic' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
