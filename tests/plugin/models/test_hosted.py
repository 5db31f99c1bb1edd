"""What holds for every adapter that talks to a server, through the real SDKs."""

import json
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from agentlint.plugin.model import (
    ContextOverflow,
    Message,
    ModelError,
    ModelSpec,
    ModelUnavailable,
    Tool,
    ToolCall,
    ask,
)
from agentlint.plugin.models import open_model
from tests.servers import Raw, free_port

KEY = "sk-test-0123456789abcdef"
TASK = [Message("system", "Work."), Message("user", "List the files.")]
AT_ONCE = {"retry-after-ms": "1"}


def error(status, message, code=None, **headers):
    return Raw({"error": {"message": message, "code": code}}, status, AT_ONCE | headers)


def variable(provider, name):
    return f"{provider.partition('-')[0].upper()}_{name}"


def test_a_call_and_its_result_go_round(stand_in, provider, bash):
    model = open_model(stand_in.say(["Looking.", ToolCall("c1", "bash", {"command": "ls"})], "Two.").spec(provider))
    first = model.reply(TASK, [bash])
    assert first.message == Message("assistant", "Looking.", calls=(ToolCall("c1", "bash", {"command": "ls"}),))
    assert first.stop == "done" and first.input_tokens and first.output_tokens
    second = model.reply([*TASK, first.message, Message("tool", "é.txt", call_id="c1", warning="Mind.")], [bash])
    assert second.message.text == "Two."
    sent = json.dumps(stand_in.requests[1].body, ensure_ascii=False)
    assert sent.count('"c1"') == 2 and "Mind.\\n\\né.txt" in sent
    assert not stand_in.probes


def test_a_tool_keeps_a_name_that_providers_reject(stand_in, provider):
    def call_it(request):
        offered = request.body["tools"][0]
        return ToolCall("", offered.get("function", offered)["name"])

    stand_in.otherwise = call_it
    reply = open_model(stand_in.spec(provider)).reply(TASK, [Tool("files/read.all", "Read.", {})])
    assert reply.message.calls[0].name == "files/read.all"
    assert "files/read" not in json.dumps(stand_in.requests[0].body)


def test_an_empty_reply_is_no_error(stand_in, provider):
    assert open_model(stand_in.say("").spec(provider)).reply(TASK).stop == "empty"


def test_half_a_surrogate_pair_is_replaced_both_ways(stand_in, provider):
    assert ask(open_model(stand_in.say("Fine\ud83d").spec(provider)), "", "a\ud83db").message.text == "Fine?"


@pytest.mark.parametrize(
    "headers",
    [
        {"retry-after": "86400"},
        {"retry-after": "Fri, 01 Jan 2100 00:00:00 GMT"},
        {"retry-after-ms": "86400000"},
        {"Retry-After-Ms": "inf", "retry-after": "121"},
    ],
)
def test_a_server_cannot_put_a_run_to_sleep(stand_in, provider, monkeypatch, headers):
    slept, sleep = [], time.sleep
    monkeypatch.setattr(time, "sleep", lambda seconds: slept.append(seconds) or sleep(0))
    stand_in.say(Raw({}, 429, headers), "Here.")
    assert open_model(stand_in.spec(provider)).reply(TASK).message.text == "Here." and 0 < max(slept) < 120


def test_a_wait_in_milliseconds_is_obeyed(stand_in, provider, monkeypatch):
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    open_model(stand_in.say(Raw({}, 429, {"retry-after-ms": "30000"}), "Here.").spec(provider)).reply(TASK)
    assert max(slept) == pytest.approx(30, abs=1)


def test_threads_get_their_own_replies(stand_in, provider):
    stand_in.otherwise = lambda request: json.dumps(request.body)
    model = open_model(stand_in.spec(provider))
    with ThreadPoolExecutor(4) as pool:
        replies = list(pool.map(lambda number: ask(model, "Work.", f"<{number}>"), range(12)))
    assert all(f"<{number}>" in reply.message.text for number, reply in enumerate(replies))


def test_a_rate_limit_and_an_outage_are_waited_out(stand_in, provider):
    stand_in.say(error(429, "slow down"), error(529, "overloaded"), "Here.")
    assert open_model(stand_in.spec(provider)).reply(TASK).message.text == "Here."


@pytest.mark.parametrize(
    ("answer", "kind", "words"),
    [
        (error(429, "tokens per minute: reduce the context length"), ModelUnavailable, "429"),
        (error(503, "busy"), ModelUnavailable, "busy"),
        (Raw(status=0), ModelUnavailable, "lost the connection"),
        (Raw({}, delay=1), ModelUnavailable, "timed out"),
        (Raw(b'{"choices": ['), ModelUnavailable, "broken JSON"),
        (error(200, "upstream failed", 502), ModelUnavailable, "upstream failed"),
        (error(429, "no credit", "insufficient_quota"), ModelError, "no credit"),
        (error(429, "spent", "project_spend_limit_exceeded"), ModelError, "spent"),
        (error(404, "no such model"), ModelError, "no such model"),
        (error(401, "who?"), ModelError, "--key-env"),
        (Raw(b"<html>", headers={"Content-Type": "text/html"}), ModelError, "protocol"),
        (Raw({"hello": 1}), ModelError, "protocol"),
        (error(400, "Too much.", "context_length_exceeded"), ContextOverflow, "Too much"),
        (error(400, "prompt is too long: 210000 tokens > 200000 maximum"), ContextOverflow, "too long"),
        (Raw(b"", 413), ContextOverflow, "413"),
    ],
)
def test_each_fault_has_its_kind(stand_in, provider, answer, kind, words):
    model = open_model(stand_in.say(answer).spec(provider, retries=0, timeout=0.1 if answer.delay else 60))
    with pytest.raises(ModelError, match=words) as raised:
        model.reply(TASK)
    assert raised.type is kind or (
        kind is ModelError and not issubclass(raised.type, ModelUnavailable | ContextOverflow)
    )


@pytest.mark.parametrize(("status", "code"), [(400, "invalid_prompt"), (403, "misalignment_policy_violation")])
def test_a_request_that_policy_blocks_is_a_refusal(stand_in, provider, status, code):
    assert open_model(stand_in.say(error(status, "Flagged.", code)).spec(provider)).reply(TASK).stop == "refused"


def test_a_server_that_is_not_there_ends_the_job(provider):
    model = open_model(ModelSpec(f"{provider}:any", f"http://127.0.0.1:{free_port()}", retries=1000))
    with pytest.raises(ModelError, match="cannot be reached") as raised:
        model.reply(TASK)
    assert not isinstance(raised.value, ModelUnavailable)


def test_the_providers_key_does_not_go_to_another_address(stand_in, provider, monkeypatch):
    for name in ("API_KEY", "AUTH_TOKEN", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(variable(provider, name), KEY)
    monkeypatch.setenv(variable(provider, "CUSTOM_HEADERS"), f"X-Gateway: {KEY}")
    open_model(stand_in.say("Hello.").spec(provider)).reply(TASK)
    assert KEY not in str(stand_in.requests[0])


def test_a_key_goes_to_the_address_that_it_is_paired_with(stand_in, provider, monkeypatch):
    spec = stand_in.say("One.", "Two.").spec(provider)
    monkeypatch.setenv("OTHER_KEY", "other-key\r\n")
    monkeypatch.setenv(variable(provider, "API_KEY"), KEY)
    open_model(replace(spec, key_env="OTHER_KEY")).reply(TASK)
    monkeypatch.setenv(variable(provider, "BASE_URL"), spec.base_url)
    open_model(spec.name).reply(TASK)
    named, paired = (str(request.headers) for request in stand_in.requests)
    assert "other-key" in named and KEY not in named and KEY in paired


@pytest.mark.parametrize("status", [400, 401, 500])
def test_a_key_that_the_server_quotes_is_not_shown(stand_in, provider, monkeypatch, status):
    monkeypatch.setenv("MY_KEY", KEY)
    model = open_model(stand_in.say(error(status, f"bad key {KEY}")).spec(provider, key_env="MY_KEY", retries=0))
    with pytest.raises(ModelError) as raised:
        model.reply(TASK)
    assert KEY not in repr(raised.value) + repr(vars(raised.value))


def test_a_redirect_is_not_followed(stand_in, provider):
    stand_in.say(Raw({}, 307, {"Location": f"{stand_in.url}/elsewhere/messages"}))
    with pytest.raises(ModelError, match="307"):
        open_model(stand_in.spec(provider)).reply(TASK)
    assert len(stand_in.requests) == 1


@pytest.mark.parametrize(
    ("spec", "words"),
    [
        (ModelSpec("gpt-5"), "PROVIDER:MODEL"),
        (ModelSpec("openai:"), "PROVIDER:MODEL"),
        (ModelSpec("ollama:qwen3"), "--base-url"),
        (ModelSpec("openai:gpt-5"), "set OPENAI_API_KEY"),
        (ModelSpec("anthropic:claude"), "set ANTHROPIC_API_KEY"),
        (ModelSpec("openai:a", "http://127.0.0.1:1", key_env=KEY), "--key-env"),
        (ModelSpec("openai:a", "localhost:8000"), "http://"),
        (ModelSpec("openai:a", f"http://me:{KEY}@127.0.0.1:1/v1"), "no password"),
    ],
)
def test_a_bad_spec_is_one_line(spec, words):
    with pytest.raises(ModelError, match=words) as raised:
        open_model(spec)
    assert "\n" not in str(raised.value) and KEY not in str(raised.value)


def test_a_server_that_drops_tools_gets_text_commands(stand_in, provider, bash):
    stand_in.counts_tools = False
    model = open_model(stand_in.say("I cannot see files.", "```bash\nls\n```", "Done.").spec(provider))
    assert model.reply(TASK, [bash]).message.calls[0].arguments == {"command": "ls"}
    assert model.reply(TASK, [bash]).message.text == "Done."
    assert ["tools" in request.body for request in stand_in.requests] == [True, False, False]


@pytest.mark.parametrize(
    "first", [error(400, "gemma:2b does not support tools"), '<tool_call>{"name": "bash", "arguments": {}}</tool_call>']
)
def test_a_server_that_rejects_tools_or_cannot_read_calls_gets_text_commands(stand_in, bash, first):
    stand_in.say(first, "```bash\nls\n```")
    assert open_model(stand_in.spec()).reply(TASK, [bash]).message.calls[0].name == "bash"


def test_code_in_the_answer_of_a_model_with_tools_is_not_run(stand_in, provider, bash):
    stand_in.otherwise = lambda request: "Run this yourself:\n```bash\nmake deploy\n```"
    model = open_model(stand_in.spec(provider))
    assert not model.reply(TASK, [bash]).message.calls + model.reply(TASK, [bash]).message.calls
    assert len(stand_in.probes) == 2
