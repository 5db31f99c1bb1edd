"""Signs that a passage says something about its project. Any of them stops the model from being certain."""

import re
from functools import lru_cache
from itertools import chain, filterfalse

from agentlint.lint.detector.features import subject_of
from agentlint.lint.detector.model import Vocabulary
from agentlint.lint.detector.signals import Signals, is_under_stack_title, tree_entries
from agentlint.lint.markdown.inline import without_code
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import is_east_asian, word_set, words_of
from agentlint.plugin.guidance import GuidanceFile, Passage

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
