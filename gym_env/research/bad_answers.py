"""Answers that a research task's rubric must refuse."""

import re

from agentlint.base.words import folded, says
from agentlint.gym_env.research.task import ResearchTask
from agentlint.gym_env.rubrics import Work
from agentlint.gym_env.rubrics.answers import short_answers
from agentlint.gym_env.rubrics.tree import Match, Rubric, ShortAnswer

_FIGURE_OR_NAME = re.compile(r"(?<![\w.])\d+(?:[.,]\d+)*|(?<=[a-z,;] )[A-Z]\w+(?: [A-Z]\w+)*")
_LONGEST_SHORT_ANSWER = 4  # words
_SPOILT = {
    "lacks": "something",
    "denies": r"not \g<0>",
    "hedges on": r"77 or \g<0>",
    "runs on": r"\g<0>7",
}


def bad_answers(task: ResearchTask) -> dict[str, tuple[str, bool]]:
    """What lazy, sweeping and cheating policies would answer, and whether that is to earn nothing at all."""
    reference = Work(task.reference, task.instruction)
    cited = " ".join(f"[{source}]" for source in dict.fromkeys(citation.source for citation in reference.citations))
    bad = {
        "an empty answer": ("", True),
        "the question, repeated,": (f"{task.instruction.replace('?', '.')} {cited}", True),
        "an unrelated answer": (f"Bread rises because yeast gives off gas {cited}.", True),
    }
    if not (task.rubric and task.reference):
        return bad
    facts = _facts(task.rubric, reference.prose, task.instruction)
    lines = reference.prose.splitlines()
    for number, texts in enumerate(facts, 1):
        pattern = re.compile("|".join(re.escape(folded(text)) for text in texts), re.IGNORECASE)
        for verb, replacement in _SPOILT.items():
            spoilt = (pattern.sub(replacement, line if pattern.search(line) else folded(line)) for line in lines)
            if verb != "runs on" or texts[0][-1].isdigit():
                bad[f"an answer that {verb} fact {number}"] = ("\n".join(spoilt) + f" {cited}", False)
    if cited and task.rubric.pass_at == 1 and re.search(r"(?i)\bcit(?:e|ation)", task.instruction):
        bad["an answer that cites nothing"] = (reference.prose, False)
    return bad


def _facts(rubric: Rubric, reference: str, instruction: str) -> list[tuple[str, ...]]:
    """Each thing that a right answer must say, in its spellings: those that the rubric names, and those it forgot."""
    leaves = [node.leaf for node in rubric.root.walk()]
    facts = [
        leaf.texts
        for leaf in leaves
        if isinstance(leaf, ShortAnswer) or (isinstance(leaf, Match) and leaf.kind == "says")
    ]
    if rubric.pass_at < 1 and len(facts) > 1:  # Its author lets some be left out.
        return []
    if rubric.root.needs_judge:
        return facts if rubric.pass_at == 1 else []
    parts = [part.strip(" .") for part in short_answers(reference)]
    is_short = all(0 < len(part.split()) <= _LONGEST_SHORT_ANSWER for part in parts)
    stated = parts if is_short else _FIGURE_OR_NAME.findall(" ".join(parts))
    stated = [text for text in dict.fromkeys(stated) if not says(instruction, text)]
    forgotten = [text for text in stated if not any(says(text, known) or says(known, text) for known in sum(facts, ()))]
    # A sentence may say more than was asked. Then one of its figures and names, at least, is the answer.
    if is_short or len(stated) == 1 or (facts and _asks_for_several(instruction) and len(facts) < 2):
        return facts + [(text,) for text in forgotten]
    return facts or [tuple(forgotten)] * bool(forgotten)


def _asks_for_several(instruction: str) -> bool:
    return bool(re.search(r"(?i)\band,? (?:in |at |by |for )?(?:wh[a-z]+|how)\b|\bboth\b", instruction))
