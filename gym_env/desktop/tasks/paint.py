"""Paint: tasks that are scored on the canvas's pixels."""

import base64
import io
from dataclasses import dataclass
from random import Random

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.apps import MockApp
from agentlint.gym_env.desktop.script import Target, click, drag, target
from agentlint.gym_env.desktop.state import State
from agentlint.gym_env.desktop.task import Task

_SIZE = (900, 540)
_COLOURS = {
    "black": "#000000",
    "red": "#e02424",
    "orange": "#f58a1f",
    "yellow": "#f7d417",
    "green": "#22a045",
    "blue": "#2360e0",
    "purple": "#8a3fd0",
    "white": "#ffffff",
}
_BRIGHT = list(_COLOURS)[1:-1]
_PREFIX = "data:image/png;base64,"
_SLACK = 14  # Pixels by which a hand may miss an edge.


@dataclass(frozen=True)
class _Shape:
    kind: str
    box: tuple[int, int, int, int]

    def draw(self, image: Image.Image, fill: str, outline: str | None = None, grow: int = 0) -> None:
        x0, y0, x1, y1 = self.box
        box, pen = (x0 - grow, y0 - grow, x1 + grow, y1 + grow), ImageDraw.Draw(image)
        if self.kind == "triangle":
            corners = [((x0 + x1) // 2, y0 - 2 * grow), (x1 + 2 * grow, y1 + grow), (x0 - 2 * grow, y1 + grow)]
            pen.polygon(corners, fill, outline, 2)
        else:
            (pen.ellipse if self.kind == "circle" else pen.rectangle)(box, fill, outline, 2)

    def mask(self, grow: int) -> NDArray[np.bool_]:
        image = Image.new("1", _SIZE)
        self.draw(image, "white", grow=grow)
        return np.array(image)


@dataclass(frozen=True)
class _Painted:
    """A reward of 1 if the inside of `shape` has the colour and nothing away from it has changed."""

    shape: _Shape
    colour: str
    grow: int = -_SLACK

    def __call__(self, initial: State, current: State) -> float:
        before, after = _pixels(initial), _pixels(current)
        wanted = np.array(Image.new("RGB", (1, 1), _COLOURS[self.colour]))
        painted = (after == wanted).all(axis=2)[self.shape.mask(self.grow)].mean() >= 0.995
        return float(painted and not (after != before).any(axis=2)[~self.shape.mask(self.grow + 2 * _SLACK)].any())


def _pixels(state: State) -> NDArray[np.uint8]:
    return np.array(Image.open(io.BytesIO(base64.b64decode(state["image"].removeprefix(_PREFIX)))).convert("RGB"))


def _scene(random: Random) -> tuple[list[_Shape], State]:
    """A circle, a square and a triangle in outline, each in its own third of the canvas."""
    image, shapes = Image.new("RGB", _SIZE, "white"), []
    for third, kind in enumerate(random.sample(["circle", "square", "triangle"], 3)):
        side = random.randint(130, 180)
        x, y = 300 * third + random.randint(50, 250 - side), random.randint(60, 480 - side)
        shapes.append(_Shape(kind, (x, y, x + side, y + side)))
        shapes[-1].draw(image, "white", "black")
    encoded = io.BytesIO()
    image.save(encoded, "PNG", compress_level=1)
    return shapes, {"colours": dict(_COLOURS), "image": _PREFIX + base64.b64encode(encoded.getvalue()).decode()}


def sample(random: Random) -> State:
    return _scene(random)[1]


def _at(x: int, y: int) -> Target:
    return target(css="canvas", offset=(x, y))


def fill(random: Random) -> Task:
    (shapes, state), colour = _scene(random), random.choice(_BRIGHT)
    shape = random.choice(shapes)
    x0, y0, x1, y1 = shape.box
    solution = [click("Fill"), click(colour), click(_at((x0 + x1) // 2, (y0 + y1) // 2))]
    return Task(
        f"Colour the inside of the {shape.kind} {colour}.", MockApp("paint"), state, _Painted(shape, colour), solution
    )


def cover(random: Random) -> Task:
    (shapes, state), colour = _scene(random), random.choice(_BRIGHT)
    shape = random.choice([shape for shape in shapes if shape.kind != "square"])
    x0, y0, x1, y1 = shape.box
    solution: list[Action] = [click("Rectangle"), click(colour), drag(_at(x0 - 8, y0 - 8), _at(x1 + 8, y1 + 8))]
    instruction = f"Hide the {shape.kind} under a rectangle in {colour} that is only just big enough."
    return Task(instruction, MockApp("paint"), state, _Painted(_Shape("square", shape.box), colour, grow=-2), solution)


TEMPLATES = (fill, cover)
