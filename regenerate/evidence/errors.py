"""The lines of an output that report an error, in a form that is the same from one run to the next.

No program is known here. A line counts by its shape and by how its command ended, and means something once it recurs.
"""

import re
import sys
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from agentlint.runs.commands.output_patterns import edges_of
from agentlint.runs.commands.programs import Words

MAX_ERRORS = 3  # from one output
MAX_LINE = 200
MAX_KEY = 90
Speaker = Literal["shell", "program", "harness", "user"]
HARNESS_HEADER = re.compile(
    r"\A(?:(?:Error: )?Exit code:? -?\d{1,9}\n?|Chunk ID:[^\n]*+\n(?:[^\n]*+\n){1,4}?Output:\n?|<returncode>[^\n]*+\n?)"
)
MARKUP = re.compile(r"</?(?:tool_use_error|output|error)>")
SHELL_SPEAKS = re.compile(r"(?:/[\w/]{1,30}/)?(?:\(eval\)|(?:z|ba|da|fi|k)?sh)(?::(?: line )? ?\w{1,12}){0,2}: ")
PROGRAM_SPEAKS = re.compile(r"(?:\S{1,200}/)?([\w.+-]{1,40}) ?: (?!warning)")
# An error whatever the exit status, which a pipe may have hidden.
DECLARES_AN_ERROR = re.compile(
    r"(?:\[[\w:. -]{1,30}\] |E {2,8}|npm |\S{1,200}: ){0,2}"
    r"(?:(?i:erro[r]?|fatal|fehler|erreur|panic)(?: ?\[?[A-Z]{1,5}\d{2,5}\]?)? ?[:!]|ERR(?:OR)?[_! ]"
    r"|(?:[A-Z][\w.:]{1,60}|[a-z][\w.]{1,60}\.[A-Z]\w{0,40})(?:Error|Exception)(?::| \()|No module named "
    r"|(?i:unknown|unrecognized) [\w -]{3,20}[:'\"]|(?:Could not|Cannot|Unable to|Failed to) [a-z])"
    r"|.{0,400}\): error [A-Z]{2,5}\d{3,5}:|.{0,200}\(\w{1,30}Error\)$"
)
# Enough where the command is known to have failed.
HINTS_AT_AN_ERROR = re.compile(
    r"(?i)\b(?:err(?:or)?s?|fail\w{0,4}|fatal|not?|can[o']{0,3}n?o?t|denied|refused|unknown|invalid|missing|ignored)\b"
)
SAYS_LITTLE = re.compile(
    r"(?i)\W{0,9}(?:(?:hint|note|help|warn(?:ing)?|usage)\b|(?:at|from) \S{1,400}[:(]|traceback"
    r"|shell cwd|command finished)"
)
# A name that tools give to one kind of error, and keep in every language.
CODE = re.compile(
    r"\b(?:[A-Z]{1,5}\d{3,5}|ERR(?:_[A-Z]{2,12}){1,4}|E[A-Z]{4,11}(?<!ERROR)|(?:[A-Z][a-z]{1,12}){1,3}Error)\b"
)
REJECTED_LETTER = re.compile(r" -- '?([A-Za-z])'?$")  # as getopt words it
TOKEN = re.compile(r"[^\s'\"`‘’“”,()]+")
# Where linters put a rule's name: after the message, before it, or in a link to its manual.
RULE = re.compile(
    r":\d{1,6}(?::\d{1,4})?: [^\n]{5,400}? {1,2}[(\[]([a-z@][\w/@-]{2,50})[)\]]$"
    r"|^ {1,8}\d{1,6}:\d{1,4} {1,8}(?:error|warning) {1,8}[^\n]{5,300}? {2,200}([a-z@][\w/@-]{2,60})$"
    r"|:\d{1,6}:\d{1,4}:? (?:[CWEF]: (?:\[Correctable\] )?)?([A-Z]{1,5}\d{3,4}|[A-Za-z]{3,20}(?:/\w{3,50}){1,2})\b"
    r"|^([A-Z]{1,5}\d{3,4}) [^\n]{5,300}\n {0,8}--> "
    r"|\S  ([a-z@][\w@-]{2,40}/[a-z]{2,20}(?:-[a-z]{1,20}){1,6})$|\.md:\d{1,6}(?::\d{1,4})? (?:error )?(MD\d{3})/"
    r"|/index\.html#([a-z_]{4,60})$|^ {0,8}[×⚠x!] [\w-]{3,30}\(([\w/-]{3,50})\):",
    re.M,
)
WARNS_ONLY = re.compile(r"\bwarning\b|⚠")


class ErrorLine(NamedTuple):
    """One line of an output that reports an error. Its words are untrusted."""

    text: str
    speaker: Speaker
    program: str = ""  # that the line opens with, as in `ls: …`


def errors_in(output: str, programs: Sequence[str], *, has_failed: bool, may_have_failed: bool) -> list[ErrorLine]:
    """The error lines of a shell step that ran `programs`.

    `may_have_failed` says that a program which does more than look left no exit status, or a bad one.
    """
    if not (has_failed or may_have_failed or ": " in output):
        return []
    lines = lines_of(output)
    found = []
    for line in lines:
        if ": " in line and SHELL_SPEAKS.match(line):
            found.append(ErrorLine(line, "shell"))
        elif ": " in line and (opening := PROGRAM_SPEAKS.match(line)) and opening[1] in programs:
            found.append(ErrorLine(line, "program", opening[1]))
        elif may_have_failed and DECLARES_AN_ERROR.match(line):
            found.append(ErrorLine(line, "program"))
    if has_failed and may_have_failed and not found:
        telling = [line for line in lines if not SAYS_LITTLE.match(line)]
        hinting = [line for line in telling if HINTS_AT_AN_ERROR.search(line)]
        found = [ErrorLine(line, "program") for line in hinting[:1] or telling[-1:]]
    return list(dict.fromkeys(found))[:MAX_ERRORS]


def lines_of(output: str) -> list[str]:
    """The lines at an output's two ends, without what the harness put around them."""
    text = edges_of(HARNESS_HEADER.sub("", output[:400], 1) + output[400:])
    return [line for raw in (MARKUP.sub("", text) if "<" in text else text).split("\n") if (line := raw.strip()[:600])]


def named_in(line: str, words: Words) -> Words:
    """The words of a command that an error line repeats: what it most likely complains of."""
    tokens = {form for token in TOKEN.findall(line) for form in (token, token.rstrip(".:;"), token.partition("=")[0])}
    if letter := REJECTED_LETTER.search(line):
        given = (word for word in words if word.startswith("-") and word[1:2] != "-" and letter[1] in word)
        return (f"-{letter[1]}",) if any(given) else ()
    pieces = dict.fromkeys(piece for word in words for piece in _pieces(word) if piece in tokens and len(piece) > 1)
    # An everyday word, such as `test`, may be a part of the sentence.
    return tuple(piece for piece in pieces if not (piece.isalpha() and piece.islower()) or _stands_out(piece, line))


def normalised(line: str, named: Words = ()) -> str:
    """An error line without what differs between runs: the command's own words, paths, numbers and ids."""
    if shell := SHELL_SPEAKS.match(line):
        line = line[shell.end() :]

    def general(token: re.Match[str]) -> str:
        bare = token[0].rstrip(".:;")
        if bare in named or bare.partition("=")[0] in named:
            return "…"
        if "/" in bare or "\\" in bare:
            return "<path>"
        return token[0] if CODE.fullmatch(bare) else re.sub(r"\w*\d[\w.]*", "N", token[0][:80])

    return sys.intern(" ".join(TOKEN.sub(general, line[: 2 * MAX_LINE]).split())[:MAX_KEY])


def is_a_message(line: str) -> bool:
    """Whether a failed command's line tells of an error. A bad status without one may only mean "not yet"."""
    return ": " in line or HINTS_AT_AN_ERROR.search(line) is not None


def code_in(line: str) -> str:
    """The error's code or class, such as `MSB3073`. Unlike its sentence, it can instruct nobody."""
    return found[0] if (found := CODE.search(line)) else ""


def rules_in(output: str) -> Iterator[str]:
    """The rules that a linter's output finds broken."""
    text = edges_of(output)
    for found in RULE.finditer(text):
        if not WARNS_ONLY.search(found[0]):
            yield sys.intern(found[found.lastindex or 0])


def _stands_out(word: str, line: str) -> bool:
    return line.rstrip(". ").endswith(f" {word}") or any(word + mark in line for mark in ":'\"`’”")


def _pieces(word: str) -> Words:
    if word.startswith("-"):
        return word, word.partition("=")[0]
    return (word, *word.split(",")) if "," in word and " " not in word else (word,)
