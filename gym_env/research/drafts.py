"""The two shapes of research task, as the keys of a task file."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from agentlint.base.words import length_of

SPARE_WORDS = 40


@dataclass(frozen=True)
class Fact:
    """Something that an answer must give. `sentence` states it, and `source` bears that out."""

    sentence: str
    source: str
    answers: tuple[str, ...] = ()  # spellings of what is asked for
    wrong: tuple[str, ...] = ()  # which an answer that hedges would give too
    copies: tuple[str, ...] = ()  # other documents that say the same

    @property
    def cited(self) -> str:
        return f"{self.sentence.rstrip('.。')} [{self.source}]."

    @property
    def documents(self) -> list[str]:
        return list(dict.fromkeys((self.source.partition("#")[0], *self.copies)))


@dataclass(frozen=True)
class Draft:
    """A task that has not been checked yet: the keys of its file, and the facts that it asks for."""

    keys: dict[str, Any]
    facts: Sequence[Fact]


def objective(question: str, facts: Sequence[Fact], *, chained: bool = False) -> Draft:
    """A task with short, exact answers. With `chained`, a fact counts only if those before it were found."""
    parts = [
        {
            "name": f"Part {number}",
            "strategy": "sequential",
            "children": [
                {"name": "Gives the answer", "says": list(fact.answers)},
                {"name": "Cites where it stands", "cites": fact.documents},
            ],
        }
        for number, fact in enumerate(facts, 1)
    ]
    found = {"name": "Finds the facts", "strategy": "sequential" if chained else "parallel", "children": parts}
    wrong = [text for fact in facts for text in fact.wrong]
    gates = [{"name": "Does not hedge", "critical": True, "avoids": wrong}] if wrong else []
    return _draft(question, facts, [*gates, found if parts[1:] else parts[0] | {"name": "Finds the fact"}], {})


def open_ended(question: str, facts: Sequence[Fact]) -> Draft:
    """A task whose answer is a report that covers the facts."""
    documents = list(dict.fromkeys(name for fact in facts for name in fact.documents))
    points = [{"name": f"Point {number}", "covers": fact.sentence} for number, fact in enumerate(facts, 1)]
    children: list[dict[str, Any]] = [
        {"name": "Cites the documents", "critical": True, "cites": documents},
        {"name": "Makes the main points", "children": points},
        {"name": "Is as good as the reference", "if_judged": True, "compare": {"reference": _reference(facts)}},
    ]
    return _draft(question, facts, children, {"pass_at": 0.7})


def _draft(question: str, facts: Sequence[Fact], children: list[dict[str, Any]], more: dict[str, Any]) -> Draft:
    # With no limit, pasting every page that a search finds would earn the reward.
    limit = round(sum(length_of(fact.sentence) for fact in facts) + SPARE_WORDS, -1)
    short = {"name": "Keeps to the length", "critical": True, "max_words": limit}
    keys = {
        "instruction": f"{question}\n\nAnswer in at most {limit} words, and cite your sources.",
        "reference": _reference(facts),
        "rubric": {"name": "The answer", "citations": True, **more, "children": [short, *children]},
    }
    return Draft(keys, facts)


def _reference(facts: Sequence[Fact]) -> str:
    return "\n\n".join(fact.cited for fact in facts)
