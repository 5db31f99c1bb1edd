"""Signs that a passage says something about its project. Any of them stops the model from being certain."""

import re
from functools import lru_cache

from agentlint.lint.judge.model import Vocabulary
from agentlint.lint.judge.signals import Signals
from agentlint.lint.judge.stack import is_under_stack_title
from agentlint.lint.judge.words import is_east_asian, word_set, words_of
from agentlint.lint.outline import outline_of
from agentlint.plugin.guidance import GuidanceFile, Passage

# Common words that nonetheless pick one of several real alternatives.
CHOICES = word_set("""
    english korean japanese chinese tab space semicolon camelcase snake kebab pascalcase lowercase uppercase emoji
    imperative tense conventional only except instead because our here deprecated legacy
""")
SETTINGS = word_set("port limit timeout default max maximum min minimum second minute pinned")
PRESCRIBING = word_set("preferred prefer approved allowed must should required strict only never not follow use target")
QUOTING_WORDS = word_set("example phrase such say saying said template reject rejected sample banned wording prompt")
QUOTING_TAGS = ("<example", "<bad", "<good", "<template", "<sample", "<output")
FOREIGN_WORDS = word_set("""
    und nicht der die das mit für ist que para não uma los las del por con una les des est pour dans avec che
    della het een niet voor och att för nie się jest yang dan untuk và của không các bir için ile på ikke
""")


def may_hold_a_fact(passage: Passage, signals: Signals, vocabulary: Vocabulary) -> bool:
    """For advice: anything concrete, or a word that general advice does not use."""
    if passage.kind not in ("item", "paragraph"):
        return True
    if signals.code_spans or signals.paths or signals.links or signals.numbers or signals.names or signals.quotations:
        return True
    words = set(words_of(passage.text))
    return len(words) < 2 or bool(words & CHOICES or words - vocabulary.known) or len(words - vocabulary.advice) > 1


def may_hold_a_judgement(file: GuidanceFile, passage: Passage, signals: Signals) -> bool:
    """For a description of the repository: anything that a look at it would not show."""
    if signals.judgements or signals.links > signals.anchor_links:
        return True
    if 0 <= signals.paths_found < 0.5 or 0 <= signals.tree_found < 0.5:
        return True
    if passage.kind == "code" and (not signals.is_tree or re.search(r"[<{][\w-]+[>}]", passage.text)):
        return True  # a sample, or a layout to follow
    if signals.numbers and (not is_under_stack_title(file, passage) or not SETTINGS.isdisjoint(words_of(passage.text))):
        return True
    owners = outline_of(file).owners(passage)[:2]
    return any(not PRESCRIBING.isdisjoint(words_of(owner.text)) for owner in owners if owner.position)


def is_quoted_material(file: GuidanceFile, passage: Passage) -> bool:
    """Whether it is shown as an example of something, rather than said."""
    owners = outline_of(file).owners(passage)[:2]
    if any(
        not QUOTING_WORDS.isdisjoint(words_of(owner.text))
        for owner in owners
        if owner.position or owner.kind != "heading"
    ):
        return True
    return passage.position in _inside_example_tags(file)


@lru_cache(maxsize=8)
def is_understood(file: GuidanceFile) -> bool:
    """English, Korean, Japanese or Chinese. In any other language, a comment might be a warning."""
    words = [word for passage in file.passages for word in words_of(passage.text)]
    foreign = sum(word in FOREIGN_WORDS or not (word.isascii() or is_east_asian(word[0])) for word in words)
    return foreign <= len(words) / 50


@lru_cache(maxsize=8)
def _inside_example_tags(file: GuidanceFile) -> set[int]:
    inside, is_open = set(), False
    for passage in file.passages:
        text = passage.text.lower()
        if any(tag.replace("<", "</") in text for tag in QUOTING_TAGS):
            is_open = False
        elif text.startswith(QUOTING_TAGS):
            is_open = True
        if is_open:
            inside.add(passage.position)
    return inside
