"""What sort of sentence a passage is: an instruction, a ranking, or one in a language that cannot be read."""

import re

from agentlint.lint.markdown.inline import without_code
from agentlint.lint.prose.words import is_east_asian, word_set, words_of

LEADING_LABEL = r"\W{0,6}(?:\*\*[^*\n]{1,60}?(?::\*\*|\*\*\s?[:：–—-])|[\w /&-]{1,40}[:：])\s*(?=\S)"
IMPERATIVES = word_set("""
    add adhere aim analyze apply ask assume avoid be break catch check choose comment confirm consider cover
    define delete do document ensure explain extract favor favour find fix follow give group handle identify implement
    include keep leave let log look maintain make match mind minimize name organize pay plan please prefer preserve
    prioritize produce provide put re read reduce refactor remember remove respect return reuse review run say separate
    set split start stay stick stop strive structure take test think treat try understand update use validate verify
    create work write double you youre act
""")
MODALS = word_set("must should shall always never dont")
RANKING = word_set("""
    priority prioritize prioritized prioritise order ordered ordering rank ranked ranking precedence importance
    hierarchy sequence sequential sequentially tradeoff trade conflict conflicting win trump outrank outweigh descending
    ascending highest lowest most least earlier later turn tiebreak tiebreaker
""")
EAST_ASIAN_RANKING = "우선|순위|순서|優先|順|优先|顺序"
FOREIGN_WORDS = word_set("""
    und nicht der das mit für ist que para não uma las del por una les des est pour dans avec che della het een niet
    voor och att för nie się jest yang untuk và của không các bir için ile på ikke diese dieser nur sind el la le de
    en il di ces cette estas estos esta questi deze
""")
FOREIGN_SHARE = 0.25


def without_label(text: str) -> str:
    """What follows "**Naming**:" or a checkbox."""
    text = text.removeprefix("[ ] ")
    return text[label.end() :] if (label := re.match(LEADING_LABEL, text)) else text


def is_instruction(text: str) -> bool:
    """Whether it tells the reader to do something, rather than describing or naming something."""
    body = without_label(text).lstrip("*_ ")
    words = words_of(without_code(body))
    if not words or body.startswith("`"):
        return False
    if any(map(is_east_asian, body)):  # the verb may stand anywhere
        return not (IMPERATIVES | MODALS).isdisjoint(words)
    opener = re.search("[a-z]*", body.lower().lstrip("✅ "))
    is_a_verb = opener is not None and opener[0] in IMPERATIVES  # unstemmed: "Tests" and "Handles" describe
    return (is_a_verb and len(words) > 1) or not MODALS.isdisjoint(words)


def ranks_or_orders(text: str) -> bool:
    return not RANKING.isdisjoint(words_of(text)) or (not text.isascii() and bool(re.search(EAST_ASIAN_RANKING, text)))


def is_foreign(text: str) -> bool:
    """Whether it is in a language other than English, Korean, Japanese or Chinese. A few accents do not make it so."""
    words = words_of(re.sub("[\u0300-\u036f]", "é", without_code(text)))
    common = sum(map(FOREIGN_WORDS.__contains__, words))
    accented = sum(not word.isascii() and not is_east_asian(word[0]) for word in words)
    return common * 2 + accented > len(words) * FOREIGN_SHARE
