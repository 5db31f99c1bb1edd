"""Recognises sentences built wholly from stock words.

One word from outside these lists ("Norwegian", "tabs", "pnpm") may be a fact, so it ends the matter here.
"""

import re
from typing import Literal

from agentlint.lint.detector.known_words import WELL_KNOWN
from agentlint.lint.prose.words import word_set, words_of

Stock = Literal["persona", "ritual", "advice"]

FILLER = word_set("""
    a an the and or to of in on at by for with as is are be been being it its this that these those you your youre
    yourself we our they them their what how why which when where whenever wherever while so then if all any every
    each everything anything always please must should will can may need do does doing has have make making sure
    ensure keep try remember aim strive very extremely absolutely really highly more most as well also both about
    into up out from important critical crucial essential vital mandatory note time code coding codebase software
    work working solution implementation change task problem thing way other own one step possible
""")
ADVICE_CUES = word_set("""
    clean cleanly readable readability maintainable maintainability meaningful descriptive descriptively gracefully
    graceful practice elegant robust quality efficient efficiently scalable reusable modular dry kiss yagni
    premature prematurely duplication duplicate duplicating cleverness clever clarity simplicity simple idiomatic
    appropriate appropriately proper properly sensible explanatory documenting understandable focused
    excellence
    responsibility helpful correct correctly performant bug clear clearly good unnecessary repeat complex complexity
""")
ADVICE_WORDS = word_set("""
    write writing written use using follow following adhere apply produce create choose give handle handling add
    consider stupid arent gonna
    prioritize value maintain extract break split separate
    refactor document documented documentation explain comment commented name named naming variable function method
    class module logic error exception case number principle standard convention industry established general best
    high small short single easy easily read understand self organized structured tested free concern design
    engineering programming common needed necessary mind informative message useful logical secure
    security consistent concise great fast piece smaller large down friendly unit test comprehensive thorough
""")
RITUAL_CUES = word_set("""
    think thinking ultrathink carefully careful breath double triple twice reread recheck thoroughly deeply
    methodically systematically meticulous meticulously diligent lazy hallucinate rush restate reflect mistake
    career tip fired punished penalized depend best understand
""")
RITUAL_WORDS = word_set("""
    take deep moment hard harder through before after first finally next again re read reading check checking verify
    review reason reasoning plan planning analyze analyse consider answer answering respond responding response act
    acting start starting begin proceed proceeding continue continuing write writing edit editing implement
    implementing finish finishing submit submitting done request requirement question file line entire whole fully
    full approach attention pay close detail slow slowly down stop pause perfect luck back single three correct
    correctness my me i job life effort give get context relevant needed asked description instruction issue loud long
""")
STEP_WORDS = RITUAL_CUES | RITUAL_WORDS | ADVICE_CUES | word_set("""
    explore find locate identify search look open examine gather information existing related create form devise
    come list design execute apply save test run fix error confirm validate summarize report result user complete
    break smaller subtask decide determine necessary pass iterate until ask
""")  # fmt: skip
PERSONA_OPENINGS = ("you are", "youre a", "act a", "as a", "pretend", "imagine you", "behave like")
ATTACHING = word_set("on for project our this use using write writing follow following")
PERSONA_ROLES = word_set("engineer developer programmer architect assistant expert coder specialist professional agent")
PERSONA_WORDS = PERSONA_ROLES | ADVICE_CUES | ADVICE_WORDS | word_set("""
    act pretend imagine behave like senior staff principal lead world class elite seasoned experienced skilled talented
    brilliant genius exceptional excellent meticulous careful thoughtful pragmatic ai pair who year decade experience
    deep extensive knowledge expertise specializing specialized full stack fullstack backend frontend web modern
    development 10x rockstar ninja top tier level passion passionate care pride take building system language many
    smart intelligent capable knowledgeable powerful master mastery perfect flawless architecture
    deeply goal job role mission front end back history familiar proficient versed
""")  # fmt: skip
# "Don't add comments" and "prefer performance over readability" are choices, and "Solid" is a framework.
# These are not.
HARMLESS = (
    r"\b(?:do not|dont|never|no|not|avoid) (?:ever )?(?:repeat yourself|(?:make |making |introduce |write )?(?:any )?"
    r"(?:mistake|bug|buggy|bad)|be lazy|rush|hallucinate|(?:code )?duplicat\w+|premature optimization|magic number"
    r"|unnecessary complexity|over ?engineering)\b"
    r"|\b(?:prefer|favou?r) (?:readability|clarity|simplicity) over clever\w*"
    r"|\bedge case\b|\bsolid principle\b|\bproduction (?:ready|grade|quality)\b"
)
# Alone these cues are too weak: they count only within the phrases below.
WEAK_CUES = word_set("best understand depend practice bug repeat correct complex double")
RITUAL_PHRASES = (
    "your best", "depend on", "double check", "step by step", "re read", "take your time", "understand the",
    "again check", "three time review", "good luck", "breath best",
)  # fmt: skip
PHRASES = (
    "best practice", "good practice", "bug free", "complex logic", "complex code", "function small", "function short",
    "small function", "easy to read", "easy to understand", "well documented", "well tested",
)  # fmt: skip
ABOUT_ITSELF = (
    r"this (?:file|document) (?:provide|contain|give|offer|outline) (?:\w+ )?(?:guidance|instruction|guideline|context)"
)
# All that such a sentence may go on to say: who reads it, and that they work here.
SELF_DESCRIPTION = word_set("""
    this file document provide contain give offer outline guidance instruction guideline context comprehensive essential
    general and or to for claude code ai coding agent assistant gemini cli codex github copilot cursor warp dev llm
    other etc like such as e g http https com similar tool when working with in on the repository repo codebase project
""")


def stock_kind(text: str) -> Stock | None:
    """The kind of stock sentence that `text` is, if it is one."""
    if is_persona(text):
        return "persona" if _is_only_a_persona(text) else None
    if len(set(words_of(text)) - ANY_STOCK) > 2:
        return None
    spaced = affirmed(text)
    present = set(spaced.split()) - FILLER
    if _unpriced(present) - {"good"} <= RITUAL_VOCABULARY and _has_cue(present, RITUAL_CUES, spaced, RITUAL_PHRASES):
        return "ritual"
    if "idiomatic" in present or "best practice" in spaced:
        present -= WELL_KNOWN
    sets_a_quota = not {"every", "each", "then"}.isdisjoint(spaced.split()) or {"all", "comment"} <= set(spaced.split())
    if present <= ADVICE_VOCABULARY and not sets_a_quota and _has_cue(present, ADVICE_CUES, spaced, PHRASES):
        return "advice"
    return None


def is_persona(text: str) -> bool:
    words = words_of(text)
    return not PERSONA_ROLES.isdisjoint(words) and " ".join(words[:3]).startswith(PERSONA_OPENINGS)


def _is_only_a_persona(text: str) -> bool:
    """Its first sentence may name a well-known field, but not what it works on or with. The rest must be praise."""
    first, *rest = re.split(r"(?<=[.!。！])\s+|(?<=[。！])", text.strip())
    words = set(affirmed(first).split())
    unknown = words - FILLER - PERSONA_WORDS - (WELL_KNOWN if ATTACHING.isdisjoint(words) else set())
    years = re.findall(r"(\d+) year", " ".join(words_of(first)))  # any other number may be a version
    return unknown.issubset(years) and all(map(_is_praise, filter(None, rest)))


def _is_praise(sentence: str) -> bool:
    words = affirmed(sentence).split()
    is_about_the_role = words[:1] in (["you"], ["your"]) and not ADVICE_CUES.isdisjoint(words)
    if is_about_the_role and (FILLER | PERSONA_WORDS).issuperset(words):
        return True
    return not is_persona(sentence) and stock_kind(sentence) is not None


def is_stock_step(text: str) -> bool:
    return all(word in FILLER or word in STEP_WORDS or word.isdigit() for word in affirmed(text).split())


def is_about_itself(text: str) -> bool:
    """Whether it is the sentence with which generated guidance introduces itself, and nothing more."""
    words = words_of(text)
    if words[:1] == ("this",) and "working" in words:
        is_one_sentence = not re.search(r"[a-z)]{2}\.\s+\w", text.replace("etc.", "etc"))
        return is_one_sentence and SELF_DESCRIPTION.issuperset(words) and bool(re.match(ABOUT_ITSELF, " ".join(words)))
    if words[:2] in (("guidance", "for"), ("instruction", "for")) and "working" in words:
        return SELF_DESCRIPTION.issuperset(words) and ". " not in text
    # Translated, it keeps its words but not their order.
    return "claude" in words and {"file", "guidance"} <= set(words) <= INTRODUCTION_WORDS


def affirmed(text: str) -> str:
    """Its words, with each harmless use of a suspect word replaced by a plain cue."""
    words = words_of(text)
    return " ".join(words) if SUSPECTS.isdisjoint(words) else re.sub(HARMLESS, "good", " ".join(words))


def _unpriced(words: set[str]) -> set[str]:
    return {word for word in words if not word.isdigit()} if "tip" in words else words


def _has_cue(present: set[str], cues: frozenset[str], spaced: str, phrases: tuple[str, ...]) -> bool:
    return bool(present & cues - WEAK_CUES) or any(phrase in spaced for phrase in phrases)


SUSPECTS = word_set("not dont never no avoid over edge solid production")
ADVICE_VOCABULARY = ADVICE_CUES | ADVICE_WORDS | word_set("think careful carefully thoroughly")
RITUAL_VOCABULARY = RITUAL_CUES | RITUAL_WORDS
ANY_STOCK = FILLER | SUSPECTS | ADVICE_VOCABULARY | RITUAL_VOCABULARY
INTRODUCTION_WORDS = word_set("claude code ai file guidance repository project task when provide handle use need 此 本")
