"""Whether a logged record may be used again. Logs have no standard field for it, so a refusal is read widely."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from agentlint.runs.logs.logfile import LogFile, Record, parse_json

YES = frozenset({"true", "yes", "y", "1", "given", "granted"})
NO = frozenset({"false", "no", "n", "0", "none"})
# Matched against a field's name, in lower case and with only its letters.
REFUSES = re.compile(
    r"opt(?:ed)?out(?:of\w{1,80})?$|^(?:is)?(?:donot|no)(?:train|use|share)|(?:donot|dont|notfor|never)train|"
    r"exclude[ds]?fromtraining|training(?:refused|prohibited|forbidden|disallowed|excluded)$|"
    r"consent(?:withdrawn|withheld|revoked|denied)$"
)
AGREES = re.compile(
    r"consent(?:ed|given|granted|status|(?:to|for)\w{1,80})?$|opt(?:ed)?in$|^allow(?:training|replay)|^trainingallowed|동의$"
)
ABOUT_SOMETHING_ELSE = re.compile(r"marketing|newsletter|cookie|sms|email|마케팅|광고")
# What was said and done, where such a word is the conversation's subject.
CONTENT = frozenset({"content", "tool_calls", "function_call", "tools", "functions", "response_format", "value"})
LABELS = frozenset({"tags", "labels", "flags"})


def consent_in(record: Record) -> str:
    """`given`, `withheld`, or empty if a record does not say. Whatever is not a plain yes withholds it."""
    answers = set(_answers(record))
    return "withheld" if False in answers else "given" if answers else ""


def refuses_throughout(log: LogFile) -> bool:
    """Whether the run just read from `log` is refused by its own record or, in a log of events, by the first ones."""
    if log.run_fields:
        return consent_in(log.run_fields) == "withheld"
    # Deeper in an event lie tools' arguments and results, where such a field is the subject of the work.
    events = (record for record in log.head if "type" in record and "messages" not in record)
    return any(False in _answers(fields, 0) for event in events for fields in (event, event.get("metadata")))


def _answers(fields: Any, depth: int = 4) -> Iterator[bool]:
    if isinstance(fields, list):
        for item in fields if depth else ():
            yield from _answers(item, depth - 1)
    for name, value in fields.items() if isinstance(fields, dict) else ():
        if value is None or name in CONTENT:
            continue
        if name in LABELS and isinstance(value, list):
            yield from (False for label in value if isinstance(label, str) and _sense_of(label) is False)
        if (sense := _sense_of(name)) is None:
            value = parse_json(value) if name == "metadata" and isinstance(value, str) else value
            if depth and isinstance(value, dict | list):
                yield from _answers(value, depth - 1)
        elif sense:
            yield str(value).strip().lower() in YES
        elif str(value).strip().lower() not in NO:
            yield False


@lru_cache(maxsize=1024)
def _sense_of(name: str) -> bool | None:
    """True for a field that agrees when it is set, and False for one that refuses."""
    letters = re.sub(r"[\W_]", "", name.lower())
    if ABOUT_SOMETHING_ELSE.search(letters):
        return None
    if REFUSES.search(letters):
        return False
    return True if AGREES.search(letters) else None
