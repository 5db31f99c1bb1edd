"""Says of each passage whether it is dead weight, of which kind, and how surely.

A passage is *certain* by one of three routes: it is all stock words, the repository bears it out, or the model is sure
and nothing in it looks like a fact. It is *likely* when the model leans that way.
"""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import chain, filterfalse
from typing import Literal, NamedTuple

from agentlint.lint.detector.features import Features, subject_of
from agentlint.lint.detector.model import DetectorModel, Vocabulary, probability, shipped_model
from agentlint.lint.detector.signals import (
    Signals,
    is_under_stack_title,
    named_dependencies,
    only_names_dependencies,
    signals_of,
    tree_entries,
)
from agentlint.lint.detector.stock_phrases import is_about_itself, is_persona, is_stock_step, stock_kind
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.lint.prose.words import is_east_asian, word_set, words_of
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
# General advice asks for a virtue. An instruction that names none ("use single quotes") picks one of several ways.
VIRTUES = word_set("""
    clean cleanly clear clearly clarity readable readability maintainable maintainability meaningful descriptive
    descriptively proper properly appropriate appropriately gracefully graceful practice robust quality efficient
    efficiently effective effectively scalable reusable modular dry kiss yagni simple simplicity idiomatic sensible
    explanatory documenting understandable focused responsibility helpful informative useful correct correctly good
    well best consistent consistently consistency comprehensive thorough thoroughly carefully careful relevant
    necessary needed possible reasonable logical logically concern testable intuitive intuitively actionable accurate
    accurately constructive potential understand consider think analyze identify systematically easy friendly
    small principle standard established complex
""")
VIRTUE_PHRASES = ("edge case", "existing pattern", "existing code style", "up to date", "error handling", "self review")
VICES = word_set("""
    unnecessary unnecessarily premature prematurely duplication duplicate duplicating excessive overly bad poor
    needless vague overengineering clever cleverness redundant dead
""")
NEGATIONS = word_set("never not no dont avoid without forbidden cannot")
# Common words that nonetheless pick one of several real alternatives.
CHOICES = word_set("""
    english korean japanese chinese tab space semicolon camelcase snake kebab pascalcase lowercase uppercase emoji
    imperative tense conventional only except instead because our here deprecated legacy over than rather prefer
    favor favour prioritize but me i then every each response answer reply both pull pr stateless
""")
# A description that relates its subject to something else ("synced from Figma") says more than a look would.
RELATIONS = word_set("by from in into nothing none when whenever per every all fork symlink team own owner yet still")
PLAIN_PARTICIPLES = word_set("shared based related advanced embedded typed styled compiled detailed speed seed feed")
FOLLOW_UPS = (
    "that mean",
    "this mean",
    "meaning",
    "i e",
    "e g",
    "for example",
    "for instance",
    "specifically",
    "in practice",
)
LIST_WORDS = word_set("""
    follow following these this the a and to for of in on when while you your must should always please remember keep
    mind apply adhere are is be it code coding writing write general key core important best good practice rule
    guideline principle standard step task every each any all process workflow approach tip note quality style do
""")
SETTINGS = word_set("port limit timeout default max maximum min minimum second minute pinned")
PRESCRIBING = word_set("preferred prefer approved allowed must should required strict only never not follow use target")
QUALITY_SUBJECTS = word_set(
    "review reviews reviewing audit quality refactor refactoring clean style standard practice checklist"
)
COUNTS = word_set("two three four five six seven eight nine ten 2 3 4 5 6 7 8 9 10")
MAX_LABEL_WORDS = 4
MAX_STACK_WORDS = 10
QUOTING_WORDS = word_set("example phrase such say saying said template reject rejected sample banned wording prompt")
QUOTING_TAGS = ("<example", "<bad", "<good", "<template", "<sample", "<output")
FOREIGN_WORDS = word_set("""
    und nicht der die das mit für ist que para não uma los las del por con una les des est pour dans avec che
    della het een niet voor och att för nie się jest yang dan untuk và của không các bir için ile på ikke
""")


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


def may_hold_a_fact(passage: Passage, signals: Signals, vocabulary: Vocabulary) -> bool:
    """Whether advice has anything concrete in it, or a word that general advice does not use."""
    if passage.kind not in ("item", "paragraph"):
        return True
    if signals.code_spans or signals.paths or signals.links or signals.numbers or signals.names or signals.quotations:
        return True
    words = set(words_of(passage.text))
    if len(words) < 2 or words & CHOICES or words - vocabulary.advice:
        return True
    spaced = " ".join(words_of(passage.text))
    names_a_virtue = not VIRTUES.isdisjoint(words) or any(phrase in spaced for phrase in VIRTUE_PHRASES)
    return VICES.isdisjoint(words) and (not names_a_virtue or not NEGATIONS.isdisjoint(words))


def takes_meaning_from_context(file: GuidanceFile, passage: Passage) -> bool:
    """Whether advice is scoped, forbidden or scored by what stands over it, or explained by what follows."""
    for owner in outline_of(file).owners(passage):
        words = words_of(owner.text)
        if owner.kind == "heading":
            if owner.position and ("`" in owner.text or NEGATIONS.intersection(words)):
                return True
            break
        if not COUNTS.isdisjoint(words):  # "these three rules" must stay three
            return True
        is_label = len(words) <= MAX_LABEL_WORDS and "`" not in owner.text and NEGATIONS.isdisjoint(words)
        if not (is_label or LIST_WORDS.issuperset(words)):
            return True
    following = file.passages[passage.position + 1 : passage.position + 2]
    return any(" ".join(words_of(later.text)[:3]).startswith(FOLLOW_UPS) for later in following)


def may_hold_a_judgement(file: GuidanceFile, passage: Passage, signals: Signals) -> bool:
    """Whether a description of the repository says anything that a look at it would not show."""
    if signals.judgements or signals.links > signals.anchor_links:
        return True
    if 0 <= signals.paths_found < 0.5 or 0 <= signals.tree_found < 0.5:
        return True
    if passage.kind == "code" and (not signals.is_tree or re.search(r"[<{][\w-]+[>}]", passage.text)):
        return True  # a sample, or a layout to follow
    if signals.numbers and (not is_under_stack_title(file, passage) or not SETTINGS.isdisjoint(words_of(passage.text))):
        return True
    if signals.is_tree:
        words = words_of(" ".join(comment for _, comment in tree_entries(passage.text)))
    else:
        words = words_of(without_code(passage.text))
    if not RELATIONS.isdisjoint(words) or (signals.is_tree and any(map(_is_participle, words))):
        return True
    if passage.is_prose and len(words) > MAX_STACK_WORDS and is_under_stack_title(file, passage):
        return True
    owners = outline_of(file).owners(passage, 2)
    return any(not PRESCRIBING.isdisjoint(words_of(owner.text)) for owner in owners if owner.position)


def _is_participle(word: str) -> bool:
    return len(word) > 4 and word.endswith("ed") and word not in PLAIN_PARTICIPLES


def is_about_quality(file: GuidanceFile) -> bool:
    """Whether it is a skill whose checklist is the very advice that would be dead weight elsewhere."""
    return file.kind == "skill" and not QUALITY_SUBJECTS.isdisjoint(subject_of(file))


def is_quoted_material(file: GuidanceFile, passage: Passage) -> bool:
    """Whether it is shown as an example of something, rather than said."""
    owners = (owner for owner in outline_of(file).owners(passage, 2) if owner.position or owner.kind != "heading")
    is_introduced_so = any(not QUOTING_WORDS.isdisjoint(words_of(owner.text)) for owner in owners)
    return is_introduced_so or passage.position in _inside_example_tags(file)


@lru_cache(maxsize=8)
def is_understood(file: GuidanceFile) -> bool:
    """Whether it is in English, Korean, Japanese or Chinese. In any other language, a comment might be a warning."""
    words = list(chain.from_iterable(words_of(passage.text) for passage in file.passages))
    foreign = sum(map(FOREIGN_WORDS.__contains__, filter(str.isascii, words)))
    foreign += sum(not is_east_asian(word[0]) for word in filterfalse(str.isascii, words))
    foreign += len(re.findall("[\u0300-\u036f]", file.text))  # accents that stand apart from their letters
    return foreign <= len(words) / 50


@lru_cache(maxsize=8)
def _inside_example_tags(file: GuidanceFile) -> set[int]:
    inside, is_open = set(), False
    for passage in file.passages:
        text = passage.text.lower() if "<" in passage.text else ""
        if text and any(tag.replace("<", "</") in text for tag in QUOTING_TAGS):
            is_open = False
        elif text.startswith(QUOTING_TAGS):
            is_open = True
        if is_open:
            inside.add(passage.position)
    return inside
