"""`--agent command`, and through it what every outside program gets and does not get."""

import json
import shlex
import socket
import sys
import textwrap
import venv
from pathlib import Path

import pytest

from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.plugin.errors import AgentlintError, SetupError
from agentlint.plugin.model import ModelError, ModelSpec

from ...servers import free_port

SOLVE = "echo hello > greeting.txt"
PRELUDE = """
import json, os, socket, sys, urllib.error, urllib.request

def post(url, **body):
    request = urllib.request.Request(url, json.dumps({"model": "m", "messages": [], **body}).encode())
    request.add_header("Authorization", "Bearer " + os.environ.get("OPENAI_API_KEY", ""))
    try:
        return urllib.request.urlopen(request).read().decode()
    except urllib.error.HTTPError as error:
        return f"{error.code} {error.read().decode()}"

def ask():
    return post(os.environ["OPENAI_BASE_URL"] + "/chat/completions")

open("greeting.txt", "w").write("hello")
"""


@pytest.fixture
def shell(attempt):
    return lambda script, *words, **more: attempt("command", command=["sh", "-c", script, "sh", *words], **more)


@pytest.fixture
def python(attempt, tmp_path):
    """An agent that solves the task, and then runs `code`."""

    def work(code, model=None, **more):
        (script := tmp_path / "my agent.py").write_text(PRELUDE + textwrap.dedent(code))
        return attempt("command", model, command=[Path(sys.executable).resolve(), script], **more)

    return work


def printed(result):
    return result.run.steps[-1].text


def test_it_gets_the_task_and_the_guidance_and_is_scored(shell):
    skill = b"---\nname: greet\ndescription: How to greet.\n---\nWarmly.\n"
    result = shell(f"cat; {SOLVE}", guidance={"AGENTS.md": b"Be brief.\n", ".agents/skills/greet/SKILL.md": skill})
    assert (result.ending, result.succeeded, result.reward, result.run.agent) == ("finished", True, 1, "command")
    assert all(part in printed(result) for part in ("Write hello", "Be brief.", ".agents/skills/greet/SKILL.md"))
    assert shell("true").run.outcome.status == "failure"


def test_the_task_stays_one_word(shell):
    task = TerminalTask('It\'s $(echo not) {log} "run"; 안녕')
    assert printed(shell('printf %s "$1"', "{task}", task=task)) == task.instruction


def test_it_has_a_scratch_home_and_only_the_granted_variables(shell, monkeypatch):
    monkeypatch.setenv("GRANTED", "a plain phrase")
    monkeypatch.setenv("WITHHELD", "another phrase")
    script = 'echo "$GRANTED|${#GRANTED}|$WITHHELD|$(ls -A ~)|$(cat /proc/*/cmdline | grep -ac "pla[i]n phrase")"'
    assert printed(shell(script, variables=["GRANTED"])) == "[redacted]|14|||0"
    fault = shell('echo "bad $GRANTED" >&2; exit 3', variables=["GRANTED"])
    assert "bad [redacted]" in fault.fault
    assert "plain phrase" not in json.dumps(fault.as_json())


def test_it_reads_only_what_it_is_shown(attempt, tmp_path):
    (tmp_path / "notes.txt").write_text("noted")
    (program := tmp_path / "agent").write_text(f"#!/usr/bin/env sh\ncat {tmp_path}/notes.txt || echo unseen\n")
    program.chmod(0o755)
    assert printed(attempt("command", command=[program])) == "unseen"
    assert printed(attempt("command", command=[program], readable=[tmp_path / "notes.txt"])) == "noted"


def test_a_virtual_environment_is_shown_but_not_the_project_that_it_stands_in(attempt, tmp_path):
    venv.create(tmp_path, symlinks=True)
    (tmp_path / "answer.txt").touch()
    next(tmp_path.glob("lib/python*/site-packages")).joinpath("helper.py").write_text("WORD = 'found'")
    program = tmp_path / "bin/agent"
    program.write_text(f"#!{tmp_path}/bin/python\nimport helper, os\nprint(helper.WORD, os.listdir('{tmp_path}'))")
    program.chmod(0o755)
    (link := tmp_path / "link").symlink_to(program)
    said = printed(attempt("command", command=[link]))
    assert said.startswith("found") and "answer.txt" not in said


def test_its_log_is_read_by_the_importers(shell):
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "make"}'}}
    messages = [
        {"role": "user", "content": "Build."},
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "Built."},
    ]
    result = shell('printf %s "$2" > "$1"', "{log}", json.dumps({"messages": messages}))
    assert [(step.action.command, step.observation.text) for step in result.run.steps[1:]] == [("make", "Built.")]


def test_a_log_that_is_a_link_or_unreadable_is_passed_over(shell, tmp_path):
    (tmp_path / "other.json").write_text(json.dumps({"messages": [{"role": "user", "content": "Someone else's."}]}))
    for script in (f'ln -s {tmp_path}/other.json "$AGENTLINT_LOG"', 'echo "{" > "$AGENTLINT_LOG"'):
        assert [step.text for step in shell(f"{script}; echo Done.").run.steps[1:]] == ["Done."]


def test_an_agent_that_prints_401_and_exits_1_is_a_fault(shell):
    result = shell("echo 401; exit 1")
    assert (result.ending, result.run.outcome.status) == ("fault", "unknown")
    assert result.fault == "command exited with status 1: 401"


def test_at_the_time_limit_its_work_is_scored(shell):
    result = shell(f"{SOLVE}; sleep 600", limits={"seconds": 3})
    assert (result.ending, result.succeeded) == ("seconds", True)


def test_the_disk_limit_covers_its_home(shell):
    result = shell("for name in a b c; do head -c 4000000 /dev/zero > ~/$name; done; sleep 600", env={"disk_mb": 5})
    assert (result.ending, result.fault, result.run.outcome.status) == ("resources", "", "failure")


@pytest.mark.parametrize(
    ("name", "model", "options", "error", "words"),
    [
        ("command", None, {}, AgentlintError, "needs --agent-command"),
        ("command", None, {"command": ["/no/such/agent"]}, SetupError, "no such program"),
        ("command", None, {"command": ["sh", "-c", "no-such-agent"]}, SetupError, "cannot start.*not found"),
        ("command", None, {"command": "true"}, AgentlintError, "options are lists"),
        ("command", None, {"command": ["true"], "variables": ["NOT_SET"]}, AgentlintError, "NOT_SET is not set"),
        ("command", None, {"command": ["true"], "readable": ["/no/such"]}, SetupError, "does not exist"),
        ("command", None, {"command": ["true"], "hosts": ["https://a.test/"]}, AgentlintError, "no scheme"),
        ("claude-code", None, {"command": ["true"]}, ModelError, r"set ANTHROPIC_API_KEY\. An agent"),
        ("claude-code", ModelSpec("openai:m"), {"command": ["true"]}, AgentlintError, "needs --model anthropic:"),
        ("codex", ModelSpec("openai:m", temperature=0), {"command": ["true"]}, AgentlintError, "--temperature"),
        ("mini-swe-agent", None, {"command": ["true"]}, AgentlintError, "needs --model"),
    ],
)
def test_what_would_spoil_every_attempt_is_an_error(attempt, name, model, options, error, words):
    with pytest.raises(error, match=words):
        attempt(name, model, **options)


@pytest.mark.parametrize("name", ["claude-code", "codex", "gemini-cli", "mini-swe-agent"])
def test_no_default_bypasses_permissions(attempt, server, name):
    provider = {"claude-code": "anthropic", "gemini-cli": "gemini"}.get(name, "openai")
    show = 'echo "$@"; find ~ -type f -exec cat {} +'
    result = attempt(name, server.spec(provider), command=["sh", "-c", show, "sh"], arguments=["--mine"])
    assert "--mine" in printed(result)
    assert not [word for word in ("danger", "bypass", "yolo", " -y", "allowed") if word in printed(result).lower()]
    assert "had no reply from its model" in result.fault


@pytest.mark.parametrize("sandbox", ["bubblewrap", "none"])
def test_the_key_is_added_outside(python, server, monkeypatch, sandbox):
    monkeypatch.setenv("OPENAI_API_KEY", "the real thing")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    server.say(server.Raw({"error": {"message": "No more for the real thing."}}, 429), "Hello.")
    code = 'print("real" in str(os.environ), "real" in ask(), "Hello." in ask())'
    result = python(code, ModelSpec("openai:m"), env={"sandbox": sandbox})
    assert (printed(result), result.ending, result.turns) == ("False False True", "finished", 1)
    assert [request.headers["authorization"] for request in server.requests] == ["Bearer the real thing"] * 2


@pytest.mark.parametrize(("header", "value"), [("x-api-key", "the key"), ("authorization", "Bearer the key")])
def test_the_key_goes_in_the_header_that_the_agent_chose(python, server, monkeypatch, header, value):
    monkeypatch.setenv("MY_KEY", "the key")
    code = f"""
        url = os.environ["ANTHROPIC_BASE_URL"] + "/v1/messages"
        urllib.request.urlopen(urllib.request.Request(url, b'{{"model": "m"}}', {{"{header}": "placeholder"}})).read()
    """
    python(code, server.say("Hello.").spec("anthropic", key_env="MY_KEY"))
    assert [pair for pair in server.requests[0].headers.items() if "the key" in pair[1]] == [(header, value)]


def test_a_providers_key_is_not_sent_to_another_server(python, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "the real thing")
    python("ask()", server.say("Hello.").spec())
    assert "real" not in str(server.requests[0].headers)


def test_the_key_opens_only_the_model(python, server):
    code = """
        base = os.environ["OPENAI_BASE_URL"]
        print(*(post(url)[:3] for url in (base + "/files", base.rpartition("/")[0] + "/chat/completions")), ask()[0])
    """
    assert printed(python(code, server.say("Hello.").spec())) == "404 404 {"
    assert len(server.requests) == 1


def test_only_granted_hosts_are_reached(python, server, monkeypatch):
    port = int(server.url.removesuffix("/v1").rpartition(":")[2])
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **more: resolve("127.0.0.1", *rest, **more))
    monkeypatch.setenv("no_proxy", "*")
    server.otherwise = lambda request: "Hello."
    code = f"""
        import http.client
        def tunnel(host):
            line = http.client.HTTPConnection(os.environ["https_proxy"].removeprefix("http://"))
            line.set_tunnel(host, {port})
            line.request("POST", "/v1/chat/completions", '{{"model": "m"}}')
            return line.getresponse().read().decode()
        def plain(host):
            return post(f"http://{{host}}:{port}/v1/chat/completions")
        for way, host in [(way, host) for way in (tunnel, plain) for host in sys.argv[1:]]:
            try:
                print(int("Hello." in way(host)), end="")
            except (OSError, KeyError):
                print(0, end="")
    """
    names = ["a.example.test", "badexample.test", "other.test", "localhost"]
    assert printed(python(code, arguments=names)) == "00000000"
    assert printed(python(code, arguments=names, hosts=[f"*.example.test:{port}", "other.test"])) == "10001000"
    assert printed(python(code, arguments=names, hosts=[f"localhost:{port}"])) == "00000001"


@pytest.mark.parametrize(("limit", "turns"), [({"steps": 3}, 3), ({"tokens": 1}, 1)])
def test_limits_hold_for_an_agent_that_knows_of_none(python, server, limit, turns):
    server.otherwise = lambda request: "Again."
    result = python("while True: ask()", server.spec(), limits=limit)
    assert (result.ending, result.succeeded, result.turns, len(server.requests)) == (*limit, True, turns, turns)
    assert [result.run.input_tokens, result.run.output_tokens] == server.spent


@pytest.mark.parametrize(
    ("body", "status", "ending", "outcome"),
    [
        ({"error": {"message": "Overloaded."}}, 503, "fault", "unknown"),
        (None, 0, "fault", "unknown"),
        (b'event: error\ndata: {"type": "error", "error": {"message": "Overloaded."}}\n\n', 200, "fault", "unknown"),
        ({"error": {"code": "context_length_exceeded", "message": "No."}}, 400, "context", "success"),
    ],
)
def test_the_last_reply_decides_though_the_agent_exits_0(python, server, body, status, ending, outcome):
    result = python("ask(), ask()", server.say("Hello.", server.Raw(body, status)).spec())
    assert (result.ending, result.run.outcome.status, result.turns) == (ending, outcome, 1)


def test_a_model_too_small_for_the_first_request_is_a_fault(python, server):
    server.say(server.Raw({"error": {"message": "The prompt is too long."}}, 400))
    assert python("ask()", server.spec()).ending == "fault"


def test_a_server_that_is_not_there_is_an_error(python):
    with pytest.raises(ModelError, match="refused"):
        python("while True: ask()", ModelSpec("openai:m", f"http://127.0.0.1:{free_port()}/v1"))


def test_time_spent_waiting_for_a_first_reply_is_a_fault(python, server):
    result = python("ask()", server.say(server.Raw({}, delay=30)).spec(), limits={"seconds": 1})
    assert "no reply from its model before the time was up" in result.fault


def test_from_the_command_line(project):
    project.write("AGENTS.md", "Be brief.\n")
    project.write("agent.sh", 'echo "$1 $MY_PHRASE"; grep -c "Be brief"\n')
    project.environment["MY_PHRASE"] = "a plain phrase"
    flags = ["--agent", "command", "--agent-command", "sh agent.sh", "--agent-args", shlex.quote("two words")]
    done = project.run("run", "-p", "Say something.", *flags, "--pass-env", "MY_PHRASE", status=None)
    assert "two words [redacted]" in done.stdout
    for wrong in (["--pass-env", "X=a plain phrase"], ["--pass-env", "MY_PHRASE", "--agent-args", "'a plain phrase'"]):
        assert "plain phrase" not in project.run("run", "-p", "Say something.", *flags, *wrong, status=2).stderr
    assert (
        "is for an --agent"
        in project.run("run", "-p", "Hi.", "--model", "a:b", "--allow-host", "a.test", status=2).stderr
    )
