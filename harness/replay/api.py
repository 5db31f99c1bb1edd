"""A replay in a repository, from opening its logs to writing its report. The `replay` command calls this."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import IO

import orjson

from agentlint.base.hashing import key_of
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import Journal, open_journal
from agentlint.harness.jobs.resumable import Budget, ResumableJobs, usual_workers
from agentlint.harness.model_calls import OVER_BUDGET, REJECTED, UNAVAILABLE, TokenBudget, without_secrets
from agentlint.harness.replay.job import ReplayedTurn, ReplayJob, ReplayWorker
from agentlint.harness.replay.plan import ReplayPlan, Show, make_plan
from agentlint.harness.replay.results.estimates import KnownError
from agentlint.harness.replay.results.result import (
    ReplayResult,
    ReplayTally,
    Threshold,
    back_test,
    check_gates,
    read_result,
    result_of,
)
from agentlint.harness.replay.results.summary import counted, write_report
from agentlint.harness.replay.results.turn_log import write_turn
from agentlint.harness.replay.sampling import (
    InputCounts,
    SampledTurn,
    Sampling,
    Source,
    files_source,
    sample_turns,
    with_shared_refusals,
)
from agentlint.harness.replay.scoring import ArmTurn
from agentlint.harness.replay.setup import BASELINE, ArmGuidance, ReplaySetup
from agentlint.harness.report.progress import Progress
from agentlint.lint.project import Project
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Run
from agentlint.runs.conduct.questions import QUESTIONS
from agentlint.runs.conduct.turn import Turn
from agentlint.runs.privacy.private_file import private_file

FOLDER = ".agentlint/replay"
HIDE_NAMES = (
    "Install the `names` extra and a spaCy model for the logs' language (python -m spacy download en_core_web_sm), "
    "or pass --send-names"
)
RESULT, TURNS = "result.json", "turns.jsonl"
# So many turns in a row with a provider's error end the replay: at its start, and once a turn has gone well.
PATIENCE_AT_FIRST, PATIENCE = 8, 40


@dataclass(frozen=True)
class ReplayRequest:
    """What a replay reads, checks, may spend and writes. With no candidate, the last result is back-tested."""

    setup: ReplaySetup
    logs: Sequence[Path] = ()  # with none, the run store is read
    later: Sequence[Path] = ()  # real logs from after the switch, for a back-test
    later_guidance: ArmGuidance | None = None  # what was in force in those
    thresholds: Sequence[Threshold] = ()
    known_errors: Mapping[str, KnownError] = field(default_factory=dict)
    budget: Budget = field(default_factory=Budget)
    workers: int | None = None
    ray_address: str | None = None
    output: Path | None = None
    report: Path | None = None
    fresh: bool = False  # ask again for what the journal holds
    accepted: Sequence[str] = ()  # parts of the names of behaviours that do not count against the candidate


class Replay:
    """A replay: `plan` reads the logs and asks no model, and `conduct` carries the plans out."""

    def __init__(self, project: Project, request: ReplayRequest, *, dry_run: bool = False) -> None:
        self._project, self._request = project, request
        self._open_store = partial(run_store, project.repository, "scratch" if dry_run else "read")
        self._folder = request.output or project.repository.root / project.repository.real_path(FOLDER)
        self.forecast = None if request.setup.candidate else read_result(self._folder / RESULT)
        # The forecast's deviations that a back-test cannot look for, with no judge.
        self.untested = _judges(self.forecast) if self.forecast and not request.setup.judge else []

    def plan(self, show: Show | None = None) -> list[ReplayPlan]:
        """The replay's plan, then the back-test's; either may be absent. `show` is given what would be sent."""
        request = self._request
        inputs = [] if self.forecast else [(request.logs, request.setup)]
        if request.later:
            inputs.append((request.later, self._later_setup()))
        plans = []
        for logs, setup in inputs:
            plans.append(plan := make_plan(self._source(logs), setup, show if setup.asks_models else None))
            if not plan.turns:
                place, left_out = ", ".join(map(str, logs)) or "the run store", +plan.counts.left_out
                why = f"left out: {counted(left_out)}" if left_out else "name logs, or use `runs import`"
                raise AgentlintError(f"{place}: holds no conversation to replay; {why}")
        return plans

    def preview(self, file: IO[bytes] | None) -> list[ReplayPlan]:
        """As `plan`, but also de-identifies all that would be sent, and writes it to `file` as JSON lines."""
        return self.plan(lambda line: file and file.write(orjson.dumps(line, str, orjson.OPT_APPEND_NEWLINE)))

    def conduct(self, plans: Sequence[ReplayPlan]) -> ReplayResult:
        """Gives the result, which is also saved with its report. With a `forecast`, gives only the back-test."""
        request, folder = self._request, self._folder
        if exposed := next(filter(None, (plan.exposure for plan in plans)), ""):
            raise AgentlintError(f"nothing was sent, because {exposed}. {HIDE_NAMES}")
        workers = request.workers or usual_workers(request.setup.models)
        with (
            open_journal(folder, without_secrets) as journal,
            Executor(workers, ray_address=request.ray_address, threads=True) as executor,
        ):
            run = partial(self._run, journal, executor)
            if self.forecast:
                return back_test(self.forecast, result_of(run(plans[-1], request.budget), {}))
            with private_file(folder / TURNS) as turns:
                tally = run(plans[0], request.budget, turns)
            result = result_of(tally, request.known_errors, request.accepted)
            result["gates"] = check_gates(result, request.thresholds)
            result["report"] = str(report := request.report or folder / "report.html")
            if request.later and not tally.stopped:
                left = request.budget.tokens and max(request.budget.tokens - tally.tokens, 1)
                result["back_test"] = back_test(result, result_of(run(plans[-1], Budget(left)), {}))
            with private_file(folder / RESULT) as file:
                file.write(orjson.dumps(result, option=orjson.OPT_INDENT_2))
            write_report(report, result, tally.examples, folder / TURNS)
        return result

    def _run(
        self, journal: Journal, executor: Executor, plan: ReplayPlan, budget: Budget, turns: IO[bytes] | None = None
    ) -> ReplayTally:
        """Replays the plan's turns within `budget`, without paying again for what the journal holds."""
        setup, plugins = replace(plan.setup, examples=plan.examples), self._project.plugins
        worker, tally = ReplayWorker(setup, plugins), ReplayTally(plan)
        jobs = ResumableJobs[ReplayJob](journal, executor, lambda job: job.key, budget)
        for spec in setup.models:
            plugins.load("models", spec.provider)  # a misspelt name must not wait for its first use
        # One turn may cost a hundred times another, so the budget is also checked before each request.
        token_budget = TokenBudget(budget.tokens) if budget.tokens else None
        errors_in_a_row, patience = 0, PATIENCE_AT_FIRST

        def job_for(chosen: SampledTurn, *rerun: int, extras: Iterable[bool] = ()) -> ReplayJob:
            key = key_of(chosen.run.id, chosen.cluster, chosen.span.start, setup.sampling.seed, *rerun)
            kept = None if self._request.fresh else journal.get(key)
            return ReplayJob(key, chosen, kept or {}, token_budget, *extras)

        def planned() -> Iterator[ReplayJob]:
            for number, chosen in enumerate(sample_turns(plan.source, setup.sampling, InputCounts(), setup.aim)):
                yield job_for(
                    chosen, extras=(_is_among(number, count, plan.turns) for count in (setup.realism, setup.discover))
                )

        def rounds() -> Iterator[tuple[bool, Iterator[ReplayJob]]]:
            """The planned turns, and then reruns. A log cannot answer again, so those need a baseline."""
            yield False, planned()
            comparison, known = tally.comparisons.get(BASELINE), dict[str, SampledTurn]()
            while comparison and not (tally.stopped or jobs.spending.stopped_by):
                if not (labels := comparison.turns_to_rerun(setup.reruns, self._request.accepted)):
                    return
                if not known.keys() >= set(labels):
                    sampled = sample_turns(plan.source, setup.sampling, InputCounts(), setup.aim)
                    known |= {one.label: one for one in sampled if one.label in labels}
                made = comparison.reruns
                yield True, iter([job_for(known[label], at) for at, label in enumerate(labels, made) if label in known])
                if comparison.reruns == made:
                    return

        lost = ReplayedTurn({arm: ArmTurn(Turn((), ()), failure="worker died") for arm in tally.arms})
        run = partial(jobs.run, worker, wanted=lambda: not tally.stopped, cost=lambda replayed: replayed.tokens)
        results = ((is_rerun, finished) for is_rerun, waiting in rounds() for finished in run(waiting))
        try:
            with Progress(plan.turns, unit="turn") as progress:
                for is_rerun, finished in results:
                    job, replayed = finished.job, finished.value or lost
                    if replayed.replies:
                        jobs.save(job, {**job.kept, **replayed.replies})
                    (tally.add_rerun if is_rerun else tally.add)(job.chosen, replayed)
                    if not is_rerun:
                        progress.advance(tokens=tally.tokens)
                        if turns:
                            write_turn(turns, job.chosen, replayed)
                    failures = [played.failure for played in replayed.arms.values()]
                    failures += [cause for _, cause in replayed.judged]
                    if any(failure.endswith((UNAVAILABLE, REJECTED)) for failure in failures):
                        errors_in_a_row += 1
                        tally.stopped = "errors" if errors_in_a_row >= patience else tally.stopped
                    elif any(failure.endswith(OVER_BUDGET) for failure in failures):
                        tally.stopped = "tokens"
                    else:
                        errors_in_a_row, patience = 0, PATIENCE
        except KeyboardInterrupt:
            tally.stopped = "interrupted"
        plugins.problems += tally.plugin_errors.values()
        tally.stopped = tally.stopped or jobs.spending.stopped_by
        return tally

    def _later_setup(self) -> ReplaySetup:
        """Later logs are sampled and classified as the replayed ones were."""
        setup, forecast = self._request.setup, self.forecast
        sampling = Sampling(**forecast["sampling"]) if forecast else setup.sampling
        sentences = forecast["sentences"] if forecast else dict(setup.deviations)
        if sampling.is_aimed:
            raise AgentlintError("an aimed replay forecasts no rate over all turns, so it cannot be back-tested")
        judged = forecast.get("judged", ()) if forecast else setup.judged
        consent = setup.sampling.require_consent or sampling.require_consent
        return replace(
            setup,
            candidate=None,
            baseline=None,
            simulator=None,
            logged_guidance=self._request.later_guidance or setup.logged_guidance,
            sampling=replace(sampling, conversations=None, require_consent=consent),
            deviations=tuple(sentences.items()) if setup.judge else (),
            classifiers=tuple(name for name in setup.classifiers if name in judged or name not in QUESTIONS),
            realism=0,
        )

    def _source(self, logs: Sequence[Path]) -> Source:
        if not logs:
            return self._stored_runs
        with self._open_store() as store:
            refusals = store.refusals()
        return with_shared_refusals(files_source(logs, self._project.plugins.load_all("importers")), refusals)

    def _stored_runs(self, left_out: Counter[str]) -> Iterator[Run]:
        with self._open_store() as store:
            left_out += {"consent withheld": len(store.refused())}
            left_out += {"set aside": sum(bool(run.set_aside) for run in store.summaries() if not run.refuses_training)}
            yield from store.runs()


def _judges(forecast: ReplayResult) -> list[str]:
    """The deviations that a judge decided."""
    return [*forecast.get("judged", ()), *forecast["sentences"]]


def _is_among(number: int, count: int, total: int) -> bool:
    """Picks `count` of `total`, evenly spread."""
    return (number + 1) * count // max(total, 1) > number * count // max(total, 1)
