"""A script for Blender's own Python, with the arguments `make FILE SCENE` or `measure FILE SCENE`.

The second writes `facts.json`: the facts of the described scene, and those of the file.
"""

import json
import sys
from importlib import import_module
from itertools import combinations, pairwise
from math import dist, radians, sqrt
from pathlib import Path
from typing import Any

Facts = dict[str, Any]
# A part is known by how far it reaches along the axes and the diagonals between them, and by its area.
_AXES = [(1, 0, 0), (0, 1, 0), (0, 0, 1)]
_DIRECTIONS = _AXES + [
    tuple((a + sign * b) / sqrt(2) for a, b in zip(*pair, strict=True))
    for pair in combinations(_AXES, 2)
    for sign in (1, -1)
]
# Settings that change only how the editor looks. All others count.
_FOR_EDITING = ("show_", "display_", "lens_unit", "use_fake_user", "use_extra_user", "tag", "active_", "passepartout")
_OF_STRUCTS = ("rna_type", "name", "original", "depsgraph", "layer_collection", "preview", "animation_data")
_RAYS = ("visible_", "hide_render", "is_holdout", "is_shadow_catcher", "hide_select", "instance_type")
_MOTION = {"location", "rotation_euler", "rotation_quaternion", "scale"}
_LAST_FRAME = 300
_STILL = 1e-5  # metres a frame


def build(bpy: Any, described: Facts) -> None:
    """Changes the start-up scene, whose camera and light stay."""
    scene = bpy.context.scene
    scene.render.engine = "CYCLES"  # Without a GPU, Eevee compiles shaders for seconds to draw a material's icon.
    bpy.data.objects.remove(bpy.data.objects["Cube"])
    for name, settings in described["objects"].items():
        _add(bpy, name, settings)
    for name, value in described.get("render", {}).items():
        setattr(scene if name.startswith("frame_") else scene.render, name, value)
    bpy.ops.object.select_all(action="DESELECT")
    bpy.context.view_layer.objects.active = None


def _add(bpy: Any, name: str, settings: Facts) -> None:
    if shape := settings.get("shape"):
        getattr(bpy.ops.mesh, f"primitive_{shape}_add")()
        thing = bpy.context.object
        thing.name = thing.data.name = name
        factors = [size / now for size, now in zip(settings["size"], thing.dimensions, strict=True)]
        for vertex in thing.data.vertices:
            vertex.co = [place * factor for place, factor in zip(vertex.co, factors, strict=True)]
    thing = bpy.data.objects[name]
    thing.location = settings.get("at", thing.location)
    thing.rotation_euler.z += radians(settings.get("turn", 0))
    for setting, value in settings.get("data", {}).items():
        setattr(thing.data, setting, value)
    if material := settings.get("material"):
        thing.data.materials.append(_material(bpy, *material))
    for kind, values in settings.get("modifiers", {}).items():
        modifier = thing.modifiers.new(kind.title(), kind)
        for setting, value in values.items():
            setattr(modifier, setting, value)
    if collection := settings.get("collection"):
        if collection not in bpy.data.collections:
            bpy.context.scene.collection.children.link(bpy.data.collections.new(collection))
        thing.users_collection[0].objects.unlink(thing)
        bpy.data.collections[collection].objects.link(thing)
    for frame, place in settings.get("keys", ()):
        thing.location = place
        thing.keyframe_insert("location", frame=frame)


def _material(bpy: Any, name: str, colour: list[float]) -> Any:
    material = bpy.data.materials.get(name) or bpy.data.materials.new(name)
    material.use_nodes = True
    material.diffuse_color = material.node_tree.nodes["Principled BSDF"].inputs[0].default_value = (*colour, 1)
    return material


def facts(bpy: Any) -> Facts:
    scene = bpy.context.scene
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    scene.frame_set(1)
    objects = {thing.name: _object_facts(thing, bpy.context.evaluated_depsgraph_get()) for thing in scene.objects}
    for thing in scene.objects:
        if thing.animation_data and (motion := _motion(scene, thing)):
            objects[thing.name]["motion"] = motion
    render = _settings(scene.render) | _settings(scene.view_settings) | {"engine_settings": _settings(scene.cycles)}
    render |= {"layers": {layer.name: _settings(layer) for layer in scene.view_layers}, "composited": scene.use_nodes}
    render |= {"metres_a_unit": scene.unit_settings.scale_length, "display": scene.display_settings.display_device}
    render["frames"] = [scene.frame_start, scene.frame_end, scene.frame_step]
    world = scene.world and _inputs(_shader(scene.world))
    found = {"objects": objects, "render": render, "camera": scene.camera and scene.camera.name, "world": world}
    curves = [curve for action in bpy.data.actions if action.users for curve in action.fcurves]
    varying = {curve.data_path for curve in curves if len({key.co.y for key in curve.keyframe_points}) > 1}
    found |= {"scenes": len(bpy.data.scenes), "animated": sorted(varying - _MOTION)}
    return found | {"collections": sorted(each.name for each in scene.collection.children_recursive)}


def _settings(owner: Any, starts: tuple[str, ...] = ("",)) -> Facts:
    """Everything that can be set on it and on its parts, of what has a name that starts so."""
    found = {}
    for each in owner.bl_rna.properties:
        name = each.identifier
        if not name.startswith(starts) or name.startswith(_FOR_EDITING) or name in _OF_STRUCTS:
            continue
        if each.type == "POINTER" and (part := getattr(owner, name)):
            found[name] = part.name if hasattr(part, "users") else _settings(part)
        elif each.type not in ("POINTER", "COLLECTION") and not each.is_readonly:
            found[name] = _plain(getattr(owner, name))
    return found


def _plain(value: Any) -> Any:
    if isinstance(value, str | int | float):
        return value
    return sorted(value) if isinstance(value, set) else list(value)


def _shader(owner: Any) -> Any:
    """The node that gives a material's or a world's surface, if any."""
    output = owner.use_nodes and owner.node_tree.get_output_node("ALL")
    return next((link.from_node for link in output.inputs["Surface"].links), None) if output else None


def _inputs(node: Any, first: int = 0) -> Facts:
    sockets = [socket for socket in node.inputs[first:] if hasattr(socket, "default_value")] if node else []
    return {socket.name: "linked" if socket.is_linked else _plain(socket.default_value) for socket in sockets}


def _object_facts(thing: Any, graph: Any) -> Facts:
    found = {
        "hidden": not thing.visible_get() or any(each.hide_render for each in (thing, *thing.users_collection)),
        "drawn_as": thing.display_type,
        "held_out": thing.holdout_get() or thing.indirect_only_get(),
        "rays": _settings(thing, _RAYS),
        "collections": sorted(collection.name for collection in thing.users_collection),
        "modifiers": [[each.type, each.show_viewport, each.show_render] for each in thing.modifiers],
    }
    if thing.type != "MESH":
        settings = _settings(thing.data) if thing.data else {}
        return found | settings | {"place": [number for row in thing.matrix_world for number in row]}
    mesh = thing.evaluated_get(graph).to_mesh()
    mesh.transform(thing.matrix_world)
    slots = [thing.material_slots[face.material_index] for face in mesh.polygons if thing.material_slots]
    materials = {slot.material for slot in slots} - {None}
    return found | {
        "parts": _parts(mesh),
        "materials": {material.name: _surface(material) for material in materials},
        "bare": not slots or any(slot.material is None for slot in slots),
        "smooth": any(face.use_smooth for face in mesh.polygons),
        "colours": [_colour(material) for material in materials],
    }


def _parts(mesh: Any) -> list[Facts]:
    """The facts of each connected piece."""
    leaders = list(range(len(mesh.vertices)))

    def leader(index: int) -> int:
        while leaders[index] != index:
            leaders[index] = leaders[leaders[index]]
            index = leaders[index]
        return index

    for edge in mesh.edges:
        leaders[leader(edge.vertices[0])] = leader(edge.vertices[1])
    pieces: dict[int, list[Any]] = {}
    for face in mesh.polygons:
        pieces.setdefault(leader(face.vertices[0]), []).append(face)
    parts = []
    for faces in pieces.values():
        points = [mesh.vertices[index].co for index in {index for face in faces for index in face.vertices}]
        spans = [[point.dot(direction) for point in points] for direction in _DIRECTIONS]
        reach = [[round(min(span), 3), round(max(span), 3)] for span in spans]
        extents = dict(zip("xyz", reach, strict=False)) | {"diagonals": reach[len(_AXES) :]}
        parts.append(extents | {"side_of_a_cube_of_its_area": round(sqrt(sum(face.area for face in faces) / 6), 3)})
    return parts


def _surface(material: Any) -> Facts:
    """All but its base colour."""
    links = material.node_tree.links if material.use_nodes else ()
    return _inputs(_shader(material), 1) | {"links": sorted(link.to_socket.name for link in links)}


def _colour(material: Any) -> str:
    """What it is rendered in, as RRGGBB."""
    colour = shader.inputs[0].default_value if (shader := _shader(material)) else material.diffuse_color
    return bytes(round(255 * min(part, 1) ** (1 / 2.2)) for part in colour[:3]).hex()


def _motion(scene: Any, thing: Any) -> Facts:
    """When it starts and stops, where it ends, and by what way. How it eases is free."""
    poses = []
    for frame in range(_LAST_FRAME):
        scene.frame_set(frame)
        poses.append([*(number for row in thing.matrix_world for number in row), float(thing.hide_render)])
    steps = [dist(*pair) for pair in pairwise(poses)]
    if not (moves := [frame for frame, step in enumerate(steps) if step > _STILL]):
        return {}
    return {
        "frames": [moves[0], moves[-1] + 1],
        "end": poses[-1],
        "length": sum(steps),
        "bounds": [extreme(numbers) for numbers in zip(*poses, strict=True) for extreme in (min, max)],
    }


def main(verb: str, name: str, described: str) -> None:
    bpy = import_module("bpy")
    path = str(Path(name).resolve())
    build(bpy, json.loads(described))
    if verb == "make":
        bpy.ops.wm.save_as_mainfile(filepath=path)
        return
    wanted = facts(bpy)
    bpy.ops.wm.open_mainfile(filepath=path, load_ui=False, use_scripts=False)
    Path("facts.json").write_text(json.dumps([wanted, facts(bpy)]))


if __name__ == "__main__":
    main(*sys.argv[sys.argv.index("--") + 1 :])
