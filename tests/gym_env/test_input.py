"""What a page really receives."""

import string

import numpy as np
import pytest

from agentlint.gym_env.desktop.apps import NativeApp
from agentlint.gym_env.desktop.task import Task

PROBE = """<textarea id=box autofocus style="width: 600px; height: 200px"></textarea>
<div style="width: 9000px; height: 9000px"></div>
<script>
  const log = {mousedown: [], mouseup: [], keydown: []};
  const held = (event) => ["ctrl", "shift", "alt", "meta"].filter((key) => event[key + "Key"]);
  onmousedown = onmouseup = (e) => log[e.type].push([e.x, e.y, e.button, e.detail, ...held(e)]);
  onkeydown = (e) => log.keydown.push([e.key, ...held(e)]);
</script>"""
KOREAN = "".join(chr(0xAC00 + 97 * index) for index in range(80))
TEXTS = {
    "ascii": string.printable[:95] * 3,
    "mixed": "a안녕하세요 é😀<b\nÉß Жж 中文 ñ€ שלום 👩‍💻",
    "more syllables than spare keys": KOREAN,
}


@pytest.fixture
def probe(desk):
    desk.page(PROBE, read="{...log, text: box.value, scroll: [scrollX, scrollY], size: [innerWidth, innerHeight]}")
    return desk


def test_the_page_fills_the_screen_and_its_corners_can_be_clicked(probe):
    for x, y in [(0, 0), (1250, 690)]:
        probe.do("click", x=x, y=y)
    for x, y in [(1279, 719), (0, 719), (1279, 0)]:
        probe.do("move", x=x, y=y)
        assert probe.info["pointer"] == [x, y]
    assert probe.state()["mousedown"] == [[0, 0, 0, 1], [1250, 690, 0, 1]]
    assert probe.state()["size"] == [1280, 720]


def test_buttons_counts_and_modifiers(probe):
    probe.do("click", x=700, y=50, count=3)
    probe.do("click", x=700, y=150, button="right", modifiers=["ctrl", "shift"])
    probe.do("click", x=700, y=250, button="middle", count=2, modifiers="alt+meta")
    probe.do("click", button="forward")
    assert [event[2:] for event in probe.state()["mousedown"]] == [
        *([0, count] for count in (1, 2, 3)),
        [2, 1, "ctrl", "shift"],
        *([1, count, "alt", "meta"] for count in (1, 2)),
        [4, 1],
    ]


def test_two_click_steps_are_not_a_double_click(probe):
    for count in (1, 1, 2, 1):
        probe.do("click", x=700, y=50, count=count)
    assert [event[2:] for event in probe.state()["mousedown"]] == [[0, 1], [0, 1], [0, 1], [0, 2], [0, 1]]


@pytest.mark.parametrize("kind", TEXTS)
def test_typing(probe, kind):
    probe.do("type", text=TEXTS[kind])
    assert probe.state()["text"] == TEXTS[kind]
    pressed = [key for key, *_ in probe.state()["keydown"] if key != "Shift"]
    assert "".join(pressed) == "".join(key for key in TEXTS[kind] if key <= "\uffff").replace("\n", "Enter")


def test_typing_in_a_native_program(desk):
    desk.open(Task("Type.", NativeApp(["mousepad", "--disable-server", "a.txt"]), {"files": {"a.txt": ""}}))
    desk.do("type", text=TEXTS["mixed"] + KOREAN)
    desk.do("key", keys="ctrl+s")
    assert desk.state()["files"] == {"a.txt": TEXTS["mixed"] + KOREAN}


def test_caps_lock_does_not_change_typed_text(probe):
    probe.do("key", keys="Caps_Lock")
    probe.do("type", text="aBé")
    assert probe.state()["text"] == "aBé"


def test_chords(probe):
    probe.do("key", keys="ctrl+A")
    probe.do("key", keys="Page_Down", repeat=2)
    probe.do("key", keys="<")
    pressed = [event for event in probe.state()["keydown"] if event[0] not in ("Control", "Shift")]
    assert pressed == [["a", "ctrl"], ["PageDown"], ["PageDown"], ["<", "shift"]]


def test_a_held_key_does_not_repeat(probe):
    probe.do("key", keys="a", seconds=0.9)
    assert probe.state()["text"] == "a"


def test_scrolling_is_in_notches_and_positive_is_down_and_right(probe):
    probe.do("scroll", x=700, y=400, dx=2, dy=5)
    probe.do("scroll", dy=-1)
    assert probe.state()["scroll"] == [240, 480]


def test_a_scroll_is_not_latched_to_what_the_last_one_moved(desk):
    html = """<script>
        const pane = "<div id=pane style='height: 500px; overflow: auto'><div style='height: 900px'></div></div>";
        (onclick = () => (document.body.innerHTML = pane))()</script>"""
    desk.page(html, read="{top: document.querySelector('#pane').scrollTop}", quiet=0)
    for _ in range(3):
        desk.do("scroll", x=300, y=300, dy=1)
        assert desk.state() == {"top": 120}
        desk.do("click")


@pytest.mark.parametrize(("reaction", "top"), [("0", 360), ("e.preventDefault()", 0)])
def test_wheel_events_go_to_what_is_under_the_pointer(desk, reaction, top):
    html = """<div style="height: 200px"></div><div id=map style="height: 2000px"></div><script>
        const seen = [];
        addEventListener("wheel", (e) => (REACT, seen.push([e.target.id, e.deltaY])), {passive: false})
        </script>"""
    desk.page(html.replace("REACT", reaction), read="{seen, top: scrollY}", quiet=0)
    for _ in range(3):
        desk.do("scroll", x=300, y=300, dy=1)
    assert desk.state() == {"seen": [["map", 120]] * 3, "top": top}


def test_a_drag_presses_at_its_start_and_releases_at_its_end(probe):
    probe.do("move", x=700, y=300)
    probe.do("drag", path=[[900, 500]])
    assert (probe.state()["mousedown"][0][:2], probe.state()["mouseup"][0][:2]) == ([700, 300], [900, 500])


def test_html_drag_and_drop(desk):
    desk.page(
        """<div draggable=true style="height: 100px" ondragstart="event.dataTransfer.setData('text', 'card')">card</div>
        <div style="height: 300px" ondragover="return false" id=bin
          ondrop="this.innerText = event.dataTransfer.getData('text')"></div>""",
        read="{dropped: bin.innerText}",
    )
    desk.do("drag", path=[[50, 50], [300, 300]])
    assert desk.state() == {"dropped": "card"}


def test_an_invalid_action_does_nothing_and_says_why(probe):
    state = probe.state()
    observation, reward, terminated, truncated, info = probe.env.step({"type": "type", "text": "abc\0"})
    assert "no key types" in info["error"]
    assert (reward, terminated, truncated, info["fault"]) == (0, False, False, "")
    assert probe.state() == state
    assert np.array_equal(observation["screenshot"], probe.frame)
