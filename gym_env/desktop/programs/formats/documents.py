"""Word documents, through python-docx."""

from collections.abc import Iterator, Sequence
from functools import cache
from io import BytesIO
from itertools import takewhile
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.shared import Inches, Pt
from docx.table import Table
from docx.text.run import Run

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, notable, opened, plain, saved, spans

FONT, SIZE = "Liberation Serif", 12
# A paragraph's text, or its style and its text, or a table's rows.
Block = str | tuple[str, str] | list[list[Any]]
_KEPT_STYLES = ("Normal", "Title", "Heading 1", "Heading 2", "List Bullet", "List Number", "Header", "Footer")
_BODY_STYLES = ("normal", "body text", "text body", "list", "numbering")
_INDENTS = ("left_indent", "right_indent", "first_line_indent")
_THIN_LETTER, _CELL_MARGINS = Inches(0.06), Inches(0.12)
_ALIGNMENTS = {"center": "centre", "right": "right", "end": "right", "both": "justified"}


def document(blocks: Sequence[Block]) -> Any:
    made = docx.Document(BytesIO(_blank()))
    for block in blocks:
        add(made, block)
    return made


@cache
def _blank() -> bytes:
    made = docx.Document()
    for style in list(made.styles):
        if style.name in _KEPT_STYLES:
            for fonts in style.element.xpath(".//w:rFonts"):  # They name the theme's, which Debian lacks.
                fonts.getparent().remove(fonts)
            style.font.name = FONT
        elif style.name not in ("Table Grid", "Normal Table", "Default Paragraph Font"):
            style.delete()
    for name, link in list(made.part.rels.items()):
        if link.reltype.endswith("/stylesWithEffects"):  # A second copy of them all, for Word 2010.
            del made.part.rels[name]
    normal = made.styles["Normal"]
    normal.font.size, normal.paragraph_format.line_spacing = Pt(SIZE), 1
    return to_bytes(made)


def add(made: Any, block: Block) -> None:
    if isinstance(block, list):
        table = made.add_table(len(block), len(block[0]), "Table Grid")
        for row, values in zip(table.rows, block, strict=True):
            for cell, value in zip(row.cells, values, strict=True):
                cell.text = str(value)
    else:
        style, text = (None, block) if isinstance(block, str) else block
        made.add_paragraph(text, style)


def to_bytes(made: Any) -> bytes:
    return saved(made.save)


def facts(content: bytes) -> Facts:
    """Blocks are numbered without the empty paragraphs, which only space things out."""
    read = docx.Document(opened(content))
    blocks, new_pages = [], 0
    for block in read.iter_inner_content():
        if isinstance(block, Table):
            blocks.append(_table_facts(block))
            continue
        marks = block._p.xpath(".//w:t | .//w:br[@w:type='page']")
        breaks = [mark.tag == qn("w:br") for mark in marks]
        new_pages += len(list(takewhile(bool, breaks))) + bool(_inherited(block, "page_break_before"))
        if found := _paragraph_facts(block, read):
            blocks.append(found | notable(new_page=new_pages > 0, after_a_blank_page=new_pages > 1))
            new_pages = len(list(takewhile(bool, reversed(breaks))))
    section = read.sections[0]
    return {
        "blocks": dict(enumerate(blocks)),
        "pages": sorted({_page_inches(each) for each in read.sections}),
    } | notable(
        # LibreOffice widens them for a header or a footer.
        margins=_is_bare(section) and [round(side.inches, 2) for side in (section.top_margin, section.bottom_margin)],
        columns=bool(read.element.xpath(".//w:cols[@w:num > 1]")),
        first_number=read.element.xpath(".//w:pgNumType[@w:start != 1]/@w:start"),
        pages_differ=section.different_first_page_header_footer or read.settings.odd_and_even_pages_header_footer,
        header=_margin_text(section.header),
        footer=_margin_text(section.footer),
        comments=[plain(comment.text) for comment in read.comments],
        tracked_changes=bool(read.element.xpath(".//w:ins | .//w:del")),
    )


def _is_bare(section: Any) -> bool:
    return not (_margin_text(section.header) or _margin_text(section.footer))


def _table_facts(table: Any) -> Facts:
    paragraphs = [paragraph for row in table.rows for cell in row.cells for paragraph in cell.paragraphs]
    looks = [(run.text, _look(run, paragraph, True)) for paragraph in paragraphs for run in paragraph.runs]
    cells = [[plain(cell.text) for cell in row.cells] for row in table.rows]
    return {"table": cells} | notable(look=spans(looks), breaks_words=_breaks_words(table, cells))


def _breaks_words(table: Any, cells: list[list[str]]) -> bool:
    """Whether a column is too narrow for one of its words, even in thin letters."""
    widths = [column.width for column in table.columns]
    words = ((width, word) for row in cells for width, text in zip(widths, row, strict=False) for word in text.split())
    return any(width and width < _CELL_MARGINS + _THIN_LETTER * len(word) for width, word in words)


def _page_inches(section: Any) -> tuple[float, ...]:
    sides = (section.page_width, section.page_height, section.left_margin, section.right_margin)
    return tuple(round(side / Inches(1), 2) for side in sides)


def _paragraph_facts(paragraph: Any, read: Any) -> Facts:
    """How it looks beyond what a heading's style gives it."""
    runs = [Run(run, paragraph) for run in paragraph._p.xpath("./w:r | ./w:hyperlink/w:r")]
    text, pictures = plain("".join(run.text for run in runs)), len(paragraph._p.xpath(".//pic:pic"))
    if not (text or pictures):
        return {}
    style = paragraph.style.name.lower() if paragraph.style is not None else "normal"
    is_body = style.startswith(_BODY_STYLES)
    looks = [(run.text, _look(run, paragraph, is_body)) for run in runs]
    spacing, listed = _inherited(paragraph, "line_spacing"), _list_kind(paragraph, read)
    alignments = (value for holder in _holders(paragraph) for value in holder.xpath("./w:pPr/w:jc/@w:val"))
    return notable(
        text=text,
        style=not is_body and style,
        look=spans(looks),
        align=_ALIGNMENTS.get(next(alignments, "")),
        spacing=isinstance(spacing, float) and spacing != 1 and round(spacing, 2),
        list=listed,
        level=listed and int(next(iter(paragraph._p.xpath("./w:pPr/w:numPr/w:ilvl/@w:val")), 0)),
        indent=not listed and [name for name in _INDENTS if abs(_inherited(paragraph, name) or 0) > Inches(0.05)],
        shaded=bool(paragraph._p.xpath("./w:pPr/w:shd[@w:fill != 'auto' and @w:fill != 'FFFFFF']")),
        pictures=pictures,
        commented=bool(paragraph._p.xpath(".//w:commentReference")),
    )


def _look(run: Any, paragraph: Any, is_body: bool) -> Facts:
    styles = [*_lineage(run.style), *(_lineage(paragraph.style) if is_body else ())]
    fonts = [run.font, *(style.font for style in styles)]

    def first(name: str) -> Any:
        return next((value for font in fonts if (value := getattr(font, name)) is not None), None)

    colour = next((colour_name(str(font.color.rgb)) for font in fonts if font.color.rgb is not None), "black")
    size, name = first("size"), first("name")
    marked = run._r.xpath("./w:rPr/w:highlight/@w:val | ./w:rPr/w:shd/@w:fill")
    return notable(
        bold=first("bold"),
        italic=first("italic"),
        underline=bool(first("underline")),
        struck=first("strike"),
        capitals=first("all_caps") or first("small_caps"),
        hidden=first("hidden"),
        raised=first("superscript"),
        lowered=first("subscript"),
        size=size and size.pt != SIZE and size.pt,
        font=name != FONT and name,
        colour=colour != "black" and colour,
        highlight=any(value not in ("none", "auto", "FFFFFF") for value in marked),
    )


def _list_kind(paragraph: Any, read: Any) -> str:
    numbers = (value for holder in _holders(paragraph) for value in holder.xpath("./w:pPr/w:numPr/w:numId/@w:val"))
    if not (number := int(next(numbers, 0))):
        return ""
    lists = read.part.numbering_part.element
    [kind] = lists.xpath(f"./w:num[@w:numId={number}]/w:abstractNumId/@w:val")
    formats = lists.xpath(f"./w:abstractNum[@w:abstractNumId={int(kind)}]/w:lvl[1]/w:numFmt/@w:val")
    return {"bullet": "bullets", "none": ""}.get(formats[0] if formats else "none", "numbers")


def _margin_text(part: Any) -> str:
    """A header's or footer's text, with <page> for the page number."""
    if part.is_linked_to_previous:
        return ""
    text, in_field = "", False
    for node in part._element.xpath(".//w:t | .//w:instrText | .//w:fldChar"):
        if node.tag == qn("w:fldChar"):
            in_field = node.get(qn("w:fldCharType")) != "end"
        elif node.tag == qn("w:instrText"):
            text += f"<{''.join((node.text or '').lower().split()[:1])}>"
        elif not in_field:
            text += node.text or ""
    return plain(text)


def _inherited(paragraph: Any, name: str) -> Any:
    formats = (holder.paragraph_format for holder in (paragraph, *_lineage(paragraph.style)))
    return next((value for each in formats if (value := getattr(each, name)) is not None), None)


def _holders(paragraph: Any) -> list[Any]:
    """The elements whose properties apply to a paragraph, the nearest first."""
    return [paragraph._p, *(style.element for style in _lineage(paragraph.style))]


def _lineage(style: Any) -> Iterator[Any]:
    seen = set()
    while style is not None and style.style_id not in seen:
        yield style
        seen.add(style.style_id)
        style = style.base_style
