"""Puts a proposed change of the guidance on trial, and makes it only if it passes, for `refresh --trial`."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import NamedTuple

from agentlint.base.git import git, git_in
from agentlint.base.text import one_line
from agentlint.harness.tasks import NamedTask
from agentlint.harness.trial.api import Trial, TrialSetup
from agentlint.harness.trial.arms import TrialArm, with_changes
from agentlint.harness.trial.running import TrialFindings
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.project import Project
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Run
from agentlint.regenerate.writing.personal import keep_from_git
from agentlint.runs.outcomes import commits_of
from agentlint.runs.privacy.redact import redact
from agentlint.runs.store.labels import CommitHistory

MIN_INSTRUCTION = 40  # characters; a shorter one could turn up in any conversation
TIME_TO_COMMIT = timedelta(days=1)


@dataclass
class Gate:
    """A proposed change, the trial that it must pass, and what came of it."""

    proposal: Writer  # a dry run
    untested: list[str]  # the files whose changes were taken out of it
    trial: Trial | None = None  # None if the guidance would stay as it is
    left_out: dict[str, str] = field(default_factory=dict)  # why, by task
    findings: TrialFindings | None = None
    is_adopted: bool = False

    def decide(self) -> None:
        """Conducts the trial, and writes the proposal to the repository if it is shown to be no worse."""
        if self.trial:
            self.findings = self.trial.conduct()
            # Whoever stops a trial when it looks good would be fooled more often than its intervals say.
            if self.findings.stopped or not self.findings.comparisons[0].is_shown_not_worse:
                return
        with editing(self.proposal.repository) as writer:
            writer.adopt(self.proposal)
            keep_from_git(writer)
        self.is_adopted = bool(self.trial)


def untested_in(proposal: Writer, setup: TrialSetup) -> list[str]:
    """The changed files that a trial says nothing of: other agents', subfolders' and skills, which no run need read."""

    def loaded(arm: TrialArm) -> set[str]:
        briefing = arm.briefing(setup.attempt.load_as, setup.attempt.agent.name)
        return set(map(proposal.repository.real_path, briefing.paths))

    if not (changes := proposal.changes()):
        return []
    before, after = map(loaded, _arms(proposal))
    return [change.path for change in changes if change.path not in (before if change.after is None else after)]


def set_gate(project: Project, setup: TrialSetup, proposal: Writer, runs: Iterable[Run], untested: list[str]) -> Gate:
    """Plans the proposal's trial, on the tasks that `runs` cannot have taught it about."""
    tasks = setup.tasks(project)
    if not proposal.changes():
        return Gate(proposal, untested)
    left_out = learned_from(tasks, runs, project.repository)
    if not (held_out := [task for task in tasks if task.name not in left_out]):
        name, why = next(iter(left_out.items()))
        raise AgentlintError(f"the new guidance may have been learned from every task ({name}: {why}); add others")
    return Gate(proposal, untested, Trial(project, setup, _arms(proposal), held_out), left_out)


def _arms(proposal: Writer) -> list[TrialArm]:
    repository, changes = proposal.repository, proposal.changes()
    return [
        TrialArm("current", with_changes(repository, {change.path: change.before for change in changes})),
        TrialArm("refreshed", with_changes(repository, {change.path: change.after for change in changes})),
    ]


class _Commit(NamedTuple):
    sha: str
    parents: list[str]
    authored: datetime
    paths: list[str]


def learned_from(tasks: Sequence[NamedTask], runs: Iterable[Run], repository: Repository) -> dict[str, str]:
    """The tasks that `runs` may have taught the guidance about, each with why. A fair trial leaves them out.

    Failed runs count too, since they weigh against lines.
    """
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
