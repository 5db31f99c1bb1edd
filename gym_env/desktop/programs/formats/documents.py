"""Word documents, through python-docx."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache, partial
from io import BytesIO
from itertools import takewhile
from typing import Any

import docx
from docx.enum.table import WD_ROW_HEIGHT_RULE
from docx.oxml.ns import qn
from docx.shared import Inches, Pt, Twips
from docx.table import Table
from docx.text.paragraph import Paragraph
from docx.text.run import Run

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, notable, opened, plain, saved, spans
from agentlint.gym_env.desktop.programs.formats.legibility import is_legible, least_width
from agentlint.gym_env.desktop.programs.formats.office import properties, tag_of

FONT, SIZE = "Liberation Serif", 12
# A paragraph's text, or its style and its text, or a table's rows.
Block = str | tuple[str, str] | list[list[Any]]
_KEPT_STYLES = ("Normal", "Title", "Heading 1", "Heading 2", "List Bullet", "List Number", "Header", "Footer")
_BODY_STYLES = ("normal", "body text", "text body", "list", "numbering")
_INDENTS = ("left_indent", "right_indent", "first_line_indent")
_CELL_MARGINS, _DEEPEST_INDENT, _PLAY = Inches(0.1), Inches(1.2), Inches(0.05)
_LARGEST_POINTS, _TALLEST_ROW = 30, Inches(1)
_BLANKS_AT_THE_END = 3
# What a table that the agent makes may have as it likes.
TABLE_TASTES = (
    *(f"look.{look}" for look in ("bold", "italic", "font", "size", "colour")),
    *(
        f"details.*{name}*"
        for name in ("Borders", "CellMar", "shd", "jc", "vAlign", "tblHeader", "cantSplit", "spacing_")
    ),
    "details.*keepNext",
)
# What a paragraph may hold besides text, with nothing more to see than the facts tell.
_PLAIN_CONTENT = {"pPr", "rPr", "r", "t", "tab", "br", "bookmarkStart", "bookmarkEnd", "proofErr", "annotationRef"}
_PLAIN_CONTENT |= {"commentRangeStart", "commentRangeEnd", "commentReference", "lastRenderedPageBreak"}
# Properties that are among the facts, or that do not show. The second set comes with a list, in many ways.
_OF_RUNS = {"rStyle", "b", "bCs", "i", "iCs", "sz", "szCs", "rFonts", "color", "lang", "kern"}
_OF_PARAGRAPHS = {"pStyle", "rPr", "sectPr", "widowControl", "suppressAutoHyphens", "suppressLineNumbers"}
_OF_PARAGRAPHS |= {"numPr", "ind", "tabs", "contextualSpacing", "jc", "pageBreakBefore", "spacing"}
_OF_TABLES = {"tblStyle", "tblW", "tblInd", "tblLayout", "tblLook", "tcW", "trHeight", "cnfStyle"}
_OF_SECTIONS = {"headerReference", "footerReference", "type", "pgSz", "pgMar", "docGrid"}
_LISTS = {"bullet": "bullets", "none": ""} | dict.fromkeys(("decimal", "lowerRoman", "upperRoman"), "numbers")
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
    blocks, new_pages, blanks = [], 0, 0
    counts: Counter[int] = Counter()
    for block in read.iter_inner_content():
        if isinstance(block, Table):
            found, breaks = _table_facts(block, read.sections[0]), []
        else:
            found, breaks = _paragraph_facts(block, read, counts), _page_breaks(block)
            new_pages += len(list(takewhile(bool, breaks))) + bool(_inherited(block, "page_break_before"))
        if not found:
            blanks += not breaks
            continue
        flaws = found.pop("flaws") | notable(follows_a_blank_page=new_pages > 1, follows_a_gap=blanks > 1)
        flaws |= notable(follows_a_blank_line=blanks == 1 and not new_pages and "table" not in found)
        splits = sum(breaks) - len(list(takewhile(bool, breaks)))
        blocks.append(found | notable(new_page=new_pages > 0, flaws=flaws))
        new_pages, blanks = len(list(takewhile(bool, reversed(breaks)))), 0
        blocks[-1] |= notable(split_by_a_page_break=splits > new_pages)
    return {"blocks": dict(enumerate(blocks))} | _document_facts(read, new_pages > 0 or blanks > _BLANKS_AT_THE_END)


def _page_breaks(paragraph: Any) -> list[bool]:
    """For each piece of text and each break in turn, whether it is a break. A section's end is one."""
    marks = paragraph._p.xpath(".//w:t | .//w:br[@w:type='page']")
    ends_page = paragraph._p.xpath("./w:pPr/w:sectPr[not(following::w:sectPr[1]/w:type[@w:val='continuous'])]")
    return [mark.tag == qn("w:br") for mark in marks] + [True] * len(ends_page)


def _document_facts(read: Any, ends_blank: bool) -> Facts:
    section = read.sections[0]
    header, footer = _margin_text(section.header), _margin_text(section.footer)
    parts = [part for part in (section.header, section.footer) if not part.is_linked_to_previous]
    marginal = [paragraph for part in parts for paragraph in part.paragraphs]
    empty = [each for each in read.paragraphs if not (each.text.strip() or _page_breaks(each))]
    held = [tag_of(each) for each in read.element.xpath(".//w:p/* | .//w:r/* | ./w:background | ./w:body/w:sdt")]
    in_margins = (tag_of(each) for part in parts for each in part._element.xpath(".//w:r/* | ./w:tbl"))
    held += [tag for tag in in_margins if tag not in ("fldChar", "instrText")]
    # LibreOffice puts a header or a footer where the text began.
    top, bottom = (
        section.header_distance if header else section.top_margin,
        section.footer_distance if footer else section.bottom_margin,
    )
    return {"pages": sorted({_page_inches(each) for each in read.sections})} | notable(
        margins=[round(side.inches, 2) for side in (top, bottom)],
        columns=bool(read.element.xpath(".//w:cols[@w:num > 1]")),
        first_number=read.element.xpath(".//w:pgNumType[@w:start != 1]/@w:start"),
        pages_differ=section.different_first_page_header_footer or read.settings.odd_and_even_pages_header_footer,
        header=header,
        footer=footer,
        comments=[plain(comment.text) for comment in read.comments],
        resolved_comments=any(b'done="1"' in link.target_part.blob for link in _links(read, "commentsExtended")),
        objects=dict(Counter(tag for tag in held if tag not in _PLAIN_CONTENT)),
        flaws=notable(
            ends_with_blank_space=ends_blank,
            has_an_empty_list_item=any(_list_of(each, read)[0] for each in empty),
            has_an_empty_heading=not all(map(_is_body, empty)),
            has_a_spoilt_header_or_footer=len(marginal) > 2 * len(parts) or any(map(_is_spoilt, marginal)),
        ),
    )


def _links(read: Any, kind: str) -> list[Any]:
    return [link for link in read.part.rels.values() if link.reltype.endswith(kind)]


def _is_spoilt(paragraph: Any) -> bool:
    """Whether it is hard to read or marked up, in a place where its style is free."""
    looks = {name for run in _runs(paragraph) if run.text.strip() for name in _look(run, paragraph, True)}
    return bool(_text_flaws(paragraph) or looks - {"bold", "italic", "size", "font", "colour"})


def _table_facts(table: Any, section: Any) -> Facts:
    cells = [cell for row in table.rows for cell in row.cells]
    paragraphs = [paragraph for cell in cells for paragraph in cell.paragraphs]
    looks = [(run.text, _look(run, paragraph, True)) for paragraph in paragraphs for run in paragraph.runs]
    texts = [[plain(cell.text) for cell in row.cells] for row in table.rows]
    widths = [column.width or 0 for column in table.columns]
    words = ((width, word) for row in texts for width, text in zip(widths, row, strict=False) for word in text.split())
    left = section.left_margin + Twips(int(next(iter(table._tbl.xpath("./w:tblPr/w:tblInd/@w:w")), 0)))
    flaws = notable(
        breaks_words=any(width and width < _CELL_MARGINS + least_width(word, Pt(SIZE)) for width, word in words),
        runs_off_the_page=left < 0 or left + sum(widths) > section.page_width,
        has_a_row_of_the_wrong_height=any(map(_is_misshapen, table.rows)) or len(paragraphs) > len(cells) + 1,
    )
    for paragraph in paragraphs:
        flaws |= _text_flaws(paragraph)
    return {"table": texts, "flaws": flaws} | notable(look=spans(looks))


def _is_misshapen(row: Any) -> bool:
    height = row.height or Pt(SIZE)
    return bool(height > _TALLEST_ROW or (row.height_rule == WD_ROW_HEIGHT_RULE.EXACTLY and height < Pt(SIZE)))


def _text_flaws(paragraph: Any) -> Facts:
    flaws: Facts = {}
    for run in filter(lambda run: run.text.strip(), _runs(paragraph)):
        fonts = _fonts(run, paragraph)
        grounds = run._r.xpath("(ancestor::w:tc/w:tcPr | ancestor::w:p/w:pPr | ./w:rPr)/w:shd/@w:fill[. != 'auto']")
        points = (_first(fonts, "size") or Pt(SIZE)).pt
        legible = is_legible(_ink(fonts), grounds[-1] if grounds else None, points)
        flaws |= notable(is_illegible=not legible, is_huge=points > _LARGEST_POINTS)
    return flaws


def _page_inches(section: Any) -> tuple[float, ...]:
    sides = (section.page_width, section.page_height, section.left_margin, section.right_margin)
    return tuple(round(side / Inches(1), 2) for side in sides)


def _paragraph_facts(paragraph: Any, read: Any, counts: Counter[int]) -> Facts:
    """How it looks beyond what a heading's style gives it. `counts` has the items so far in each list."""
    runs = _runs(paragraph)
    written, pictures = "".join(run.text for run in runs), len(paragraph._p.xpath(".//pic:pic"))
    if not (plain(written) or pictures):
        return {}
    looks = [(run.text, _look(run, paragraph, _is_body(paragraph))) for run in runs]
    spacing, (listed, number, start) = _inherited(paragraph, "line_spacing"), _list_of(paragraph, read)
    counts[number] += 1
    alignments = (value for holder in _holders(paragraph) for value in holder.xpath("./w:pPr/w:jc/@w:val"))
    align, indents = (
        _ALIGNMENTS.get(next(alignments, "")),
        {name: _inherited(paragraph, name) or 0 for name in _INDENTS},
    )
    showing = ["right_indent"] if listed or align == "right" else _INDENTS
    flaws = _text_flaws(paragraph) | notable(
        starts_with_blank_space=written.startswith(("\t", "  ", "\n")),
        is_out_of_line=listed and _is_out_of_line(paragraph, read),
    )
    return {"flaws": flaws} | notable(
        text=plain(written),
        style=not _is_body(paragraph) and paragraph.style.name.lower(),
        look=spans(looks),
        align=align,
        spacing=spacing not in (None, 1) and round(spacing, 2),
        list=listed,
        number=listed == "numbers" and start + counts[number] - 1,
        level=listed and int(next(iter(paragraph._p.xpath("./w:pPr/w:numPr/w:ilvl/@w:val")), 0)),
        indent=[name for name in showing if abs(indents[name]) > _PLAY],
        shaded=bool(paragraph._p.xpath("./w:pPr/w:shd[@w:fill != 'auto' and @w:fill != 'FFFFFF']")),
        pictures=pictures,
        commented=len(paragraph._p.xpath(".//w:commentReference")),
    )


def _is_out_of_line(item: Any, read: Any) -> bool:
    """Whether an item of a list is indented far, or otherwise than the one before it."""
    indent = _inherited(item, "left_indent") or 0
    before = [Paragraph(each, item._parent) for each in item._p.xpath("preceding-sibling::w:p[1]")]
    peers = [_inherited(each, "left_indent") or 0 for each in before if _list_of(each, read)[0]]
    return indent > _DEEPEST_INDENT or any(abs(indent - other) > _PLAY for other in peers)


def _runs(paragraph: Any) -> list[Any]:
    return [Run(run, paragraph) for run in paragraph._p.xpath("./w:r | ./w:hyperlink/w:r")]


def _is_body(paragraph: Any) -> bool:
    return paragraph.style is None or bool(paragraph.style.name.lower().startswith(_BODY_STYLES))


def _fonts(run: Any, paragraph: Any | None) -> list[Any]:
    styles = [*_lineage(run.style), *_lineage(paragraph and paragraph.style)]
    return [run.font, *(style.font for style in styles)]


def _first(fonts: Sequence[Any], name: str) -> Any:
    return next((value for font in fonts if (value := getattr(font, name)) is not None), None)


def _ink(fonts: Sequence[Any]) -> str | None:
    return next((str(font.color.rgb) for font in fonts if font.color.rgb is not None), None)


def _look(run: Any, paragraph: Any, is_body: bool) -> Facts:
    fonts = _fonts(run, paragraph if is_body else None)
    first = partial(_first, fonts)
    colour, size, name = colour_name(_ink(fonts) or "000000"), first("size"), first("name")
    marked = run._r.xpath("./w:rPr/w:highlight/@w:val | ./w:rPr/w:shd/@w:fill")
    heading = [] if is_body else _fonts(run, paragraph)[len(fonts) :]
    return notable(
        bold=first("bold"),
        italic=first("italic"),
        underline=bool(first("underline")),
        struck=first("strike") or first("double_strike"),
        capitals=first("all_caps") or first("small_caps"),
        hidden=first("hidden"),
        raised=first("superscript"),
        lowered=first("subscript"),
        size=size and size != (_first(heading, "size") or Pt(SIZE)) and size.pt,
        font=name != FONT and name,
        colour=colour != colour_name(_ink(heading) or "000000") and _ink(fonts) and colour,
        undone=[look for look in ("bold", "italic") if first(look) is False and _first(heading, look)],
        highlight=any(value not in ("none", "auto", "FFFFFF") for value in marked),
    )


def _list_of(paragraph: Any, read: Any) -> tuple[str, int, int]:
    """Its list's kind, its list's id, and the number with which that starts."""
    numbers = (value for holder in _holders(paragraph) for value in holder.xpath("./w:pPr/w:numPr/w:numId/@w:val"))
    if not (number := int(next(numbers, 0))):
        return "", 0, 0
    lists = read.part.numbering_part.element
    [kind] = lists.xpath(f"./w:num[@w:numId={number}]/w:abstractNumId/@w:val")
    level = f"./w:abstractNum[@w:abstractNumId={int(kind)}]/w:lvl[1]"
    starts = lists.xpath(f"{level}/w:start/@w:val | ./w:num[@w:numId={number}]//w:startOverride/@w:val")
    formats = lists.xpath(f"{level}/w:numFmt/@w:val") or ["none"]
    return _LISTS.get(formats[0], formats[0]), number, int(starts[-1]) if starts else 1


def details(content: bytes) -> Facts:
    """Every property that `facts` does not tell, of a document that LibreOffice saved."""
    read = docx.Document(opened(content))
    blocks = [
        _table_details(block, read) if isinstance(block, Table) else _text_details([block], read)
        for block in read.iter_inner_content()
        if isinstance(block, Table) or plain(block.text)
    ]
    return {
        "blocks": {number: {"details": block} for number, block in enumerate(blocks)},
        "details": properties(read.element.xpath(".//w:sectPr"), _OF_SECTIONS),
    }


def _table_details(table: Any, read: Any) -> Facts:
    paragraphs = [paragraph for row in table.rows for cell in row.cells for paragraph in cell.paragraphs]
    found = properties(table._tbl.xpath("./w:tblPr | .//w:trPr | .//w:tcPr"), _OF_TABLES)
    aligned = properties(table._tbl.xpath(".//w:pPr/w:jc[@w:val != 'left']"), ())
    return found | _text_details(paragraphs, read) | {"text_jc": aligned}


def _text_details(paragraphs: Sequence[Any], read: Any) -> Facts:
    holders = [holder for paragraph in paragraphs for holder in _holders(paragraph)]
    runs = [run for paragraph in paragraphs for run in _runs(paragraph) if run.text.strip()]
    holders += [holder for run in runs for holder in (run._r, *(style.element for style in _lineage(run.style)))]
    headings = [
        each.style.element.rPr for each in paragraphs if not _is_body(each) and each.style.element.rPr is not None
    ]
    found: Facts = {
        "paragraph": properties((each for holder in holders for each in holder.xpath("./w:pPr")), _OF_PARAGRAPHS),
        "letters": properties((each for holder in holders for each in holder.xpath("./w:rPr")), _OF_RUNS),
        "style": properties(headings, ("lang", "kern")),
    }
    for side in ("before", "after"):
        usual = read.styles.element.xpath(f"./w:docDefaults//w:pPr/w:spacing/@w:{side}") or [0]
        spaces = (_inherited(each, f"space_{side}") for each in paragraphs)
        found[f"spacing_{side}"] = max(Twips(int(usual[0])) if space is None else space for space in spaces).inches
    return found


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
