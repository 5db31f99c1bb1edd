"""The two shapes of research task, and the templates that fill them from a passage with no model.

A template gives None where the passage does not suit it.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from random import Random
from typing import Any

from agentlint.base.text import one_line
from agentlint.base.words import STOP_WORDS, folded, length_of, says, sentences, terms
from agentlint.gym_env.research.documents import DocumentPassage
from agentlint.gym_env.research.index import PassageIndex

SPARE_WORDS = 40
GAP = "____"
RIVALS = 10
# What may be left out of a sentence, the most telling first: a number, code or a name, and then any long word.
_GAPS = (
    re.compile(r"(?<![\w.,`:/#-])\d[\d.,]*\d(?![A-Za-z\d_`:/-]|[.,]\d)|(?<=`)[A-Za-z_][\w.-]+\w(?=(?:\(\))?`)"),
    re.compile(r"(?<=[a-z,가-힣] )[A-Z][A-Za-z]{2,}(?![A-Za-z\d_'’-])|(?<= )[가-힣]{2,}(?=[을를] |에서 )"),
    re.compile(r"(?<= )[^\W\d_]{8,}(?=[ ,.])"),
)
_GUESSABLE = STOP_WORDS | {"none", "null", "true", "false"}
_DEFAULT = re.compile(r"[(,\[] ?(\w{3,}) ?= ?'?(?!None|True|False)([\w.-]{2,})'?(?=[,)\]])")
_LEANS_BACK = re.compile(r"(?:It|They|This|That|These|Those|Otherwise|However|Also|But|And|For example|See)\b")


@dataclass(frozen=True)
class Fact:
    """Something that an answer must give. `sentence` states it, and `source` bears that out."""

    sentence: str
    source: str
    answers: tuple[str, ...] = ()  # spellings of what is asked for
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
                {"name": "Gives the answer", "gives": list(fact.answers), **({"part": number} if facts[1:] else {})},
                {"name": "Cites where it stands", "cites": fact.documents},
            ],
        }
        for number, fact in enumerate(facts, 1)
    ]
    found = {"name": "Finds the facts", "strategy": "sequential" if chained else "parallel", "children": parts}
    form = "your answers, in order, with semicolons between" if facts[1:] else "your answer"
    draft = _draft(question, facts, [found if parts[1:] else parts[0] | {"name": "Finds the fact"}])
    draft.keys["instruction"] += f" Begin with a line that holds only {form}."
    draft.keys["reference"] = f"{'; '.join(fact.answers[0] for fact in facts)}\n\n{draft.keys['reference']}"
    return draft


def open_ended(question: str, facts: Sequence[Fact]) -> Draft:
    """A task whose answer is a report that covers the facts. Only a judge can score it."""
    documents = list(dict.fromkeys(name for fact in facts for name in fact.documents))
    points = [{"name": f"Point {number}", "covers": fact.sentence} for number, fact in enumerate(facts, 1)]
    children: list[dict[str, Any]] = [
        {"name": "Cites the documents", "critical": True, "cites": documents},
        {"name": "Makes the main points", "children": points},
        {"name": "Is as good as the reference", "compare": {"reference": _reference(facts)}},
    ]
    return _draft(question, facts, children, pass_at=0.7)


def _draft(question: str, facts: Sequence[Fact], children: list[dict[str, Any]], **more: float) -> Draft:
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


@dataclass(frozen=True)
class Material:
    """What a template works from: one passage, and ways to reach others."""

    passage: DocumentPassage
    index: PassageIndex
    random: Random
    another: Callable[[], DocumentPassage]  # from anywhere
    neighbour: DocumentPassage | None  # the next in the same document

    def rivals(self, clue: str) -> list[DocumentPassage]:
        """The other passages that a search for `clue` finds."""
        return [one for one in self.index.matches(clue, RIVALS) if one.source != self.passage.source]


def statements(passage: DocumentPassage) -> list[str]:
    """Its whole sentences of prose, less code, tables and markup."""
    text = re.sub(r"(?ms)^ *(```|~~~).*?(?:^ *\1|\Z)", "", passage.text)
    prose = (part for part in re.split(r"\n\s*\n", text) if not part.startswith(("    ", "\t", "|", "..", "<", ">>>")))
    found = (_without_markup(sentence) for part in prose for sentence in sentences(part))
    return list(dict.fromkeys(filter(_is_whole, found)))


def _without_markup(sentence: str) -> str:
    text = re.sub(r"\[([^\[\]]*)\]\([^()]*\)", r"\1", re.sub(r"^(?:[-*+>]|\d+\.) +", "", sentence))
    return one_line(re.sub(r":[\w:]{1,40}:(?=`)|\*\*|(?<=`)[`~]", "", text))


def _is_whole(sentence: str) -> bool:
    is_prose = sentence.endswith((".", "。")) and not sentence[0].islower() and not re.search(r"[\[\]|{}<>]", sentence)
    is_balanced = sentence.count("`") % 2 == 0 and sentence.count("(") == sentence.count(")")
    return is_prose and is_balanced and len(terms(sentence)) >= 5 and len(sentence) <= 260


def _gap(material: Material, among: list[str], shown: str) -> tuple[str, Fact] | None:
    """A sentence with a gap that no passage fills otherwise. `shown` is what else the question will say."""
    for pattern in _GAPS:
        found = [match for sentence in among for match in pattern.finditer(sentence)]
        for match in material.random.sample(found, min(len(found), 3)):
            sentence, answer = match.string, match[0]
            before, after = sentence[: match.start()], sentence[match.end() :]
            if says(f"{before} {after} {shown}", answer) or answer.lower() in _GUESSABLE:
                continue
            same = {}
            for other in (material.passage, *material.rivals(before + after)):
                for text in statements(other):
                    if text.startswith(before) and text.endswith(after):
                        same[other.path, text] = text == sentence
            if all(same.values()):
                copies = tuple(path for path, _ in same)
                return before + GAP + after, Fact(sentence, material.passage.source, (answer,), copies)
    return None


def name_of(passage: DocumentPassage) -> str:
    """What the passage describes: an entry's name less its signature, or its heading less its number."""
    if entry := re.match(r"(?:[a-z]+ )*([\w.]+)\(", passage.heading):
        return entry[1]
    return re.sub(r"^[\d.]+ +|^(?:class|exception) (?=[\w.]+$)|[`*]", "", passage.heading)


def _described(material: Material) -> tuple[str, Fact] | None:
    """The sentence that opens a passage and no other, and the name that it leaves out."""
    passage, name = material.passage, name_of(material.passage)
    found = statements(passage)
    if not found or "~" in passage.source or not 0 < len(name.split()) <= 5 or name == passage.document:
        return None
    clue, short = found[0], name.rpartition(".")[2]
    answers = (name, short) if " " not in name and re.search(r"[_\d]|\w[A-Z]|\w{9}", short) else (name,)
    if not folded(_without_markup(passage.text[:400])).startswith(folded(clue)):
        return None
    rivals = material.rivals(clue)
    if any(terms(clue) <= terms(other.text) for other in rivals):
        return None
    return clue, Fact(f"{name}: {clue}", passage.source, tuple(dict.fromkeys(answers)))


def _own_gap(material: Material) -> tuple[str, Fact] | None:
    title = material.passage.document
    found = _gap(material, [text for text in statements(material.passage) if not _LEANS_BACK.match(text)], title)
    return (f"In “{title}”: {found[0]}", found[1]) if found else None


def fill_in(material: Material) -> Draft | None:
    """Asks for the word that is missing from a sentence."""
    found = _own_gap(material)
    return objective(f"What is missing from this statement?\n\n{found[0]}", [found[1]]) if found else None


def several(material: Material) -> Draft | None:
    """Asks for the words that are missing from sentences of two or three documents."""
    found: dict[str, tuple[str, Fact]] = {}
    for passage in (material.passage, *(material.another() for _ in range(5))):
        if len(found) < 3 and (gap := _own_gap(replace(material, passage=passage))):
            found.setdefault(passage.path, gap)
    if len(found) < 2:
        return None
    listed = "\n".join(f"- {text}" for text, _ in found.values())
    facts = [fact for _, fact in found.values()]
    return objective(f"What is missing from each of these statements?\n\n{listed}", facts)


def which_entry(material: Material) -> Draft | None:
    """Asks which entry a description belongs to."""
    if not (found := _described(material)):
        return None
    return objective(f"Name the entry or section whose description begins:\n\n{found[0]}", [found[1]])


def two_steps(material: Material) -> Draft | None:
    """Asks for an entry by its description, and then for a word that is missing further on."""
    if not (first := _described(material)):
        return None
    rest = [text for text in statements(material.passage)[1:] if not any(says(text, one) for one in first[1].answers)]
    if not (second := _gap(material, rest, first[0])):
        return None
    question = (
        f"Name the entry or section whose description begins: {first[0]}\n\n"
        f"Then say what is missing from this later statement: {second[0]}"
    )
    return objective(question, [first[1], second[1]], chained=True)


def default_value(material: Material) -> Draft | None:
    """Asks for the default of a function's parameter."""
    passage, name = material.passage, name_of(material.passage)
    defaults = _DEFAULT.findall(passage.heading)
    if not defaults or "~" in passage.source or any(name_of(other) == name for other in material.rivals(name)):
        return None
    parameter, value = material.random.choice(defaults)
    question = f"In “{passage.document}”, what is the default of the parameter {parameter} of {name}?"
    return objective(question, [Fact(f"The default of {parameter} in {name} is {value}.", passage.source, (value,))])


def _points(passage: DocumentPassage, count: int) -> list[Fact]:
    """The opening, and the sentences that have most in common with the rest."""
    found = statements(passage)
    if len(found) < 2 * count or "~" in passage.source or length_of(name_of(passage)) not in range(1, 11):
        return []
    words = {text: terms(text) for text in found}
    central = sorted(
        (text for text in found[1:] if not _LEANS_BACK.match(text)),
        key=lambda text: -sum(len(words[text] & other) for other in words.values()) / len(words[text]),
    )
    return [Fact(text, passage.source) for text in found if text in (found[0], *central[: count - 1])]


def explain(material: Material) -> Draft | None:
    """Asks for a report on one section."""
    passage, facts = material.passage, _points(material.passage, 4)
    return open_ended(f"Explain what “{passage.document}” says on {name_of(passage)}.", facts) if facts[2:] else None


def contrast(material: Material) -> Draft | None:
    """Asks for a comparison of two neighbouring sections."""
    one, other = material.passage, material.neighbour
    if not other or name_of(one) == name_of(other) or ("(" in one.heading) != ("(" in other.heading):
        return None
    if not (terms(name_of(one)) & terms(name_of(other))) - terms(one.document):
        return None
    ours, theirs = _points(one, 2), _points(other, 2)
    question = f"Compare {name_of(one)} with {name_of(other)}, as “{one.document}” describes them."
    return open_ended(question, ours + theirs) if ours and theirs else None


Template = Callable[[Material], Draft | None]
OBJECTIVE: dict[str, Template] = {
    "fill-in": fill_in,
    "several": several,
    "which-entry": which_entry,
    "two-steps": two_steps,
    "default-value": default_value,
}
OPEN_ENDED: dict[str, Template] = {"explain": explain, "contrast": contrast}
