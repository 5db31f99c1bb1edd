"""What the readers of accessibility trees have in common."""

from collections.abc import Sequence
from typing import TypedDict

Box = Sequence[float]  # left, top, width and height
MOST_ELEMENTS = 1000
LONGEST_TEXT = 500


class Element(TypedDict):
    role: str
    name: str
    value: str
    states: list[str]
    box: list[int]  # the part that is on the screen
    depth: int
    interactive: bool


def overlap(one: Box, other: Box) -> list[int] | None:
    left, top = max(one[0], other[0]), max(one[1], other[1])
    right, bottom = min(one[0] + one[2], other[0] + other[2]), min(one[1] + one[3], other[1] + other[3])
    return (
        [round(left), round(top), round(right - left), round(bottom - top)]
        if min(right - left, bottom - top) >= 1
        else None
    )


def centre(box: Box) -> tuple[int, int]:
    return int(box[0] + box[2] / 2), int(box[1] + box[3] / 2)
