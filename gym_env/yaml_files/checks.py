"""Checks what a YAML file holds, with errors that give the line and the keys."""

import reprlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, get_args

import yaml

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import Place

_KINDS = {
    str: "text",
    int: "a whole number",
    float: "a decimal",
    bool: "true or false",
    list: "a list",
    dict: "a mapping",
}


class Mistake(TaskError):
    """`place` is the keys that lead to it."""

    def __init__(self, cause: str, place: Place = ()) -> None:
        super().__init__(cause)
        self.place = place


@contextmanager
def blaming(source: bytes, name: object) -> Iterator[None]:
    """Puts the file's name, and the line if it is known, before any error about it."""
    try:
        yield
    except TaskError as error:
        place = getattr(error, "place", ())
        where = f"line {_line(source, place)}: {'.'.join(map(str, place))}: " if place else ""
        raise TaskError(f"{name}: {where}{error}") from None


@contextmanager
def under(*keys: str | int) -> Iterator[None]:
    try:
        yield
    except TaskError as error:
        raise Mistake(str(error), (*keys, *getattr(error, "place", ()))) from None


def check(what: str, value: Any, kinds: Mapping[str, Any], required: Collection[str] = ()) -> Any:
    """`value`, if it is a mapping whose keys and types are among `kinds`."""
    if not isinstance(value, dict):
        raise Mistake(f"{what} must be a mapping with the keys {', '.join(kinds)}")
    for key, item in value.items():
        if key not in kinds:
            raise Mistake(f"{what} has no key {key!r}; its keys are: {', '.join(kinds)}", (key,))
        if not isinstance(item, kinds[key]) or (kinds[key] is int and isinstance(item, bool)):
            wanted = " or ".join(_KINDS[kind] for kind in get_args(kinds[key]) or [kinds[key]])
            found = "but is empty" if item is None else f"not {reprlib.repr(item)}"
            hint = "; put quotes around it" * (kinds[key] is str and item is not None)
            raise Mistake(f"{key} must be {wanted}, {found}{hint}", (key,))
    if missing := [key for key in required if key not in value]:
        raise Mistake(f"{what} needs {', '.join(missing)}")
    return value


def check_version(document: Any, version: int) -> None:
    """Before any other check: a newer file's keys are no mistakes."""
    if isinstance(document, dict) and document.get("version") != version:
        found = f"not {document['version']!r}" if "version" in document else "which is missing"
        raise Mistake(f"this release reads 'version: {version}', {found}", ("version",))


def _line(source: bytes, place: Place) -> int:
    node: Any = yaml.compose(source, yaml.CBaseLoader)
    line: int = node.start_mark.line
    for key in place:
        if isinstance(node, yaml.MappingNode):
            found = [pair for pair in node.value if pair[0].value == str(key)]
        else:
            is_index = isinstance(node, yaml.SequenceNode) and isinstance(key, int)
            found = [(item, item) for index, item in enumerate(node.value) if is_index and index == key]
        if not found:
            break
        line, node = found[-1][0].start_mark.line, found[-1][1]
    return line + 1
