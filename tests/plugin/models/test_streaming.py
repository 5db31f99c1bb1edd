"""Long replies from Anthropic, through the real SDK."""

import json
import time
from dataclasses import replace

import anthropic
import pytest

from agentlint.plugin.model import Message, ModelError, ModelUnavailable
from agentlint.plugin.models import open_model
from tests.servers import Raw

TASK = [Message("user", "List the files.")]


def block(index, start, kind, field, *parts):
    deltas = ({"type": "content_block_delta", "index": index, "delta": {"type": kind, field: part}} for part in parts)
    return [{"type": "content_block_start", "index": index, "content_block": start}, *deltas]


def events(arguments=('{"comm', 'and": "ls é"}'), reason="tool_use"):
    usage = {"input_tokens": 7, "cache_read_input_tokens": 3, "output_tokens": 1}
    call = {"type": "tool_use", "id": "c", "name": "bash", "input": {}}
    return [
        {"type": "message_start", "message": {"role": "assistant", "content": [], "usage": usage}},
        {"type": "ping"},
        *block(0, {"type": "thinking", "thinking": "", "signature": ""}, "thinking_delta", "thinking", "Hm", "m."),
        {"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": "signed"}},
        *block(1, {"type": "text", "text": ""}, "text_delta", "text", "Look", "ing."),
        *block(2, call, "input_json_delta", "partial_json", *arguments),
        *({"type": "content_block_stop", "index": index} for index in range(3)),
        {
            "type": "message_delta",
            "delta": {"stop_reason": reason},
            "usage": {"output_tokens": 9, "input_tokens": None},
        },
        {"type": "message_stop"},
    ]


def stream(sent):
    text = "".join(f"event: {event['type']}\ndata: {json.dumps(event, ensure_ascii=False)}\n\n" for event in sent)
    return Raw(text.encode(), headers={"Content-Type": "text/event-stream; charset=utf-8"})


def failing(kind):
    return stream([*events()[:4], {"type": "error", "error": {"type": kind, "message": "It went wrong"}}])


def model_of(server, **settings):
    return open_model(server.spec("anthropic", **{"max_tokens": 64_000, "text_commands": False} | settings))


@pytest.mark.parametrize("max_tokens", [16_000, 21_333, 21_334, 64_000])
def test_it_streams_just_when_the_sdk_would_insist(stand_in, max_tokens):
    stand_in.otherwise = lambda request: "Here."
    assert model_of(stand_in, max_tokens=max_tokens).reply(TASK).message.text == "Here."
    sdk = anthropic.Anthropic(api_key="none", base_url=stand_in.spec("anthropic").base_url)
    try:
        sdk.messages.create(model="stand-in", max_tokens=max_tokens, messages=[])
        insists = False
    except ValueError:
        insists = True
    assert stand_in.requests[0].body.get("stream", False) == insists


def test_a_reply_that_outlasts_the_time_out_arrives_whole_and_is_asked_for_once(stand_in, bash):
    model = model_of(stand_in.say(replace(stream(events()), pause=0.05), "Done."), timeout=1.5)
    reply = model.reply(TASK, [bash])
    assert len(stand_in.requests) == 1 and reply.stop == "done"
    assert (reply.message.text, reply.message.calls[0].arguments) == ("Looking.", {"command": "ls é"})
    assert (reply.input_tokens, reply.output_tokens) == (10, 9)
    model.reply([*TASK, reply.message, Message("tool", "a.txt", call_id="c")], [bash])
    thinking = stand_in.requests[1].body["messages"][1]["content"][0]
    assert thinking == {"type": "thinking", "thinking": "Hmm.", "signature": "signed"}


def test_a_call_that_is_cut_off_is_not_run(stand_in, bash):
    stand_in.say(stream(events(['{"command": "rm -r bu'], "max_tokens")))
    reply = model_of(stand_in).reply(TASK, [bash])
    assert reply.stop == "cut_off" and not any(call.arguments for call in reply.message.calls)


@pytest.mark.parametrize(
    "broken",
    [failing("overloaded_error"), stream(events()[:-1]), stream(events(["{"])), stream(events()[3:])],
    ids=["error", "ends early", "broken arguments", "no beginning"],
)
def test_a_stream_that_fails_is_retried(stand_in, bash, monkeypatch, broken):
    monkeypatch.setattr(time, "sleep", lambda seconds: None)
    assert model_of(stand_in.say(broken, stream(events()))).reply(TASK, [bash]).message.text == "Looking."
    with pytest.raises(ModelUnavailable):
        model_of(stand_in.say(broken), retries=0).reply(TASK, [bash])


def test_a_rejection_in_a_stream_is_not_retried(stand_in):
    with pytest.raises(ModelError, match="400: It went wrong"):
        model_of(stand_in.say(failing("invalid_request_error"))).reply(TASK)
    assert len(stand_in.requests) == 1
