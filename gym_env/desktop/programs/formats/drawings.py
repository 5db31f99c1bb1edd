"""SVG drawings. Shapes are compared as they lie on the page, whatever their ids, tags, groups and transforms."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from io import BytesIO
from itertools import combinations
from math import ceil, sqrt
from typing import Any

import numpy as np
import svgelements
from PIL import Image

from agentlint.gym_env.desktop.programs.formats.common import Facts, notable, plain
from agentlint.gym_env.desktop.programs.formats.measures import is_near, partners
from agentlint.gym_env.desktop.programs.formats.pictures import Like
from agentlint.gym_env.desktop.programs.headless import convert
from agentlint.gym_env.desktop.programs.home import as_bytes
from agentlint.gym_env.errors import EnvironmentFault

# An outline is known by how far it reaches in each of these directions, and by its length.
_DIRECTIONS = np.array([(np.cos(angle), np.sin(angle)) for angle in np.radians(np.arange(0, 360, 22.5))])
_RIGHT, _DOWN, _LEFT, _UP = 0, 4, 8, 12
_SAMPLES = np.linspace(0, 1, 17)
_EFFECTS = ("filter", "clip-path", "mask", "stroke-dasharray", "marker-start", "marker-end")
_EFFECTS_OF_STYLE = ("mix-blend-mode", "text-decoration", "text-decoration-line", "letter-spacing", "word-spacing")
_NO_EFFECT = ("none", "normal", "0", "0px")
_SEAM_TONES = 70  # Where two shapes meet inside a pixel, up to a quarter of the page shows through.


def tag(name: str, content: str = "", /, **attributes: object) -> str:
    pairs = "".join(f' {key.replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return f"<{name}{pairs}>{content}</{name}>"


def text(words: str, x: float, y: float, size: int, fill: str = "#222222") -> str:
    style = f"font-size:{size}px;font-family:sans-serif;fill:{fill}"
    line = tag("tspan", escape(words), x=x, y=y, **{"sodipodi:role": "line"})
    return tag("text", line, x=x, y=y, style=style, **{"xml:space": "preserve"})


def drawing(shapes: Sequence[str], size: tuple[float, float]) -> str:
    """A page that Inkscape opens at full size, with its middle in the middle of the window."""
    width, height = size
    return f"""<?xml version="1.0" encoding="UTF-8"?>
<svg xmlns="http://www.w3.org/2000/svg" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"
 xmlns:sodipodi="http://sodipodi.sourceforge.net/DTD/sodipodi-0.dtd"
 width="{width}" height="{height}" viewBox="0 0 {width} {height}" inkscape:version="1.2">
<sodipodi:namedview inkscape:document-units="px" inkscape:zoom="1" inkscape:cx="{width / 2}" inkscape:cy="{height / 2}"
 inkscape:current-layer="layer1"/>
<g id="layer1" inkscape:groupmode="layer" inkscape:label="Layer 1">{"".join(shapes)}</g>
</svg>
"""


@dataclass(frozen=True)
class SameDrawing:
    """A judge of whether a file draws what `model` does, to within `slack` pixels. Order counts at overlaps.

    If its shapes are right, Inkscape renders both, which shows any effect that the shapes' facts do not name.
    """

    model: str
    slack: float = 1

    def __call__(self, content: bytes) -> Iterator[str]:
        if content != self.model.encode():
            yield from list(self._wrong_shapes(content)) or self._wrong_pixels(content)

    def _wrong_pixels(self, content: bytes) -> Iterator[str]:
        files = {"model.svg": self.model.encode(), "found.svg": content}
        made = convert(["inkscape", "--export-type=png", "--export-background-opacity=255", *files], files)
        if "model.png" not in made:
            raise EnvironmentFault("Inkscape did not render the model of a drawing")
        model, found = (Image.open(BytesIO(as_bytes(made[name]))) for name in ("model.png", "found.png"))
        like = Like(model, reach=ceil(self.slack) + 1, tones=_SEAM_TONES, margins=(1, 1))
        return (f"as rendered, {fault}" for fault in like.faults(found))

    def _wrong_shapes(self, content: bytes) -> Iterator[str]:
        (page, wanted), (found_page, found) = read(self.model.encode()), read(content)
        if not is_near(page, found_page, self.slack):
            yield f"the page is {found_page}, not {page}"
        places = partners(wanted, found, self.slack)
        yield from (f"it lacks {_brief(shape)}" for shape, place in zip(wanted, places, strict=True) if place is None)
        yield from (f"it should not have {_brief(shape)}" for place, shape in enumerate(found) if place not in places)
        for lower, upper in combinations([place for place in places if place is not None], 2):
            if lower > upper and _overlap(found[lower], found[upper], self.slack):
                yield f"{_brief(found[lower])} should lie under {_brief(found[upper])}"


def read(content: bytes) -> tuple[list[float], list[Facts]]:
    """The page's size, and the facts of each shape and line of text, from the bottom up."""
    svg = svgelements.SVG.parse(BytesIO(content), reify=False, on_error="raise")
    return [float(svg.width), float(svg.height)], list(_shapes(svg, 1))


def _shapes(element: Any, opacity: float) -> Iterator[Facts]:
    opacity *= float(element.values.get("attributes", {}).get("opacity", 1))
    if isinstance(element, list):
        for child in element:
            yield from _shapes(child, opacity)
    elif isinstance(element, svgelements.Shape) and (form := _outline(element)):
        yield form | _paint(element, opacity)
    elif isinstance(element, svgelements.Text) and plain(element.text or ""):
        yield _line(element) | _paint(element, opacity)
    elif isinstance(element, svgelements.Image):
        yield {"bitmap": True, "reach": [0.0] * len(_DIRECTIONS)}


def _outline(shape: Any) -> Facts:
    """Each piece is measured too, so that a hole must be in its place."""
    pieces: list[Facts] = []
    for piece in abs(svgelements.Path(shape)).as_subpaths():
        curves = [segment.npoint(_SAMPLES) for segment in piece if not isinstance(segment, svgelements.Move)]
        if curves and np.ptp(points := np.concatenate(curves), axis=0).any():
            length = np.hypot(*np.diff(points, axis=0).T).sum()
            pieces.append({"reach": _reach(points), "side": float(length / 4)})
    return {"reach": np.max([piece["reach"] for piece in pieces], 0).tolist(), "pieces": pieces} if pieces else {}


def _line(line: Any) -> Facts:
    """Its reach is an estimate from the number of letters."""
    words, x, y, size = plain(line.text), float(line.x), float(line.y), float(line.font_size)
    corners = [(x + right * size * len(words) / 2, y - up * size) for right in (0, 1) for up in (0, 1)]
    points = np.array([tuple(line.transform.point_in_matrix_space(corner)) for corner in corners])
    bold = str(line.font_weight) in ("bold", "700")
    font = {"font": line.font_family.strip("'\""), "italic": line.font_style in ("italic", "oblique"), "bold": bold}
    return {"text": words, "reach": _reach(points)} | notable(**font)


def _paint(element: Any, opacity: float) -> Facts:
    values, matrix = element.values, element.transform
    fill, stroke = (_colour(getattr(element, part), values.get(part, ""), opacity) for part in ("fill", "stroke"))
    width = float(element.stroke_width) * sqrt(abs(matrix.determinant))
    return notable(
        fill=fill,
        stroke=width and stroke and f"{stroke} {width:.1f}",
        hidden=values.get("visibility") == "hidden",
        effects=[effect for effect in (*_EFFECTS, *_EFFECTS_OF_STYLE) if values.get(effect, "none") not in _NO_EFFECT],
    )


def _colour(colour: Any, source: str, opacity: float) -> str:
    if source.startswith("url"):
        return "gradient"
    if colour is None or colour.value is None or not colour.alpha * opacity:
        return ""
    return f"{colour.hexrgb} {colour.opacity * opacity:.0%}"


def _reach(points: Any) -> list[float]:
    return list((points @ _DIRECTIONS.T).max(0).tolist())


def _overlap(one: Facts, other: Facts, slack: float) -> bool:
    return bool((np.add(one["reach"], np.roll(other["reach"], len(_DIRECTIONS) // 2)) > 2 * slack).all())


def _brief(shape: Facts) -> str:
    reach = shape["reach"]
    box = f"from {-reach[_LEFT]:.0f}, {-reach[_UP]:.0f} to {reach[_RIGHT]:.0f}, {reach[_DOWN]:.0f}"
    return f"{ {name: fact for name, fact in shape.items() if name not in ('reach', 'pieces')} } {box}"
