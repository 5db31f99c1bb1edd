"""Each provider's own shapes. Requests are held against the SDKs' types."""

import base64
import io
import json
from dataclasses import replace

import pytest
from anthropic.types import MessageParam
from hypothesis import given
from hypothesis import strategies as st
from openai.types.chat import ChatCompletionMessageParam
from openai.types.responses import ResponseInputItemParam
from PIL import Image
from pydantic import TypeAdapter

from agentlint.gym_env.desktop.converters import DesktopControls
from agentlint.plugin.model import Message, ToolCall
from agentlint.plugin.models import open_model
from agentlint.plugin.models.conversation import well_formed, without_thinking
from agentlint.plugin.models.openai_responses import ONE_GREY_PIXEL
from tests.servers import Raw

TASK = [Message("system", "Work."), Message("user", "Press the button.")]
PNG = base64.b64decode(ONE_GREY_PIXEL.partition(",")[2])
TYPES = {"openai": ChatCompletionMessageParam, "openai-responses": ResponseInputItemParam, "anthropic": MessageParam}
THOUGHT = {"type": "thinking", "thinking": "Hm.", "signature": "sig"}


def chat(finish="stop", **message):
    usage = {"prompt_tokens": 100, "completion_tokens": 7, "prompt_tokens_details": {"cached_tokens": 60}}
    return Raw({"choices": [{"message": message, "finish_reason": finish}], "usage": usage})


def response(*output, why=None):
    usage = {"input_tokens": 100, "output_tokens": 7, "input_tokens_details": {"cached_tokens": 60}}
    ending = {"status": "incomplete" if why else "completed", "incomplete_details": {"reason": why}, "error": None}
    return Raw({"output": output, "usage": usage, **ending})


def claude(*content, stop="end_turn"):
    usage = {"input_tokens": 10, "cache_creation_input_tokens": 30, "cache_read_input_tokens": 60, "output_tokens": 7}
    return Raw({"content": content, "stop_reason": stop, "usage": usage})


def rejection(message):
    return Raw({"error": {"message": message}}, 400)


def sent(stand_in):
    body = stand_in.requests[-1].body
    return body.get("messages") or body["input"]


def go_on(model, messages, tools, **result):
    reply = model.reply(messages, tools)
    return [*messages, reply.message, *(Message("tool", call_id=call.id, **result) for call in reply.message.calls)]


@pytest.mark.parametrize(
    ("provider", "answer", "stop"),
    [
        ("openai", chat("length", content="I wi"), "cut_off"),
        ("openai", chat(refusal="No."), "refused"),
        ("openai", chat("content_filter"), "refused"),
        ("openai", chat(content="<think>Hm.</think>\n"), "empty"),
        ("openai-responses", response(why="max_output_tokens"), "cut_off"),
        ("openai-responses", response(why="content_filter"), "refused"),
        (
            "openai-responses",
            response({"type": "message", "content": [{"type": "refusal", "refusal": "No."}]}),
            "refused",
        ),
        ("openai-responses", Raw(response().body | {"status": "cancelled"}), "cut_off"),
        ("anthropic", claude(THOUGHT, stop="max_tokens"), "cut_off"),
        ("anthropic", claude(stop="model_context_window_exceeded"), "cut_off"),
        ("anthropic", claude(stop="refusal"), "refused"),
    ],
)
def test_how_a_reply_ended_and_what_it_cost(stand_in, provider, answer, stop):
    reply = open_model(stand_in.say(answer).spec(provider)).reply(TASK)
    assert (reply.stop, reply.input_tokens, reply.cached_tokens, reply.output_tokens) == (stop, 100, 60, 7)


@pytest.mark.parametrize("arguments", ['{"command": "ls', "[1]", '{"a": "\\ud83d"}', f'{{"a": {10**30}}}'])
def test_broken_arguments_are_reported_and_not_sent_back(stand_in, bash, arguments):
    function = {"name": "bash", "arguments": arguments}
    for provider, answer in (
        ("openai", chat(tool_calls=[{"function": function}])),
        ("openai-responses", response({"type": "function_call", "call_id": "c", **function})),
    ):
        model = open_model(stand_in.say(answer, "Sorry.").spec(provider))
        messages = go_on(model, TASK, [bash], warning="Bad.")
        assert "JSON" in messages[2].calls[0].problem
        model.reply(messages, [bash])
        assert '"arguments": "{}"' in json.dumps(sent(stand_in))


def test_reasoning_that_only_the_total_holds_is_counted(stand_in):
    usage = {"prompt_tokens": "100", "completion_tokens": 7.0, "total_tokens": 500}
    reply = open_model(stand_in.say(Raw(chat(content="Hi.").body | {"usage": usage})).spec()).reply(TASK)
    assert (reply.input_tokens, reply.output_tokens) == (100, 400)


def test_a_conversation_from_a_log_fits_the_sdks_types(stand_in, provider, bash):
    calls = (ToolCall("a:b/c" * 20, "mcp.bash", {"command": "ls"}), ToolCall("", "bash"))
    messages = [
        Message("assistant", calls=calls),
        Message("system", "A reminder."),
        Message("tool", "", (PNG,), call_id=calls[0].id),
        Message("tool", "whose?", call_id="lost"),
        Message("assistant", ""),
        Message("assistant", "Done."),
    ]
    open_model(stand_in.say(ToolCall("c", "bash")).spec(provider)).reply(messages, [bash])
    checker = TypeAdapter(TYPES[provider])
    for item in sent(stand_in):
        checked = checker.validate_python(item)
        assert json.loads(json.dumps(checked, default=list)) == item
    text = json.dumps(sent(stand_in))
    assert "a:b/c" not in text and all(part in text for part in ("A reminder.", "whose?", "iVBOR", "Done."))


ids = st.sampled_from(["", "a", "a b", "call00000"])
words = st.sampled_from(["", " ", "x"])
any_message = st.one_of(
    st.builds(Message, st.sampled_from(["system", "user"]), words),
    st.builds(Message, st.just("tool"), words, call_id=ids),
    st.builds(
        Message, st.just("assistant"), words, calls=st.lists(st.builds(ToolCall, ids, words), max_size=2).map(tuple)
    ),
)


@given(st.lists(any_message, max_size=8))
def test_any_conversation_is_made_well_formed(messages):
    made = well_formed(messages, "model")
    shape = "".join(message.role[0] for message in made).removeprefix("s")
    assert shape[0] == "u" and shape[-1] != "a" and not any(bad in shape for bad in ("s", "uu", "aa"))
    asked = [(at + 1 + n, call.id) for at, message in enumerate(made) for n, call in enumerate(message.calls)]
    assert asked == [(at, message.call_id) for at, message in enumerate(made) if message.role == "tool"]
    assert len({key for _, key in asked}) == len(asked)
    assert all(message.text.strip() or message.calls for message in made)
    assert sum(message.text.count("x") for message in made) == sum(message.text.count("x") for message in messages)


def test_screenshots_do_not_pile_up(stand_in, provider, desk):
    stand_in.otherwise = lambda request: ToolCall("", "other")
    model, messages = open_model(stand_in.spec(provider)), TASK
    for _ in range(14):
        messages = go_on(model, messages, [desk], images=(PNG,))
    counts = [str(request.body).count("iVBOR") for request in stand_in.requests]
    assert counts == [0, 1, 2, 3, 4, 5, 6, 7, 3, 4, 5, 6, 7, 3]


def test_thinking_in_the_text_is_not_acted_on():
    assert without_thinking("<think>\n```bash\nrm a\n```\n</think>\n\nDone.") == "Done."
    assert without_thinking("Strip the `</think>` tag.") == "Strip the `</think>` tag."


def test_chat_sends_reasoning_back_and_drops_what_the_server_rejects(stand_in, bash):
    call = {"id": "functions.bash:0", "function": {"name": "bash", "arguments": "{}"}, "extra_content": {"sig": 1}}
    stand_in.say(chat(tool_calls=[call], reasoning_content="Hm."), rejection("Unknown name 'seed'"), "Done.")
    model = open_model(stand_in.spec())
    model.reply(go_on(model, TASK, [bash]), [bash], seed=1)
    assert ["seed" in request.body for request in stand_in.requests[1:]] == [True, False]
    said = sent(stand_in)[2]
    assert said["reasoning_content"] == "Hm." and said["tool_calls"] == [call | {"type": "function"}]


def test_responses_computer_use(stand_in, desk):
    reasoning = {"type": "reasoning", "id": "rs", "summary": [], "encrypted_content": "opaque"}
    click = {"type": "click", "x": 5, "y": 6, "button": "left"}
    call = {"type": "computer_call", "id": "cu", "call_id": "c", "actions": [click], "pending_safety_checks": []}
    model = open_model(stand_in.say(response(reasoning, call), "Done.").spec("openai-responses"))
    messages = go_on(model, TASK, [desk], warning="Not allowed.", is_error=True)
    (asked,) = messages[2].calls
    assert asked.name == "desk" and DesktopControls(desk.screen).actions(asked)[0]["x"] == 5
    model.reply(messages, [desk])
    assert stand_in.requests[0].body["tools"] == [{"type": "computer"}] and not stand_in.requests[0].body["store"]
    *same, output, remark = sent(stand_in)[2:]
    assert same == [reasoning, call] and remark == {"role": "user", "content": "Not allowed."}
    Image.open(io.BytesIO(base64.b64decode(output["output"]["image_url"].partition(",")[2]))).verify()


def test_a_safety_check_stops_the_run(stand_in, desk):
    check = {"id": "s", "code": "malicious_instructions", "message": "The page gives orders."}
    call = {"type": "computer_call", "call_id": "c", "action": {"type": "wait"}, "pending_safety_checks": [check]}
    reply = open_model(stand_in.say(response(call)).spec("openai-responses")).reply(TASK, [desk])
    assert reply.stop == "refused" and not reply.message.calls and "gives orders" in reply.message.text


def test_anthropic_computer_use_caching_and_thinking(stand_in, desk):
    use = {
        "type": "tool_use",
        "id": "t",
        "name": "left_click",
        "input": {"coordinate": [5, 6]},
        "toolset_name": "computer",
    }
    model = open_model(stand_in.say(claude(THOUGHT, use, stop="tool_use"), "Done.", "Done.").spec("anthropic"))
    messages = go_on(model, TASK, [desk], images=(PNG,))
    (asked,) = messages[2].calls
    assert asked.name == "desk" and DesktopControls(desk.screen).actions(asked)[0]["x"] == 5
    model.reply(messages, [desk])
    _, said, (result,) = (turn["content"] for turn in sent(stand_in))
    assert said == [THOUGHT, use] and result["toolset_name"] == "computer" and result["cache_control"]
    # Thinking is bound to what came before it.
    model.reply([TASK[0], replace(TASK[1], text="In short: press it."), *messages[2:]], [desk])
    assert sent(stand_in)[1]["content"] == [use]


def test_anthropic_finds_the_computer_tool_that_a_model_takes(stand_in, desk):
    too_new = rejection(
        "'claude' does not support tool types: computer_toolset_20260801. Did you mean computer_20251124?"
    )
    model = open_model(stand_in.say(too_new, ToolCall("t", "computer", {"action": "screenshot"})).spec("anthropic"))
    assert model.reply(TASK, [desk]).message.calls == (ToolCall("t", "desk", {"action": "screenshot"}, "anthropic"),)
    assert stand_in.requests[1].headers["anthropic-beta"] == "computer-use-2025-11-24"
    assert stand_in.requests[1].body["tools"][0]["display_width_px"] == 1280


@pytest.mark.parametrize(("provider", "rejections"), [("openai", 0), ("openai-responses", 1), ("anthropic", 3)])
def test_with_no_computer_tool_the_screen_is_a_function(stand_in, desk, provider, rejections):
    call = ToolCall("t", "desk", {"type": "wait"})
    stand_in.say(*[rejection("Tool 'computer' is unknown.")] * rejections, call)
    assert open_model(stand_in.spec(provider)).reply(TASK, [desk]).message.calls == (call,)
    assert "Use the screen." in str(stand_in.requests[-1].body["tools"])
