import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from agentlint.gym_env.desktop.actions import FIELDS, parse
from agentlint.gym_env.desktop.env import ActionSpace
from agentlint.gym_env.errors import InvalidAction

SIZE = (1280, 720)


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        ("pyautogui.click(1, 2)", "dictionary"),
        ({"type": "exec"}, "type must be one of"),
        ({"type": "click", "x": 5000, "y": 5}, "x must be a number from 0 to 1279"),
        ({"type": "click", "x": 5, "y": -5}, "y must be"),
        ({"type": "click", "x": float("nan"), "y": 5}, "x must be"),
        ({"type": "click", "x": "5", "y": 5}, "x must be"),
        ({"type": "click", "x": True, "y": 5}, "x must be"),
        ({"type": "click", "x": 5}, "go together"),
        ({"type": "click", "count": 4}, "count"),
        ({"type": "click", "modifiers": ["a"]}, "modifier"),
        ({"type": "click", "coordinate": [1, 2]}, "no field 'coordinate'"),
        ({"type": "move"}, "needs 'x'"),
        ({"type": "drag", "path": [1, 2]}, "path"),
        ({"type": "scroll", "dy": 0.5}, "whole number"),
        ({"type": "key", "keys": "ctrl+bogus"}, "unknown key 'bogus'"),
        ({"type": "key", "keys": []}, "1 to 6"),
        ({"type": "key", "keys": "a", "seconds": 90, "repeat": 90}, "100 seconds"),
        ({"type": "type", "text": "a\x1b"}, "no key types"),
        ({"type": "type", "text": "\ud800"}, "no key types"),
        ({"type": "wait", "seconds": float("inf")}, "seconds"),
    ],
)
def test_an_invalid_action_is_refused_with_its_cause(action, cause):
    with pytest.raises(InvalidAction, match=cause):
        parse(action, SIZE)


@pytest.mark.parametrize(
    ("written", "keys"),
    [
        ("Page_Down", ["pagedown"]),
        ("ArrowLeft", ["left"]),
        ("super+Return", ["meta", "enter"]),
        ("cmd + shift + T", ["meta", "shift", "t"]),
        (["CTRL", "A"], ["ctrl", "a"]),
        ("Control_L+plus", ["ctrl", "+"]),
        ("ctrl++", ["ctrl", "+"]),
        ("+", ["+"]),
        ([" "], ["space"]),
    ],
)
def test_keys_go_by_many_names(written, keys):
    assert parse({"type": "key", "keys": written}, SIZE)["keys"] == keys


def test_numpy_values_become_plain():
    action = parse({"type": "drag", "path": np.array([[1.4, 2.6], [3, 4]], np.float32)}, SIZE)
    assert json.dumps(action["path"]) == "[[1, 3], [3, 4]]"


ANYTHING = st.recursive(st.none() | st.booleans() | st.integers() | st.floats() | st.text(), st.lists, max_leaves=6)


@given(st.data(), st.sampled_from(list(FIELDS)))
def test_any_values_are_refused_or_become_stable_json(data, kind):
    action = data.draw(st.fixed_dictionaries({"type": st.just(kind)}, optional=dict.fromkeys(FIELDS[kind], ANYTHING)))
    try:
        parsed = parse(action, SIZE)
    except InvalidAction:
        return
    assert parse(json.loads(json.dumps(parsed, allow_nan=False)), SIZE) == parsed


def test_samples_are_valid_and_cover_every_type():
    space = ActionSpace(SIZE)
    space.seed(0)
    samples = [space.sample() for _ in range(1000)]
    assert all(sample in space for sample in samples)
    assert {sample["type"] for sample in samples} == set(FIELDS)
    assert {"type": "move", "x": 1280, "y": 0} not in space
