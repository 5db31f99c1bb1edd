import json
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from agentlint.cli.main import main
from agentlint.plugin.model import ToolCall

PROGRAM = Path(sys.executable).with_name("agentlint")


def bash(command):
    return ToolCall("", "bash", {"command": command})


@pytest.fixture
def repository(project):
    project.write("AGENTS.md", "Greetings are in French.\n")
    project.write("greeting.txt", "hello\n")
    project.commit()
    return project


def stored(project):
    return json.loads(project.run("runs", "list", "--format", "json").stdout)["runs"]


def test_a_prompt_is_worked_on_in_a_copy_and_the_run_is_kept(repository, stand_in, tmp_path):
    stand_in.say(bash("echo bonjour > greeting.txt"), "Done.")
    patch, test = tmp_path / "changes.patch", "grep -q bonjour greeting.txt"
    printed = repository.run("run", "-p", "Fix the greeting.", "--test", test, "--patch", patch, *stand_in.flags())
    assert "$ echo bonjour > greeting.txt" in printed.stdout and "+bonjour" in printed.stdout
    assert "Greetings are in French." in stand_in.requests[0].body["messages"][0]["content"]
    assert repository.git("status", "--porcelain") == ""
    assert [run["outcome"] for run in stored(repository)] == ["success"]
    repository.git("apply", patch)
    assert repository.read("greeting.txt") == "bonjour\n"


def test_the_work_so_far_outlasts_a_rejected_request(repository, stand_in, tmp_path):
    stand_in.say(bash("echo bonjour > greeting.txt"), stand_in.Raw({"error": {"message": "no credit"}}, 402))
    arguments = ("-p", "Go.", "--patch", tmp_path / "patch", "--format=json", *stand_in.flags())
    [run] = json.loads(repository.run("run", *arguments, status=2).stdout)["runs"]
    assert "no credit" in run["fault"] and run["input_tokens"] > 0
    assert "+bonjour" in (tmp_path / "patch").read_text()


def test_without_guidance_the_agent_cannot_find_it(repository, stand_in):
    stand_in.say(bash("grep -r French . ; git log -p --all | grep French; echo searched"), "Done.")
    options = ("--no-guidance", "--no-keep", "--test", "echo 2 tests failed; false", *stand_in.flags())
    assert "2 tests failed" in repository.run("run", "-p", "Look.", *options, status=1).stdout
    assert stand_in.requests[1].body["messages"][-1]["content"] == "searched"
    assert "French" not in json.dumps(stand_in.requests[0].body)
    assert not (repository.root / ".agentlint").exists()


def test_runs_in_workers_are_each_kept_once(repository, stand_in):
    stand_in.otherwise = lambda request: "I am done."
    arguments = ("-p", "Do it.", "--test", "false", "-n", 3, "-j", 2, "--format", "json", *stand_in.flags())
    report = json.loads(repository.run("run", *arguments, status=1).stdout)
    assert report["failure"] == 3
    assert {run["id"] for run in stored(repository)} == {run["id"] for run in report["runs"]}


def test_a_killed_run_is_kept_as_far_as_it_got(repository, stand_in):
    stand_in.say(bash("echo first"), stand_in.Raw({}, delay=60))
    command = [PROGRAM, "run", "-p", "Go.", *stand_in.flags()]
    with subprocess.Popen(command, cwd=repository.root, env=repository.environment, stdout=subprocess.PIPE) as process:
        while len(stand_in.requests) < 2:
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(signal.SIGKILL)
    (run,) = stored(repository)
    assert run["outcome"] == "unknown"
    assert "$ echo first" in repository.run("runs", "show", run["id"]).stdout


@pytest.mark.parametrize(("agent", "how"), [("loop", signal.SIGINT), ("command", signal.SIGTERM)])
def test_an_interrupted_run_leaves_its_patch_and_its_steps(repository, stand_in, tmp_path, agent, how):
    edit = "echo bonjour > greeting.txt"
    stand_in.say(*[bash(edit)] * (agent == "loop"), stand_in.Raw({}, delay=60))
    log = json.dumps({"messages": [{"role": "user", "content": "Go."}, {"role": "assistant", "content": edit}]})
    ask = "import os, urllib.request as u; u.urlopen(os.environ['OPENAI_BASE_URL'] + '/responses', b'{}')"
    script = f'{edit}; echo {shlex.quote(log)} > "$AGENTLINT_LOG"; python3 -c {shlex.quote(ask)}'
    flags = ["--agent=command", "--agent-command", shlex.join(["sh", "-c", script])] * (agent == "command")
    command = [PROGRAM, "run", "-p", "Go.", "--patch", tmp_path / "patch", *flags, *stand_in.flags()]
    with subprocess.Popen(command, cwd=repository.root, env=repository.environment, stdout=subprocess.PIPE) as process:
        while len(stand_in.requests) < 1 + (agent == "loop"):
            assert process.poll() is None
            time.sleep(0.05)
        process.send_signal(how)
        assert b"+bonjour" in process.communicate()[0] and process.returncode == 130
    repository.git("apply", tmp_path / "patch")
    assert repository.read("greeting.txt") == "bonjour\n"
    (run,) = stored(repository)
    assert run["outcome"] == "unknown" and edit in repository.run("runs", "show", run["id"]).stdout


def test_its_runs_teach_regenerate(repository, stand_in):
    repository.write("Makefile", "test:\n\t@echo '3 passed'\n")
    repository.commit()
    for prompt in ("Rename the greeting.", "Add a farewell.", "Sort the lines."):
        stand_in.say(bash(f"echo '{prompt}' >> greeting.txt"), bash("make test"), "Done.")
        repository.run("run", "-p", prompt, "--test", "make test", *stand_in.flags())
    repository.run("regenerate")
    assert "`make test`" in repository.read("AGENTS.md")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["nowhere"], "nowhere: is neither a folder"),
        (["--test", "true"], "go with --prompt"),
        (["--env", "Moon-v0"], "not among the environments"),
        (["--env-option", "colour=red"], "no option 'colour'"),
        (["--patch", "nowhere/fix.patch"], "cannot be written"),
        (["--patch", "AGENTS.md/fix.patch"], "cannot be written"),
        (["-p", "caf\udce9"], "not valid UTF-8"),
        (["--max-seconds", "nan"], "not a number"),
        (["--max-steps", str(2**63)], "too large"),
        (["--load-as", "emacs"], "choose from any"),
    ],
)
def test_a_mistake_is_named(repository, stand_in, monkeypatch, capsys, arguments, cause):
    monkeypatch.chdir(repository.root)
    monkeypatch.setattr(sys, "argv", ["agentlint", "run", *arguments, *stand_in.flags()])
    with pytest.raises(SystemExit, match=r"^2$"):
        main()
    said = capsys.readouterr().err
    assert cause in said and "Traceback" not in said and not stand_in.requests


def test_a_prompt_gets_what_set_up_installed(repository, stand_in):
    stand_in.say(bash("greet > greeting.txt"), "Done.")
    setup = "mkdir -p ~/.local/bin; echo 'echo bonjour' > ~/.local/bin/greet; chmod +x ~/.local/bin/greet"
    repository.run("run", "-p", "Greet.", "--setup", setup, "--test", "grep bonjour greeting.txt", *stand_in.flags())
    assert [run["outcome"] for run in stored(repository)] == ["success"]


@pytest.mark.parametrize("command", ["run", "trial"])
def test_guidance_that_cannot_be_read_is_not_silently_left_out(repository, stand_in, command):
    repository.write("AGENTS.md", "Greetings end in é.\n".encode("latin-1"))
    said = repository.run(command, "easy/*", *stand_in.flags(), status=2).stderr
    assert "AGENTS.md" in said and "UTF-8" in said and not stand_in.requests


def test_an_agent_runs_on_a_python_that_the_task_shows_too(repository):
    """Where `python` is a link, as in pyenv, the sandbox cannot mount on it."""
    repository.write("agent.py", "open('greeting.txt', 'w').write('bonjour')\n")
    agent = ("--agent=command", "--agent-command=python agent.py {task}")
    repository.run("run", "-p", "Greet.", "--test", "grep bonjour greeting.txt", *agent)
