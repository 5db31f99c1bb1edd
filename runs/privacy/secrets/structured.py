"""Finds secrets by the structure around a text: a tool's arguments, and the question that a short answer follows."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from agentlint.plugin.run import Step
from agentlint.runs.privacy.secrets.detect import find_private, rules_in
from agentlint.runs.privacy.secrets.names import API_KEY, CODE, PASSWORD, TOKEN, rule_for
from agentlint.runs.privacy.secrets.values import HEX, Strength, strength_of, trimmed

# These fields hold what another field names, as in {"selector": "#password", "text": "..."}.
HOLDS_A_VALUE = frozenset({"value", "val", "text", "default", "input", "keys", "stringvalue", "parametervalue"})
MAX_NAME, MAX_VALUE, MAX_WORDS = 80, 4096, 64
GENERATES = re.compile(r"openssl rand|pwgen|urandom|genkey|randomBytes")
MAX_ANSWER, MAX_QUESTION = 200, 300


def kind_of_field(name: str, value: object) -> str:
    """What a field holds, going by its name; empty if that is nothing private."""
    if isinstance(value, bool) or not isinstance(value, str | int) or not (rule := rule_for(name)):
        return ""
    text = str(value)
    # A tool's argument is never a type or a variable, so any word will do as a password.
    is_word = rule in (PASSWORD, API_KEY) and text.isalpha() and len(text) > 3 and name.lower() != "pass"
    return rule.kind if is_word or (len(text) <= MAX_VALUE and rule.fits(text)) else ""


def name_of(key: str, record: Mapping[str, Any], parent: str = "") -> str:
    """The name that best describes a field: its own, one that a sibling gives, or that of the record."""
    if key.lower() in HOLDS_A_VALUE:
        for other, item in record.items():
            if other != key and isinstance(item, str) and len(item) <= MAX_NAME:
                names = (item, *reversed(item.split()))
                if name := next((name for name in names if rule_for(name)), ""):
                    return name
        return parent or key
    is_one_of_many = parent.lower().endswith(("secrets", "passwords", "tokens", "keys"))
    return parent if is_one_of_many and not rule_for(key) else key


def secret_arguments(words: Sequence[Any]) -> dict[int, str]:
    """In a command that is given as a list, the secret that each word holds, if only its neighbours show it."""
    if not 1 < len(words) <= MAX_WORDS or not all(isinstance(word, str) for word in words):
        return {}
    # A word with spaces in it is a script, or a phrase.
    shown = ["''" if len(word) > MAX_ANSWER else f"'{word}'" if " " in word else word for word in words]
    line = " ".join(shown)
    secrets = [line[start:end] for start, end, _ in find_private(line)]
    return {at: secret for at, word in enumerate(words) for secret in secrets if secret and word.endswith(secret)}


def secrets_in_answers(before: Step | None, step: Step) -> Iterator[str]:
    """What a user replies when asked for a password, or what a command that reads one prints."""
    if step.role == "user" and before:
        yield from _in_answer(before.text, step.text)
    elif step.action and step.action.command and step.observation:
        yield from _in_answer(step.action.command, step.observation.text)


def _in_answer(question: str, answer: str) -> Iterator[str]:
    if len(answer) > MAX_ANSWER or len(words := answer.split()) > 8:
        return
    words = [trimmed(word.strip("`'\"")) for word in words]
    candidates = [word for word in words if strength_of(word) >= Strength.NUMBERED]
    if not candidates:
        return
    rules = rules_in(question[-MAX_QUESTION:])
    for word in candidates:
        is_id = HEX.fullmatch(word) and (len(word) < 32 or len(words) > 1)
        if not rules.isdisjoint((PASSWORD, CODE)):
            least = Strength.NUMBERED if len(words) == 1 else Strength.STRONG
        elif not rules.isdisjoint((API_KEY, TOKEN)) or GENERATES.search(question):
            least = Strength.STRONG if len(words) == 1 else Strength.RANDOM
        else:
            return
        if not is_id and API_KEY.fits(word, least):
            yield word
