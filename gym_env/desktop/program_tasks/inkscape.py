"""Inkscape: tasks that are scored on the saved drawing, or on what is exported from it."""

from collections.abc import Sequence
from random import Random

from PIL import Image, ImageDraw

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.hub.samples import PROJECTS
from agentlint.gym_env.desktop.program_tasks import records
from agentlint.gym_env.desktop.program_tasks.artwork import INKS
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, drag_between
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats.drawings import SameDrawing, drawing, tag, text
from agentlint.gym_env.desktop.programs.formats.pictures import Like, to_bytes
from agentlint.gym_env.desktop.programs.saved import Judge, Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

PAGE = (600, 400)
_MIDDLE = (630, 361)


def on_screen(x: float, y: float) -> tuple[int, int]:
    return round(_MIDDLE[0] - PAGE[0] / 2 + x), round(_MIDDLE[1] - PAGE[1] / 2 + y)


def pick(x: float, y: float, *modifiers: str) -> Action:
    return click_at(*on_screen(x, y)) | {"modifiers": list(modifiers)}


def box(x: float, y: float, width: float, height: float, fill: str, **more: object) -> str:
    return tag("rect", x=x, y=y, width=width, height=height, style=f"fill:{fill}", **more)


def disc(x: float, y: float, radius: float, fill: str) -> str:
    return tag("circle", cx=x, cy=y, r=radius, style=f"fill:{fill}")


def task(instruction: str, name: str, start: Sequence[str], model: SameDrawing, solution: Sequence[Action]) -> Task:
    reward = Saved({name: model.model}, judges={name: model})
    state = {"files": {name: drawing(start, PAGE)}}
    return Task(f"{instruction} Save the file.", NativeApp(["inkscape", name]), state, reward, [*solution, SAVE])


def same_as(shapes: Sequence[str], slack: float = 1) -> SameDrawing:
    return SameDrawing(drawing(shapes, PAGE), slack)


def fill_with(colour: str) -> list[Action]:
    """With Fill and Stroke open."""
    return [click_at(1180, 514, 3), write(f"{colour[1:]}ff\n")]


def recolour(random: Random) -> Task:
    (name, old), *others = random.sample(list(INKS.items()), 3)
    new = f"#{random.choice(['1abc9c', 'e84393', '2c3e50', 'b8860b', '795548'])}"
    inks = random.sample([old, *(ink for _, ink in others)] * 3, 9)
    heights, title = [random.randrange(60, 260) for _ in inks], f"{random.choice(PROJECTS)} orders by week"

    def chart(changed: str) -> list[str]:
        bars = zip(heights, [changed if ink == old else ink for ink in inks], strict=True)
        return [
            text(title, 40, 50, 26),
            *(box(40 + 58 * index, 350 - height, 44, height, ink) for index, (height, ink) in enumerate(bars)),
            box(30, 352, 540, 3, "#444444"),
        ]

    solution = [pick(62 + 58 * index, 330, "shift") for index, ink in enumerate(inks) if ink == old]
    solution += [press("ctrl+shift+f"), *fill_with(new)]
    instruction = f"Our brand colour has changed. Make all the chart's {name} bars {new}."
    return task(instruction, "chart.svg", chart(old), same_as(chart(new)), solution)


def update_flyer(random: Random) -> Task:
    project, ink = random.choice(PROJECTS), random.choice(list(INKS.values()))
    old, new = (f"{random.randint(2, 28)} {month}" for month in random.sample(records.MONTHS, 2))

    def flyer(date: str) -> list[str]:
        lines = [text(f"{project} open day", 40, 75, 40, "#ffffff"), text(date, 40, 190, 36)]
        return [box(0, 0, 600, 120, ink), *lines, text("Main hall, from 10 to 4", 40, 250, 24), disc(500, 300, 60, ink)]

    stamp = text("DRAFT", 60, 360, 64, "#bbbbbb")
    solution = [pick(70, 340), press("delete"), press("t"), pick(70, 178), press("ctrl+a"), write(new)]
    instruction = f'The open day has moved. Change the date on the flyer to "{new}", and remove the word DRAFT.'
    return task(instruction, "flyer.svg", [*flyer(old), stamp], same_as(flyer(new)), solution)


def line_up(random: Random) -> Task:
    inks, top, step = random.sample(list(INKS.values()), 5), random.randrange(120, 200), random.randrange(100, 116)
    even = [(40 + step * index, top) for index in range(len(inks))]
    moves = [(0, 0), *((random.choice([-14, -9, 8, 13]), random.randint(15, 90)) for _ in range(3)), (0, 40)]
    uneven = [(x + right, y + down) for (x, y), (right, down) in zip(even, moves, strict=True)]

    def tiles(places: Sequence[tuple[int, int]]) -> list[str]:
        boxes = [box(x, y, 64, 64, ink, rx=12) for (x, y), ink in zip(places, inks, strict=True)]
        return [text("Our products", 40, 60, 30), *boxes]

    instruction = (
        "Tidy the five tiles into a row: bring their tops level with the first one's, and make the gaps between them "
        "equal, without moving the first or the last sideways."
    )
    solution = [drag_between(on_screen(15, 95), on_screen(590, 390)), press("ctrl+shift+a")]
    solution += [click_at(994, 313), click_at(1062, 376)]
    return task(instruction, "tiles.svg", tiles(uneven), same_as(tiles(even), 1.5), solution)


def punch_hole(random: Random) -> Task:
    left, top, radius = random.randrange(100, 180), random.randrange(90, 140), random.randint(14, 22)
    ink, x, y = random.choice(list(INKS.values())), left + 70, top + 80
    outline = f"M {left},{y} l 60,-80 h 260 v 160 h -260 z"
    hole = f"M {x - radius},{y} a {radius},{radius} 0 0 1 {2 * radius},0 a {radius},{radius} 0 0 1 {-2 * radius},0 z"
    price = text(f"${random.randint(5, 95)}", left + 140, y + 20, 56, "#ffffff")
    start = [tag("path", d=outline, style=f"fill:{ink}"), price, disc(x, y, radius, "#222222")]
    model = [tag("path", d=f"{outline} {hole}", style=f"fill:{ink};fill-rule:evenodd"), price]
    instruction = (
        "This price tag is going to a laser cutter. Cut the black circle out of the tag's shape, so that there is a "
        "real hole in its place."
    )
    solution = [pick(x, y), pick(left + 100, top + 20, "shift"), press("ctrl+-")]
    return task(instruction, "tag.svg", start, same_as(model), solution)


def fit_page(random: Random) -> Task:
    left, top, side = random.randrange(60, 200), random.randrange(50, 150), random.randrange(90, 150, 2)
    inks = random.sample(list(INKS.values()), 3)

    def logo(x: int, y: int) -> list[str]:
        half = side / 2
        return [
            box(x, y, side, side, inks[0]),
            disc(x + side, y + half, half, inks[1]),
            box(x, y + side + 10, 2 * side, 24, inks[2]),
        ]

    model = SameDrawing(drawing(logo(0, 0), (2 * side, side + 34)))
    instruction = "There is too much empty space around this logo. Shrink the page so that it fits the logo exactly."
    return task(instruction, "logo.svg", logo(left, top), model, [press("ctrl+shift+r")])


def export_icon(random: Random) -> Task:
    names, side = random.sample(list(INKS), 3), random.choice([128, 192, 256, 320])
    radii, chosen = [random.randrange(20, 45) for _ in names], random.randrange(3)
    icons = [
        tag("g", box(60 + 180 * index, 140, 120, 120, INKS[name]) + disc(120 + 180 * index, 200, radius, "#ffffff"))
        for index, (name, radius) in enumerate(zip(names, radii, strict=True))
    ]
    large = Image.new("RGB", (960, 960), INKS[names[chosen]])
    ImageDraw.Draw(large).circle((480, 480), 8 * radii[chosen], "white")
    model = large.resize((side, side), Image.Resampling.BOX)  # Its edge is as smooth as Inkscape's, and no sharper.
    instruction = (
        f"Export just the {names[chosen]} icon, with no space around it, to a file named icon.png in the drawing's "
        f"folder. It should be {side} pixels square."
    )
    start = drawing([text("App icons", 60, 90, 30), *icons], PAGE)
    judges: dict[str, Judge] = {"icon.png": Like(model, reach=2), "icons.svg": SameDrawing(start)}
    solution = [pick(70 + 180 * chosen, 150), press("ctrl+shift+e"), click_at(1057, 158)]
    solution += [click_at(880, 235, 3), write(f"{side}\t"), click_at(850, 585, 3), write("icon.png\n")]
    reward = Saved({"icon.png": to_bytes(model)}, judges=judges)
    return Task(instruction, NativeApp(["inkscape", "icons.svg"]), {"files": {"icons.svg": start}}, reward, solution)


def draw_flag(random: Random) -> Task:
    inks, upright = random.sample([*INKS.values(), "#ffd500", "#202020"], 3), random.random() < 0.5
    width, height = (random.randrange(100, 181, 10), 300) if upright else (480, random.randrange(70, 121, 10))
    places = [(width * index, 0) if upright else (0, height * index) for index in range(3)]
    instruction = (
        f"Draw our club's flag in the top left corner of the page: three touching stripes with no outline, each "
        f"{width} px wide and {height} px high. From {'left to right' if upright else 'top to bottom'} they are "
        f"{inks[0]}, {inks[1]} and {inks[2]}."
    )
    solution = [press("ctrl+shift+f")]
    for (x, y), ink in zip(places, inks, strict=True):
        solution += [click_at(16, 148), drag_between((100, 420), (220, 520)), click_at(16, 84), *fill_with(ink)]
        for field, value in ((828, width), (1046, height), (552, x), (690, y)):
            solution += [click_at(field, 46, 3), write(f"{value}\n")]
    model = [box(x, y, width, height, ink) for (x, y), ink in zip(places, inks, strict=True)]
    return task(instruction, "flag.svg", [], same_as(model), solution)


TEMPLATES = (recolour, update_flyer, line_up, punch_hole, fit_page, export_icon, draw_flag)
