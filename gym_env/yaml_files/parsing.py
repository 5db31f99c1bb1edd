"""Reads and writes YAML. The parser gives JSON's types, as the author meant them, and errors with their line.

YAML 1.1 would read `no` as false, `10:30` as 630 and `2030-03-04` as a date, and keep the last of two equal keys.
Building the values from libyaml's events avoids that, and is faster than `yaml.load`.
"""

import json
import re
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import yaml
from yaml.composer import Composer, ComposerError
from yaml.constructor import ConstructorError

from agentlint.gym_env.errors import TaskError

MAX_BYTES = 2**21
MAX_DEPTH = 100
MAX_EXPANDED = 8 * MAX_BYTES  # characters, once every alias is written out
PER_VALUE = 8
Place = tuple[str | int, ...]
_WORDS = {
    spelling: value
    for word, value in {"true": True, "false": False, "null": None, "~": None, "": None}.items()
    for spelling in (word, word.title(), word.upper())
}
_NUMBER = re.compile(r"0|-?[1-9][0-9]{0,99}|-?[0-9]+\.[0-9]+(?:e[-+][0-9]+)?")
_COLON = re.compile(r"\s*:")
_TAG = "tag:yaml.org,2002:"
_TAGGED: dict[str, Callable[[str], Any]] = {
    f"{_TAG}str": str,
    f"{_TAG}int": int,
    f"{_TAG}float": float,
    f"{_TAG}bool": lambda text: bool(json.loads(text.lower())),
    f"{_TAG}null": lambda _: None,
}
_KNOWN_TAGS = (None, "!", f"{_TAG}map", f"{_TAG}seq", *_TAGGED)
_KEY_IS_NO_TEXT = "a key must be text; put quotes around text that starts with {{"
_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_CUT = re.compile(r"[ \t]+(#\d\S*)")
_CUT_AT_WORD = re.compile(r" (#[\w{]\S*)")
_SLIPS = {
    r"^ *\t": "indent with spaces, not tabs",
    r"^ *\xa0|[:-]\xa0": "a no-break space stands for a plain one",
    r"^```": "take out the lines of backticks",
}
_FLOAT = f"{_TAG}float"
_KINDS = {
    "app": b"collections",
    "specs": b"tasks",
    "rubric": b"children check judge compare says avoids covers cites max_words",
}


def parse(
    source: bytes, name: object, is_text: Callable[[Place], bool] = lambda _: False, prose: Collection[str] = ()
) -> Any:
    """The document in `source`; `name` is for errors. Where `is_text`, `1.50` and `true` stay as written.

    `prose` has the keys below which people write sentences. In a file that has such keys, text that runs into `#12`
    is refused; below them, so is text that runs into `#word`.
    """
    with _reading(source, name):
        return _Reader(source, name, is_text, prose).document()


def parse_as_text(source: str | bytes, name: object) -> Any:
    """The document in `source`, with every key and value as stripped text. Its model says what each one means."""
    with _reading(source, name):
        return _TextReader(source, name).document()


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


def dump(document: Any) -> str:
    """YAML that `parse` reads back as `document`."""
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=118)


def line_of(source: str | bytes, place: Place, line_within: int = 0) -> int:
    """The line of the deepest key of `place` that `source` has. `line_within` counts inside a `|` block there."""
    node: Any = _NodeBuilder(source).get_single_node()
    line: int = node.start_mark.line if node else 0
    for key in place:
        if not (entry := _entry(node, key)):
            return line + 1
        line, node = entry[0].start_mark.line, entry[1]
    if line_within and node.style == "|":
        line = node.start_mark.line + line_within
    return line + 1


def dotted(place: Place, cause: str) -> str:
    """`cause` after the keys that lead to it, as in `stages.0.steps: cause`."""
    return f"{'.'.join(map(str, place))}: {cause}" if place else cause


def _entry(node: yaml.Node, key: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """The nodes of a key and its value, which may have been merged in. An item of a list stands for both."""
    if isinstance(node, yaml.SequenceNode) and isinstance(key, int) and key < len(node.value):
        return node.value[key], node.value[key]
    if not isinstance(node, yaml.MappingNode):
        return None
    entries = {str(pair[0].value): pair for pair in node.value}
    if str(key) in entries or "<<" not in entries:
        return entries.get(str(key))
    merged = entries["<<"][1]
    bases = merged.value if isinstance(merged, yaml.SequenceNode) else [merged]
    return next(filter(None, (_entry(base, key) for base in bases)), None)


class _NodeBuilder(Composer, yaml.CBaseLoader):
    """Builds nodes, which know their lines. Unlike `yaml.compose`, and like `parse`, it lets an anchor be reused."""

    def __init__(self, source: str | bytes) -> None:
        yaml.CBaseLoader.__init__(self, source)
        Composer.__init__(self)

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()
        if not isinstance(event, yaml.AliasEvent):
            self.anchors.pop(event.anchor, None)
        return super().compose_node(parent, index)


class _Reader:
    """Builds one document from libyaml's events."""

    def __init__(
        self,
        source: str | bytes,
        name: object,
        is_text: Callable[[Place], bool] = lambda _: False,
        prose: Collection[str] = (),
    ) -> None:
        self._source, self._name, self._is_text, self._prose = source, name, is_text, prose
        self._events: Any = _events_within_limits(source)
        self._anchors: dict[str, Any] = {}
        self._has_hash = "#" in source if isinstance(source, str) else b"#" in source

    def document(self) -> Any:
        found = []
        for event in self._events:
            if isinstance(event, yaml.NodeEvent):
                found.append(self._value(event, ()))
                if len(found) > 1:
                    raise self._error(event, (), "a second document starts here; give each a file of its own")
        return found[0] if found else None

    @cached_property
    def _lines(self) -> list[str]:
        return [*_lines_of(self._source), ""]

    def _value(self, event: Any, place: Place) -> Any:
        value: Any
        match type(event):
            case yaml.ScalarEvent:
                value = self._scalar(event, place)
            case yaml.MappingStartEvent:
                value = self._mapping(event, place)
            case yaml.SequenceStartEvent:
                value = []
                while type(item := next(self._events)) is not yaml.SequenceEndEvent:
                    value.append(self._value(item, (*place, len(value))))
            case _ if event.anchor in self._anchors:
                return self._anchors[event.anchor]
            case _:
                raise self._error(event, place, f"nothing is named &{event.anchor}; put quotes around text with *")
        self._check_tag(event)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _mapping(self, start: Any, place: Place) -> dict[str, Any]:
        found: dict[str, Any] = {}
        while type(key := next(self._events)) is not yaml.MappingEndEvent:
            if (name := self._key(key, place)) in found:
                raise self._error(key, (*place, name), "this key is given twice")
            event = next(self._events)
            is_blank = type(event) is yaml.ScalarEvent and not event.value and event.implicit[0]
            if is_blank and start.flow_style and not self._has_colon(key):
                raise self._error(key, place, f"{name!r} has no value; put quotes around text with a comma")
            found[name] = self._value(event, (*place, name))
        merged = found.get("<<")
        bases = merged if isinstance(merged, list) else [merged]
        if "<<" in found and all(isinstance(base, dict) for base in bases):
            del found["<<"]
            return {key: value for part in (*reversed(bases), found) for key, value in part.items()}
        return found

    def _key(self, event: Any, place: Place) -> str:
        if type(event) is not yaml.ScalarEvent:
            raise self._error(event, place, _KEY_IS_NO_TEXT)
        return str(event.value)

    def _scalar(self, event: Any, place: Place) -> Any:
        text = event.value
        if event.tag in _TAGGED:
            with suppress(ValueError):
                return _TAGGED[event.tag](text)
            raise self._error(event, place, f"{text!r} is no {event.tag.removeprefix(_TAG)}")
        if not event.implicit[0]:
            return text
        value = _WORDS.get(text, text)
        if _NUMBER.fullmatch(text):
            value = float(text) if "." in text else int(text)
        if value is not text and text and self._is_text(place):
            value = text
        if self._prose and (value is text or not text):
            self._check_not_cut(event, words=any(key in self._prose for key in place))
        return value

    def _check_tag(self, event: Any) -> None:
        if event.tag not in _KNOWN_TAGS:
            raise ConstructorError(None, None, f"could not determine a constructor for {event.tag!r}", event.start_mark)

    def _check_not_cut(self, event: Any, *, words: bool) -> None:
        """To YAML, `Close ticket #12` is `Close ticket` and a comment. Refuses a plain value that ends so."""
        end = event.end_mark
        line = self._lines[end.line] if self._has_hash and end.line < len(self._lines) else ""
        if cut := _CUT.match(line, end.column) or (words and _CUT_AT_WORD.match(line, end.column)):
            cause = f"{cut[1]!r} starts a comment, so the text ends before it"
            fix = "put the text in quotes, or a space after a comment's #"
            raise TaskError(f"{self._name}: line {end.line + 1}: {cause}; {fix}")

    def _has_colon(self, key: Any) -> bool:
        return bool(_COLON.match(self._lines[key.end_mark.line], key.end_mark.column))

    def _error(self, event: Any, place: Place, cause: str) -> TaskError:
        return TaskError(f"{self._name}: line {event.start_mark.line + 1}: {dotted(place, cause)}")


class _TextReader(_Reader):
    """Builds a document in which nothing has a type of its own, so tags are ignored and a key is like any value."""

    def _key(self, event: Any, place: Place) -> str:
        if not isinstance(name := self._value(event, place), str):
            raise self._error(event, place, _KEY_IS_NO_TEXT)
        return name

    def _scalar(self, event: Any, place: Place) -> str:
        if event.implicit[0] and event.value:
            self._check_not_cut(event, words=False)
        return str(event.value).strip()

    def _check_tag(self, event: Any) -> None:
        pass


def _events_within_limits(source: str | bytes) -> Iterator[yaml.Event]:
    """libyaml's events. Refuses YAML that is small on disk and huge once loaded, or too deep for libyaml's stack."""
    size, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in iter(yaml.CBaseLoader(source).get_event, None):
        mark: Any = event.start_mark  # libyaml's own kind, with the same fields
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + PER_VALUE
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size, sizes[event.anchor] = size + PER_VALUE, MAX_EXPANDED  # inside it, its alias has no end
            if len(opened) > MAX_DEPTH:
                raise ComposerError(None, None, f"it is nested too deeply (the limit is {MAX_DEPTH})", mark)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        if size > MAX_EXPANDED:
            problem = f"its aliases go too deep: they expand past the limit of {MAX_EXPANDED // 2**20} MiB"
            raise ComposerError(None, None, problem, mark)
        yield event


@contextmanager
def _reading(source: str | bytes, name: object) -> Iterator[None]:
    """Refuses a file that is too large, and gives YAML's own errors the file's name and line."""
    if len(source) > MAX_BYTES:
        raise TaskError(f"{name}: is over {MAX_BYTES // 2**20} MB")
    try:
        yield
    except yaml.MarkedYAMLError as error:
        last = len(source.splitlines())  # What is never closed is noticed one line past the end.
        line, start = (min(mark.line + 1, last) if mark else 0 for mark in (error.problem_mark, error.context_mark))
        context = f" {error.context} from line {start}" if start else ""
        hint = _hint(source, error)
        raise TaskError(f"{name}: line {line}: not valid YAML: {error.problem}{context}{hint}") from None
    except (yaml.YAMLError, UnicodeEncodeError) as error:
        raise TaskError(f"{name}: {str(error).splitlines()[0]}; save it as UTF-8") from None


def _hint(source: str | bytes, error: yaml.MarkedYAMLError) -> str:
    """The likely slip: libyaml names what it stumbled on, which is seldom that."""
    number = error.problem_mark.line if error.problem_mark else 0
    near = "\n".join(_lines_of(source)[max(0, number - 1) : number + 1])
    if slip := next((hint for pattern, hint in _SLIPS.items() if re.search(pattern, near, re.MULTILINE)), ""):
        return f"; {slip}"
    return "; put quotes around text that holds ': '" if str(error.problem).startswith("mapping values") else ""


def _lines_of(source: str | bytes) -> list[str]:
    """The lines, as libyaml counts them."""
    text = source.decode(json.detect_encoding(source), "replace") if isinstance(source, bytes) else source
    return _BREAK.split(text)


class _Dumper(yaml.CSafeDumper):
    """Writes a repeated value out in full, not as an alias."""

    def ignore_aliases(self, data: Any) -> bool:
        return True


_Dumper.add_representer(
    str, lambda dumper, text: dumper.represent_scalar(f"{_TAG}str", text, "|" if "\n" in text else None)
)
# A bare 1e-07 is read as text; in quotes, it keeps its tag.
_Dumper.add_representer(
    float, lambda dumper, number: dumper.represent_scalar(_FLOAT, repr(number), "'" if "e" in repr(number) else None)
)
