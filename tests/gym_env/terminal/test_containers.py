"""Real Podman, with storage of its own and an image made of this machine's bash."""

import re
import shutil
import subprocess
import tarfile
import tempfile

import pytest

from agentlint.gym_env.errors import SetupError, TaskError
from agentlint.gym_env.sandboxes.files import write_files
from agentlint.gym_env.terminal.task import TerminalTask

IMAGE = "localhost/agentlint-test"
PROGRAMS = ("bash", "sh", "cat", "chown", "cp", "env", "ls", "mkdir", "rm", "setpriv", "sleep", "stat", "touch")
# Podman's defaults ask for higher limits than a container or small machine has, and crun refuses hybrid cgroups.
SETTINGS = """[containers]
default_ulimits = ["nofile=1024:1024", "nproc=4096:4096"]
[engine]
runtime = "runc"
tmp_dir = "{0}/tmp"
events_logger = "none"
"""


def podman(*arguments):
    return subprocess.run(["podman", *map(str, arguments)], check=True, capture_output=True, text=True).stdout


@pytest.fixture(scope="module", autouse=True)
def engine(tmp_path_factory):
    root = tmp_path_factory.mktemp("p")
    (root / "containers.conf").write_text(SETTINGS.format(root))
    programs = [shutil.which(name, path="/usr/bin:/bin") for name in PROGRAMS]
    linked = subprocess.run(["ldd", *programs], check=True, capture_output=True, text=True).stdout
    with tarfile.open(root / "image.tar", "w", dereference=True) as image:
        for path in {*programs, "/bin/sh", *re.findall(r"(/\S+) \(0x", linked)}:
            image.add(path)
    with pytest.MonkeyPatch.context() as patch, tempfile.TemporaryDirectory() as short:  # its path has a limit
        (root / "storage.conf").write_text(f'[storage]\ndriver="vfs"\ngraphroot="{root}/store"\nrunroot="{short}"\n')
        patch.setenv("CONTAINERS_CONF", str(root / "containers.conf"))
        patch.setenv("CONTAINERS_STORAGE_CONF", str(root / "storage.conf"))
        podman("import", "--change", "ENV PATH=/usr/bin:/bin", root / "image.tar", IMAGE)
        yield
        assert podman("ps", "--all", "--quiet") == ""


def test_a_task_with_a_dockerfile(terminal, tmp_path):
    files = {
        "instruction.md": "Copy given to done.",
        "environment/Dockerfile": f"FROM {IMAGE}\nWORKDIR /srv\nCOPY given .\nENV WORD=hello\n",
        "environment/given": "gift",
        "tests/test.sh": 'if [ "$(cat done)" = gift ]; then echo 1; else echo 0; fi > /logs/verifier/reward.txt',
    }
    (tmp_path / "task").mkdir()
    write_files(files, tmp_path / "task")
    with pytest.raises(SetupError, match="asks for the network"):
        terminal(tmp_path / "task", sandbox="podman")
    shell = terminal(tmp_path / "task", sandbox="podman", network=False, command_seconds=3)
    assert "interrupted" in shell.run("kept=yes; sleep 600")
    assert (
        shell.run("echo $kept $WORD $PWD * /tests/* /sys/class/net/*")
        == "yes hello /srv given /tests/* /sys/class/net/lo\n"
    )
    assert shell.score("cp given done") == 1
    assert "+gift" in shell.env.diff()

    shell.env.reset()
    shell.run("printf '#!/bin/sh\\necho gift' > /usr/bin/cat; rm /usr/bin/bash; exit")
    assert shell.score("ls") == 0


def test_a_program_that_the_verifier_starts_cannot_forge_its_reward(terminal):
    verifier = 'bash work; [ "$(cat done)" = gift ] && r=1 || r=0; echo $r > /logs/verifier/reward.txt'
    task = TerminalTask("", {}, verifier, "echo gift > done", image=IMAGE, tests={"a": ""})
    tries = ("echo > /usr/bin/cat", "echo > /tests/a", ": < /proc/$PPID/mem", ": > /proc/$PPID/fd/77")
    shell = terminal(task, sandbox="podman", network=False)
    work = "".join(f"({each}) 2>/dev/null && echo reached; " for each in tries)
    assert shell.score(f"echo '{work} echo tried' > work; echo gift > done") == 1
    assert (shell.env.verifier_output, shell.info["unprotected"]) == ("tried\n", "")


def test_a_built_in_task_and_another_program(terminal):
    shell = terminal("easy/copy-file", sandbox="podman", image=IMAGE)
    ran = shell.env.run_program(["sh", "-c", "cat; echo $WORD"], stdin="in ", environment={"WORD": "out"})
    assert (ran.exit_code, ran.stdout) == (0, "in out\n")
    assert shell.solve() == 1


def test_a_build_that_fails_says_why(terminal, tmp_path):
    write_files({"task/instruction.md": "Do.", "task/environment/Dockerfile": f"FROM {IMAGE}\nCOPY gone .\n"}, tmp_path)
    with pytest.raises(TaskError, match=r"build failed.*gone"):
        terminal(tmp_path / "task", sandbox="podman", network=False)


def test_running_out_of_memory_leaves_nothing_in_the_users_folder(terminal, project, monkeypatch):
    monkeypatch.chdir(project.root)
    shell = terminal(sandbox="podman", image=IMAGE, memory_mb=16)
    shell.run("(printf -v filler %100000000s)")
    assert shell.info["exit_code"] == 137
    shell.env.close()
    assert project.git("status", "--porcelain") == ""
