"""Reads YAML by what each field should hold, so that `3.10` and `no` stay text and every error has its line."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path

import yaml

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import cut_off, events_within_limits, lines_of, reading
from agentlint.gym_env.yaml_files.text import read_bytes


@dataclass(frozen=True)
class Field:
    node: yaml.Node
    file: str
    name: str

    @property
    def line(self) -> int:
        return int(self.node.start_mark.line) + 1

    @property
    def is_mapping(self) -> bool:
        return isinstance(self.node, yaml.MappingNode)

    def error(self, cause: str, lines_down: int = 0) -> TaskError:
        return TaskError(f"{self.file}: line {self.line + lines_down}: {cause}")

    def mapping(self, keys: Collection[str] | None, required: Collection[str] = ()) -> dict[str, "Field"]:
        """With no `keys`, any are allowed."""
        if not self.is_mapping:
            raise self.error(
                f"{self.name} must be a mapping" + (f" with keys among: {', '.join(keys)}" if keys else "")
            )
        found = {}
        for key_node, value in self.node.value:
            at = Field(key_node, self.file, "a key")
            if (key := at.text()) in found:
                raise at.error(f"{key!r} is given twice")
            if keys is not None and key not in keys:
                close = get_close_matches(key, list(keys), 1)
                hint = f"did you mean {close[0]!r}?" if close else f"its keys are: {', '.join(keys)}"
                raise at.error(f"{self.name} has no key {key!r}; {hint}")
            found[key] = Field(value, self.file, key)
        if missing := [key for key in required if key not in found]:
            raise self.error(f"{self.name} needs {' and '.join(map(repr, missing))}")
        return found

    def versioned(self, version: int, keys: Collection[str], required: Collection[str] = ()) -> dict[str, "Field"]:
        """The version comes first: a newer file's keys are no mistakes."""
        given = self.mapping(None).get("version")
        if not given or given.text() != str(version):
            found = f"not {given.text()!r}" if given else "which is missing"
            raise (given or self).error(f"this release reads 'version: {version}', {found}")
        return self.mapping(("version", *keys), required)

    def items(self, name: str) -> list["Field"]:
        if not isinstance(self.node, yaml.SequenceNode) or not self.node.value:
            raise self.error(f"{self.name} must be a list of one or more")
        return [Field(item, self.file, name) for item in self.node.value]

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(f"{self.name} must be text; put quotes around text that holds ': ' or starts with [ or {{")
        if not self.node.value.strip():
            raise self.error(f"{self.name} is empty")
        return str(self.node.value).strip()

    def texts(self) -> tuple[str, ...]:
        """One text, or a list of them."""
        fields = self.items(self.name) if isinstance(self.node, yaml.SequenceNode) else [self]
        return tuple(field.text() for field in fields)

    def choice(self, *choices: str) -> str:
        if (text := self.text().lower()) not in choices:
            raise self.error(f"{self.name} must be {' or '.join(choices)}, not {self.text()!r}")
        return text

    def flag(self) -> bool:
        return self.choice("true", "false", "yes", "no") in ("true", "yes")

    def number(self, most: float) -> float:
        try:
            if 0 < (value := float(self.text())) <= most:
                return value
        except ValueError:
            pass
        raise self.error(f"{self.name} must be a number above 0 and at most {most:,.0f}, not {self.text()!r}")


def parse_yaml(content: str | bytes, file: str, name: str) -> Field:
    with reading(content, file):
        lines = lines_of(content)
        for event in events_within_limits(content):
            is_plain = isinstance(event, yaml.ScalarEvent) and event.implicit[0] and event.value
            if is_plain and event.end_mark and (cause := cut_off(lines, event.end_mark)):
                raise TaskError(f"{file}: line {event.end_mark.line + 1}: {cause}")
        node = yaml.compose(content, yaml.CBaseLoader)
    if node is None:
        raise TaskError(f"{file}: is empty")
    return Field(node, file, name)


def read_yaml(path: str | Path, name: str) -> Field:
    return parse_yaml(read_bytes(path), str(path), name)
