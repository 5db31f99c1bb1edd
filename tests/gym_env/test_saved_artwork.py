"""Rewards on pictures, drawings and scenes: other right routes earn 1, and near misses do not."""

import re
from dataclasses import replace
from functools import cache
from io import BytesIO
from random import Random

import pytest
from PIL import Image, ImageDraw, ImageEnhance, ImageFilter, ImageOps

from agentlint.gym_env.desktop.program_tasks import templates
from agentlint.gym_env.desktop.program_tasks.blender import changed
from agentlint.gym_env.desktop.programs.formats import documents, layers, scenes
from agentlint.gym_env.desktop.programs.formats.drawings import SameDrawing, drawing, text
from agentlint.gym_env.desktop.programs.formats.pictures import to_bytes
from agentlint.gym_env.desktop.programs.headless import convert
from agentlint.gym_env.desktop.programs.home import as_bytes


@cache
def made(name):
    return templates(name)[name](Random(3))


def dotted(picture):
    ImageDraw.Draw(picture).circle((60, 30), 3, "black")
    return picture


def covered(margin):
    def change(picture):
        left, top, right, bottom = picture.convert("L").point(lambda tone: tone == 0).getbbox()
        picture.paste("#222222", (left, top, right, bottom))
        picture.paste("black", (left - margin, top - min(margin, 12), right + margin, bottom + min(margin, 12)))
        return picture

    return change


@pytest.mark.parametrize(
    ("name", "change", "reward"),
    [
        ("shrink-for-web", lambda model: model.resize((900, 600)).resize(model.size, Image.Resampling.NEAREST), 1),
        ("shrink-for-web", lambda model: model.resize((model.width, model.width)), 0),
        ("shrink-for-web", ImageOps.mirror, 0),
        ("shrink-for-web", dotted, 0),
        ("shrink-for-web", lambda model: model.resize((model.width - 1, model.height)), 0),
        ("shrink-for-web", lambda model: model.resize((900, 600)).resize(model.size, Image.Resampling.BILINEAR), 1),
        ("shrink-for-web", lambda model: model.filter(ImageFilter.GaussianBlur(1.5)), 0),
        ("shrink-for-web", lambda model: ImageEnhance.Brightness(model).enhance(0.85), 0),
        ("turn-upright", lambda model: model.convert("RGB"), 1),
        ("turn-upright", lambda model: ImageOps.mirror(model), 0),
        ("turn-upright", lambda model: ImageOps.colorize(model, "black", "#ffeedd"), 0),
        ("turn-upright", lambda model: model.point(lambda _: 110), 0),
        ("crop-scan", lambda model: ImageOps.crop(model, 2), 1),
        ("crop-scan", lambda model: ImageOps.expand(model, (3, 0, 0, 0), "white"), 0),
        ("crop-scan", lambda model: ImageOps.expand(model, 1, "white"), 1),
        ("black-out", covered(30), 1),
        ("black-out", covered(-3), 0),
        ("black-out", covered(200), 0),
        ("clear-background", lambda model: model.convert("P"), 1),
        ("clear-background", lambda model: model.convert("RGB"), 0),
        ("clear-background", lambda model: model.point(lambda tone: tone // 2), 0),
    ],
)
def test_a_picture_may_differ_only_as_programs_do(name, change, reward):
    task = made(f"gimp/{name}")
    [(file, model)] = task.reward.files.items()
    opened = Image.open(BytesIO(model))
    files = {file: to_bytes(change(opened.copy()), opened.format), "work.xcf": b""}
    assert task.reward(task.state, {"files": task.state["files"] | files}) == reward


@pytest.mark.parametrize("weights", [(0.21, 0.72, 0.07), (1 / 3,) * 3, (0, 0, 1)])
def test_any_formula_for_grey_is_right_and_colour_is_not(weights):
    [judge] = made("gimp/turn-upright").reward.judges.values()
    assert list(judge(to_bytes(judge.model.convert("L", (*weights, 0))))) == []
    assert list(judge(to_bytes(judge.model)))


def test_a_picture_must_have_the_format_that_its_name_says():
    [judge] = made("gimp/shrink-for-web").reward.judges.values()
    assert list(judge(to_bytes(judge.model, "PNG"))) == ["it is PNG, not JPEG"]


RED = layers.Layer("빨강 red", Image.new("RGBA", (70, 10), "red"), (5, 60), 40, visible=False)
GROUND = layers.Layer("Ground", Image.linear_gradient("L").resize((400, 300)))
ADD_TEXTS = """(let* ((image (car (gimp-xcf-load 0 "a.xcf" "a.xcf"))))
  (for-each
    (lambda (width height)
      (let ((layer (car (gimp-text-layer-new image "Valley in August" "Sans" 30 0))))
        (gimp-image-insert-layer image layer 0 99)
        (gimp-text-layer-resize layer width height)))
    '(380 170 170 50) '(60 100 40 300))
  (gimp-xcf-save 0 image (car (gimp-image-get-active-layer image)) "a.xcf" "a.xcf"))"""


@pytest.fixture(scope="module")
def from_gimp():
    """The size and layers of RED and GROUND, once GIMP has added one text in four boxes."""
    home = {".config/GIMP/2.10/gimprc": layers.FEW_PLUG_INS, "a.xcf": layers.to_bytes([RED, GROUND])}
    saved = convert(["gimp-console", "--no-data", "-b", ADD_TEXTS, "-b", "(gimp-quit 0)"], home)["a.xcf"]
    return layers.read(as_bytes(saved))


def test_gimp_reads_layers_back_and_only_their_look_counts(from_gimp):
    size, found = from_gimp
    grown = replace(RED, picture=layers.on_canvas(RED, size), place=(0, 0))
    assert [list(layers.differences([each, GROUND], size, found[:2])) for each in (RED, grown)] == [[], []]
    for change in ({"place": (6, 60)}, {"opacity": 42}, {"visible": True}, {"name": "Red"}, {"blends": True}):
        assert list(layers.differences([replace(RED, **change), GROUND], size, found[:2])), change


def test_text_may_wrap_in_its_box_but_not_be_cut_off_or_broken(from_gimp):
    size, found = from_gimp
    assert [list(layers.text_faults(layer, "Valley in August", size)) for layer in found[2:]] == [
        [],
        [],
        ["the text is cut off, or its letters overlap"],
        ["the text's words are broken"],
    ]


SQUARE = '<rect x="10" y="10" width="40" height="40" fill="#ff0000"/>'
DISC = '<circle cx="50" cy="50" r="20" fill="#0000ff"/>'
SCALED_SQUARE = '<g style="fill:red" transform="scale(2)"><path d="m5,5h20v20h-20z"/></g>'
TURNED_DISC = '<ellipse rx="20" ry="20" fill="blue" transform="translate(50.4,50) rotate(30)"/>'
LABEL = text("Sale", 100, 50, 20)


@pytest.mark.parametrize(
    ("shapes", "is_right"),
    [
        ([LABEL, SCALED_SQUARE, TURNED_DISC], True),
        ([SQUARE, DISC, LABEL.replace("font-size", "writing-mode:tb;font-size")], False),
        ([DISC, SQUARE, LABEL], False),
        ([SQUARE, DISC, DISC, LABEL], False),
        ([SQUARE, DISC], False),
        ([SQUARE, DISC.replace('"50"', '"53"', 1), LABEL], False),
        ([SQUARE, DISC.replace("/>", ' stroke="black"/>'), LABEL], False),
        ([SQUARE, f'<g style="opacity:0.5">{DISC}</g>', LABEL], False),
        ([SQUARE, f'<g style="display:none">{DISC}</g>', LABEL], False),
        ([SQUARE, '<rect x="30" y="30" width="40" height="40" fill="blue"/>', LABEL], False),
        ([SQUARE, DISC, LABEL.replace("font-size", "text-decoration:line-through;font-size")], False),
        ([SQUARE, DISC, text("Sole", 100, 50, 20)], False),
        ([SQUARE, DISC, text("Sale", 100, 50, 24)], False),
    ],
)
def test_a_drawing_is_judged_by_what_lies_on_the_page(shapes, is_right):
    faults = list(SameDrawing(drawing([SQUARE, DISC, LABEL], (200, 100)))(drawing(shapes, (200, 100)).encode()))
    assert (not faults) == is_right, faults


def test_a_white_circle_is_no_hole():
    task = made("inkscape/punch-hole")
    painted = task.state["files"]["tag.svg"].replace("#222222", "#ffffff")
    assert task.reward(task.state, {"files": {"tag.svg": painted}}) == 0


def test_blender_measures_shapes_where_they_stand_and_names_each_difference():
    plank = {"shape": "cube", "size": [2, 1, 0.2], "at": [0, 0, 1]}
    names = ("Turned", "Moved", "Painted", "Late", "Recoloured", "Made", "Unrendered", "Swerving", "Pale")
    model = {"objects": {"Camera": {}, "Light": {}, **dict.fromkeys(names, plank)}}
    model = changed(
        model,
        Late={"keys": [[1, [0, 0, 1]], [20, [0, 0, 3]]]},
        Painted={"material": ["Red", [0.8, 0, 0]]},
        Unrendered={"modifiers": {"ARRAY": {}}},
        Swerving={"keys": [[1, [0, 0, 1]], [20, [0, 0, 3]]]},
        Recoloured={"material": ["Blue", [0, 0, 0.8]]},
        Pale={"material": ["Green", [0, 0.8, 0]]},
    )
    result = changed(
        model,
        Turned={"size": [1, 2, 0.2], "turn": 90},
        Painted={"material": ["Red", [0.4, 0.02, 0.01]]},
        Pale={"material": ["Green", [0.5, 0.8, 0.5]]},
        Made=None,
        Renamed=plank,
        Moved={"at": [0, 0, 1.05]},
        Late={"keys": [[1, [0, 0, 1]], [21, [0, 0, 3]]]},
        Recoloured={"material": ["Blue", [0, 0.8, 0]]},
        Unrendered={"modifiers": {"ARRAY": {"show_render": False}}},
        Swerving={"keys": [[1, [0, 0, 1]], [10, [0.3, 0, 2]], [20, [0, 0, 3]]]},
        Camera={"data": {"clip_end": 2, "show_limits": True}},
    )
    saved = as_bytes(convert(scenes.making("a.blend", result), {})["a.blend"])
    faults = {re.split(" is ", fault)[0].removeprefix("objects.") for fault in scenes.SameScene(model, ["Made"])(saved)}
    assert faults == {
        "Moved.parts.0.z",
        "Moved.parts.0.diagonals",
        "Pale.colours",
        "Late.motion.frames",
        "Recoloured.colours",
        "Unrendered.modifiers",
        "Camera.clip_end",
        "Swerving.motion.length",
        "Swerving.motion.bounds",
    }


@pytest.mark.parametrize(("breaks", "is_same"), [(1, True), (2, False)])
def test_a_blank_page_is_no_new_page(breaks, is_same):
    wanted, found = documents.document(["Costs", "Timeline"]), documents.document(["Costs"])
    wanted.paragraphs[1].paragraph_format.page_break_before = True
    for _ in range(breaks):
        found.add_page_break()
    found.add_paragraph("Timeline")
    assert (documents.facts(documents.to_bytes(found)) == documents.facts(documents.to_bytes(wanted))) == is_same
