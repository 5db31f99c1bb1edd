"""GIMP's XCF files. They are written here in the format's first version, and read by GIMP itself."""

import html
import re
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from itertools import accumulate
from pathlib import Path

import numpy as np
from PIL import Image

from agentlint.gym_env.desktop.programs.formats.common import plain
from agentlint.gym_env.desktop.programs.formats.measures import mismatches
from agentlint.gym_env.desktop.programs.formats.pictures import Like
from agentlint.gym_env.desktop.programs.headless import convert
from agentlint.gym_env.desktop.programs.home import as_bytes

_TILE = 64
_END, _OPACITY, _VISIBLE, _OFFSETS = 0, 6, 8, 15
_RGB, _RGBA = 0, 1
_LEAST_TEXT_ROWS = 7
_LEAST_INK = 0.99  # of a text's: letters fall on the pixels a little differently in another box
_PLAIN_MARKUP = re.compile(r'</?(markup|b|i|u|span)( (font|size|foreground)="[^"]*")*>')
# In a new home, GIMP spends most of its start on asking each plug-in what it does.
FEW_PLUG_INS = '(plug-in-path "${gimp_plug_in_dir}/plug-ins/script-fu:${gimp_plug_in_dir}/plug-ins/file-png")'


@dataclass(frozen=True)
class Layer:
    name: str
    picture: Image.Image
    place: tuple[int, int] = (0, 0)
    opacity: float = 100.0
    visible: bool = True
    text: str = ""  # of a text layer; only read
    unboxed: Image.Image | None = None  # that text in one line, with room and the usual spacing; only read
    blends: bool = False  # whether it has a mask, or a mode other than Normal; only read


def to_bytes(layers: Sequence[Layer]) -> bytes:
    """The top layer comes first, and the last gives the size."""
    head = b"gimp xcf file\0" + _numbers(*layers[-1].picture.size, _RGB, _END, 0)
    starts, body = [], b""
    for layer in layers:
        starts.append(len(head) + 4 * (len(layers) + 2) + len(body))
        body += _layer(layer, starts[-1])
    return head + _numbers(*starts, 0, 0) + body


def _layer(layer: Layer, start: int) -> bytes:
    """A header, which points to a hierarchy, which points to one level, which points to its tiles."""
    picture, name = layer.picture.convert("RGBA"), layer.name.encode() + b"\0"
    width, height = picture.size
    head = _numbers(width, height, _RGBA, len(name)) + name
    head += _numbers(_OPACITY, 4, round(2.55 * layer.opacity), _VISIBLE, 4, layer.visible)
    head += _numbers(_OFFSETS, 8, *layer.place, _END, 0)
    tiles = [
        picture.crop((x, y, min(x + _TILE, width), min(y + _TILE, height))).tobytes()
        for y in range(0, height, _TILE)
        for x in range(0, width, _TILE)
    ]
    hierarchy = start + len(head) + 8
    level = hierarchy + 20
    places = accumulate(map(len, tiles[:-1]), initial=level + 4 * (len(tiles) + 3))
    return head + _numbers(hierarchy, 0, width, height, 4, level, 0, width, height, *places, 0) + b"".join(tiles)


def _numbers(*numbers: int) -> bytes:
    return struct.pack(f">{len(numbers)}i", *numbers)


def read(content: bytes) -> tuple[tuple[int, int], list[Layer]]:
    """The image's size and its layers."""
    script = Path(__file__).with_name("layers.scm").read_text(encoding="utf-8")
    home: dict[str, str | bytes] = {"image.xcf": content, ".config/GIMP/2.10/gimprc": FEW_PLUG_INS}
    flags = ["--no-data"] if b"gimp-text-layer" in content else ["--no-data", "--no-fonts"]
    files = convert(["gimp-console", *flags, "-b", script, "-b", "(gimp-quit 0)"], home)
    if "layers.txt" not in files:
        raise ValueError("GIMP cannot open it")
    (width, height), *rows = (line.split("\t") for line in files["layers.txt"].split("\f")[:-1])
    pictures = {name: Image.open(BytesIO(as_bytes(file))) for name, file in files.items() if name.endswith(".png")}
    return (int(width), int(height)), [
        Layer(
            name,
            pictures[f"{index}.png"],
            (int(x), int(y)),
            float(opacity),
            visible == "1",
            "\t".join(text),
            pictures.get(f"{index}-unboxed.png"),
            blends == "1",
        )
        for index, (name, x, y, opacity, visible, blends, *text) in enumerate(rows)
    ]


def differences(wanted: Sequence[Layer], size: tuple[int, int], found: Sequence[Layer]) -> Iterator[str]:
    """Layers are compared as they lie on the canvas, so one may be cropped to its content or grown to the image."""
    if size != wanted[-1].picture.size:
        yield f"its size is {size}"
    elif (names := [layer.name for layer in found]) != [layer.name for layer in wanted]:
        yield f"its layers are {names}"
    else:
        for model, layer in zip(wanted, found, strict=True):
            yield from mismatches(_settings(model), _settings(layer), 0.6)
            faults = Like(on_canvas(model, size)).faults(on_canvas(layer, size))
            yield from (f"in {layer.name}, {fault}" for fault in faults)


def text_faults(layer: Layer, words: str, size: tuple[int, int]) -> Iterator[str]:
    """What keeps a layer from showing `words` as text that can be edited and read."""
    text = html.unescape(_PLAIN_MARKUP.sub("", layer.text))
    if not layer.unboxed or plain(text).split() != words.split():
        yield f"the text of {layer.name} is {text!r}"
        return
    shown, whole = (np.asarray(each.convert("RGBA"))[..., 3] for each in (on_canvas(layer, size), layer.unboxed))
    rows, line_rows = ((ink > 127).any(axis=1).sum() for ink in (shown, whole))
    if not layer.visible or layer.opacity < 90 or layer.blends:
        yield "the text is hidden or faded"
    elif shown.sum() < _LEAST_INK * whole.sum():
        yield "the text is cut off, or its letters overlap"
    elif line_rows < _LEAST_TEXT_ROWS:
        yield "the text is too small to read"
    elif rows > line_rows * len(words.split()):
        yield "the text's words are broken"


def on_canvas(layer: Layer, size: tuple[int, int]) -> Image.Image:
    canvas = Image.new("RGBA", size)
    canvas.paste(layer.picture.convert("RGBA"), layer.place)
    return canvas


def _settings(layer: Layer) -> dict[str, object]:
    return {layer.name: {"opacity": float(layer.opacity), "visible": layer.visible, "blends": layer.blends}}
