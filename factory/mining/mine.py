"""Goes through history, newest first, until it has enough tasks. What it has examined once is not run again."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path

from agentlint.base.hashing import key_of
from agentlint.factory.mining.examine import BROKEN, ExaminedCommit, MiningContext, examine, is_candidate
from agentlint.factory.mining.history import LoggedCommit, commits, resolve, tree_of, write_tree
from agentlint.factory.mining.scripts import VERSION
from agentlint.factory.mining.setup import SetupSpec, set_up
from agentlint.gym_env.errors import SetupError
from agentlint.gym_env.sandboxes.scratch import Scratch
from agentlint.gym_env.terminal.definition import ProjectSetup, TerminalTask
from agentlint.gym_env.terminal.harbor import is_task
from agentlint.harness.executor import Executor
from agentlint.harness.jobs.journal import Journal, open_journal
from agentlint.runs.store.folder import make_private

TASKS = ".agentlint/tasks"
PATIENCE = 15  # commits, while none has made a task, after which tests that never pass end the search


@dataclass(frozen=True)
class MiningRequest:
    test: str
    recipe: SetupSpec
    revision: str = "HEAD"
    count: int = 50
    most_commits: int = 1000
    most_lines: int = 300
    repeats: int = 3
    seconds: float = 600


def candidates(root: Path, search: MiningRequest) -> list[LoggedCommit]:
    history = commits(root, search.revision, search.most_commits)
    return [commit for commit in history if is_candidate(commit, search.test, search.most_lines)]


def mine(
    root: Path,
    search: MiningRequest,
    found: Sequence[LoggedCommit],
    output: Path,
    workers: int = 1,
    on_finding: Callable[[ExaminedCommit], None] | None = None,
) -> list[ExaminedCommit]:
    """Examines the commits `found`, and writes the tasks to `output`."""
    for folder in (root / ".agentlint", root / TASKS, output / ".setup"):
        if folder.is_symlink():
            raise SetupError(f"{folder}: is a link, so it is left alone")
    if not output.exists() or output == root / TASKS:
        make_private(output)  # the tasks hold the project's code, and the answers
    findings: dict[str, ExaminedCommit] = {}
    with open_journal(output / ".mining") as journal:
        setup = _set_up(root, search, output)
        terms = MiningContext(root, output, search.test, setup, search.recipe.sandbox, search.repeats, search.seconds)
        made_with = (VERSION, setup and setup.folder.name, terms.sandbox)
        key = partial(key_of, search.test, *made_with, terms.repeats, terms.seconds)

        def note(finding: ExaminedCommit) -> None:
            findings[finding.commit] = finding
            if on_finding:
                on_finding(finding)

        waiting, unsaved = list(found), list[ExaminedCommit]()
        with Executor(workers) as executor:
            # In rounds of no more than are still wanted, so that the result does not depend on the number of workers.
            while waiting and (wanted := search.count - sum(bool(each.task) for each in findings.values())):
                if wanted == search.count:
                    if sum(each.reason == BROKEN for each in findings.values()) >= PATIENCE:
                        break
                    wanted = min(wanted, PATIENCE)
                batch, waiting = waiting[:wanted], waiting[wanted:]
                for done in executor.map(partial(examine, terms), _new(batch, journal, key, output, note)):
                    note(done.value or ExaminedCommit(done.job.id, "", reason="its worker kept dying"))
                    if done.value:
                        unsaved.append(done.value)
                    # Until something works, the cause may be a missing package that the user is about to install.
                    if any(each.task for each in findings.values()):
                        for finding in unsaved:
                            journal.put(key(finding.commit), asdict(finding))
                        unsaved.clear()
    return [findings[commit.id] for commit in found if commit.id in findings]


def _new(
    batch: Sequence[LoggedCommit],
    journal: Journal,
    key: Callable[[str], str],
    output: Path,
    note: Callable[[ExaminedCommit], None],
) -> Iterator[LoggedCommit]:
    for commit in batch:
        saved = journal.get(key(commit.id))
        if saved and (not saved["task"] or is_task(output / saved["task"])):
            note(ExaminedCommit(**saved))
        else:
            yield commit


def _set_up(root: Path, search: MiningRequest, output: Path) -> ProjectSetup | None:
    with Scratch() as scratch:
        write_tree(tree_of(root, resolve(root, search.revision)), newest := scratch.folder("newest"))
        return set_up(root, TerminalTask("", source=newest, git=True), search.recipe, output / ".setup")
