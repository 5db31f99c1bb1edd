"""An outside check: other people's pages, scored by their own code. The scripts know only the instruction."""

import re
from dataclasses import replace

import pytest

from agentlint.gym_env.desktop.script import click, press, target, write
from agentlint.gym_env.desktop.task_set import miniwob_template


def css(selector, **fields):
    return click(target(css=selector), **fields)


def labelled(text):
    return click(text, near="Submit")


SUBMIT = css("#subbtn")
# Each takes the quoted words of the instruction, and the instruction.
SCRIPTS = {
    "click-test": lambda *_: [css("#area button")],
    "click-test-2": lambda *_: [click("ONE")],
    "click-button": lambda quoted, _: [click(quoted[0])],
    "click-link": lambda quoted, _: [click(quoted[0])],
    "click-dialog": lambda *_: [css(".ui-dialog-titlebar-close")],
    "click-tab": lambda _, text: [click(re.search(r"Tab #\d", text)[0])],
    "click-option": lambda _, text: [labelled(text.split()[1]), SUBMIT],
    "click-checkboxes": lambda _, text: [
        *(labelled(word) for word in re.findall(r"\w+", text)[1:-3] if word != "nothing"),
        SUBMIT,
    ],
    "click-collapsible": lambda *_: [css("#area h3"), SUBMIT],
    "choose-list": lambda _, text: [
        css("select"),
        write(re.match("Select (.*) from the list", text)[1] + "\n"),
        css("#area button"),
    ],
    "focus-text": lambda *_: [css("#area input")],
    "enter-text": lambda quoted, _: [css("#tt"), write(quoted[0]), SUBMIT],
    "enter-password": lambda quoted, _: [css("#password"), write(f"{quoted[0]}\t{quoted[0]}"), SUBMIT],
    "login-user": lambda quoted, _: [css("#username"), write("\t".join(quoted)), SUBMIT],
    "copy-paste": lambda *_: [
        css("#to-copy"),
        press("ctrl+a"),
        press("ctrl+c"),
        css("#answer-input"),
        press("ctrl+v"),
        SUBMIT,
    ],
}


def play(desk, name, script):
    def solution(state):
        return script(re.findall('"(.*?)"', state["utterance"]), state["utterance"])

    desk.open(lambda random: replace(miniwob_template(name)(random), solution=solution), seed=1)
    return desk.solve()


@pytest.mark.parametrize("name", SCRIPTS)
def test_their_code_pays_for_our_clicks(desk, name):
    assert play(desk, name, SCRIPTS[name]) == 1


def test_their_code_punishes_a_wrong_click(desk):
    assert play(desk, "click-test-2", lambda *_: [click("TWO")]) == -1


def test_their_tasks_follow_our_seed(desk):
    instructions = [desk.open("miniwob/enter-text", seed=seed)["instruction"] for seed in (1, 2, 1)]
    assert instructions[0] == instructions[2] != instructions[1]
