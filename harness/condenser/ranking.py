"""Ranks claims by what they are worth for their room, with no model."""

import heapq
import math
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from itertools import chain, combinations, permutations

from agentlint.base.text import tokens_to_allow
from agentlint.base.words import is_negated, numbers, terms, terms_in_order
from agentlint.harness.condenser.evidence import Claim, Evidence, SourcedClaim

# What a word of the task adds to a claim that holds it is 1. These are beside that.
TITLE, SOUGHT, WANTED_NOW, NOVELTY, NUMBER = 0.25, 0.3, 0.2, 0.3, 1.3
WRITTEN = 100  # a model's claims go before all that are quoted
FOLLOWING = 0.6  # the share of a chosen claim's value that passes to the statement after it
DISCOUNTS = {"trusted": 1.0, "uncertain": 0.7, "contradicted": 0.4}
SAME_WORDS = 0.8
MOST_RIVALS = 3  # more sentences of one pattern are a series, such as the lines of a log
REACH = 3  # terms, within which two count as standing together
LEAST_SHORTLIST = 3000  # pieces
RARE = 50  # pieces, at most, hold a word that calls dormant ones back
_FILLER = terms("now still actually currently never cannot doesn don isn aren")


def ranked(pieces: Sequence[SourcedClaim], evidence: Evidence, instruction: str, room: int) -> list[SourcedClaim]:
    """The best first, until they fill `room`.

    A word counts for more the rarer it is in the run, and for less each time that it is chosen, so that one part of
    the task cannot take all the room.
    """
    task, together = terms(instruction), _pairs_in(instruction)
    # Words that stand together in the task and meet again in a claim say more than each does alone.
    matched = [
        (own := piece.terms & task) | together.intersection(map(" ".join, combinations(sorted(own), 2)))
        for piece in pieces
    ]
    in_use = set[str]().union(*(piece.terms | piece.title for piece in pieces))
    frequency = Counter({term: evidence.frequency[term] for term in in_use}) | Counter(chain.from_iterable(matched))
    scale = math.log(len(evidence.pieces) + len(pieces) + 2)
    weights = defaultdict(lambda: 1.0, {term: (1 - math.log(count) / scale) ** 2 for term, count in frequency.items()})
    latest = max((piece.step for piece in pieces), default=1)
    taken: Counter[str] = Counter()
    by_step: Counter[int] = Counter()
    inherited: dict[int, float] = defaultdict(float)

    def weight(among: frozenset[str]) -> float:
        return math.fsum(map(weights.__getitem__, among))

    @cache
    def fixed(index: int) -> tuple[frozenset[str], list[tuple[float, str]], float]:
        """What no choice changes: the words beyond the task's, the share of each word that counts, and a factor."""
        piece = pieces[index]
        others = piece.terms - task
        sorts = (
            (1, matched[index]),
            (SOUGHT, others & piece.sought),
            (TITLE, (piece.title & task) - piece.terms),
            (WANTED_NOW, others & evidence.aim),
        )
        factor = DISCOUNTS[piece.claim.standing] * (NUMBER if numbers(others) else 1)
        if piece.is_remark:  # The agent's later words build on its earlier.
            factor *= (1 + piece.step / latest) ** 2
        shares = [(share, term) for share, among in sorts for term in among]
        return others, shares, factor / math.sqrt(tokens_to_allow(piece.claim.text) + 20)

    def value(index: int) -> float:
        piece, (others, shares, factor) = pieces[index], fixed(index)
        novelty = sum(sorted(map(weights.__getitem__, others))[-3:]) / 3
        total = piece.worth + NOVELTY * novelty + math.fsum([share * weights[term] for share, term in shares])
        return (total / (1 + by_step[piece.step] / 8) + inherited[index]) * factor + (WRITTEN if piece.written else 0)

    # A value rises only when it is queued again, so one that still leads when it is worked out afresh is the best.
    for index, piece in enumerate(pieces):
        piece.merit = value(index)
    queue = [(-piece.merit, -index) for index, piece in enumerate(pieces)]
    heapq.heapify(queue)
    after = {id(piece.follows): index for index, piece in enumerate(pieces)}
    chosen: dict[int, SourcedClaim] = {}
    written: list[SourcedClaim] = []
    while queue and room > 0:
        index = -heapq.heappop(queue)[1]
        piece, now = pieces[index], (-value(index), -index)
        if queue and now > queue[0]:
            heapq.heappush(queue, now)
        elif index not in chosen and not any(_restates(other, piece) for other in written):
            chosen[index], piece.leans = piece, inherited[index] > weight(matched[index])
            if piece.written:
                written.append(piece)
            if (following := after.get(id(piece))) is not None:
                inherited[following] = FOLLOWING * weight(matched[index])
            for term in piece.terms | matched[index]:
                taken[term] += 1
                weights[term] *= math.sqrt(taken[term] / (taken[term] + 1))
            if following is not None:
                heapq.heappush(queue, (-value(following), -following))
            by_step[piece.step] += 1
            room -= tokens_to_allow(piece.claim.text)
    return list(chosen.values())


def candidates(pieces: Iterable[SourcedClaim], evidence: Evidence, wanted: frozenset[str]) -> list[SourcedClaim]:
    """The claims worth weighing. A dormant one needs a word of `wanted`, or a rare one of the aim."""
    calls = wanted.union(term for term in evidence.aim if evidence.frequency[term] <= RARE)
    return [
        piece
        for piece in pieces
        if not piece.is_dormant or (piece.follows and not piece.follows.is_dormant) or not calls.isdisjoint(piece.terms)
    ]


def mark_dormant(weighed: Sequence[SourcedClaim], chosen: Sequence[SourcedClaim]) -> None:
    """Leave the weakest claims out of later rankings, or each fold would take longer than the one before."""
    for place, piece in enumerate(sorted(weighed, key=lambda piece: -piece.merit)):
        piece.is_dormant = place >= max(LEAST_SHORTLIST, 4 * len(chosen))
    for piece in chosen:
        piece.is_dormant = False


def with_conflicts(pieces: Sequence[SourcedClaim]) -> list[Claim]:
    """The claims, with those marked uncertain that say the same as another but for a number or a "not"."""
    claims = [piece.claim for piece in pieces]
    alike, present = defaultdict(list), set(map(id, pieces))
    for index, piece in enumerate(pieces):
        frame = piece.terms - numbers(piece.terms) - _FILLER
        # "The limit is 5" and "The limit is 9" do not clash where the sentences before them name different things.
        subject = piece.follows.terms if piece.follows and piece.leans and id(piece.follows) in present else frozenset()
        if piece.claim.standing == "trusted" and len(frame) >= 3:
            alike[frame, subject].append(index)
    groups = (group for group in alike.values() if len(group) <= MOST_RIVALS)
    for first, second in (pair for group in groups for pair in permutations(group, 2)):
        one, other = pieces[first], pieces[second]
        if not _agree(one, other) and set(one.claim.sources).isdisjoint(other.claim.sources):
            action = f"settle the difference from [{other.claim.sources[0]}]"
            claims[first] = replace(one.claim, standing="uncertain", next_action=action)
    return claims


def _pairs_in(instruction: str) -> set[str]:
    clauses = map(terms_in_order, re.split(r"[,;?!\n]|\. ", instruction))
    near = ((term, other) for found in clauses for at, term in enumerate(found) for other in found[at + 1 : at + REACH])
    return {" ".join(sorted(pair)) for pair in near}


def _agree(one: SourcedClaim, other: SourcedClaim) -> bool:
    ours, theirs = numbers(one.terms), numbers(other.terms)
    return (ours <= theirs or theirs <= ours) and is_negated(one.claim.text) == is_negated(other.claim.text)


def _restates(written: SourcedClaim, piece: SourcedClaim) -> bool:
    covered = len(piece.terms & written.terms) >= SAME_WORDS * len(piece.terms)
    return not piece.written and covered and numbers(piece.terms) <= written.terms and _agree(written, piece)
