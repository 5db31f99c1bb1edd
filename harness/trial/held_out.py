"""Finds the tasks that stored runs may have taught the guidance about. A fair trial leaves them out."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from agentlint.base.git import git, git_in
from agentlint.base.text import one_line
from agentlint.harness.tasks import NamedTask
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Run
from agentlint.runs.outcomes import commits_of
from agentlint.runs.privacy.redact import redact
from agentlint.runs.store.commit_outcomes import CommitHistory

MIN_INSTRUCTION = 40  # characters; a shorter one could turn up in any conversation
TIME_TO_COMMIT = timedelta(days=1)


class _Commit(NamedTuple):
    """The commit that a task was mined from."""

    sha: str
    parents: list[str]
    authored: datetime
    paths: list[str]


def learned_from(tasks: Sequence[NamedTask], runs: Iterable[Run], repository: Repository) -> dict[str, str]:
    """The names of the tasks to leave out, each with why. Failed runs count too, since they weigh against lines."""
    commits = {task.name: _commit(repository, task.commit) for task in tasks if task.commit}
    # Stored runs are redacted, so these must be too.
    marks = {task.name: (redact(task.source), one_line(redact(task.instruction))) for task in tasks}
    history = CommitHistory(git_in(repository.root), since="")
    found: dict[str, str] = {}
    for run in runs:
        asked = one_line(" ".join(step.text for step in run.steps if step.role == "user"))
        made = {history.find(commit) for commit in commits_of(run)}
        edited = {path for step in run.steps if step.action for path in step.action.edits}
        for name, (source, instruction) in marks.items():
            commit = commits.get(name)
            if (source and run.source == source) or (len(instruction) >= MIN_INSTRUCTION and instruction in asked):
                found.setdefault(name, f"run {run.id} worked on it")
            elif commit and commit.sha[:7] in made:
                found.setdefault(name, f"run {run.id} made its commit")
            elif commit and _led_up_to(commit, run, edited):
                found.setdefault(name, f"run {run.id} edited its files just before its commit")
    return found


def _led_up_to(commit: _Commit, run: Run, edited: set[str]) -> bool:
    """People often commit an agent's work themselves."""
    is_recent = bool(run.started) and abs(commit.authored - datetime.fromisoformat(run.started)) <= TIME_TO_COMMIT
    if not (is_recent or run.commit in commit.parents):
        return False
    return any(f"/{edit}".replace("\\", "/").endswith(f"/{path}") for edit in edited for path in commit.paths)


def _commit(repository: Repository, sha: str) -> _Commit | None:
    """None for another repository's."""
    options = ("-z", "--name-only", "--no-renames", "--no-show-signature", "--format=%H%x00%P%x00%aI")
    shown = git(repository.root, "show", "--first-parent", *options, "--end-of-options", f"{sha}^{{commit}}", "--")
    if shown.returncode:
        return None
    sha, parents, authored, *paths = shown.stdout.decode(errors="replace").split("\0")
    changed = [path.lstrip("\n") for path in paths if path.strip()]
    return _Commit(sha, parents.split(), datetime.fromisoformat(authored), changed)
