"""A PowerShell line as a POSIX line that runs the same programs, in the same folders, under the same conditions.

tree-sitter's grammar is not used: it rejects everyday lines such as `./gradlew test` and `npm test -- --run`.
"""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from agentlint.runs.commands.windows.words import Word, as_argument, as_path, cmdlet_line, program_line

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
MAX_LINE = 100_000
BRANCHES = frozenset({"if", "foreach", "for", "while", "do", "switch", "function", "try"})
CONTINUATIONS = frozenset({"else", "elseif", "catch", "finally"})
EACH = frozenset({"foreach-object", "foreach", "%"})
# A program's status passes through these, and so does its output.
PASSES_ON = frozenset({"out-string", "out-host", "out-default", "write-host", "write-output"})
ASSIGNMENT = re.compile(r"(?i)\$\{?(env:)?(\w+)\}?\s*(\+?)=(.*)", re.S)
IT_PASSED = re.compile(r"(?i)\(\s*(?:\$\?|\$lastexitcode\s+-eq\s+0)\s*\)")
IT_FAILED = re.compile(r"(?i)\(\s*(?:(?:-not|!)\s*\$\?|\$lastexitcode(?:\s+-(?:ne|gt)\s+0)?)\s*\)")
STOPS = re.compile(r"(?i)\b(?:exit|throw|return)\b")
QUOTED = re.compile(r"""'[^']*+'|"[^"]*+\"""")
# None of these means anything useful to a POSIX shell.
TELLTALES = re.compile(
    r"\$[eE]nv:\w|\$LASTEXITCODE|> ?\$null|^& |[\w.]\\(?:\w\w|\.\w)"
    r"|(?:^|[;|&] *)(?:Get|Set|New|Remove|Copy|Move|Push|Select|Test|Write|Out|Where|ForEach|Invoke|Start)-[A-Z]"
)


class Token(NamedTuple):
    kind: str  # "word", "operator", "redirection", or the bracket that opens a group
    source: str
    word: Word
    inner: tuple["Token", ...] = ()  # of a bracketed group


Tokens = Sequence[Token]


def looks_like_powershell(line: str) -> bool:
    """Whether a line has PowerShell's syntax, for a log that does not say which shell ran it."""
    return bool(TELLTALES.search(line) and "<<" not in line and TELLTALES.search(QUOTED.sub("''", line)))


def from_powershell(line: str) -> str:
    return _script(_tokens_of(line[:MAX_LINE]))


def _script(tokens: Tokens) -> str:
    line, then = "", "; "
    for statement in _statements(tokens):
        sources = [token.source for token in statement]
        is_a_plain_if = bool(line) and len(sources) == 3 and sources[0].lower() == "if"
        if is_a_plain_if and IT_FAILED.fullmatch(sources[1]) and STOPS.search(sources[2]):
            then = " && "
        elif is_a_plain_if and IT_PASSED.fullmatch(sources[1]):
            line += f" && {_block(statement[2])}"
        elif " ".join(sources).lower() != "exit $lastexitcode" and (text := _statement(statement)):
            line, then = line + then + text if line else text, "; "
    return line


def _statements(tokens: Tokens) -> Iterator[list[Token]]:
    statement: list[Token] = []
    for at, token in enumerate(tokens):
        is_a_break = token.kind == "operator" and token.source in (";", "\n")
        if not is_a_break:
            statement.append(token)
        following = tokens[at + 1].source.lower() if at + 1 < len(tokens) else None
        if not statement or following in CONTINUATIONS:
            continue
        is_a_branch = statement[0].source.lower() in BRANCHES
        is_unfinished = statement[-1].source in ("|", "&&", "||") or (is_a_branch and statement[-1].kind != "{")
        if following is None or (is_a_break and not is_unfinished):
            yield statement
            statement = []


def _block(group: Token) -> str:
    line = _script(group.inner) or "true"
    return f"{{ {line}; }}" if "; " in line else line


def _statement(tokens: Tokens) -> str:
    first = tokens[0].source.lower()
    if first in BRANCHES and (blocks := [token for token in tokens if token.kind == "{"]):
        sure = [_block(blocks.pop(0))] if first == "try" else []
        return "; ".join([*sure, *(f'if test "$?"; then {_block(block)}; fi' for block in blocks)])
    if first.startswith("$") and (assigned := ASSIGNMENT.fullmatch(" ".join(token.source for token in tokens))):
        return _assignment(*assigned.groups())
    parts: list[str] = []
    for operator, command in _commands(tokens):
        name = command[0].source.lower()
        if operator == "|" and name == "out-null":
            parts.append(">/dev/null")
        elif not (operator == "|" and name in PASSES_ON):
            parts += [operator, _command(command)] if parts else [_command(command)]
    return " ".join(parts)


def _commands(tokens: Tokens) -> Iterator[tuple[str, list[Token]]]:
    """Each command of a chain, with the operator before it."""
    operator, command = "", []
    for token in tokens:
        if token.kind != "operator" or token.source == "&":
            command.append(token)
        elif command:
            yield operator, command
            operator, command = token.source, []
    if command:
        yield operator, command


def _assignment(is_exported: str | None, name: str, appends: str, source: str) -> str:
    tokens = _tokens_of(source)
    chained = next((at for at, token in enumerate(tokens) if token.source in ("&&", "||")), len(tokens))
    value, rest = tokens[:chained], tokens[chained:]
    if is_exported and source.strip().lower() == "$null":
        return f"unset {name}"
    if len(value) == 1 and value[0].kind == "word" and _is_a_value(value[0]):
        word = as_argument(value[0].word)
        text = (Word(f"${name}{word.text}", expands=True) if appends else word).quoted()
    else:
        text = f"$({_script(value) or 'true'})"
    line = f"export {name}={text}" if is_exported else f"{name}={text}"
    return f"{line} {rest[0].source} {_script(rest[1:])}" if rest[1:] else line


def _is_a_value(token: Token) -> bool:
    """At the start of a command, a string, number or variable is printed, not run."""
    return token.source[0] in "$'\"[@" or token.source.isdigit()


def _command(tokens: list[Token]) -> str:
    tokens, redirections = _without_redirections(tokens)
    call = tokens.pop(0).source if tokens and tokens[0].source in ("&", ".") else ""
    if not tokens:
        return "true"
    first, arguments = tokens[0], [token.word for token in tokens[1:] if token.source not in ("--%", "&")]
    if first.kind in ("(", "$(", "@(", "{"):
        line = _block(first)
    elif first.source.lower() in EACH and tokens[-1].kind == "{":
        line = f'for _ in "$@"; do {_block(tokens[-1])}; done'
    elif call == ".":
        line = f". {program_line(first.word, arguments).removeprefix('. ')}"
    elif first.kind != "word" or (not call and _is_a_value(first)):
        line = f"echo {first.word.quoted()}"
    else:
        line = cmdlet_line(first.word.text, arguments) or program_line(first.word, arguments)
    return " ".join([line, *redirections, *(["&"] if tokens[-1].source == "&" else [])])


def _without_redirections(tokens: list[Token]) -> tuple[list[Token], list[str]]:
    kept, redirections = [], []
    remaining = iter(tokens)
    for token in remaining:
        if token.kind != "redirection":
            kept.append(token)
        elif "&" in token.source:
            redirections.append("2>&1")
        elif target := next(remaining, None):
            path = "/dev/null" if target.source.lower() in ("$null", "nul") else as_path(target.word).quoted()
            redirections.append(token.source.replace("*", "&") + path)
    return kept, redirections


def _tokens_of(line: str) -> tuple[Token, ...]:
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
