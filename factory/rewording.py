"""Has a model put an instruction as a person would, and keeps that only if it still asks the same."""

import re

from agentlint.base.words import folded, says
from agentlint.factory.roles import MeteredModel
from agentlint.harness.replies import json_in
from agentlint.plugin.judging import JudgePrompt

_LANGUAGES = {"en": "English", "ko": "Korean"}
_REWORDER = """\
You rewrite a request to a computer assistant as a busy person would type it, in {language}. It must ask for exactly \
the same. Keep every quoted text, file name and number as it is, with its quotes, and add no facts. Answer with one \
JSON object: {{"instruction": "the new wording"}}"""
_QUESTION = """\
Would the same work, and no other, satisfy both requests? Answer no if a condition, direction, limit, place or form \
of the answer was added, lost or changed."""
_LITERAL = re.compile(r'"[^"\n]+"|`[^`\n]+`|[\w/-]+\.[a-z]{2,4}(?![a-z])|\d+(?:[-.,]\d+)*', re.ASCII)
_MOST_GROWTH = 3


def reword(model: MeteredModel, instruction: str, language: str, answer: str = "") -> str:
    """The model's wording if it passes both checks, and otherwise `instruction`."""
    system = _REWORDER.format(language=_LANGUAGES[language])
    found = json_in(model.answer("author", system, instruction), "instruction")
    new = found["instruction"].strip() if found and isinstance(found["instruction"], str) else ""
    if not keeps_the_facts(instruction, new, language, answer):
        return instruction
    question = JudgePrompt(_QUESTION, {"specification": instruction, "rewording": new}, "yes or no")
    verdict = question.read(model.answer("judges", question.system, question.prompt))
    return new if verdict and verdict.answer == "yes" else instruction


def keeps_the_facts(old: str, new: str, language: str, answer: str = "") -> bool:
    """Whether it has just the same quotations, file names and numbers, is in `language`, and gives no answer away."""
    literals = [set(_LITERAL.findall(text)) for text in (old, new)]
    is_korean = bool(re.search("[가-힣]", _LITERAL.sub("", new)))
    tells = any(says(new, part) for part in answer.split(";") if folded(part))
    fits = 0 < len(new) <= _MOST_GROWTH * len(old)
    return fits and literals[0] == literals[1] and is_korean == (language == "ko") and not tells
