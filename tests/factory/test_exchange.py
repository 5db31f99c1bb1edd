"""Export to Harbor, and import from CUA-Gym."""

import json
import threading
from contextlib import contextmanager
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from random import Random

import pytest

from agentlint.factory.exchange.cua_gym import import_bundle, import_bundles
from agentlint.factory.exchange.harbor import export_tasks
from agentlint.factory.rollouts import play
from agentlint.gym_env.desktop.script import click
from agentlint.gym_env.desktop.task_set import select
from agentlint.gym_env.errors import TaskError

CONFIG = {
    "id": "task/1",
    "instruction": "Finish it.",
    "app_type": "os",
    "config": [
        {"type": "download", "parameters": {"files": [{"url": "./initial_setup.py", "path": "/home/user/s.py"}]}},
        {"type": "execute", "parameters": {"command": "python3 /home/user/s.py"}},
    ],
    "evaluator": {"type": "python", "url": "./reward.py"},
}
ON_FILES = {
    "initial_setup.py": """
import os, subprocess, time
open("/home/user/note.txt", "w").write("draft")
subprocess.Popen(["some-editor", "/home/user/note.txt"], env={**os.environ, "DISPLAY": ":0"})
time.sleep(1000)
""",
    "golden_patch.py": 'open("/home/user/note.txt", "w").write("final")',
    "reward.py": 'print("REWARD:", float(open("/home/user/note.txt").read() == "final"))',
}
ON_THE_HUB = {
    "initial_setup.py": """
import requests
open("/tmp/task_web_sid", "w").write("abc")
state = {"done": False, "a": "{{b}}"}
reply = requests.post("__CUA_GYM_TODO_URL__/post?sid=abc", json={"action": "set", "state": state})
assert reply.status_code == 200
""",
    "reward.py": """
import json, urllib.request
with urllib.request.urlopen("__CUA_GYM_TODO_URL__/go?sid=" + open("/tmp/task_web_sid").read(), timeout=9) as reply:
    print("REWARD:", float(json.load(reply)["current_state"]["done"]))
""",
}


class Hub(BaseHTTPRequestHandler):
    PAGE = """<button onclick="fetch('/post' + location.search, {method: 'POST',
        body: JSON.stringify({action: 'set_current', state: {done: true}})})">Finish</button>"""

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        session = self.server.sessions.setdefault(self.path.partition("?")[2], {"initial_state": body["state"]})
        session["current_state"] = body["state"]
        self.do_GET()

    def do_GET(self):
        route, _, sid = self.path.partition("?")
        text = json.dumps(self.server.sessions.get(sid, {})) if route == "/go" else self.PAGE
        self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: text/html\r\n\r\n{text}".encode())


@contextmanager
def running(server):
    with server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server.server_port
        server.shutdown()


def bundle(tmp_path, files):
    (folder := tmp_path / "bundle").mkdir()
    for name, text in ({"task.json": json.dumps(CONFIG)} | files).items():
        (folder / name).write_text(text)
    return folder


def test_desktop_tasks_are_not_exported(tmp_path):
    with pytest.raises(TaskError, match="could edit what is scored"):
        export_tasks(["board/move"], tmp_path)
    report = export_tasks([str(Path(__file__).parents[2] / "examples/desktop/add-item.yaml")], tmp_path)
    assert "could edit what is scored" in report.skipped["add-item"]
    assert not list(tmp_path.iterdir())


def test_an_export_keeps_what_is_there_and_a_dry_run_writes_nothing(tmp_path):
    sources, folder = ["easy/copy-file"], tmp_path / "easy-copy-file"
    assert export_tasks(sources, tmp_path, dry_run=True).written == [str(folder)] and not folder.exists()
    assert export_tasks(sources, tmp_path).written == [str(folder)]
    assert export_tasks(sources, tmp_path).already_there == [str(folder)]


def test_a_bundle_on_files_becomes_a_terminal_task(tmp_path):
    imported = import_bundle(bundle(tmp_path, ON_FILES), tmp_path / "out", {})
    assert (imported.problem, imported.path.name, imported.is_golden_checked) == ("", "task-1", True)
    assert [path.name for path in (imported.path / "environment/workspace").iterdir()] == ["note.txt"]
    assert (play("Terminal-v0", imported.path, is_idle=True).reward, play("Terminal-v0", imported.path).reward) == (
        0,
        1,
    )


def test_a_dry_run_checks_every_bundle_below_a_folder_and_keeps_nothing(tmp_path):
    bundle(tmp_path, ON_FILES)
    [imported] = import_bundles([tmp_path], tmp_path / "out", {}, dry_run=True)
    assert (imported.path, (tmp_path / "out").exists()) == (tmp_path / "out/task-1", False)


def test_a_bundle_on_the_hub_becomes_a_desktop_task(tmp_path):
    folder, server = bundle(tmp_path, ON_THE_HUB), ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    server.sessions = {}
    assert "--hub todo=PORT" in import_bundle(folder, tmp_path / "out", {}).problem
    with running(server) as port:
        [template] = select(import_bundle(folder, tmp_path / "out", {"todo": port}).path).values()
        task = replace(template(Random(0)), solution=[click("Finish")])
        assert (play("Desktop-v0", task).reward, play("Desktop-v0", task, is_idle=True).reward) == (1, 0)
    assert [session["initial_state"]["a"] for session in server.sessions.values()] == ["{{b}}", "{{b}}"]


@pytest.mark.parametrize(
    ("files", "cause"),
    [
        ({"task.json": "{\n,"}, "task.json: line 2"),
        ({"task.json": "{}"}, "instruction is missing"),
        ({"reward.py": "print('REWARD: 1.0')"}, "gives 1 before anything is done"),
        ({"golden_patch.py": "pass"}, "gives 0 after golden_patch.py"),
        ({"initial_setup.py": "import not_installed"}, "No module named 'not_installed'"),
        ({"reward.py": "import not_installed"}, "No module named 'not_installed'"),
        ({"reward.py": "from reward_judge import call_llm_judge"}, "asks a model"),
    ],
)
def test_a_bundle_that_would_not_work_is_refused_with_the_cause(tmp_path, files, cause):
    assert cause in import_bundle(bundle(tmp_path, ON_FILES | files), tmp_path / "out", {}).problem
    assert not (tmp_path / "out").exists()
