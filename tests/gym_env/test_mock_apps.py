"""What the apps do beyond the paths that the scripted solutions take."""

import numpy as np

from agentlint.gym_env.desktop.script import click, drag, press, replace, target


def test_state_is_set_read_and_diffed(desk):
    desk.open("mail/star")
    handle, before = desk.env.app_state, desk.frame
    state = handle.current()
    state["messages"]["m1"]["subject"] = "<img src=x onerror='state.me = 1'> 제목"
    handle.set_current(state)
    desk.do("wait", seconds=0)
    assert list(handle.go()["state_diff"]) == ["messages.m1.subject"]
    assert not np.array_equal(desk.frame, before)
    handle.reset()
    desk.do("wait", seconds=0)
    assert np.array_equal(desk.frame, before)
    handle.set(state)
    assert handle.go() == {"initial_state": state, "current_state": state, "state_diff": {}}


def test_a_reload_keeps_the_state(desk):
    changed = desk.run("mail/star", [click("Star"), press("f5"), press("ctrl+r"), press("alt+left")])
    assert changed == {"messages.m1.starred": True}


def test_board_reorders_by_dragging(desk):
    changed = desk.run("board/move", [drag(target(css="[data-id=c3]"), target(css="[data-id=c1]", offset=(50, 3)))])
    assert list(changed) == ["cards.c3.rank"]
    assert changed["cards.c3.rank"] < 0


def test_board_refuses_an_impossible_date(desk):
    script = [click(target(css="[data-id=c1]")), *replace("YYYY-MM-DD", "2030-02-31\n"), click("no such day")]
    assert desk.run("board/move", script) == {}
