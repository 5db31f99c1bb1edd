import pytest

from agentlint.harness.executor import Executor
from agentlint.harness.jobs.resumable import Budget, Spending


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
