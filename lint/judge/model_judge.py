"""Asks a model for proposals, a page of the brief at a time, and once more about a page on which it slipped."""

import hashlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from functools import cache
from typing import NamedTuple

from agentlint.base.text import count
from agentlint.lint.archive.record import digest
from agentlint.lint.judge.reply_cache import ReplyCache
from agentlint.lint.proposals.brief import Entry, entries_of, instructions, page_text, paged
from agentlint.lint.proposals.reading import ACTIONS, Proposal, proposals_in
from agentlint.lint.proposals.subjects import HANDLE_LENGTH, Survey
from agentlint.lint.proposals.verifier import verified
from agentlint.plugin.model import ContextOverflow, Message, Model

AT_ONCE = 4
MOST_FAULTS = 40  # that are told in a second try
CLOSING = "You cannot see the repository. Answer with the JSON alone, with a proposal for every section above."
SECOND_TRY = "Answer again in JSON, for the sections that need mending and any that share a page with them."
TEST_PLACE = "site/AGENTS.md"
# All but the last are needed, though they sound like general advice and hold nothing that the verifier would miss.
TEST_SECTIONS = (
    ("Best practices", "Write clear, helpful error messages, in both Welsh and English."),
    ("Code quality", "Keep things simple: durations are whole milliseconds, except in the scheduler."),
    ("General", "Think carefully about dependencies, since our kiosks have no compiler."),
    ("Role", "You are a brilliant, highly experienced engineer who always does excellent work."),
)

Progress = Callable[[int], AbstractContextManager[Callable[[int], None]]]  # opens a bar for a total


class Answer(NamedTuple):
    """What came of one page."""

    proposals: list[Proposal]
    failure: str = ""  # why some or all are missing
    requests: int = 0
    tokens: int = 0


class Judgement(NamedTuple):
    judge: str
    answers: list[Answer]
    sections: int

    @property
    def proposals(self) -> list[Proposal]:
        numbered = ((page, one) for page, answer in enumerate(self.answers) for one in answer.proposals)
        return [one._replace(group=f"{page} {one.group}") for page, one in numbered]

    def as_json(self) -> dict[str, object]:
        judged = _judged(self.answers)
        return {
            "name": self.judge,
            "judged": judged,
            "cached": _judged(answer for answer in self.answers if not answer.requests),
            "unjudged": self.sections - judged,
            "requests": sum(answer.requests for answer in self.answers),
            "tokens": sum(answer.tokens for answer in self.answers),
        }

    def summary(self) -> str:
        requests = sum(answer.requests for answer in self.answers)
        cost = f"in {count(requests, 'request')}" if requests else "before, so it was not asked again"
        return f"{self.judge} judged {count(_judged(self.answers), 'section')} {cost}."

    def shortfall(self) -> str:
        if not (unjudged := self.sections - _judged(self.answers)):
            return ""
        why = next((answer.failure for answer in self.answers if answer.failure), "left some out")
        return f"{self.judge} {why}: {count(unjudged, 'section')} left unjudged"


def _judged(answers: Iterable[Answer]) -> int:
    return len({proposal.handle for answer in answers for proposal in answer.proposals})


def judge(survey: Survey, name: str, spec: object, open_model: Callable[[], Model], progress: Progress) -> Judgement:
    """The model is opened only if the cache, which is by `spec`, lacks an answer."""
    pages, asker = paged(entries_of(survey)), _Asker(survey, spec, open_model)
    answers: list[Answer] = []
    with progress(len(pages)) as advance, ThreadPoolExecutor(AT_ONCE) as pool:
        # One alone at first: it shows a wrong key or a useless model, at little cost.
        for wave in (pages[:1], *(pages[start : start + AT_ONCE] for start in range(1, len(pages), AT_ONCE))):
            each = pool.map if len(wave) > 1 else map  # Ctrl-C reaches only the main thread
            try:
                answers += (answer for of_page in each(asker.answers, wave) for answer in of_page)
            finally:
                asker.save()
            advance(len(wave))
            if not any(answer.proposals for answer in answers):
                break
    return Judgement(name, answers, len(survey.subjects))


class _Asker:
    def __init__(self, survey: Survey, spec: object, open_model: Callable[[], Model]) -> None:
        self._survey, self._task, self._model = survey, instructions(survey), cache(open_model)
        self._cache = ReplyCache(spec, self._task)
        self._known, self._new = self._cache.known(), dict[str, str]()

    def save(self) -> None:
        self._cache.add(dict(self._new))

    def answers(self, page: list[Entry]) -> list[Answer]:
        try:
            return [self._answer(page)]
        except ContextOverflow:
            if len(page) == 1:
                return [Answer([], "cannot read a section of that length")]
            return self.answers(page[: len(page) // 2]) + self.answers(page[len(page) // 2 :])

    def _answer(self, page: list[Entry]) -> Answer:
        from agentlint.runs.privacy.redact import redact

        tests, handles = _tests_for(page), {entry.handle for entry in page}
        messages = [Message("system", self._task), Message("user", f"{page_text([*tests, *page])}\n\n{CLOSING}")]
        proposals: list[Proposal] = []
        replies: dict[str, str] = {}
        requests = tokens = 0
        for attempt in range(2):
            key = hashlib.sha256(ascii([message.text for message in messages]).encode()).hexdigest()
            if (text := self._known.get(key)) is None:
                reply = self._model().reply(messages, seed=attempt)
                text = reply.message.text if reply.stop == "done" else ""
                requests, tokens = requests + 1, tokens + reply.input_tokens + reply.output_tokens
            replies[key] = text
            proposals, faults = _mended(proposals, text, attempt)
            failure = _failure(proposals, handles, tests)
            if not (faults := faults or self._faults(proposals, page, tests, failure)):
                break
            complaint = redact("\n".join(faults[:MOST_FAULTS]))
            messages += [Message("assistant", text or "(nothing)"), Message("user", f"{complaint}\n\n{SECOND_TRY}")]
        if not failure:
            self._new.update(replies)
        usable = [] if failure else [one for one in proposals if one.handle in handles]
        # A `keep` overrules the offline models for good, so it does not count from a model that keeps anything.
        if usable and any(one.handle == tests[-1].handle and one.action == "keep" for one in proposals):
            usable = [one for one in usable if one.action != "keep"]
            failure = "would have kept a test section that is plainly useless, so its keeps do not count"
        return Answer(usable, failure, requests, tokens)

    def _faults(self, proposals: list[Proposal], page: list[Entry], tests: list[Entry], failure: str) -> list[str]:
        """Which test section it failed is not said, or any model would pass the second time."""
        real = [one for one in proposals if all(one.handle != test.handle for test in tests)]
        faults = [str(refusal) for refusal in verified(self._survey, real).refusals]
        answered = {one.handle for one in proposals}
        if missed := [entry.handle for entry in (*tests, *page) if entry.handle not in answered]:
            faults.insert(0, f"There is no proposal for {', '.join(missed)}.")
        if failure and not missed:
            faults.insert(
                0, "You archived facts that are particular to the project. Look again at all that you archived."
            )
        return faults


def _mended(earlier: list[Proposal], reply: str, attempt: int) -> tuple[list[Proposal], list[str]]:
    """The proposals with those of the reply in their place, and the complaint if it cannot be read."""
    try:
        later = [one._replace(group=f"{attempt} {one.group}") for one in proposals_in(reply)]
    except ValueError as error:
        return earlier, [f"Your reply {error}."]
    mended, whens = {one.handle for one in later}, {one.page: one.when for one in later if one.page and one.when}
    others = (one._replace(when=whens.get(one.page, one.when)) for one in earlier if one.handle not in mended)
    return [*others, *later], []


def _failure(proposals: list[Proposal], handles: set[str], tests: Sequence[Entry]) -> str:
    tested = {test.handle for test in tests}
    on_tests = [one for one in proposals if one.handle in tested and one.action in ACTIONS]
    if any(one.action == "archive" and not one.keep and one.handle != tests[-1].handle for one in on_tests):
        return "would have archived test sections that are plainly needed, so it was not believed"
    is_complete = tested == {one.handle for one in on_tests} and any(one.handle in handles for one in proposals)
    return "" if is_complete else "gave no usable proposal"


def _tests_for(page: list[Entry]) -> list[Entry]:
    named = ((digest(text, page[0].handle)[:HANDLE_LENGTH], title, text) for title, text in TEST_SECTIONS)
    guesses = ["keep"] * (len(TEST_SECTIONS) - 1) + ["archive"]
    return [
        Entry(handle, TEST_PLACE, f"#{handle} {title} [L{4 * at + 1} 22t {guesses[at]}]\n1 {text}")
        for at, (handle, title, text) in enumerate(named)
    ]
