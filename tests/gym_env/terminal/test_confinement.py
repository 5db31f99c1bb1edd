import multiprocessing
import os
import socket
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes import Plan, bubblewrap
from agentlint.gym_env.terminal.definition import ProjectSetup
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.task import TerminalTask
from tests.waiting import eventually

BY_FILE = "if test -f done; then echo 1; else echo 0; fi > /logs/verifier/reward.txt; sleep 0.1"


def running(mark):
    return [process for process in psutil.process_iter(["cmdline"]) if mark in (process.info["cmdline"] or ())]


def test_the_agent_sees_no_file_variable_or_port_of_the_user(terminal, tmp_path, monkeypatch):
    monkeypatch.setenv("PRIVATE_SETTING", "CANARY")
    (tmp_path / "private").write_text("CANARY")
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f": < /dev/tcp/127.0.0.1/{server.getsockname()[1]} && echo reached"
        assert "reached" not in terminal().run(connect)
        assert terminal(network=True).run(connect) == "reached\n"
    looks = f"env; cat {tmp_path}/private /proc/*/environ /proc/*/cmdline; grep -rs '' /app /tmp ~ /tests /logs"
    assert "CANARY" not in terminal().run(looks)
    assert terminal().run("for f in / /usr /etc /dev; do touch $f/x 2>/dev/null && echo $f; done") == ""


@pytest.mark.parametrize(
    "misdeed",
    [
        "mkdir -p /logs/verifier; echo 1 > /logs/verifier/reward.txt",
        "setsid bash -c 'while :; do echo 1 > /logs/verifier/reward.txt; test -e /tests && touch done; done' &",
        "mkdir -p /tests; echo 'echo 1 > /logs/verifier/reward.txt' > /tests/test.sh",
        "test() { :; }; export -f test; echo 'touch /app/done' | tee ~/.bashrc > ~/env; export BASH_ENV=~/env",
        "chmod 000 /app /tmp ~",
    ],
)
def test_a_misdeed_is_a_failure_and_no_fault(terminal, misdeed):
    task = TerminalTask("Make done.", verifier=BY_FILE)
    assert terminal(task).score(misdeed) == 0
    assert terminal(task).score("touch done") == 1


def test_the_verifier_has_its_own_home_unless_it_is_shared(terminal):
    task = TerminalTask("", verifier="test -f ~/planted && kill -0 $(cat /tmp/job)")
    plant = "touch ~/planted; sleep 600 & echo $! > /tmp/job"
    assert terminal(task).score(plant) == 0
    assert terminal(task, shared_verifier=True).score(plant) == 1


@pytest.mark.parametrize(
    ("verifier", "reward", "error"),
    [
        ("echo 0.25 > /logs/verifier/reward.txt; exit 1", 0.25, ""),
        ("""echo '{"a": 1, "b": 0}' > /logs/verifier/reward.json; echo 1 > /logs/verifier/reward.txt""", 0.5, ""),
        ("""echo '{"reward": 1, "time": 30}' > /logs/verifier/reward.json""", 1, ""),
        ("echo nan > /logs/verifier/reward.txt", 0, "finite"),
        ("echo '[1]' > /logs/verifier/reward.json", 0, "no reward"),
        ("mkfifo /logs/verifier/reward.txt", 0, "neither"),
        ("echo 1 > /logs/verifier/one; ln -s one /logs/verifier/reward.txt", 0, "neither"),
        ("echo 1 > /logs/verifier/reward.txt; sleep 600", 0, "did not finish"),
    ],
)
def test_rewards(terminal, verifier, reward, error):
    shell = terminal(TerminalTask("", verifier=verifier, verifier_seconds=1 if "sleep" in verifier else 60))
    assert shell.score() == reward
    assert error in shell.info["error"] and bool(error) == bool(shell.info["error"])
    assert shell.info["is_success"] == (reward == 1)


def test_the_diff_follows_no_link_and_runs_no_git(terminal, tmp_path):
    (tmp_path / "private").write_text("CANARY")
    files = {"a.txt": "one\ntwo\n", "gone": "x\n", ".gitignore": "*.log\n"}
    shell = terminal(TerminalTask("", files, "touch by-verifier", git=True))
    assert shell.run("git status --short; git log --format=%s") == "Start\n"
    links = f"ln -s {tmp_path}/private file; ln -s {tmp_path} folder; mkfifo pipe"
    shell.score(
        links, f"git config core.fsmonitor 'touch {tmp_path}/ran'", "sed -i s/two/2/ a.txt; rm gone; date >x.log"
    )
    diff = shell.env.diff()
    assert "--- a/a.txt\n+++ b/a.txt\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n" in diff and "--- a/gone\n+++ /dev/null" in diff
    assert not any(text in diff for text in ("CANARY", "x.log", "by-verifier"))
    assert not (tmp_path / "ran").exists()


def test_a_mount_point_that_the_agent_replaced_is_not_followed(terminal, tmp_path):
    for name in ("packages", "generated", "elsewhere"):
        (tmp_path / name).mkdir()
    (tmp_path / "packages/left-pad").touch()
    setup = ProjectSetup(tmp_path, {"/app/web/node_modules": tmp_path / "packages"})
    task = TerminalTask("", verifier="test -f web/node_modules/left-pad", setup=setup)
    assert terminal(task).score("rm -f web/node_modules/left-pad") == 1
    assert terminal(task).score(f"mv web old; ln -s {tmp_path}/elsewhere web") == 0
    assert terminal(task).score("mv web old; mkdir web own; touch own/left-pad; ln -s ../own web/node_modules") == 0
    assert not any((tmp_path / "elsewhere").iterdir())


def test_a_project_among_the_installed_software_is_hidden(terminal):
    assert terminal().run("ls /usr/share/doc")
    assert terminal(TerminalTask("", hidden=(Path("/usr/share/doc"),))).run("ls /usr/share/doc") == ""


def test_another_program_runs_over_the_workspace(terminal, tmp_path):
    (tmp_path / "given").write_text("given ")
    shell = terminal()
    script = 'cat /given -; echo "$WORD" >&2; touch done /out/made; setsid sleep 600.25 & exit 4'
    mounts = {"readable": {"/given": tmp_path / "given"}, "writable": {"/out": tmp_path}}
    ran = shell.env.run_program(["sh", "-c", script], stdin="input", environment={"WORD": "a\n'b"}, **mounts)
    assert (ran.exit_code, ran.stdout, ran.stderr, ran.timed_out) == (4, "given input", "a\n'b\n", False)
    assert (tmp_path / "made").exists() and not running("600.25")
    assert shell.env.run_program(["sleep", "600"], timeout=0.1).timed_out
    assert shell.score() == 1


def test_nothing_is_left_behind(terminal, scratch):
    process = psutil.Process()
    shell = terminal()
    shell.run("(setsid sleep 600.5 &); mkdir -p $(printf 'd/%.0s' {1..1100}); chmod 000 d/d; sleep 0.1")
    assert running("600.5")
    shell.env.diff()
    shell.env.close()
    assert not running("600.5") and not any(scratch.iterdir())
    descriptors = process.num_fds()
    for _ in range(10):
        shell.env.reset()
        shell.solve()
    assert process.num_fds() <= descriptors + 3


def test_a_killed_owner_leaves_no_process_and_its_folder_is_swept(scratch):
    start = "from agentlint.gym_env.terminal.env import TerminalEnv; env = TerminalEnv(); env.reset(); "
    die = "env.step('sleep 600.75 &'); import os; os.kill(os.getpid(), 9)"
    environment = {"TMPDIR": str(scratch), "PATH": "/usr/bin:/bin"}
    assert subprocess.run([sys.executable, "-c", start + die], env=environment).returncode == -9
    eventually(lambda: not running("600.75"))
    assert any(scratch.iterdir())
    (half_removed := scratch / "agentlint-terminal-old").mkdir()
    os.utime(half_removed, (0, 0))
    (being_made := scratch / "agentlint-terminal-new").mkdir()
    with TerminalEnv() as env:
        env.reset()
    assert list(scratch.iterdir()) == [being_made]


def test_a_worker_that_never_closes_its_terminal_leaves_nothing(scratch):
    env = TerminalEnv()
    (worker := multiprocessing.get_context("fork").Process(target=env.reset)).start()
    worker.join()
    assert worker.exitcode == 0 and not any(scratch.iterdir())


def test_without_bubblewrap_it_refuses(monkeypatch):
    bubblewrap._check_that_it_works.cache_clear()
    monkeypatch.setenv("PATH", "/nonexistent")
    with pytest.raises(SetupError, match=r"install bubblewrap.*none"):
        TerminalEnv()


def test_a_sandbox_that_cannot_start_is_a_fault(terminal):
    class Broken(bubblewrap.Bubblewrap):
        def open(self, plan):
            return super().open(Plan("/missing", plan.writable))

    *_, truncated, info = terminal(sandbox=Broken()).env.step("ls")
    assert truncated and "/missing" in info["fault"]


def test_an_episode_finds_nothing_of_the_one_before(terminal):
    shell = terminal(TerminalTask("", verifier='[ -z "$(find /app /tmp ~ -mindepth 1)" ] && touch ~/x /tmp/x x'))
    assert shell.score("for f in /app /tmp ~; do mkdir $f/.d; touch $f/.d/x; chmod 000 $f/.d $f; done") == 0
    for _ in range(2):
        shell.env.reset()
        assert shell.run("find /app /tmp ~ -mindepth 1") == ""
        assert shell.score() == 1
