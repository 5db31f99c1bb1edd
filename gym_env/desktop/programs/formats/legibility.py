"""Whether a person could see something, by measures that need no fonts. Each errs on the side of yes."""

from collections.abc import Sequence

Box = Sequence[float]  # left, top, right, bottom
LEAST_POINTS = 7
# Yellow on white has 1.1, and a middling grey on white 2.8.
_LEAST_CONTRAST = 1.8
_LUMINANCE = (0.2126, 0.7152, 0.0722)
_NARROW_LETTER = 0.42  # in ems: few words in any usual font average less


def stands_out(ink: str, ground: str) -> bool:
    """Of two colours as RRGGBB, by WCAG's ratio of contrast."""
    dark, light = sorted(map(_luminance, (ink, ground)))
    return (light + 0.05) / (dark + 0.05) >= _LEAST_CONTRAST


def is_legible(ink: str | None, ground: str | None, points: float | None) -> bool:
    """Text with no colour of its own gets one that suits its ground. With no ground it is on white."""
    return (not ink or stands_out(ink, ground or "FFFFFF")) and (points or LEAST_POINTS) >= LEAST_POINTS


def least_width(text: str, size: float) -> float:
    """In the unit of the font's `size`."""
    return _NARROW_LETTER * size * len(text)


def covered_share(box: Box, cover: Box) -> float:
    width, height = (max(0, min(box[i + 2], cover[i + 2]) - max(box[i], cover[i])) for i in (0, 1))
    return width * height / ((box[2] - box[0]) * (box[3] - box[1]) or 1)


def _luminance(rgb: str) -> float:
    parts = zip(_LUMINANCE, bytes.fromhex(rgb[-6:]), strict=True)
    return float(sum(weight * (part / 255) ** 2.2 for weight, part in parts))
