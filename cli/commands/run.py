"""`agentlint run`: have an agent work on tasks, and print its runs."""

from __future__ import annotations

import signal
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import POSITIVE, format_option
from agentlint.cli.options.destinations import OUTPUT_FILE, open_private
from agentlint.cli.options.harness import attempt_options, can_be_written, executor_options
from agentlint.cli.options.models import Count
from agentlint.cli.render.output import INTERRUPTED, paint, print_diff, print_json, warn
from agentlint.cli.render.run import OUTCOME_COLOURS, print_step
from agentlint.lint.project import open_project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.run import Run

if TYPE_CHECKING:
    from agentlint.harness.attempt import Attempt
    from agentlint.harness.scene import Result

ENDINGS = {
    "steps": "stopped at --max-steps",
    "tokens": "stopped at --max-run-tokens",
    "seconds": "stopped at --max-seconds",
    "context": "the model's context was full; try --condense-at",
    "refused": "the model refused",
    "resources": "stopped at the sandbox's limit on memory, processes or disk",
    "stuck": "the model's replies could not be acted on",
}


@click.command("run")
@click.argument("named", nargs=-1, metavar="[TASKS]...")
@click.option("-p", "--prompt", help="Instead of TASKS: work on this in a scratch copy of the repository.")
@click.option("--setup", metavar="COMMAND", help="With --prompt: installs the project, once, with the network.")
@click.option("--test", metavar="COMMAND", help="With --prompt: the run succeeds if this passes afterwards.")
@click.option("--patch", type=OUTPUT_FILE, help="Write one run's changes here.")
@attempt_options
@click.option("-n", "--repeats", type=POSITIVE, default=1, help="Runs of each task.")
@click.option("--seed", type=Count(0), default=0, help="For the tasks that are drawn, and the model.")
@click.option("--guidance/--no-guidance", default=True, help="Whether the agent gets this repository's guidance.")
@click.option("--keep/--no-keep", default=True, help="Whether runs go into the run store.")
@executor_options
@format_option
def command(
    named: tuple[str, ...],
    prompt: str | None,
    setup: str | None,
    test: str | None,
    patch: Path | None,
    attempt: Attempt,
    repeats: int,
    seed: int,
    guidance: bool,
    keep: bool,
    workers: int | None,
    ray_address: str | None,
    output_format: str,
) -> None:
    """Have an agent work on tasks in a sandbox, under this repository's guidance.

    TASKS are task folders or files, or names of built-in tasks such as 'project/*'. With none, the environment draws
    one. Your checkout is never changed. Exit status 1 means that a run failed.
    """
    from agentlint.harness.attempt import Interrupted
    from agentlint.harness.batch import in_project, plan_attempts, run_attempts
    from agentlint.harness.executor import Executor

    if prompt is None and (setup or test):
        raise click.UsageError("--setup and --test go with --prompt; a task brings its own")
    if prompt is not None and (named or not prompt.strip()):
        raise click.UsageError("--prompt takes an instruction, in place of TASKS")
    if prompt and prompt != prompt.encode(errors="replace").decode():
        raise click.UsageError("--prompt is not valid UTF-8")
    if patch and not (patch.parent.is_dir() and can_be_written(patch)):
        raise AgentlintError(f"--patch: {patch} cannot be written, so the changes would be lost")
    project = open_project()
    attempt = in_project(replace(attempt, seed=seed), project, with_guidance=guidance)
    if prompt:
        from agentlint.factory.prompt_task import prompt_task, takes_prompt

        if not takes_prompt(attempt.environment, has_commands=bool(setup or test)):
            raise click.UsageError("--prompt is for the terminal, or without --setup and --test, for research")
        attempt = replace(attempt, task=prompt_task(project.repository, attempt, prompt, setup, test))
    attempts = plan_attempts(attempt, named, repeats)
    if patch and len(attempts) > 1:
        raise click.UsageError(f"--patch takes the changes of one run, and there would be {len(attempts)}")
    is_text = output_format == "text"
    narrator = _Narrator() if is_text and len(attempts) == 1 and not ray_address else None
    if is_text and len(attempts) > 1:
        tasks = count(len(attempts) // repeats, "task")
        click.echo(f"{count(len(attempts), 'run')}: {tasks}, {count(repeats, 'time')} each.")
    results, status = [], 0
    on_sigterm = signal.signal(signal.SIGTERM, signal.default_int_handler)  # as from `timeout`, or a cancelled CI job
    try:
        with Executor(min(workers or 1, len(attempts)), ray_address=ray_address) as executor:
            for result in run_attempts(attempts, executor, project.repository.root if keep else None, narrator):
                if patch:
                    _write_patch(patch, result.diff)
                results.append(_as_json(result))
                if is_text:
                    _print_result(result, narrator)
    except KeyboardInterrupt as interrupt:
        status = INTERRUPTED
        _save_unfinished(interrupt.diff if isinstance(interrupt, Interrupted) else "", patch, shows=bool(narrator))
    finally:
        signal.signal(signal.SIGTERM, on_sigterm)
    tally = Counter("fault" if result["fault"] else result["outcome"] for result in results)
    if is_text:
        if tally.total() > 1:
            click.echo(", ".join(f"{number:,} {kind}" for kind, number in tally.most_common()) + ".")
        if keep and tally["fault"] < tally.total():
            click.echo("`agentlint runs show ID` prints a run, and `agentlint regenerate` learns from them.")
    else:
        print_json({"runs": results, **{kind: tally[kind] for kind in ("success", "failure", "unknown", "fault")}})
    for problem in project.plugins.problems:
        warn(problem, "error")
    if tally["fault"] or project.plugins.problems:
        sys.exit(status or 2)
    sys.exit(status or (1 if tally["failure"] else 0))


def _write_patch(file: Path, diff: str) -> None:
    from agentlint.gym_env.terminal.changes import TOO_LARGE

    with open_private(file) as opened:
        opened.write(diff.encode())
    for name in TOO_LARGE.findall(diff):
        warn(f"{name.removeprefix('b/')}: is too large for the patch; give `git apply` an --exclude for it")


def _save_unfinished(diff: str, patch: Path | None, *, shows: bool) -> None:
    from agentlint.gym_env.terminal.changes import for_reading

    if diff and patch:
        _write_patch(patch, diff)
    if shows:
        click.echo()
        print_diff(for_reading(diff))
    saved = f" The changes so far are in {patch}." if diff and patch else ""
    click.echo(paint(f"Interrupted.{saved}"), err=True)


class _Narrator:
    """Prints the steps that it has not printed yet."""

    def __init__(self) -> None:
        self._printed = 0

    def __call__(self, run: Run) -> None:
        for number, step in enumerate(run.steps[self._printed :], self._printed + 1):
            if number > 1 or step.role != "system":
                print_step(number, step)
        self._printed = len(run.steps)


def _print_result(result: Result, narrator: _Narrator | None) -> None:
    from agentlint.gym_env.terminal.changes import for_reading

    run = result.run
    if narrator:
        narrator(run)
        click.echo()
        print_diff(for_reading(result.diff))
        for line in (result.rubric or ("" if result.succeeded else result.verifier_output)).splitlines():
            click.echo(paint(line))
    status = "fault" if result.fault else run.outcome.status
    spent = f"{count(result.turns, 'step')}, {count(result.tokens, 'token')}, {result.seconds:.1f} s"
    notes = (result.fault or run.outcome.evidence, ENDINGS.get(result.ending), spent)
    label = paint(f"{status:<7}", fg=OUTCOME_COLOURS.get(status, "yellow"), bold=True)
    click.echo(f"{label} {paint(run.id, dim=True)} {paint('; '.join(filter(None, notes)))}")


def _as_json(result: Result) -> dict[str, Any]:
    run = result.run
    return {
        "id": run.id,
        "task": run.source,
        "outcome": run.outcome.status,
        "reward": result.reward,
        "ending": result.ending,
        "fault": result.fault,
        "steps": result.turns,
        "input_tokens": run.input_tokens,
        "output_tokens": run.output_tokens,
        "seconds": round(result.seconds, 3),
        "rubric": result.rubric,
        "diff": result.diff,
        "verifier_output": result.verifier_output,
    }
