"""Chooses the stretches of a file that leave it, so that topics go whole and no small part goes alone.

Each section that leaves saves its tokens, less a penalty that grows with the odds that it is always needed.
Each stretch costs a pointer, and each cut within a topic costs more. The Viterbi algorithm finds the best choice.
"""

from collections.abc import Sequence

from agentlint.lint.slim.sections import Section, topic_of
from agentlint.plugin.guidance import GuidanceFile

# In tokens.
STRETCH = 40
CUT_WITHIN_A_TOPIC = 40


def best_stretches(file: GuidanceFile, sections: Sequence[Section], gains: Sequence[float]) -> list[bool]:
    """For each section, whether it leaves. One that must stay has a gain of minus infinity."""
    topics = [topic_of(file, section) for section in sections]
    staying, leaving = 0.0, float("-inf")  # the best totals so far, by what becomes of the last section
    follows_one_that_left: list[tuple[bool, bool]] = []  # if this one stays, and if it leaves
    for at, gain in enumerate(gains):
        cut = CUT_WITHIN_A_TOPIC if at and topics[at] == topics[at - 1] else 0
        ending, starting = leaving - cut, staying - cut - STRETCH
        follows_one_that_left.append((ending > staying, leaving >= starting))
        staying, leaving = max(staying, ending), max(leaving, starting) + gain
    leaves, choices = leaving > staying, []
    for before in reversed(follows_one_that_left):
        choices.append(leaves)
        leaves = before[leaves]
    return choices[::-1]
