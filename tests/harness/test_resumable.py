from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pytest

from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import Journal, open_journal
from agentlint.harness.jobs.resumable import Budget, ResumableJobs, Spending


@pytest.fixture
def journal(tmp_path: Path) -> Iterator[Journal]:
    with open_journal(tmp_path / "journal") as opened:
        yield opened


def test_only_jobs_with_no_usable_result_are_run(journal: Journal) -> None:
    jobs = ResumableJobs[int](journal, Executor(), str)
    jobs.save(1, "good")
    jobs.save(2, "stale")
    finished = jobs.run(str, range(4), reuse=lambda _, saved: saved == "good")
    assert [one.job for one in finished] == [0, 2, 3]
    assert journal.get("1") == jobs.saved(1) == "good"


@pytest.mark.parametrize("workers", [1, 4])
def test_more_jobs_are_drawn_when_the_last_ones_disappoint(journal: Journal, workers: int) -> None:
    kept: list[int] = []
    with Executor(workers, threads=True) as executor:
        jobs = ResumableJobs[int](journal, executor, str)
        for one in jobs.run(lambda n: n % 3 == 2, count(), wanted=lambda: len(kept) + jobs.spending.running < 3):
            if one.value:
                kept.append(one.job)
    assert (sorted(kept), jobs.spending.jobs) == ([2, 5, 8], 9)


def test_reused_jobs_take_nothing_of_the_budget(journal: Journal) -> None:
    jobs = ResumableJobs[int](journal, Executor(), str, Budget(tokens=20))
    jobs.save(0, "done")
    finished = jobs.run(str, count(), reuse=lambda *_: True, cost=lambda _: 10)
    assert [one.job for one in finished] == [1, 2]
    assert (jobs.spending.tokens, jobs.spending.stopped_by) == (20, "tokens")


@pytest.mark.parametrize("workers", [1, 8])
@pytest.mark.parametrize(
    ("budget", "done", "stopped_by"),
    [
        (Budget(), 10, ""),
        (Budget(tokens=350), 3, "tokens"),
        (Budget(tokens=1000), 10, ""),
        (Budget(jobs=4), 4, "jobs"),
        (Budget(seconds=1e-9), 0, "seconds"),
    ],
)
def test_jobs_stop_at_the_budget(workers, budget, done, stopped_by):
    spending = Spending(budget)
    with Executor(workers, threads=True) as executor:
        finished = list(spending.map(executor, lambda job: 100, range(10), cost=int))
    assert sorted(one.job for one in finished) == list(range(done))
    assert (spending.tokens, spending.stopped_by) == (100 * done, stopped_by)


def test_jobs_that_run_away_together_keep_to_the_budget():
    spending = Spending(Budget(tokens=1000))
    with Executor(4, threads=True) as executor:
        wants = [10, *[5000] * 9]
        costs = [done.value for done in spending.map(executor, int, wants, cost=int, capped=min)]
    assert (sorted(costs), spending.stopped_by) == ([10, 247, 247, 248, 248], "tokens")


def test_what_cheap_jobs_give_back_is_spent():
    spending = Spending(Budget(tokens=400))
    with Executor(8, threads=True) as executor:
        assert len(list(spending.map(executor, int, [100, *[1] * 20], cost=int))) == 21
