"""A command line as the simple commands that it runs, in order."""

import re
from dataclasses import dataclass, field
from functools import cache, lru_cache

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from agentlint.runs.commands.dialects import script_in

MAX_LINE = 6000
NEWLINE = "\n"
MAX_DEPTH = 200
OPERATORS = {"&&": "&&", "||": "||", "|": "|", "|&": "|", "&": "&"}
SEQUENCES = frozenset({"program", "list", "pipeline", "redirected_statement", "heredoc_redirect", "compound_statement"})
# They change how long a command may take or how it prints, not what it does.
WRAPPERS = frozenset({"time", "timeout", "gtimeout", "env", "nice", "nohup", "exec"})
ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")


@dataclass(slots=True)
class Command:
    """One simple command of a line. `(` and `)` stand for the edges of a subshell."""

    words: tuple[str, ...]
    variables: tuple[str, ...] = ()
    then: str = ";"  # the operator that follows
    writes: list[str] = field(default_factory=list)
    appends: bool = False  # it keeps what those files held
    conditional: bool = False  # in a loop, a branch or a negation, so the line's status says nothing of it


@lru_cache(maxsize=4096)
def parse(line: str) -> tuple[Command, ...]:
    """Words lose their quotes, and expansions stay as written. Callers share the result, and must not change it."""
    commands: list[Command] = []
    if len(line) > MAX_LINE:
        # The parser is quadratic on some input. The middle of so long a line is a here-document or quoted code.
        start, end = line[: MAX_LINE // 2], line[-MAX_LINE // 2 :]
        line = f"{start.rpartition(NEWLINE)[0] or start}\n{end.partition(NEWLINE)[2] or end}"
    root = _parser().parse(line.encode(errors="replace")).root_node
    _collect(root, commands, root.has_error, 0)
    return tuple(commands)


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_bash.language()))


def _collect(node: Node, commands: list[Command], conditional: bool, depth: int) -> None:
    # The grammar nests lists and pipelines differently from the shell, so only the order of its leaves is relied on.
    kind = node.type
    if kind == "command":
        _add(node, commands, conditional, depth)
    elif kind in ("declaration_command", "variable_assignment"):
        words = tuple(map(_word, node.children)) if kind == "declaration_command" else ("local", _word(node))
        commands.append(Command(words, conditional=conditional))
    elif kind in OPERATORS and commands:
        commands[-1].then = OPERATORS[kind]
    elif kind == "file_redirect" and commands:
        # The grammar takes the arguments that follow a redirection for more destinations.
        words = tuple(map(_word, node.children_by_field_name("destination")))
        if any(child.type in (">", ">>", "&>", "&>>", ">|") for child in node.children):
            commands[-1].writes += words[:1]
            commands[-1].appends |= any(child.type.endswith(">>") for child in node.children)
        commands[-1].words += words[1:]
    elif kind in ("(", ")") and not conditional:
        commands.append(Command((kind,), then="&&" if kind == "(" else ";"))
        if kind == ")" and len(commands) > 1 and commands[-2].then == ";":
            commands[-2].then = "&&"
    elif kind != "heredoc_body" and depth < MAX_DEPTH:
        for child in node.children:
            _collect(child, commands, conditional or (kind not in SEQUENCES and kind != "subshell"), depth + 1)


def _add(node: Node, commands: list[Command], conditional: bool, depth: int) -> None:
    words = [_word(child) for child in node.named_children if not child.type.endswith("_redirect")]
    variables = []
    while words and (ASSIGNMENT.match(words[0]) or (words[0] in WRAPPERS and len(words) > 1)):
        word = words.pop(0)
        if word not in WRAPPERS:
            variables.append(word)
        elif word.endswith("timeout"):
            words.pop(0)
    if (script := script_in(words)) is not None:
        _collect(_parser().parse(script.encode()).root_node, commands, conditional, depth + MAX_DEPTH // 4)
    elif words:
        commands.append(Command(tuple(words), tuple(variables), conditional=conditional))


def _word(node: Node) -> str:
    text = (node.text or b"").decode(errors="replace")
    if node.type == "raw_string":
        return text[1:-1]
    if node.type == "string":
        return re.sub(r'\\(["\\])', r"\1", text[1:-1])
    if node.type in ("concatenation", "command_name", "variable_assignment"):
        return "".join(map(_word, node.children))
    return text
