from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.options.common import format_option
from agentlint.cli.options.destinations import Destination
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.lint.project import repository_for
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra

if TYPE_CHECKING:
    from agentlint.factory.mining.examine import ExaminedCommit

AT_LEAST_ONE = click.IntRange(1)


@click.command("mine", context_settings={"show_default": True})
@click.argument("revision", default="HEAD")
@click.option("--test", required=True, metavar="COMMAND", help="Runs the tests. {tests} is the commit's test files.")
@click.option("--setup", default="", metavar="COMMAND", help="Installs what they need: once, with the network.")
@click.option("-n", "--count", type=AT_LEAST_ONE, default=50, help="Stop at this many tasks. A trial needs 28 or more.")
@click.option("-o", "--output", type=Destination(file_okay=False, path_type=Path), help="[default: .agentlint/tasks]")
@click.option("--max-commits", "most_commits", type=AT_LEAST_ONE, default=1000, help="How far back to look.")
@click.option("--max-lines", "most_lines", type=AT_LEAST_ONE, default=300, help="The largest change, tests aside.")
@click.option("--repeats", type=AT_LEAST_ONE, default=3, help="Runs before and after, to find flaky tests.")
@click.option("--timeout", "seconds", type=AT_LEAST_ONE, default=600, help="Seconds for one run of the tests.")
@click.option("--python", metavar="PROGRAM", help="The tasks' Python.  [default: python3]")
@click.option(
    "--tools",
    multiple=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
    help="A folder of programs outside /usr that the commands need.",
)
@click.option("--sandbox", default="bubblewrap", metavar="NAME", help="Or podman or docker; none uses no sandbox.")
@click.option("--image", default="", metavar="NAME", help="The container image, under podman or docker.")
@click.option("-j", "--workers", type=AT_LEAST_ONE, default=1, help="How many commits are examined at once.")
@click.option("--dry-run", is_flag=True, help="List the commits that would be examined, and run nothing.")
@format_option
def command(output: Path | None, workers: int, dry_run: bool, output_format: str, **given: Any) -> None:
    """Make tasks from git history: commits whose tests fail before and pass after.

    REVISION is where to start, or a range such as v1.0..main. Exits with 1 if no commit makes a task.
    """
    require_extra("harness", "gymnasium", "loky", "tomli_w", "tqdm")
    from agentlint.factory.mining.mine import TASKS, MiningRequest, candidates, mine
    from agentlint.factory.mining.setup import SetupSpec

    repository = repository_for()
    if not repository.is_git:
        raise AgentlintError(f"{repository.root}: is not a git repository, so it has no history to mine")
    _check_command(given["test"])
    setup = SetupSpec(*(given.pop(name) for name in ("setup", "python", "tools", "sandbox", "image")))
    root, request = repository.root, MiningRequest(setup=setup, **given)
    if dry_run:
        subjects = {commit.id: commit.message.partition("\n")[0] for commit in candidates(root, request)}
        _print_candidates(subjects, output_format)
        return
    folder = output.absolute() if output else root / TASKS
    examined = mine(root, request, folder, workers, _announce)
    _report(examined, folder, output_format)
    if not any(commit.task for commit in examined):
        raise click.exceptions.Exit(1)


def _check_command(test: str) -> None:
    try:
        words = shlex.split(test)
    except ValueError as error:
        raise click.BadParameter(str(error), param_hint="--test") from error
    if not words:
        raise click.BadParameter("it is empty", param_hint="--test")


def _announce(commits: int) -> None:
    click.echo(f"{count(commits, 'commit')} changed both tests and code. Setting up, then testing.", err=True)


def _print_candidates(subjects: dict[str, str], output_format: str) -> None:
    if output_format == "json":
        print_json({"candidates": [{"commit": commit, "subject": subject} for commit, subject in subjects.items()]})
        return
    for commit, subject in subjects.items():
        click.echo(f"{commit[:10]}  {paint(subject)}")
    click.echo(f"{count(len(subjects), 'commit')} changed both tests and code.")


def _report(examined: list[ExaminedCommit], folder: Path, output_format: str) -> None:
    tasks, dropped = [each for each in examined if each.task], [each for each in examined if not each.task]
    if output_format == "json":
        print_json({"folder": str(folder), "tasks": list(map(asdict, tasks)), "dropped": list(map(asdict, dropped))})
        return
    if not examined:
        click.echo("No commit changed both tests and code, within --max-commits and --max-lines.")
        return
    for task in tasks:
        click.echo(f"{paint(task.task, bold=True)}  {paint(task.subject)}")
    shown = folder.relative_to(Path.cwd()) if folder.is_relative_to(Path.cwd()) else folder
    click.echo(f"{count(len(tasks), 'task')} in {paint(str(shown))}, from {count(len(examined), 'commit')}.")
    for reason, number in Counter(each.reason for each in dropped).most_common():
        click.echo(f"  {number} dropped: {reason}")
    if not tasks and (example := next((each for each in dropped if each.detail), None)):
        warn(f"check --setup and --test. At {example.commit[:10]}, {example.reason}:\n{example.detail}")
