"""Puts a dry run's changes on trial, and makes them only if they pass, for `refresh --trial`."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options import trial
from agentlint.cli.render.output import paint
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.project import Project
from agentlint.plugin.errors import AgentlintError

if TYPE_CHECKING:
    from agentlint.harness.trial.arms import TrialArm
    from agentlint.harness.trial.plan import TrialPlan
    from agentlint.harness.trial.running import TrialFindings
    from agentlint.runs.store.run_store import Store


@click.command()
@trial.trial_options
def _setup(setup: trial.TrialSetup) -> trial.TrialSetup:
    return setup


# `refresh` takes these unread, since reading them needs a model and the harness's extra.
GATE_OPTIONS = _setup.params


def read_setup(is_wanted: bool, given: dict[str, Any]) -> trial.TrialSetup | None:
    context = click.get_current_context()
    if is_wanted:
        setup: trial.TrialSetup = context.invoke(_setup, **given)
        return setup
    for option in GATE_OPTIONS:
        if context.get_parameter_source(str(option.name)) == click.core.ParameterSource.COMMANDLINE:
            raise click.UsageError(f"{option.opts[-1]} needs --trial")
    return None


@dataclass
class Gate:
    session: Project
    setup: trial.TrialSetup
    proposal: Writer  # a dry run
    untested: list[str]  # the files whose changes were taken out of it
    plan: TrialPlan | None = None  # None if the guidance would stay as it is
    left_out: dict[str, str] = field(default_factory=dict)  # why, by task
    planned: dict[str, Any] = field(default_factory=dict)
    findings: TrialFindings | None = None
    is_adopted: bool = False

    def decide(self, *, dry_run: bool) -> None:
        if self.left_out:
            tasks = count(len(self.left_out), "task")
            click.echo(f"Left out {tasks} that the new guidance may have been learned from.", err=True)
        if dry_run:
            self.planned = trial.preview(self.session, self.plan) if self.plan else {}
            return
        if self.plan:
            self.findings = trial.conduct(self.session, self.setup, self.plan)
            # Whoever stops a trial when it looks good would be fooled more often than its intervals say.
            if self.findings.stopped or not self.findings.comparisons[0].is_shown_not_worse:
                return
        with editing(self.session.repository) as writer:
            writer.adopt(self.proposal)
        self.is_adopted = bool(self.plan)

    @property
    def exit_status(self) -> int:
        return (trial.exit_status(self.findings) or 1) if self.findings and not self.is_adopted else 0

    def as_json(self) -> dict[str, Any]:
        found = trial.findings_json(self.session, self.setup, self.findings) if self.findings else self.planned
        untested = {"untested": self.untested} if self.untested else {}
        return {"adopted": self.is_adopted, "learned_from": self.left_out, **untested, **found}

    def print(self) -> None:
        if self.findings:
            trial.print_findings(self.session, self.setup, self.findings)
            if self.is_adopted:
                click.echo(paint("Adopted the new guidance.", fg="green", bold=True))
            else:
                why = "the trial is unfinished" if self.findings.stopped else "it was not shown to be no worse"
                click.echo(paint(f"The new guidance was not adopted: {why}. No guidance was changed.", bold=True))
        elif not self.plan:
            loaded = " that this agent loads" * bool(self.untested)
            click.echo(f"The guidance{loaded} would stay as it is, so there is nothing to try.")
        if self.untested:
            click.echo("Left unchanged, since this agent does not load their text when a run starts:")
            click.echo(paint("".join(f"  {path}\n" for path in self.untested)), nl=False)
            click.echo("Another --agent or --load-as may. `agentlint refresh` changes them with no trial.")


def untested_in(proposal: Writer, setup: trial.TrialSetup) -> list[str]:
    """The changed files that a trial says nothing of: other agents', subfolders' and skills, which no run need read."""

    def loaded(arm: TrialArm) -> set[str]:
        briefing = arm.briefing(setup.attempt.load_as, setup.attempt.agent.name)
        return set(map(proposal.repository.real_path, briefing.paths))

    if not (changes := proposal.changes()):
        return []
    before, after = map(loaded, _arms(proposal))
    return [change.path for change in changes if change.path not in (before if change.after is None else after)]


def set_gate(session: Project, setup: trial.TrialSetup, proposal: Writer, store: Store, untested: list[str]) -> Gate:
    from agentlint.harness.trial.held_out import learned_from

    tasks = setup.tasks(session)
    if not proposal.changes():
        return Gate(session, setup, proposal, untested)
    left_out = learned_from(tasks, store.runs(), session.repository)
    if not (held_out := [task for task in tasks if task.name not in left_out]):
        name, why = next(iter(left_out.items()))
        raise AgentlintError(f"the new guidance may have been learned from every task ({name}: {why}); add others")
    return Gate(session, setup, proposal, untested, setup.plan(session, _arms(proposal), held_out), left_out)


def _arms(proposal: Writer) -> list[TrialArm]:
    from agentlint.harness.trial.arms import TrialArm, with_changes

    repository, changes = proposal.repository, proposal.changes()
    return [
        TrialArm("current", with_changes(repository, {change.path: change.before for change in changes})),
        TrialArm("refreshed", with_changes(repository, {change.path: change.after for change in changes})),
    ]
