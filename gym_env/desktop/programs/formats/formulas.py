"""Whether a workbook's formulas are right, however they are written. They are tried out in LibreOffice."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from openpyxl import load_workbook

from agentlint.gym_env.desktop.programs.formats.common import opened
from agentlint.gym_env.desktop.programs.formats.office import saved_again
from agentlint.gym_env.desktop.programs.formats.precedents import filled, unread_inputs
from agentlint.gym_env.desktop.programs.formats.workbooks import to_bytes, value_of


@dataclass(frozen=True)
class SameResults:
    """A judge of whether a workbook's formulas give what those of `model` give.

    They are tried on the saved numbers and on those of `variants`, which a typed-in result cannot follow. They must
    also read every number and range that the model's do.
    """

    model: bytes
    variants: Sequence[bytes]

    def __call__(self, content: bytes) -> list[str]:
        book, model = (load_workbook(opened(each)) for each in (content, self.model))
        if (formulas := _formulas(book)) == (wanted := _formulas(model)):
            return []
        if not formulas:
            return [f"{place} has no formula" for place in wanted]
        return list(unread_inputs(book, model)) or list(self._wrong_results(content))

    def _wrong_results(self, content: bytes) -> Iterator[str]:
        varied = (book for variant in self.variants for book in (variant, _with_inputs(content, variant)))
        results = list(map(_results, saved_again("xlsx", self.model, content, *varied)))
        for index, (wanted, found) in enumerate(zip(results[::2], results[1::2], strict=True)):
            when = "with other inputs, " if index else ""
            for place in wanted | found:
                if wanted.get(place) != found.get(place):
                    yield f"{when}{place} gives {found.get(place)!r}, not {wanted.get(place)!r}"


def _cells(book: Any) -> dict[str, Any]:
    return {f"{sheet.title}.{cell.coordinate}": cell for sheet in book for cell in filled(sheet)}


def _formulas(book: Any) -> dict[str, Any]:
    return {place: cell.value for place, cell in _cells(book).items() if cell.data_type == "f"}


def _with_inputs(content: bytes, variant: bytes) -> bytes:
    book = load_workbook(opened(content))
    for cell in _cells(load_workbook(opened(variant))).values():
        if cell.data_type != "f":
            book[cell.parent.title][cell.coordinate] = cell.value
    return to_bytes(book)


def _results(content: bytes) -> dict[str, Any]:
    return {place: value_of(cell) for place, cell in _cells(load_workbook(opened(content), data_only=True)).items()}
