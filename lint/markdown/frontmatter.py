"""The fields of a file's frontmatter."""

import re
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from agentlint.lint.markdown.parse import opens_frontmatter
from agentlint.plugin.guidance import GuidanceFile

MAX_NESTING_MARKS = 2_000  # libyaml recurses in C, so deep nesting would end the process
GLOB_KEYS = ("globs", "paths", "applyTo")
KEY = re.compile(r"""["']?([\w-]+)["']?[ \t]*:(.*)""")


class Frontmatter(NamedTuple):
    """The parsed fields of a file's frontmatter.

    Values are text, lists or mappings: `on` stays "on", and `true` stays "true".
    """

    fields: dict[str, Any]
    problem: str | None = None
    problem_line: int = 1

    def text(self, key: str) -> str:
        value = self.fields.get(key)
        return value.strip() if isinstance(value, str) else ""


_parsed: WeakKeyDictionary[GuidanceFile, Frontmatter] = WeakKeyDictionary()


def frontmatter_of(file: GuidanceFile) -> Frontmatter:
    """A file's frontmatter.

    Where the YAML is invalid, `problem` says why, and `fields` holds what a lenient agent reads line by line.
    """
    found = _parsed.get(file)
    if found is None:
        found = _parsed[file] = _parse(file)
    return found


def _parse(file: GuidanceFile) -> Frontmatter:
    if not file.body_start:
        unclosed = opens_frontmatter(file.lines)
        return Frontmatter({}, "is not closed by a line of `---`" if unclosed else None)
    lines = file.lines[1 : file.body_start - 1]
    # Cursor does not read YAML, and for the rest, importing yaml takes a tenth of a whole check.
    if file.path.endswith(".mdc") or all(map(_is_plain, lines)):
        return Frontmatter(_lenient(lines))
    import yaml

    source = "".join(lines)
    if sum(source.count(mark) for mark in "[{-?:") > MAX_NESTING_MARKS:
        return Frontmatter(_lenient(lines), f"has more than {MAX_NESTING_MARKS:,} keys and items")
    try:
        fields = yaml.load(source, yaml.CBaseLoader) or {}
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        cause = getattr(error, "problem", None) or str(error).partition("\n")[0]
        line = min(mark.line + 2, file.body_start) if mark else 1
        return Frontmatter(_lenient(lines), f"is not valid YAML: {cause}", line)
    if not isinstance(fields, dict):
        return Frontmatter({}, "is not a list of `key: value` fields")
    return Frontmatter(fields)


def line_of(file: GuidanceFile, key: str) -> int:
    rows = range(file.body_start)
    return next((row + 1 for row in rows if (match := KEY.match(file.lines[row])) and match[1] == key), 1)


def _is_plain(line: str) -> bool:
    """Whether it is a `key: value` with nothing in it that YAML would treat specially."""
    key, _, value = line.rstrip("\r\n ").partition(": ")
    is_a_name = len(key) < 100 and key.isascii() and key.replace("-", "_").isidentifier() and key[0] != "-"
    is_simple = is_a_name and value.isprintable()
    if is_simple and len(value) > 2 and value[0] == value[-1] and value[0] in "\"'":
        return value[0] not in value[1:-1] and "\\" not in value
    return is_simple and value[:1].isalnum() and not any(mark in value + " " for mark in (": ", " #"))


def _lenient(lines: list[str]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    items: list[str] = []
    for line in lines:
        if match := KEY.match(line):
            items = []
            fields[match[1]] = _unquoted(match[2]) or items
        elif line.lstrip().startswith("- "):
            items.append(_unquoted(line.strip()[2:]))
    return fields


def _unquoted(value: str) -> str:
    value = value.strip()
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] and value[0] in "\"'" else value
