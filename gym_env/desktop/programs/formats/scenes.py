"""Blender's files. Blender itself makes one from a description, and measures one that was saved.

A description maps "objects" to their names and settings, and may have "render" settings: see `in_blender.build`.
"""

import colorsys
import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name
from agentlint.gym_env.desktop.programs.formats.measures import mismatches
from agentlint.gym_env.desktop.programs.headless import convert

Scene = dict[str, Any]
_SLACK = 0.011  # metres
_DARK, _PALE = 0.3, 0.3
_FREE_WHEN_NEW = ("parts", "collections", "modifiers")


def command(*arguments: str) -> list[str]:
    script = Path(__file__).with_name("in_blender.py").read_text(encoding="utf-8")
    flags = ["--background", "-noaudio", "--factory-startup", "--disable-autoexec", "--python-exit-code", "1"]
    return ["blender", *flags, "--python-expr", script, "--", *arguments]


def making(name: str, scene: Scene) -> list[str]:
    """The command that saves `scene` as `name`."""
    return command("make", name, json.dumps(scene))


@dataclass(frozen=True)
class SameScene:
    """A judge of whether a file holds `model`, as measured in world space with its modifiers applied.

    unnamed: objects of the model that the agent makes. They may have any names, and be joined or apart.
    """

    model: Scene
    unnamed: Collection[str] = ()

    def __call__(self, content: bytes) -> Iterator[str]:
        files = convert(command("measure", "saved.blend", json.dumps(self.model)), {"saved.blend": content})
        if "facts.json" not in files:
            raise ValueError("Blender cannot open it")
        wanted, found = map(self._comparable, json.loads(files["facts.json"]))
        return mismatches(wanted, found, _SLACK)

    def _comparable(self, facts: Facts) -> Facts:
        objects = facts["objects"]
        for each in objects.values():
            each["colours"] = sorted(set(map(_shade, each.get("colours", ()))))
        new = [name for name in objects if name in self.unnamed or name not in self.model["objects"]]
        meshes = [objects.pop(name) for name in new if self.unnamed and objects[name].get("parts")]
        settings = [{name: fact for name, fact in mesh.items() if name not in _FREE_WHEN_NEW} for mesh in meshes]
        for mesh, kept in zip(meshes, settings, strict=True):
            kept["half_on"] = any(shown != rendered for _, shown, rendered in mesh["modifiers"])
        parts = [part for mesh in meshes for part in mesh["parts"]]
        # Each must have the settings of the first, which must have the model's.
        odd = [fault for kept in settings[1:] for fault in mismatches(settings[0], kept, _SLACK)]
        return facts | {"new": {"parts": parts, "settings": settings[0] if settings else {}, "differences": odd}}


def _shade(rgb: str) -> str:
    """A colour's name, and whether it is so pale or so dark that a person would say so."""
    _, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in bytes.fromhex(rgb)))
    return f"{'dark ' if value < _DARK else 'pale ' if saturation < _PALE else ''}{colour_name(rgb)}"
