"""PDF files, through pypdf."""

from collections.abc import Iterator
from dataclasses import dataclass
from io import BytesIO
from typing import Any

from pypdf import PdfReader

from agentlint.gym_env.desktop.programs.formats.common import Facts
from agentlint.gym_env.desktop.programs.formats.measures import mismatches
from agentlint.gym_env.desktop.programs.formats.office import saved_again

_SLACK = 1  # points
_PAINTING = (b"S", b"s", b"f", b"f*", b"B", b"B*", b"b", b"b*", b"sh", b"Do")
_COLOURING = (b"rg", b"RG", b"g", b"G")


@dataclass(frozen=True)
class SamePrintout:
    """A judge of whether a PDF shows what Writer prints of the Word file `document`."""

    document: bytes

    def __call__(self, content: bytes) -> Iterator[str]:
        found = facts(content)
        return mismatches(facts(saved_again("docx", self.document, to="pdf")[0]), found, _SLACK)


def facts(content: bytes) -> Facts:
    return {"pages": {number: _page_facts(page) for number, page in enumerate(PdfReader(BytesIO(content)).pages, 1)}}


def _page_facts(page: Any) -> Facts:
    pieces: list[list[Any]] = []
    colours, marks = set(), []

    def see_text(text: str, _: Any, matrix: list[float], font: Any, size: float) -> None:
        if text.strip():
            typeface = str(font["/BaseFont"]).rpartition("+")[2]  # After the name of its subset.
            pieces.append(["".join(text.split()), typeface, float(size), float(matrix[4]), float(matrix[5])])

    def see_operator(operator: bytes, operands: list[Any], *_: Any) -> None:
        if operator in _COLOURING:
            colours.add(" ".join(f"{float(part):.1f}" for part in operands))
        elif operator in _PAINTING:
            marks.append(operator)

    page.extract_text(visitor_text=see_text, visitor_operand_before=see_operator)
    notes = [note for note in page.get("/Annots", ()) if note.get_object()["/Subtype"] != "/Link"]
    size = [float(page.mediabox.width), float(page.mediabox.height), page.rotation]
    return {"size": size, "text": dict(enumerate(pieces)), "colours": sorted(colours), "marks": len(marks + notes)}
