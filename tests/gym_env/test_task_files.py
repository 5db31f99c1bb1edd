from pathlib import Path
from random import Random

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import dump, parse

EXAMPLES = Path(__file__).parents[2] / "examples" / "desktop"
VALID = "version: 1\napp: mail\ninstruction: Do it.\ngoal: {changes: {a: 1}}\n"


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.yaml")), ids=lambda path: path.stem)
def test_the_examples_are_solved_by_their_solutions_alone(desk, path):
    desk.open(path)
    assert desk.do("done") == 0
    desk.open(str(path))
    assert desk.solve() == 1


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "must be a mapping"),
        ("a: [", "line 1"),
        (VALID.replace("version: 1", "version: 3"), "reads 'version: 2', not 3"),
        (VALID.replace("version: 1\n", ""), "reads 'version: 2'"),
        (VALID.replace("instruction", "instructions"), "no key 'instructions'"),
        (VALID.replace("instruction: Do it.\n", ""), "needs instruction"),
        (VALID.replace("mail", "email"), "the apps are: bank, board"),
        (VALID.replace("mail", "{folder: missing}"), "not a folder"),
        (VALID.replace("mail", "{folder: ..}"), "must be inside"),
        (VALID.replace("mail", "{port: eighty}"), "line 2: app.port: must be a whole number, not 'eighty'"),
        (VALID.replace("mail", "{command: mousepad}"), "line 2: app.command: must be a list"),
        (VALID.replace("{changes: {a: 1}}", "{}"), "doing nothing would earn"),
        (VALID.replace("Do it.", "Do {{what}}."), "what}} is not listed"),
        (VALID + "choose: {what: one}", "must be a list"),
        (VALID + "solution: [jump]", "not 'jump'"),
        (VALID.replace("Do it.", "Close ticket #12"), "line 3: '#12' starts a comment"),
        (VALID.replace("Do it.", "Say hello in #general"), "line 3: '#general' starts a comment"),
        (VALID + "solution:\n- click: #general", "line 6: '#general' starts a comment"),
        (VALID.replace("Do it.", "Type this: hello"), "line 3: .*put quotes around"),
        (VALID.replace("a: 1", "a: Hello, world"), "line 4: goal.changes: 'world' has no value"),
        (VALID + "solution:\n- write: {{item}}", "line 6: solution.0.write: .*put quotes around"),
        (VALID + "solution:\n- write: [draft]", "line 6: solution.0: text is missing"),
        (VALID + "solution:\n- click: A\n  click: B", "line 7: solution.0.click: this key is given twice"),
        (VALID.replace("changes: {a: 1}", "adds: {items: Milk}"), "line 4: goal.adds.items: give each"),
        (VALID + "state:\n\ta: 1", "line 6: .*not tabs"),
        (VALID.replace("app: ", "app:\xa0"), "no-break space"),
        (f"```yaml\n{VALID}```", "line 1: .*backticks"),
        (VALID.replace("Do it.", "[Draft]"), "line 3: instruction: .*must be text, .*put quotes"),
        (VALID + "state: {a: !!int x}", "line 5: state.a: 'x' is no int"),
        (VALID + "---\n" + VALID, "line 6: a second document"),
        (VALID + "state: !!python/object/apply:os.getcwd []", "could not determine a constructor"),
    ],
)
def test_a_mistake_names_the_file_and_the_cause(tmp_path, text, cause):
    (tmp_path / "task.yaml").write_text(text)
    with pytest.raises(TaskError, match=rf"(?s)task\.yaml.*{cause}"):
        load_task_file(tmp_path / "task.yaml")


def test_values_stay_as_they_were_written(tmp_path):
    goal = "{changes: {time: 10:30, day: 2030-03-04, answer: no, code: 007, done: true, gone: null, n: '{{n}}'}}"
    text = VALID.replace("{changes: {a: 1}}", goal) + "choose: {n: [5]}"
    (tmp_path / "task.yaml").write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    changes = load_task_file(tmp_path / "task.yaml")(Random(0)).reward.changes
    assert list(changes.values()) == ["10:30", "2030-03-04", "no", "007", True, None, 5]


def loaded(tmp_path, text):
    (tmp_path / "task.yaml").write_text(text)
    return load_task_file(tmp_path / "task.yaml")(Random(0))


def test_comments_capitals_and_merged_keys_mean_what_they_do_elsewhere(tmp_path):
    text = VALID.replace("mail", "mail #or chat").replace("Do it.", "Do it. # 12 steps")
    text += "state:\n  a: &a {done: TRUE, gone: NULL, empty: , n: 1}\n  7: {<<: *a, n: 2}\n  size: 3 #4\n"
    task = loaded(tmp_path, text)
    assert (task.instruction, task.state["size"]) == ("Do it.", 3)
    assert task.state["7"] == {"done": True, "gone": None, "empty": None, "n": 2}


def test_a_solution_types_what_was_written(tmp_path):
    lines = "[write: 1.50, write: TRUE, click: {text: 10, near: null}, press: [ctrl, s], {press: down, repeat: 3}]"
    assert [[*action.values()][1:] for action in loaded(tmp_path, f"{VALID}solution: {lines}").solution] == [
        *(["1.50"], ["TRUE"], [{"text": "10", "near": "null"}], ["ctrl+s"], ["down", 3])
    ]


TEXTS = st.text("a1 .-#:,'\"\n\t\x85{[*&!<~한👍") | st.sampled_from(
    ["TRUE", "Null", "a #12", "a #b", "1.5e-07", "", "a, b"]
)
SCALARS = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | TEXTS


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.recursive(SCALARS, lambda inner: st.lists(inner, max_size=4) | st.dictionaries(TEXTS, inner, max_size=4)))
@example([1.5e-07, 1e-07, 1e22, {"k" * 200: ""}])
def test_what_is_written_is_read_back(value):
    assert repr(parse(dump({"a": value}).encode(), "a.yaml", prose=["a"])) == repr({"a": value})
