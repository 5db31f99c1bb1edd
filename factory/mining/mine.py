"""Goes through history, newest first, until it has enough tasks. What it has examined once is not run again."""

from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from agentlint.base.hashing import key_of
from agentlint.factory.mining.examine import BROKEN, ExaminedCommit, MiningContext, examine, is_candidate
from agentlint.factory.mining.history import LoggedCommit, commits, resolve, tree_of, write_tree
from agentlint.factory.mining.setup import SetupSpec, set_up
from agentlint.factory.mining.verifier import VERSION
from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.files import Scratch
from agentlint.gym_env.terminal.definition import ProjectSetup, TerminalTask
from agentlint.gym_env.terminal.harbor import is_task
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import open_journal
from agentlint.harness.jobs.resumable import ResumableJobs
from agentlint.harness.report.progress import Progress
from agentlint.runs.store.folder import make_private

TASKS = ".agentlint/tasks"
PATIENCE = 15  # commits, while none has made a task, after which tests that never pass end the request


@dataclass(frozen=True)
class MiningRequest:
    test: str
    setup: SetupSpec
    revision: str = "HEAD"
    count: int = 50
    most_commits: int = 1000
    most_lines: int = 300
    repeats: int = 3
    seconds: float = 600


def candidates(root: Path, request: MiningRequest) -> list[LoggedCommit]:
    """The commits that are worth testing, newest first."""
    history = commits(root, request.revision, request.most_commits)
    return [commit for commit in history if is_candidate(commit, request.test, request.most_lines)]


def mine(
    root: Path, request: MiningRequest, output: Path, workers: int = 1, on_start: Callable[[int], None] = lambda _: None
) -> list[ExaminedCommit]:
    """Examines the candidates, and writes their tasks to `output`. `on_start` is told how many there are."""
    if not (found := candidates(root, request)):
        return []
    on_start(len(found))
    for folder in (root / ".agentlint", root / TASKS, output / ".setup"):
        if folder.is_symlink():
            raise SetupError(f"{folder}: is a link, so it is left alone")
    if not output.exists() or output == root / TASKS:
        make_private(output)  # the tasks hold the project's code, and the answers
    results: dict[str, ExaminedCommit] = {}

    def tasks_made() -> int:
        return sum(bool(result.task) for result in results.values())

    def note(result: ExaminedCommit) -> None:
        results[result.commit] = result
        progress.advance(tasks=tasks_made())

    def reuse(_: LoggedCommit, saved: dict[str, Any]) -> bool:
        if is_usable := not saved["task"] or is_task(output / saved["task"]):
            note(ExaminedCommit(**saved))
        return is_usable

    with Progress(None, unit="commit") as progress, open_journal(output / ".mining") as journal:
        setup, sandbox = _set_up(root, request, output), request.setup.sandbox
        context = MiningContext(root, output, request.test, setup, sandbox, request.repeats, request.seconds)
        terms = (request.test, VERSION, setup and setup.folder.name, sandbox, request.repeats, request.seconds)
        waiting, unsaved = found, []
        with Executor(workers) as executor:
            jobs = ResumableJobs[LoggedCommit](journal, executor, lambda commit: key_of(*terms, commit.id))
            # In rounds of no more than are still wanted, so that the result does not depend on the number of workers.
            while waiting and (wanted := request.count - tasks_made()):
                if not tasks_made():
                    if sum(result.reason == BROKEN for result in results.values()) >= PATIENCE:
                        break
                    wanted = min(wanted, PATIENCE)
                batch, waiting = waiting[:wanted], waiting[wanted:]
                for done in jobs.run(partial(examine, context), batch, reuse=reuse):
                    note(done.value or ExaminedCommit(done.job.id, "", reason="its worker kept dying"))
                    if done.value:
                        unsaved.append(done.job)
                    # Until something works, the cause may be a missing package that the user is about to install.
                    if tasks_made():
                        for commit in unsaved:
                            jobs.save(commit, asdict(results[commit.id]))
                        unsaved.clear()
    return [results[commit.id] for commit in found if commit.id in results]


def _set_up(root: Path, request: MiningRequest, output: Path) -> ProjectSetup | None:
    with Scratch() as scratch:
        write_tree(tree_of(root, resolve(root, request.revision)), newest := scratch.folder("newest"))
        return set_up(root, TerminalTask("", source=newest, git=True), request.setup, output / ".setup")
