"""Reads lines of code, in any language, for the names and constants that they use."""

import builtins
import keyword
import math
import re
from collections.abc import Iterable

from agentlint.runs.conduct.edits import COMMENT
from agentlint.runs.conduct.parts import MAX_LINE

MAX_LINES = 400
DOCUMENTATION = re.compile(r"(?s)\"\"\".*?\"\"\"|'''.*?'''|/\*.{0,2000}?\*/")
STRING = re.compile(r"\"[^\"\n]*\"|'[^'\n]*'")
NAME = re.compile(r"(?<![\w.])[A-Za-z_]\w*")
NUMBER = re.compile(r"(?<![\w.])\d[\d_]*(?:\.\d+)?")
CALLED = re.compile(r"(?<![\w.])(\.?[A-Za-z_][\w.]*)!?\(|\b((?:os|sys|process)\.\w+)")
IMPORTED = re.compile(
    r"(?m)(?:^|;)[ \t]{0,40}(?:from (\w+)|import ([\w, ]{1,200}+)(?<! from ))|(?:require\(|from )['\"]([\w:@-]+)"
)
DEFINED = re.compile(r"\b(?:def|class|func|fn|function|const|let) +(\w+)")
JUMPS = re.compile(r"\b(?:except|catch|rescue|global|unsafe|debugger)\b")
REPORTS = re.compile(r"\b(?:raise|throw|assert)\b|Error")
KEYWORDS = frozenset({*keyword.kwlist, *"const let var function func fn new switch typeof catch self this".split()})
# These compute a value and touch nothing else. Whatever is not here may reach beyond its function.
PURE_MODULES = frozenset(
    "math re itertools functools operator collections decimal fractions statistics string typing dataclasses enum copy "
    "textwrap bisect heapq numbers unicodedata calendar json __future__ Math Number String Array Object JSON "
    "strings strconv errors".split()
)
PURE = frozenset(
    {name for kind in (builtins, math, str, list, dict, set, int, float) for name in dir(kind) if name[0] != "_"}
    - set("print open exec eval compile input exit quit breakpoint globals setattr delattr remove".split())
    - {"NotImplementedError", "SystemExit"}
    | set(
        "Decimal Fraction Counter defaultdict Error TypeError Errorf parseInt parseFloat quantize reduce trim "
        "includes slice push concat toFixed toString toLowerCase toUpperCase "
        "startsWith endsWith indexOf some every group".split()
    )
)


def bare(lines: Iterable[str]) -> str:
    """The lines without comments and documentation."""
    text = "\n".join(line[:MAX_LINE] for line, _ in zip(lines, range(MAX_LINES), strict=False))
    return COMMENT.sub("", DOCUMENTATION.sub("", text))


def names_in(code: str) -> set[str]:
    return set(NAME.findall(code)) - KEYWORDS - PURE - PURE_MODULES


def constants_in(code: str) -> set[str]:
    """But for the commonest, and an error's words."""
    code = "\n".join(line for line in code.split("\n") if not REPORTS.search(line))
    numbers = {f"{float(one.replace('_', '')):g}" for one in NUMBER.findall(STRING.sub("", code))} - {"0", "1"}
    return numbers | {one[1:-1] for one in STRING.findall(code) if re.search(r"\w\w", one) and "{" not in one}


def modules_in(code: str) -> set[str]:
    listed = (one for groups in IMPORTED.findall(code) for one in "".join(groups).split(","))
    return {one.split()[0].removeprefix("node:") for one in listed if one.strip()} - PURE_MODULES


def reach_of(code: str) -> set[str]:
    """All that the code calls, imports or catches, but for what it defines and what is known only to compute."""
    plain = STRING.sub('""', code)
    calls = {"".join(groups).lstrip(".") for groups in CALLED.findall(plain)} - KEYWORDS - set(DEFINED.findall(plain))
    impure = {
        call
        for call in calls
        if call.partition(".")[0] not in PURE_MODULES
        and (call.rpartition(".")[2] not in PURE or call.startswith("os."))
    }
    return impure | modules_in(code) | set(JUMPS.findall(plain))
