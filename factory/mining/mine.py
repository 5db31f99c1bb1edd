"""Goes through history, newest first, until it has enough tasks. What it has examined once is not run again."""

import tomllib
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import tomli_w

from agentlint.base.hashing import key_of
from agentlint.factory.mining.examine import BROKEN, TOO_SLOW, ExaminedCommit, MiningContext, examine, is_candidate
from agentlint.factory.mining.history import LoggedCommit, commits, resolve, tree_of, write_tree
from agentlint.factory.mining.setup import SetupSpec, set_up
from agentlint.factory.mining.verifier import VERSION
from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.files import Scratch
from agentlint.gym_env.terminal.definition import ProjectSetup, TerminalTask
from agentlint.gym_env.terminal.env import TerminalEnv
from agentlint.gym_env.terminal.harbor import is_task, load_task
from agentlint.harness.executor import Executor
from agentlint.harness.guidance import Snapshot
from agentlint.harness.jobs.journal import open_journal
from agentlint.harness.jobs.resumable import ResumableJobs
from agentlint.harness.report.progress import Progress, still_working
from agentlint.harness.task_fit import commands_that_cannot_run, leak_in, searchable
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
    hides_tests: bool = False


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

    def reuse(commit: LoggedCommit, saved: dict[str, Any]) -> bool:
        result = ExaminedCommit(**saved)
        may_finish_now = result.reason == TOO_SLOW and request.seconds > result.timeout
        if may_finish_now or (result.task and (result.slowest > request.seconds or not is_task(output / result.task))):
            return False
        if result.task and result.timeout != request.seconds:
            _scale_timeout(output / result.task / "task.toml", request.seconds / result.timeout)
            jobs.save(commit, asdict(result := replace(result, timeout=request.seconds)))
        note(result)
        return True

    with Progress(None, unit="commit") as progress, open_journal(output / ".mining") as journal:
        setup, sandbox = _set_up(root, request, output), request.setup.sandbox
        repeats, hides_tests = request.repeats, request.hides_tests
        context = MiningContext(root, output, request.test, setup, sandbox, repeats, request.seconds, hides_tests)
        terms = (request.test, VERSION, setup and setup.folder.name, sandbox, repeats, hides_tests)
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


def misfits(guidance: Snapshot, folders: Sequence[Path], sandbox: str) -> Iterator[str]:
    """What would spoil a trial of this guidance on these tasks, the newest of which comes first."""
    tasks, texts = list(map(load_task, folders)), searchable(guidance)
    for task in tasks:
        if leak := leak_in(texts, task.metadata.get("answer_marks", ())):
            yield f"the guidance gives {task.name} away: {leak}"
    if tasks and guidance:
        with closing(TerminalEnv(tasks[0], sandbox=sandbox)) as env:
            for command in commands_that_cannot_run(env, tasks[0], guidance):
                yield f"the guidance names `{command}`, which cannot run in the tasks; --setup or --tools can add it"


def _scale_timeout(file: Path, factor: float) -> None:
    config = tomllib.loads(file.read_text("utf-8-sig"))
    config["verifier"]["timeout_sec"] = round(config["verifier"]["timeout_sec"] * factor, 3)
    file.write_text(tomli_w.dumps(config), "utf-8")


def _set_up(root: Path, request: MiningRequest, output: Path) -> ProjectSetup | None:
    with Scratch() as scratch, still_working("Still setting up"):
        write_tree(tree_of(root, resolve(root, request.revision)), newest := scratch.folder("newest"))
        return set_up(root, TerminalTask("", source=newest, git=True), request.setup, output / ".setup")
