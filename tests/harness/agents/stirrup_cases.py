"""Run by test_stirrup.py, with a Python that has Stirrup."""

import asyncio
import io
import json
from contextlib import closing

import pydantic
import pytest
import stirrup
from PIL import Image
from stirrup.clients.chat_completions_client import ChatCompletionsClient

from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.harness.agents.for_stirrup import EnvironmentTools, ModelClient, RunLogger
from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.scene import AgentSpec, Limits
from agentlint.plugin import hookimpl
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ToolCall
from agentlint.plugin.models.scripted import Scripted

from ...servers import Raw, StandIn

TASK = TerminalTask("Write hello to greeting.txt.", verifier="grep -qx hello greeting.txt")
WRITE = ToolCall("", "bash", {"command": "echo hello > greeting.txt"})
FINISH = ToolCall("", "finish", {"reason": "It is written.", "paths": []})


@pytest.fixture
def server():
    with closing(StandIn()) as made:
        yield made


def work(server, **limits):
    agent = AgentSpec("stirrup", server.spec(retries=0))
    return carry_out(Attempt(TASK, agent=agent, guidance={"AGENTS.md": b"Be brief.\n"}, limits=Limits(**limits)))


def test_it_solves_a_task_in_the_terminal(server):
    server.say(["Looking.", ToolCall("", "bash", {"command": "ls nothing"})], ToolCall("", "bash", {}), WRITE, FINISH)
    result = work(server)

    assert (result.ending, result.succeeded, result.turns, result.run.agent) == ("finished", True, 4, "stirrup")
    acted = [step for step in result.run.steps if step.action]
    assert [(step.text, step.action.command, step.observation.exit_code) for step in acted[:3]] == [
        ("Looking.", "ls nothing", 2),
        ("", None, None),
        ("", WRITE.arguments["command"], 0),
    ]
    assert result.run.steps[-1].text == "It is written."
    assert result.run.input_tokens > result.run.output_tokens > 0
    first = server.requests[0].body
    assert "Be brief." in json.dumps(first["messages"][0])
    assert {tool["function"]["name"] for tool in first["tools"]} == {"bash", "finish"}
    assert "needs a command" in server.requests[2].body["messages"][-1]["content"]


@pytest.mark.parametrize(("limit", "turns"), [({"steps": 2}, 2), ({"tokens": 1}, 1)])
def test_limits_hold_and_the_work_is_scored(server, limit, turns):
    server.otherwise = lambda request: WRITE
    result = work(server, **limit)
    assert (result.ending, result.succeeded, result.turns, len(server.requests)) == (*limit, True, turns, turns)


@pytest.mark.parametrize("status", [503, 402])
def test_an_outage_or_a_later_rejection_is_a_fault(server, status):
    result = work(server.say(WRITE, Raw({"error": {"message": "No."}}, status)))
    assert (result.ending, result.run.outcome.status, result.turns) == ("fault", "unknown", 1)


def test_calls_with_no_id_get_their_own_results(server):
    calls = [{"function": {"name": "bash", "arguments": json.dumps({"command": f"echo {word}"})}} for word in "ab"]
    work(server.say(Raw({"choices": [{"message": {"tool_calls": calls}}]}), FINISH))
    shown = [(message["role"], message["content"]) for message in server.requests[1].body["messages"][3:5]]
    assert shown == [("tool", "a"), ("tool", "b")]


def test_a_given_history_keeps_its_calls_and_its_pictures_become_png():
    Image.new("RGB", (8, 8)).save(jpeg := io.BytesIO(), "JPEG")
    history = [
        stirrup.AssistantMessage(blocks=[stirrup.ToolCall(name="look", arguments='{"at": 1}', tool_call_id="c")]),
        stirrup.ToolMessage(content=[stirrup.ImageContentBlock(data=jpeg.getvalue())], tool_call_id="c"),
    ]
    asyncio.run(ModelClient(model := Scripted(["Black."])).generate(history, {}))
    [(said, result)] = model.asked
    assert said.calls == (ToolCall("c", "look", {"at": 1}),) and result.images[0].startswith(b"\x89PNG")


def test_it_summarises_after_an_overflow(server):
    overflow = Raw({"error": {"message": "The prompt is too long."}}, 400)
    result = work(server.say(WRITE, WRITE, overflow, "I wrote the file.", FINISH))
    assert (result.ending, result.succeeded) == ("finished", True)
    assert "I wrote the file." in json.dumps(server.requests[-1].body)


def test_an_agent_of_ones_own_gets_the_tools_and_the_logger(server):
    class Sum(pydantic.BaseModel):
        numbers: list[int]

    class Listener:
        @hookimpl
        def agentlint_run_finished(self, run):
            announced.append(run)

    announced, plugins = [], Plugins()
    plugins.manager.register(Listener())
    add = stirrup.Tool(
        name="add",
        description="Add.",
        parameters=Sum,
        executor=lambda p: stirrup.ToolResult(content=str(sum(p.numbers))),
    )
    server.say(ToolCall("", "add", {"numbers": [2, 3]}), WRITE, FINISH)

    async def main(env):
        tools = EnvironmentTools.of(env, TASK)
        client = ChatCompletionsClient("m", 100, context_window_tokens=10**5, base_url=server.url, api_key="none")
        logger = RunLogger(tools, plugins=plugins)
        agent = stirrup.Agent(client, "mine", tools=[tools, add], system_prompt=tools.system_prompt, logger=logger)
        async with agent.session() as session:
            await session.run([tools.task])

    with TerminalEnv() as env:
        asyncio.run(main(env))
    [run] = announced
    assert (run.outcome.status, run.model) == ("success", "m")
    seen = [(step.action.tool, step.observation.text) for step in run.steps if step.action]
    assert seen == [("add", "5"), ("bash", ""), ("finish", "It is written.")]
    assert run.input_tokens > 0
