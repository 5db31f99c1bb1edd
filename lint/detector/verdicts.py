"""Says of each passage whether it is dead weight, of which kind, and how surely.

A passage is *likely* when the model leans that way. It is *certain* only if every word of it is accounted for, as
general advice or as shown by the repository, and its titles add nothing.
"""

from collections.abc import Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from agentlint.lint.archive.units import Unit, units_of
from agentlint.lint.detector.advice import is_general_advice, is_only_ritual, step_scripts
from agentlint.lint.detector.context import (
    has_plain_titles,
    is_quoted_material,
    may_be_in_an_order,
    under_telling_titles,
)
from agentlint.lint.detector.descriptions import has_a_clause, is_shown_by_repository
from agentlint.lint.detector.features import Features, subject_of
from agentlint.lint.detector.model import DetectorModel, probability, shipped_model
from agentlint.lint.detector.signals import STACK_TITLES, is_under_stack_title, signals_of
from agentlint.lint.detector.stock_phrases import is_about_itself, is_persona, stock_kind
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import Certainty, GuidanceFile, Passage

Kind = Literal["advice", "persona", "ritual", "steps", "boilerplate", "tree", "dependencies", "inventory"]
PROMPT_TAGS = ("<role>", "<persona>", "<identity>", "<instructions>", "<rules>", "<guidelines>", "<principles>")
SKILL_DOUBT = 0.15
SAFETY_SCORE = -1.5
MAP_TITLES = STACK_TITLES | word_set("structure layout map directory folder organization")
QUALITY_SUBJECTS = word_set(
    "review reviews reviewing audit quality refactor refactoring clean style standard practice checklist"
)


class Verdict(NamedTuple):
    passage: Passage
    kind: Kind
    certainty: Certainty


@lru_cache(maxsize=8)
def verdicts_on(file: GuidanceFile, repository: Repository) -> list[Verdict]:
    """The dead weight in a file. This is the detector's entry point."""
    if not is_worth_scoring(file):
        return []
    model = shipped_model()
    features = Features(file, repository, model.words)
    probabilities = {}
    for passage in features.passages:
        row = features.glance(passage)
        if (odds := probability(model.glance, row)) >= model.worth_a_look:
            odds = probability(model.closer_look, row + features.closer_look(passage))
        probabilities[passage] = odds
    return Detector(file, repository, model).verdicts(probabilities)


def is_worth_scoring(file: GuidanceFile) -> bool:
    """Whether to run the model. It is wrong too often in a purposeful skill, so a skill must show a stock sentence."""
    if file.kind != "skill":
        return bool(file.passages)
    plain = (passage.text for passage in file.passages if _is_plain_prose(passage))
    return any(map(stock_kind, plain)) or any(_tagged_stock(file)) or bool(step_scripts(file))


def may_be_safety(file: GuidanceFile, passage: Passage) -> bool:
    """The safety guard, widened by the model, for when everything else is about to go."""
    return guards_against_harm(file, passage) or shipped_model().words.rarer_scores(passage.text)[1] > SAFETY_SCORE


def is_only_general(file: GuidanceFile, passage: Passage) -> bool:
    """Whether every word of it would fit any repository, so that it warns of nothing, however stern it sounds."""
    if is_about_itself(passage.text) or passage.position in _stock_in_context(file):
        return True
    return _is_plain_prose(passage) and _holds_no_fact(passage.text, stock_kind(passage.text))


class Detector:
    """Turns the model's probabilities for one file into verdicts, by rules that hold back what may matter."""

    def __init__(self, file: GuidanceFile, repository: Repository, model: DetectorModel) -> None:
        self.file, self.repository, self.model = file, repository, model
        self.scripts = step_scripts(file)

    def verdicts(self, probabilities: dict[Passage, float]) -> list[Verdict]:
        kinds: dict[Passage, Kind] = dict(_tagged_stock(self.file))
        sure = set(kinds)
        for passage, odds in probabilities.items():
            if stock := self._stock_kind(passage):
                kinds[passage] = stock
            elif odds >= self.model.likely + (SKILL_DOUBT if self.file.kind == "skill" else 0):
                kinds[passage] = self._probable_kind(passage)
            if passage in kinds and self._is_only_advice(passage, stock):
                sure.add(passage)
        for passage in self._shown(probabilities):
            kinds[passage] = self._description_kind(passage)
            sure.add(passage)
        going = {passage.position for passage in sure if not is_quoted_material(self.file, passage)}
        going -= set(under_telling_titles(self.file, going, self.repository))
        return [Verdict(one, kind, "certain" if one.position in going else "likely") for one, kind in kinds.items()]

    def _stock_kind(self, passage: Passage) -> Kind | None:
        if is_about_itself(passage.text):
            return "boilerplate"
        if not _is_plain_prose(passage):
            return None
        if passage.position in self.scripts:
            return "steps"
        kind = stock_kind(passage.text)
        return None if kind == "advice" and is_about_quality(self.file) else kind

    def _is_only_advice(self, passage: Passage, stock: Kind | None) -> bool:
        if stock == "boilerplate":
            return True
        if stock is None and (self.file.kind == "skill" or not _is_plain_prose(passage)):
            return False  # in a skill, what sounds general is too often its very subject
        return (
            (stock == "steps" or not may_be_in_an_order(self.file, passage))
            and _holds_no_fact(passage.text, stock)
            and has_plain_titles(self.file, passage, self.repository, describes=False)
        )

    def _shown(self, odds: dict[Passage, float]) -> Iterator[Passage]:
        """The trees, stacks and lists of files that the repository bears out, from their first word to their last."""
        if self.file.kind == "skill":
            return
        # In a scoped rule, a tree or a stack is more often what to build than what is there.
        bar = self.model.worth_a_look if self.file.kind == "instructions" else self.model.certain
        for description in self._descriptions(odds):
            is_likely = sum(odds.get(passage, 0) for passage in description) >= bar * len(description)
            if is_likely and not any(map(has_a_clause, description)) and all(map(self._is_shown, description)):
                yield from description

    def _descriptions(self, odds: dict[Passage, float]) -> list[Unit]:
        """The units, with all the lists of a section on the stack or the layout as one: they are its parts."""
        if max(odds.values(), default=0) < self.model.worth_a_look:
            return []
        outline = outline_of(self.file)
        joined: dict[int, Unit] = {}
        for unit in units_of(self.file, (p for p in self.file.passages if p in odds or p.list_line or p.parent)):
            first = unit[0]
            if first.kind == "paragraph" and outline.governed(first):
                continue  # a title
            titles = (owner for owner in outline.owners(first) if owner.kind == "heading" and owner.position)
            maps = [title for title in titles if not MAP_TITLES.isdisjoint(words_of(title.text))]
            is_a_part = first.kind != "code" or signals_of(first, self.repository).is_tree
            is_a_part &= first.kind not in ("paragraph", "quote") or first.text.startswith(("**", "`"))
            joined.setdefault((maps[-1] if maps and is_a_part else first).position, []).extend(unit)
        return list(joined.values())

    def _is_shown(self, passage: Passage) -> bool:
        is_in_an_order = passage.marker.isdigit() and not passage.text.startswith("[")
        return (
            not is_in_an_order
            and has_plain_titles(self.file, passage, self.repository, describes=True)
            and is_shown_by_repository(self.file, passage, self.repository)
        )

    def _description_kind(self, passage: Passage) -> Kind:
        signals = signals_of(passage, self.repository)
        if signals.is_tree:
            return "tree"
        return "dependencies" if is_under_stack_title(self.file, passage) and signals.paths_found <= 0 else "inventory"

    def _probable_kind(self, passage: Passage) -> Kind:
        owners = outline_of(self.file).owners(passage, 1)
        advice, restated = self.model.words.scores(passage.text)
        advice_title, restated_title = self.model.words.title_scores(owners[0].text if owners else "")
        if signals_of(passage, self.repository).is_tree or restated + restated_title > advice + advice_title:
            return self._description_kind(passage)
        if is_persona(passage.text):
            return "persona"
        if words_of(passage.text)[:2] in (("this", "file"), ("this", "document")):
            return "boilerplate"
        if self.model.words.rarer_scores(passage.text)[0] > 0:
            return "steps" if passage.marker.isdigit() else "ritual"
        return "advice"


def _is_plain_prose(passage: Passage) -> bool:
    return passage.kind in ("item", "paragraph") and not _quotes(passage.text)


def _quotes(text: str) -> bool:
    return "`" in text or '"' in text or "<" in text or "“" in text or "「" in text or "『" in text


def _holds_no_fact(text: str, stock: Kind | None) -> bool:
    if stock == "ritual":
        return is_only_ritual(text)
    return stock in ("persona", "steps") or is_general_advice(text)


@lru_cache(maxsize=8)
def _stock_in_context(file: GuidanceFile) -> set[int]:
    return {*step_scripts(file), *(passage.position for passage, _ in _tagged_stock(file))}


def _tagged_stock(file: GuidanceFile) -> Iterator[tuple[Passage, Kind]]:
    """Markdown takes `<role>`, the lines under it and `</role>` for one block of HTML."""
    for passage in (passage for passage in file.passages if passage.kind == "html"):
        opening, *inner = passage.text.split("\n")
        if opening.strip() in PROMPT_TAGS and inner[-1:] == [opening.strip().replace("<", "</")]:
            found = [None if _quotes(line) else stock_kind(line) for line in inner[:-1]]
            if found and found[0] and all(found) and all(map(_holds_no_fact, inner, found)):
                yield passage, found[0]


def is_about_quality(file: GuidanceFile) -> bool:
    """Whether it is a skill whose checklist is the very advice that would be dead weight elsewhere."""
    return file.kind == "skill" and not QUALITY_SUBJECTS.isdisjoint(subject_of(file))
