"""The work of `agentlint run`: plans a batch of attempts, and keeps their runs in the store as they are made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.executor import Executor
from agentlint.harness.guidance import refuse_unreadable, with_pages
from agentlint.harness.keeping import Keeper, keep_run
from agentlint.harness.scene import Result
from agentlint.harness.tasks import gather_tasks
from agentlint.lint.project import Project
from agentlint.plugin.run import Run

WORKER_DIED = "its worker died on every try"


def in_project(attempt: Attempt, project: Project, *, with_guidance: bool) -> Attempt:
    """The attempt with the project's plugins, and its guidance or none. Guidance that would not load is refused."""
    guidance = with_pages(project.repository) if with_guidance else {}
    refuse_unreadable(guidance, attempt.load_as, attempt.agent.name)
    return replace(attempt, guidance=guidance, keeps_diff=True, disabled_plugins=project.settings.disable_plugins)


def plan_attempts(attempt: Attempt, sources: Sequence[str], repeats: int) -> list[Attempt]:
    """`repeats` rounds, each with the next seed, over the tasks that `sources` name or else the attempt's own."""
    tasks = [task.value for task in gather_tasks(attempt, sources)] if sources else [attempt.task]
    return [replace(attempt, task=task, seed=attempt.seed + repeat) for repeat in range(repeats) for task in tasks]


def run_attempts(
    attempts: Iterable[Attempt],
    executor: Executor,
    repository_root: Path | None,
    on_progress: Callable[[Run], None] | None = None,
) -> Iterator[Result]:
    """Carry out the attempts, and give their results in order of finishing. `on_progress` is called in the worker."""
    # A cluster's workers need not see the store, so their runs are kept only when they end.
    work = partial(_work, None if executor.is_remote else repository_root, on_progress)
    for finished in executor.map(work, attempts):
        result = finished.value or Result.of_fault(Run("", "", ()), WORKER_DIED)
        if repository_root:
            keep_run(repository_root, result.run)
        yield result


def _work(repository_root: Path | None, on_progress: Callable[[Run], None] | None, attempt: Attempt) -> Result:
    keeper = Keeper(repository_root) if repository_root else None

    def note(run: Run) -> None:
        if keeper:
            keeper.on_progress(run)
        if on_progress:
            on_progress(run)

    try:
        return carry_out(attempt, on_progress=note)
    except BaseException:  # Ctrl+C too
        if keeper:
            keeper.flush()
        raise
