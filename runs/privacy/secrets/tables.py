"""Reads the columns of a table: CSV, Markdown, a database's or a program's output, an SQL INSERT."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from agentlint.runs.privacy.secrets.values import Value

GAPS = ",;|\t│"
CELLS = {gap: re.compile(rf"(?: *+(?:\"([^\"]*+)\"|'([^']*+)') *+|([^{gap}]*+))(?:[{gap}]|\Z)") for gap in GAPS}
ALIGNED_CELL = re.compile(r"\S+(?: \S+)*")
HEADING = re.compile(r"[\w .#*/`()-]{0,40}")
LINE_NUMBER = re.compile(r" {0,8}\d{1,6}→| {1,8}\d{1,6}\t")
NUMBERED_CODE = re.compile(r"\d+\t(?:[^,;|]*$|\s)|[^=]*=|\s*[/#*]{1,2} ")
RULE = re.compile(r"[-+|:= ─-╿]+")
INSERT = re.compile(r"\(([\w\s,`\"\[\]]{1,2000}+)\)\s{0,40}(?:VALUES|values)")
TUPLE = re.compile(r"[\s,]{0,40}+\(((?:'[^']{0,2000}+'|\([^()]{0,200}+\)|[^()']){1,2000}+)\)")
MAX_ROW = 4000
Kind = TypeVar("Kind")
Columns = Callable[[list[str]], Sequence[Kind | None]]  # gives what each heading announces, if anything


def read_table(text: str, position: int, columns: Columns[Kind]) -> tuple[list[tuple[Kind, Value]], int]:
    """The cells under headings that `columns` picks, if `position` is in a table's first line; and where it ends."""
    lines = _lines(text, max(text.rfind("\n", max(0, position - MAX_ROW), position) + 1, position - MAX_ROW))
    _, header, end = next(lines, (0, "", position))
    if NUMBERED_CODE.match(header):
        return [], end
    gap = max(GAPS, key=header.count)
    gap = gap if gap in header else " "
    names = [cell.text for cell in _cells(header, gap, 0)]
    found: list[tuple[Kind, Value]] = []
    if sum(map(bool, names)) > 1 and all(map(HEADING.fullmatch, names[1:])) and any(kinds := columns(names)):
        for start, line, line_end in lines:
            if not RULE.fullmatch(line):
                if len(cells := _cells(line, gap, start)) != len(names):
                    break
                found += ((kind, cell) for kind, cell in zip(kinds, cells, strict=True) if kind)
            end = line_end
    return found, max(end, position)


def read_inserts(text: str, columns: Columns[Kind]) -> Iterator[tuple[Kind, Value]]:
    for insert in INSERT.finditer(text) if "VALUES" in text or " values" in text else ():
        kinds, position = columns([name.strip('`"[] \n\t') for name in insert[1].split(",")]), insert.end()
        while any(kinds) and (row := TUPLE.match(text, position)):
            cells = _cells(row[1].replace("\n", " "), ",", row.start(1))
            yield from ((kind, cell) for kind, cell in zip(kinds, cells, strict=False) if kind)
            position = row.end()


def _lines(text: str, start: int) -> Iterator[tuple[int, str, int]]:
    """Less the numbers that a reading tool puts before them. A very long line comes in pieces."""
    while start < len(text):
        end = newline if (newline := text.find("\n", start, start + MAX_ROW)) >= 0 else start + MAX_ROW
        start = number.end() if (number := LINE_NUMBER.match(text, start)) else start
        yield start, text[start:end].removesuffix("\r"), end
        start = end + 1


def _cells(line: str, gap: str, offset: int) -> list[Value]:
    if gap == " ":
        return [Value(offset + one.start(), offset + one.end(), one[0], False) for one in ALIGNED_CELL.finditer(line)]
    cells, position = [], 0
    while position <= len(line) and (cell := CELLS[gap].match(line, position)) and (group := cell.lastindex):
        start = offset + cell.end(group) - len(cell[group].lstrip(" \t`"))
        content = cell[group].strip(" \t`").rstrip("\"'")
        cells.append(Value(start, start + len(content), content, group < 3))
        position = cell.end() if cell[0].endswith(gap) else cell.end() + 1
    return cells
