"""Puts a proposed change of the guidance on trial, and makes it only if it passes, for `refresh --trial`."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from agentlint.harness.trial.api import Trial, TrialSetup
from agentlint.harness.trial.arms import TrialArm, with_changes
from agentlint.harness.trial.held_out import learned_from
from agentlint.harness.trial.running import TrialFindings
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.project import Project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Run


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
