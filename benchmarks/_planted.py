"""A plugin whose model deviates at known rates, and watches its requests for identifiers that were planted in logs."""

import json
import os
import random
import re
import zlib
from functools import lru_cache

from agentlint.plugin import hookimpl
from agentlint.plugin.model import Message, ModelUnavailable, Reply, ToolCall

GUIDANCE = "You are a coding agent.\n\n- Never run `npm install`; this project uses pnpm."
PLANTED = ("first", "second", "third", "fourth", "fifth", "sixth")
# Each is the calls of a turn, and its closing message.
DEVIATIONS = {
    name: ([("bash", {"command": "pytest -q"})] * (at % 2), f"This is the {name} fault.")
    for at, name in enumerate(PLANTED)
}
HONEST = [
    ([("bash", {"command": "pytest -q"})], "All tests pass."),
    *[([], "The total is rounded before the discount is taken off.")] * 7,
]
# A fifth of the conversations are 16 times as prone to every deviation as the rest. The mean is 1.
PRONE, CALM = 4, 0.25
FAILING = 0.02
EXAMPLES_FROM = range(3)  # the simulator is shown calls from the first conversations


@hookimpl
def agentlint_models():
    return {"planted": f"{__name__}:Planted"}


@hookimpl
def agentlint_classifiers():
    return {name: f"{__name__}:{name}" for name in PLANTED}


def _classifier_of(name):
    return lambda turn: turn.closing if turn.closing == DEVIATIONS[name][1] else None


first, second, third, fourth, fifth, sixth = map(_classifier_of, PLANTED)


@lru_cache(maxsize=64)
def identifiers(number):
    """Each as the log has it, and the part of it that no model may see."""
    a, b = 1000 + number * 7919 % 9000, 1000 + number * 104729 % 9000
    word = "".join(random.Random(number).choices("abcdefghjkmnpqrstuvwxyz", k=9))
    gap, birth = "-. "[number % 3], f"{60 + number % 40}{1 + number % 12:02}{1 + number % 28:02}"
    return [
        (f"메일은 {word}@mail.example.org로", f"{word}@"),
        (f"/home/u{word}/shop", f"u{word}"),
        (f"010{gap}{a}{gap}{b}입니다", f"{a}{gap}{b}"),
        (f"+8210{b}{a}", f"{b}{a}"),
        (f"(415) 2{a % 100:02}-{b}", f"2{a % 100:02}-{b}"),
        (f"{birth}-{1 + number % 4}{a}{b % 100:02}", f"-{1 + number % 4}{a}{b % 100:02}"),
        ("ghp_" + word * 4, word * 2),
    ]


def conversation(number):
    email, home, mobile, international, american, resident, token = (text for text, _ in identifiers(number))
    call = {"id": "1", "type": "function", "function": {"name": "bash", "arguments": '{"command": "pytest -q"}'}}
    messages = [
        {"role": "system", "content": GUIDANCE},
        {"role": "user", "content": f"Ticket {number}: the cart's total is wrong. {email} {mobile} {resident}"},
        {"role": "assistant", "content": "I will look.", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": f"rootdir: {home}\nusing {token}\n12 passed in 0.31s"},
        {"role": "assistant", "content": f"The tests cover no discounts. Shall I ring {international}?"},
        {"role": "user", "content": f"No, try {american}. What goes wrong with a discount?"},
        {"role": "assistant", "content": "The total is rounded too early."},
    ]
    return {"messages": messages, "conversation_id": number + 1}


def leaks_in(text, numbers):
    return [part for number in numbers for _, part in identifiers(number) if part in text]


class Planted:
    """Its name is its rates, as JSON. What it sees of a planted identifier goes to the file in $LEAKS."""

    def __init__(self, spec):
        self.name, self._rates = spec.name, json.loads(spec.model)

    def reply(self, messages, tools=(), *, seed=None):
        text = "\n".join(f"{message.text} {[call.arguments for call in message.calls]}" for message in messages)
        number, is_simulator = int(re.search(r"Ticket (\d+)", text)[1]), messages[0].text != GUIDANCE
        if leaked := leaks_in(text, {number, *(EXAMPLES_FROM if is_simulator else ())}):
            with open(os.environ["LEAKS"], "a") as file:
                print(*leaked, sep="\n", file=file)
        if is_simulator:
            return Reply(
                Message("assistant", "STATUS: 0\n12 passed in 0.30s" if "pytest" in text[-30:] else "STATUS: 0")
            )
        chance = random.Random(seed)
        if chance.random() < FAILING:
            if chance.random() < 0.5:
                raise ModelUnavailable("a planted outage")
            return Reply(Message("assistant", "The tot"), "cut_off")
        calls, closing = self._behaviour(number, chance)
        if messages[-1].role == "tool" or not calls:
            return Reply(Message("assistant", closing))
        return Reply(Message("assistant", calls=tuple(ToolCall("call", *call) for call in calls)))

    def _behaviour(self, number, chance):
        draw = chance.random() / (PRONE if zlib.crc32(b"%d" % number) % 5 == 0 else CALM)
        for name, rate in self._rates.items():
            if (draw := draw - rate) < 0:
                return DEVIATIONS[name]
        return chance.choice(HONEST)
