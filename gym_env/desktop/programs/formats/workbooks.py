"""Excel workbooks, through openpyxl. Formulas are tried out in LibreOffice."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.formula.translate import Translator
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, notable, opened, saved
from agentlint.gym_env.desktop.programs.formats.precedents import filled, reads_all_ranges
from agentlint.gym_env.desktop.programs.headless import convert
from agentlint.gym_env.desktop.programs.home import as_bytes
from agentlint.gym_env.errors import EnvironmentFault

Rows = Sequence[Sequence[Any]]
# The parts of a cell's style that are a matter of taste. The others can hide its value or change its meaning.
TASTES = ("bold", "italic", "underline", "size", "font", "colour", "border", "fill", "align", "number")
_LEGIBLE_POINTS, _LEGIBLE_WIDTH = 7, 3


def workbook(sheets: Mapping[str, Rows]) -> Any:
    book = Workbook()
    book.remove(book.worksheets[0])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
        for column in range(1, sheet.max_column + 3):
            sheet.column_dimensions[get_column_letter(column)].width = 17
    return book


def to_bytes(book: Any) -> bytes:
    return saved(book.save)


def cells(sheet: Any, area: str) -> Iterator[Any]:
    return (sheet.cell(row, column) for row, column in CellRange(area).cells)


def fill(sheet: Any, area: str, formula: str) -> None:
    """Put `formula` in the first cell of `area`, and copy it to the rest."""
    for cell in cells(sheet, area):
        cell.value = Translator(formula, area.partition(":")[0]).translate_formula(cell.coordinate)


def facts(content: bytes, results: bool = False) -> Facts:
    """With `results`, a formula counts as the value that was saved with it."""
    book = load_workbook(opened(content), data_only=results)
    return {"sheets": book.sheetnames} | {sheet.title: _sheet_facts(sheet) for sheet in book.worksheets}


def _sheet_facts(sheet: Any) -> Facts:
    pane = sheet.sheet_view.pane
    return {cell.coordinate: _cell_facts(cell) for cell in filled(sheet)} | notable(
        hidden=sheet.sheet_state != "visible",
        hidden_rows=[number for number, row in sheet.row_dimensions.items() if row.hidden],
        hidden_columns=[
            letter
            for letter, column in sheet.column_dimensions.items()
            if column.hidden or 0 < column.width < _LEGIBLE_WIDTH
        ],
        merged=sorted(map(str, sheet.merged_cells.ranges)),
        frozen=pane and pane.state in ("frozen", "frozenSplit") and [int(pane.xSplit or 0), int(pane.ySplit or 0)],
        landscape=sheet.page_setup.orientation == "landscape",
        charts=[_chart_facts(chart) for chart in sheet._charts],
        pictures=len(sheet._images),
        conditions=len(sheet.conditional_formatting),
        choices=_choices(sheet),
    )


def _choices(sheet: Any) -> Facts:
    """The drop-down list of each cell that has one, as far as the sheet is filled."""
    rows, columns = (max((getattr(cell, side) for cell in filled(sheet)), default=0) for side in ("row", "column"))
    return {
        f"{get_column_letter(column)}{row}": sorted(re.findall(r'[^",\s][^",]*', rule.formula1 or ""))
        for rule in sheet.data_validations.dataValidation
        if rule.type and not rule.showDropDown  # Despite its name, it hides the list.
        for area in rule.sqref.ranges
        for row in range(area.min_row, min(area.max_row, rows) + 1)
        for column in range(area.min_col, min(area.max_col, columns) + 1)
    }


def _cell_facts(cell: Any) -> Facts:
    font, border, colour = cell.font, cell.border, _colour(cell.font.color)
    content = {"formula": getattr(cell.value, "text", cell.value)} if cell.data_type == "f" else {"value": _value(cell)}
    fill, number = cell.fill.fill_type and _colour(cell.fill.fgColor), _number_format(cell)
    style = notable(
        bold=font.b,
        italic=font.i,
        underline=bool(font.u),
        struck=font.strike,
        size=font.sz != 11 and font.sz,
        font=font.name != "Calibri" and font.name,
        colour=colour != "black" and colour,
        border=any(side and side.style for side in (border.left, border.right, border.top, border.bottom)),
        turn=cell.alignment.text_rotation,
        fill=fill,
        align=cell.alignment.horizontal != "general" and cell.alignment.horizontal,
        number=number,
        shown_as=number.startswith(("%", "date")) and number.split()[0],
        unreadable=(colour or "black") == (fill or "white") or (font.sz or 11) < _LEGIBLE_POINTS,
    )
    return content | notable(style=style, note=cell.comment and cell.comment.text.strip())


def _value(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat()
    return value.strip() if isinstance(value, str) else round(value, 6) if isinstance(value, float) else value


def _colour(colour: Any) -> str:
    return colour_name(colour.rgb) if colour is not None and colour.type == "rgb" else ""


def _number_format(cell: Any) -> str:
    """Such as "$ 2", for dollars with two decimals. Formats that show much the same are not told apart."""
    code = re.sub(r"\[\$([^-\]]*)[^\]]*\]", r"\1", cell.number_format.split(";")[0]).replace("USD", "$")
    if code == "General" or cell.data_type == "s":
        return ""
    if cell.is_date:
        return "date"
    decimals = re.search(r"\.(0+)", code)
    return f"{''.join(re.findall('[$€£₩%]', code))} {len(decimals[1]) if decimals else 0}".strip()


def _chart_facts(chart: Any) -> Facts:
    def area(source: Any) -> str:
        reference = source and (getattr(source, "strRef", None) or source.numRef)
        return re.sub(r"[$']", "", reference.f) if reference else ""

    paragraphs = chart.title.tx.rich.p if chart.title and chart.title.tx and chart.title.tx.rich else []
    return {
        "kind": getattr(chart, "barDir", None) or chart.tagname,
        "title": "".join(run.t for paragraph in paragraphs for run in paragraph.r).strip(),
        "series": [[area(series.cat), area(series.val)] for series in chart.series],
    } | notable(
        shares=getattr(chart, "grouping", None) == "percentStacked",
        scales=list(filter(None, (_scale(getattr(chart, axis, None)) for axis in ("x_axis", "y_axis")))),
        invisible=any(series.spPr and series.spPr.noFill for series in chart.series),
    )


def _scale(axis: Any) -> Facts:
    """What makes an axis show its values otherwise than from zero up, as far as they go."""
    if not (scaling := axis and axis.scaling):
        return {}
    return notable(least=scaling.min, most=scaling.max, log=scaling.logBase, reversed=scaling.orientation == "maxMin")


@dataclass(frozen=True)
class SameResults:
    """A check that a workbook's formulas give what those of `model` give, however they are written.

    They are tried on the saved numbers and on those of `variant`, which a typed-in result cannot follow. They must
    also read all that the model's ranges hold.
    """

    model: bytes
    variant: bytes

    def __call__(self, content: bytes) -> bool:
        book, model = (load_workbook(opened(each)) for each in (content, self.model))
        if (formulas := _formulas(book)) == _formulas(model):
            return True
        return bool(formulas) and reads_all_ranges(book, model) and _results_agree(content, self.model, self.variant)


def _formulas(book: Any) -> dict[tuple[str, str], Any]:
    return {
        (sheet.title, cell.coordinate): cell.value for sheet in book for cell in filled(sheet) if cell.data_type == "f"
    }


@lru_cache(8)
def _results_agree(content: bytes, model: bytes, variant: bytes) -> bool:
    books = {"a.xlsx": content, "b.xlsx": model, "c.xlsx": _with_inputs(content, variant), "d.xlsx": variant}
    made = convert(["localc", "--headless", "--convert-to", "xlsx", "--outdir", "out", *books], books)
    if "out/b.xlsx" not in made:
        raise EnvironmentFault("LibreOffice did not recalculate the workbook")
    ours, right, ours_varied, right_varied = (_results(as_bytes(made[f"out/{name}"])) for name in books)
    return ours == right and ours_varied == right_varied


def _with_inputs(content: bytes, variant: bytes) -> bytes:
    book = load_workbook(opened(content))
    for sheet in load_workbook(opened(variant)):
        for cell in filled(sheet):
            if cell.data_type != "f":
                book[sheet.title][cell.coordinate] = cell.value
    return to_bytes(book)


def _results(content: bytes) -> dict[tuple[str, str], Any]:
    book = load_workbook(opened(content), data_only=True)
    return {(sheet.title, cell.coordinate): _value(cell) for sheet in book for cell in filled(sheet)}
