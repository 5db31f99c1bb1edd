"""Excel workbooks, through openpyxl."""

import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from openpyxl import Workbook, load_workbook
from openpyxl.cell.rich_text import CellRichText
from openpyxl.formula.translate import Translator
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from agentlint.gym_env.desktop.programs.formats import charts
from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, notable, opened, saved, unzipped
from agentlint.gym_env.desktop.programs.formats.legibility import is_legible, least_width
from agentlint.gym_env.desktop.programs.formats.precedents import filled

Rows = Sequence[Sequence[Any]]
# The parts of a cell's style that are a matter of taste. The others can hide its value or change its meaning.
TASTES = ("bold", "italic", "underline", "size", "font", "colour", "border", "fill", "align")
_USUAL_POINTS, _LARGEST_POINTS = 11, 24
_DIGIT_POINTS = 5.8  # A column's width is told in digits.
_LEAST_DIGITS, _MOST_DIGITS, _TALLEST_ROW = 3, 80, 100
_PADDING = re.compile(r"\[[A-Za-z]+\]|[_*].|[\\\" ]")
_PLAIN_NUMBER = re.compile(r"General|@|\$?(#[#,]*0?|0)(\.[0#]+)?\$?")


def workbook(sheets: Mapping[str, Rows]) -> Any:
    book = Workbook()
    book.remove(book.worksheets[0])
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(list(row))
        for column in range(1, sheet.max_column + 3):
            texts = [cell.value for cell in filled(sheet) if cell.column == column and cell.data_type == "s"]
            sheet.column_dimensions[get_column_letter(column)].width = min(
                max([15, *map(len, texts)]) + 2, _MOST_DIGITS
            )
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
    shown = load_workbook(opened(content), data_only=True, rich_text=True)
    drawings = b"".join(part for name, part in unzipped(content).items() if name.startswith("xl/drawings/drawing"))
    return (
        {"sheets": book.sheetnames}
        | {sheet.title: _sheet_facts(sheet, shown[sheet.title]) for sheet in book.worksheets}
        | notable(
            drawn_shapes=len(re.findall(rb"<xdr:(?:sp|cxnSp)\b", drawings)),
            locked=book.security and book.security.lockStructure,
        )
    )


def _sheet_facts(sheet: Any, shown: Any) -> Facts:
    view, pane, rows, columns = sheet.sheet_view, sheet.sheet_view.pane, sheet.row_dimensions, sheet.column_dimensions
    held = {cell.coordinate: _cell_facts(cell, shown[cell.coordinate]) for cell in filled(sheet)}
    used_columns = {cell.column_letter for cell in filled(sheet)}
    blanks = [cell for cell in sheet._cells.values() if cell.coordinate not in held]
    return held | notable(
        hidden=sheet.sheet_state != "visible",
        hidden_rows=[number for number, row in rows.items() if row.hidden],
        hidden_columns=[letter for letter, column in columns.items() if column.hidden or column.width < _LEAST_DIGITS],
        styled_blanks=[cell.coordinate for cell in blanks if _is_styled_alone(cell, held)]
        + [letter for letter, column in columns.items() if letter not in used_columns and _fill(column)],
        merged=sorted(map(str, sheet.merged_cells.ranges)),
        frozen=pane and pane.state in ("frozen", "frozenSplit") and [int(pane.xSplit or 0), int(pane.ySplit or 0)],
        split=pane and pane.state == "split",
        view=notable(formulas=view.showFormulas, mirrored=view.rightToLeft, no_zeros=view.showZeros is False),
        protected=sheet.protection.sheet,
        landscape=sheet.page_setup.orientation == "landscape",
        printing=notable(area=sheet.print_area, breaks=len(sheet.row_breaks) + len(sheet.col_breaks)),
        tab_colour=_rgb(sheet.sheet_properties.tabColor),
        charts={number: charts.facts(chart, filled(sheet)) for number, chart in enumerate(sheet._charts, 1)},
        pictures=len(sheet._images),
        conditions=len(sheet.conditional_formatting),
        choices=_choices(sheet),
        flaws=notable(
            has_a_huge_row=any((row.height or 0) > _TALLEST_ROW for row in rows.values()),
            has_a_huge_column=any(column.width > _MOST_DIGITS for column in columns.values()),
        ),
    )


def _is_styled_alone(blank: Any, held: Facts) -> bool:
    """A style in the row or column of a value that has the same may come of selecting all of that."""
    peers = (blank.parent[name] for name in held)
    return any(style := _style_of_blank(blank)) and not any(
        (peer.row == blank.row or peer.column == blank.column) and _style_of_blank(peer) == style for peer in peers
    )


def _style_of_blank(cell: Any) -> tuple[Any, ...]:
    """What shows in an empty cell, or would spoil what is typed there."""
    number = cell.number_format != "General" and cell.number_format
    return _fill(cell), number, bool(cell.font.strike), not is_legible(_rgb(cell.font.color), _fill(cell), cell.font.sz)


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


def _cell_facts(cell: Any, shown: Any) -> Facts:
    font, border, colour, fill = cell.font, cell.border, _rgb(cell.font.color), _fill(cell)
    content = (
        {"formula": getattr(cell.value, "text", cell.value)} if cell.data_type == "f" else {"value": value_of(cell)}
    )
    pieces = shown.value if isinstance(shown.value, CellRichText) else ()
    style = notable(
        bold=font.b,
        italic=font.i,
        underline=bool(font.u),
        struck=font.strike,
        shifted=font.vertAlign != "baseline" and font.vertAlign,
        mixed=len({_piece_look(getattr(piece, "font", font)) for piece in pieces}) > 1,
        size=font.sz != _USUAL_POINTS and font.sz,
        font=font.name != "Calibri" and font.name,
        colour=colour and colour_name(colour) != "black" and colour_name(colour),
        border=any(side and side.style for side in (border.left, border.right, border.top, border.bottom)),
        crossed=border.diagonalUp or border.diagonalDown,
        turn=cell.alignment.text_rotation,
        indent=cell.alignment.indent,
        fill=fill and colour_name(fill),
        align=cell.alignment.horizontal != "general" and cell.alignment.horizontal,
        repeated=cell.alignment.horizontal == "fill",
        number=_number_format(cell),
        shown_as=_unusual_format(cell),
    )
    note, link = cell.comment and cell.comment.text.strip(), cell.hyperlink and cell.hyperlink.target
    above = cell.parent._cells.get((cell.row - 1, cell.column))
    is_odd = above and above.data_type == cell.data_type == "f" and _look(above) != _look(cell)
    flaws = _flaws(shown) | notable(looks_unlike_the_formula_above=is_odd)
    return content | notable(style=style, note=note, link=link, flaws=flaws)


def _look(cell: Any) -> tuple[Any, ...]:
    return (*_piece_look(cell.font), cell.font.name, _fill(cell), _number_format(cell))


def _piece_look(font: Any) -> tuple[Any, ...]:
    return (*map(bool, (font.b, font.i, font.u, font.strike, font.vertAlign)), font.sz, _rgb(font.color))


def _flaws(cell: Any) -> Facts:
    """Of a cell that holds its formula's result."""
    sheet, value, points = cell.parent, cell.value, cell.font.sz or _USUAL_POINTS
    is_number, decimals = isinstance(value, int | float), _decimals(cell)
    if is_number:  # With no format of its own, it is shown with as many decimals as fit.
        width = len(f"{value:.{decimals or 0}f}") * _DIGIT_POINTS * points / _USUAL_POINTS
    else:
        width = least_width(str(value or ""), points)
    neighbour = sheet._cells.get((cell.row, cell.column + 1))
    spills = not is_number and (neighbour is None or neighbour.value is None)
    widths = (each.width for each in sheet.column_dimensions.values() if each.min <= cell.column <= each.max)
    room = next(widths, sheet.sheet_format.defaultColWidth or 9) * _DIGIT_POINTS
    return notable(
        is_illegible=not is_legible(_rgb(cell.font.color), _fill(cell), points),
        is_huge=points > _LARGEST_POINTS,
        is_too_wide_for_its_column=width > room and not spills and not cell.alignment.wrap_text,
        is_too_tall_for_its_row=(sheet.row_dimensions[cell.row].height or points) < points,
        shows_no_cents=is_number
        and decimals in (0, 1)
        and "%" not in cell.number_format
        and round(value, decimals) != round(value, 2),
    )


def value_of(cell: Any) -> Any:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat()
    return round(value, 6) if isinstance(value, float) else value


def _rgb(colour: Any) -> str | None:
    return colour.rgb[-6:] if colour is not None and colour.type == "rgb" else None


def _fill(styled: Any) -> str | None:
    return _rgb(styled.fill.fgColor) if styled.fill.fill_type else None


def _format_code(cell: Any) -> str:
    """For positive numbers, without its colours, padding and quotes."""
    code = re.sub(r"\[\$([^-\]]*)[^\]]*\]", r"\1", cell.number_format.split(";")[0])
    return _PADDING.sub("", code).replace("USD", "$")


def _decimals(cell: Any) -> int | None:
    if (code := _format_code(cell)) in ("General", "@"):
        return None
    return len(found[1]) if (found := re.search(r"\.([0#]+)", code)) else 0


def _number_format(cell: Any) -> str:
    """Such as "$ 2", for dollars with two decimals. Formats that show much the same are not told apart."""
    if (code := _format_code(cell)) in ("General", "0") or cell.data_type == "s":
        return ""
    decimals = re.search(r"\.(0+)", code)
    return "date" if cell.is_date else f"{'$' * ('$' in code)} {len(decimals[1]) if decimals else 0}".strip()


def _unusual_format(cell: Any) -> str:
    """Unless it shows a value as a plain number or in dollars, what else it does."""
    if _PLAIN_NUMBER.fullmatch(code := _format_code(cell)) or (
        cell.data_type == "s" and cell.number_format.count(";") < 3
    ):
        return ""
    return "date" if cell.is_date else re.sub(r"#[#,]*0?|0(\.[0#]+)?|\.[0#]+", "", code) or cell.number_format
