"""Rules for what should never be in guidance."""

import re
from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile, Severity

ZERO_WIDTH = "\u200b\u2060\ufeff"
DIRECTION_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
TAGS = frozenset(map(chr, range(0xE0000, 0xE0080)))
INVISIBLE = TAGS | frozenset(ZERO_WIDTH + DIRECTION_CONTROLS)
# The flags of England, Scotland and Wales are spelt with tags, and a zero-width space can keep a fence from closing.
LEGITIMATE = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f|\u200b(?=`)|(?<=`)\u200b"


@rule
def invisible_unicode(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Characters that a model reads and a reviewer does not see.

    Tag characters and direction controls can hide whole instructions; zero-width spaces break commands that are
    copied. Joiners, which emoji and many scripts need, are accepted. `--fix` deletes them, except in code blocks.

    Flagged: a U+200B in the middle of `make test`.
    """
    if file.text.isascii() or INVISIBLE.isdisjoint(file.text):
        return
    code = {row for passage in file.passages if passage.kind == "code" for row in passage.rows}
    for row, line in enumerate(file.lines):
        if not INVISIBLE.isdisjoint(line) and (found := sorted(INVISIBLE.intersection(re.sub(LEGITIMATE, "", line)))):
            names = ", ".join(f"U+{ord(character):04X}" for character in found[:3]) + ", …" * (len(found) > 3)
            cleaned = re.sub(f"({LEGITIMATE})|[{''.join(found)}]", r"\1", line)
            severity: Severity = "warning" if set(found) <= set(ZERO_WIDTH) else "error"
            fix = None if row in code else Edit(row + 1, row + 1, cleaned)
            yield Finding(
                row + 1, row + 1, f"This line holds invisible characters: {names}.", "Delete them.", severity, fix=fix
            )
