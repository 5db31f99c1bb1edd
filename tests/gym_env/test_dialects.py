"""Replies in the formats that Qwen, ByteDance and pyautogui publish."""

import ast
import json
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agentlint.gym_env.desktop.actions import FIELDS
from agentlint.gym_env.desktop.converters import Scale
from agentlint.gym_env.desktop.dialects import DIALECTS, from_reply, resized
from agentlint.gym_env.desktop.dialects.pyautogui_calls import PARAMETERS
from agentlint.gym_env.errors import InvalidAction


def brief(reply, dialect, **options):
    """The actions, as their types and the values that are not defaults."""
    return [
        (kind, *(action[name] for name, usual in FIELDS[kind].items() if action[name] not in (usual, [])))
        for action in from_reply(reply, dialect, **options)
        for kind in [action["type"]]
    ]


def qwen(action, **arguments):
    call = {"name": "computer_use", "arguments": {"action": action, **arguments}}
    return f"Action: go on.\n<tool_call>\n{json.dumps(call)}\n</tool_call>"


def tagged(**arguments):
    body = "".join(f"<parameter={name}>\n{value}\n</parameter>\n" for name, value in arguments.items())
    return f"<tool_call>\n<function=computer_use>\n{body}</function>\n</tool_call>"


@pytest.mark.parametrize(
    ("reply", "actions"),
    [
        (qwen("left_click", coordinate=[500, 250]), [("click", 640, 180)]),
        (qwen("triple_click", coordinate=[1000, 1000]), [("click", 1279, 719, 3)]),
        (qwen("left_click_drag", coordinate=[100, 100]), [("drag", [[128, 72]])]),
        (qwen("scroll", pixels=-5) + qwen("scroll", pixels=360), [("scroll", 5), ("scroll", -3)]),
        (qwen("key", keys=["ctrl", "S"]), [("key", ["ctrl", "s"])]),
        (qwen("type", text="<tool_call>{}</tool_call> 안녕"), [("type", "<tool_call>{}</tool_call> 안녕")]),
        (qwen("answer", text="12") + qwen("terminate", status="success"), [("done", "12")]),
        (f"<think>{qwen('wait', time=9)}</think>{qwen('terminate', status='failure')}", [("give_up",)]),
        ('{"name": "computer_use", "arguments": "{\\"action\\": \\"wait\\", \\"time\\": 2}"}', [("wait", 2)]),
        (tagged(action="right_click", coordinate=[500, 500]), [("click", 640, 360, "right")]),
        (tagged(action="type", text="007\n"), [("type", "007\n")]),
        (tagged(action="key", keys='["alt", "f"]'), [("key", ["alt", "f"])]),
    ],
)
def test_qwen(reply, actions):
    assert brief(reply, "qwen3-vl") == actions


@pytest.mark.parametrize(
    ("call", "actions"),
    [
        ("click(start_box='<|box_start|>(500,250)<|box_end|>')", [("click", 640, 180)]),
        ("left_double(point='<point>500 250</point>')", [("click", 640, 180, 2)]),
        ("right_single(start_box='[400, 200, 600, 300]')", [("click", 640, 180, "right")]),
        ("drag(start_point='<point>0 0</point>', end_point='<point>100 100</point>')", [("drag", [[0, 0], [128, 72]])]),
        ("scroll(direction='down', point='<point>500 500</point>')", [("scroll", 640, 360, 5)]),
        ("hotkey(key='ctrl page down')\n\nwait()", [("key", ["ctrl", "pagedown"]), ("wait", 5)]),
        (r"type(content='it\'s C:\data\n')", [("type", "it's C:\\data\n")]),
        ("type(content='print('a', b='c')\nAction: x')", [("type", "print('a', b='c')\nAction: x")]),
        ("finished(content='12')\n```", [("done", "12")]),
        ("call_user()", [("give_up",)]),
    ],
)
def test_ui_tars(call, actions):
    assert brief(f"Thought: My next Action: wait() would be wrong.\nAction: {call}", "ui-tars") == actions


@pytest.mark.parametrize(
    ("code", "actions"),
    [
        ("import pyautogui, time\npyautogui.click(5, 6, 2); time.sleep(1)", [("click", 5, 6, 2)]),
        ("x, y = 10, 20\npyautogui.click((x + 5, y / 2), button='secondary')", [("click", 15, 10, "right")]),
        ("pyautogui.move(5, -5)\npyautogui.drag(10, 0, 0.5)", [("move", 105, 95), ("drag", [[115, 95]])]),
        ("pyautogui.moveTo(y=7)\npyautogui.scroll(-3)", [("move", 100, 7), ("scroll", 3)]),
        ("for _ in range(3):\n    pyautogui.press('tab')", [("key", ["tab"], 3)]),
        ("pyautogui.write('a\\n'); pyautogui.write(['left'])", [("type", "a\n"), ("key", ["left"])]),
        ("pyautogui.press('A'); pyautogui.hotkey('ctrl', 's')", [("type", "A"), ("key", ["ctrl", "s"])]),
        ("with pyautogui.hold('shift'):\n    pyautogui.click()\npyautogui.click()", [("click", ["shift"]), ("click",)]),
        (
            "pyautogui.keyDown('ctrl'); pyautogui.keyDown('a'); pyautogui.keyUp('a'); pyautogui.keyUp('ctrl')",
            [("key", ["ctrl", "a"])],
        ),
        ("pyperclip.copy('안녕'); pyautogui.hotkey('ctrl', 'v')", [("type", "안녕")]),
        ("time.sleep(2)", [("wait", 2)]),
        ("FAIL", [("give_up",)]),
    ],
)
def test_pyautogui(code, actions):
    for reply in (code, f"I will do this:\n```python\n{code}\n```"):
        assert brief(reply, "pyautogui", pointer=(100, 100)) == actions


def test_the_parameters_are_pyautoguis():
    source = ast.parse(Path(find_spec("pyautogui").origin).read_text())  # Importing it needs a display.
    real = {node.name: [each.arg for each in node.args.args] for node in source.body if type(node) is ast.FunctionDef}
    assert {name: real[name][: len(ours.split())] for name, ours in PARAMETERS.items()} == {
        name: ours.split() for name, ours in PARAMETERS.items()
    }


def test_each_family_points_on_its_own_grid():
    assert resized((1280, 720)) == (1288, 728)
    assert resized((1920, 1080), 1280 * 28 * 28) == (1316, 728)
    assert brief(qwen("mouse_move", coordinate=[1287, 364]), "qwen2.5-vl") == [("move", 1279, 360)]
    example = "Action: hover(start_box='(235,512)')"  # UI-TARS's README works this one out.
    assert brief(example, "ui-tars", scale=Scale((1920, 1080))) == [("move", 451, 553)]
    half = {"scale": Scale((2560, 1440), (1280, 720))}
    assert brief("Action: hover(point='<point>644 364</point>')", "ui-tars-1.5", **half) == [("move", 1280, 720)]
    assert brief("pyautogui.moveTo(x=0.25, y=0.5)", "pyautogui-relative", **half) == [("move", 640, 720)]


@pytest.mark.parametrize(
    ("dialect", "reply", "cause"),
    [
        ("qwen3-vl", qwen("left_click", coordinate=[1200, 5]), "outside the screen"),
        ("qwen3-vl", qwen("type"), "lacks 'text'"),
        ("qwen3-vl", "I am done.", "no action"),
        ("qwen3-vl", qwen("wait")[:-20], "malformed"),
        ("ui-tars", "Action: click()", "needs a point"),
        ("ui-tars", "Action: type(content='cut off", "name='value'"),
        ("ui-tars", "Action: click(start_box=open('MARK', 'w'))", "name='value'"),
        ("pyautogui", "pyautogui.click(1, 2)\nopen('MARK', 'w')", "only pyautogui's"),
        ("pyautogui", "pyautogui.write(open('MARK', 'w').name)", "the value itself"),
        ("pyautogui", "pyautogui.screenshot('MARK')", "cannot be used"),
        ("pyautogui", "import os", "only pyautogui's"),
        ("pyautogui", "pyautogui.click('button.png')", "coordinates"),
        ("pyautogui", "pyautogui.write('a' * 99)", "must be a number"),
        ("pyautogui", "pyautogui.keyDown('shift')", "left down"),
        ("pyautogui", "for a in range(99):\n for b in range(99):\n  pass", "too long"),
        pytest.param(
            "pyautogui", f"k = '{'a+' * 9999}a'\nfor _ in range(99): pyautogui.hotkey(k)", "too long", id="big"
        ),
    ],
)
def test_a_reply_with_any_fault_is_refused_whole(dialect, reply, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InvalidAction, match=cause):
        from_reply(reply, dialect)
    assert not list(tmp_path.iterdir())


SEEDS = (
    qwen("scroll", coordinate=[1, 2], pixels=3),
    tagged(action="key", keys='["a"]'),
    "Action: drag(start_box='(1,2)', end_box='(3,4)')",
    "pyautogui.click(1, 2, button='left'); pyautogui.press(['a'], 2)",
)


@settings(max_examples=100, derandomize=True, deadline=None)
@given(st.sampled_from(SEEDS), st.integers(0, 150), st.integers(0, 6), st.text("0-.,'\"[]()e\0\\ ", max_size=4))
def test_a_damaged_reply_gives_actions_or_a_refusal(reply, place, length, inserted):
    for dialect in DIALECTS:
        with suppress(InvalidAction):
            assert from_reply(reply[:place] + inserted + reply[place + length :], dialect)
