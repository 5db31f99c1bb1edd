"""Restates a rule in the few forms that `rules` reads: "never use X", "never edit X", "use X, not Y", "run X before".

Only the words that are matched are replaced, so any condition in the rest of the sentence still counts.
"""

import re
from collections.abc import Callable

NEVER = r"(?:never|do not|don't|must not|mustn't|should not|shouldn't|avoid|not allowed to|forbidden to)(?: ever)?:?"
SPANS = r"`[^`]+`(?:(?:,? (?:or|and|nor|then|and then)|,| ?/| ?&&) ?`[^`]+`)*"
# Code in backticks, or a bare word, which makes a rule only if it turns out to be a program or a path.
THING = rf"{SPANS}|(?<![\w`./-])[\w./-]*[\w/]"
NOUN = r"(?: (?:calls?|statements?|commands?|flags?|options?|scripts?|files?|folders?|director(?:y|ies)))?"
MUST = r"(?:must|should|shall|ha(?:s|ve) to|needs? to|ought to)"
MUST_NOT = rf"(?:(?:{MUST}|may) (?:not|never)|mustn't|shouldn't|(?:is|are)(?: not| never|n't) to)"
CHANGED = r"(?:hand-)?(?:edited|modified|changed|touched|altered|overwritten)"
MOMENTS = r"commit\w*|push\w*|finish\w*|(?:open|creat|submit)\w* an? (?:PR|pull request)"
PATH = re.compile(r"(?!\S*\.sh$|\./[^.]*[^./]$)[^\s()]*(?:/|\.(?:lock|json|ya?ml|toml|md|sql|py|[jt]s|go|env)\b)\S*")
PRONOUN = re.compile(r"(?i)\b(?:it|them|(?:this|that|these|those) (?:files?|folders?|director(?:y|ies)|command))\b")


def _keep_off(match: re.Match[str]) -> str:
    is_a_path = PATH.fullmatch(match[1].strip("`").partition("`")[0])
    return f"never {'edit' if is_a_path else 'use'} {match[1]}"


# In order: each may build on those before it.
RESTATEMENTS: tuple[tuple[str, str | Callable[[re.Match[str]], str]], ...] = (
    (
        r"\b(?:under no circumstances|on no account|at no (?:point|time))(?: (?:should|may|must) you)?"
        r"|\b(?:nobody|no one) (?:should|may|must)(?: ever)?|\brefrain from|\bstop(?= using| running)"
        r"|\b(?:you|agents?) (?:may not|cannot|can't|(?:are not|aren't) (?:permitted |supposed |allowed )?to)",
        "never",
    ),
    (
        rf"\b{NEVER} (?:reach for|resort to|fall back (?:to|on)|shell out to|calling|invoking"
        r"|(?:do|try|type|introduce|adding)(?: an?| any)?(?= `))",
        "never use",
    ),
    (rf"\b{NEVER} (?:make (?:any |manual )*(?:changes|edits) (?:to|in)|mess with|overwrite|patch)", "never edit"),
    (rf"\b(?:(?:stay|keep) (?:away from|out of)|steer clear of|hands off|no more) (?:the )?({THING})", _keep_off),
    (rf"\bleave (?:\w+ (?:in|under) )?(?:the )?({THING}){NOUN} (?:alone|untouched|as (?:it )?is|to (?:CI|a|the) ?\w*)",
     _keep_off),
    (
        rf"({THING}){NOUN} (?:(?:is|are) (?:\w+ly )?(?:off[- ]limits|forbidden|banned|prohibited|disallowed"
        r"|not (?:allowed|permitted)|(?:only |reserved )for (?:CI|humans|maintainers)|for (?:the )?\w+ only)"
        rf"|(?:isn't|aren't) (?:allowed|permitted)|ha(?:s|ve) no place|{MUST_NOT} (?:be (?:used|run|called)|appear))",
        _keep_off,
    ),
    (
        rf"({SPANS})(?= )[^`]{{0,80}}?\b(?:{MUST} (?:stay|remain|be left) (?:as (?:it is|they are|is)|untouched|alone"
        rf"|unchanged)|(?:is|are) (?:frozen|immutable)|{MUST_NOT} be (?:\w+ly )?{CHANGED}|hands off"
        rf"|leave (?:it|them) alone|{NEVER} (?:hand-)?(?:edit|modify|change|touch)(?: it| them|(?= by hand|\W*$)))",
        r"never edit \1",
    ),
    (rf"({THING}) (?:is|are) (?:\w+ly )?(?:preferred|favou?red) (?:over|to) ({THING})", r"use \1, not \2"),
    (rf"\b(?:prefer|favou?r|pick|choose) ({THING}) (?:over|to|rather than) ({THING})", r"use \1, not \2"),
    (rf"\b(?:instead of|rather than|in place of) ({THING}), (?:use|run) ({THING})", r"use \2, not \1"),
    (rf"\b(?:stick (?:to|with)|go with) ({THING})", r"always use \1"),
    (
        r"\b(?:(?:dependencies|packages) (?:are managed )?(?:with|by|through)|package manager(?: here)?(?: is|:))"
        r" `?(npm|pnpm|yarn|bun|uv|poetry|pdm)\b`?",
        r"always use `\1`",
    ),
    (
        rf"\b{NEVER} ({MOMENTS})(?: \w+){{0,2}}? (?:without|until|unless|before) (?:first |you(?:'ve| have) )*"
        rf"(?:running |run )?({SPANS})",
        r"before \1, run \2",
    ),
    (rf"\b{NEVER} (?:run|use|call) (`[^`]+`) without (?:the )?(`-[^`]+`)", r"always run \1 with \2"),
    (rf"\b(?:{MUST} (?:be|come back)|is|are) (?:green|clean)|\b{MUST} succeed|\bsucceeds\b", "must pass"),
    (r"\b(?:the |all )*tests (?:must |should )?pass(?= before)", "run the tests"),
    (rf"\b(?:finish|end|wrap)(?: up| off| (?:each|every) \w+)? (?:with|by running) ({SPANS})",
     r"before you finish, run \1"),
    (r"\bbefore (?:you )?(?:wrap(?:ping)? up|stop(?:ping)?|sign(?:ing)? off)\b", "before you finish"),
)  # fmt: skip
COMPILED = tuple((re.compile(pattern, re.IGNORECASE), form) for pattern, form in RESTATEMENTS)


def restated(sentence: str, previous: str = "") -> str:
    """A ban on "it" is one on the only thing that the `previous` sentence names."""
    named = re.findall(r"`[^`]+`", previous)
    if len(named) == 1 and "`" not in sentence and re.match(r"(?i)(?:\w+ ){0,3}`", previous):
        sentence = PRONOUN.sub(lambda _: named[0], sentence, 1)
    for pattern, form in COMPILED:
        sentence = pattern.sub(form, sentence)
    return sentence
