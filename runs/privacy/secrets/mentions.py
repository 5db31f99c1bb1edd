"""Finds the telling names in a text."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from agentlint.runs.privacy.cues import Scan
from agentlint.runs.privacy.secrets.labels import CUES, EASTERN_NAME, Label, label_of

NAME_CUES = frozenset(CUES)
FORWARDS = re.compile(
    r"(?:[\w-]|\.(?=\w)){1,64}+(?:(?:'s)? (?i:security|insurance|keys?|codes?|number|no|phrase|words|id|card|account"
    r"|content|licen[cs]e|fiscale|(?:(?<=log )|(?<=sign )|(?<=logged )|(?<=signed ))[io]n)\b){0,2}(?: \d(?=:))?",
    re.ASCII,
)
# These mean more with the word before them, as in "API key".
HEADS = ("key", "keys", "token")
EASTERN = re.compile("[\u3040-\ud7a3]")


class LabelMatch(NamedTuple):
    start: int
    end: int
    name: str
    label: Label


def find_mentions(text: str, scan: Scan) -> Iterator[LabelMatch]:
    """In order of position, for each script."""
    end = 0
    for position in sorted(position for cue in scan.cues & NAME_CUES for position in scan.positions[cue]):
        if position >= end and (rest := FORWARDS.match(text, position)):
            start, end = scan.start_of_word(position), rest.end()
            name = text[start:end]
            if label := label_of(_with_word_before(text, scan, start, end) if name.lower() in HEADS else name):
                yield LabelMatch(start, end, name, label)
    for match in EASTERN_NAME.finditer(text) if EASTERN.search(scan.unusual) else ():
        if label := label_of(match[0]):
            yield LabelMatch(*match.span(), match[0], label)


def _with_word_before(text: str, scan: Scan, start: int, end: int) -> str:
    return text[scan.start_of_word(start - 1 if start and text[start - 1] == " " else start) : end]
