"""GIMP: tasks that are scored on the exported picture, or on the saved layers."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from random import Random

import numpy as np
from PIL import Image, ImageDraw

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.desktop.program_tasks import artwork, records
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, drag_between, keys
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats import layers
from agentlint.gym_env.desktop.programs.formats.common import colour_name
from agentlint.gym_env.desktop.programs.formats.layers import Layer
from agentlint.gym_env.desktop.programs.formats.pictures import Like, to_bytes
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

SIZE = (600, 400)  # Small enough to open at full size.
_MIDDLE = (621, 379)


def on_screen(x: int, y: int) -> tuple[int, int]:
    return _MIDDLE[0] - SIZE[0] // 2 + x, _MIDDLE[1] - SIZE[1] // 2 + y


def export_as(name: str) -> list[Action]:
    return [*keys("ctrl+shift+e ctrl+a"), write(f"{name}\n"), press("enter")]


def scale_to(width: int) -> list[Action]:
    return [*keys("alt+i s"), write(f"{width}\t"), press("alt+s")]


def exporting(
    instruction: str, files: Mapping[str, bytes], results: Mapping[str, Like], solution: Sequence[Action]
) -> Task:
    """The first file is open. The agent may keep its work in XCF files as well."""
    models = {
        name: to_bytes(like.model.convert("L") if like.grey else like.model, like.kind)
        for name, like in results.items()
    }
    reward = Saved(models, ignore=["*.xcf"], judges=results)
    return Task(instruction, NativeApp(["gimp", next(iter(files))]), {"files": dict(files)}, reward, solution)


def scaled(picture: Image.Image, width: int, kind: str) -> Like:
    model = picture.resize((width, round(picture.height * width / picture.width)))
    return Like(model, kind, reach=2, tones=45 if kind == "JPEG" else 16, margins=(0, 1))


def shrink_for_web(random: Random) -> Task:
    subject, width = random.choice(artwork.SUBJECTS), random.randrange(300, 541, 60)
    picture, name = artwork.photo(random, (900, 600)), f"{subject}-web.jpg"
    instruction = (
        f"This photo is too large for our website. Make a copy {width} pixels wide, in the same proportions, and put "
        f"it beside the original, under the name {name}."
    )
    solution = [*scale_to(width), *export_as(name)]
    return exporting(
        instruction, {f"{subject}.png": to_bytes(picture)}, {name: scaled(picture, width, "JPEG")}, solution
    )


def turn_upright(random: Random) -> Task:
    picture, name = artwork.photo(random, SIZE), f"{random.choice(artwork.SUBJECTS)}-print.png"
    degrees, key = random.choice([(90, "c"), (270, "w"), (180, "1")])
    instruction = (
        "This photo was scanned the wrong way round. Turn it upright, make it greyscale for the newsletter, and export "
        f"it under the name {name}, in the folder that it came from."
    )
    files = {"scan.png": to_bytes(picture.rotate(degrees, expand=True))}
    solution = [*keys(f"alt+i t {key} alt+i m g"), *export_as(name)]
    return exporting(instruction, files, {name: Like(picture, reach=1, tones=6, grey=True)}, solution)


def crop_scan(random: Random) -> Task:
    picture = artwork.photo(random, (random.randrange(330, 450), random.randrange(220, 300)))
    scan = Image.new("RGB", SIZE, "white")
    scan.paste(picture, (random.randrange(20, 130), random.randrange(20, 80)))
    instruction = "Crop away the white of the scanner's lid, so that only the photo is left, and overwrite scan.png."
    result = Like(picture, reach=4, tones=8, margins=(4, 4))
    return exporting(instruction, {"scan.png": to_bytes(scan)}, {"scan.png": result}, keys("alt+i o enter alt+f w"))


def black_out(random: Random) -> Task:
    fields = {
        "Customer": random.choice(records.CUSTOMERS),
        "Account number": f"{random.randrange(10**9, 10**10)}",
        "Phone number": f"555-01{random.randrange(100):02}",
        "Card number": f"**** {random.randrange(1000, 10**4)}",
        "Amount due": f"${records.price(random):.2f}",
    }
    secret, rows = random.choice(list(fields)[1:4]), random.sample(list(fields), len(fields))
    picture = Image.new("RGB", SIZE, "#f4f1e8")
    draw = ImageDraw.Draw(picture)
    draw.text((40, 20), "Statement", "#204080", artwork.font(34))
    for row, label in enumerate(rows):
        draw.text((40, 96 + 58 * row), label, "#555555", artwork.font(22))
        draw.text((290, 96 + 58 * row), fields[label], "#222222", artwork.font(22))
    line = 96 + 58 * rows.index(secret)
    left, top, right, bottom = map(int, draw.textbbox((290, line), fields[secret], artwork.font(22)))
    model = picture.copy()
    model.paste("black", (left, top, right, bottom))
    result = Like(model, tones=8, free=[(215, line - 30, SIZE[0], line + 58)], fixed=[(left, top, right, bottom)])
    instruction = (
        f"I need to share this statement. Cover the {secret.lower()} with solid black, leaving its label and all else "
        "readable, and export it under the name shared.png, in the folder that it came from."
    )
    box = drag_between(on_screen(left - 8, top - 8), on_screen(right + 8, bottom + 8))
    solution = [press("r"), box, press("ctrl+,"), *export_as("shared.png")]
    return exporting(instruction, {"statement.png": to_bytes(picture)}, {"shared.png": result}, solution)


def clear_background(random: Random) -> Task:
    logo, name = artwork.logo(random, SIZE), f"{random.choice(PROJECTS).lower()}-logo.png"
    flat = Image.alpha_composite(Image.new("RGBA", SIZE, "white"), logo).convert("RGB")
    instruction = (
        f"Make this logo's white background transparent, and export it under the name {name}, in the folder that it "
        "came from."
    )
    solution = [*keys("alt+l a h u"), click_at(*on_screen(20, 20)), press("delete"), *export_as(name)]
    return exporting(instruction, {"logo.png": to_bytes(flat)}, {name: Like(logo, reach=2, tones=6)}, solution)


def make_thumbnails(random: Random) -> Task:
    pictures = {subject: artwork.photo(random, SIZE) for subject in sorted(random.sample(artwork.SUBJECTS, 3))}
    width = random.choice([120, 150, 180, 240])
    solution: list[Action] = []
    for subject in pictures:
        solution += [*keys("ctrl+o ctrl+l"), write(f"~/Photos/{subject}.png\n")] if solution else []
        solution += [*scale_to(width), *export_as(f"~/Thumbnails/{subject}.png")]
    files = {f"Photos/{subject}.png": to_bytes(picture) for subject, picture in pictures.items()}
    results = {f"Thumbnails/{subject}.png": scaled(picture, width, "PNG") for subject, picture in pictures.items()}
    instruction = (
        f"Make a thumbnail of each of the three pictures in Photos, {width} pixels wide and in proportion. Put them in "
        "the Thumbnails folder beside it, under the same file names."
    )
    return exporting(instruction, files | {"Thumbnails/": b""}, results, solution)


def _poster(random: Random) -> list[Layer]:
    def words(name: str, text: str, size: int, colour: str, x: int, y: int) -> Layer:
        return Layer(name, artwork.lettering(text, size, colour), (x, y))

    upper = [
        words("Title", f"{random.choice(PROJECTS)} Fair", 48, "white", 30, 20),
        words("Stamp", "DRAFT", 80, "#d02000", 170, 140),
        words("Price", f"Tickets ${random.randint(5, 30)}", 28, "#202020", 30, 90),
        words("Watermark", "example.com", 30, "white", 400, 350),
    ]
    return [*random.sample(upper, len(upper)), Layer("Photo", artwork.photo(random, SIZE))]


def _layer_row(index: int, x: int = 1190) -> Action:
    return click_at(x, 169 + 29 * index)


def tidy_layers(random: Random) -> Task:
    start, opacity = _poster(random), random.randrange(30, 75, 5)
    hidden, row = random.choice(["Title", "Price"]), {layer.name: index for index, layer in enumerate(start)}
    model = [
        replace(layer, visible=layer.name != hidden, opacity=opacity if layer.name == "Watermark" else 100)
        for layer in start
        if layer.name != "Stamp"
    ]
    instruction = (
        f"Get the poster ready: delete the layer that says DRAFT, hide the {hidden.lower()} but keep its layer, and "
        f"fade the watermark layer to {opacity}% opacity. Save it."
    )
    solution = [_layer_row(row[hidden], 1058), _layer_row(row["Watermark"]), click_at(1255, 92, 2), press("ctrl+a")]
    solution += [write(f"{opacity}\n"), _layer_row(row["Stamp"]), *keys("alt+l d"), SAVE]
    judges = {"poster.xcf": lambda content: layers.differences(model, *layers.read(content))}
    reward = Saved({"poster.xcf": layers.to_bytes(model)}, judges=judges)
    state = {"files": {"poster.xcf": layers.to_bytes(start)}}
    return Task(instruction, NativeApp(["gimp", "poster.xcf"]), state, reward, solution)


def _caption_faults(photo: Layer, caption: str, content: bytes) -> Iterator[str]:
    size, (top, *others) = layers.read(content)
    yield from layers.differences([photo], size, others)
    yield from layers.text_faults(top, caption, size)
    pixels = np.asarray(layers.on_canvas(top, size))
    ink = pixels[..., 3] > 127
    if ink[: size[1] // 2].any():
        yield "the text is not in the lower half"
    if {colour_name(bytes(colour).hex()) for colour in np.unique(pixels[ink][:, :3], axis=0)} - {"white"}:
        yield "the text is not white"


def add_caption(random: Random) -> Task:
    photo = Layer("Photo", artwork.photo(random, SIZE))
    caption = f"{random.choice(artwork.SUBJECTS).title()} in {random.choice(records.MONTHS)}"
    instruction = (
        f'Write "{caption}" in white in the lower half of the postcard, as text that I can still edit later. Save it.'
    )
    solution = [*keys("x t"), click_at(90, 277, 3), write("36\n")]
    solution += [click_at(*on_screen(20, 300)), write(caption), press("esc"), SAVE]
    reward = Saved(judges={"postcard.xcf": partial(_caption_faults, photo, caption)})
    state = {"files": {"postcard.xcf": layers.to_bytes([photo])}}
    return Task(instruction, NativeApp(["gimp", "postcard.xcf"]), state, reward, solution)


TEMPLATES = (
    shrink_for_web,
    turn_upright,
    crop_scan,
    black_out,
    clear_background,
    make_thumbnails,
    tidy_layers,
    add_caption,
)
