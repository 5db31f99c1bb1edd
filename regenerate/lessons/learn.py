"""Gathers every kind of lesson, and keeps those that are true of the checkout and not contradicted."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from typing import NamedTuple

from agentlint.regenerate.evidence.checkout import Checkout
from agentlint.regenerate.lessons import (
    busy_places,
    command_lines,
    contrast,
    handing_in,
    obstacles,
    places,
    routines,
    standing,
    surroundings,
    tools,
    traps,
    upkeep,
)
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, Recurrence, weight_of
from agentlint.regenerate.lessons.lint_rules import broken_rules
from agentlint.regenerate.lessons.needed_options import needed_options
from agentlint.regenerate.lessons.procedures import SHIPS, commands_in, procedures
from agentlint.regenerate.lessons.recurrences import recurrences
from agentlint.regenerate.lessons.translations import translations
from agentlint.regenerate.lessons.wishes import against_wish
from agentlint.runs.commands.programs import (
    CHECKS,
    Words,
    invocation_of,
    without_variables,
)

Miner = Callable[[Corpus], Iterable[Lesson]]
OF_FAILURES: tuple[Miner, ...] = (
    lambda corpus: corpus.once(traps.traps),
    obstacles.shell_rules,
    obstacles.escaped_marks,
    obstacles.missing_programs,
    obstacles.refused_commands,
    obstacles.sandboxed_commands,
    obstacles.failing_servers,
    obstacles.left_in_a_folder,
    obstacles.ignored_paths,
    surroundings.off_the_path,
    surroundings.broken_off,
    lambda corpus: corpus.once(standing.standing_errors),
    contrast.failing_forms,
    needed_options,
)
MINERS: tuple[Miner, ...] = (
    command_lines.working_commands,
    routines.before_commits,
    routines.manners,
    routines.on_edited_files,
    tools.tools_in_use,
    handing_in.own_branches,
    handing_in.commit_subjects,
    handing_in.releases,
    handing_in.after_pushing,
    handing_in.review_comments,
    *OF_FAILURES,
    surroundings.backlog,
    standing.outside_a_package,
    broken_rules,
    upkeep.regenerated,
    upkeep.changed_together,
    translations,
    lambda corpus: corpus.once(upkeep.kept_up),
    upkeep.templates,
    upkeep.records,
    lambda corpus: corpus.once(places.searched_for),
    busy_places.kinds_of_file,
    places.absent_paths,
    places.read_first,
    busy_places.central_places,
    places.large_files,
    procedures,
)
COUNTER_EVIDENCE: dict[str, Callable[[LessonClaim, Corpus], list[Occurrence]]] = {
    "command": command_lines.against_command,
    "together": upkeep.against_edit,
    "regenerate": upkeep.against_edit,
    "form": contrast.against_form,
    "missing": obstacles.against_missing,
    "backlog": surroundings.against_backlog,
    "refused": obstacles.against_refusal,
    "sandboxed": obstacles.against_sandbox,
    "correction": against_wish,
    **dict.fromkeys(traps.KINDS, traps.against_trap),
}
ADVISE_THEIR_REMEDY = ("command", "on-edit", "regenerate", "swap", "option", "fallback")
RUNS_TO_OVERTURN = 2
FEWEST_RUNS, RUNS_FOR_CHANCE, MAX_NEAR_MISSES = 2, 300, 4


class LearnedLessons(NamedTuple):
    lessons: list[Lesson]
    left_out: list[tuple[Lesson, str]]  # with the reason
    recurrences: tuple[Recurrence, ...] = ()  # those in the most runs first


def learn(corpus: Corpus) -> LearnedLessons:
    """Run every miner, and keep the best believable lesson on each topic."""
    lessons, left_out = [], []
    mined = list(proposals(corpus, MINERS))
    for lesson in (*mined, *_near_misses(corpus, mined)):
        if not all(corpus.values.is_public(line, folder) for folder, line in _commands_in(lesson.claim)):
            continue  # a report would show the value
        if reason := doubt(lesson, corpus):
            left_out.append((lesson, reason))
        else:
            lessons.append(lesson)
    best: dict[object, Lesson] = {}
    for lesson in sorted(
        lessons, key=lambda lesson: (-weight_of(lesson.evidence), -lesson.score, -len(lesson.claim.remedy), lesson.text)
    ):
        best.setdefault(lesson.claim.topic, lesson)
    kept = [lesson for lesson in lessons if best[lesson.claim.topic] is lesson]
    advised = {
        (lesson.claim.kind, advice) for lesson in kept if not lesson.is_offer for advice in advice_in(lesson.claim)
    }
    kept = [lesson for lesson in kept if not _is_implied(lesson, advised)]
    return LearnedLessons(kept, left_out, recurrences(corpus, kept))


def proposals(corpus: Corpus, miners: Iterable[Miner]) -> Iterator[Lesson]:
    return (lesson for miner in miners for lesson in miner(corpus))


def _near_misses(corpus: Corpus, mined: list[Lesson]) -> Iterator[Lesson]:
    """As offers, the failures that lack just one run. Among very many runs, so few are chance."""
    if corpus.min_runs > FEWEST_RUNS and corpus.runs <= RUNS_FOR_CHANCE:
        topics = {lesson.claim.topic for lesson in mined}
        cited = {(one.trace.id, one.step) for lesson in mined if lesson.warns_of for one in lesson.evidence}
        found = [
            replace(lesson, is_offer=True)
            for lesson in proposals(corpus.with_min_runs(corpus.min_runs - 1), OF_FAILURES)
            if not (lesson.is_offer or lesson.claim.topic in topics or doubt(lesson, corpus))
            if cited.isdisjoint((one.trace.id, one.step) for one in lesson.evidence)
        ]
        yield from sorted(found, key=lambda lesson: -lesson.score)[:MAX_NEAR_MISSES]


def doubt(lesson: Lesson, corpus: Corpus) -> str:
    """Why a lesson should not be believed, or nothing."""
    reason = objection(lesson.claim, corpus.checkout)
    if reason:
        return reason
    # Runs from before the first occurrence tell of how the project used to be.
    first_seen = min(occurrence.trace.started for occurrence in lesson.evidence)
    dissent = [occurrence for occurrence in against(lesson.claim, corpus) if occurrence.trace.started >= first_seen]
    # Not every change to a generator's input bears on its output.
    share = 1 if lesson.claim.kind == "regenerate" else traps.DISSENT
    if len(dissent) > max(1, share * len(lesson.evidence)):
        return f"{len(dissent)} runs contradict it"
    return overturned(dissent, lesson.last_seen)


def advice_in(claim: LessonClaim) -> list[tuple[str, Words]]:
    """The commands that a claim tells an agent to run, each with its folder."""
    if claim.kind in ("procedure", "routine"):
        return commands_in(claim)
    if claim.kind == "folder":
        return [(claim.remedy[0], claim.subject)]
    if claim.kind == "error":
        return [(claim.remedy_folder, claim.remedy)] if claim.remedy else []
    if claim.kind == "first":
        return [(claim.remedy_folder, claim.remedy), (claim.folder, claim.subject)]
    return [(claim.folder, claim.remedy)] if claim.kind in ADVISE_THEIR_REMEDY else []


def _commands_in(claim: LessonClaim) -> list[tuple[str, Words]]:
    """Every command that would be committed with a claim, in the guidance or in the ledger."""
    named = {"command": claim.subject, "label": claim.subject, "regenerate": claim.subject[1:]}
    named |= dict.fromkeys({"rules", *traps.KINDS} - {"rejected"}, claim.subject)  # that one is vetted as it is found
    subject = named.get(claim.kind)
    return advice_in(claim) + ([(claim.folder, subject)] if subject else [])


def paths_in(claim: LessonClaim) -> Words:
    named = {
        "together": claim.subject + claim.remedy,
        "regenerate": claim.subject[:1],
        "procedure": claim.remedy[:1],
        "upkeep": claim.subject,
        **dict.fromkeys(
            ("place", "label", "folder", "folders", "rootless", "absent", "reading", "large"), claim.remedy
        ),
    }
    return tuple(path.rstrip("/") for path in (*named.get(claim.kind, ()), claim.folder, claim.elsewhere) if path)


def objection(claim: LessonClaim, checkout: Checkout) -> str:
    """Why a claim is not true of the checkout, or nothing."""
    reasons = [f"{path} is not in this checkout" for path in paths_in(claim) if not checkout.has(path)]
    reasons += [checkout.objection(line, folder) for folder, line in _news_in(claim)]
    if claim.kind in ("absent", "rootless"):
        reasons += (f"{path} is in this checkout now" for path in claim.subject if places.is_there(path, checkout))
    if claim.kind == "ignored" and not obstacles.are_ignored(claim.subject, checkout):
        reasons.append(f"git no longer ignores {claim.subject[0]}")
    if claim.kind == "place" and not places.defines(checkout, claim.remedy[0], claim.subject[0]):
        reasons.append(f"{claim.remedy[0]} no longer defines it")
    return next(filter(None, reasons), "")


def against(claim: LessonClaim, corpus: Corpus) -> list[Occurrence]:
    """The runs that contradict a claim."""
    return COUNTER_EVIDENCE[claim.kind](claim, corpus) if claim.kind in COUNTER_EVIDENCE else []


def overturned(dissent: list[Occurrence], last_seen: str) -> str:
    """Why newer runs overturn a claim that was last confirmed at `last_seen`, or nothing."""
    newer = sum(occurrence.trace.started > last_seen for occurrence in dissent)
    return f"{newer} newer runs contradict it" if newer >= RUNS_TO_OVERTURN else ""


def _news_in(claim: LessonClaim) -> list[tuple[str, Words]]:
    """The advice that the checkout must vouch for: not an option put right, nor a release that the user asks for."""
    if claim.kind == "option" and claim.subject[-1].startswith("-") and len(claim.remedy) <= len(claim.subject):
        return []
    return [one for one in advice_in(claim) if not (claim.kind == "procedure" and SHIPS.search(" ".join(one[1])))]


def _is_implied(lesson: Lesson, advised: set[tuple[str, tuple[str, Words]]]) -> bool:
    """A line that says when to run a command makes one that merely names it needless."""
    claim = lesson.claim
    if claim.kind == "regenerate":
        return ("procedure", (claim.folder, claim.remedy)) in advised
    if claim.kind != "command" or lesson.advises or invocation_of(without_variables(claim.remedy)).purpose in CHECKS:
        return False
    return any((kind, (claim.folder, claim.remedy)) in advised for kind in ("first", "regenerate", "procedure"))
