"""Splits PowerShell into words, operators and bracketed groups.

tree-sitter's grammar is not used: it rejects everyday lines such as `./gradlew test` and `npm test -- --run`.
"""

import re
from typing import NamedTuple

from agentlint.runs.commands.windows.words import Word

MAX_DEPTH = 40
PIECE = re.compile(
    r"""(?P<space>[^\S\n]++|`\r?\n|<\#.*?(?:\#>|\Z))
    |(?P<redirection>[1-6*]?>>?(?:&[12])?)
    |(?P<operator>&&|\|\||[;|&\n])
    |(?P<opening>[$@]?\(|@?\{)
    |(?P<closing>[)}])
    |@'\r?\n(?P<literal_lines>.*?)(?:\r?\n'@|\Z)
    |@"\r?\n(?P<expanding_lines>.*?)(?:\r?\n"@|\Z)
    |'(?P<literal>(?:[^']++|'')*+)'?
    |"(?P<expanding>(?:[^"`]++|`.|"")*+)"?
    |(?P<bare>(?:\$\{[^}\n]{1,200}\}|`[^\r\n]|[^\s;|&(){}'"`>$]|\$(?!\())++|.)""",
    re.S | re.X,
)
VARIABLE = re.compile(r"(?i)\$(\{?)(?:env:(\w+)|(lastexitcode|pwd|home)\b)")
POSIX_NAMES = {"lastexitcode": "?", "pwd": "PWD", "home": "HOME", "userprofile": "HOME", "path": "PATH"}
ESCAPES = {"n": "\n", "t": "\t", "r": ""}


class Token(NamedTuple):
    """A piece of a PowerShell line. A bracketed group holds its own tokens."""

    kind: str  # "word", "operator", "redirection", or the bracket that opens a group
    source: str
    word: Word
    inner: tuple["Token", ...] = ()


def tokens_of(line: str) -> tuple[Token, ...]:
    """The tokens of a line. It never fails: what is left open runs to the end."""
    return _until_closed(line, 0, 0)[0]


def _until_closed(line: str, at: int, depth: int) -> tuple[tuple[Token, ...], int]:
    tokens: list[Token] = []
    is_attached = False
    while piece := PIECE.match(line, at):
        kind, start, at = str(piece.lastgroup), at, piece.end()
        if kind == "closing" and depth:
            break
        if kind == "bare" and piece[0][0] == "#" and not is_attached:
            at = end if (end := line.find("\n", at)) >= 0 else len(line)
        elif kind in ("operator", "redirection"):
            tokens.append(Token(kind, piece[0], Word(piece[0])))
        elif kind == "opening" and depth < MAX_DEPTH:
            inner, at = _until_closed(line, at, depth + 1)
            tokens.append(Token(piece[0], line[start:at], Word(line[start:at]), inner))
        elif kind != "space":
            token = Token("word", piece[0], _word(kind, piece[kind]))
            tokens.append(_joined(tokens.pop(), token) if is_attached else token)
            is_attached = True
            continue
        is_attached = False
    return tuple(tokens), at


def _joined(first: Token, second: Token) -> Token:
    word = Word(first.word.text + second.word.text, first.word.expands or second.word.expands)
    return Token("word", first.source + second.source, word)


def _word(kind: str, text: str) -> Word:
    if kind.startswith("literal"):
        return Word(text.replace("''", "'") if kind == "literal" else text)
    text = text.replace('""', '"') if kind == "expanding" else text
    text = re.sub(r"`(.)", lambda escape: ESCAPES.get(escape[1], escape[1]), VARIABLE.sub(_variable, text))
    return Word(text, "$" in text)


def _variable(match: re.Match[str]) -> str:
    name = match[2] or match[3]
    return f"${match[1]}{POSIX_NAMES.get(name.lower(), name)}"
