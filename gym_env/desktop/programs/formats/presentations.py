"""PowerPoint presentations, through python-pptx."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isclose
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.util import Inches, Pt

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, notable, opened, plain, saved, spans

TITLE_SIZE, BODY_SIZE = 44, 32  # of python-pptx's template
_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
_MARGINALIA = {PP_PLACEHOLDER.DATE: "date", PP_PLACEHOLDER.FOOTER: "footer", PP_PLACEHOLDER.SLIDE_NUMBER: "number"}
_BULLETS = {"": "buNone", "bullet": "buChar", "number": "buAutoNum"}
_FONT = "Calibri"
_TITLE_AND_CONTENT = 1
_OVERHANG, _LEGIBLE = Inches(0.3), Pt(10)
_PLAY = Inches(0.1)  # Places are told in half inches, and a click that slips a little is no move.


@dataclass(frozen=True)
class Slide:
    title: str
    points: Sequence[str] = ()
    notes: str = ""
    hidden: bool = False


def presentation(slides: Sequence[Slide]) -> Any:
    made = pptx.Presentation()
    layout = made.slide_layouts[_TITLE_AND_CONTENT]
    for other in [other for other in made.slide_layouts if other.name != layout.name]:
        made.slide_layouts.remove(other)
    # Otherwise LibreOffice gives a new slide a place for an embedded object, and none for text.
    layout.element.set("type", "tx")
    layout.placeholders[1].element.ph.set("type", "body")
    for each in slides:
        slide = made.slides.add_slide(layout)
        slide.shapes.title.text, slide.placeholders[1].text = each.title, "\n".join(each.points)
        for shape, size in zip(slide.placeholders, (TITLE_SIZE, BODY_SIZE), strict=True):
            for run in runs(shape):
                run.font.size = Pt(size)
        if each.notes:
            slide.notes_slide.notes_text_frame.text = each.notes
        if each.hidden:
            slide.element.set("show", "0")
    return made


def runs(shape: Any) -> list[Any]:
    return [run for paragraph in shape.text_frame.paragraphs for run in paragraph.runs]


def to_bytes(made: Any) -> bytes:
    return saved(made.save)


def facts(content: bytes) -> Facts:
    read = pptx.Presentation(opened(content))
    return {
        "inches": [round(side.inches, 1) for side in (read.slide_width, read.slide_height)],
        "count": len(read.slides),
        "slides": {number: _slide_facts(slide) for number, slide in enumerate(read.slides, 1)},
    }


def _slide_facts(slide: Any) -> Facts:
    found: Facts = {}
    for shape in slide.shapes:
        role, held = _shape_facts(shape)
        if held:
            taken = sum(name.startswith(role) for name in found)
            place = [(length + _PLAY) // Inches(0.5) for length in (shape.left or 0, shape.top or 0, shape.width or 0)]
            found[f"{role}{taken + 1 if taken else ''}"] = held | {"place": place} | _frame(shape)
    background = slide.element.xpath("./p:cSld/p:bg//a:srgbClr/@val")
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    return found | notable(
        notes=notes and plain(notes.text),
        hidden=slide.element.get("show") in ("0", "false"),
        background=background and colour_name(background[0]) != "white" and colour_name(background[0]),
        transition=bool(slide.element.xpath(".//p:transition/*")),
    )


def _shape_facts(shape: Any) -> tuple[str, Facts]:
    """Its role, and what it holds. An empty placeholder shows nothing, and so holds nothing."""
    if shape.element.xpath(".//a:blip"):
        return "picture", _picture_facts(shape)
    if getattr(shape, "has_table", False):
        return "table", {"cells": [[plain(cell.text) for cell in row.cells] for row in shape.table.rows]}
    kind = shape.placeholder_format.type if shape.is_placeholder else None
    paragraphs = shape.text_frame.paragraphs if shape.has_text_frame else ()
    if not (lines := [line for paragraph in paragraphs if (line := plain(paragraph.text))]):
        return "drawing", notable(present=not shape.is_placeholder)
    role, usual = ("title", TITLE_SIZE) if kind in _TITLES else (_MARGINALIA.get(kind, "body"), BODY_SIZE)
    written = [paragraph for paragraph in paragraphs if plain(paragraph.text)]
    looks = [(run.text, _look(run, usual) | _alignment(each, role)) for each in written for run in each.runs]
    bullets = [_bullet(paragraph, role == "body" and shape.is_placeholder) for paragraph in written]
    return role, notable(lines=lines, look=spans(looks), bullets=any(bullets) and bullets)


def _frame(shape: Any) -> Facts:
    fill = shape.element.xpath("./p:spPr/a:solidFill/a:srgbClr/@val")
    outline = shape.element.xpath("./p:spPr/a:ln/a:solidFill")
    talk, (x, y) = shape.part.package.presentation_part.presentation, (shape.left or 0, shape.top or 0)
    right, bottom = x + (shape.width or 0) - talk.slide_width, y + (shape.height or 0) - talk.slide_height
    return notable(
        turn=round(shape.rotation),
        flipped=bool(shape.element.xpath("./p:spPr/a:xfrm[@flipH = 1 or @flipV = 1]")),
        fill=fill and colour_name(fill[0]),
        outline=bool(outline),
        off_slide=max(-x, -y, right, bottom) > _OVERHANG,
    )


def _picture_facts(shape: Any) -> Facts:
    if not hasattr(shape, "image"):
        return {"pixels": True}
    width, height = shape.image.size
    crops = (shape.crop_left, shape.crop_top, shape.crop_right, shape.crop_bottom)
    stretched = not isclose(shape.width * height, shape.height * width, rel_tol=0.05)
    return {"pixels": [width, height]} | notable(stretched=stretched, cropped=max(crops) > 0.02)


def _alignment(paragraph: Any, role: str) -> Facts:
    given = paragraph._p.xpath("./a:pPr/@algn")
    return notable(align=given not in ([], ["ctr" if role == "title" else "l"]) and str(given[0]))


def _bullet(paragraph: Any, inherits_one: bool) -> str:
    """Its kind and level, as in "bullet 0"."""
    own = [kind for kind, tag in _BULLETS.items() if paragraph._p.xpath(f"./a:pPr/a:{tag}")]
    kind = own[0] if own else "bullet" * inherits_one
    return kind and f"{kind} {paragraph.level}"


def _look(run: Any, usual_size: int) -> Facts:
    font, colours = run.font, run._r.xpath("./a:rPr/a:solidFill/a:srgbClr/@val")
    return notable(
        bold=font.bold,
        italic=font.italic,
        underline=bool(font.underline),
        struck=bool(run._r.xpath("./a:rPr[@strike != 'noStrike']")),
        tiny=font.size and font.size < _LEGIBLE,
        shifted=bool(run._r.xpath("./a:rPr[@baseline != 0]")),
        highlight=bool(run._r.xpath("./a:rPr/a:highlight")),
        font=font.name != _FONT and font.name,
        size=font.size and font.size.pt != usual_size and font.size.pt,
        colour=colours and colour_name(colours[0]) != "black" and colour_name(colours[0]),
    )
