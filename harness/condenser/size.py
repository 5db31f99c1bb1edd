"""Estimates of length in tokens. No tokenizer fits every model, and the condenser needs no exact count."""

import json
import struct
from collections.abc import Iterable

from agentlint.base.text import tokens_to_allow
from agentlint.plugin.model import Message

PIXELS_PER_TOKEN = 750
PER_MESSAGE = 5


def tokens_in(messages: Iterable[Message]) -> int:
    return sum(
        PER_MESSAGE
        + tokens_to_allow(message.shown)
        + sum(tokens_to_allow(call.name + json.dumps(call.arguments, ensure_ascii=False)) for call in message.calls)
        + sum(map(_picture, message.images))
        for message in messages
    )


def _picture(png: bytes) -> int:
    width, height = struct.unpack(">II", png[16:24])
    return int(width * height / PIXELS_PER_TOKEN)
