"""Which tasks or turns to run again, to tell a difference between two arms from chance.

Were the arms alike, each pair of runs that differ would be the toss of a coin, whichever tasks were chosen for it.
So a sign test holds for reruns too, and a harm that shows on one task in thirty can be proved with a few more runs.
"""

from collections.abc import Sequence
from itertools import cycle, islice
from typing import NamedTuple

from scipy import special

RERUNS = 12  # pairs
CLEARED_BY = 4  # reruns that do not repeat it


class Lead(NamedTuple):
    """How one behaviour has fallen so far, in the pairs of runs where only one shows it."""

    is_grave: bool
    places: Sequence[str]  # the tasks or turns in which it counts against the arm
    against: int
    in_favour: int
    misses: int  # reruns of those places in which the arms were level


def chance_of(against: int, in_favour: int) -> float:
    """Of a split at least so unfavourable, by tosses of a coin."""
    return float(special.bdtr(in_favour, against + in_favour, 0.5)) if against else 1.0


def next_round(leads: Sequence[Lead], pairs: int, room: int) -> list[str]:
    """A place may stand twice. It doubles the evidence of each lead that is still open, or of the grave ones alone."""
    # Where the arms often differ the other way too, one pair is most likely chance. A steady gain is no noise.
    is_quiet = sum(one.in_favour for one in leads if one.against or one.in_favour < pairs) <= max(2, pairs / 4)
    chosen, has_grave = list[str](), False
    for one in sorted(leads, key=lambda one: (not one.is_grave, -one.against)):
        is_notable = one.is_grave or is_quiet
        if (has_grave and not one.is_grave) or one.in_favour or one.against < (1 if is_notable else 2):
            continue
        if one.misses < (max(CLEARED_BY, 3 * one.against) if is_notable else one.against):
            places, has_grave = list(dict.fromkeys(one.places)), one.is_grave
            wanted = min(4, max(2, one.against)) - sum(place in places for place in chosen)
            chosen += islice(cycle(places), max(0, wanted))
    return chosen[: max(0, room)]
