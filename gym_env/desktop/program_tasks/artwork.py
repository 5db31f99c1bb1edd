"""Made-up photographs, scans and logos, for the tasks in image editors."""

from math import sin
from random import Random

from PIL import Image, ImageDraw, ImageFilter, ImageFont

SUBJECTS = ["cabin", "valley", "hillside", "farmhouse", "meadow", "lodge", "orchard", "cottage"]
# Each lacks one of red, green and blue, so Colour to Alpha leaves it opaque.
INKS = {"red": "#d02000", "green": "#009040", "blue": "#0050c8", "orange": "#f08000", "purple": "#8000b0"}


def photo(random: Random, size: tuple[int, int]) -> Image.Image:
    """A house among hills. No two parts of it are alike, so that a flip or a shift shows."""
    width, height = size
    tones = [random.choice(choices) for choices in (["#3c78c8", "#4664b4", "#2f8fc0"], ["#f0c896", "#b4dcf0"])]
    picture = Image.composite(
        Image.new("RGB", size, tones[1]), Image.new("RGB", size, tones[0]), Image.linear_gradient("L").resize(size)
    )
    draw, unit = ImageDraw.Draw(picture), height / 20
    draw.circle((width * random.uniform(0.6, 0.9), height * random.uniform(0.14, 0.25)), 1.6 * unit, "#ffdc50")
    for level, colour in ((0.45, "#64788c"), (0.6, "#46785a"), (0.75, "#5a9646")):
        phase, waves = random.uniform(0, 6), random.uniform(4, 9)
        ridge = [(x, height * level + 1.5 * unit * sin(phase + waves * x / width)) for x in range(0, width + 8, 8)]
        draw.polygon([*ridge, (width, height), (0, height)], colour)
    for _ in range(7):
        x, y = width * random.uniform(0.5, 0.95), height * random.uniform(0.8, 0.96)
        draw.polygon([(x - unit, y), (x, y - 3 * unit), (x + unit, y)], "#1e4628")
    x, y = width * random.uniform(0.1, 0.25), height * 0.9
    draw.rectangle((x, y - 3 * unit, x + 5 * unit, y), "#e6d2b4")
    draw.polygon(
        [(x - unit / 2, y - 3 * unit), (x + 2.5 * unit, y - 5 * unit), (x + 5.5 * unit, y - 3 * unit)], "#a03228"
    )
    draw.rectangle((x + unit, y - 2 * unit, x + 2 * unit, y), "#503218")
    return picture.filter(ImageFilter.BoxBlur(1))


def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    return ImageFont.load_default(size)


def lettering(words: str, size: int, colour: str) -> Image.Image:
    """On a transparent ground."""
    _, _, width, height = font(size).getbbox(words)
    picture = Image.new("RGBA", (int(width) + 2, int(height) + 2))
    ImageDraw.Draw(picture).text((0, 0), words, colour, font(size))
    return picture


def logo(random: Random, size: tuple[int, int]) -> Image.Image:
    """Three shapes that do not touch, on a transparent ground."""
    picture = Image.new("RGBA", size)
    draw, (width, height) = ImageDraw.Draw(picture), size
    for index, ink in enumerate(random.sample(list(INKS.values()), 3)):
        circle = (width * (0.2 + 0.3 * index), height * random.uniform(0.4, 0.6), width * 0.13)
        draw.regular_polygon(circle, random.choice([3, 4, 5, 6, 40]), fill=ink)
    return picture
