"""A step returns the final frame. With `quiet=0`, only the page's signal can make that so."""

from dataclasses import replace

import numpy as np
import pytest

from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.task import Task

GREEN = [0, 128, 0]
REACTIONS = {
    "at once": "finish()",
    "after a timer": "setTimeout(finish, 150)",
    "after a chain of timers": "setTimeout(() => setTimeout(finish, 200), 200)",
    "after a fetch": "fetch('index.html').then((reply) => reply.text()).then(() => setTimeout(finish, 100))",
    "after a request": "const r = new XMLHttpRequest(); r.onload = finish; r.open('GET', '/?a'); r.send()",
    "after an interval": "let n = 0, id = setInterval(() => ++n == 9 && (clearInterval(id), finish()), 13)",
    "after frames": "let n = 0; (function next() { ++n < 30 ? requestAnimationFrame(next) : finish() })()",
    "after a transition": "document.body.offsetTop; document.body.style.transition = 'background .3s'; finish()",
    "after a long task": "setTimeout(() => { for (const end = Date.now() + 200; Date.now() < end; ); finish() })",
    "under a modal dialog": "modal.showModal(); setTimeout(finish, 150)",
    "on another page": "location.href = 'green.html'",
}


def react(desk, script, before="", **options):
    html = f"""<style>::backdrop {{ background: none }}</style><dialog id=modal></dialog><script>
        const finish = () => (document.body.style.background = "green");
        onclick = () => {{ document.body.style.background = "red"; {script} }};
        {before}</script>"""
    desk.page(html, files={"green.html": "<body style='background: green'>"}, **{"quiet": 0, **options})


@pytest.mark.parametrize("when", REACTIONS)
def test_a_result_that_follows_instant_feedback_is_in_the_frame(desk, when):
    react(desk, REACTIONS[when])
    desk.do("click", x=100, y=100)
    assert desk.info["settled"]
    assert desk.frame[600, 600].tolist() == desk.frame[0, 0].tolist() == GREEN


@pytest.mark.parametrize("request_", ["import('/slow.js')", "socket.send('?')"])
def test_a_slow_server_is_waited_for(desk, web_server, request_):
    page = f"""<body><script>
        const finish = () => (document.body.style.background = "green");
        const socket = Object.assign(new WebSocket("/socket"), {{ onmessage: finish }});
        const opened = new Promise((resolve) => (socket.onopen = () => resolve({{}})));
        onclick = () => {request_};</script>"""
    with web_server(page) as (port, _):
        desk.open(Task("Click.", WebApp(port=port, read="opened")))
        desk.do("click", x=100, y=100)
    assert desk.frame[600, 600].tolist() == GREEN


def test_a_page_that_never_rests_is_reported_and_then_no_longer_waited_for(desk):
    react(desk, "(function poll() { setTimeout(poll, 20) })()", "onkeydown = () => setTimeout(finish, 150)")
    desk.env.settle_timeout = 0.3
    desk.do("click", x=100, y=100)
    assert not desk.info["settled"]
    desk.env.settle_timeout = 30
    desk.do("key", keys="a")
    assert desk.info["settled"]
    assert desk.frame[600, 600].tolist() == GREEN


def test_the_caret_does_not_blink(desk):
    desk.page("<input autofocus>", quiet=0)
    first = desk.frame
    for _ in range(4):
        desk.do("wait", seconds=0.3)
        assert np.array_equal(desk.frame, first)


def test_a_scrolled_frame_is_final(desk):
    desk.open("mail/star")  # Its rows light up under the pointer.
    for notches in (1, -1):
        before = desk.frame
        desk.do("scroll", x=700, y=400, dy=notches)
        returned = desk.frame
        desk.do("wait", seconds=0.7)
        assert np.array_equal(returned, desk.frame)
        assert not np.array_equal(returned, before)


def test_the_agent_can_answer_a_dialog(desk):
    react(desk, "if (prompt('Colour?') == 'green') finish()")
    desk.open(replace(desk.env.task, finished=lambda _: False))  # Reading the state must not dismiss the dialog.
    desk.do("click", x=100, y=600)
    desk.do("wait", seconds=0.6)  # Chromium ignores input to a dialog that has only just appeared.
    desk.do("type", text="green\n")
    assert desk.frame[600, 600].tolist() == GREEN


def test_the_agent_can_use_a_drop_down_list(desk):
    desk.page("<select id=list><option>one<option>two<option>three</select>", read="{chosen: list.value}")
    desk.do("click", x=20, y=10)
    assert desk.frame[25:70, 2:40].min() < 128
    desk.do("key", keys="down")
    desk.do("key", keys="enter")
    assert desk.state() == {"chosen": "two"}


def test_a_step_reports_where_its_time_went(desk):
    react(desk, REACTIONS["after a timer"])
    desk.do("click", x=100, y=100)
    latency = desk.env.latency
    assert min(latency.act, latency.settle, latency.capture) > 0
