"""Says of each passage whether it is dead weight, of which kind, and how surely.

A passage is *certain* by one of three routes: it is all stock words, the repository bears it out, or the model is sure
and nothing in it looks like a fact. It is *likely* when the model leans that way.
"""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Literal, NamedTuple

from agentlint.lint.detector.facts import (
    is_about_quality,
    is_quoted_material,
    is_understood,
    may_hold_a_fact,
    may_hold_a_judgement,
    takes_meaning_from_context,
)
from agentlint.lint.detector.features import Features
from agentlint.lint.detector.model import DetectorModel, probability, shipped_model
from agentlint.lint.detector.signals import (
    is_under_stack_title,
    named_dependencies,
    only_names_dependencies,
    signals_of,
)
from agentlint.lint.detector.stock_phrases import is_about_itself, is_persona, is_stock_step, stock_kind
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.lint.prose.words import words_of
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import Certainty, GuidanceFile, Passage

Kind = Literal["advice", "persona", "ritual", "steps", "boilerplate", "tree", "dependencies", "inventory"]
ADVICE_KINDS = ("advice", "persona", "ritual", "steps", "boilerplate")
QUOTING_MARKS = frozenset('`"“「『<')
PROMPT_TAGS = ("<role>", "<persona>", "<identity>", "<instructions>", "<rules>", "<guidelines>", "<principles>")
MIN_STEPS = 3
ON_DISK = 0.8
ADVICE_ALLOWANCE = 0.14  # advice must pass stricter tests of its words instead
SKILL_DOUBT = 0.15
EXTRA_DOUBT = 0.08  # for a description that the repository cannot bear out
TREE_COMMENT_WORDS = 8
SAFETY_SCORE = -1.5


class Verdict(NamedTuple):
    """The detector's finding that a passage is dead weight."""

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
    plain = (p.text for p in file.passages if p.kind in ("item", "paragraph") and QUOTING_MARKS.isdisjoint(p.text))
    return any(map(stock_kind, plain)) or any(_tagged_stock(file)) or bool(_step_scripts(file))


def may_be_safety(file: GuidanceFile, passage: Passage) -> bool:
    """The safety guard, widened by the model, for when everything else is about to go."""
    return guards_against_harm(file, passage) or shipped_model().words.rarer_scores(passage.text)[1] > SAFETY_SCORE


class Detector:
    """Turns the model's probabilities for one file into verdicts, by rules that hold back what may matter."""

    def __init__(self, file: GuidanceFile, repository: Repository, model: DetectorModel) -> None:
        self.file, self.repository, self.model = file, repository, model
        self.scripts = _step_scripts(file)

    def verdicts(self, probabilities: dict[Passage, float]) -> list[Verdict]:
        kinds: dict[Passage, Kind] = {}
        sure: set[Passage] = set()
        for passage, odds in probabilities.items():
            if evident := self._evident_kind(passage, odds):
                kinds[passage] = evident
                sure.add(passage)
            elif odds >= self.model.likely + (SKILL_DOUBT if self.file.kind == "skill" else 0):
                kinds[passage] = self._probable_kind(passage)
        for passage, kind in _tagged_stock(self.file):
            kinds[passage] = kind
            sure.add(passage)
        for group in self._lists(probabilities):
            sure.update(self._sure_within(group, kinds, probabilities))
        if sure and not is_understood(self.file):
            sure.clear()
        return [
            Verdict(passage, kind, self._certainty(passage, kind, passage in sure)) for passage, kind in kinds.items()
        ]

    def _certainty(self, passage: Passage, kind: Kind, is_sure: bool) -> Certainty:
        if not is_sure or is_quoted_material(self.file, passage):
            return "likely"
        return "likely" if kind in ADVICE_KINDS and takes_meaning_from_context(self.file, passage) else "certain"

    def _lists(self, passages: Iterable[Passage]) -> Iterable[list[Passage]]:
        """Each outermost list with all that is nested in it, and every other passage alone."""
        groups: dict[int, list[Passage]] = {}
        for passage in passages:
            top = passage
            while top.parent is not None:
                top = self.file.passages[top.parent]
            groups.setdefault(top.list_line or top.line, []).append(passage)
        return groups.values()

    def _sure_within(
        self, group: list[Passage], kinds: dict[Passage, Kind], odds: dict[Passage, float]
    ) -> list[Passage]:
        """Half a list would mislead, so steps and descriptions go whole; only an entry with a judgement may stay."""
        bar, bar_for_advice = self.model.certain, self.model.certain - ADVICE_ALLOWANCE
        if self.file.kind == "skill" or not any(odds[passage] >= bar_for_advice for passage in group):
            return []  # in a skill, what sounds general is too often its very subject
        advice = [passage for passage in group if kinds.get(passage) in ADVICE_KINDS]
        if len(advice) * 2 >= len(group):
            vocabulary = self.model.words.vocabulary
            likeliest = (passage for passage in advice if odds[passage] >= bar_for_advice)
            plain = [p for p in likeliest if not may_hold_a_fact(p, signals_of(p, self.repository), vocabulary)]
            return plain if len(plain) == len(group) or not group[0].marker.isdigit() else []
        plain = [p for p in group if not may_hold_a_judgement(self.file, p, signals_of(p, self.repository))]
        plain = [passage for passage in plain if not guards_against_harm(self.file, passage)]
        if len(plain) * 3 < len(group) * 2 or not all(passage in kinds for passage in plain):
            return []
        outermost = [passage for passage in group if passage.parent is None]
        if sum(map(self._is_in_repository, outermost)) * 2 < len(outermost):
            if self.file.kind != "instructions" or len(plain) < len(group):
                return []
            bar += EXTRA_DOUBT
        return plain if sum(map(odds.__getitem__, plain)) / len(plain) >= bar else []

    def _is_in_repository(self, passage: Passage) -> bool:
        signals = signals_of(passage, self.repository)
        is_on_disk = signals.label == 3 or signals.paths_found >= ON_DISK or signals.tree_found >= ON_DISK
        return is_on_disk or signals.anchor_links > 0 or bool(named_dependencies(self.file, passage, self.repository))

    def _evident_kind(self, passage: Passage, odds: float) -> Kind | None:
        if is_about_itself(passage.text):
            return "boilerplate"
        # In a skill or a scoped rule, a tree or a stack is more often what to build than what is there.
        if self.file.kind == "instructions" and odds >= self.model.worth_a_look and (kind := self._shown(passage)):
            return kind
        if passage.kind not in ("item", "paragraph") or not QUOTING_MARKS.isdisjoint(passage.text):
            return None
        if passage.position in self.scripts:
            return "steps"
        kind = stock_kind(passage.text)
        return None if kind == "advice" and is_about_quality(self.file) else kind

    def _shown(self, passage: Passage) -> Kind | None:
        """A tree that is on the disk, or a list that is in the manifest."""
        signals = signals_of(passage, self.repository)
        is_tree = signals.is_tree and signals.tree_found >= ON_DISK and signals.longest_comment <= TREE_COMMENT_WORDS
        is_shown = is_tree or only_names_dependencies(self.file, passage, self.repository)
        if not is_shown or may_hold_a_judgement(self.file, passage, signals):
            return None
        return "tree" if is_tree else "dependencies"

    def _probable_kind(self, passage: Passage) -> Kind:
        signals, owners = signals_of(passage, self.repository), outline_of(self.file).owners(passage, 1)
        advice, restated = self.model.words.scores(passage.text)
        advice_title, restated_title = self.model.words.title_scores(owners[0].text if owners else "")
        if signals.is_tree:
            return "tree"
        if restated + restated_title > advice + advice_title:
            is_stack = is_under_stack_title(self.file, passage) and signals.paths_found <= 0
            return "dependencies" if is_stack else "inventory"
        if is_persona(passage.text):
            return "persona"
        if words_of(passage.text)[:2] in (("this", "file"), ("this", "document")):
            return "boilerplate"
        if self.model.words.rarer_scores(passage.text)[0] > 0:
            return "steps" if passage.marker.isdigit() else "ritual"
        return "advice"


def _tagged_stock(file: GuidanceFile) -> Iterator[tuple[Passage, Kind]]:
    """Markdown takes `<role>`, the lines under it and `</role>` for one block of HTML."""
    for passage in (passage for passage in file.passages if passage.kind == "html"):
        opening, *inner = passage.text.split("\n")
        if opening.strip() in PROMPT_TAGS and inner[-1:] == [opening.strip().replace("<", "</")]:
            found = [stock_kind(line) if QUOTING_MARKS.isdisjoint(line) else None for line in inner[:-1]]
            if found and found[0] and all(found):
                yield passage, found[0]


def _step_scripts(file: GuidanceFile) -> set[int]:
    """The positions of numbered steps whose whole list would fit any task."""
    lists: dict[object, list[Passage]] = {}
    for passage in file.passages:
        if passage.kind == "item" and passage.marker:
            lists.setdefault(passage.list_line, []).append(passage)
        elif passage.is_prose and passage.text.lstrip("*").startswith(("Step", "STEP", "단계", "ステップ", "步骤")):
            lists.setdefault(("steps under", passage.heading), []).append(passage)
    found: set[int] = set()
    for steps in lists.values():
        texts = [step.text for step in steps]
        is_long_enough = len(steps) >= MIN_STEPS or words_of(texts[0]).count("step") >= MIN_STEPS
        must_stay = (outline_of(file).governed(step) or guards_against_harm(file, step) for step in steps)
        if is_long_enough and all(map(is_stock_step, texts)) and not any(must_stay):
            words = {word for text in texts for word in words_of(text)}
            if not words.isdisjoint(("understand", "think", "read", "plan")):
                found.update(step.position for step in steps)
    return found
