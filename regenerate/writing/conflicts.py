"""Settles a merge conflict between two branches' learned lines, by keeping those of both."""

import re

from agentlint.lint.discovery import kind_of
from agentlint.lint.markdown.lines import split_lines
from agentlint.lint.markdown.parse import parse
from agentlint.lint.repo.repository import UnreadableFile
from agentlint.regenerate.writing import section
from agentlint.regenerate.writing.ledger import FileLedger

MARKER = re.compile(r"(<{7}|\|{7}|={7}|>{7})(?: .*)?\s*")


def with_both_sides(path: str, text: str, ledger: FileLedger) -> str | None:
    """`text` without its conflicts. None if it has none, or if anything but recorded lines is in dispute."""
    if "<<<<<<<" not in text or not (sides := _sides(text)):
        return None
    ours, theirs = (parse(path, kind_of(path) or "instructions", side) for side in sides)
    try:
        if None in (section.body_rows(ours), section.body_rows(theirs)):
            return None
    except UnreadableFile:
        return None
    if section.without_section(ours, ledger) != section.without_section(theirs, ledger):
        return None
    for line in ledger.lines:
        if section.find(theirs, line.text) and not section.find(ours, line.text):
            ours = section.with_line(ours, ledger, line)
    return ours.text


def _sides(text: str) -> tuple[str, str] | None:
    """The file as each branch would have it. None unless the markers are as git writes them."""
    ours: list[str] = []
    theirs: list[str] = []
    readers = {"": (ours, theirs), "<": (ours,), "|": (), "=": (theirs,)}
    may_follow = {"": "<", "<": "|=", "|": "=", "=": ">"}
    part, has_a_conflict = "", False
    for line in split_lines(text):
        if MARKER.fullmatch(line) and line[0] in may_follow[part]:
            part, has_a_conflict = line[0].strip(">"), True
        else:
            for side in readers[part]:
                side.append(line)
    return ("".join(ours), "".join(theirs)) if has_a_conflict and not part else None
