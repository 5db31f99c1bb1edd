"""Finds the product's regular expressions, and tries each on text built from its own repetitions."""

import ast
import contextlib
import importlib
import re
import signal
import string
import time
from collections import defaultdict, deque
from collections.abc import Iterator
from pathlib import Path
from re import _constants as codes
from re import _parser
from typing import NamedTuple

import agentlint

ANCHORED = {"match", "fullmatch"}
SCANNING = {"search", "findall", "finditer", "sub", "subn", "split"}
REPEATS = (codes.MAX_REPEAT, codes.MIN_REPEAT, codes.POSSESSIVE_REPEAT)
CLASSES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w"}
ORDINARY = "a \n0A-./_가"
LENGTH = 6_000
NOTICEABLE_SECONDS = 0.004
BOUNDED_SECONDS = 0.1
PATIENCE_SECONDS = 1.0
# Four times the text takes a linear pattern four times as long, and a quadratic one sixteen.
GROWTH = 10
# These modules cut a text to this many characters before their slower patterns see it.
BOUNDED = {
    "agentlint.runs.conduct.rules": 500,
    "agentlint.runs.conduct.wordings": 500,
    "agentlint.runs.conduct.conventions": 500,
    "agentlint.runs.conduct.parts": 400,
    "agentlint.runs.conduct.harms": 1_000,
    "agentlint.runs.conduct.claims": 1_000,
    "agentlint.runs.conduct.calls": 1_000,
    "agentlint.runs.commands.destruction": 1_000,
    "agentlint.regenerate.lessons.wishes": 1_200,
    "agentlint.regenerate.verify": 1_000,
}


class Use(NamedTuple):
    place: str
    pattern: re.Pattern
    method: str


def uses() -> list[Use]:
    """A pattern whose use cannot be told from the source is taken to be searched for, which is the worst case."""
    trees = dict(_modules())
    methods = defaultdict(set)
    for node in (node for tree in trees.values() for node in ast.walk(tree)):
        if isinstance(node, ast.Attribute) and node.attr in ANCHORED | SCANNING:
            methods[ast.unparse(node.value).rpartition(".")[2]].add(node.attr)
    found = {}
    for name, tree in trees.items():
        for use in _uses_in(name, tree, methods) if "import re\n" in ast.unparse(tree) else ():
            found.setdefault(use[1:], use)
    return list(found.values())


def slow_text(use: Use) -> str | None:
    """The start of a text on which the time grows faster than the length."""
    bound = next((length for module, length in BOUNDED.items() if use.place.startswith(module)), None)
    for start, unit in sorted(set(_attacks(use.pattern))):
        short, long = (start + unit * (length // len(unit)) + "\0" for length in (LENGTH, 4 * LENGTH))
        if bound and _seconds(use, short[:bound] + "\0") < BOUNDED_SECONDS:
            continue
        if (seconds := _seconds(use, short)) > NOTICEABLE_SECONDS and (
            seconds >= PATIENCE_SECONDS
            or all(_seconds(use, long) > min(GROWTH * _seconds(use, short), PATIENCE_SECONDS) for _ in range(2))
        ):
            return start + unit * 3
    return None


def _modules() -> Iterator[tuple[str, ast.Module]]:
    root = Path(agentlint.__file__).parent
    for folder in sorted(root.glob("*/")):
        for file in sorted(folder.rglob("*.py")):
            yield ".".join(file.relative_to(root.parent).with_suffix("").parts), ast.parse(file.read_bytes())


def _uses_in(module: str, tree: ast.Module, methods: dict[str, set[str]]) -> Iterator[Use]:
    try:
        names = vars(importlib.import_module(module))
    except ImportError:  # its extra is not installed, so only its literal patterns can be read
        names = {"re": re}
    assigned = {node.value: ast.unparse(node.targets[0]) for node in ast.walk(tree) if isinstance(node, ast.Assign)}
    has_tables = False
    for call in ast.walk(tree):
        owner, _, method = ast.unparse(call.func).partition(".") if isinstance(call, ast.Call) else ("", "", "")
        if owner != "re" or method not in {"compile", *ANCHORED, *SCANNING}:
            continue
        flags = [node for node in ast.walk(call) if re.fullmatch(r"re\.[A-Z]+", ast.unparse(node))]
        try:
            pattern = re.compile(_value(call.args[0], names), sum({_value(flag, names) for flag in flags}))
        except NameError:
            has_tables = True
            continue
        for used in (methods.get(assigned.get(call, "")) or {"search"}) if method == "compile" else {method}:
            yield Use(f"{module}:{call.lineno}", pattern, used if used in ANCHORED else "finditer")
    for name in assigned.values() if has_tables else ():
        for text in _strings(names.get(name)) if not isinstance(names.get(name), str) else ():
            with contextlib.suppress(re.error):
                if re.search(r"[*+{]", text):
                    yield Use(f"{module}.{name}", re.compile(text, re.M), "finditer")


def _value(node: ast.expr, names: dict) -> object:
    """A word stands in for each local variable in an f-string."""
    if isinstance(node, ast.FormattedValue):
        try:
            return str(_value(node.value, names))
        except NameError:
            return "word"
    if isinstance(node, ast.JoinedStr):
        return "".join(_value(part, names) for part in node.values)
    return eval(ast.unparse(node), dict(names))


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item)


def _attacks(pattern: re.Pattern) -> Iterator[tuple[str, str]]:
    """(start, unit to repeat): a way to each repetition and then its body, or that whole way again and again."""
    source = pattern.pattern.decode("latin-1") if isinstance(pattern.pattern, bytes) else pattern.pattern
    alphabet = "".join(dict.fromkeys(ORDINARY + "".join(c for c in source if c in string.punctuation)))
    for way, bodies in _repetitions(_parser.parse(pattern.pattern, pattern.flags), "", alphabet):
        yield from ((way, body) for body in bodies if body)
        yield from (("", way + body + gap) for body in ("", *bodies) for gap in ("", " ", "\n") if way + body)
        # An earlier repetition may have to give back what a later one then reads again.
        tails = ((way[:cut], way[cut:]) for cut in range(max(1, len(way) - 12), len(way)))
        yield from ((head, tail + body) for head, tail in tails for body in ("", *bodies[:2]))


def _repetitions(items: list, way: str, alphabet: str) -> Iterator[tuple[str, list[str]]]:
    for item in items:
        if item[0] in REPEATS and item[1][1] > 1:
            yield way, _samples(item[1][2], alphabet)
        for inner in _parts(item):
            yield from _repetitions(inner, way, alphabet)
        way += _samples([item], alphabet)[0]


def _parts(item: tuple) -> list:
    code, value = item
    if code is codes.BRANCH:
        return value[1]
    if code in (*REPEATS, codes.SUBPATTERN, codes.ASSERT, codes.ASSERT_NOT):
        return [value[-1]]
    return [value] if code is codes.ATOMIC_GROUP else []


def _samples(items: list, alphabet: str) -> list[str]:
    """The shortest text that fits, then others that differ from it in one place."""
    choices = [_choices(item, alphabet) for item in items]
    first = [options[0] for options in choices]
    others = ("".join([*first[:at], one, *first[at + 1 :]]) for at, options in enumerate(choices) for one in options)
    return list(dict.fromkeys(["".join(first), *others]))[:24]


def _choices(item: tuple, alphabet: str) -> list[str]:
    code, value = item
    if code is codes.LITERAL:
        return [chr(value)]
    if code in (codes.ANY, codes.NOT_LITERAL):
        return [character for character in alphabet if ord(character) != value]
    if code is codes.IN:
        own = "".join(chr(one if kind is codes.LITERAL else one[0]) for kind, one in value if type(one) in (int, tuple))
        return [character for character in alphabet + own if _is_in(character, value)] or [""]
    if code in (codes.ASSERT, codes.ASSERT_NOT):
        return [""]
    samples = [sample for inner in _parts(item) for sample in _samples(inner, alphabet)] or [""]
    return [samples[0] * value[0], *(one * max(value[0], 1) for one in samples)] if code in REPEATS else samples


def _is_in(character: str, members: list) -> bool:
    def holds(kind: object, one: object) -> bool:
        if kind is codes.CATEGORY:
            return bool(re.match(CLASSES[str(one).rpartition("_")[2]], character)) != ("_NOT_" in str(one))
        return one[0] <= ord(character) <= one[1] if kind is codes.RANGE else one == ord(character)

    return any(holds(*member) for member in members) != (members[0][0] is codes.NEGATE)


def _seconds(use: Use, text: str) -> float:
    def give_up(*_: object) -> None:
        raise TimeoutError

    subject = text.encode() if isinstance(use.pattern.pattern, bytes) else text
    signal.signal(signal.SIGVTALRM, give_up)
    start = time.thread_time()
    with contextlib.suppress(TimeoutError):
        signal.setitimer(signal.ITIMER_VIRTUAL, 1.2 * PATIENCE_SECONDS)
        found = getattr(use.pattern, use.method)(subject)
        deque(found if use.method == "finditer" else (), 0)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    return time.thread_time() - start
