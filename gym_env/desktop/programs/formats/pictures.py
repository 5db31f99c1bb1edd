"""Bitmaps. Programs resample and compress in many ways, so a right picture is one whose pixels lie between bounds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from io import BytesIO
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter, ImageOps

Box = tuple[int, int, int, int]
_DRIFT = 4  # of a channel's mean, which resampling and compression keep
_LEAST_SHARPNESS = 0.55  # of the model's. Smooth resampling keeps more, and a blur of one pixel less.


def to_bytes(picture: Image.Image, kind: str = "PNG") -> bytes:
    picture.save(stream := BytesIO(), kind, **({"quality": 95} if kind == "JPEG" else {"compress_level": 1}))
    return stream.getvalue()


@dataclass(frozen=True)
class Like:
    """A judge of whether a file shows `model`.

    kind: the format that it must have, as Pillow names it.
    reach: how many pixels an edge may lie from the model's.
    tones: how far a channel may be off, out of 255.
    margins: by how many pixels its width and its height may differ. Its outermost pixels are then not looked at.
    grey: it must be the model in greys, by any formula.
    free, fixed: boxes that are not looked at, and boxes inside those that are.
    """

    model: Image.Image
    kind: str = "PNG"
    reach: int = 0
    tones: int = 3
    margins: tuple[int, int] = (0, 0)
    grey: bool = False
    free: Sequence[Box] = ()
    fixed: Sequence[Box] = ()

    def __call__(self, content: bytes) -> Iterator[str]:
        found = Image.open(BytesIO(content))
        if found.format != self.kind:
            yield f"it is {found.format}, not {self.kind}"
        elif (abs(np.subtract(found.size, self.model.size)) > self.margins).any():
            yield f"its size is {found.size}, not {self.model.size}"
        else:
            yield from self.faults(ImageOps.exif_transpose(found))

    def faults(self, found: Image.Image) -> Iterator[str]:
        if found.mode == "I;16":
            found = Image.fromarray((np.asarray(found) >> 8).astype(np.uint8))
        pixels = _channels(_premultiplied(found).resize(self.model.size))
        low, high = self._bounds()
        wrong = ((pixels < low - self.tones) | (pixels > high + self.tones)).any(axis=2)
        if self.grey:
            wrong |= np.ptp(pixels[..., :3], axis=2) > self.tones
        rows, columns = (wrong & (watched := self._watched())).nonzero()
        if rows.size:
            yield f"{rows.size} pixels are wrong, from {columns.min()}, {rows.min()} to {columns.max()}, {rows.max()}"
        elif not self.grey and abs((pixels - _channels(_premultiplied(self.model)))[watched].mean(0)).max() > _DRIFT:
            yield "its colours have shifted"
        elif self.grey and _misfit(pixels[..., 0], _channels(self.model.convert("RGB"))) > _DRIFT:
            yield "its greys do not follow the colours"
        elif self.reach and not self.grey and _sharpness(found) < _LEAST_SHARPNESS * _sharpness(self.model):
            yield "it is blurred"

    def _bounds(self) -> tuple[NDArray[Any], NDArray[Any]]:
        model, side = _premultiplied(self.model), 2 * self.reach + 1
        low, high = (
            _channels(model.filter(extreme(side)) if self.reach else model)
            for extreme in (ImageFilter.MinFilter, ImageFilter.MaxFilter)
        )
        if self.grey:
            low[..., :3], high[..., :3] = low[..., :3].min(2, keepdims=True), high[..., :3].max(2, keepdims=True)
        return low, high

    def _watched(self) -> NDArray[Any]:
        watched = Image.new("1", self.model.size)
        rim = int(any(self.margins))
        watched.paste(1, (rim, rim, watched.width - rim, watched.height - rim))
        for value, boxes in enumerate((self.free, self.fixed)):
            for box in boxes:
                watched.paste(value, box)
        return np.asarray(watched)


def _sharpness(picture: Image.Image) -> float:
    pixels = _channels(_premultiplied(picture)).astype(float)
    return float(sum(np.square(np.diff(pixels, axis=axis)).mean() for axis in (0, 1)))


def _misfit(greys: NDArray[Any], colours: NDArray[Any]) -> float:
    """How far greys are, on average, from the nearest mix of the channels and their extremes."""
    terms = np.dstack([colours, colours.max(2), colours.min(2)])[::3, ::3].reshape(-1, 5).astype(float)
    wanted = greys[::3, ::3].ravel()
    return float(abs(terms @ np.linalg.lstsq(terms, wanted, rcond=None)[0] - wanted).mean())


def _premultiplied(picture: Image.Image) -> Image.Image:
    """So that the colour of a transparent pixel does not count."""
    return picture.convert("RGBA").convert("RGBa")


def _channels(picture: Image.Image) -> NDArray[Any]:
    return np.array(picture, np.int16)
