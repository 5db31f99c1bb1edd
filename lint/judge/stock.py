"""Recognises sentences built wholly from stock words.

One word from outside these lists ("Norwegian", "tabs", "pnpm") may be a fact, so it ends the matter here.
"""

import re
from typing import Literal

from agentlint.lint.judge.words import word_set, words_of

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
    graceful practice elegant robust quality efficient efficiently scalable reusable modular dry kiss yagni solid
    premature prematurely duplication duplicate duplicating cleverness clever clarity simplicity simple idiomatic
    appropriate appropriately proper properly sensible explanatory documenting understandable focused edge magic
    responsibility helpful correct correctly performant bug clear clearly good unnecessary repeat complex complexity
""")
ADVICE_WORDS = word_set("""
    write writing written use using follow following adhere apply produce create choose give handle handling add
    consider avoid prefer favor favour prioritize value maintain optimize optimization extract break split separate
    refactor document documented documentation explain comment commented name named naming variable function method
    class module logic error exception case number principle standard convention industry established general best
    high small short single easy easily read understand self organized structured tested free over concern design
    engineering programming common needed necessary performance mind informative message useful logical secure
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
    full approach word attention pay close detail slow slowly down pause back single three correct correctness
    my me i job life effort give get context relevant needed asked description instruction issue loud long
""")
STEP_WORDS = RITUAL_CUES | RITUAL_WORDS | ADVICE_CUES | word_set("""
    explore find locate identify search look open examine gather information existing related create form devise
    come list design execute apply save test run fix error confirm validate summarize report result user complete
    break smaller subtask decide determine necessary pass iterate until ask
""")  # fmt: skip
PERSONA_OPENINGS = (
    "you are a",
    "youre a",
    "act a",
    "you are senior",
    "you are expert",
    "pretend",
    "imagine you",
    "behave like",
)
PERSONA_ROLES = word_set("engineer developer programmer architect assistant expert coder specialist professional agent")
PERSONA_WORDS = PERSONA_ROLES | ADVICE_CUES | ADVICE_WORDS | word_set("""
    act pretend imagine behave like senior staff principal lead world class elite seasoned experienced skilled talented
    brilliant genius exceptional excellent meticulous careful thoughtful pragmatic ai pair who year decade experience
    deep extensive knowledge expertise specializing specialized full stack fullstack backend frontend web modern
    development 10x rockstar ninja top tier level passion passionate care pride take building system language many
    smart intelligent capable knowledgeable powerful master mastery perfect flawless never mistake architecture
    python typescript javascript java go golang rust ruby php swift kotlin c react vue node js
""")  # fmt: skip
# "Don't add comments" is a choice; these negations are not.
HARMLESS_NEGATION = (
    r"\b(?:do not|dont|never|no|not) (?:ever )?(?=repeat yourself|(?:make |introduce )?(?:any )?(?:mistake|bug)|be lazy"
    r"|rush|hallucinate|duplicate code|forget to)(?:forget )?"
)
# Alone these cues are too weak: they count only within these phrases.
WEAK_CUES = word_set("best understand depend practice bug repeat correct complex double")
PHRASES = (
    "best practice", "good practice", "your best", "depend on", "bug free", "repeat yourself", "double check",
    "complex logic", "complex code", "step by step", "re read", "take your time", "function small", "function short",
    "small function", "easy to read", "easy to understand", "understand the", "well documented", "well tested",
)  # fmt: skip
RITUAL_PHRASES = (
    "your best",
    "depend on",
    "double check",
    "step by step",
    "re read",
    "take your time",
    "understand the",
)
ABOUT_ITSELF = (
    r"this (?:file|document) (?:provide|contain|give|offer) (?:guidance|instruction|guideline|context)"
    r"(?: and \w+)? (?:to|for) (?:(?:claude|code|ai|coding|agent|assistant|gemini|cli|codex|github|copilot|cursor"
    r"|warp|dev|llm|other|and|etc|like|such|as|e|g|http) )+(?:when )?working (?:with|in|on) (?:the )?"
    r"(?:code in )?this (?:repository|repo|codebase|project)"
)


def stock_kind(text: str) -> Stock | None:
    if len(set(words_of(text)) - ANY_STOCK) > 1:  # a persona may hold a number
        return None
    words = _affirmed(text)
    present = set(words) - FILLER
    spaced = " ".join(words)
    if spaced.startswith(PERSONA_OPENINGS):
        unknown = {word for word in present - PERSONA_WORDS if not word.isdigit()}
        return "persona" if present & PERSONA_ROLES and not unknown else None
    if present <= RITUAL_VOCABULARY and _has_cue(present, RITUAL_CUES, spaced, RITUAL_PHRASES):
        return "ritual"
    if present <= ADVICE_VOCABULARY and _has_cue(present, ADVICE_CUES, spaced, PHRASES):
        return "advice"
    return None


def is_stock_step(text: str) -> bool:
    return all(word in FILLER or word in STEP_WORDS or word.isdigit() for word in _affirmed(text))


def is_about_itself(text: str) -> bool:
    """The sentence with which generated guidance introduces itself, and nothing more."""
    words = words_of(text)
    if words[:1] == ("this",) and "working" in words:
        return re.fullmatch(ABOUT_ITSELF, " ".join(words)) is not None
    # Translated, it keeps its words but not their order.
    return "claude" in words and {"file", "guidance"} <= set(words) <= INTRODUCTION_WORDS


def _affirmed(text: str) -> list[str]:
    words = words_of(text)
    if NEGATIONS.isdisjoint(words):
        return list(words)
    return re.sub(HARMLESS_NEGATION, "", " ".join(words)).split()


def _has_cue(present: set[str], cues: frozenset[str], spaced: str, phrases: tuple[str, ...]) -> bool:
    return bool(present & cues - WEAK_CUES) or any(phrase in spaced for phrase in phrases)


NEGATIONS = word_set("not dont never no")
ADVICE_VOCABULARY = ADVICE_CUES | ADVICE_WORDS | word_set("think careful carefully thoroughly")
RITUAL_VOCABULARY = RITUAL_CUES | RITUAL_WORDS
ANY_STOCK = FILLER | NEGATIONS | ADVICE_VOCABULARY | RITUAL_VOCABULARY | PERSONA_WORDS | {"ever", "forget"}
INTRODUCTION_WORDS = word_set("claude code ai file guidance repository project task when provide handle use need 此 本")
