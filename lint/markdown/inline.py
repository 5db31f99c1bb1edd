"""What stands inside a passage: code spans, links, imports and words."""

import re
from typing import NamedTuple

from agentlint.base.text import one_line, shortened

# Opening on a literal lets the search skip ahead, and the first branch takes the usual span in one step.
CODE_SPAN = re.compile(r"(`(?<!``)`{0,2}+)(?!`)([^`]{1,400}+|(?:[^`]|(?!\1(?!`))`{1,9}+){1,400}?)\1(?!`)")
LINK_TARGET = r"\]\(\s?(<[^<>\n]{1,400}>|(?:[^\s()]|\([^\s()]{0,80}\)){1,400})"
IMPORT = r"(?<!\S)@((?:\\ |[^\s`])+)"
# With what people put in front of one: a quote's marker, a bracket, emphasis or a colon.
ANY_IMPORT = r"""@(?<![^\s>(\[*_"':（：]@)((?:\\ |[^\s`])+)"""
TRAILING_PUNCTUATION = ".,;:!?)]*_\"'。、，）"
UP_TO_AN_EXTENSION = r"(?a).{1,400}?\.\w++(?![/-]|\.\w)"


class ImportWord(NamedTuple):
    """One reading of a word that holds an `@`."""

    before: str  # the character that touches the `@`, if any
    target: str
    after: str
    offset: int


def code_spans(text: str) -> list[str]:
    return [span.strip() for _, span in CODE_SPAN.findall(text)] if "`" in text else []


def without_code(text: str) -> str:
    """`text` with each code span blanked by backticks, so that offsets still hold."""
    return CODE_SPAN.sub(_blanked, text) if "`" in text else text


def _blanked(match: re.Match[str]) -> str:
    span = match[0]
    return "\n".join("`" * len(line) for line in span.split("\n")) if "\n" in span else "`" * len(span)


def link_targets(text: str) -> list[str]:
    return [target.strip("<>") for target in re.findall(LINK_TARGET, without_code(text))] if "](" in text else []


def import_targets(text: str) -> list[str]:
    """What follows each `@` that an agent would try to read as a file."""
    words = re.findall(IMPORT, without_code(text)) if "@" in text else ()
    return [target for word in words if (target := _without_ending(word.replace("\\ ", " ")))]


def import_words(text: str) -> list[list[ImportWord]]:
    """For each `@` that may be meant as an import, the ways to read it, longest path first."""
    found = []
    for match in re.finditer(ANY_IMPORT, text) if "@" in text else ():
        word, start = match[1].replace("\\ ", " "), match.start()
        named = re.match(UP_TO_AN_EXTENSION, word)
        targets = dict.fromkeys((word, _without_ending(word), named[0] if named else ""))
        before = text[start - 1 : start].strip()
        found.append([ImportWord(before, target, word[len(target) :], start) for target in targets if target])
    return found


def _without_ending(word: str) -> str:
    return word.partition("#")[0].rstrip(TRAILING_PUNCTUATION)


def excerpt(text: str, width: int = 70) -> str:
    return shortened(one_line(text[: width * 4]), width)
