"""The one gate between a lesson and the guidance. Logs are untrusted, and so is whatever a model made of them."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from agentlint.plugin.run import Run
from agentlint.regenerate.lessons.learn import advice_in, paths_in
from agentlint.regenerate.lessons.lesson import Corpus, Lesson, LessonClaim, Occurrence, code
from agentlint.regenerate.verify import commands, origin, prose, sentences
from agentlint.regenerate.verify.case import PLACEHOLDER, Case, Doubt, Ground
from agentlint.regenerate.verify.facts import Facts
from agentlint.regenerate.verify.witness import Witnesses
from agentlint.runs.commands.programs import Words, without_variables


class Verdict(NamedTuple):
    doubt: Doubt | None
    evidence: tuple[Occurrence, ...]  # those of the cited runs that bear on it
    rests_on: Words  # what the checkout must go on having, for `lapse_of`


class Verifier:
    def __init__(self, corpus: Corpus, load: Callable[[str], Run]) -> None:
        self.corpus, self.facts, self.witnesses = corpus, Facts(corpus.checkout), Witnesses(load)

    def verify(self, lesson: Lesson, grounds: Sequence[Ground] = ()) -> Verdict:
        """The gravest doubt about a lesson, if any. A model's lesson comes with the `grounds` that it cites."""
        case = Case(lesson, grounds, self.corpus, self.facts, self.witnesses)
        doubts = []
        for doubt in _doubts(case):
            if doubt.outcome == "withhold":
                return Verdict(doubt, lesson.evidence, ())
            doubts.append(doubt)
        gravest = min(doubts, key=lambda doubt: doubt.outcome == "offer", default=None)
        return Verdict(gravest, case.evidence, tuple(dict.fromkeys(case.rests_on)))

    def lapse_of(self, claim: LessonClaim) -> str:
        """Why a line that is already written may no longer stand, as far as the checkout shows; or nothing."""
        advice = advice_in(claim)
        for fact in claim.remedy if claim.kind == "proposed" else ():
            folder, tab, line = fact.partition("\t")
            if not tab and not self.facts.has_path(fact):
                return f"{fact} is not in this checkout"
            if words := tuple(line.split()):
                advice.append((folder, words))
                if objection := self.facts.objection(folder, words):
                    return objection
        harms = ((line, self.facts.harms.in_recipe(without_variables(line), folder)) for folder, line in advice if line)
        return next((f"{code(line)} {harm.reason}" for line, harm in harms if harm and not harm.is_outward), "")


def _doubts(case: Case) -> Iterator[Doubt]:
    for line in case.lines:
        if fault := sentences.fault_of_form(line):
            yield Doubt(fault, "withhold")
        if sentences.is_private(line):
            yield Doubt("it may hold a secret or personal data", "withhold")
    if case.is_prose:
        for number, line in enumerate(case.lines, 1):
            part = "the description" if number == len(case.lines) else f"step {number}"
            for doubt in prose.of_line(case, line):
                yield doubt._replace(reason=f"in {part}, {doubt.reason}") if case.lesson.skill else doubt
    else:
        yield from _of_mined(case)
    if case.grounds:
        yield from prose.of_grounds(case)


def _of_mined(case: Case) -> Iterator[Doubt]:
    """A miner says which commands its sentence advises, so they need not be read back out of it."""
    lesson = case.lesson
    advice = dict.fromkeys([*advice_in(lesson.claim), *lesson.advises])
    for folder, line in advice:
        yield from commands.of_mined(case, tuple(PLACEHOLDER.sub("*", word).strip('"') for word in line), folder)
        yield from origin.of_command(case, line)
    for path in paths_in(lesson.claim) + lesson.paths:
        if not (case.facts.has_path(PLACEHOLDER.sub("*", path)) or case.facts.ignores(path)):
            yield Doubt(f"{path} is not in this checkout")
    advised = {code(line) for _, line in advice}
    for span in (span for line in case.lines for span in sentences.SPAN.findall(line)):
        if code(span) not in advised and sentences.is_an_order(span):
            yield Doubt("it quotes an instruction that a tool printed", "withhold")
