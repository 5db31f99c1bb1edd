"""What the formats share: archives that are the same each time, and colours by name."""

import colorsys
import re
from collections.abc import Callable, Iterable, Mapping
from io import BytesIO
from itertools import groupby
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

Facts = dict[str, Any]
_LARGEST_UNPACKED = 64 << 20
# The hue, in degrees, up to which each name holds.
_HUES = {"red": 18, "orange": 45, "yellow": 70, "green": 170, "blue": 255, "purple": 335}


def zipped(members: Mapping[str, bytes]) -> bytes:
    """An archive with no trace of when it was made."""
    with ZipFile(packed := BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, 1)
    return packed.getvalue()


def unzipped(content: bytes) -> dict[str, bytes]:
    with ZipFile(opened(content)) as archive:
        return {name: archive.read(name) for name in archive.namelist() if not name.endswith("/")}


def opened(content: bytes) -> BytesIO:
    """An archive that an agent saved, once it is known to be of a size that can be read."""
    with ZipFile(stream := BytesIO(content)) as archive:
        if sum(member.file_size for member in archive.infolist()) > _LARGEST_UNPACKED:
            raise ValueError("it is too large")
    return stream


def saved(save: Callable[[BytesIO], object]) -> bytes:
    """What an Office library's `save` writes, without the time."""
    save(stream := BytesIO())
    members = unzipped(stream.getvalue())
    members["docProps/core.xml"] = re.sub(
        rb"\d{4}-\d\d-\d\dT[\d:]+", b"2023-11-14T22:13:20", members["docProps/core.xml"]
    )
    return zipped(members)


def colour_name(rgb: str) -> str:
    """What a person would call RRGGBB, so that any red of a palette is red."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in bytes.fromhex(rgb[-6:])))
    if value < 0.15 or saturation < 0.12:
        return "black" if value < 0.25 else "white" if value > 0.96 else "grey"
    return next((name for name, limit in _HUES.items() if hue * 360 < limit), "red")


def notable(**facts: Any) -> Facts:
    return {name: value for name, value in facts.items() if value}


def plain(text: str) -> str:
    """Text without what AutoCorrect does to it as it is typed, or spaces at its ends."""
    return text.translate(str.maketrans("‘’“”–—\xa0", "''\"\"-- ")).strip()


def spans(runs: Iterable[tuple[str, Facts]]) -> Facts:
    """For each way that text looks, its value and the letters that have it. Spaces and runs do not count."""
    letters = [(letter, look) for text, look in runs for letter in plain(text) if not letter.isspace()]
    found: Facts = {}
    for name in sorted({name for _, look in letters for name in look}):
        place = 0
        for value, same in groupby(letters, key=lambda letter: letter[1].get(name)):
            text = "".join(letter for letter, _ in same)
            if value:
                found.setdefault(name, []).append([place, text, value])
            place += len(text)
    return found
