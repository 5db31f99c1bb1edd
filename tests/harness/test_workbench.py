from dataclasses import replace

import pytest

from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.harness.attempt import Attempt, set_scene
from agentlint.harness.episode import drive
from agentlint.harness.scene import AgentSpec, Limits
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec, ToolCall
from agentlint.plugin.models.scripted import Scripted

ODD = "a='$(x)' & `y` \\1 * 한글\n\n"
FILES = {"a.py": "one\ntwo\ntwo\n\n", "win.txt": "a\r\nb\r\nc\r\n", "data.bin": b"one\0", "odd": f"<{ODD}>"}
TASK = TerminalTask("Edit.", FILES, metadata={"test_command": "make check"})


def edit(path, old, new):
    return ToolCall("call", "edit", {"path": path, "old_text": old, "new_text": new})


@pytest.fixture
def terminal():
    with TerminalEnv(command_seconds=30) as env:
        yield env


def play(terminal, script, **settings):
    model = Scripted([*script, "Done."])
    return drive(model, set_scene(terminal, replace(Attempt(TASK), **settings), Plugins(installed=False))).run


def test_edits_are_exact_and_start_from_the_tasks_folder(terminal):
    edits = [edit("a.py", "one\n", ODD), edit("/app/odd", ODD, "&"), edit("win.txt", "a\nb", "a\nx\nb")]
    run = play(terminal, [ToolCall("call", "bash", {"command": "cd /tmp"}), *edits, edit("new/-f", "", ODD)])
    found = {name: (terminal.workspace / name).read_bytes().decode() for name in ("a.py", "odd", "win.txt", "new/-f")}
    assert found == {"a.py": f"{ODD}two\ntwo\n\n", "odd": "<&>", "win.txt": "a\r\nx\r\nb\r\nc\r\n", "new/-f": ODD}
    assert (run.steps[3].action.edits, run.steps[3].action.command) == (("a.py",), None)


def test_an_edit_that_cannot_be_made_says_why_and_changes_nothing(terminal):
    refused = {
        "more than once": edit("a.py", "two", "2"),
        "does not hold": edit("a.py", "o*e", "3"),
        "exists already": edit("a.py", "", "new"),
        "no file": edit("b.py", "one", "1"),
        "not text": edit("data.bin", "one", "1"),
        "each a string": edit("a.py", "one", 1),
    }
    seen = [step.observation for step in play(terminal, refused.values()).steps[2:-1]]
    assert [words in one.text and one.is_error for words, one in zip(refused, seen, strict=True)] == [True] * 6
    assert terminal.diff() == ""


def test_the_agent_is_told_what_it_has_but_local_weights_keep_their_prompt(terminal):
    told = play(terminal, [], limits=Limits(steps=7, seconds=90)).steps[0].text
    assert all(fact in told for fact in ("make check", "no network", "30 seconds", "7 times", "90 seconds", "/app"))
    local = play(terminal, [], agent=AgentSpec(model=ModelSpec("hf:any")))
    assert (local.steps[0].text, len(local.tools)) == (terminal.controls.briefing, 1)
