"""Each parser's samples, damaged at random. `make bench-fuzz` does the same for longer, guided by coverage."""

import json
import random
import re

import pytest

from tests.parsers import all_targets

TARGETS = all_targets()

SCRAPS = [
    *(bytes([byte]) for byte in b"\n\r\t \"'`-#>|[]{}\\:,\0\xff"),
    "\ufeff".encode(),
    "가".encode(),
    b"\n\n",
    b"1. ",
]
ODD_VALUES = [None, True, -1, 10**30, 1e400, "", "\ud800", "\0", "../a", "a" * 300, [], [[]], [""], {}, {"a": 1}]
JSON_VALUE = re.compile(rb'(?<=[:\[,]) ?("(?:[^"\\]|\\.)*+"(?!:)|\d+|null|\[[^\[\]{}]*\]|\{[^{}]*\})')


def damaged(data, chance):
    for _ in range(chance.randint(1, 3)):
        start = chance.randint(0, len(data))
        end, scrap = start + chance.choice([0, 0, 1, 5, 40]), chance.choice([*SCRAPS, b"", data[start // 2 : start]])
        # Most damage to JSON only makes it invalid, so change whole values too.
        if data.startswith(b"{") and chance.random() < 0.8 and (values := list(JSON_VALUE.finditer(data))):
            (start, end), scrap = chance.choice(values).span(1), json.dumps(chance.choice(ODD_VALUES)).encode()
        data = data[:start] + scrap + data[end:]
    return data


@pytest.mark.parametrize("name", TARGETS)
def test_damaged_input_is_read_or_refused(name, tmp_path):
    target, chance = TARGETS[name], random.Random(0)
    samples = target.samples(tmp_path)
    for data in (*samples, *(damaged(chance.choice(samples), chance) for _ in range(300))):
        target.check(data, tmp_path)
