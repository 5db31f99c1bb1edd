from pathlib import Path
from random import Random

import pytest

from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.errors import TaskError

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
        (VALID.replace("version: 1", "version: 2"), "reads 'version: 1', not 2"),
        (VALID.replace("version: 1\n", ""), "reads 'version: 1'"),
        (VALID.replace("instruction", "instructions"), "no key 'instructions'"),
        (VALID.replace("instruction: Do it.\n", ""), "needs instruction"),
        (VALID.replace("mail", "email"), "the apps are: board"),
        (VALID.replace("mail", "{folder: missing}"), "not a folder"),
        (VALID.replace("mail", "{folder: ..}"), "must be inside"),
        (VALID.replace("mail", "{port: eighty}"), "port must be of type int"),
        (VALID.replace("mail", "{command: mousepad}"), "command must be of type list"),
        (VALID.replace("{changes: {a: 1}}", "{}"), "doing nothing would earn"),
        (VALID.replace("Do it.", "Do {{what}}."), "what}} is not listed"),
        (VALID + "choose: {what: one}", "must be a list"),
        (VALID + "solution: [jump]", "not 'jump'"),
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
