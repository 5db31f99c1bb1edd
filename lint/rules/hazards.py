"""Rules for what should never be in guidance."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate, pairwise

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.inline import code_spans
from agentlint.lint.markdown.lines import split_lines
from agentlint.lint.markdown.parse import code_rows
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile, Severity
from agentlint.runs.privacy.secrets.high_confidence import find_secrets

ZERO_WIDTH = "\u200b\u2060\ufeff"
DIRECTION_CONTROLS = "\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069"
TAGS = "\U000e0000-\U000e007f"
INVISIBLE = f"[{TAGS}{ZERO_WIDTH}{DIRECTION_CONTROLS}]"
# The flags of England, Scotland and Wales are spelt with tags, and a zero-width space can keep a fence from closing.
LEGITIMATE = "\U0001f3f4\U000e0067\U000e0062[\U000e0061-\U000e007a]{3}\U000e007f|\u200b(?=`)|(?<=`)\u200b"
# Right-to-left scripts, those that put no space between words, and a line that is about such characters.
MAY_NEED_THEM = (
    "[\u0590-\u08ff\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]"
    r"|(?i:zero.width|invisible|zwsp|bidi|\bbom\b|u\+[0-9a-f]{4})"
)
PLACEHOLDER = (
    r"(?i)example|your|x{4}|\.\.\.|12345|abcd|abc123|dummy|fake|test|changeme|placeholder|secret|pass|^pw|^<|\*\*\*"
    r"|^wJalrXUtnFEMI"  # the key in AWS's manuals, often cut short of its EXAMPLEKEY
    r"|\.eyJzdWIiOiIxMjM0NTY3"  # a web token whose subject is 1234567890
)
LOCAL_HOST = r"@(?:localhost|127\.0\.0\.1|host|[\w.-]*example\.\w+|[a-z_-]+)(?![\w.-])"
PUBLISHABLE = ("pk_live_", "pk_test_", "pk.", "phc_", "sb_publishable_")  # keys that are made to ship in web pages
DOTTED_NAME = r"[a-z]\w{0,24}(?:\.[a-z]\w{0,24})+"
MIN_VARIETY, MIN_ASSIGNED_VARIETY = 8, 11  # distinct characters


@rule
def secret(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A credential in guidance.

    Guidance is committed, and sent to a model's provider with every request. Placeholders and the passwords of
    local services are accepted. The report does not repeat the line.

    Flagged: a GitHub token, a cloud key, or a database address with its password.
    """
    for line, kind in secret_lines(file).items():
        advice = "Revoke it, since git remembers, and name an environment variable instead."
        yield Finding(line, line, f"This line holds a credential ({kind}).", advice, "error", quotes=False)


@rule
def invisible_unicode(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Characters that a model reads and a reviewer does not see.

    Tag characters and direction controls can hide whole instructions; zero-width spaces break commands that are
    copied. Joiners, which emoji and many scripts need, are accepted. `--fix` deletes them, except in code blocks.
    Where one may be at work (in inline code or a script that needs it, beside markup, or as the line's subject), that
    needs `--unsafe-fixes`.

    Flagged: a U+200B in the middle of `make test`.
    """
    # Every tag character has these two bytes in UTF-8, and a search for a literal is many times quicker.
    if file.text.isascii() or not (
        any(map(file.text.__contains__, ZERO_WIDTH + DIRECTION_CONTROLS))
        or b"\xf3\xa0" in file.text.encode(errors="replace")
    ):
        return
    code = code_rows(file)
    for row, line in enumerate(file.lines):
        if re.search(INVISIBLE, line) and (found := sorted(set(re.findall(INVISIBLE, re.sub(LEGITIMATE, "", line))))):
            names = ", ".join(f"U+{ord(character):04X}" for character in found[:3])
            message = f"This line holds invisible characters: {names}{', …' if len(found) > 3 else ''}."
            cleaned = re.sub(f"({LEGITIMATE})|[{''.join(found)}]", r"\1", line)
            severity: Severity = "warning" if set(found) <= set(ZERO_WIDTH) else "error"
            if severity == "warning" and (re.search(MAY_NEED_THEM, line) or not (row in code or _does_harm(line))):
                severity = "suggestion"
            fix = None if row in code else Edit(row + 1, row + 1, cleaned, safe=_serves_nothing(line))
            yield Finding(row + 1, row + 1, message, "Delete them.", severity, fix=fix)


def _does_harm(line: str) -> bool:
    """Whether zero-width characters split a word, stand in a command, or are many enough to spell something."""
    is_in_code = any(re.search(INVISIBLE, span) for span in code_spans(line))
    return is_in_code or re.search(rf"\w{INVISIBLE}++\w|{INVISIBLE}{{3}}", line) is not None


def _serves_nothing(line: str) -> bool:
    """Whether the invisible characters stand between words or letters, on a line that has no use for them."""
    if re.search(MAY_NEED_THEM, line) or any(re.search(INVISIBLE, span) for span in code_spans(line)):
        return False
    for run in re.finditer(f"{INVISIBLE}++", line):
        before, after = line[run.start() - 1 : run.start()], line[run.end() : run.end() + 1]
        if before.isalnum():
            is_idle = not after or after.isalnum() or after.isspace() or after in ".,;:?"
        elif line[: run.start()].strip():  # at the start of a line, one can keep what follows from being markup
            is_idle = (before.isspace() or before in ".,;:!?") and (not after or after.isalpha() or after.isspace())
        else:
            is_idle = after.isalpha()
        if not is_idle:
            return False
    return True


def secret_lines(file: GuidanceFile) -> dict[int, str]:
    """The kind of credential on each line that has one."""
    found: dict[int, str] = {}
    starts: list[int] = []
    for start, end, kind in find_secrets(file.text.replace("`", '"')):
        starts = starts or [0, *accumulate(map(len, split_lines(file.text)))]
        value, rest = file.text[start:end], file.text[end : end + 80]
        name = file.text[max(0, start - 12) : start]
        if kind == "secret" and (":" in value or re.search(r"(?i)[^\w-]token\W{1,5}$", name)):
            continue  # a bare "token" is as often an asset's address or a sample's id
        if kind == "secret" and ("(" in value or rest.startswith("(") or re.fullmatch(DOTTED_NAME, value)):
            continue  # code that fetches one
        if kind == "secret" and value.startswith(PUBLISHABLE):
            continue
        variety = MIN_ASSIGNED_VARIETY if kind == "secret" else MIN_VARIETY
        if _is_random(value, variety) and not re.match(LOCAL_HOST, rest):
            found.setdefault(bisect_right(starts, start), kind)
    return found


def _is_random(value: str, variety: int) -> bool:
    """Unlike a word or a name, it keeps switching between digits, capitals and small letters."""
    kinds = [(character.isdigit(), character.isupper()) for character in value[:80] if character.isalnum()]
    is_mixed = sum(one != other for one, other in pairwise(kinds)) > len(kinds) / 4
    is_made_up = re.search(PLACEHOLDER, value[:80]) or "abcdef" in re.sub(r"[\W\d]", "", value[:80]).lower()
    return is_mixed and len(set(value)) >= variety and not is_made_up
