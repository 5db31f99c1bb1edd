"""What Office files share. LibreOffice rewrites every property as it saves, so a model that it has saved too can be
compared with an agent's file in all of them, and not only in those that the readers know by name."""

from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from typing import Any
from zipfile import ZipFile

from agentlint.gym_env.desktop.programs.formats.common import Facts, colour_name, opened
from agentlint.gym_env.desktop.programs.headless import convert
from agentlint.gym_env.desktop.programs.home import as_bytes
from agentlint.gym_env.errors import EnvironmentFault

_PROGRAMS = {"docx": "lowriter", "pptx": "loimpress", "xlsx": "localc"}
_OFF = ("0", "false", "none", "nil", "auto", "")
_COLOURS = ("srgbClr.val", "fill", "color")


def is_from_libreoffice(content: bytes) -> bool:
    with ZipFile(opened(content)) as archive:
        return "docProps/app.xml" in archive.namelist() and b">LibreOffice" in archive.read("docProps/app.xml")


@lru_cache(8)
def saved_again(kind: str, *contents: bytes, to: str = "") -> list[bytes]:
    """Files of a `kind` such as "docx", as LibreOffice saves them in that format or another."""
    files, to = {f"{index}.{kind}": content for index, content in enumerate(contents)}, to or kind
    made = convert([_PROGRAMS[kind], "--headless", "--convert-to", to, "--outdir", "out", *files], files)
    if f"out/0.{to}" not in made:
        raise EnvironmentFault(f"LibreOffice did not save the model of a .{kind} file")
    return [as_bytes(made.get(f"out/{index}.{to}", "")) for index in range(len(contents))]


def tag_of(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def properties(elements: Iterable[Any], skip: Collection[str]) -> Facts:
    """Each attribute in and below the elements that is switched on, by its path, with all the values that it has.

    skip: names of elements and attributes that are harmless, or are among the named facts.
    """
    found: dict[str, set[str]] = {}
    for element in elements:
        for path, value in _attributes(element, skip):
            is_colour = path.endswith(_COLOURS) and len(value) == 6
            found.setdefault(path, set()).add(colour_name(value) if is_colour else value)
    return {path: sorted(values) for path, values in found.items()}


def _attributes(element: Any, skip: Collection[str]) -> Iterator[tuple[str, str]]:
    for name, value in element.attrib.items():
        if (name := name.rpartition("}")[2]) not in skip and value not in _OFF:
            yield name, value
    for child in element:
        if (name := tag_of(child)) not in skip:
            if not (len(child) or child.attrib):
                yield name, "on"
            yield from ((f"{name}.{path}", value) for path, value in _attributes(child, skip))
