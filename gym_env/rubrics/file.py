"""Rubrics in YAML."""

from collections.abc import Iterator
from itertools import count
from pathlib import Path, PurePosixPath

from agentlint.gym_env.rubrics.checks import as_function
from agentlint.gym_env.rubrics.tree import Check, JudgeQuestion, Leaf, Length, Match, Node, ReferenceComparison, Rubric
from agentlint.gym_env.yaml_files.fields import Field, parse_yaml, read_yaml

VERSION = 1
MAX_NODES, MAX_DEPTH = 2000, 30
KINDS = ("children", "check", "judge", "compare", "says", "avoids", "covers", "cites", "max_words")
# Keys that go with some kinds only.
COMPANIONS = {"strategy": ("children",), "seconds": ("check",), "files": ("judge", "compare")}
NODE_KEYS = ("name", "critical", "if_judged", *KINDS, *COMPANIONS)
KEYS = ("citations", "pass_at", *NODE_KEYS)
CRITERIA = (
    ("Comprehensiveness: it covers all that the task asks for, correctly.", 1.0),
    ("Insight: it explains and connects, beyond listing facts.", 1.0),
    ("Instruction following: it does what was asked, and keeps to that.", 1.0),
    ("Readability: it is clear and well ordered.", 1.0),
)


def load_rubric(path: str | Path) -> Rubric:
    return _whole(read_yaml(path, "a rubric"))


def parse_rubric(text: str) -> Rubric:
    return _whole(parse_yaml(text, "rubric", "a rubric"))


def embedded_rubric(field: Field) -> Rubric:
    """One within a task's file, which has the version."""
    return _rubric(field, field.mapping(KEYS))


def _whole(field: Field) -> Rubric:
    return _rubric(field, field.versioned(VERSION, KEYS))


def _rubric(field: Field, keys: dict[str, Field]) -> Rubric:
    root = _node(field, keys, count(1), 0)
    return Rubric(root, _flag(keys, "citations"), keys["pass_at"].number(1) if "pass_at" in keys else 1.0)


def _node(field: Field, keys: dict[str, Field], counter: Iterator[int], depth: int) -> Node:
    if next(counter) > MAX_NODES or depth > MAX_DEPTH:
        raise field.error(f"a rubric has at most {MAX_NODES:,} nodes, {MAX_DEPTH} deep")
    kinds = [kind for kind in KINDS if kind in keys]
    if len(kinds) != 1:
        found = f"this has {' and '.join(kinds)}" if kinds else "this has none"
        raise field.error(f"a node has exactly one of {', '.join(KINDS)}; {found}")
    kind = kinds[0]
    for key, owners in COMPANIONS.items():
        if key in keys and kind not in owners:
            raise keys[key].error(f"{key} goes with {' or '.join(owners)}, not with {kind}")
    name = keys["name"].text() if "name" in keys else _name(kind, keys[kind])
    critical, if_judged = _flag(keys, "critical"), _flag(keys, "if_judged")
    if kind != "children":
        return Node(name, _leaf(kind, keys), critical=critical, if_judged=if_judged)
    children = []
    for item in keys[kind].items("a node"):
        children.append(child := _node(item, item.mapping(NODE_KEYS), counter, depth + 1))
        if critical and not child.critical:
            raise item.error(f"{child.name!r} must be critical, as its parent {name!r} is")
    if all(child.if_judged for child in children):
        raise field.error("every child is if_judged, so with no judge anything would pass; mark this node instead")
    sequential = "strategy" in keys and keys["strategy"].choice("parallel", "sequential") == "sequential"
    return Node(name, None, tuple(children), critical, sequential, if_judged)


def _name(kind: str, field: Field) -> str:
    if kind in ("children", "compare"):
        return "All of these" if kind == "children" else "As good as the reference"
    text = " or ".join(field.texts()).splitlines()[0]
    return text if kind in ("check", "judge") else f"{kind} {text}"


def _leaf(kind: str, keys: dict[str, Field]) -> Leaf:
    field = keys[kind]
    files = keys["files"].texts() if "files" in keys else ()
    if outside := [name for name in files if name.startswith("/") or ".." in PurePosixPath(name).parts]:
        raise keys["files"].error(f"{outside[0]} is not a path within the workspace")
    match kind:
        case "check":
            return Check(_code(field), keys["seconds"].number(3600)) if "seconds" in keys else Check(_code(field))
        case "judge":
            return JudgeQuestion(field.text(), files)
        case "compare":
            parts = field.mapping(("reference", "criteria"), ("reference",))
            criteria = _criteria(parts["criteria"]) if "criteria" in parts else CRITERIA
            return ReferenceComparison(parts["reference"].text(), criteria, files)
        case "max_words":
            return Length(int(field.number(10**6)))
    return Match(kind, field.texts())


def _code(field: Field) -> str:
    try:
        as_function(field.text())
    except SyntaxError as error:
        in_block = getattr(field.node, "style", None) == "|"
        raise field.error(f"check: {error.msg}", (error.lineno or 1) if in_block else 0) from None
    except (ValueError, RecursionError, MemoryError) as error:  # the last two are how Python refuses deep nesting
        raise field.error(f"check: Python cannot read it: {str(error) or 'it is too deep'}") from None
    return field.text()


def _criteria(field: Field) -> tuple[tuple[str, float], ...]:
    if field.is_mapping:
        return tuple((text, weight.number(1000)) for text, weight in field.mapping(None).items())
    return tuple((text, 1.0) for text in field.texts())


def _flag(keys: dict[str, Field], key: str) -> bool:
    return key in keys and keys[key].flag()
