"""Wrong versions of a picture that a state holds as a PNG's data URL."""

import base64
import io
from collections.abc import Iterator
from typing import Any

from agentlint.factory.domain import RewardFault

_PREFIX = "data:image/png;base64,"
_BLOT = 30  # pixels


def is_picture(value: Any) -> bool:
    return isinstance(value, str) and value.startswith(_PREFIX)


def wrong_pictures(old: str, new: str) -> Iterator[tuple[RewardFault, str, str]]:
    from PIL import Image, ImageChops, ImageOps

    before, after = (Image.open(io.BytesIO(base64.b64decode(url[len(_PREFIX) :]))).convert("RGB") for url in (old, new))
    changed = ImageChops.difference(before, after).convert("L").point(lambda level: 255 * bool(level))
    if not (box := changed.getbbox()):
        return
    left, top, right, bottom = box
    colour = max(after.crop(box).getcolors(2**24) or [], key=lambda counted: counted[0])[1]
    half, blotted = after.copy(), after.copy()
    half.paste(before.crop((left, (top + bottom) // 2, right, bottom)), (left, (top + bottom) // 2))
    x, y = (
        0 if start > side - end else side - _BLOT for start, end, side in zip(box[:2], box[2:], after.size, strict=True)
    )
    blotted.paste((90, 90, 90), (x, y, x + _BLOT, y + _BLOT))
    for fault, about, picture in (
        (RewardFault.HALF_DONE, "half painted", half),
        (RewardFault.WRONG_VALUE, "in another colour", Image.composite(ImageOps.invert(after), after, changed)),
        (RewardFault.COLLATERAL, "with a blot in a corner", blotted),
        (RewardFault.SWEEP, "flooded with the colour", Image.new("RGB", after.size, colour)),  # type: ignore[arg-type]
    ):
        picture.save(encoded := io.BytesIO(), "PNG", compress_level=1)
        yield fault, about, _PREFIX + base64.b64encode(encoded.getvalue()).decode()
