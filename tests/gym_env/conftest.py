import base64
import hashlib
import json
import subprocess
import sys
import threading
import time
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from random import Random

import psutil
import pytest

from agentlint.gym_env.desktop.apps import WebApp
from agentlint.gym_env.desktop.env import DesktopEnv
from agentlint.gym_env.desktop.task import Task
from agentlint.gym_env.desktop.task_set import select

# Generous, so that a loaded machine is not taken for a frozen desktop.
PATIENT = {"timeout": 120, "settle_timeout": 30}


class Driver:
    """A real desktop, with short ways to say what the tests say often."""

    def __init__(self, env, folders):
        self.env, self._folders = env, folders
        self.frame = self.info = None

    def open(self, task, seed=0):
        observation, self.info = self.env.reset(seed=seed, options={"task": task})
        self.frame = observation["screenshot"]
        return observation

    def page(self, html, read="{}", files=None, **options):
        folder = self._folders.mktemp("site")
        head = "<!doctype html><meta charset=utf-8><body style='margin: 0'>"
        for name, text in {"index.html": head + html, **(files or {})}.items():
            (folder / name).write_text(text)
        self.open(Task("Try it.", WebApp(folder, read=read, **options)))
        return folder

    def do(self, kind, **fields):
        observation, reward, _, truncated, self.info = self.env.step({"type": kind, **fields})
        self.frame = observation["screenshot"]
        assert not truncated and not self.info["error"], self.info
        return reward

    def state(self):
        return self.env.app_state.current()

    def run(self, name, script, seed=0):
        """Play `script` in a built-in task's app, and give what changed as {path: new value}."""
        task = select(name)[name](Random(seed))
        self.open(Task("Try it.", task.app, task.state, solution=script))
        self.solve()
        return {path: change["new"] for path, change in self.env.app_state.go()["state_diff"].items()}

    def solve(self, before_done=()):
        """Play the task's solution, and give the reward."""
        for action in self.env.solution():
            for step in [*before_done, action] if action["type"] == "done" else [action]:
                observation, reward, terminated, truncated, self.info = self.env.step(step)
                self.frame = observation["screenshot"]
                assert self.info["settled"] and not (truncated or self.info["error"]), (step, self.info)
                if terminated:
                    return reward
                assert reward == 0
        raise AssertionError("the episode did not end")

    def processes(self, word=""):
        below = psutil.Process(self.env.pid).children(recursive=True)
        found = []
        for process in below:
            with suppress(psutil.NoSuchProcess):
                if process.name() != "bwrap" and word in " ".join(process.cmdline()):
                    found.append(process)
        return found


class AppHandler(BaseHTTPRequestHandler):
    """A small real web app: it counts clicks, and has a slow script and a slow WebSocket."""

    def do_GET(self):
        self.server.requests.append(self.path)
        if self.path == "/socket":
            self.answer_one_message()
        elif self.path == "/slow.js":
            time.sleep(0.3)
            self.reply("text/javascript", "finish()")
        elif self.path == "/state":
            self.reply("application/json", json.dumps({"count": self.server.requests.count("/add")}))
        else:
            self.reply("text/html", self.server.page)

    def reply(self, kind, text):
        self.wfile.write(f"HTTP/1.0 200 OK\r\nContent-Type: {kind}\r\n\r\n{text}".encode())

    def answer_one_message(self):
        key = self.headers["Sec-WebSocket-Key"] + "258EAFA5-E914-47DA-95CA-C5AB0DC85B11"  # RFC 6455
        accept = base64.b64encode(hashlib.sha1(key.encode()).digest())
        headers = b"Upgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: " + accept
        self.wfile.write(b"HTTP/1.1 101 Switching\r\n" + headers + b"\r\n\r\n")
        self.rfile.read(7)
        time.sleep(0.15)
        self.wfile.write(b"\x81\x02ok")


@pytest.fixture
def web_server():
    @contextmanager
    def serve(page="<script>onclick = () => fetch('/add')</script>"):
        with ThreadingHTTPServer(("127.0.0.1", 0), AppHandler) as server:
            server.page, server.requests = page, []
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            yield server.server_port, server.requests
            server.shutdown()

    return serve


@pytest.fixture(scope="session")
def shared_env():
    with DesktopEnv(**PATIENT, spare=False) as env:
        yield env


@pytest.fixture
def desk(shared_env, tmp_path_factory):
    shared_env.timeout, shared_env.settle_timeout = PATIENT.values()
    return Driver(shared_env, tmp_path_factory)


@pytest.fixture
def patient():
    return dict(PATIENT)


@pytest.fixture
def python(tmp_path):
    """Runs code in a new interpreter with a scratch home and no display."""

    def run(*arguments):
        environment = {"PATH": "/usr/bin:/bin", "HOME": str(tmp_path)}
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600)

    return run
