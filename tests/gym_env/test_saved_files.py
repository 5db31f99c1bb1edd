"""Rewards on saved files: other right routes earn 1, and near misses do not."""

from functools import cache
from io import BytesIO
from random import Random

import docx
import pptx
import pytest
from openpyxl import load_workbook
from openpyxl.styles import Font

from agentlint.gym_env.desktop.program_tasks import templates
from agentlint.gym_env.desktop.programs.formats import workbooks
from agentlint.gym_env.desktop.programs.formats.common import saved, zipped
from agentlint.gym_env.desktop.programs.formats.precedents import reads_all_ranges

OPEN = {"xlsx": load_workbook, "docx": docx.Document, "pptx": pptx.Presentation}


@cache
def made(name):
    return templates(name)[name](Random(3))


def reward_after(name, change):
    """The reward for the task's model result, once `change` has been made to it."""
    task = made(name)
    [(file, model)] = task.reward.files.items()
    opened = OPEN[file[-4:]](BytesIO(model))
    change(opened)
    return task.reward(task.state, {"files": task.state["files"] | {file: saved(opened.save)}})


def costs(formula):
    def change(book):
        for row, (_, quantity, price, _) in enumerate(list(book.active.values)[1:], 2):
            book.active[f"D{row}"] = formula(row, quantity * price)

    return change


@pytest.mark.parametrize(
    ("formula", "reward"),
    [
        (lambda row, _: f"=PRODUCT($B{row}:$C{row})", 1),
        (lambda _, cost: cost, 0),
        (lambda row, cost: f"={cost}+0*B{row}*C{row}", 0),
    ],
    ids=["another formula", "typed in", "typed into a formula"],
)
def test_formulas_are_judged_by_what_they_compute(formula, reward):
    assert reward_after("calc/line-costs", costs(formula)) == reward


@pytest.mark.parametrize(
    ("formula", "is_whole"),
    [
        ("=SUMIF('All orders'!$A:$A,\"North\",'All orders'!B:B)", True),
        ("=SUMPRODUCT(('All orders'!A1:A99=A1)*'All orders'!B1:B99)", True),
        ("=SUMIF(Regions,A1,Amounts)", True),
        ("=SUMIF('All orders'!A1:A3,A1,OFFSET('All orders'!A1:A3,0,1))", True),
        ("=SUMIF('All orders'!A2:A4,A1,'All orders'!B2:B4)", False),
        ("=SUMIF('All orders'!A1:A2,A1,'All orders'!B1:B2)", False),
        ("=B1", False),
    ],
)
def test_a_range_that_misses_a_row_is_wrong_though_its_result_is_right(formula, is_whole):
    def book(formula):
        return workbooks.workbook(
            {"All orders": [["South", 1], ["North", 2], ["East", 3]], "Sums": [["North", formula]]}
        )

    assert reads_all_ranges(book(formula), book("=SUMIF('All orders'!A1:A3,A1,'All orders'!B1:B3)")) == is_whole


def split_runs(document):
    for paragraph in document.paragraphs[1:-1]:
        first, _, rest = paragraph.text.partition(" ")
        paragraph.text = first
        paragraph.add_run(f" {rest} ")
    document.add_paragraph("")


def cell_font(document):
    return document.tables[0].cell(0, 0).paragraphs[0].runs[0].font


def picture(talk):
    return next(shape for slide in talk.slides for shape in slide.shapes if hasattr(shape, "image"))


def title_font(talk):
    return talk.slides[0].shapes.title.text_frame.paragraphs[0].runs[0].font


@pytest.mark.parametrize(
    ("name", "change", "reward"),
    [
        ("calc/line-costs", lambda book: setattr(book.active["D1"], "font", Font(b=True)), 1),
        ("calc/line-costs", lambda book: setattr(book.active.column_dimensions["A"], "width", 40), 1),
        ("calc/line-costs", lambda book: setattr(book.active["A2"], "font", Font(sz=11, b=True)), 0),
        ("calc/line-costs", lambda book: setattr(book.active["A2"], "font", Font("Impact", 11)), 0),
        ("calc/line-costs", lambda book: book.active.cell(3, 2, 999), 0),
        ("calc/line-costs", lambda book: book.create_sheet("Scratch"), 0),
        ("calc/chart-sales", lambda book: setattr(book.active._charts[0], "grouping", "stacked"), 1),
        ("calc/chart-sales", lambda book: setattr(book.active._charts[0], "grouping", "percentStacked"), 0),
        ("calc/chart-sales", lambda book: setattr(book.active._charts[0].y_axis.scaling, "max", 100), 0),
        ("calc/line-costs", lambda book: setattr(book.active["D2"], "number_format", "$0.00"), 1),
        ("calc/line-costs", lambda book: setattr(book.active["D2"], "number_format", "0%"), 0),
        ("calc/line-costs", lambda book: setattr(book.active["D2"], "font", Font(color="FFFFFF")), 0),
        ("calc/line-costs", lambda book: setattr(book.active.column_dimensions["D"], "width", 1), 0),
        ("calc/sort-orders", lambda book: setattr(book.active.row_dimensions[3], "hidden", True), 0),
        ("calc/tidy-headings", lambda book: setattr(book.active, "freeze_panes", "B2"), 0),
        ("calc/format-numbers", lambda book: setattr(book.active["C2"], "number_format", "[$$-409]0.00;[RED]-0.00"), 1),
        ("calc/format-numbers", lambda book: setattr(book.active["D2"], "number_format", "0.00%"), 0),
        ("writer/emphasise", split_runs, 1),
        ("writer/emphasise", lambda document: setattr(document.paragraphs[-1].runs[2], "bold", True), 0),
        ("writer/emphasise", lambda document: document.paragraphs[2].clear(), 0),
        ("writer/emphasise", lambda document: setattr(document.styles["Normal"].font, "italic", True), 0),
        (
            "writer/emphasise",
            lambda document: setattr(document.paragraphs[2].paragraph_format, "left_indent", 10**6),
            0,
        ),
        ("writer/emphasise", lambda document: setattr(document.sections[0], "top_margin", 0), 0),
        ("writer/update-table", lambda document: setattr(cell_font(document), "bold", True), 0),
        ("writer/insert-table", lambda document: setattr(cell_font(document), "bold", True), 1),
        ("writer/insert-table", lambda document: setattr(cell_font(document), "strike", True), 0),
        (
            "writer/number-pages",
            lambda document: setattr(document.sections[0], "different_first_page_header_footer", True),
            0,
        ),
        ("writer/apply-headings", lambda document: setattr(document.paragraphs[1], "style", "Title"), 0),
        ("writer/make-list", lambda document: setattr(document.paragraphs[-1], "style", "List Number"), 0),
        ("writer/number-pages", lambda document: setattr(document.sections[0].footer.paragraphs[0], "text", "1"), 0),
        ("impress/retitle", lambda talk: setattr(title_font(talk), "bold", False), 1),
        ("impress/style-titles", lambda talk: setattr(title_font(talk), "bold", True), 0),
        (
            "impress/add-agenda",
            lambda talk: setattr(talk.slides[0].placeholders[1].text_frame.paragraphs[1], "level", 1),
            0,
        ),
        ("impress/retitle", lambda talk: setattr(title_font(talk), "name", "Impact"), 0),
        ("impress/retitle", lambda talk: setattr(talk.slides[0].shapes.title, "rotation", 10), 0),
        ("impress/insert-picture", lambda talk: setattr(picture(talk), "left", 10**6), 1),
        ("impress/insert-picture", lambda talk: setattr(picture(talk), "left", 10**7), 0),
        ("impress/insert-picture", lambda talk: setattr(picture(talk), "height", 4 * 10**6), 0),
        ("impress/retitle", lambda talk: talk.slides.add_slide(talk.slide_layouts[0]), 0),
        ("impress/retitle", lambda talk: setattr(talk.slides[0].shapes.title, "top", 3_000_000), 0),
    ],
)
def test_only_what_a_person_would_notice_counts(name, change, reward):
    assert reward_after(name, change) == reward


def test_an_archive_that_unpacks_to_too_much_is_not_opened():
    with pytest.raises(ValueError, match="too large"):
        workbooks.facts(zipped({"xl/workbook.xml": bytes(65 << 20)}))
