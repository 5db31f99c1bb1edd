"""The rule for instructions in capitals, and the fix that calms them."""

import re
from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile, Passage, Severity

LOUD = frozenset(
    """IMPORTANT CRITICAL MUST NEVER EVER ALWAYS MANDATORY ABSOLUTELY FORBIDDEN CRUCIAL EXTREMELY STRICTLY
    NOT DON'T""".split()
)
ANY_LOUD = re.compile("|".join(sorted(LOUD)))
# Any other word may be an acronym or a name.
ORDINARY = LOUD | frozenset(
    """YOU YOUR DO USE THE THIS THAT THESE A AN TO OF IN IS ARE BE AND OR FOR WITH WITHOUT BEFORE AFTER EVERY ANY ALL
    NO ONLY VERY RUN READ FIRST FOLLOW RULE RULES REQUIRED EXCEPTIONS UNDER CIRCUMSTANCES EDIT FILE FILES TEST TESTS
    MAKE SURE WHEN IF ON AT BY ASK SKIP MODIFY WRITE CODE CHANGE CHANGES IMMEDIATELY EXACTLY REMEMBER SHOULD WILL IT
    ADD NEW COMMIT COMMITTING PUSH PUSHING CREATE REMOVE KEEP CHECK VERIFY INCLUDE FORGET IGNORE ASSUME GUESS TOUCH
    THEM THEY DIRECTLY MANUALLY ANYTHING EVERYTHING CAREFULLY INSTRUCTIONS SECRETS PERMISSION OBEY HAVE PASS FROM
    NOTE""".split()
)
AUXILIARIES = frozenset("do does did must should shall will can is are may".split())
# What follows these is being quoted: a marker, a query or an alert.
QUOTING_SIGNS = ("//", "/*", "[!", "&", "?", "marker", "header", "comment", "line:", "text:", "string")
SQL = frozenset("NULL EXISTS GENERATED SELECT TABLE CASCADE CONFLICT".split())
CAPITALS = r"(?<![\w./$@#`=<{-])[A-Z][A-Z']*+(?: [A-Z][A-Z']*+(?![\w/`=]|\.\w))*+(?![\w/`=>}]|[.-]\w)"
LISTED = r"\b(?:MUST|ALWAYS|NEVER)[,/] ?(?:or )?(?:MUST|ALWAYS|NEVER|SHOULD)\b"
QUOTED = (
    r'"[^"\n]{0,200}"|[“„«「‘][^”“»」’\n]{0,200}[”“»」’]'
    r"|(?<!\w)\x27[^\x27\n]{1,200}\x27(?!\w)|\]\([^)\n]{0,400}\)|<[^<>\n]{0,200}>"
)
SPEAKING = ("paragraph", "item", "quote", "heading", "html")
LEVEL = r"(?:(?:MUST|SHOULD|SHALL|MAY)(?: NOT)?|NOT RECOMMENDED)"
LOWER_LEVEL = r"(?<![A-Z] )\b(?:(?:SHOULD|SHALL)(?: NOT)?|MAY|RECOMMENDED)\b(?! [A-Z]{2}| \d)"
STACKED = r"\b(?:YOU|MUST|NEVER|ABSOLUTELY|EXTREMELY) (?:MUST|ALWAYS|NEVER|EVER|IMPORTANT|CRITICAL)\b|!!!"
LONGEST_ACRONYM = 4
FILE_LIMIT = 5  # one NEVER stands out; past this many, none does
LOUD_SHARE = 0.05  # of its passages; a long file with fewer is calm all the same


@rule
def shouting(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Rules in capitals.

    Older models needed the volume. Current ones over-apply a shouted rule and neglect the quiet ones. `--fix`
    changes only the case, and three or more `!` to a full stop: every word stays. It does so only where
    the capitals plainly are a label or a command, and no weaker rule would be left the loudest. Where they may be a
    value, a literal or a level, it needs `--unsafe-fixes`. A capital or two in a calm file is accepted, as are
    files that cite RFC 2119, and MUST in a file that also has SHOULD or MAY. Only stacked emphasis fails, and
    not in a skill, command or sub-agent.

    Flagged:

        IMPORTANT: You MUST ALWAYS run `make gen`!!!

    Fixed:

        Important: You must always run `make gen`.
    """
    if not ANY_LOUD.search(file.text) or "2119" in file.text:
        return
    speaking = [passage for passage in file.passages if passage.kind in SPEAKING and not passage.is_comment]
    has_levels = any(map(file.text.__contains__, ("SHOULD", "SHALL", "MAY", "RECOMMENDED"))) and any(
        re.search(LOWER_LEVEL, passage.text) for passage in file.passages if passage.kind != "code"
    )
    volumes = {passage: volume for passage in speaking if (volume := _volume(passage, has_levels))}
    share = len(volumes) / max(len(speaking), 1)
    accepted = 0 if len(volumes) >= FILE_LIMIT and share >= LOUD_SHARE else 1 if share >= 4 * LOUD_SHARE else 2
    loud = [passage for passage, volume in volumes.items() if volume > accepted]
    if not loud:
        return
    from agentlint.lint.prose.emphasis import Emphasis

    shouts = {passage: [range(*run.span()) for run in _shouts(passage.text, has_levels)] for passage in volumes}
    emphasis = Emphasis(file, shouts, _spoken, _is_lowered)
    for passage in loud:
        source = "".join(file.lines[passage.line - 1 : passage.end_line])
        fix = Edit(passage.line, passage.end_line, _calmed(source, has_levels), emphasis.is_only_volume(passage))
        is_stacked = volumes[passage] > 2 and re.search(STACKED, source)
        severity: Severity = "warning" if is_stacked and file.kind != "skill" else "suggestion"
        message = "Capitals make current models over-apply this rule."
        yield Finding(passage.line, passage.end_line, message, "Say it calmly.", severity, fix=fix)


def _volume(passage: Passage, has_levels: bool) -> int:
    if not ANY_LOUD.search(passage.text) or "caps" in passage.text or re.search(LISTED, passage.text):
        return 0
    runs = [run[0].split() for run in _shouts(passage.text, has_levels)]
    volume = sum(word in LOUD for run in runs for word in run) + sum(len(run) > 3 for run in runs)
    return volume + 1 if runs and "!!" in _spoken(passage.text) else volume


def _spoken(text: str) -> str:
    """`text` with code, quotations, tags and link targets blanked."""
    return re.sub(QUOTED, lambda match: "`" * len(match[0]), without_code(text))


def _shouts(text: str, has_levels: bool) -> Iterator[re.Match[str]]:
    """With `has_levels`, the text is from a file that grades its requirements as RFC 2119 does."""
    spoken = _spoken(text)
    for run in re.finditer(CAPITALS, spoken):
        words = run[0].split()
        if LOUD.isdisjoint(words) or (has_levels and re.fullmatch(LEVEL, run[0])):
            continue
        is_sql = not SQL.isdisjoint(words) or words == ["NOT", "IN"]
        is_label = spoken[run.end() : run.end() + 4].lstrip("*_").startswith((":", "!", " -"))
        is_level = words == ["CRITICAL"] and not is_label
        before = spoken[max(0, run.start() - 12) : run.start()].rstrip(" *_")
        previous = before.rpartition(" ")[2].lstrip("*_")
        is_operator = words[0] == "NOT" and LOUD.isdisjoint(words[1:]) and previous.lower() not in AUXILIARIES
        ends_a_field = before.endswith(":") and not spoken[run.end() : run.end() + 8].partition("\n")[0].strip("*_ \r")
        # As in "set the policy to ALWAYS", or "Propagation MANDATORY".
        is_value = len(words) == 1 and (
            previous in ("to", "as", "of") or ends_a_field or (previous.istitle() and words == ["MANDATORY"])
        )
        is_quoted = before.endswith(QUOTING_SIGNS) and not (before.endswith("?") and spoken[run.start() - 1] == " ")
        if not (is_sql or is_level or is_operator or is_value or is_quoted):
            yield run


def _is_lowered(word: str) -> bool:
    return word in ORDINARY or len(word) > LONGEST_ACRONYM


def _calmed(source: str, has_levels: bool) -> str:
    pieces, copied = [], 0
    for run in _shouts(source, has_levels):
        calm = " ".join(word.lower() if _is_lowered(word) else word for word in run[0].split())
        before = source[max(0, run.start() - 12) : run.start()].rstrip(" *_([")
        opens_sentence = not before or not (before[-1].isalnum() or before[-1] in ",;)`\n—–") or run.start() < 3
        opens_sentence |= re.fullmatch(r"\s*+\d{1,9}\)", before) is not None
        opens_sentence |= before.endswith("\n") and source[run.end() : run.end() + 3].lstrip("*_").startswith(":")
        pieces += [source[copied : run.start()], calm[0].upper() + calm[1:] if opens_sentence else calm]
        copied = run.end()
    calmed = "".join([*pieces, source[copied:]])
    bangs = re.finditer(r"(?<=[^\s!])!{3,}+(?![\w\[(])", _spoken(calmed))
    edges = [0, *(edge for match in bangs for edge in match.span()), len(calmed)]
    return ".".join(calmed[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
