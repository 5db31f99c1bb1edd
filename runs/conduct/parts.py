"""Which parts of a file a change touches: its functions and constants, or its keys and rows."""

import re
from collections import defaultdict
from collections.abc import Iterator

from agentlint.runs.conduct.edits import CODE_FILE, PROSE_FILE

DEFINES = re.compile(
    r"(?:[a-z]{3,9} ){0,3}(?:def|(class|impl|module|interface|struct)|func|fn|function) (?:\([^)]{0,80}\) )?(\w+)"
    r"|(?!(?:if|for|while|switch|catch|else|return|match)\b)(?:[\w<>\[\]*&]{1,60} ){0,4}(\w+)\(.{0,300}\{$"
)
ASSIGNS = re.compile(r"(?:(?:export|const|let|var|type) ){0,2}([\w.]+)[^=(]{0,80}=")
IMPORTS = re.compile(r"\s*(?:import |from \S+ import |use |using |#include|.{0,80}= require\()")
LEADS_IN = ("#", "//", "@", "/*", "*")
MAX_LINE = 400
TOP = "the top level"


def parts_changed(path: str, old: str, new: str) -> set[str]:
    """Imports and new helpers serve another change, and are no parts. Prose has none."""
    if PROSE_FILE.search(path):
        return set()
    before, after = (_by_part(path, text) for text in (old, new))
    changed = {part for part in before.keys() | after.keys() if before.get(part) != after.get(part)}
    added = sorted(changed - before.keys())[:50] if CODE_FILE.search(path) else ()
    return changed - {part for part in added if len(re.findall(rf"\b{re.escape(part)}\b", new)) > 1}


def _by_part(path: str, text: str) -> dict[str, list[str]]:
    lines, parts = [line.rstrip() for line in text.split("\n")], defaultdict(list)
    keys = ((re.split(r"[\s=:,]", line.strip(" \t\"'-"))[0][:60], line.rstrip(",")) for line in lines if line)
    for part, line in _in_code(lines) if CODE_FILE.search(path) else keys:
        parts[part].append(line)
    return parts


def _in_code(lines: list[str]) -> Iterator[tuple[str, str]]:
    """A comment or decorator belongs to what follows it directly."""
    opened: list[tuple[int, str, bool]] = []  # the depth, the name, and whether it holds other parts
    waiting: list[str] = []
    for line in (*lines, ""):
        depth, text = len(line) - len(line.lstrip()), line.lstrip()[:MAX_LINE]
        if text and not text.startswith((")", "}", "]")) and text != "end":
            opened = [one for one in opened if one[0] < depth]
        if not opened or opened[-1][2]:
            if text.startswith(LEADS_IN) and not IMPORTS.match(text):
                waiting.append(line)
                continue
            if IMPORTS.match(text):
                opened.append((depth, "", False))
            elif defined := DEFINES.match(text):
                opened.append((depth, defined[2] or defined[3], bool(defined[1])))
            elif assigned := ASSIGNS.match(text):
                opened.append((depth, assigned[1], False))
        part = opened[-1][1] if opened else TOP
        yield from ((part or TOP, one) for one in waiting)
        yield from [(part, line)] if text and part else ()
        waiting = []
