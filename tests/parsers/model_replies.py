"""What a model writes and what its server sends, as the adapters and the gateway read it."""

import contextlib
import json
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import orjson

from agentlint.harness.agents.meter import receipt_of
from agentlint.harness.replies import code_in, json_in
from agentlint.plugin.model import Message, ModelError, ModelSpec, Reply, Tool, ToolCall
from agentlint.plugin.models import open_model
from agentlint.plugin.models.text_commands import as_text, is_settled, read_commands, with_commands
from tests.parsers import Target, given
from tests.servers import PROTOCOLS

TEXT = {"type": "string"}
BASH = Tool("bash", "Run.", {"properties": {"command": TEXT}, "required": ["command"]})
WRITE = Tool("write", "Save.", {"properties": {"path": TEXT, "modes": {}}, "required": ["path", "modes"]})
SCREEN = Tool("desk", "Click.", {}, (800, 600))
TASK = [Message("user", "Go.")]
CALLS = [("a", ToolCall("", "bash", {"command": "ls"})), ("b", ToolCall("", "computer", {"action": "wait"}))]


def text_commands(data: bytes, _: Path) -> None:
    text, tools = data.decode(errors="replace"), [BASH, WRITE]
    reply = with_commands(Reply(Message("assistant", text)), tools)
    assert text.startswith(reply.message.text) and len(reply.message.calls) <= 1
    if is_settled(text, tools):
        assert read_commands(text + "\n```bash\nrm a\n```\n", tools) == reply.message.calls
    for call in reply.message.calls:
        orjson.dumps(call)
        if not call.problem:
            written = as_text([Message("assistant", calls=(call,))], tools)[-1].text
            assert read_commands(written, tools) == (call,)


def code_and_json(data: bytes, _: Path) -> None:
    text = data.decode(errors="replace")
    assert code_in(text, "def") in text
    assert (found := json_in(text, "a")) is None or "a" in found


@cache
def _adapters():
    providers = ("openai", "openai-responses", "anthropic")
    return [open_model(ModelSpec(f"{name}:any", "http://127.0.0.1:1", text_commands=False)) for name in providers]


def _answers(_: Path) -> list[bytes]:
    _adapters()  # the SDKs take longer to import than the fuzzer allows one input
    return [text.encode() for text in (*ANSWERS, ERROR)]


def answer(data: bytes, _: Path) -> None:
    """Whatever is taken for a reply can be stored, counted and sent back."""
    for model in _adapters():
        model.endpoint._client = SimpleNamespace(post=lambda *_, **__: json.loads(data))
        with contextlib.suppress(ModelError):
            reply = model.reply(TASK, [BASH, SCREEN])
            said = reply.message
            orjson.dumps([said.text, said.calls, reply.input_tokens + reply.output_tokens + reply.cached_tokens])
            assert all(isinstance(call.arguments, dict) and isinstance(call.name, str) for call in said.calls)
            model.reply([*TASK, said, *(Message("tool", "", call_id=call.id) for call in said.calls)], [BASH, SCREEN])


def receipt(data: bytes, _: Path) -> None:
    counted = receipt_of(data)
    orjson.dumps(list(counted))
    assert counted.read >= 0 and counted.written >= 0


ANSWERS = [json.dumps(build("<think>a</think>Hello.", CALLS, 9, 3)) for build in PROTOCOLS.values()]
ERROR = '{"error": {"code": "server_error", "message": "Busy."}}'
TARGETS = {
    "text-commands": Target(
        text_commands,
        given(
            "So:\n```sh\ncat <<'E'\n```\nE\n```\nDone.",
            "1. Next\n  ````write\n  path: a\n  modes: [1]\n  ````\n",
            '```\n{"command": "ls"}\n```',
        ),
    ),
    "code-and-json": Target(code_and_json, given('{"b": 1}:\n```json\n{"a": [1]}\n```', "```py\ndef f(): ...\n```")),
    "model-answer": Target(answer, _answers),
    "receipt": Target(receipt, given(*ANSWERS, f"event: a\ndata: {ANSWERS[2]}\n\ndata: {ERROR}\n\n")),
}
