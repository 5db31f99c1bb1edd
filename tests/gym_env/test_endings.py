"""How an episode ends: answers, giving up, the step limit, and a reset that fails."""

import json

import gymnasium
import pytest

from agentlint.factory.policies.desktop import play_against
from agentlint.factory.policies.schedule import Findings
from agentlint.gym_env.desktop.converters import DesktopControls
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.step_limit import ScoreAtLimit

GIVE_UP = {"type": "give_up"}
OPEN_A_MESSAGE = {"type": "click", "x": 600, "y": 300}


@pytest.fixture
def task_file(tmp_path):
    def write(*lines):
        (path := tmp_path / "task.yaml").write_text("\n".join(["version: 2", "app: mail", *lines]))
        return path

    return write


@pytest.mark.parametrize(
    ("wanted", "given", "is_right"),
    [
        ("12", "12", True),
        ("12", "Answer: 12 messages\nI counted them.", True),
        ("12", "112", False),
        ("12", "12 or 13", False),
        ("12", "11; 12", False),
        ("12", "not 12", False),
        ("12", "", False),
        (["12", "twelve"], "Twelve.", True),
        ("Ann Lee; Bo Kim", "bo kim; Ann Lee", True),
        ("Ann Lee; Bo Kim", "Ann Lee; Ann Lee", False),
        ("Ann Lee; Bo Kim", "Ann Lee", False),
        (str.isdigit, "7", True),
        (lambda _: True, " ", False),
    ],
)
def test_which_answers_are_right(wanted, given, is_right):
    assert Task("", answer=wanted).accepts({"type": "done", "answer": given}, "How many messages?") is is_right


def test_a_question_pays_its_answer_if_nothing_was_damaged(desk, task_file):
    path = task_file("instruction: How many?", "choose: {n: [12]}", "answer: '{{n}}'", "solution: []")
    for ending, reward in (({"type": "done", "answer": 12}, 1), ({"type": "done"}, 0), (GIVE_UP, 0)):
        desk.open(path)
        desk.env.step(OPEN_A_MESSAGE)
        *outcome, info = desk.env.step(ending)[1:]
        assert outcome == [reward, True, False]
        assert json.loads(json.dumps(info)) == info
    desk.open(path)
    assert desk.solve() == 1
    desk.open(path)
    desk.env.app_state.set_current(desk.state() | {"messages": {}})
    assert desk.solve() == 0


def test_an_infeasible_task_pays_giving_up_alone(desk, task_file):
    path = task_file("instruction: Fax it.", "infeasible: true")
    finish = DesktopControls((1280, 720)).finish
    for words, reward in (("**INFEASIBLE**: there is no fax.", 1), ("It was not INFEASIBLE.", 0), ("", 0)):
        desk.open(path)
        assert desk.env.step(finish(words))[1:3] == (reward, True)
    desk.open(path)
    assert desk.solve() == 1
    limited = ScoreAtLimit(gymnasium.wrappers.TimeLimit(desk.env, 1))
    limited.reset(options={"task": path})
    assert limited.step(OPEN_A_MESSAGE)[1:4] == (0, False, True)


@pytest.mark.parametrize(
    ("lines", "cause"),
    [(["answer: ''"], "cannot be empty"), (["answer: x", "infeasible: true"], "no answer"), ([], "needs goal")],
)
def test_a_task_that_nothing_or_anything_would_solve_is_refused(desk, task_file, lines, cause):
    with pytest.raises(TaskError, match=cause):
        desk.open(task_file("instruction: Look.", *lines))


@pytest.mark.parametrize(("instruction", "faults"), [("Whose mail is it?", []), ("Say Alex.", ["READABLE"])])
def test_validation_finds_an_answer_that_the_instruction_gives_away(desk, task_file, instruction, faults):
    findings = Findings(60)
    play_against(desk.env, task_file(f"instruction: {instruction}", "answer: Alex", "solution: []"), findings)
    assert findings.played and [fault.name for fault in findings.failures] == faults


def test_a_desktop_task_solved_on_the_last_step_is_paid(desk):
    limited = ScoreAtLimit(gymnasium.wrappers.TimeLimit(desk.env, 1))
    limited.reset(seed=0, options={"task": "mail/star"})
    *outcome, info = limited.step(next(desk.env.solution()))[1:]
    assert (outcome, info["is_success"]) == ([1, True, True], True)


def test_make_scores_a_terminal_at_its_limit():
    with gymnasium.make("agentlint/Terminal-v0", tasks="easy/create-file", max_episode_steps=1) as env:
        env.reset(seed=0)
        assert env.step(next(env.unwrapped.solution()))[1:4] == (1, True, True)
        env.reset(seed=0)
        assert env.step("true")[1:4] == (0, False, True)


def test_a_step_after_a_failed_first_reset_names_the_failure():
    with gymnasium.make("agentlint/Desktop-v0") as env:
        with pytest.raises(TaskError):
            env.reset(options={"task": "mail/nothing"})
        for _ in range(2):
            with pytest.raises(gymnasium.error.ResetNeeded, match="no task matches 'mail/nothing'"):
                env.step(GIVE_UP)
