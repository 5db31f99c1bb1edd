"""What the apps do beyond the paths that the scripted solutions take."""

import numpy as np
import pytest

from agentlint.gym_env.desktop.script import click, drag, hover, press, target, write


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


def test_mail_keeps_a_draft_and_refuses_a_bad_address(desk):
    changed = desk.run("mail/star", [click("Compose"), write("nobody"), click("Send"), click("Save and close")])
    assert (changed["messages.new1.folder"], changed["messages.new1.to"]) == ("Drafts", ["nobody"])


def test_chat_deletes_a_message_after_asking(desk):
    post = [click("Message #general"), write("oops\n"), hover("oops"), click("Delete message")]
    assert desk.run("chat/post", [*post, press("esc")])["messages.new1.text"] == "oops"
    assert desk.run("chat/post", [*post, click("Delete")]) == {}


def test_documents_format_from_the_keyboard(desk):
    typing = [
        write("plain "),
        press("ctrl+b"),
        write("strong"),
        press("ctrl+b"),
        write("\n\n"),
        press("ctrl+i"),
        write("둘째"),
    ]
    changed = desk.run("documents/create", [click("New document"), click("Page"), *typing])
    assert changed["documents.new1.body"] == ["plain **strong**", "_둘째_"]


def test_calendar_refuses_an_impossible_date(desk):
    script = [click("Create"), write("Lunch\t2030-02-30\n"), click("Write the date as YYYY-MM-DD.")]
    assert desk.run("calendar/create", script) == {}


@pytest.mark.parametrize(
    ("formula", "result"),
    [("=(1+2)*-3/2", -4.5), ("=average(G1:G2, 9)", 5), ("=1/0", "#DIV/0!"), ("=G3", "#REF!"), ("=alert(1)", "#NAME?")],
)
def test_spreadsheet_formulas(desk, formula, result):
    changed = desk.run("spreadsheet/sort", [click("G1"), write(f"2\n4\n{formula}\n")])
    assert changed["sheets.orders.results.G3"] == result


def test_spreadsheet_starts_editing_on_any_character(desk):
    changed = desk.run("spreadsheet/sort", [click("G1"), write("내일\n"), write("무선\n")])
    assert list(changed.values()) == ["내일", "무선"]


def test_spreadsheet_pastes_relative_references_and_undoes(desk):
    script = [click("G1"), write("=C2+$D$2\n"), click("G1"), press("ctrl+c"), drag("G2", "G3"), press("ctrl+v")]
    assert desk.run("spreadsheet/sort", script)["sheets.orders.cells.G3"] == "=C4+$D$2"
    assert desk.run("spreadsheet/sort", [*script, press("ctrl+z"), press("ctrl+z")]) == {}


def test_board_reorders_by_dragging(desk):
    changed = desk.run("board/move", [drag(target(css="[data-id=c3]"), target(css="[data-id=c1]", offset=(50, 3)))])
    assert list(changed) == ["cards.c3.rank"]
    assert changed["cards.c3.rank"] < 0
