import string
from pathlib import Path

import numpy as np
import pytest

from agentlint.gym_env.desktop.apps import NativeApp, WebApp
from agentlint.gym_env.desktop.script import click, press, write
from agentlint.gym_env.desktop.state import Goal
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.errors import EnvironmentFault, SetupError

FUNCTION_KEYS = [f"f{number}" for number in range(1, 13)]
SHORTCUTS = [
    *(f"{held}+{key}" for held in ("ctrl", "ctrl+shift", "alt") for key in [*string.ascii_lowercase, *"=-0", "tab"]),
    *FUNCTION_KEYS,
    *("alt+f4", "ctrl+f4", "alt+home", "shift+esc", "ctrl+shift+delete", "ctrl+alt+backspace", "shift+f10", "apps"),
]
WAYS_OUT = ["ctrl+w", "ctrl+t", "ctrl+n", "ctrl+=", "ctrl+f", "ctrl+shift+w", "ctrl+shift+q", "f11", "f12", "f7"]


@pytest.mark.parametrize("script", ["", "document.body.onkeydown = (event) => event.stopPropagation()"])
def test_no_shortcut_leaves_the_app(desk, script):
    desk.page(f"<body style='background: teal; user-select: none'><script>{script}</script>", quiet=0)
    first = desk.frame
    for keys in WAYS_OUT if script else SHORTCUTS:
        desk.do("key", keys=keys)
    desk.do("click", x=300, y=300, button="right")
    desk.do("scroll", dy=-3, modifiers="ctrl")
    desk.do("wait", seconds=0.5)
    assert np.array_equal(desk.frame, first)


@pytest.mark.parametrize(
    "opener", ["<select><option>a<option>b</select>", "<button onclick='alert(1)'>go</button>"], ids=["list", "dialog"]
)
def test_no_shortcut_leaves_the_app_while_the_browser_has_the_keyboard(desk, opener):
    desk.page(opener, read="{zoom: devicePixelRatio, width: innerWidth}")
    first = desk.frame
    desk.do("click", x=10, y=10)
    for keys in WAYS_OUT:
        desk.env.step({"type": "key", "keys": keys})
    desk.do("wait", seconds=0.5)
    desk.do("key", keys="esc")
    assert desk.state() == {"zoom": 1, "width": 1280}
    assert np.array_equal(desk.frame[:, 100:], first[:, 100:])


def test_tab_cannot_take_the_keyboard_out_of_the_page(desk):
    desk.page("<button>only</button><script>keys = 0; onkeydown = () => void keys++</script>", read="{keys}", quiet=0)
    for tab in ("tab", "tab", "tab", "shift+tab", "shift+tab", "shift+tab"):
        desk.do("key", keys=tab)
        before = desk.state()["keys"]
        desk.do("key", keys="ctrl+w")
        assert desk.state()["keys"] == before + 2


def test_a_mock_app_keeps_no_focus_undo_or_unfinished_request(desk):
    def look():
        desk.open("mail/star")
        for keys in ("ctrl+z", "ctrl+z", "tab", "ctrl+v", "tab"):
            desk.do("key", keys=keys)
        desk.do("wait", seconds=0.2)
        return desk.frame, desk.env.app_state.go()

    desk.page("")
    first_frame, first_state = look()
    desk.run("mail/send", [click("Search mail"), write("a"), press("ctrl+a"), press("ctrl+c"), click("Compose")])
    desk.open("mail/star")
    for action in ({"type": "click", "x": 80, "y": 85}, write("bea@example.com")):
        desk.env.step(action)
    desk.env.settle_timeout = 0
    desk.env.step(press("ctrl+enter"))
    desk.env.settle_timeout = 30
    frame, state = look()
    assert state == first_state
    assert np.array_equal(frame, first_frame)


def test_links_stay_in_the_app_and_in_one_tab(desk, web_server):
    with web_server() as (port, requests):
        links = [f"http://localhost:{port}/", "file:///etc/passwd", "chrome://version", "other.html"]
        html = "".join(
            f"<a href='{link}' target=_blank style='display: block; height: 50px'>link</a>" for link in links
        )
        desk.page(html + "<input type=file>", read="{path: location.pathname}", files={"other.html": "other"})
        for y in (10, 60, 110, 210):
            desk.do("click", x=10, y=y)
            assert desk.state() == {"path": "/"}
        desk.do("click", x=10, y=160)
        assert desk.state() == {"path": "/other.html"}
    assert not requests


def test_only_the_named_port_is_reached_and_only_for_its_task(desk, web_server):
    with web_server() as (port, _), web_server() as (other_port, other_requests):
        reach = "await fetch('http://localhost:{}/', {{mode: 'no-cors'}}).then(() => true, () => false)".format
        read = f"(async () => ({{...await (await fetch('/state')).json(), other: {reach(other_port)}}}))()"
        desk.open(Task("Click.", WebApp(port=port, read=read), reward=Goal({"count": 1})))
        desk.do("click", x=300, y=300)
        assert desk.state() == {"count": 1, "other": False}
        assert desk.do("done") == 1
        desk.page("", read=f"(async () => ({{earlier: {reach(port)}}}))()")
        assert desk.state() == {"earlier": False}
    assert not other_requests
    with pytest.raises(SetupError, match=f"nothing answers on localhost:{port}"):
        desk.open(Task("Click.", WebApp(port=port)))


def test_a_folder_serves_nothing_hidden_or_outside(desk, tmp_path):
    (tmp_path / "secret.txt").write_text("secret")
    paths = ["open.txt", ".env", "link.txt", "inner/", "%2e%2e/secret.txt"]
    read = f"Promise.all({paths}.map((path) => fetch(path).then((r) => r.ok))).then((ok) => ({{ok}}))"
    folder = desk.page("", read=read, files={"open.txt": "", ".env": "KEY=1"})
    (folder / "link.txt").symlink_to(tmp_path / "secret.txt")
    (folder / "inner").mkdir()
    assert desk.state() == {"ok": [True, False, False, False, False]}


def test_a_native_program_sees_no_files_of_ours_and_needs_the_cookie(desk, tmp_path):
    script = f"""ls -d {tmp_path} {Path(__file__).parent} /etc/shadow /run/proc /usr >seen 2>/dev/null
        ln -s /tmp/.Xauthority link
        XAUTHORITY=/dev/null mousepad --disable-server 2>refused
        exec mousepad --disable-server"""
    desk.open(Task("Look.", NativeApp(["sh", "-c", script])))
    files = desk.state()["files"]
    assert files.pop("seen") == "/usr\n"
    assert "Authorization required" in files.pop("refused")
    assert files == {"link": "a link to /tmp/.Xauthority"}  # It is not followed.


def test_a_program_that_opens_no_window_is_a_fault(desk):
    with pytest.raises(EnvironmentFault, match="without opening a window: oops"):
        desk.open(Task("Look.", NativeApp(["sh", "-c", "echo oops"])))


def test_nothing_is_left_from_the_last_episode(desk):
    html = """<textarea id=box autofocus></textarea><script>
        let buttons;
        onmousemove = (event) => (buttons = event.buttons);
        onbeforeunload = () => true;
        onpagehide = () => (localStorage.late = sessionStorage.late = 1);
        onclick = () => {
            localStorage.a = sessionStorage.a = name = 1;
            document.cookie = "a=1";
            indexedDB.open("a");
            history.pushState(null, "", "?moved");
        };</script>"""
    read = """indexedDB.databases().then((databases) => ({
        stored: [localStorage.length, sessionStorage.length, databases.length, document.cookie, name],
        history: history.length, text: box.value, buttons }))"""

    def look():
        desk.do("key", keys="ctrl+v")
        desk.do("key", keys="a")
        desk.do("move", x=500, y=500)
        return desk.state()

    desk.page(html, read=read)
    task, first_frame, fresh = desk.env.task, desk.frame, look()
    assert fresh == {"stored": [0, 0, 0, "", ""], "history": 1, "text": "a", "buttons": 0}
    for keys in ("ctrl+a", "ctrl+c", "capslock"):
        desk.do("key", keys=keys)
    desk.do("click", x=20, y=10)
    desk.do("mouse_down", x=300, y=300)
    assert desk.state()["stored"] == [1, 1, 1, "a=1", "1"]
    desk.open(task)
    assert np.array_equal(desk.frame, first_frame)
    assert look() == fresh


def test_a_seed_gives_the_same_pixels_whatever_came_before(desk):
    first = desk.open("mail/reply", seed=3)
    desk.env.action_space.seed(0)
    for name in ("mail/send", "editor/append-line", "spreadsheet/sort"):
        desk.open(name)
        for _ in range(2 if name.startswith("editor") else 12):
            if (action := desk.env.action_space.sample())["type"] not in ("done", "give_up"):
                desk.env.step(action)
        again = desk.open("mail/reply", seed=3)
        assert again["instruction"] == first["instruction"]
        assert np.array_equal(again["screenshot"], first["screenshot"])
