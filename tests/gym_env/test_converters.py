"""Inputs are built by the SDKs' own types, so that they have the real shapes."""

import numpy as np
import pytest
from anthropic.types import ComputerMemberName, ComputerToolUseBlock, ToolUseBlock
from openai.types.responses import ResponseComputerToolCall
from pydantic import TypeAdapter

from agentlint.gym_env.desktop.actions import parse
from agentlint.gym_env.desktop.converters import Scale, from_anthropic, from_openai
from agentlint.gym_env.errors import InvalidAction

HALF = Scale(screen=(1280, 720), model=(640, 360))
AT, THERE = {"coordinate": [100, 50]}, {"x": 201, "y": 101}
LOOK = {"type": "wait", "seconds": 0}
ANTHROPIC = {
    "left_click": ({**AT, "text": "ctrl+shift"}, {"type": "click", **THERE, "modifiers": ["ctrl", "shift"]}),
    "right_click": ({}, {"type": "click", "button": "right"}),
    "middle_click": (AT, {"type": "click", **THERE, "button": "middle"}),
    "double_click": (AT, {"type": "click", **THERE, "count": 2}),
    "triple_click": (AT, {"type": "click", **THERE, "count": 3}),
    "mouse_move": ({"coordinate": [639, 359]}, {"type": "move", "x": 1279, "y": 719}),
    "left_mouse_down": ({}, {"type": "mouse_down"}),
    "left_mouse_up": ({}, {"type": "mouse_up"}),
    "left_click_drag": ({"start_coordinate": [0, 0], **AT}, {"type": "drag", "path": [[1, 1], [201, 101]]}),
    "scroll": ({**AT, "scroll_direction": "up", "scroll_amount": 3}, {"type": "scroll", **THERE, "dy": -3}),
    "type": ({"text": "안녕"}, {"type": "type", "text": "안녕"}),
    "key": ({"text": "Page_Down", "repeat": 2}, {"type": "key", "keys": "pagedown", "repeat": 2}),
    "hold_key": ({"text": "shift", "duration": 2}, {"type": "key", "keys": "shift", "seconds": 2}),
    "wait": ({"duration": 3}, {"type": "wait", "seconds": 3}),
    "screenshot": ({}, LOOK),
    "cursor_position": ({}, LOOK),
    "zoom": ({"region": [0, 0, 10, 10]}, LOOK),
}
POINT = {"x": 100, "y": 50}
OPENAI = [
    ({"type": "click", "button": "wheel", **POINT}, {"type": "click", "button": "middle", **THERE}),
    ({"type": "click", "button": "back", **POINT}, {"type": "click", "button": "back", **THERE}),
    ({"type": "double_click", "keys": ["ALT"], **POINT}, {"type": "click", "count": 2, "modifiers": "alt", **THERE}),
    ({"type": "move", **POINT}, {"type": "move", **THERE}),
    ({"type": "drag", "path": [{"x": 0, "y": 0}, POINT]}, {"type": "drag", "path": [[1, 1], [201, 101]]}),
    ({"type": "scroll", "scroll_x": -5, "scroll_y": 300, **POINT}, {"type": "scroll", "dx": -1, "dy": 5, **THERE}),
    ({"type": "keypress", "keys": ["CTRL", "A"]}, {"type": "key", "keys": "ctrl+a"}),
    ({"type": "type", "text": "é"}, {"type": "type", "text": "é"}),
    ({"type": "wait"}, {"type": "wait"}),
    ({"type": "screenshot"}, LOOK),
]


def ours(*actions):
    return [parse(action, HALF.screen) for action in actions]


@pytest.mark.parametrize("name", ComputerMemberName.__args__)
def test_every_anthropic_action_in_both_tool_shapes(name):
    fields, expected = ANTHROPIC[name]
    block = {"type": "tool_use", "id": "1", "caller": {"type": "direct"}}
    member = {**block, "name": name, "toolset_name": "computer", "input": fields}
    single_tool = ToolUseBlock(**block, name="computer", input={"action": name, **fields})
    for message in (TypeAdapter(ComputerToolUseBlock).validate_python(member), single_tool, single_tool.input):
        assert from_anthropic(message, HALF) == ours(expected)


def test_openai_actions_alone_and_in_a_batch():
    call = {"type": "computer_call", "id": "1", "call_id": "1", "pending_safety_checks": [], "status": "completed"}
    for theirs, expected in OPENAI:
        assert from_openai(ResponseComputerToolCall(**call, action=theirs), HALF) == ours(expected)
    batch = ResponseComputerToolCall(**call, actions=[theirs for theirs, _ in OPENAI])
    assert from_openai(batch, HALF) == ours(*(expected for _, expected in OPENAI))


@pytest.mark.parametrize(
    ("convert", "message", "cause"),
    [
        (from_anthropic, {"action": "left_click", "coordinate": [640, 5]}, "outside the 640x360 screen"),
        (from_anthropic, {"action": "left_click", "coordinate": "5,5"}, "malformed"),
        (from_anthropic, {"action": "type"}, "lacks 'text'"),
        (from_anthropic, {"action": "shell"}, "unknown action"),
        (from_openai, {"type": "click", "x": 1}, "lacks 'y'"),
        (from_openai, None, "malformed"),
    ],
)
def test_a_bad_message_is_refused_with_its_cause(convert, message, cause):
    with pytest.raises(InvalidAction, match=cause):
        convert(message, HALF)


def test_what_the_model_sees_is_where_its_click_lands():
    pixels = np.zeros((720, 1280, 3), np.uint8)
    pixels[600:604, 1000:1004] = 255
    seen = HALF.screenshot(pixels)
    y, x = np.unravel_index(seen[..., 0].argmax(), (360, 640))
    across, down = HALF.to_screen((x, y))
    assert pixels[down, across].all()
    assert HALF.to_model((across, down)) == [x, y]
    zoomed = HALF.screenshot(pixels, region=(499, 299, 503, 303))
    assert zoomed.shape == (360, 360, 3)
    assert zoomed[180, 180].min() > 200 > zoomed[10, 10].max()
