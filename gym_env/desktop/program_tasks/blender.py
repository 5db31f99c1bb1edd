"""Blender: tasks that are scored by opening the saved file in Blender, with no screen."""

from collections.abc import Collection, Sequence
from copy import deepcopy
from random import Random
from typing import Any

from agentlint.gym_env.desktop.actions import Action
from agentlint.gym_env.desktop.program_tasks.steps import SAVE, click_at, keys
from agentlint.gym_env.desktop.programs.app import NativeApp
from agentlint.gym_env.desktop.programs.formats.scenes import SameScene, Scene, making
from agentlint.gym_env.desktop.programs.saved import Saved
from agentlint.gym_env.desktop.script import press, write
from agentlint.gym_env.desktop.task import Task

NAME = "scene.blend"
# Keys go to the editor that is under the pointer.
TO_VIEWPORT: Action = {"type": "move", "x": 500, "y": 330}
_OUTPUT_TAB, _MODIFIERS_TAB, _CAMERA_TAB, _MATERIAL_TAB = (click_at(1075, y) for y in (355, 540, 595, 680))
_PROPS = {"Crate": "cube", "Barrel": "cylinder", "Ball": "uv_sphere", "Cone": "cone", "Rock": "ico_sphere"}
_COLOURS = {"red": "D02020", "green": "20A040", "blue": "2050D0", "yellow": "F0E020", "purple": "9020C0"}


def yard(random: Random, *needed: str, count: int = 3) -> Scene:
    """Props that stand on the ground, apart."""
    names = [*needed, *random.sample([name for name in _PROPS if name not in needed], count - len(needed))]
    places = random.sample([(x, y) for x in (-3, 0, 3) for y in (-3, 0, 3)], count)
    objects: dict[str, Any] = {"Camera": {}, "Light": {}}
    for name, place in zip(names, places, strict=True):
        side = random.choice([1, 1.2, 1.6, 2])
        objects[name] = {"shape": _PROPS[name], "size": [side] * 3, "at": [*place, side / 2]}
    return {"objects": objects}


def changed(scene: Scene, **objects: dict[str, Any] | None) -> Scene:
    """With more settings for some objects, and without those that are None."""
    merged = {name: scene["objects"].get(name, {}) | (more or {}) for name, more in objects.items()}
    kept = {name: each for name, each in (scene["objects"] | merged).items() if objects.get(name, {}) is not None}
    return deepcopy(scene | {"objects": kept})


def select(scene: Scene, name: str, *modifiers: str) -> Action:
    """In the outliner, which sorts by name."""
    return click_at(1150, 103 + 20 * sorted(scene["objects"]).index(name)) | {"modifiers": list(modifiers)}


def set_field(y: int, value: object) -> list[Action]:
    """In the Properties editor."""
    return [click_at(1205, y), write(f"{value}\n")]


def task(
    instruction: str, start: Scene, model: Scene, solution: Sequence[Action], unnamed: Collection[str] = ()
) -> Task:
    reward = Saved(ignore=[f"{NAME}1"], judges={NAME: SameScene(model, unnamed)})  # The first is Blender's backup.
    app = NativeApp(["blender", NAME], setup=[making(NAME, start)])
    return Task(f"{instruction} Save the file.", app, {"files": {}}, reward, [*solution, SAVE])


def stack_props(random: Random) -> Task:
    prop = random.choice(["Barrel", "Cone", "Ball"])
    start = yard(random, "Crate", prop)
    crate, lifted = start["objects"]["Crate"], start["objects"][prop]
    place = [*crate["at"][:2], crate["size"][2] + lifted["size"][2] / 2]
    move = "\t".join(f"{new - old:g}" for new, old in zip(place, lifted["at"], strict=True))
    instruction = f"Stand the {prop.lower()} on top of the crate, exactly in the middle and just touching it."
    solution = [select(start, prop), TO_VIEWPORT, press("g"), write(f"{move}\n")]
    return task(instruction, start, changed(start, **{prop: {"at": place}}), solution)


def tidy_scene(random: Random) -> Task:
    start = yard(random, count=4)
    gone, unnamed, *others = list(start["objects"])[2:]
    collection, placeholder = random.choice(["Props", "Set dressing", "Yard"]), f"Object.{random.randint(1, 40):03}"
    model = changed(start, **{gone: None}, **{name: {"collection": collection} for name in (unnamed, *others)})
    start = changed(start, **{unnamed: None, placeholder: start["objects"][unnamed]})
    instruction = (
        f'Tidy up the scene: delete the {gone.lower()}, rename {placeholder} to "{unnamed}", and move the three meshes '
        f'that are left into a new collection called "{collection}".'
    )
    left = changed(start, **{gone: None})
    solution = [select(start, gone), TO_VIEWPORT, press("delete"), select(left, others[0])]
    solution += [select(left, others[1], "ctrl"), select(left, placeholder, "ctrl"), TO_VIEWPORT, press("f2")]
    solution += [write(f"{unnamed}\n"), *keys("m n"), write(f"{collection}\n"), press("enter")]
    return task(instruction, start, model, solution)


def paint_prop(random: Random) -> Task:
    start, colour = yard(random), random.choice(list(_COLOURS))
    prop, material = random.choice(list(start["objects"])[2:]), random.choice(["Paint", "Enamel", "Plastic"])
    linear = [(part / 255) ** 2.2 for part in bytes.fromhex(_COLOURS[colour])]
    instruction = f'Give the {prop.lower()} a new material called "{material}", with a {colour} base colour.'
    solution = [select(start, prop), _MATERIAL_TAB, click_at(1205, 407), click_at(1148, 408), write(f"{material}\n")]
    solution += [click_at(1212, 584), click_at(1203, 465), click_at(1134, 495), write(f"{_COLOURS[colour]}\n")]
    solution += [TO_VIEWPORT]
    return task(instruction, start, changed(start, **{prop: {"material": [material, linear]}}), solution)


def make_fence(random: Random) -> Task:
    count, factor = random.randint(5, 12), random.choice([2, 3, 4])
    post = {"shape": "cube", "size": [0.2, 0.2, 1.4], "at": [-4, 4.5, 0.7]}
    start = changed(yard(random, count=2), Post=post)
    array = {"ARRAY": {"count": count, "relative_offset_displace": [factor, 0, 0]}}
    instruction = (
        f"Turn the post into a fence with an Array modifier: {count} posts along +X, {0.2 * factor:g} m apart from "
        "centre to centre. Leave the modifier unapplied."
    )
    solution = [select(start, "Post"), _MODIFIERS_TAB, click_at(1190, 323), press("a")]
    solution += [*set_field(411, count), *set_field(472, factor)]
    return task(instruction, start, changed(start, Post={"modifiers": array}), solution)


def set_up_render(random: Random) -> Task:
    start, lens = yard(random), random.choice([24, 28, 35, 85])
    (width, height), frames = random.choice([(1280, 720), (1080, 1080), (2560, 1440)]), random.randrange(48, 200, 24)
    render = {"resolution_x": width, "resolution_y": height, "frame_end": frames}
    instruction = (
        f"Set the scene up to render frames 1 to {frames} at {width} by {height} pixels, with a {lens} mm lens on the "
        "camera. Do not render it yet."
    )
    solution = [select(start, "Camera"), _CAMERA_TAB, *set_field(418, lens), _OUTPUT_TAB]
    solution += [*set_field(349, f"{width}\t{height}"), *set_field(579, frames)]
    return task(instruction, start, changed(start, Camera={"data": {"lens": lens}}) | {"render": render}, solution)


def animate_prop(random: Random) -> Task:
    start, frame, metres = yard(random), random.randrange(24, 121, 12), random.randint(2, 6)
    prop = random.choice(list(start["objects"])[2:])
    x, y, z = start["objects"][prop]["at"]
    model = changed(start, **{prop: {"keys": [[1, [x, y, z]], [frame, [x, y, z + metres]]]}})
    instruction = (
        f"Animate the {prop.lower()} so that it starts where it is on frame 1, and has risen {metres} m straight up by "
        f"frame {frame}, where it stops."
    )
    solution = [select(start, prop), TO_VIEWPORT, *keys("i l"), click_at(815, 663), write(f"{frame}\n"), TO_VIEWPORT]
    solution += [press("g"), write(f"z{metres}\n"), *keys("i l")]
    return task(instruction, start, model, solution)


def build_table(random: Random) -> Task:
    length, depth, height = random.choice([1.6, 2, 2.4]), random.choice([0.8, 1, 1.2]), random.choice([0.6, 0.7, 0.9])
    x, y, start = (length - 0.1) / 2, (depth - 0.1) / 2, yard(random, count=0)
    parts = {"Top": ([length, depth, 0.1], [0, 0, height + 0.05])} | {
        f"Leg {right} {back}": ([0.1, 0.1, height], [right * x, back * y, height / 2])
        for right in (-1, 1)
        for back in (-1, 1)
    }
    model = changed(start, **{name: {"shape": "cube", "size": size, "at": at} for name, (size, at) in parts.items()})
    instruction = (
        f"Model a table from five boxes, standing on the ground and centred on the origin. The top is {length:g} m "
        f"along X, {depth:g} m along Y and 0.1 m thick. It rests on four legs, 0.1 m square and {height:g} m tall, "
        "which are flush with its corners."
    )
    solution = [TO_VIEWPORT]
    for size, place in parts.values():
        solution += [*keys("shift+a m c s"), write("\t".join(f"{side / 2:g}" for side in size) + "\n")]
        solution += [press("g"), write("\t".join(f"{each:g}" for each in place) + "\n")]
    return task(instruction, start, model, solution, parts)


TEMPLATES = (stack_props, tidy_scene, paint_prop, make_fence, set_up_render, animate_prop, build_table)
