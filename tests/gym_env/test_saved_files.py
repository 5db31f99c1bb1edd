"""Rewards on saved files: other right routes earn 1, and near misses do not."""

import re
from functools import cache
from io import BytesIO
from random import Random

import docx
import pptx
import pytest
from docx.shared import Inches, Pt, RGBColor
from openpyxl import load_workbook
from openpyxl.drawing.spreadsheet_drawing import AnchorMarker, TwoCellAnchor
from openpyxl.styles import Font, PatternFill
from pptx.dml.color import RGBColor as SlideColour

from agentlint.gym_env.desktop.program_tasks import templates
from agentlint.gym_env.desktop.programs.formats import documents, office, presentations, printouts, workbooks
from agentlint.gym_env.desktop.programs.formats.common import saved, zipped
from agentlint.gym_env.desktop.programs.formats.precedents import unread_inputs
from agentlint.gym_env.desktop.programs.home import read_files
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.state import diff

OPEN = {"xlsx": load_workbook, "docx": docx.Document, "pptx": pptx.Presentation}


@cache
def made(name):
    return templates(name)[name](Random(3))


def model_after(name, change):
    [(file, model)] = made(name).reward.files.items()
    opened = OPEN[file[-4:]](BytesIO(model))
    change(opened)
    return saved(opened.save)


def faults_of(name, content):
    task = made(name)
    [file] = task.reward.files
    return "; ".join(task.reward.shortfalls(task.state, {"files": task.state["files"] | {file: content}}))


def reward_after(name, change):
    """The reward for the task's model result, once `change` has been made to it."""
    return float(not faults_of(name, model_after(name, change)))


def costs(formula):
    def change(book):
        for row, (_, quantity, price, _) in enumerate(list(book.active.values)[1:], 2):
            book.active[f"D{row}"] = formula(row, quantity * price)

    return change


@pytest.mark.parametrize(
    ("formula", "faults"),
    [
        (lambda row, _: f"=PRODUCT($B{row}:$C{row})", "^$"),
        (lambda _, cost: cost, r"D2.value is [\d.]+, not None"),
        (lambda _, cost: f"={cost}", "Purchases.D2 does not read Purchases.B2"),
    ],
    ids=["another formula", "typed in", "typed after an equals sign"],
)
def test_formulas_are_judged_by_what_they_compute(formula, faults):
    assert re.search(faults, faults_of("calc/line-costs", model_after("calc/line-costs", costs(formula))))


def test_every_rows_formula_is_tried_at_the_edge_of_its_condition():
    def loosen(book):
        rows = [row for row in book.active["B2:D10"] if row[0].value != row[1].value]
        for *_, status in rows:
            status.value = status.value.replace("<", "<=")
        loosened.extend(status.coordinate for *_, status in rows)

    loosened = []
    faults = faults_of("calc/flag-low-stock", model_after("calc/flag-low-stock", loosen))
    assert set(re.findall(r"with other inputs, Stock.(D\d+) gives '\w+', not 'OK'", faults)) == set(loosened) != set()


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

    assert any(unread_inputs(book(formula), book("=SUMIF('All orders'!A1:A3,A1,'All orders'!B1:B3)"))) != is_whole


def format_costs(code):
    return lambda book: [setattr(cell, "number_format", code) for cell in book.active["D"]]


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
        ("calc/line-costs", format_costs("$0.00"), 1),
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


def put(path, value):
    """A change that sets what `path` leads to, as in "active.D2.font" or "paragraphs.2.text"."""

    def change(thing):
        *steps, last = path.split(".")
        for step in steps:
            thing = thing[int(step)] if step.isdigit() else thing[step] if step.isupper() else getattr(thing, step)
        setattr(thing, last, value)

    return change


def blank_lines(count):
    return lambda document: [document.paragraphs[3].insert_paragraph_before() for _ in range(count)]


def cover_the_text(talk):
    shape = picture(talk)
    shape.left, shape.top, shape.width, shape.height = Inches(3), 0, 3 * shape.width, 3 * shape.height


FIRST_CELL = "tables.0.rows.0.cells.0.paragraphs.0.runs.0.font"
NEW_TITLE = "slides.0.shapes.title.text_frame.paragraphs.0.runs.0.font"


@pytest.mark.parametrize(
    ("name", "change", "faults"),
    [
        ("calc/line-costs", put("active.D2.font", Font(color="FFFF00")), "Purchases.D2 is illegible"),
        ("calc/line-costs", put("active.D1.fill", PatternFill("solid", "FFFF00")), "^$"),
        ("calc/line-costs", put("active.D2.number_format", ";;;"), "shown_as"),
        ("calc/line-costs", put("active.D2.number_format", "0.00E+00"), "shown_as"),
        ("calc/line-costs", format_costs('_("$"* #,##0.00_)'), "^$"),
        ("calc/line-costs", put("active.column_dimensions.A.width", 5), "too wide for its column"),
        ("calc/line-costs", put("active.row_dimensions.3.height", 4), "A3 is too tall for its row"),
        ("calc/line-costs", put("active.G30.fill", PatternFill("solid", "000000")), "styled_blanks"),
        ("calc/start-next-month", put("worksheets.1.B2.number_format", "0%"), "styled_blanks"),
        ("calc/total", put("active.A1.value", " Order"), "A1.value is ' Order', not 'Order'"),
        ("calc/sum-by-region", put("worksheets.1.B2.number_format", "$0.00"), "B2.style.number"),
        ("calc/line-costs", put("active.D4.font", Font(b=True)), "D4 looks unlike the formula above"),
        ("calc/line-costs", put("active.protection.sheet", True), "protected"),
        ("calc/line-costs", put("active.sheet_view.showFormulas", True), "view.formulas"),
        ("calc/chart-sales", put("active._charts.0.anchor", TwoCellAnchor(to=AnchorMarker(6, 0, 15))), "covers cells"),
        ("writer/insert-table", put(f"{FIRST_CELL}.color.rgb", RGBColor(255, 255, 255)), "is illegible"),
        ("writer/insert-table", put(f"{FIRST_CELL}.size", Pt(3)), "is illegible"),
        ("writer/insert-table", put("tables.0.columns.0.width", Inches(6)), "runs off the page"),
        ("writer/update-table", put("tables.0.columns.0.width", Inches(1.2)), "^$"),
        ("writer/update-table", put("tables.0.columns.0.width", Inches(0.4)), "breaks words"),
        ("writer/number-pages", put("sections.0.header.paragraphs.0.runs.0.font.hidden", True), "spoilt header"),
        ("writer/apply-headings", put("paragraphs.1.runs.0.bold", False), "undone"),
        ("writer/make-list", put("paragraphs.7.paragraph_format.left_indent", Inches(0.8)), "out of line"),
        ("writer/emphasise", blank_lines(1), "follows a blank line"),
        ("writer/reorder-sections", blank_lines(1), "^$"),
        ("writer/reorder-sections", blank_lines(3), "follows a gap"),
        ("writer/reorder-sections", lambda document: document.add_paragraph(style="Heading 1"), "an empty heading"),
        ("writer/emphasise", lambda document: document.add_page_break(), "ends with blank space"),
        ("impress/add-agenda", put(f"{NEW_TITLE}.size", Pt(28)), "^$"),
        ("impress/add-agenda", put(f"{NEW_TITLE}.size", Pt(400)), "title runs off the slide"),
        ("impress/add-agenda", put(f"{NEW_TITLE}.color.rgb", SlideColour(250, 250, 250)), "title is illegible"),
        ("impress/add-agenda", put("slides.0.placeholders.1.text_frame.paragraphs.1.runs.0.font.bold", True), "uneven"),
        ("impress/insert-picture", cover_the_text, "body is covered"),
    ],
)
def test_what_was_asked_for_must_be_there_to_see(name, change, faults):
    assert re.search(faults, faults_of(name, model_after(name, change)))


def test_a_flaw_of_the_model_may_be_mended():
    book = workbooks.workbook({"Log": [["A subject that is far too long for its column", 1]]})
    reward = Saved({"log.xlsx": workbooks.to_bytes(book)})
    book.active.column_dimensions["A"].width = 45
    assert reward({"files": {}}, {"files": {"log.xlsx": workbooks.to_bytes(book)}}) == 1


def test_a_document_from_libreoffice_is_compared_in_properties_that_no_reader_names():
    changes = {
        "^$": split_runs,
        r"blocks.2.details.letters.shadow": put("paragraphs.2.runs.0.font.shadow", True),
        r"blocks.2.details.spacing_after": put("paragraphs.2.paragraph_format.space_after", Pt(40)),
        r"blocks.1.details.style.sz": lambda document: setattr(document.styles["Heading 1"].font, "size", Pt(20)),
    }
    results = office.saved_again("docx", *(model_after("writer/emphasise", change) for change in changes.values()))
    for faults, content in zip(changes, results, strict=True):
        assert re.search(faults, faults_of("writer/emphasise", content))


def test_a_slides_details_hold_any_property_that_is_switched_on():
    talk = presentations.presentation([presentations.Slide("Goals", ["Grow"])])
    plain = presentations.details(presentations.to_bytes(talk))
    title_font(talk)._element.attrib.update({"cap": "all", "normalizeH": "0", "lang": "ko-KR"})
    changes = diff(plain, presentations.details(presentations.to_bytes(talk)))
    assert changes == {"slides.1.title.details.letters.cap": {"old": None, "new": ["all"]}}


def test_a_pdf_must_look_like_the_document():
    plain, white = (documents.document(["Costs", "Timeline"]) for _ in range(2))
    white.paragraphs[1].runs[0].font.color.rgb = RGBColor(255, 255, 255)
    right, wrong = office.saved_again("docx", *map(documents.to_bytes, (plain, white)), to="pdf")
    assert list(diff(printouts.facts(right), printouts.facts(wrong))) == ["pages.1.colours"]


def test_a_stray_link_is_damage_and_is_not_followed(tmp_path):
    (tmp_path / "shortcut").symlink_to(tmp_path)
    assert read_files(tmp_path) == {}
    assert Saved().shortfalls({"files": {}}, {"files": read_files(tmp_path, links=True)}) == [
        "shortcut should not be there"
    ]


def test_a_reason_shows_where_long_texts_differ():
    reward = Saved({"a.txt": "x" * 500 + "right"})
    [reason] = reward.shortfalls({"files": {}}, {"files": {"a.txt": "x" * 500 + "wrong"}})
    assert re.fullmatch(r"a.txt:content is \.\.\.x+wrong', not \.\.\.x+right'", reason)


def test_an_archive_that_unpacks_to_too_much_is_not_opened():
    with pytest.raises(ValueError, match="too large"):
        workbooks.facts(zipped({"xl/workbook.xml": bytes(65 << 20)}))
