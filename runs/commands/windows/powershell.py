"""A PowerShell line as a POSIX line that runs the same programs, in the same folders, under the same conditions."""

import re
from collections.abc import Iterator, Sequence

from agentlint.runs.commands.windows.cmdlets import cmdlet_line
from agentlint.runs.commands.windows.tokens import Token, tokens_of
from agentlint.runs.commands.windows.words import Word, as_argument, as_path, program_line

Tokens = Sequence[Token]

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


def looks_like_powershell(line: str) -> bool:
    """Whether a line has PowerShell's syntax, for a log that does not say which shell ran it."""
    return bool(TELLTALES.search(line) and "<<" not in line and TELLTALES.search(QUOTED.sub("''", line)))


def from_powershell(line: str) -> str:
    return _script(tokens_of(line[:MAX_LINE]))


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
    tokens = tokens_of(source)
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
