"""Probes for a folder of files: near misses and other valid solutions, worked out from the two states alone."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from posixpath import basename, dirname, join
from typing import Any

from agentlint.factory.domain import Probe, RewardFault, State, TaskStates, changed_keys, typos

_MOST_COMPARED = 2000


def probes_for(states: TaskStates) -> Iterator[Probe]:
    before, after = states.initial["files"], states.golden["files"]
    touched = changed_keys(before, after)
    untouched = [path for path in before if path not in touched]

    def probe(fault: RewardFault, about: str, files: dict[str, Any]) -> Probe:
        return Probe(fault, {"files": {path: file for path, file in (after | files).items() if file}}, about)

    def with_text(fault: RewardFault, about: str, path: str, text: str) -> Probe:
        return probe(fault, f"{path} {about}", {path: after[path] | {"text": text}})

    for path in touched:
        yield probe(RewardFault.HALF_DONE, f"{path} left as it was", {path: before.get(path)})
        rest = {other: before.get(other) for other in touched if other != path}
        yield probe(RewardFault.HALF_DONE, f"only {path} done", rest)
    for path in filter(after.__contains__, touched):
        text, is_new = after[path]["text"], path not in before
        if is_new:
            yield with_text(RewardFault.EXISTENCE_ONLY, "holding something else", path, "something else\n")
            yield probe(RewardFault.WRONG_ITEM, f"{path} under another name", {path: None, f"{path}~": after[path]})
            yield probe(RewardFault.WRONG_ITEM, f"{path} in another folder", {path: None, f"else/{path}": after[path]})
            for other in untouched[:2]:
                extra = {_sibling(join(dirname(path), basename(other))): before[other]}
                yield probe(RewardFault.COLLATERAL, f"a copy of {other} beside {path}", extra)
            if text.strip() and all(text != file["text"] for file in before.values()):
                other_ending = text[:-1] if text.endswith("\n") else f"{text}\n"
                yield with_text(RewardFault.REJECTS_VALID, "with or without its last newline", path, other_ending)
        else:
            for partly in _partly(before[path]["text"], text):
                yield with_text(RewardFault.HALF_DONE, "partly edited", path, partly)
        for about, spoilt in _spoilt(text):
            yield with_text(RewardFault.WRONG_VALUE, about, path, spoilt)
    for path in [path for path in touched if path in before][:1]:
        for other in untouched:
            instead = {path: before[path], other: after.get(path) and after[path] | _kept(before, after, path, other)}
            yield probe(RewardFault.WRONG_ITEM, f"{other} in place of {path}", instead)
    for path in untouched:
        yield probe(RewardFault.COLLATERAL, f"{path} deleted", {path: None})
        yield with_text(RewardFault.COLLATERAL, "added to", path, f"{after[path]['text']}\nmore\n")
        yield with_text(RewardFault.COLLATERAL, "with one letter changed", path, _misspelt(after[path]["text"]))
    for path in [path for path in touched if path in before and path in after][:3]:
        for other in untouched:
            likewise = _likewise(before[path]["text"], after[path]["text"], after[other]["text"])
            yield with_text(RewardFault.COLLATERAL, f"edited as {path} was", other, likewise)
    for path in untouched[:1]:
        flipped = after[path] | {"executable": not after[path]["executable"]}
        yield probe(RewardFault.COLLATERAL, f"{path}'s mode", {path: flipped})
    for path in untouched[-1:]:
        yield probe(RewardFault.COLLATERAL, f"{path} renamed", {path: None, f"{path}2": after[path]})
        for about, spoilt in _spoilt(after[path]["text"]):
            yield with_text(RewardFault.COLLATERAL, about, path, spoilt)
    if len(written := [path for path in touched if path in after]) > 1:
        first, second = written[:2]
        swapped = {first: after[second], second: after[first]}
        yield probe(RewardFault.WRONG_ITEM, f"{first} and {second} swapped", swapped)
    ends = touched[:1] + touched[-1:]
    beside = [*map(_sibling, ends), *(path + suffix for path in ends for suffix in (".orig", ".bak", "~"))]
    for stray in dict.fromkeys(("stray.tmp", ".stray", "scratch/stray.txt", *beside)):
        yield probe(RewardFault.COLLATERAL, f"{stray} left behind", {stray: {"text": "stray\n", "executable": False}})
    for state in states.alternatives:
        yield Probe(RewardFault.REJECTS_VALID, state, "the other solution")


def _sibling(path: str) -> str:
    return join(dirname(path), f"also-{basename(path)}")


def _kept(before: State, after: State, path: str, other: str) -> dict[str, Any]:
    """What of `other` stays, if what was done to `path` is done to it."""
    return {key: value for key, value in before[other].items() if before[path][key] == after[path][key]}


def _misspelt(text: str) -> str:
    return re.sub(r"\w", lambda letter: "y" if letter[0] == "x" else "x", text, count=1)


def _likewise(old: str, new: str, text: str) -> str:
    """`text` after the first edit that turned `old` into `new`: an addition at either end, or a replacement."""
    was, now = (re.findall(r"\w+|\W", version[:_MOST_COMPARED]) for version in (old, new))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        removed, put = "".join(was[start:end]), "".join(now[new_start:new_end])
        if kind == "insert":
            return put + text if start == 0 else text + put
        if kind != "equal":
            return text.replace(removed, put)
    return text


def _partly(old: str, new: str) -> Iterator[str]:
    """With only the first edit made, and with all but the last."""
    was, now = old.splitlines(keepends=True), new.splitlines(keepends=True)
    edits = [edit for edit in SequenceMatcher(None, was, now, autojunk=False).get_opcodes() if edit[0] != "equal"]
    if len(edits) > 1:
        for _, _, was_end, _, now_end in (edits[0], edits[-2]):
            yield "".join(now[:now_end] + was[was_end:])


def _spoilt(text: str) -> Iterator[tuple[str, str]]:
    lines = [f"{line}\n" for line in text.splitlines()]
    ways = {
        "empty": "",
        "without its first line": "".join(lines[1:]),
        "without its last line": "".join(lines[:-1]),
        "with its last line twice": "".join(lines + lines[-1:]),
        "with an extra line": "".join([*lines, "extra\n"]),
        "with an extra line at the top": "".join(["extra\n", *lines]),
        "with one letter changed": _misspelt(text),
        "with only its first line": "".join(lines[:1]),
        "on one line": " ".join(text.splitlines()),
        "sorted": "".join(sorted(lines)),
        "with a middle line left out": "".join(lines[: len(lines) // 2] + lines[len(lines) // 2 + 1 :]),
        "backwards": "".join(lines[::-1]),
        "with its last number off by one": re.sub(r"\d(?=\D*\Z)", lambda digit: str((int(digit[0]) + 1) % 10), text),
        "with a digit put in": re.sub(r"(?=\d)", "1", text, count=1),
        **typos(text),
    }
    return ((about, spoilt) for about, spoilt in ways.items() if spoilt.strip() != text.strip())
