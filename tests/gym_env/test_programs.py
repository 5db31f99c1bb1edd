"""Installed programs: starting them, their files and settings, and several on one screen."""

import hashlib
import platform
import subprocess
import sys
from random import Random

import psutil
import pytest
from gymnasium.utils.seeding import np_random

from agentlint.gym_env.desktop.apps import NativeApp, WebApp, Workspace
from agentlint.gym_env.desktop.draws import Forecast, draw
from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.programs import packages
from agentlint.gym_env.desktop.programs.home import as_bytes
from agentlint.gym_env.desktop.programs.known import RECIPES, Recipe
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.task_file import load_task_file
from agentlint.gym_env.desktop.worker import activity
from agentlint.gym_env.errors import EnvironmentFault, SetupError, TaskError
from tests.waiting import eventually

EDITOR = ["mousepad", "--disable-server"]


def task_file(folder, text):
    (folder / "task.yaml").write_text(f"version: 1\ninstruction: Try it.\n{text}")
    return folder / "task.yaml"


def test_a_task_file_brings_binary_files_dotfiles_and_steps(desk, tmp_path):
    (tmp_path / "home").mkdir()
    (tmp_path / "home" / "logo.bin").write_bytes(bytes(range(256)))
    (tmp_path / "home" / ".plan").write_text("one\n")
    (tmp_path / "home" / "link").symlink_to(tmp_path / "task.yaml")
    text = """
app:
  command: [mousepad, --disable-server, .plan]
  home: home
  profile: {.greeting: two}
  setup: [{run: cat .greeting >> .plan}, {press: ctrl+end}]
  before_scoring: [{press: ctrl+s}, {run: wc -w < .plan > words}]
goal: {changes: {files: {.plan: "one\\ntwo three", words: 3}}}
solution: [{write: " three"}]
"""
    desk.open(task_file(tmp_path, text))
    files = dict(desk.env.app_state.initial["files"])
    assert as_bytes(files.pop("logo.bin")) == bytes(range(256))
    assert files == {".plan": "one\ntwo", "words": "2\n"}
    assert desk.solve() == 1


def test_a_programs_settings_are_scored_where_watched(desk):
    desk.open(Task("Hide the menu.", NativeApp(EDITOR, watch=[".config/glib-2.0/*"])))
    desk.do("key", keys="ctrl+m")
    [settings] = desk.state()["files"].values()
    assert "menubar-visible=false" in settings


def test_an_error_screen_is_a_fault_and_not_an_episode(desk):
    with pytest.raises(EnvironmentFault, match="did not start: it shows"):
        desk.open(Task("Look.", NativeApp(["localc", "missing.xlsx"])))


def test_a_failed_setup_is_the_tasks_mistake(desk):
    with pytest.raises(TaskError, match="status 3: oops"):
        desk.open(Task("Look.", NativeApp(EDITOR, setup=[["sh", "-c", "echo oops; exit 3"]])))


def test_a_missing_package_gives_its_command(desk):
    with pytest.raises(SetupError, match=r"sudo apt-get install no-such-suite no-such-theme$"):
        desk.open(Task("Look.", NativeApp(["no-such-program"], "no-such-suite no-such-theme")))


def test_the_clipboard_joins_a_program_and_a_web_app(desk, tmp_path):
    (tmp_path / "site").mkdir()
    (tmp_path / "site" / "index.html").write_text("<meta charset=utf-8><textarea id=box autofocus></textarea>")
    text = """
app:
  - {command: [mousepad, --disable-server, a.txt]}
  - {folder: site, read: "{text: box.value}"}
state: {files: {a.txt: 안녕}}
goal: {changes: {page.text: 안녕!, files.a.txt: 안녕!}}
solution: [{press: ctrl+a}, {press: ctrl+c}, {press: alt+tab}, {press: ctrl+v}, {write: "!"}, {press: ctrl+a},
  {press: ctrl+c}, {type: click, x: 100, y: 706}, {press: ctrl+a}, {press: ctrl+v}, {press: ctrl+s}]
"""
    desk.open(task_file(tmp_path, text))
    assert desk.solve() == 1


def test_a_program_cannot_reach_the_web_app_beside_it(desk, web_server):
    with web_server("<p>Hello") as (port, requests):
        script = f"(echo 'GET /add' >/dev/tcp/127.0.0.1/{port}) 2>refused; exec {' '.join(EDITOR)}"
        desk.open(Task("Look.", Workspace([WebApp(port=port), NativeApp(["bash", "-c", script])])))
        assert "Connection refused" in desk.state()["files"]["refused"]
    assert "/" in requests and "/add" not in requests


@pytest.fixture
def two_editors(desk):
    apps = Workspace([NativeApp([*EDITOR, name]) for name in ("from.txt", "to.txt")])
    desk.open(Task("Copy.", apps, {"files": {"from.txt": "<안녕>", "to.txt": "one two"}}))


def test_a_click_focuses_its_window_and_does_not_wait_for_the_window_manager(desk, two_editors):
    desk.do("click", x=640, y=8, count=2)  # The front window shrinks.
    desk.do("click", x=1250, y=660)
    [openbox] = [process for process in desk.processes() if process.name() == "openbox"]
    openbox.suspend()
    try:
        desk.do("click", x=600, y=60)
        desk.do("type", text=" three")
    finally:
        openbox.resume()
    desk.do("key", keys="ctrl+s")
    assert desk.state()["files"] == {"from.txt": "<안녕>", "to.txt": "one two three"}


@pytest.mark.skipif(platform.machine() != "x86_64", reason="only there can a timer be seen")
def test_a_sleeping_programs_timer_is_seen(monkeypatch):
    with subprocess.Popen([sys.executable, "-Sc", "import select; select.poll().poll(600_000)"]) as sleeper:
        monkeypatch.setattr(activity, "_processes", lambda: [sleeper.pid])
        try:
            eventually(lambda: list(activity.poll_timeouts()) == [600])
        finally:
            sleeper.kill()


def test_what_was_copied_outlives_its_program(desk, two_editors):
    for keys in ("ctrl+a", "ctrl+c", "ctrl+q", "ctrl+a", "ctrl+v", "ctrl+s"):
        desk.do("key", keys=keys)
    assert len([process for process in desk.processes() if process.name() == "mousepad"]) == 1
    assert desk.state()["files"]["to.txt"] == "<안녕>"


def test_a_cache_is_kept_from_the_first_start_without_what_the_agent_did_to_it(desk, monkeypatch):
    monkeypatch.setitem(RECIPES, "dash", Recipe(pace=8, caches=("home/cache",)))
    task = Task("Edit.", NativeApp(["dash", "-c", f"echo start >>cache; exec {' '.join(EDITOR)} cache"]))
    desk.open(task)
    desk.do("type", text="agent ")
    desk.do("key", keys="ctrl+s")
    assert desk.state()["files"] == {"cache": "agent start\n"}
    desk.open(task)
    assert desk.state()["files"] == {"cache": "start\nstart\n"}


def editors():
    named = {each.pid for each in psutil.process_iter(["name"]) if each.info["name"] == "mousepad"}
    return named & {child.pid for child in psutil.Process().children(recursive=True)}


def test_the_next_episode_is_started_ahead_and_has_nothing_of_the_last(patient):
    others = editors()
    with DesktopEnv("editor/append-line", **patient) as env:
        env.reset(seed=0)
        for action in ({"type": "type", "text": "left"}, *({"type": "key", "keys": f"ctrl+{key}"} for key in "acs")):
            env.step(action)
        eventually(lambda: len(editors() - others) == 2)
        started_ahead = editors() - others
        env.reset()
        [in_use] = [child for child in psutil.Process(env.pid).children(recursive=True) if child.name() == "mousepad"]
        assert in_use.pid in started_ahead
        for keys in ("ctrl+v", "ctrl+s"):
            env.step({"type": "key", "keys": keys})
        assert env.app_state.current() == env.task.state
        env.reset(seed=5)  # Not what was guessed.
        assert env.app_state.current() == env.task.state
    eventually(lambda: editors() <= others)


@pytest.mark.parametrize(
    ("seeds", "guessed"), [([0, None, None], 2), ([1, 2, 3, 4], 2), ([7, 7, 7], 1), ([5, 90, 2, 61, 8], 0)]
)
def test_ordinary_loops_are_foreseen_and_others_are_given_up_on(seeds, guessed):
    forecast, generator, guess, right = Forecast(), None, None, 0
    templates = {"a": print, "b": print}
    for seed in seeds:
        generator = generator if seed is None else np_random(seed)[0]
        right += forecast.note(seed, draw(generator, templates)) is guess
        guess = forecast.guess(generator, templates)
    assert (right, bool(guess)) == (guessed, bool(guessed))


@pytest.mark.parametrize(
    ("app", "cause"),
    [
        ("{command: [a], home: ..}", "must be inside"),
        ("{command: [a], profile: {../x: y}}", "inside the home folder"),
        ("{command: [a], setup: [{click: Save}]}", "no page to search"),
        ("{command: [a], window: (}", "not a regular expression"),
        ("[mail, chat, {command: [a]}]", "at most one"),
    ],
)
def test_mistakes_show_when_the_file_is_read(tmp_path, app, cause):
    with pytest.raises(TaskError, match=f"line 3.*{cause}"):
        load_task_file(task_file(tmp_path, f"app: {app}\ngoal: {{changes: {{files.a: b}}}}"))(Random(0))


def test_a_program_gets_only_the_system_files_that_debian_shipped(tmp_path, monkeypatch):
    etc = tmp_path / "etc"
    names = ["app/a", "app/b", "library/kept", "library/edited", "library/added", "other/a"]
    for name in names:
        (etc / name).parent.mkdir(parents=True, exist_ok=True)
        (etc / name).write_text("password" if name == "library/edited" else "default")
    checksum = hashlib.md5(b"default").hexdigest()
    shipped = {"app": names[:2], "library": names[2:4], "other": names[5:]}
    paragraphs = [
        f"Package: {package}\nStatus: install ok installed\nDepends: library (>= 1)\nConffiles:"
        + "".join(f"\n {etc / name} {checksum}" for name in files)
        for package, files in shipped.items()
    ]
    (tmp_path / "status").write_text("\n\n".join(paragraphs))
    monkeypatch.setattr(packages, "STATUS", tmp_path / "status")
    monkeypatch.setattr(packages, "ETC", etc)
    assert packages.system_files([], ["app"]) == [str(etc / "app"), str(etc / "library/kept")]
