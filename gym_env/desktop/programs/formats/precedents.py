"""Which cells a workbook's formulas read. A range that stops a row short gives the right result on most inputs."""

from collections.abc import Iterator
from typing import Any

from openpyxl.formula.tokenizer import Token, Tokenizer
from openpyxl.utils import range_boundaries
from openpyxl.worksheet.formula import ArrayFormula

_COMPUTED_REFERENCES = ("OFFSET(", "INDIRECT(")


def unread_inputs(book: Any, model: Any) -> Iterator[str]:
    """Each formula that leaves out a number, or a cell of a range, that the model's formula in its place reads."""
    if any(":" in each.value.ref for sheet in book for each in filled(sheet) if isinstance(each.value, ArrayFormula)):
        return  # Only the first cell of an array holds its formula.
    for sheet in model:
        for cell in filled(sheet):
            if cell.data_type == "f" and (wanted := _inputs(cell, only_needed=True)):
                try:
                    found = _inputs(book[sheet.title][cell.coordinate])
                except ValueError:  # It has a name or a computed reference, which only recalculation can judge.
                    continue
                if unread := wanted - found:
                    yield f"{sheet.title}.{cell.coordinate} does not read {min(unread)}"


def _inputs(cell: Any, only_needed: bool = False) -> set[str]:
    """The cells with plain values that `cell` reads, directly or through other formulas.

    A single cell of text is not needed, since a formula may spell out a label.
    """
    seen, waiting = set(), [(cell, not only_needed)]
    while waiting:
        if (step := waiting.pop()) not in seen:
            seen.add(step)
            waiting += [(other, step[1] or is_range) for other, is_range in _precedents(step[0])]
    counted = (each for each, counts in seen if each.data_type == "n" or (counts and each.data_type != "f"))
    return {f"{each.parent.title}.{each.coordinate}" for each in counted}


def _precedents(cell: Any) -> Iterator[tuple[Any, bool]]:
    """Each filled cell that its formula names, and whether it does so by a range."""
    if cell.data_type != "f":
        return
    for token in Tokenizer(getattr(cell.value, "text", cell.value)).items:
        if token.value.upper().endswith(_COMPUTED_REFERENCES):
            raise ValueError("a computed reference")
        if token.subtype == Token.RANGE:
            name, _, area = token.value.rpartition("!")
            sheet = cell.parent.parent[name.strip("'").replace("''", "'")] if name else cell.parent
            left, top, right, bottom = range_boundaries(area)
            if ":" not in area and not top:
                raise ValueError("a name that looks like a column")
            for other in filled(sheet):
                row, column = other.row, other.column
                if (left or column) <= column <= (right or column) and (top or row) <= row <= (bottom or row):
                    yield other, ":" in area


def filled(sheet: Any) -> list[Any]:
    # Going by rows would make every cell up to the last that has a style.
    return [cell for cell in sheet._cells.values() if cell.value not in (None, "")]
