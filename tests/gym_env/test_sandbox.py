import os
import signal
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from agentlint.factory.domain import TaskStates
from agentlint.factory.orchestrator import check_reward
from agentlint.gym_env.desktop.code_reward import CodeReward
from agentlint.gym_env.errors import EnvironmentFault
from agentlint.gym_env.sandboxes import Plan, SandboxLimits
from agentlint.gym_env.sandboxes.bubblewrap import Bubblewrap
from agentlint.gym_env.sandboxes.bwrap import HOME, BwrapCommand, Child
from agentlint.gym_env.sandboxes.program import DiskQuota, SandboxedPython, Watcher, run_in
from agentlint.gym_env.sandboxes.unconfined import Unconfined
from agentlint.plugin.errors import PluginError


def run(script, **options):
    child = Child(BwrapCommand(**options).wrap(["bash", "-c", script]), stdout=subprocess.PIPE)
    output = child.process.stdout.read().decode()
    child.stop()
    return output


def test_it_shows_only_what_it_was_given(tmp_path, monkeypatch):
    monkeypatch.setenv("PLANTED", "secret")
    (tmp_path / "given").write_text("given")
    (tmp_path / "private").write_text("private")
    script = f'cat /data {tmp_path}/private; echo "$PLANTED"; ls -A ~; id -u'
    assert run(script, readable={"/data": tmp_path / "given"}) == "given\n1000\n"


def test_it_writes_only_where_it_may(tmp_path):
    script = "for folder in / /usr /in /out; do touch $folder/made && echo $folder; done"
    assert run(script, readable={"/in": tmp_path}, writable={"/out": tmp_path}) == "/out\n"


def test_it_has_no_network():
    with socket.create_server(("127.0.0.1", 0)) as server:
        script = f"echo >/dev/tcp/127.0.0.1/{server.getsockname()[1]} && echo reached || echo refused"
        assert run(script) == "refused\n"
        assert run(script, joined=True) == "reached\n"


def test_a_child_outlasts_the_thread_that_started_it():
    def start():
        child = Child(BwrapCommand().wrap(["sh", "-c", "echo up; cat"]), stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        child.process.stdout.readline()
        return child

    with ThreadPoolExecutor(1) as pool:
        child = pool.submit(start).result()
    assert child.process.communicate(b"still here")[0] == b"still here"
    child.stop()


def run_boxed(sandbox, folder, *command):
    plan = Plan(HOME, {HOME: folder, "/tmp": folder}, limits=SandboxLimits(memory_mb=50))
    return run_in(sandbox, plan, DiskQuota(folder, 10), command, "", {}, 30)


def test_a_python_built_without_the_newer_system_calls_will_do(tmp_path, monkeypatch):
    monkeypatch.delattr(os, "memfd_create", raising=False)
    monkeypatch.delattr(signal, "pidfd_send_signal", raising=False)
    assert run_boxed(Bubblewrap(), tmp_path, "id", "-un").stdout == "user\n"
    greedy = run_boxed(Bubblewrap(), tmp_path, "python3", "-c", "import time; x = b'x' * 10**8; time.sleep(60)")
    assert (greedy.timed_out, greedy.problem.startswith("more than 50 MB")) == (False, True)


def test_a_sandbox_that_fails_to_police_is_reported_and_the_quota_still_holds(tmp_path):
    killed = threading.Event()

    def police():
        raise PluginError("it is broken")

    quota = DiskQuota(tmp_path, 0)
    quota.is_exceeded = True
    box = SimpleNamespace(police=police, kill=killed.set, close=lambda: None)
    with Watcher(box, quota) as watcher:
        assert killed.wait(10)
    with pytest.raises(PluginError, match="it is broken"):
        watcher.take_notes()


LOOK = "import os\ndef main(paths):\n    print(1, flush=True)\n    return [*map(os.path.exists, paths['paths'])]"


@pytest.mark.parametrize("bare", [False, True])
def test_python_gets_its_request_and_a_bare_one_sees_no_settings(tmp_path, bare):
    ran = SandboxedPython(LOOK, bare).run(
        Bubblewrap(), {"paths": ["/etc/passwd", "/etc/os-release", str(tmp_path)]}, 30
    )
    assert (ran.answer, ran.process.stderr) == ([not bare, not bare, False], "1\n")


def test_a_reward_runs_in_the_sandbox_that_is_chosen(tmp_path):
    reward = CodeReward(f"import os\ndef reward(initial, final):\n    return os.path.exists({str(tmp_path)!r})")
    assert [reward.scores([({}, {})], sandbox) for sandbox in (None, Bubblewrap(), Unconfined())] == [[0], [0], [1]]


def test_python_that_cannot_start_is_a_fault():
    with pytest.raises(EnvironmentFault, match=r"(?s)did not start.*SyntaxError"):
        SandboxedPython("(").run(Bubblewrap(), {}, 30)


def test_near_misses_are_scored_in_the_sandbox_that_is_chosen():
    plans = []

    class Noting(Bubblewrap):
        def open(self, plan):
            plans.append(plan)
            return super().open(plan)

    source = "def reward(initial, final):\n    return float(final == {'done': True})"
    assert check_reward(source, TaskStates({}, {"done": True}, None, 0), [], Noting()) == []
    assert [(plan.network, plan.readable) for plan in plans] == [(False, {})]
