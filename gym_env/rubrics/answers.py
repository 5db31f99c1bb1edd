"""What code can tell of an answer with no judge: whether it gives a short answer, or plainly states a phrase."""

import re

from agentlint.base.words import folded, is_negated, numbers, says, sentences, terms

_LABEL = re.compile(r"(?i)^[\s#>*-]*(?:(?:final |short )?answers?|정답|답)\W*?[:：][\s*]*")
_CLAUSE_END = re.compile(r"[;:()—]|,\s|\b(?:but|because|while|whereas|although)\b")
_DOUBT = re.compile(
    r"\?|\b(?:wrong|incorrect|false|mistaken|maybe|perhaps|might|either|unless|instead of|rather than|"
    r"(?:more|less|fewer) than|other than|except)\b|또는|혹은|틀[린렸]"
)
_QUANTITY = re.compile(r"(?<![\w.])(\d+(?:\.\d+)?) ?([^\W\d]*)")
_MOST_UNIT_WORDS = 2


def short_answers(prose: str) -> list[str]:
    """The parts of the first line that holds anything, which semicolons divide."""
    lines = (_LABEL.sub("", line).strip() for line in prose.splitlines())
    return next(filter(None, lines), "").rstrip(";").split(";")


def gives(part: str, wanted: str, instruction: str) -> bool:
    """Whether a short answer is `wanted`. It may add words of the question, and a number may add its unit."""
    if not says(part, wanted):
        return False
    rest = folded(part).replace(folded(wanted), " ", 1)
    if (
        is_negated(rest)
        or _DOUBT.search(rest)
        or re.search(r"\bor\b", rest)
        or numbers(terms(rest)) - terms(instruction)
    ):
        return False
    return len(terms(rest) - terms(instruction)) <= (_MOST_UNIT_WORDS if wanted[:1].isdigit() else 0)


def doubt_about(prose: str, phrase: str, settled: frozenset[str] | None) -> str:
    """Why a phrase that stands in the answer may not be what it claims; empty if nothing says so.

    `settled` are the numbers that are no rivals to it. With None, none is.
    """
    wanted = folded(phrase)
    for sentence in (folded(sentence) for sentence in sentences(prose) if says(sentence, phrase)):
        for clause in _CLAUSE_END.split(sentence.replace(wanted, "\0")):
            if "\0" in clause and (is_negated(clause) or _DOUBT.search(clause)):
                return "denies or doubts it"
        if re.search(rf"\bor {re.escape(wanted)}|{re.escape(wanted)}(?: \w+)?,? or\b", sentence):
            return "offers it as one of several"
    if settled is None or not _QUANTITY.fullmatch(wanted):
        return ""
    text, number = folded(prose), _QUANTITY.findall(wanted)[0][0]
    quantities = _QUANTITY.findall(text)
    units = {unit for value, unit in quantities if value == number and terms(unit)}
    for value, unit in quantities:
        is_listed = re.search(rf"\b(?:{value}[ ,/]+{number}|{number}[ ,/]+{value})\b", text)
        if value != number and value not in settled and (unit in units or is_listed):
            return f"gives {value} as well"
    return ""
