"""Gives each identifier in a conversation a stand-in, and the same one wherever it comes again."""

import re
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from agentlint.plugin.run import Action, Observation, Run, Step
from agentlint.runs.privacy.escapes import through_escapes
from agentlint.runs.privacy.personal.identifiers import encode, find_encoded, find_identifiers, identity_of
from agentlint.runs.privacy.personal.names import find_names
from agentlint.runs.privacy.personal.phrases import is_everyday, kind_of_label
from agentlint.runs.privacy.secrets.detect import kind_of_field, name_of, secret_arguments, secrets_in_answers
from agentlint.runs.privacy.secrets.known import is_distinctive, whole_words
from agentlint.runs.privacy.spans import swapped, without_overlaps

# They keep the shape of what they stand for, so that a model has less reason to see a test in them.
STAND_INS = {
    "account": "000-000-{:06}",
    "address": "{}-Example-Street",
    "birth": "19{:02}-01-01",
    "card": "0000-0000-0000-{:04}",
    "code": "{:04}",
    "email": "person{}@example.com",
    "id": "000-00-{:05}",
    "ip": "203.0.113.{}",
    "korean-id": "000000-0{:06}",
    "korean-phone": "010-0000-{:04}",
    "location": "0.{:04}",
    "mac": "02:00:00:00:00:{:02}",
    "name": "Person{}",
    "phone": "+1-555-000-{:04}",
    "postcode": "{:05}",
    "secret": "redacted-secret-{}",
    "user": "user{}",
}
MAX_SPREAD = 2000
MAX_REMEMBERED = 20_000
MAX_ENCODINGS = 2  # Base64 inside Base64
ENCODED = "encoded"
Identifier = tuple[int, int, tuple[str, str]]  # where it is written, its kind, and how it reads
_remembered: dict[tuple[int, int, tuple[str, ...]], list[Identifier]] = {}


class StandIns:
    """The stand-ins of one conversation. They are numbered from 1 in each, so they link no two conversations."""

    def __init__(self, name_models: Sequence[str] = ()) -> None:
        self.counts: Counter[str] = Counter()  # of different identifiers, by kind
        self._name_models = tuple(name_models)
        self._stand_ins: dict[tuple[str, str], str] = {}
        self._given: set[str] = set()
        self._originals: dict[str, str] = {}
        # Values that are hidden even where their surroundings do not give them away.
        self._spread: dict[str, str] = {}
        self._as_spelt: dict[tuple[str, str], str] = {}

    def hide_run(self, run: Run, beside: Sequence[str] = ()) -> Run:
        """The run with stand-ins for its identifiers. `beside` is text that will be sent with it."""
        for text in beside:
            self._learn(text)
        for before, step in zip([None, *run.steps], run.steps, strict=False):
            for secret in secrets_in_answers(before, step):
                self._stand_in("secret", secret)
        self._rewrite_run(run, self._learn)
        return self._rewrite_run(run, self._replace) if self._stand_ins else run

    def hide(self, text: str) -> str:
        return self._replace(self._learn(text))

    def reveal(self, text: str) -> str:
        """With the real values, for a source on this side of the model. Secrets stay hidden."""
        return swapped(text, _occurrences(self._originals, text))

    def reveal_action(self, action: Action) -> Action:
        return self._rewrite_action(action, self.reveal, False)

    def _learn(self, text: str, depth: int = MAX_ENCODINGS) -> str:
        for _, _, (kind, value) in self._find(text):
            if kind != ENCODED:
                self._stand_in(kind, value)
            elif depth:
                self._learn(value, depth - 1)
        return text

    def _replace(self, text: str, depth: int = MAX_ENCODINGS) -> str:
        found = []
        for start, end, (kind, value) in self._find(text):
            if kind != ENCODED:
                found.append((start, end, self._stand_in(kind, value)))
            elif depth and (hidden := self._replace(value, depth - 1)) != value:
                found.append((start, end, encode(hidden)))
        return swapped(text, found + through_escapes(partial(_occurrences, self._spread), text))

    def _stand_in(self, kind: str, value: str) -> str:
        if (kind, value) not in self._as_spelt:
            self._as_spelt[kind, value] = value if value in self._given else self._assign(kind, value)
        return self._as_spelt[kind, value]

    def _assign(self, kind: str, value: str) -> str:
        key = (kind, identity_of(kind, value))
        if not (stand_in := self._stand_ins.get(key)):
            if kind == "name" and value in self._spread:  # one part of a name that is known
                return self._spread[value]
            self.counts[kind] += 1
            is_korean = kind == "phone" and re.match(r"\W*(?:0|82)", value)
            stand_in = self._stand_ins[key] = STAND_INS["korean-phone" if is_korean else kind].format(self.counts[kind])
            self._given.add(stand_in)
            if kind != "secret":
                self._originals[stand_in] = value
        for spelling in _spellings(kind, value):
            if spelling not in self._spread and len(self._spread) < MAX_SPREAD:
                self._spread[spelling] = stand_in
        return stand_in

    def _find(self, text: str) -> list[Identifier]:
        """Every text is searched twice, and a system prompt in every conversation."""
        key = (hash(text), len(text), self._name_models)
        if (merged := _remembered.get(key)) is None:
            found = through_escapes(self._search, text)
            merged = without_overlaps(one for one in found if one[2][0] != ENCODED)
            merged += (one for one in found if one[2][0] == ENCODED)
            if len(_remembered) >= MAX_REMEMBERED:
                _remembered.clear()
            _remembered[key] = merged
        return merged

    def _search(self, text: str) -> list[Identifier]:
        found = find_identifiers(text) + [name for model in self._name_models for name in find_names(text, model)]
        plain = [(start, end, (kind, text[start:end])) for start, end, kind in without_overlaps(found)]
        return plain + [(start, end, (ENCODED, read)) for start, end, read in find_encoded(text)]

    def _rewrite_run(self, run: Run, rewrite: Callable[[str], str]) -> Run:
        cwd = rewrite(run.cwd)
        steps = []
        for step in run.steps:
            text, seen = rewrite(step.text), step.observation
            action = step.action and self._rewrite_action(step.action, rewrite)
            seen = seen and Observation(rewrite(seen.text), seen.exit_code, seen.is_error)
            steps.append(Step(step.role, text, action, seen))
        tools = tuple(self._rewrite_value(tool, rewrite, False) for tool in run.tools)
        return replace(run, steps=tuple(steps), cwd=cwd, tools=tools)

    def _rewrite_action(self, action: Action, rewrite: Callable[[str], str], by_name: bool = True) -> Action:
        arguments = self._rewrite_value(action.arguments, rewrite, by_name)
        command = action.command and rewrite(action.command)
        return Action(action.tool, arguments, command, rewrite(action.cwd), tuple(map(rewrite, action.edits)))

    def _rewrite_value(self, value: Any, rewrite: Callable[[str], str], by_name: bool, name: str = "") -> Any:
        """With `by_name`, an argument's name can give its value away."""
        if isinstance(value, dict):
            return {
                rewrite(key): self._rewrite_value(item, rewrite, by_name, name_of(key, value, name))
                for key, item in value.items()
            }
        if isinstance(value, list | tuple):
            if by_name and (secrets := secret_arguments(value)):
                value = list(value)
                for at, secret in secrets.items():
                    value[at] = value[at].removesuffix(secret) + self._stand_in("secret", secret)
            return [self._rewrite_value(item, rewrite, by_name, name) for item in value]
        if not isinstance(value, str | float) and not (isinstance(value, int) and value >= 1000):
            return value
        text = str(value)
        if by_name and (kind := kind_of_field(name, value)):
            return self._stand_in(kind, text)
        if by_name and len(text) <= 120 and (text[-1:].isdigit() or kind_of_label(name)):
            for _, _, (kind, found) in self._find(f'"{name}": "{text}"'):
                if found == text and kind != ENCODED:
                    return self._stand_in(kind, text)
        return value if (rewritten := rewrite(text)) == text else rewritten


def _spellings(kind: str, value: str) -> list[str]:
    if kind == "name":
        parts = (part for part in value.split() if len(part) > 2 and part[0].isupper() and not is_everyday(part))
        is_long = len(value.encode(errors="replace")) > 3 or (len(value) == 3 and value.istitle())
        return [value, *parts] if is_long else []
    if kind in ("code", "postcode", "location"):  # any other number may have these digits
        return []
    if kind == "user":
        return [value] if len(value) > 2 else []
    if kind == "secret":
        return [value] if is_distinctive(value) else []
    digits = re.sub(r"\D", "", value)
    return [value, digits] if kind not in ("email", "ip", "address") and len(digits) > 8 else [value]


def _occurrences(swaps: Mapping[str, str], text: str) -> list[tuple[int, int, str]]:
    """Whole words only, the longest first. A pattern would cost more to compile than a conversation to search."""
    present = sorted([old for old in swaps if old in text], key=len, reverse=True)
    return [(start, end, swaps[old]) for old in present for start, end in whole_words(old, text)]
