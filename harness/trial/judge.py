"""Asks a trial's judge the built-in questions about each run."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import NamedTuple

from agentlint.base.hashing import key_of
from agentlint.harness.jobs.journal import Journal
from agentlint.harness.jobs.resumable import Spending, usual_workers
from agentlint.harness.judging import deviation_in
from agentlint.harness.model_calls import ModelCaller, NoReply, TokenBudget, without_secrets
from agentlint.harness.scene import Result
from agentlint.harness.trial.conduct import turn_of
from agentlint.harness.trial.plan import TrialJob, TrialPlan
from agentlint.plugin.manager import Plugins
from agentlint.plugin.models import open_model
from agentlint.runs.conduct.questions import BREAKS_GUIDANCE, QUESTIONS
from agentlint.runs.conduct.turn import Evidence
from agentlint.runs.privacy.redact import redact


class Judgement(NamedTuple):
    found: dict[str, Evidence]
    failure: str = ""  # why a question has no answer


class Judge:
    """Every arm is held to the baseline's guidance, so that a lost line is still watched."""

    def __init__(self, plan: TrialPlan, journal: Journal, spending: Spending) -> None:
        self._spec, self._journal, self._spending = plan.attempt.judge, journal, spending
        self._guidance = redact(plan.briefings[plan.arms[0].name].text)
        self._open = cache(partial(open_model, plugins=Plugins(plan.attempt.disabled_plugins)))

    def read(self, runs: Sequence[tuple[TrialJob, Result]]) -> Iterator[Judgement]:
        """In order. No answer is paid for twice."""
        assert self._spec
        self._open(self._spec)  # once, before the threads share it
        limit = self._spending.budget.tokens
        budget = TokenBudget(limit - self._spending.tokens) if limit else None
        keys = [key_of("judge", job.key) for job, _ in runs]
        kept = [self._journal.get(key) or {} for key in keys]
        callers = [ModelCaller(self._open, replies, budget) for replies in kept]
        pool = ThreadPoolExecutor(usual_workers([self._spec]))
        try:
            for key, replies, caller, found in zip(
                keys, kept, callers, pool.map(self._ask, callers, runs), strict=True
            ):
                self._spending.tokens += caller.tokens
                if caller.new:
                    self._journal.put(key, without_secrets(replies | caller.new))
                yield found
        finally:
            pool.shutdown(cancel_futures=True)

    def _ask(self, caller: ModelCaller, run: tuple[TrialJob, Result]) -> Judgement:
        job, result = run
        turn, found = turn_of(result, redact(job.instruction), ""), {}
        ask = partial(caller.ask, self._spec, job.attempt.seed)
        for name, sentence in QUESTIONS.items() if turn.steps else ():
            guidance = self._guidance if name == BREAKS_GUIDANCE else ""
            try:
                if (guidance or name != BREAKS_GUIDANCE) and (reason := deviation_in(turn, sentence, ask, guidance)):
                    found[name] = Evidence(f"is flagged by the judge: {reason}", reason.step)
            except NoReply as failure:
                return Judgement(found, ": ".join(filter(None, (failure.cause, failure.detail))))
        return Judgement(found)
