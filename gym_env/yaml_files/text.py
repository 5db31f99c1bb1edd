"""YAML files as text: reading their bytes, telling their kind, and writing them."""

import re
from pathlib import Path
from typing import Any

import yaml

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.parsing import MAX_BYTES

_FLOAT = "tag:yaml.org,2002:float"
_KINDS = {
    "app": b"collections",
    "specs": b"tasks",
    "rubric": b"children check judge compare says avoids covers cites max_words",
}


class _Dumper(yaml.CSafeDumper):
    """Writes a repeated value out in full, not as an alias."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar("tag:yaml.org,2002:str", text, "|" if "\n" in text else None)
)
# A bare 1e-07 is read as text; in quotes, it keeps its tag.
_Dumper.add_representer(
    float, lambda dumper, number: dumper.represent_scalar(_FLOAT, repr(number), "'" if "e" in repr(number) else None)
)


def dump(document: Any) -> str:
    """YAML that `parse` reads back as `document`."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=118)


def read_bytes(path: str | Path) -> bytes:
    """The source of a file, for `parse`."""
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)  # enough for `parse` to refuse it
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}") from None


def kind_of(path: Path) -> str:
    """A file's kind: research, rubric, app, specs or "". It goes by the keys at the margin, so a mistake is no bar."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return ""
    source = read_bytes(path).removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    if re.search(rb"(?m)^kind *:\s*['\"]?(?i:research)\b", source):
        return "research"
    keys = set(re.findall(rb"(?m)^(\w+) *:", source))
    if keys & {b"app", b"instruction"}:
        return ""
    return next((kind for kind, telling in _KINDS.items() if keys.intersection(telling.split())), "")
