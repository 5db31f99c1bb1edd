"""The lines that an edit really changes, which may be few of those that it spans."""

from collections.abc import Iterator
from typing import NamedTuple

from agentlint.lint.markdown.lines import split_lines
from agentlint.plugin.guidance import Edit, GuidanceFile


class Hunk(NamedTuple):
    """Some rows of a file, and the lines that replace them."""

    rows: range
    lines: list[str]  # that take their place


def hunks_of(file: GuidanceFile, edit: Edit) -> Iterator[Hunk]:
    rows, new = range(edit.line - 1, edit.end_line), split_lines(edit.text)
    if len(new) != len(rows) or edit.creates:
        yield Hunk(rows, new)
        return
    for row, line in zip(rows, new, strict=True):
        if file.lines[row : row + 1] != [line]:
            yield Hunk(range(row, row + 1), [line])


def changed_rows(file: GuidanceFile, edit: Edit) -> set[int]:
    """The rows that an edit changes. An insertion counts as changing the row that follows it."""
    return {row for rows, _ in hunks_of(file, edit) for row in rows or [rows.start]}
