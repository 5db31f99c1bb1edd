"""Words a generated instruction in English or Korean, in one of several ways."""

import re
from dataclasses import dataclass
from random import Random
from string import Formatter
from typing import Any

LANGUAGES = ("en", "ko")
# Each Korean particle after a consonant, with its form after a vowel and the form that stands for either.
_PARTICLES = {
    "을": ("를", "을(를)"),
    "이": ("가", "이(가)"),
    "은": ("는", "은(는)"),
    "과": ("와", "과(와)"),
    "으로": ("로", "(으)로"),
}
_DIGITS_ALOUD = "영일이삼사오육칠팔구"
_RIEUL = 8  # the final consonant that takes 로, as a vowel does
_OPENINGS = ("{}.", "{}.", "Please {}.", "Can you {}?", "Could you {}?", "I need you to {}.", "{}, please.")


@dataclass(frozen=True)
class Voice:
    """Chooses the words of one instruction. It draws alike in each language, so a seed gives the same task in both."""

    random: Random
    language: str = "en"

    def say(self, english: str, korean: str, **values: Any) -> str:
        """One of the wordings that `|` divides, filled in. In Korean, `{name:을}` adds the particle that fits."""
        return _Filler().format(self.pick(korean if self.language == "ko" else english), **values)

    def pick(self, wordings: str) -> str:
        ways = wordings.split("|")
        return ways[int(self.random.random() * len(ways))]

    def request(self, text: str) -> str:
        """An English imperative with no full stop, or Korean that ends in 주세요, as someone would ask for it."""
        chance = self.random.random()
        if self.language == "ko":
            ending = ("주세요.", "줘.", "주세요.", "줄래요?", "주시겠어요?")[int(chance * 5)]
            return re.sub("주세요$", ending, text)
        is_plain = not re.match(r"(For|If|In|From|When)\b", text) and not re.search(r"[.;:] ", text)
        opening = _OPENINGS[int(chance * len(_OPENINGS))] if is_plain else "{}."
        asked = opening.format(text if opening.startswith("{") else text[0].lower() + text[1:])
        return asked.removesuffix(".") if asked.endswith(('.".', '?".')) else asked


class _Filler(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        return with_particle(str(value), format_spec) if format_spec in _PARTICLES else format(value, format_spec)


def with_particle(word: str, particle: str) -> str:
    """`word` and the form of `particle` that follows its last sound. Latin spelling does not tell that sound."""
    last, (after_vowel, either) = word.rstrip("\"'`)")[-1:], _PARTICLES[particle]
    if last.isascii() and last.isdigit():
        last = _DIGITS_ALOUD[int(last)]
    if not "가" <= last <= "힣":
        return word + either
    final = (ord(last) - ord("가")) % 28
    return word + (after_vowel if final == 0 or (final, particle) == (_RIEUL, "으로") else particle)
