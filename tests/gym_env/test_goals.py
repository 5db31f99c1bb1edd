import re
from copy import deepcopy

import pytest

from agentlint.gym_env.desktop.state import Goal, diff

INITIAL = {"items": {"a": {"title": "A", "done": False, "tags": ["x"]}, "b": {"title": "B", "done": False}}, "seen": 0}


def edited(**items):
    state = deepcopy(INITIAL)
    for key, fields in items.items():
        if fields is None:
            del state["items"][key]
        else:
            state["items"].setdefault(key, {}).update(fields)
    return state


TICK = Goal({"items.a.done": True}, ignore=["items.*.hovered"])
ADD_TWO = Goal(adds=[("items", {"title": re.compile("C|D")}), ("items", {"title": "C"})])
REMOVE = Goal({"items.a": None})


@pytest.mark.parametrize(
    ("goal", "state", "reward"),
    [
        (TICK, edited(a={"done": True}), 1),
        (TICK, edited(a={"done": True}, b={"hovered": True}), 1),
        (TICK, edited(), 0),
        (TICK, edited(b={"done": True}), 0),
        (TICK, edited(a={"done": True, "tags": []}), 0),
        (TICK, edited(a={"done": True}, b=None), 0),
        (TICK, edited(a={"done": True}, c={"title": "C"}), 0),
        (ADD_TWO, edited(c={"title": " C\n", "done": False}, d={"title": "D"}), 1),
        (ADD_TWO, edited(c={"title": "C"}), 0),
        (ADD_TWO, edited(c={"title": "D"}, d={"title": "D"}), 0),
        (ADD_TWO, edited(c={"title": "C"}, d={"title": "D"}, e={"title": "C"}), 0),
        (ADD_TWO, edited(a={"title": "C"}, b={"title": "D"}), 0),
        (REMOVE, edited(a=None), 1),
        (REMOVE, edited(a=None, b=None), 0),
        (REMOVE, edited(), 0),
        (Goal({"items.a.done": "yes"}), edited(a={"done": True}), 1),
        (Goal({"items.a.done": "no"}), edited(a={"done": True}), 0),
        (Goal({"items.a.title": True}), edited(a={"title": "TRUE"}), 1),
        (Goal({"items.a.title": 1.5}), edited(a={"title": "1.50"}), 1),
        (Goal({"items.a.title": "B\xa0C"}), edited(a={"title": "B C"}), 1),
        (Goal({"items.a.title": 7}), edited(a={"title": "007"}), 0),
        (Goal({"items.a.tags": [{"text": "x"}]}), edited(a={"tags": [{"text": "x "}]}), 1),
    ],
)
def test_a_goal_pays_for_exactly_what_it_asks(goal, state, reward):
    assert goal(INITIAL, state) == reward


@pytest.mark.parametrize(("last", "reward"), [("0", 1), ("1", 0)])
def test_many_new_items_are_paired_off_in_any_order(last, reward):
    goal = Goal(adds=[("items", {"title": f"Item {number}"}) for number in range(40)])
    added = {f"new{number}": {"title": f"Item {number or last}"} for number in reversed(range(40))}
    assert goal(INITIAL, edited(**added)) == reward


def test_a_goal_says_what_was_wrong():
    problems = TICK.shortfalls(INITIAL, edited(b={"done": True}))
    assert problems == ["items.a.done is not as asked", "items.b.done should not have changed"]


def test_a_diff_has_flat_paths():
    assert diff(INITIAL, edited(a={"tags": []}, c={"title": "C"})) == {
        "items.a.tags": {"old": ["x"], "new": []},
        "items.c.title": {"old": None, "new": "C"},
    }
