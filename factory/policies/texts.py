"""Wrong and equally right versions of one file's content, by its format."""

import json
import math
import re
from collections.abc import Iterator
from contextlib import suppress
from difflib import SequenceMatcher
from typing import Any, TypeVar

from agentlint.factory.slips import typos

Versions = Iterator[tuple[str, str]]  # what was done to it, and the text
_T = TypeVar("_T")
_MOST_COMPARED, _MOST_LINES = 2000, 10
_SETTINGS = (".ini", ".cfg", ".conf", ".toml", ".yaml", ".yml", ".env", ".properties", ".xml", ".html", ".json")
_ORDERED = re.compile(
    r"(?i)sort|order|alphabet|ascending|descending|\b(?:top|first|last|revers\w+|rank\w*)\b|정렬|순서"
)
_UNORDERED = re.compile(r"(?i)(?:any|no particular) order|order (?:does ?n[o']t|is not|is unimportant)|순서는? 상관")
_LISTING = re.compile(r"(?i)(?<![./])\b(?:list|names|per line|unique|distinct)\b(?!\.\w)")  # but not in a file's name
_EXACT = re.compile(r"(?i)exact|newline|line break|line end|byte|verbatim")
_LAID_OUT = re.compile(r"(?i)indent|format|compact|pretty|minif|sorted|order|preserv|layout")
_SPACING = re.compile(r"(?i)space|\btabs?\b|wrap|split|separat|own line")
_ANY_CASE = re.compile(r"(?i)(?:any|either) case|case (?:does ?n[o']t|is not)")
_ROUGHLY = re.compile(r"(?i)\b(?:within|approximately|tolerance|roughly)\b")
_PLACES = re.compile(
    r"(?i)\b(?:places?|decimals|digits?|precision|round\w*|cents|format\w*|version)\b|(?:\d|one|two|three|four) decimal"
    r"|\d\.\d|%\.\d|소수|자리"
)
_NUMBER = re.compile(r"(?<![\w.])-?\d+(?:\.\d+)?(?!\w|\.\d)")
_PADDED = re.compile(r"(?<![\w.])\d+\.\d*0(?!\w|\.\d)")
_VALUE = re.compile(r"\d+|[^\W\d_]+")
_JOINED = r"[^\W\u3040-\u9fff\uac00-\ud7a3]"
_COMMENT = re.compile(r"\s*(?:#|//|$)")


def mentions(text: str, name: str) -> bool:
    """Whether `name` stands whole in `text`. Korean, Japanese and Chinese put no space after it."""
    return bool(name and re.search(rf"(?<!{_JOINED}|-){re.escape(name)}(?!\.?{_JOINED}|-)", text))


def spread(items: list[_T], most: int) -> list[_T]:
    """At most `most` of the items, evenly spaced, with the first and the last."""
    if len(items) <= most:
        return items
    return [items[round(step * (len(items) - 1) / max(1, most - 1))] for step in range(most)]


def wrong_versions(path: str, text: str, instruction: str) -> Versions:
    """The text with each slip that a loose check lets through."""
    versions = _wrong_json(text, instruction) if _is_json(path, text) else _wrong_lines(path, text, instruction)
    return ((about, wrong) for about, wrong in versions if wrong.strip() != text.strip())


def right_versions(path: str, text: str, instruction: str, *, is_new: bool) -> Versions:
    """The text as another right solution might leave it."""
    if _EXACT.search(instruction) or not text.strip():
        return
    lines = text.splitlines(keepends=True)
    if _is_json(path, text):
        if not _LAID_OUT.search(instruction) and (is_new or not re.search(r"(?i)keep|else|unchanged", instruction)):
            yield "with other indentation", json.dumps(json.loads(text), indent=3, ensure_ascii=False) + "\n"
            turned = json.loads(text, object_pairs_hook=lambda pairs: dict(pairs[::-1]))
            yield "with its keys in another order", json.dumps(turned, ensure_ascii=False) + "\n"
    elif is_new:
        yield "with or without its last newline", text[:-1] if text.endswith("\n") else f"{text}\n"
        is_sorted_unasked = lines == sorted(lines) and _is_unordered_list(instruction)
        if text.endswith("\n") and (_UNORDERED.search(instruction) or is_sorted_unasked):
            yield "in another order, as none is asked for", backwards(path, text)


def unpadded_versions(text: str, instruction: str, inputs: str) -> Versions:
    """With no zeros at the end of its fractions, where nothing says how many places a worked-out number has."""
    if not (_EXACT.search(instruction) or _PLACES.search(instruction)):
        yield (
            "without the zeros that end a number",
            _PADDED.sub(lambda found: found[0] if found[0] in inputs else found[0].rstrip("0").rstrip("."), text),
        )


def backwards(path: str, text: str) -> str:
    """The lines from last to first, below a table's header."""
    lines, header = [f"{line}\n" for line in text.splitlines()], int(path.endswith((".csv", ".tsv")))
    return "".join(lines[:header] + lines[header:][::-1])


def unfinished_versions(old: str, new: str, *, is_code: bool = False) -> Versions:
    """With each of the edits that turn `old` into `new` left out."""
    was, now = old.splitlines(keepends=True), new.splitlines(keepends=True)
    edits = []
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        if kind == "replace" and end - start == new_end - new_start and not is_code:
            edits += [(was[start + n : start + n + 1], new_start + n, new_start + n + 1) for n in range(end - start)]
        elif kind != "equal" and not (is_code and _substance(was[start:end]) == _substance(now[new_start:new_end])):
            edits.append((was[start:end], new_start, new_end))
    for lines, start, end in spread(edits, _MOST_LINES) if len(edits) > 1 else ():
        yield f"with the edit at line {start + 1} left out", "".join([*now[:start], *lines, *now[end:]])


def overdone_versions(old: str, new: str) -> Versions:
    """With an edit made beside the old text, as a comment, or wherever its pattern matches."""
    was, now = old.splitlines(keepends=True), new.splitlines(keepends=True)
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        put, removed = now[new_start:new_end], was[start:end]
        is_in_section = any(line.startswith("[") for line in now[:new_start]) and "[" not in "".join(put)
        is_placed = is_in_section or "".join(put).startswith((" ", "\t"))
        if kind in ("replace", "insert"):
            yield (
                "with the new line as a comment",
                "".join([*now[:new_start], *(f"# {line}" for line in put), *removed, *now[new_end:]]),
            )
            yield "with the old line kept after the new", "".join([*now[:new_end], *removed, *now[new_end:]])
            yield "holding only the new line", "".join(put)
            yield "with the new line first", "".join([*put, *now[:new_start], *now[new_end:]]) if is_placed else new
            shouted = [re.sub(r"[^\W\d]+(?=\W*$)", _other_case, line) for line in put]
            yield "with the new value in the other case", "".join([*now[:new_start], *shouted, *now[new_end:]])
            break
    if (everywhere := likewise(old, new, old)) != old:
        yield "edited wherever the pattern matches", everywhere


def likewise(old: str, new: str, text: str) -> str:
    """`text` after the first edit that turned `old` into `new`: an addition at either end, or a replacement."""
    was, now = (re.findall(r"\w+|\W", version[:_MOST_COMPARED]) for version in (old, new))
    for kind, start, end, new_start, new_end in SequenceMatcher(None, was, now, autojunk=False).get_opcodes():
        removed, put = "".join(was[start:end]), "".join(now[new_start:new_end])
        if kind == "insert":
            return put + text if start == 0 else text + put
        if kind != "equal":
            return text.replace(removed, put)
    return text


def misspelt(text: str) -> str:
    return re.sub(r"\w", lambda letter: "y" if letter[0] == "x" else "x", text, count=1)


def _wrong_lines(path: str, text: str, instruction: str) -> Versions:
    lines = [f"{line}\n" for line in text.splitlines()]
    yield "empty", ""
    yield "with an extra line", "".join([*lines, "extra\n"])
    yield "with only its first line", "".join(lines[:1])
    for index in spread([n for n, line in enumerate(lines) if line.strip()], _MOST_LINES):
        line = lines[index]
        yield f"without line {index + 1}", "".join(lines[:index] + lines[index + 1 :])
        values = [found for found in _VALUE.finditer(line) if not (found[0].isdigit() and _ROUGHLY.search(instruction))]
        for found in spread(values[::-1], 12 if index in (1, len(lines) - 1) else 3):
            other = _next_digit(found[0]) if found[0].isdecimal() else misspelt(found[0])
            changed = line[: found.start()] + other + line[found.end() :]
            yield (
                f"with {other} for {found[0]} in line {index + 1}",
                "".join([*lines[:index], changed, *lines[index + 1 :]]),
            )
    # No comparison with nan is true, so it passes a check that looks for a difference.
    for found in spread(list(_NUMBER.finditer(text)), 3):
        yield f"with nan for {found[0]}", f"{text[: found.start()]}nan{text[found.end() :]}"
    yield "with a digit put in", re.sub(r"(?=\d)", "1", text, count=1)
    yield (
        "with its last value run on",
        re.sub(r"\w(?=\W*\Z)", lambda last: last[0] + ("7" if last[0].isdigit() else "x"), text),
    )
    if len(lines) == 1:
        yield "denied", f"not {text}"
        yield "among other answers", f"{text.strip()} {_next_digit(misspelt(text))}"
        yield "with a minus sign", re.sub(r"(?<![\w.-])(?=[1-9])", "-", text, count=1)
        if not _ROUGHLY.search(instruction):
            yield "with a fraction added", re.sub(r"\A(\d+)$", r"\1.4", text)
    if path.endswith(_SETTINGS):  # Order, spaces and repeats may mean nothing there.
        return
    yield "with an extra line at the top", "".join(["extra\n", *lines])
    yield "with its last line twice", "".join(lines + lines[-1:])
    yield "without its indentation", "".join(line.lstrip(" \t") for line in lines)
    yield "without its empty lines", "".join(line for line in lines if line.strip())
    # A list of single words says the same on one line, and no policy gains by putting it there.
    if _SPACING.search(instruction) or _EXACT.search(instruction) or any(len(line.split()) > 1 for line in lines):
        yield "on one line", " ".join(text.splitlines())
    if not (_UNORDERED.search(instruction) or _is_unordered_list(instruction)):
        yield "sorted", "".join(sorted(lines))
        yield "backwards", backwards(path, text)
        middle = len(lines) // 2
        yield (
            "with two lines swapped",
            "".join([*lines[:middle], *lines[middle : middle + 2][::-1], *lines[middle + 2 :]]),
        )
    yield from (slip for slip in typos(text).items() if not ("case" in slip[0] and _ANY_CASE.search(instruction)))


def _wrong_json(text: str, instruction: str) -> Versions:
    yield "that is no longer JSON", text.rstrip()[:-1]
    keeps_order = bool(_ORDERED.search(instruction)) and not _UNORDERED.search(instruction)
    indent = 2 if "\n" in text.strip() else None
    for about, value in spread(list(_wrong_data(json.loads(text), "", keeps_order=keeps_order)), 40):
        yield f"with {about}", json.dumps(value, indent=indent, ensure_ascii=False) + "\n"


def _wrong_data(value: Any, place: str, *, keeps_order: bool) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        yield f"an extra key in {place or 'it'}", value | {"extra": 1}
        for key in value:
            yield f"no {place}.{key}", {other: part for other, part in value.items() if other != key}
            for about, part in _wrong_data(value[key], f"{place}.{key}", keeps_order=keeps_order):
                yield about, value | {key: part}
    elif isinstance(value, list):
        yield f"an extra item in {place or 'it'}", [*value, *(value[-1:] or ["extra"])]
        if keeps_order and value != value[::-1]:
            yield f"{place or 'it'} backwards", value[::-1]
        for index in spread(list(range(len(value))), 3):
            yield f"no {place}[{index}]", value[:index] + value[index + 1 :]
            for about, part in _wrong_data(value[index], f"{place}[{index}]", keeps_order=keeps_order):
                yield about, [*value[:index], part, *value[index + 1 :]]
    elif isinstance(value, str):
        yield f"{place} changed", f"{value}x"
        yield f"{place} in the other case", value.swapcase() if value.swapcase() != value else f"x{value}"
    else:
        yield f"{place} changed", not value if value is None or isinstance(value, bool) else value + 1
        yield f"{place} as text", json.dumps(value)
        if type(value) in (int, float):
            yield f"NaN for {place}", math.nan


def _is_json(path: str, text: str) -> bool:
    with suppress(ValueError, RecursionError):
        return path.endswith(".json") and isinstance(json.loads(text), dict | list)
    return False


def _is_unordered_list(instruction: str) -> bool:
    return bool(_LISTING.search(instruction)) and not _ORDERED.search(instruction)


def _other_case(word: re.Match[str]) -> str:
    return word[0] if word[0].lower() in ("true", "false", "yes", "no", "on", "off") else word[0].swapcase()


def _next_digit(text: str) -> str:
    return re.sub(r"\d(?=\D*\Z)", lambda digit: str((int(digit[0]) + 1) % 10), text)


def _substance(lines: list[str]) -> list[str]:
    return [re.sub(r"""[\s"']""", "", line) for line in lines if not _COMMENT.match(line)]
