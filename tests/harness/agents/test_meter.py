import json

import pytest

from agentlint.harness.agents.meter import ASIDES_PER_STEP, Failure, Meter, Receipt, receipt_of
from agentlint.harness.scene import Limits


def stream(*events, end="\n"):
    return "".join(f"data: {json.dumps(event)}{end}{end}" for event in events).encode() + b"data: [DONE]\n\n"


CACHED = {"input_tokens": 5, "cache_read_input_tokens": 90, "cache_creation_input_tokens": 5, "output_tokens": 1}
OPENAI = {"prompt_tokens_details": {"cached_tokens": 90}}
RESPONSES = {"input_tokens_details": {"cached_tokens": 90}}
THOUGHTFUL = {
    "promptTokenCount": 100,
    "cachedContentTokenCount": 90,
    "candidatesTokenCount": 8,
    "thoughtsTokenCount": 12,
}


@pytest.mark.parametrize(
    "body",
    [
        stream({"message": {"usage": CACHED}}, {"delta": {"text": '"error"'}}, {"usage": {"output_tokens": 20}}),
        stream({"usage": None}, {"usage": {"prompt_tokens": 100, "completion_tokens": 20, **OPENAI}}),
        stream({"response": {"error": None, "usage": {"input_tokens": 100, "output_tokens": 20, **RESPONSES}}}),
        stream({"usageMetadata": {"promptTokenCount": 100}}, {"usageMetadata": THOUGHTFUL}, end="\r\n"),
        json.dumps([{"usageMetadata": THOUGHTFUL}], indent=1).encode(),
    ],
)
def test_each_protocols_tokens_are_counted_once(body):
    assert receipt_of(body) == Receipt(100, 20, cached=90)


@pytest.mark.parametrize("body", [b"", b"<html>", b"{", b"[1]", b'{"usage": 3}', b'data: {"usage": \xff'])
def test_what_is_no_reply_counts_nothing(body):
    assert receipt_of(body) == Receipt()


def test_a_failed_response_gives_its_error():
    failed = {"type": "response.failed", "response": {"error": {"code": "server_error", "message": "Sorry."}}}
    assert receipt_of(stream(failed)).error == "server_error: Sorry."


def test_sub_agents_share_the_steps_and_a_failed_request_uses_none():
    meter = Meter(Limits(steps=2), 4, lambda: None)
    assert meter.admit(is_turn=True) and meter.admit(is_turn=True)
    meter.settle(Receipt(), Failure(429, "Wait."), is_turn=True)
    assert [meter.admit(is_turn=True), meter.admit(is_turn=True), meter.ending] == [True, False, "steps"]


def test_asides_are_no_steps_but_have_an_end():
    meter = Meter(Limits(steps=1), 4, lambda: None)
    assert [meter.admit(is_turn=False) for _ in range(ASIDES_PER_STEP + 1)] == [*[True] * ASIDES_PER_STEP, False]
