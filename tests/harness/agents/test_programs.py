"""The real programs, against a scripted server. AGENTLINT_TEST_AGENTS names which, or is "all"."""

import json
import os
import shutil
from typing import NamedTuple

import pytest

from agentlint.harness.agents.as_model import agent_as_model
from agentlint.harness.guidance import snapshot
from agentlint.harness.scene import AgentSpec
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.model import ModelError, ToolCall, ask


class Program(NamedTuple):
    name: str
    file: str
    provider: str
    guidance: str
    shell: tuple[str, str]  # the tool, and its argument
    permission: tuple[str, ...] = ()  # what a user passes to let it run commands

    def command(self, line):
        return ToolCall("", self.shell[0], {self.shell[1]: line})

    def finish(self, text):
        if self.name == "mini-swe-agent":
            return [text, self.command("echo COMPLETE_TASK_AND_SUBMIT_FINAL_OUTPUT")]
        return text


PROGRAMS = [
    Program("claude-code", "claude", "anthropic", "CLAUDE.md", ("Bash", "command"), ("--allowedTools", "Bash")),
    Program("codex", "codex", "openai", "AGENTS.md", ("exec_command", "cmd")),
    Program(
        "gemini-cli",
        "gemini",
        "gemini",
        "GEMINI.md",
        ("run_shell_command", "command"),
        ("--allowed-tools", "run_shell_command"),
    ),
    Program("mini-swe-agent", "mini", "openai", "AGENTS.md", ("bash", "command")),
]
CHOSEN = os.environ.get("AGENTLINT_TEST_AGENTS", "codex").split(",")


@pytest.fixture(params=[each for each in PROGRAMS if {each.name, "all"} & set(CHOSEN)], ids=lambda each: each.name)
def program(request):
    return request.param


@pytest.fixture
def work(program, install, attempt, server):
    def run(arguments=program.permission, model=None, **more):
        spec = server.spec(program.provider, **model or {})
        return attempt(program.name, spec, command=[install(program.name) / program.file], arguments=arguments, **more)

    return run


def commands(result):
    return [(step.action.command, step.observation) for step in result.run.steps if step.action]


def test_it_solves_a_task_with_its_guidance_and_without_the_key(program, work, server, monkeypatch):
    monkeypatch.setenv("MY_KEY", "open sesame")
    lines = ["ls missing.txt", "env", "echo hello > greeting.txt"]
    server.say(*map(program.command, lines), program.finish("It is written."))
    skill = f".{'claude' if program.name == 'claude-code' else 'agents'}/skills/hail-folk/SKILL.md"
    guidance = {
        program.guidance: b"Greet in lower case.\n",
        skill: b"---\nname: hail-folk\ndescription: Greet.\n---\nHi.",
    }
    result = work(model={"key_env": "MY_KEY"}, guidance=guidance)

    assert (result.ending, result.succeeded, result.turns) == ("finished", True, 4), result.fault
    assert [(line, seen.exit_code) for line, seen in commands(result)[:3]] == list(zip(lines, (2, 0, 0), strict=True))
    assert [result.run.input_tokens, result.run.output_tokens] == server.spent
    assert any(step.role == "user" and "Write hello" in step.text for step in result.run.steps)
    assert any(step.role == "agent" and step.text == "It is written." for step in result.run.steps)
    opening = json.dumps({**server.requests[0].body, "contents": None})
    assert opening.count("Greet in lower case.") == 1
    assert "hail-folk" in opening
    for request in server.requests:
        assert "open sesame" in str(request.headers)
        assert "open sesame" not in str(request.body)
    assert not any(word in json.dumps(server.requests[0].body.get("tools")) for word in ('"web_search', "google_web"))


def test_agents_md_alone_reaches_it_once(program, work, server):
    server.say(program.finish("Done."))
    work(guidance={"AGENTS.md": b"Greet in lower case.\n"})
    assert json.dumps({**server.requests[0].body, "contents": None}).count("Greet in lower case.") == 1


def test_it_follows_the_settings_that_name_its_guidance(program, work, server, project):
    project.write("TEAM.md", "Greet in lower case.\n")
    project.write(".codex/config.toml", 'project_doc_fallback_filenames = ["TEAM.md"]')
    project.write(".gemini/settings.json", '{"context": {"fileName": "TEAM.md"}}')
    server.say(program.finish("Done."))
    work(guidance=snapshot(Repository(project.root)))
    assert json.dumps({**server.requests[0].body, "contents": None}).count("Greet in lower case.") == 1


def test_guidance_that_it_would_not_find_is_in_its_prompt(program, work, server):
    server.otherwise = lambda request: program.finish("Done.")
    for load_as in ("any", "codex"):
        work(guidance={".cursorrules": b"Greet in lower case.\n"}, load_as=load_as)
    assert ["Greet in lower case." in json.dumps(request.body) for request in server.requests] == [True, False]


def test_it_is_stopped_at_the_step_limit_and_its_work_is_scored(program, work, server):
    server.otherwise = lambda request: program.command(f"echo hello > greeting.txt; echo {len(server.requests)}")
    result = work(limits={"steps": 2})

    assert (result.ending, result.succeeded, result.turns, len(server.requests)) == ("steps", True, 2, 2)
    assert [seen.exit_code for _, seen in commands(result)] == [0, 0]
    assert [result.run.input_tokens, result.run.output_tokens] == server.spent


def test_a_rejected_key_is_an_error(work, server):
    server.otherwise = lambda request: server.Raw({"error": {"message": "Who are you?"}}, 401)
    with pytest.raises(ModelError, match="answered 401"):
        work()


def test_an_outage_part_way_is_a_fault(program, work, server):
    server.say(program.command("echo hello > greeting.txt"))
    server.otherwise = lambda request: server.Raw({"error": {"message": "Overloaded."}}, 503)
    result = work(model={"retries": 0})

    assert (result.ending, result.run.outcome.status) == ("fault", "unknown")
    assert "503: Overloaded." in result.fault


def test_its_own_permissions_apply_by_default(program, work, server):
    server.say(program.command("python3 -c \"open('/home/user/outside', 'w')\" && echo hello > greeting.txt"))
    server.say(program.finish("I tried."))
    result = work(arguments=())

    # mini-swe-agent has no permissions of its own.
    assert (result.ending, result.succeeded) == ("finished", program.name == "mini-swe-agent")


def test_it_can_stand_for_a_model(program, install, server):
    if program.name == "mini-swe-agent":
        server.say(program.command("echo '[\"keep\"]' > answer.txt"))
    server.say(program.finish('["keep"]'))
    options = {"command": [install(program.name) / program.file]}
    model = agent_as_model(AgentSpec(program.name, server.spec(program.provider), options))
    reply = ask(model, "Judge the passages.", "1. Write clean code.")

    assert (reply.message.text, reply.stop) == ('["keep"]', "done")
    assert [reply.input_tokens, reply.output_tokens] == server.spent
    assert "1. Write clean code." in json.dumps(server.requests[0].body)


def test_it_is_a_fault_if_codex_cannot_start_its_own_sandbox(install, attempt, server):
    codex = install("codex") / "codex"
    server.say(ToolCall("", "exec_command", {"cmd": "echo hello > greeting.txt"}), "I could not.")
    command = ["bwrap", "--dev-bind", "/", "/", "--unshare-user", "--disable-userns", shutil.which("node"), codex]
    result = attempt("codex", server.spec(), command=command, readable=[codex.parents[1], command[-2]])

    assert (result.ending, result.run.outcome.status) == ("fault", "unknown"), result.run.steps[-2:]
    assert "its own sandbox cannot start" in result.fault
