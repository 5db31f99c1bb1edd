"""The tool calls in a script of Codex's code mode, read from its syntax tree. Nothing is run.

Only what the text fixes is followed: constants, templates, loops over lists, and the script's own functions.
"""

import contextlib
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

import orjson
import tree_sitter_javascript
from tree_sitter import Language, Node, Parser

from agentlint.runs.logs.logfile import parse_json

MAX_SCRIPT = 1_000_000
MAX_NODES = 5_000  # that are evaluated for one script
ESCAPE = re.compile(r"\\(?:u\{([0-9a-fA-F]{1,5})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|(.))", re.S)
ESCAPES = {"n": "\n", "t": "\t", "r": "\r", "\n": ""}
CONSTANTS = {"true": True, "false": False, "null": None}
TRANSPARENT = frozenset({"await_expression", "parenthesized_expression", "expression_statement"})
# What stands under these may not have run, or not once.
UNCERTAIN = frozenset(
    "if_statement ternary_expression switch_statement while_statement do_statement for_statement catch_clause".split()
)
Scope = dict[str, Any]


class ScriptCall(NamedTuple):
    tool: str
    arguments: Any


class Unknown(NamedTuple):
    """A value that the text does not fix, with the calls whose results it comes from."""

    calls: frozenset[int] = frozenset()


class Function(NamedTuple):
    """A function that the script defines, with the variables that it can see."""

    node: Node
    scope: Scope


@dataclass
class Script:
    calls: list[ScriptCall] = field(default_factory=list)
    printed: list[frozenset[int]] = field(default_factory=list)  # for each `text(...)`, the calls that it shows
    is_whole: bool = True  # false if it may have made calls that are not listed


class _TooInvolved(Exception):
    """The script is over the limits of what is evaluated."""


def read_script(source: str) -> Script:
    script = Script()
    if not re.search(r"\btools\b", source):
        return script
    root = _parser().parse(source[:MAX_SCRIPT].encode(errors="replace")).root_node
    try:
        if not root.has_error:
            _Evaluation(script).value(root, {})
    except (_TooInvolved, RecursionError):
        script.is_whole = False
    script.is_whole = script.is_whole and bool(script.calls)
    return script


@cache
def _parser() -> Parser:
    return Parser(Language(tree_sitter_javascript.language()))


class _Evaluation:
    """A partial evaluator of JavaScript. It has an `_of_` method for each kind of syntax node that it knows."""

    def __init__(self, script: Script) -> None:
        self.script = script
        self.nodes = 0
        self.is_certain = True

    def value(self, node: Node | None, scope: Scope) -> Any:
        if node is None:
            return Unknown()
        self._count()
        kind = node.type
        if kind in CONSTANTS:
            return CONSTANTS[kind]
        if kind in TRANSPARENT:
            return self.value(next(_parts(node), None), scope)
        if kind in UNCERTAIN:
            with self._uncertainly():
                return self._opaque(node, scope)
        method: Callable[[Node, Scope], Any] = getattr(self, f"_of_{kind}", self._opaque)
        return method(node, scope)

    def _count(self) -> None:
        self.nodes += 1
        if self.nodes > MAX_NODES:
            raise _TooInvolved

    def _field(self, node: Node, name: str, scope: Scope) -> Any:
        return self.value(node.child_by_field_name(name), scope)

    def _values(self, node: Node, scope: Scope) -> list[Any]:
        return [self.value(child, scope) for child in _parts(node)]

    def _opaque(self, node: Node, scope: Scope) -> Unknown:
        return self._unknown(self._values(node, scope))

    def _unknown(self, value: Any) -> Unknown:
        """What could be made from `value`."""
        self._count()
        if isinstance(value, Unknown):
            return value
        parts = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
        return Unknown(frozenset().union(*(self._unknown(part).calls for part in parts)))

    @contextlib.contextmanager
    def _uncertainly(self) -> Iterator[None]:
        was_certain, self.is_certain = self.is_certain, False
        yield
        self.is_certain = was_certain

    def _of_string(self, node: Node, scope: Scope) -> str:
        return _unescaped(_text(node)[1:-1])

    def _of_template_string(self, node: Node, scope: Scope, is_raw: bool = False) -> Any:
        parts = []
        for child in _parts(node):
            if child.type == "template_substitution":
                parts.append(self.value(next(_parts(child), None), scope))
            else:
                parts.append(_text(child) if is_raw else _unescaped(_text(child)))
        return self._joined("", parts)

    def _of_number(self, node: Node, scope: Scope) -> Any:
        number = parse_json(_text(node).replace("_", ""))
        return Unknown() if number is None else number

    def _of_identifier(self, node: Node, scope: Scope) -> Any:
        name = _text(node)
        if name == "tools":  # passed around, or asked for a tool by a computed name
            self.script.is_whole = False
        return scope.get(name, Unknown())

    _of_shorthand_property_identifier = _of_identifier

    def _of_array(self, node: Node, scope: Scope) -> Any:
        is_spread = any(child.type == "spread_element" for child in _parts(node))
        return self._opaque(node, scope) if is_spread else self._values(node, scope)

    def _of_object(self, node: Node, scope: Scope) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for child in _parts(node):
            if key := child.child_by_field_name("key"):
                members[_text(key).strip("'\"")] = self._field(child, "value", scope)
            elif child.type == "spread_element":
                spread = self.value(next(_parts(child), None), scope)
                members |= spread if isinstance(spread, dict) else {"...": spread}
            else:
                members[_text(child)] = self.value(child, scope)
        return members

    def _of_member_expression(self, node: Node, scope: Scope) -> Any:
        return self._member(self._field(node, "object", scope), _text(node.child_by_field_name("property")))

    def _of_subscript_expression(self, node: Node, scope: Scope) -> Any:
        return self._member(self._field(node, "object", scope), self._field(node, "index", scope))

    def _member(self, owner: Any, key: Any) -> Any:
        if isinstance(owner, dict) and isinstance(key, str) and key in owner:
            return owner[key]
        if isinstance(owner, list) and isinstance(key, int) and key < len(owner):
            return owner[key]
        return self._unknown(owner)

    def _of_binary_expression(self, node: Node, scope: Scope) -> Any:
        left = self._field(node, "left", scope)
        if _text(node.child_by_field_name("operator")) != "+":
            with self._uncertainly():
                return self._unknown([left, self._field(node, "right", scope)])
        sides = [left, self._field(node, "right", scope)]
        return self._joined("", sides) if any(isinstance(side, str) for side in sides) else self._unknown(sides)

    def _joined(self, separator: str, parts: list[Any]) -> Any:
        if not all(type(part) in (str, int) for part in parts):
            return self._unknown(parts)
        if sum(len(str(part)) + len(separator) for part in parts) > MAX_SCRIPT:
            raise _TooInvolved
        return separator.join(map(str, parts))

    def _of_variable_declarator(self, node: Node, scope: Scope) -> None:
        self._bind(node.child_by_field_name("name"), self._field(node, "value", scope), scope)

    def _of_assignment_expression(self, node: Node, scope: Scope) -> None:
        target, value = node.child_by_field_name("left"), self._field(node, "right", scope)
        if self.is_certain and node.type == "assignment_expression" and target and target.type == "identifier":
            scope[_text(target)] = value
        else:
            name = re.split(r"\W", _text(target))[0]
            scope[name] = self._unknown([scope.get(name), value])

    _of_augmented_assignment_expression = _of_assignment_expression

    def _bind(self, pattern: Node | None, value: Any, scope: Scope) -> None:
        if pattern is None:
            return
        if pattern.type in ("array_pattern", "formal_parameters"):
            for at, part in enumerate(_parts(pattern)):
                self._bind(part, self._member(value, at), scope)
        elif pattern.type == "object_pattern":
            for part in _parts(pattern):
                key = _text(part.child_by_field_name("key") or part)
                self._bind(part.child_by_field_name("value") or part, self._member(value, key), scope)
        else:
            scope[_text(pattern.child_by_field_name("left") or pattern)] = value

    def _of_for_in_statement(self, node: Node, scope: Scope) -> None:
        items = self._field(node, "right", scope)
        is_plain = _text(node.child_by_field_name("operator")) == "of" and not _may_leave_early(node)
        is_known = is_plain and isinstance(items, list)
        with contextlib.nullcontext() if is_known else self._uncertainly():
            for item in list(items) if is_known else [self._unknown(items)]:
                self._bind(node.child_by_field_name("left"), item, scope)
                self._field(node, "body", scope)

    def _of_arrow_function(self, node: Node, scope: Scope) -> Function:
        return Function(node, scope)

    _of_function_expression = _of_arrow_function

    def _of_function_declaration(self, node: Node, scope: Scope) -> None:
        scope[_text(node.child_by_field_name("name"))] = Function(node, scope)

    def _of_return_statement(self, node: Node, scope: Scope) -> None:
        scope["return"] = self.value(next(_parts(node), None), scope)

    def _apply(self, function: Function, arguments: list[Any]) -> Any:
        node, scope = function.node, {**function.scope, "return": None}
        self._bind(node.child_by_field_name("parameters"), arguments, scope)
        self._bind(node.child_by_field_name("parameter"), self._member(arguments, 0), scope)
        body = node.child_by_field_name("body")
        result = self.value(body, scope)
        return scope["return"] if body and body.type == "statement_block" else result

    def _of_call_expression(self, node: Node, scope: Scope) -> Any:
        callee, given = node.child_by_field_name("function"), node.child_by_field_name("arguments")
        if callee is None or given is None:
            return Unknown()
        name = _text(callee)
        if given.type == "template_string":
            return self._of_template_string(given, scope, is_raw=True) if name == "String.raw" else Unknown()
        if tool := re.fullmatch(r"""tools(?:\.(\w+)|\[["']([\w.-]+)["']\])""", name):
            return self._call_tool(tool[1] or tool[2], self._values(given, scope))
        if callee.type == "member_expression":
            owner = self._field(callee, "object", scope)
            method = _text(callee.child_by_field_name("property"))
            return self._call_method(name, owner, method, self._values(given, scope))
        function, arguments = self.value(callee, scope), self._values(given, scope)
        if name == "text":
            self.script.printed.append(self._unknown(arguments).calls)
        return self._apply(function, arguments) if isinstance(function, Function) else self._unknown(arguments)

    def _call_tool(self, tool: str, arguments: list[Any]) -> Unknown:
        if not self.is_certain:
            self.script.is_whole = False
            return Unknown()
        self.script.calls.append(ScriptCall(tool, self._plain(arguments[0]) if arguments else {}))
        return Unknown(frozenset({len(self.script.calls) - 1}))

    def _plain(self, value: Any) -> Any:
        """`value` as JSON, with null for what is not known."""
        self._count()
        if isinstance(value, dict):
            return {key: self._plain(member) for key, member in value.items()}
        if isinstance(value, list):
            return list(map(self._plain, value))
        return None if isinstance(value, Unknown | Function) else value

    def _call_method(self, name: str, owner: Any, method: str, arguments: list[Any]) -> Any:
        first = arguments[0] if arguments else None
        if name in ("Promise.all", "Promise.allSettled"):
            return first
        if name == "JSON.stringify" and isinstance(first, str):
            return orjson.dumps(first).decode()
        if isinstance(owner, list) and method == "join" and isinstance(first, str):
            return self._joined(first, owner)
        if method == "replaceAll" and list(map(type, [owner, *arguments])) == [str, str, str] and first:
            return self._joined(arguments[1], owner.split(first))
        if isinstance(owner, list) and method == "push":
            owner += arguments if self.is_certain else [self._unknown(arguments)]
            return Unknown()
        if not isinstance(first, Function):
            return self._unknown([owner, arguments])
        if isinstance(owner, list) and method in ("map", "forEach"):
            return [self._apply(first, [item, at]) for at, item in enumerate(list(owner))]
        with self._uncertainly():
            return self._unknown([owner, self._apply(first, [self._unknown(owner)])])


def _parts(node: Node) -> Iterator[Node]:
    return (child for child in node.named_children if child.type != "comment")


def _text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def _may_leave_early(loop: Node) -> bool:
    return re.search(r"\b(?:break|continue)\s*[;}\n]", _text(loop)) is not None


def _unescaped(text: str) -> str:
    if "\\" not in text:
        return text
    # JavaScript writes a character beyond 16 bits as two escapes.
    return ESCAPE.sub(_character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _character(escape: re.Match[str]) -> str:
    digits = escape[1] or escape[2] or escape[3]
    return chr(int(digits, 16)) if digits else ESCAPES.get(escape[4], escape[4])
