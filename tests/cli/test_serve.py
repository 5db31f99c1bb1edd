"""`agentlint serve`, through OpenEnv's own client."""

import base64
import io
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path

import httpx
import psutil
import pytest
from PIL import Image

from tests.manual import python_block

TOKEN = "a-token-for-this-test"
BEARER = {"Authorization": f"Bearer {TOKEN}"}
EXAMPLES = Path(__file__).parents[2] / "examples" / "desktop"


@contextmanager
def serving(home, *arguments, **variables):
    command = [Path(sys.executable).with_name("agentlint"), "serve", "--port", "0", *arguments]
    environment = {"PATH": "/usr/bin:/bin", "HOME": str(home), **variables}
    with subprocess.Popen(command, env=environment, cwd=home, stdout=subprocess.PIPE, text=True) as server:
        try:
            yield server.stdout.readline().rpartition("/")[0], psutil.Process(server.pid)
        finally:
            server.send_signal(signal.SIGINT)
    assert server.returncode == 0


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("home"), "--max-sessions", "3") as (found, _):
        yield found


@pytest.fixture(scope="module")
def connect():
    sys.modules.setdefault("gradio", None)  # The client does not need it, and it takes seconds to import.
    from openenv.core import GenericEnvClient

    return lambda url, **options: GenericEnvClient(url, connect_timeout_s=60, message_timeout_s=200, **options).sync()


def test_sessions_run_at_once_and_apart_up_to_the_limit(address, connect):
    with ExitStack() as stack:
        shells = [stack.enter_context(connect(f"{address}/terminal")) for _ in range(3)]

        def work(number):
            shells[number].reset(seed=0, task="easy/create-file")
            return shells[number].step({"action": f"touch mine{number}; ls mine*"}).observation["output"].strip()

        with ThreadPoolExecutor(3) as pool:
            assert list(pool.map(work, range(3))) == ["mine0", "mine1", "mine2"]
        with connect(f"{address}/research") as fourth, pytest.raises(RuntimeError, match="sessions are in use"):
            fourth.reset()


def test_the_manuals_client_works(address, connect, capsys):
    exec(python_block("environments.md", "GenericEnvClient").replace("http://127.0.0.1:8000", address), {})
    assert capsys.readouterr().out.endswith("\n0.0\n")


def test_a_models_calls_and_last_words_reach_research(address, connect):
    with connect(f"{address}/research") as env:
        first = env.reset(seed=1).observation
        assert [tool["function"]["name"] for tool in first["tools"]] == ["search", "open"]
        found = env.step({"tool": "search", "arguments": {"query": first["instruction"]}})
        assert found.observation["output"].startswith("[") and not found.done
        assert "no tool 'bash'" in env.step({"tool": "bash"}).observation["info"]["error"]
        last = env.step({"finish": "I do not know."})
        assert (last.reward, last.done, last.observation["info"]["score"]["passed"]) == (0, True, False)
        assert env.state()["step_count"] == 3
        with pytest.raises(RuntimeError, match="no episode is running"):
            env.step({"finish": "Again."})


def test_a_checkpoint_of_one_session_starts_another(address, connect):
    with connect(f"{address}/terminal") as one, connect(f"{address}/terminal") as other:
        one.reset()
        one.step({"action": "word=shared"})
        other.reset(checkpoint=one.step({"checkpoint": True}).observation["checkpoint"])
        assert other.step({"action": "echo $word"}).observation["output"].strip() == "shared"


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"task": str(EXAMPLES / "add-item.yaml")}, "offers no task"),
        ({"task": "mail/*"}, "offers no task"),
        ({"task": {"app": {"command": ["true"]}}}, "offers no task"),
        ({"attach": True}, "reset takes"),
        ({"checkpoint": "guessed"}, "no checkpoint"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_client_names_only_what_is_offered(address, connect, given, cause):
    with connect(f"{address}/desktop") as env, pytest.raises(RuntimeError, match=cause):
        env.reset(**given)
    assert httpx.post(f"{address}/desktop/reset", json=given, timeout=60).status_code in (400, 422)


def test_tasks_are_listed_and_browsers_are_turned_away(address, connect):
    listed = httpx.post(f"{address}/terminal/terminal/tasks", json={"split": "train"}, timeout=60).json()["tasks"]
    assert "easy/create-file" in [each["task"] for each in listed]
    assert httpx.get(f"{address}/health", headers={"Host": "site.invalid"}).status_code == 403
    with pytest.raises(ConnectionError, match="403"):
        connect(f"{address}/terminal", headers={"Origin": "http://site.invalid"}).connect()


def test_a_desktop_behind_a_token_is_solved_by_a_reply(tmp_path, connect):
    (tmp_path / "index.html").write_text("<body style='height: 99vh' onclick='localStorage.x = event.x'>")
    lines = "version: 2\napp: {folder: .}\ninstruction: Click.\ngoal: {changes: {x: 640}}"
    (tmp_path / "click.yaml").write_text(lines)
    with serving(tmp_path, "click.yaml", "--env", "desktop", AGENTLINT_SERVE_TOKEN=TOKEN) as (address, server):
        for headers in ({}, {"Authorization": "Bearer wrong"}):
            with pytest.raises(ConnectionError, match="401"):
                connect(f"{address}/desktop", headers=headers).connect()
        env = connect(f"{address}/desktop", headers=BEARER)
        picture = env.reset(task="click").observation["screenshot"]
        assert Image.open(io.BytesIO(base64.b64decode(picture))).size == (1280, 720)
        reply = "Action: click(start_box='(500,500)')\n\nfinished()"
        assert env.step({"reply": reply, "dialect": "ui-tars"}).reward == 1
        started = server.children(recursive=True)
    assert started and not psutil.wait_procs(started, 30)[1]  # It was stopped with the session open.
    env.close()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--host 0.0.0.0", "AGENTLINT_SERVE_TOKEN"),
        ("--env terminal --env-option sandbox=none", "no sandbox"),
        ("mail/star", "need one --env"),
    ],
)
def test_what_would_be_unsafe_does_not_start(project, arguments, cause):
    assert cause in project.run("serve", *arguments.split(), status=2).stderr
