"""Says of each passage whether it is dead weight, of which kind, and how surely.

A passage is *certain* by one of three routes: it is all stock words, the repository bears it out, or the model is sure
and nothing in it looks like a fact. It is *likely* when the model leans that way.
"""

from functools import lru_cache
from typing import Literal, NamedTuple

from agentlint.lint.guard import guards_against_harm
from agentlint.lint.judge.facts import is_quoted_material, is_understood, may_hold_a_fact, may_hold_a_judgement
from agentlint.lint.judge.features import feature_rows
from agentlint.lint.judge.model import Model, shipped_model
from agentlint.lint.judge.signals import Signals, signals_of
from agentlint.lint.judge.stack import is_under_stack_title, only_names_dependencies
from agentlint.lint.judge.stock import PERSONA_OPENINGS, is_about_itself, is_stock_step, stock_kind
from agentlint.lint.judge.words import words_of
from agentlint.lint.outline import outline_of
from agentlint.lint.repository import Repository
from agentlint.plugin.guidance import Certainty, GuidanceFile, Passage

Kind = Literal["advice", "persona", "ritual", "steps", "boilerplate", "tree", "dependencies", "inventory"]
ADVICE_KINDS = ("advice", "persona", "ritual", "steps", "boilerplate")
MIN_STEPS = 3
TREE_ON_DISK = 0.8
TREE_COMMENT_WORDS = 8
SAFETY_SCORE = -1.5


class Verdict(NamedTuple):
    passage: Passage
    kind: Kind
    certainty: Certainty


@lru_cache(maxsize=8)
def verdicts_on(file: GuidanceFile, repository: Repository) -> list[Verdict]:
    model = shipped_model()
    rows = feature_rows(file, repository, model.words)
    return Judge(file, repository, model).verdicts({passage: model.forest.probability(row) for passage, row in rows})


def may_be_safety(file: GuidanceFile, passage: Passage) -> bool:
    """The guard, widened by the model, for when everything else is about to go."""
    return guards_against_harm(file, passage) or shipped_model().words.scores(passage.text).safety > SAFETY_SCORE


class Judge:
    def __init__(self, file: GuidanceFile, repository: Repository, model: Model) -> None:
        self.file, self.repository, self.model = file, repository, model
        self.scripts = _step_scripts(file)

    def verdicts(self, probabilities: dict[Passage, float]) -> list[Verdict]:
        found = []
        for passage, probability in probabilities.items():
            signals = signals_of(passage, self.repository)
            evident = self._evident_kind(passage, signals, probability)
            if evident or probability >= self.model.likely:
                kind = evident or self._probable_kind(passage, signals)
                is_sure = evident or (probability >= self.model.certain and self._holds_nothing(passage, signals, kind))
                is_certain = is_sure and not is_quoted_material(self.file, passage) and is_understood(self.file)
                found.append(Verdict(passage, kind, "certain" if is_certain else "likely"))
        return found

    def _evident_kind(self, passage: Passage, signals: Signals, probability: float) -> Kind | None:
        if passage.kind == "code":
            is_plain = not signals.judgements and signals.longest_comment <= TREE_COMMENT_WORDS
            return "tree" if signals.is_tree and signals.tree_found >= TREE_ON_DISK and is_plain else None
        if is_about_itself(passage.text):
            return "boilerplate"
        if only_names_dependencies(self.file, passage, self.repository):
            return "dependencies"
        if passage.kind not in ("item", "paragraph") or signals.code_spans or signals.quotations or signals.links:
            return None
        if passage.position in self.scripts:
            return "steps"
        kind = stock_kind(passage.text)
        # A skill may be about that very advice, and a step may be one link in a real procedure.
        needs_the_model = self.file.kind == "skill" or passage.marker.isdigit() or passage.parent is not None
        return None if kind != "persona" and needs_the_model and probability < self.model.likely / 2 else kind

    def _probable_kind(self, passage: Passage, signals: Signals) -> Kind:
        scores = self.model.words.scores(passage.text)
        owners = outline_of(self.file).owners(passage)[:1]
        above = self.model.words.scores(owners[0].text if owners else "")
        if signals.is_tree:
            return "tree"
        if scores.restated + above.restated_heading > scores.advice + above.advice_heading:
            return "dependencies" if is_under_stack_title(self.file, passage) else "inventory"
        if " ".join(words_of(passage.text)).startswith(PERSONA_OPENINGS):
            return "persona"
        if words_of(passage.text)[:2] in (("this", "file"), ("this", "document")):
            return "boilerplate"
        if scores.ritual > 0:
            return "steps" if passage.marker.isdigit() else "ritual"
        return "advice"

    def _holds_nothing(self, passage: Passage, signals: Signals, kind: Kind) -> bool:
        if kind in ADVICE_KINDS:
            return not may_hold_a_fact(passage, signals, self.model.words.vocabulary)
        return not may_hold_a_judgement(passage, signals)


def _step_scripts(file: GuidanceFile) -> set[int]:
    """The positions of numbered steps whose whole list would fit any task."""
    lists: dict[object, list[Passage]] = {}
    for passage in file.passages:
        if passage.kind == "item" and passage.marker:
            lists.setdefault(passage.list_line, []).append(passage)
        elif passage.is_prose and words_of(passage.text)[:1] == ("step",):
            lists.setdefault(("steps under", passage.heading), []).append(passage)
    found: set[int] = set()
    for steps in lists.values():
        texts = [step.text for step in steps]
        is_long_enough = len(steps) >= MIN_STEPS or words_of(texts[0]).count("step") >= MIN_STEPS
        is_flat = not any(outline_of(file).governed(step) for step in steps)
        if is_long_enough and is_flat and all(map(is_stock_step, texts)):
            words = {word for text in texts for word in words_of(text)}
            if not words.isdisjoint(("understand", "think", "read", "plan")):
                found.update(step.position for step in steps)
    return found
