"""The placement model: the odds that a section has to be loaded on every request.

Linear models score its words and its headings. Boosted trees weigh those scores with its shape, its place and its
neighbours. `benchmarks/placement/train.py` writes them to `placement.bin` and `learned.py`.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from itertools import compress
from math import exp, inf
from operator import itemgetter
from typing import NamedTuple

from agentlint.lint.detector.model import shipped_model as detector_model
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.prose.sentences import is_foreign
from agentlint.lint.prose.word_weights import WordWeights, buckets_of, read_weights
from agentlint.lint.prose.words import stem, word_set, words_of
from agentlint.lint.slim.sections import Section, headings_over, sections_of, title_of, topic_of
from agentlint.plugin.guidance import GuidanceFile

MOST_SAMPLED = 600  # characters that tell a language
FEWEST_SAMPLED, KNOWN_SHARE = 3, 0.4  # of words
FOREIGN_FILE = 0.25  # of its tokens
DIRECTIVES = word_set("never always must not dont should avoid prefer use only before after every all")
EVERYDAY = word_set("test lint build typecheck format fmt check dev run")


class PlacementWords(NamedTuple):
    of_passage: WordWeights
    of_section: WordWeights
    of_heading: WordWeights
    of_headings_above: WordWeights


class PlacementModel(NamedTuple):
    words: PlacementWords
    forest: Callable[..., float]
    threshold: float


def on_demand(file: GuidanceFile) -> list[bool]:
    """For each section, whether it is fairly sure that only some tasks need it."""
    return [share > 0 for share in worth_of_moving(file)]


@lru_cache(maxsize=64)
def worth_of_moving(file: GuidanceFile) -> list[float]:
    """For each section: 1 if surely only some tasks need it, 0 at the model's threshold, and less beyond that."""
    model, sections = shipped_model(), sections_of(file)
    unread = list(map(is_unread, sections))
    # In such a file, a section with too few words to tell is in the same language.
    if sum(one.tokens for one in compress(sections, unread)) > FOREIGN_FILE * sum(one.tokens for one in sections):
        return [-inf] * len(sections)
    limit, rows = _probability(model.threshold), zip(unread, features(file, model.words), strict=True)
    return [-inf if is_skipped else 1 - _probability(model.forest(*row)) / limit for is_skipped, row in rows]


def _probability(odds: float) -> float:
    return 1 / (1 + exp(-odds))


def is_unread(section: Section) -> bool:
    """Whether it is mostly in a language in which the models would know neither a rule nor a warning."""
    prose = " ".join(passage.text for passage in section.body if passage.kind != "code")
    return len(prose) > section.tokens and (is_foreign(sample := prose[:MOST_SAMPLED]) or _is_strange(sample))


def _is_strange(text: str) -> bool:
    """Whether few of its lower-case words are ones that the models were trained on."""
    words = re.findall(r"(?<![\w./-])[a-zß-ɏ]{3,}(?![\w/-]|\.\w)", without_code(text))
    known = detector_model().words.vocabulary.known
    return len(words) >= FEWEST_SAMPLED and sum(stem(word) in known for word in words) < KNOWN_SHARE * len(words)


def buckets_for(file: GuidanceFile, section: Section) -> tuple[list[frozenset[int]], list[frozenset[int]]]:
    """What `PlacementWords` reads: each passage; and the section, its heading, and the headings above."""
    passages = [buckets_of(passage.text) for passage in section.body]
    *above, own = [heading.text for heading in headings_over(file, section)] or [""]
    if file.kind == "scoped-rule":
        above.insert(0, file.path.rpartition("/")[2].partition(".")[0])
    return passages, [frozenset[int]().union(*passages), buckets_of(own), buckets_of(" ".join(above))]


def features(file: GuidanceFile, words: PlacementWords) -> list[list[float]]:
    sections = sections_of(file)
    scores = [_scores(file, section, words) for section in sections]
    overall = [sum(row[:4]) / 4 for row in scores]
    families = [topic_of(file, section) for section in sections]
    members = defaultdict(list)
    for family, score, section in zip(families, overall, sections, strict=True):
        members[family].append((score, section.tokens))
    of_family = {family: (_mean(found), sum(size for _, size in found)) for family, found in members.items()}
    of_file = _mean(member for found in members.values() for member in found)
    total, before, rows = sum(section.tokens for section in sections), 0, []
    for at, section in enumerate(sections):
        neighbours = overall[max(0, at - 1)], overall[min(at + 1, len(sections) - 1)]
        place = [at, before, 100 * before / total, total, len(headings_over(file, section))]
        kind = [section.heading in (None, title_of(file)), file.kind == "scoped-rule"]
        context = [overall[at], *neighbours, *of_family[families[at]], of_file]
        rows.append([*scores[at], *context, *place, *kind, *_shape(section), *_dead_weight(section)])
        before += section.tokens
    return rows


def _scores(file: GuidanceFile, section: Section, words: PlacementWords) -> list[float]:
    passages, whole = buckets_for(file, section)
    each = list(map(words.of_passage.score, passages))
    mean = _mean(zip(each, (min(len(passage.text), 400) + 1 for passage in section.body), strict=True))
    return [mean, *map(WordWeights.score, words[1:], whole), max(each), min(each), each[0]]


def _dead_weight(section: Section) -> list[float]:
    """The detector's word scores, by which general advice is told from the rules that it sounds like."""
    words = detector_model().words
    scores = [(words.scores(passage.text), min(len(passage.text), 400) + 1) for passage in section.body]
    means = [_mean((pick(pair), weight) for pair, weight in scores) for pick in (itemgetter(0), itemgetter(1), max)]
    return [*means, *words.title_scores(section.heading.text if section.heading else "")]


def _shape(section: Section) -> Sequence[float]:
    """Shares are in percent."""
    sizes = dict.fromkeys(("code", "shell", "table", "item", "step", "directive"), 0)
    for passage in section.body:
        is_shell = passage.kind == "code" and passage.marker in ("bash", "sh", "shell", "console", "zsh", "powershell")
        kind = "shell" if is_shell else "step" if passage.kind == "item" and passage.marker else passage.kind
        sizes[kind] = sizes.get(kind, 0) + len(passage.text)
        sizes["directive"] += len(passage.text) * (
            passage.is_prose and not DIRECTIVES.isdisjoint(words_of(passage.text))
        )
    text = "\n".join(passage.text for passage in section.body)
    shares = [100 * size / (len(text) + 1) for size in list(sizes.values())[:6]]
    marks = [100 * text.count(mark) / (section.tokens + 1) for mark in ("`", "/", "─")]
    everyday = len(EVERYDAY.intersection(word for passage in section.body for word in words_of(passage.text)))
    loud = len(re.findall(r"\b(?:NEVER|NOT|MUST|ALWAYS|IMPORTANT|CRITICAL)\b", text))
    return [section.tokens, len(section.body), *shares, *marks, everyday, loud]


def _mean(weighted: Iterable[tuple[float, int]]) -> float:
    pairs = list(weighted)
    return sum(value * weight for value, weight in pairs) / max(1, sum(weight for _, weight in pairs))


@cache
def shipped_model() -> PlacementModel:
    from agentlint.lint.slim import learned

    weights = read_weights(os.path.join(os.path.dirname(__file__), "placement.bin"), learned.SCALES, learned.BIASES)
    return PlacementModel(PlacementWords(*weights), learned.forest, *learned.THRESHOLDS)
