"""Reads a rubric from YAML. Every value is parsed as text, and the models say which are flags and numbers."""
# ruff: noqa: RUF012 (pydantic copies a default for each instance)

from collections.abc import Iterator
from contextlib import suppress
from itertools import count
from pathlib import PurePosixPath
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from agentlint.gym_env.rubrics.checks import as_function
from agentlint.gym_env.rubrics.tree import (
    Check,
    JudgeQuestion,
    Leaf,
    Length,
    Match,
    Node,
    ReferenceComparison,
    Rubric,
    ShortAnswer,
)
from agentlint.gym_env.yaml_files.parsing import parse_as_text
from agentlint.gym_env.yaml_files.validation import (
    ONE_OR_LIST,
    Mistake,
    Text,
    YamlModel,
    blaming,
    check_version,
    one_of,
    under,
    validate,
)

VERSIONS = ("2", "1")  # 2 added `gives`
MAX_NODES, MAX_DEPTH = 2000, 30
KINDS = ("children", "check", "judge", "compare", "gives", "says", "avoids", "covers", "cites", "max_words")
# Keys that go with some kinds only.
COMPANIONS = {"strategy": ("children",), "seconds": ("check",), "part": ("gives",), "files": ("judge", "compare")}
CRITERIA = [
    "Comprehensiveness: it covers all that the task asks for, correctly.",
    "Insight: it explains and connects, beyond listing facts.",
    "Instruction following: it does what was asked, and keeps to that.",
    "Readability: it is clear and well ordered.",
]


def _as_number(given: Any) -> Any:
    """Python reads more spellings of a number than pydantic does."""
    with suppress(TypeError, ValueError):
        return float(given)
    return given


def _python(code: str) -> str:
    try:
        as_function(code)
    except SyntaxError as error:
        raise Mistake(error.msg, line=error.lineno or 1) from None
    except (ValueError, RecursionError, MemoryError) as error:  # the last two are how Python refuses deep nesting
        raise Mistake(f"Python cannot read it: {str(error) or 'it is too deep'}") from None
    return code


_Positive = Annotated[float, Field(gt=0), BeforeValidator(_as_number)]
_Texts = Annotated[list[Text], Field(min_length=1), ONE_OR_LIST]


class _CompareKeys(YamlModel):
    """What a node has under `compare`. `criteria` may give weights."""

    reference: Text
    criteria: dict[Text, Annotated[_Positive, Field(le=1000)]] | _Texts = CRITERIA

    def weighted(self) -> tuple[tuple[str, float], ...]:
        if isinstance(self.criteria, dict):
            return tuple(self.criteria.items())
        return tuple((text, 1.0) for text in self.criteria)


class _NodeKeys(YamlModel):
    name: Text = ""
    critical: bool = False
    if_judged: bool = False
    # They are validated one by one, so that aliases cannot multiply the work past `MAX_NODES`.
    children: Annotated[list[Any], Field(min_length=1)] = []
    check: Annotated[Text, AfterValidator(_python)] = ""
    judge: Text = ""
    compare: _CompareKeys | None = None
    gives: _Texts = []
    part: Annotated[_Positive, Field(ge=1, le=100)] = 0
    says: _Texts = []
    avoids: _Texts = []
    covers: _Texts = []
    cites: _Texts = []
    max_words: Annotated[_Positive, Field(le=10**6)] = 0
    strategy: Annotated[str, AfterValidator(str.lower), one_of("parallel", "sequential")] = "parallel"
    seconds: Annotated[_Positive, Field(le=3600)] = Check.seconds
    files: _Texts = []

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        kinds = [kind for kind in KINDS if kind in self.model_fields_set]
        if len(kinds) != 1:
            raise Mistake(f"a node has exactly one of {', '.join(KINDS)}; this has {' and '.join(kinds) or 'none'}")
        for key, owners in COMPANIONS.items():
            if key in self.model_fields_set and self.kind not in owners:
                raise Mistake(f"goes with {' or '.join(owners)}, not with {self.kind}", (key,))
        if outside := [name for name in self.files if name.startswith("/") or ".." in PurePosixPath(name).parts]:
            raise Mistake(f"{outside[0]} is not a path within the workspace", ("files",))
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in KINDS if kind in self.model_fields_set)

    def leaf(self) -> Leaf:
        if self.check:
            return Check(self.check, self.seconds)
        if self.judge:
            return JudgeQuestion(self.judge, tuple(self.files))
        if self.compare:
            return ReferenceComparison(self.compare.reference, self.compare.weighted(), tuple(self.files))
        if self.gives:
            return ShortAnswer(tuple(self.gives), int(self.part))
        if self.max_words:
            return Length(int(self.max_words))
        return Match(self.kind, tuple(getattr(self, self.kind)))


class _RootKeys(_NodeKeys):
    """The top node, which also has the keys of the whole rubric."""

    citations: bool = False
    pass_at: Annotated[_Positive, Field(le=1)] = 1.0


def read_rubric(document: Any) -> Rubric:
    """The rubric in a mapping from `parse_as_text`. It has no version: that belongs to the file around it."""
    keys = validate(_RootKeys, document)
    return Rubric(_node(keys, document, count(1), 0), keys.citations, keys.pass_at)


def read_rubric_file(source: str | bytes, name: object) -> Rubric:
    """The rubric in the source of a file. `name` is for errors."""
    document = parse_as_text(source, name)
    with blaming(source, name):
        check_version(document, *VERSIONS)
        if isinstance(document, dict):
            del document["version"]
        return read_rubric(document)


def _node(keys: _NodeKeys, written: dict[str, Any], counter: Iterator[int], depth: int) -> Node:
    if next(counter) > MAX_NODES or depth > MAX_DEPTH:
        raise Mistake(f"a rubric has at most {MAX_NODES:,} nodes, {MAX_DEPTH} deep")
    name = keys.name or _default_name(keys.kind, written[keys.kind])
    if not keys.children:
        return Node(name, keys.leaf(), critical=keys.critical, if_judged=keys.if_judged)
    children = []
    for index, item in enumerate(keys.children):
        with under("children", index):
            children.append(child := _node(validate(_NodeKeys, item), item, counter, depth + 1))
            if keys.critical and not child.critical:
                raise Mistake(f"{child.name!r} must be critical, as its parent {name!r} is")
    if all(child.if_judged for child in children):
        raise Mistake("every child is if_judged, so with no judge anything would pass; mark this node instead")
    return Node(name, None, tuple(children), keys.critical, keys.strategy == "sequential", keys.if_judged)


def _default_name(kind: str, written: Any) -> str:
    if kind in ("children", "compare"):
        return "All of these" if kind == "children" else "As good as the reference"
    text = (" or ".join(written) if isinstance(written, list) else written).splitlines()[0]
    return text if kind in ("check", "judge") else f"{kind} {text}"
