"""What every YAML file here shares: errors that give the line, telling its kind, and writing it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import yaml

from agentlint.gym_env.errors import TaskError
from agentlint.gym_env.yaml_files.limits import MAX_BYTES

_FLOAT = "tag:yaml.org,2002:float"
_BREAK = re.compile("\r\n|[\r\n\x85\u2028\u2029]")
_CUT = re.compile(r"[ \t]+(#\d\S*)")
_CUT_AT_WORD = re.compile(r" (#[\w{]\S*)")
_SLIPS = {
    r"^ *\t": "indent with spaces, not tabs",
    r"^ *\xa0|[:-]\xa0": "a no-break space stands for a plain one",
    r"^```": "take out the lines of backticks",
}
_KINDS = {
    "app": b"collections",
    "specs": b"tasks",
    "rubric": b"children check judge compare says avoids covers cites max_words",
}


class _Dumper(yaml.CSafeDumper):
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
    return yaml.dump(document, Dumper=_Dumper, sort_keys=False, allow_unicode=True, default_flow_style=None, width=118)


def read_bytes(path: str | Path) -> bytes:
    try:
        with open(path, "rb") as file:
            return file.read(MAX_BYTES + 1)  # enough for `reading` to refuse it
    except OSError as error:
        raise TaskError(f"{path}: {error.strerror}") from None


@contextmanager
def reading(source: str | bytes, name: object) -> Iterator[None]:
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
    """libyaml names what it stumbled on, which is seldom the slip."""
    number = error.problem_mark.line if error.problem_mark else 0
    near = "\n".join(lines_of(source)[max(0, number - 1) : number + 1])
    if slip := next((hint for pattern, hint in _SLIPS.items() if re.search(pattern, near, re.MULTILINE)), ""):
        return f"; {slip}"
    return "; put quotes around text that holds ': '" * str(error.problem).startswith("mapping values")


def lines_of(source: str | bytes) -> list[str]:
    """As libyaml counts them."""
    text = source.decode(json.detect_encoding(source), "replace") if isinstance(source, bytes) else source
    return _BREAK.split(text)


def cut_off(lines: list[str], end: Any, *, words: bool = False) -> str:
    """To YAML, `Close ticket #12` is `Close ticket` and a comment. Says so, if a plain value has such an `end`."""
    line = lines[end.line] if end.line < len(lines) else ""
    cut = _CUT.match(line, end.column) or (words and _CUT_AT_WORD.match(line, end.column))
    fix = "put the text in quotes, or a space after a comment's #"
    return f"{cut[1]!r} starts a comment, so the text ends before it; {fix}" if cut else ""


def kind_of(path: Path) -> str:
    """One of research, rubric, app and specs, or "". It goes by the keys at the margin, so a mistake is no bar."""
    if path.suffix.lower() not in (".yaml", ".yml") or not path.is_file():
        return ""
    source = read_bytes(path).removeprefix(b"\xef\xbb\xbf").replace(b"\r", b"\n")
    if re.search(rb"(?m)^kind *:\s*['\"]?(?i:research)\b", source):
        return "research"
    keys = set(re.findall(rb"(?m)^(\w+) *:", source))
    if keys & {b"app", b"instruction"}:
        return ""
    return next((kind for kind, telling in _KINDS.items() if keys.intersection(telling.split())), "")
