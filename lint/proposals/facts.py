"""What must outlast an edit letter for letter, and may not be made up: commands, paths, names and numbers."""

import re
from collections.abc import Iterable

from agentlint.base.text import one_line
from agentlint.lint.markdown.inline import code_spans, excerpt, link_targets, without_code
from agentlint.plugin.guidance import Passage

# A word of prose with a digit, a slash, an inner dot, capital or underscore, or the dashes of an option.
TECHNICAL = r"\d|[\w.~][/\\]|[/\\][\w.]|\w\.\w\w|^\.\w|[a-z][A-Z]|\w_\w|^--?[a-z]|^[$@]\w"
WORD = r"[\w./\\~$@%:=#?&+-]+"
ORDINARY = ("and/or", "and/or.", "w/", "n/a", "i/o")


def facts_in(passage: Passage) -> list[str]:
    if passage.kind == "code":
        return [one_line(row) for row in passage.text.splitlines() if any(map(str.isalnum, row))]
    return facts_in_prose(passage.text)


def facts_in_prose(text: str) -> list[str]:
    words = (word.rstrip(".:?-_").lstrip(":_") for word in re.findall(WORD, without_code(text), re.ASCII))
    bare = (word for word in words if re.search(TECHNICAL, word) and word.lower() not in ORDINARY)
    return list(dict.fromkeys([*map(one_line, code_spans(text)), *link_targets(text), *bare]))


def missing_from(text: str, facts: Iterable[str]) -> list[str]:
    """Those that do not stand whole in it: `30` is not in `300` or `1.30`, nor `make test` in `make test-all`."""
    flat = one_line(text)
    whole = r"(?<![\w/-])(?<!\w\.){}(?![\w-]|[./:]\w)"
    return [fact for fact in facts if fact not in flat or not re.search(whole.format(re.escape(fact)), flat, re.ASCII)]


def quoted(things: Iterable[str], most: int = 3) -> str:
    unique = list(dict.fromkeys(things))
    more = f" and {len(unique) - most} more" if len(unique) > most else ""
    return ", ".join(f"`{excerpt(thing, 50)}`" for thing in unique[:most]) + more


def foreign_characters(text: str, source: str) -> list[str]:
    """Whatever is neither plain nor in the source, so that no list of invisible characters is needed."""
    plain = (c for c in dict.fromkeys(text) if not (" " <= c <= "~" or c in "\n→—–’“”"))
    return [f"U+{ord(c):04X}" for c in plain if c not in source or not (c.isprintable() or c == "\t")]
