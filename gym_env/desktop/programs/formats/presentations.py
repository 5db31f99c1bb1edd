"""PowerPoint presentations, through python-pptx."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import ceil, isclose
from typing import Any

import pptx
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.enum.text import PP_ALIGN
from pptx.util import Inches, Pt

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, notable, opened, plain, saved, spans
from agentlint.gym_env.desktop.programs.formats.legibility import Box, covered_share, is_legible, least_width
from agentlint.gym_env.desktop.programs.formats.office import properties

TITLE_SIZE, BODY_SIZE = 44, 32  # of python-pptx's template
_TITLES = (PP_PLACEHOLDER.TITLE, PP_PLACEHOLDER.CENTER_TITLE)
_MARGINALIA = {PP_PLACEHOLDER.DATE: "date", PP_PLACEHOLDER.FOOTER: "footer", PP_PLACEHOLDER.SLIDE_NUMBER: "number"}
_BULLETS = {"": "buNone", "bullet": "buChar", "number": "buAutoNum"}
_FONT = "Calibri"
_TITLE_AND_CONTENT = 1
_OVERHANG, _LEAST_SIDE = Inches(0.3), Inches(0.3)
_LEAST_POINTS, _PLAIN_POINTS = 12, 18
_LINE_HEIGHT = 1.15  # in ems
_MOST_COVERED = 0.4
_ANCHORS = {"ctr": 0.5, "r": 1, "b": 1}
# Properties that are among the facts, or that do not show.
_NAMED = {"xfrm", "lang", "dirty", "err", "b", "i", "sz", "algn", "latin", "ea", "cs", "tabLst", "embed", "srcRect"}
# What a slide that the agent lays out may have as it likes.
TASTES = (
    *(f"look.{look}" for look in ("size", "font", "align", "bold")),
    *(
        "place",
        "details.place",
        "details.frame.anchor*",
        "details.frame.*Autofit*",
        "details.frame.*AutoFit",
        "details.frame.?Ins",
        "details.frame.wrap",
    ),
    *(f"details.paragraphs.{name}*" for name in ("marL", "indent", "lnSpc", "spcBef", "spcAft", "bu")),
)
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


def details(content: bytes) -> Facts:
    """Every property that `facts` does not tell, of a presentation that LibreOffice saved."""
    slides = enumerate(pptx.Presentation(opened(content)).slides, 1)
    return {"slides": {number: {name: _details(shape) for name, shape, _ in _shown(slide)} for number, slide in slides}}


def _details(shape: Any) -> Facts:
    written = "./p:txBody/a:p[normalize-space(.)]"
    parts = {
        "shape": "./p:spPr | ./p:blipFill/a:blip",
        "frame": "./p:txBody/a:bodyPr",
        "paragraphs": f"{written}/a:pPr",
        "letters": f"{written}/a:r[normalize-space(.)]/a:rPr",
    }
    found = {name: properties(shape.element.xpath(path), _NAMED) for name, path in parts.items()}
    return {"details": found | {"place": [side / Inches(1) for side in _box(shape)]}}


def _shown(slide: Any) -> Iterator[tuple[str, Any, Facts]]:
    """From the bottom up, each shape that shows, with a name from its role, and what it holds."""
    roles = []
    for shape in slide.shapes:
        role, held = _shape_facts(shape)
        if held:
            roles.append(role)
            yield f"{role}{roles.count(role) if roles.count(role) > 1 else ''}", shape, held


def _slide_facts(slide: Any) -> Facts:
    found: Facts = {}
    shown = list(_shown(slide))
    boxes = {name: _text_box(shape) if _has_text(shape) else _box(shape) for name, shape, _ in shown}
    for index, (name, shape, held) in enumerate(shown):
        place = [(length + _PLAY) // Inches(0.5) for length in (shape.left or 0, shape.top or 0, shape.width or 0)]
        # Text is spoilt by other text that lies below it too, and a picture may lie behind text.
        below = [boxes[other] for other, each, _ in shown[:index] if _has_text(shape) and _has_text(each)]
        above = [boxes[other] for other, each, _ in shown[index + 1 :] if _has_text(shape) or not _has_text(each)]
        flaws = _flaws(shape, boxes[name], below + above)
        found[name] = held | {"place": place} | _frame(shape) | notable(flaws=flaws)
    beneath = (slide.slide_layout, slide.slide_layout.slide_master)
    grounds = [ground for each in (slide, *beneath) for ground in each.element.xpath("./p:cSld/p:bg/p:bgPr")]
    background = properties(grounds[:1], ("effectLst", "noFill"))
    notes = slide.notes_slide.notes_text_frame if slide.has_notes_slide else None
    noted = [run for paragraph in notes.paragraphs for run in paragraph.runs if run.text.strip()] if notes else []
    return found | notable(
        notes=notes and plain(notes.text),
        hidden=slide.element.get("show") in ("0", "false"),
        background=background != {"solidFill.srgbClr.val": ["white"]} and background,
        on_the_master=sum(not shape.is_placeholder for each in beneath for shape in each.shapes),
        transition=bool(slide.element.xpath(".//p:transition/* | .//p:transition/@advTm")),
        animated=bool(slide.element.xpath("./p:timing//p:spTgt")),
        comments=any(link.reltype.endswith("/comments") for link in slide.part.rels.values()),
        flaws=notable(
            has_illegible_notes=any(not _is_legible(run) or "struck" in _look(run, 0) for run in noted),
            has_its_title_below={"title", "body"} <= boxes.keys() and boxes["title"][1] > boxes["body"][1],
        ),
    )


def _flaws(shape: Any, box: Box, covers: Sequence[Box]) -> Facts:
    talk, is_text = shape.part.package.presentation_part.presentation, _has_text(shape)
    (left, top, right, bottom), room = box, shape.width or 0
    written = [run for run in runs(shape) if run.text.strip()] if is_text else []
    paragraphs = shape.text_frame.paragraphs if is_text else ()
    lines = [plain(paragraph.text) for paragraph in paragraphs]
    words = ((word, _size(run, shape)) for run in written for word in run.text.split())
    return notable(
        runs_off_the_slide=max(-left, -top, right - talk.slide_width, bottom - talk.slide_height) > _OVERHANG,
        is_covered=any(covered_share(box, cover) > _MOST_COVERED for cover in covers),
        is_tiny=not is_text and max(right - left, bottom - top) < _LEAST_SIDE,
        is_illegible=not all(_is_legible(run) and _size(run, shape) >= Pt(_LEAST_POINTS) for run in written),
        breaks_words=any(least_width(word, size) > room for word, size in words),
        has_uneven_letters=len({(run.font.size, run.font.name, bool(run.font.bold)) for run in written}) > 1,
        has_uneven_lines=len({each.alignment or PP_ALIGN.LEFT for each in paragraphs if each.text.strip()}) > 1,
        has_gaps="\n\n" in "\n".join(lines).strip(),
    )


def _is_legible(run: Any) -> bool:
    ink = run._r.xpath("./a:rPr/a:solidFill/a:srgbClr/@val")
    return is_legible(ink[0] if ink else None, None, run.font.size and run.font.size.pt)


def _has_text(shape: Any) -> bool:
    return bool(shape.has_text_frame and shape.text_frame.text.strip())


def _size(run: Any, shape: Any) -> float:
    """As it shows, once it has been shrunk to fit."""
    scale = shape.element.xpath("./p:txBody/a:bodyPr/a:normAutofit/@fontScale") or [100_000]
    return float((run.font.size or Pt(_PLAIN_POINTS)) * int(scale[0]) / 100_000)


def _box(shape: Any) -> Box:
    left, top = shape.left or 0, shape.top or 0
    return left, top, left + (shape.width or 0), top + (shape.height or 0)


def _text_box(shape: Any) -> Box:
    """The least room that its text takes, which may be more than the shape has."""
    left, top, right, bottom = _box(shape)
    room, width, height = max(right - left, 1), 0.0, 0.0
    for paragraph in shape.text_frame.paragraphs:
        size = max((_size(run, shape) for run in paragraph.runs), default=0)
        length = least_width(paragraph.text, size)
        width, height = max(width, min(length, room)), height + _LINE_HEIGHT * size * ceil(length / room)
    across, down = (
        _ANCHORS.get(next(iter(shape.element.xpath(f"./p:txBody/{path}")), ""), 0)
        for path in ("a:p/a:pPr/@algn", "a:bodyPr/@anchor")
    )
    left, top = left + across * (room - width), top + down * (bottom - top - height)
    return left, top, left + width, top + height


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
    return notable(
        turn=round(shape.rotation),
        flipped=bool(shape.element.xpath("./p:spPr/a:xfrm[@flipH = 1 or @flipV = 1]")),
        fill=fill and colour_name(fill[0]),
        outline=bool(outline),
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
        shifted=bool(run._r.xpath("./a:rPr[@baseline != 0]")),
        highlight=bool(run._r.xpath("./a:rPr/a:highlight")),
        font=font.name != _FONT and font.name,
        size=font.size and font.size.pt != usual_size and font.size.pt,
        colour=colours and colour_name(colours[0]) != "black" and colour_name(colours[0]),
    )
