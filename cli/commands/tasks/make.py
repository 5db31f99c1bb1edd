"""The subcommands of `agentlint tasks` that make tasks and apps, or import tasks."""

from __future__ import annotations

import shlex
from collections import Counter
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from agentlint.base.text import count
from agentlint.cli.commands.tasks.manage import paths_argument
from agentlint.cli.options.common import FOLDER, POSITIVE, format_option
from agentlint.cli.options.destinations import OUTPUT_FOLDER, Destination
from agentlint.cli.options.harness import executor_options, require_factory
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.lint.project import repository_for
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra
from agentlint.plugin.model import ModelSpec

if TYPE_CHECKING:
    from agentlint.factory.batch import BatchTally
    from agentlint.factory.mining.examine import ExaminedCommit


@click.command("generate")
@click.option("-o", "--out", type=OUTPUT_FOLDER, default="tasks", show_default=True)
@click.option("-n", "--count", type=POSITIVE, help="How many tasks to keep.  [default: 20]")
@click.option(
    "--app",
    "apps",
    multiple=True,
    metavar="APP",
    help="A mock app, a description's path, calc, writer or terminal. Repeat it for several.  [default: the mock apps]",
)
@click.option("--skill", "skills", multiple=True, metavar="SKILL", help="Only this skill. Repeat it for several.")
@click.option(
    "--language",
    "languages",
    multiple=True,
    default=["en"],
    type=click.Choice(["en", "ko"]),
    help="Of the instructions that no model writes. Repeat it for a mix.  [default: en]",
)
@click.option("--specs", type=click.Path(dir_okay=False, path_type=Path), help="Your own instructions, in YAML.")
@click.option("--seed", default=0, show_default=True)
@click.option("--rounds", type=POSITIVE, default=5, show_default=True, help="Tries for each candidate.")
@click.option("--votes", type=POSITIVE, default=3, show_default=True, help="How often a judge is asked.")
@click.option("--rollouts", type=POSITIVE, default=4, show_default=True, help="Tries for --solver.")
@click.option("--replay/--no-replay", default=True, help="Play each solution in the real environment.  [default: on]")
@click.option("--max-candidates", type=POSITIVE, help="Stop after this many.  [default: 3 x count + 20]")
@model_options(help="Plays the author, and each role that has no model of its own.")
@model_options("generator", help="Builds the initial and the golden state.")
@model_options("discriminator", help="Writes the reward.")
@model_options("judge", help="Votes on each task.")
@model_options("solver", help="An agent that has to solve each task at least once.")
@model_options("reworder", help="Puts each instruction in its own words, which are checked against the original.")
@executor_options
@click.option("--dry-run", is_flag=True, help="Make the tasks and list them, but keep nothing.")
@format_option
def generate_tasks(out: Path, dry_run: bool, output_format: str, **given: Any) -> None:
    """Make tasks whose rewards have been checked. No model is needed.

    Run it again to resume a batch, or with a higher count to extend it.
    """
    require_factory()
    from agentlint.factory.batch import generate
    from agentlint.factory.candidate import FactorySettings, RoleModels
    from agentlint.harness.executor import Executor

    model, specs = given["model"], given["specs"]
    own = {role: given[role] or model for role in ("generator", "discriminator", "judge")}
    models = RoleModels(author=None if specs else model, solver=given["solver"], reworder=given["reworder"], **own)
    if specs and given["apps"]:
        raise click.UsageError("each task in --specs names its own app, so leave out --app")
    if (specs or model) and (given["skills"] or set(given["languages"]) != {"en"}):
        raise click.UsageError("--skill and --language are for tasks from templates, so leave out --model and --specs")
    if specs and not (models.generator and models.discriminator):
        raise click.UsageError("--specs are in words, so both roles need a model: name one with --model")
    settings = FactorySettings(models, given["rounds"], given["votes"], given["rollouts"], given["replay"])
    batch = {name: given[name] for name in ("count", "apps", "skills", "languages", "specs", "seed", "max_candidates")}
    with Executor(given["workers"] or 1, ray_address=given["ray_address"]) as executor:
        tally = generate(out, settings, executor, dry_run=dry_run, **batch)
    if output_format == "json":
        print_json(_batch_json(tally, out) | {"played": settings.replay})
    else:
        _print_batch(tally, out, dry_run)
        if not settings.replay:
            warn("no task was played, so none is verified and some may be impossible: run `agentlint tasks validate`")
    if len(tally.kept) < tally.wanted:
        raise click.exceptions.Exit(1)


def _batch_json(tally: BatchTally, out: Path) -> dict[str, Any]:
    from agentlint.factory.skills import skill_of

    facts = ("app", "template", "instruction", "rounds", "probes", "is_reworded")
    causes = ("stage", "reason", "app", "instruction")
    return {
        "wanted": tally.wanted,
        "kept": len(tally.kept),
        "resumed": tally.resumed,
        "candidates": tally.candidates,
        "yield": len(tally.kept) / max(1, tally.candidates),
        "templates": len({task.template for task in tally.kept}),
        "skills": dict(Counter(skill_of(task.template) for task in tally.kept)),
        "tokens": tally.tokens,
        "rejected": tally.rejected,
        "tasks": [{"path": str(out / task.name)} | {key: getattr(task, key) for key in facts} for task in tally.kept],
        "rejections": [{key: getattr(outcome, key) for key in causes} for outcome in tally.dropped],
    }


def _print_batch(tally: BatchTally, out: Path, dry_run: bool) -> None:
    kept = tally.kept
    for task in kept if dry_run else ():
        click.echo(f"{paint(task.name, bold=True)}  {paint(task.instruction)}")
    for stage, number in tally.rejected.items():
        example = next(outcome.reason for outcome in tally.dropped if outcome.stage == stage)
        click.echo(f"{paint(f'{number:,} rejected', fg='yellow')} ({stage}), such as: {paint(example[:200])}")
    summary = f"Kept {len(kept):,} of {count(tally.candidates, 'candidate')}"
    if tally.resumed:
        summary += f", {tally.resumed:,} of them from an earlier run"
    if kept:
        templates = count(len({task.template for task in kept}), "template")
        probes = sum(task.probes for task in kept)
        summary += f": {templates}, checked against {probes:,} near misses and valid variants. "
        summary += "Nothing was written" if dry_run else f"They are in {paint(str(out))}"
    if tally.tokens:
        summary += f". Models read and wrote {count(tally.tokens, 'token')}"
    click.echo(f"{summary}.")
    if len(kept) < tally.wanted:
        advice = "--format json gives every reason; --max-candidates allows more tries."
        click.echo(f"That is short of {tally.wanted:,}. {advice}")


@click.command("import")
@paths_argument
@click.option("-o", "--out", type=OUTPUT_FOLDER, default="tasks", show_default=True)
@click.option("--hub", "hubs", multiple=True, metavar="APP=PORT", help="Where your copy of a Hub app listens.")
@click.option("--dry-run", is_flag=True, help="Check the bundles and keep nothing.")
@format_option
def import_(paths: tuple[Path, ...], out: Path, hubs: tuple[str, ...], dry_run: bool, output_format: str) -> None:
    """Import CUA-Gym's task bundles. Their scripts run only in the sandbox.

    A task that is already in OUT is kept, so an interrupted import resumes.
    """
    require_factory()
    from agentlint.factory.exchange.cua_gym import import_bundles

    ports = {}
    for hub in hubs:
        app, _, port = hub.partition("=")
        if not (port.isdecimal() and 0 < int(port) < 2**16):
            raise click.BadParameter(f"'{hub}' is not APP=PORT, such as gmail=5173", param_hint="--hub")
        ports[app] = int(port)
    results = import_bundles(paths, out, ports, dry_run=dry_run)
    imported = list(dict.fromkeys(result for result in results if result.path))
    skipped = {str(result.bundle): result.problem for result in results if result.problem}
    if output_format == "json":
        rows = [
            {"bundle": str(result.bundle), "path": str(result.path), "golden_checked": result.is_golden_checked}
            for result in imported
        ]
        print_json({"imported": rows, "skipped": skipped})
    else:
        for bundle, cause in skipped.items():
            warn(f"{bundle}: {cause}")
        verb = "Would import" if dry_run else "Imported"
        bundles = count(len(results), "bundle")
        summary = f"{verb} {len(imported):,} of {bundles} into {paint(str(out))}."
        if unchecked := sum(not result.is_golden_checked for result in imported):
            summary += f" {unchecked:,} had no golden patch, so nothing shows that their reward can reach 1."
        click.echo(summary)
    if skipped:
        raise click.exceptions.Exit(1)


@click.command("mine", context_settings={"show_default": True})
@click.argument("revision", default="HEAD")
@click.option("--test", required=True, metavar="COMMAND", help="Runs the tests. {tests} is the commit's test files.")
@click.option("--setup", default="", metavar="COMMAND", help="Installs what they need: once, with the network.")
@click.option("-n", "--count", type=POSITIVE, default=50, help="Stop at this many tasks.")
@click.option("-o", "--output", "--out", type=OUTPUT_FOLDER, help="[default: .agentlint/tasks]")
@click.option("--max-commits", "most_commits", type=POSITIVE, default=1000, help="How far back to look.")
@click.option("--max-lines", "most_lines", type=POSITIVE, default=300, help="The largest change, tests aside.")
@click.option("--repeats", type=POSITIVE, default=3, help="Runs before and after, to find flaky tests.")
@click.option("--timeout", "seconds", type=POSITIVE, default=600, help="Seconds for one run of the tests.")
@click.option("--hide-tests", "hides_tests", is_flag=True, help="Drop a task that is fair only with its tests shown.")
@click.option("--python", metavar="PROGRAM", help="The tasks' Python.  [default: python3]")
@click.option("--tools", multiple=True, type=FOLDER, help="A folder of programs outside /usr that the commands need.")
@click.option("--sandbox", default="bubblewrap", metavar="NAME", help="Or podman or docker; none uses no sandbox.")
@click.option("--image", default="", metavar="NAME", help="The container image, under podman or docker.")
@click.option("-j", "--workers", type=POSITIVE, default=1, help="How many commits are examined at once.")
@click.option("--dry-run", is_flag=True, help="List the commits that would be examined, and run nothing.")
@format_option
def mine_tasks(output: Path | None, workers: int, dry_run: bool, output_format: str, **given: Any) -> None:
    """Make tasks from git history: commits whose tests fail before and pass after.

    REVISION is where to start, or a range such as v1.0..main. Exits with 1 if no commit makes a task.
    """
    require_extra("harness", "gymnasium", "loky", "tomli_w", "tqdm")
    from agentlint.factory.mining.mine import TASKS, MiningRequest, candidates, mine, misfits
    from agentlint.factory.mining.setup import SetupSpec
    from agentlint.harness.guidance import with_pages

    repository = repository_for()
    if not repository.is_git:
        raise AgentlintError(f"{repository.root}: is not a git repository, so it has no history to mine")
    _check_command(given["test"])
    setup = SetupSpec(*(given.pop(name) for name in ("setup", "python", "tools", "sandbox", "image")))
    root = repository.root
    request = MiningRequest(setup=setup, **given)
    if dry_run:
        subjects = {commit.id: commit.message.partition("\n")[0] for commit in candidates(root, request)}
        _print_candidates(subjects, output_format)
        return
    folder = output.absolute() if output else root / TASKS
    examined = mine(root, request, folder, workers, _announce)
    _print_mined(examined, folder, output_format)
    for misfit in misfits(with_pages(repository), [folder / one.task for one in examined if one.task], setup.sandbox):
        warn(misfit)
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


def _print_mined(examined: list[ExaminedCommit], folder: Path, output_format: str) -> None:
    tasks = [each for each in examined if each.task]
    dropped = [each for each in examined if not each.task]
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
    if shown_tests := sum(bool(task.shows_tests) for task in tasks):
        click.echo(f"  {shown_tests} with their tests shown, since the commit's message alone would not be fair")
    for reason, number in Counter(each.reason for each in dropped).most_common():
        click.echo(f"  {number} dropped: {reason}")
    for trick, number in Counter(trick for task in tasks for trick in task.unprotected).most_common():
        warn(f"{count(number, 'task')} could not be protected from {trick}; --format json names them")
    if not tasks and (example := next((each for each in dropped if each.detail), None)):
        warn(f"check --setup and --test. At {example.commit[:10]}, {example.reason}:\n{example.detail}")


@click.command("research")
@click.argument("folder", type=FOLDER)
@click.option(
    "-o",
    "--output",
    type=OUTPUT_FOLDER,
    default="research-tasks",
    show_default=True,
    help="The folder for the tasks.",
)
@click.option("-n", "--count", "wanted", type=click.IntRange(1, 100_000), default=50, show_default=True, help="Tasks.")
@click.option("--kind", type=click.Choice(["objective", "open-ended"]), help="Only this kind.")
@click.option("--seed", type=int, default=0, help="Another seed gives other tasks.")
@click.option("--tries", type=click.IntRange(1, 10**6), help="Stop after this many drafts.")
@model_options(help="A model that writes the questions. It is sent passages of the documents.")
@model_options("judge", help="Checks open-ended tasks, which are made only with one.")
@click.option("-j", "--workers", type=POSITIVE, default=1, help="How many requests go to --model at once.")
@click.option("--dry-run", is_flag=True, help="Print the tasks and keep nothing.")
@format_option
def research_tasks(
    folder: Path, output: Path, wanted: int, model: ModelSpec | None, dry_run: bool, output_format: str, **given: Any
) -> None:
    """Make research tasks, with their rubrics, from a FOLDER of documents.

    Each is checked: its reference answer earns the full reward, and empty or wrong answers do not. Run it again to
    go on with a batch that was interrupted. The exit status is 1 if there are fewer than were asked for.
    """
    require_extra("harness", "pydantic", "tqdm", "selectolax")
    from agentlint.factory.research import make_tasks
    from agentlint.gym_env.research.folder import FolderSearch
    from agentlint.harness.report.progress import Progress
    from agentlint.plugin.models import open_model

    writer = open_model(model) if model else None
    given["judge"] = given["judge"] and open_model(given["judge"])
    documents = FolderSearch(folder)
    for path, cause in documents.passed_over().items():
        warn(f"{folder / path}: passed over: {cause}")
    with Progress(wanted, unit="task") as progress:
        batch = make_tasks(documents, output, wanted, model=writer, dry_run=dry_run, on_task=progress.advance, **given)
    templates = dict(Counter(batch.files.values()).most_common())
    if output_format == "json":
        report = {"made": len(batch.files), "resumed": batch.resumed, "tried": batch.tried, "templates": templates}
        report |= {"rejected": batch.rejected, "files": [str(output / file.name) for file in batch.files]}
        print_json(report | {"previews": batch.previews} if dry_run else report)
    else:
        for name, text in batch.previews.items():
            click.echo(f"{paint(f'# {output / name}', bold=True)}\n{paint(text)}")
        earlier = f", {batch.resumed:,} of them from before" if batch.resumed else ""
        where = "would go to" if dry_run else "in"
        click.echo(paint(f"{count(len(batch.files), 'checked task')} {where} {output}{earlier}"))
        for name, number in templates.items():
            click.echo(f"{number:7,}  {name}")
        if batch.rejected:
            click.echo(f"Rejected, of {count(batch.tried, 'draft')}:")
        for cause, number in batch.rejected.most_common():
            click.echo(paint(f"{number:7,}  {cause}"))
    if len(batch.files) < wanted:
        warn(f"{wanted:,} were asked for; more documents, or more --tries, may give more")
        raise SystemExit(1)


@click.command("new-app")
@click.argument("description", required=False, type=click.Path(path_type=Path))
@click.option("--about", metavar="TEXT", help="What the app is for, in place of DESCRIPTION. It needs --model.")
@click.option("-o", "--out", type=Destination(path_type=Path), help="[default: apps/NAME]")
@click.option("--rounds", type=POSITIVE, default=5, show_default=True, help="Tries for the model.")
@model_options(help="Writes the description.")
@click.option("--dry-run", is_flag=True, help="Check the app and write nothing.")
@format_option
def new_app(description: Path | None, output_format: str, **given: Any) -> None:
    """Make a mock app from a short YAML DESCRIPTION, and try it by real clicks."""
    if bool(description) == bool(given["about"]) or bool(given["about"]) != bool(given["model"]):
        raise click.UsageError("give either a DESCRIPTION, or --about with --model")
    require_factory()
    from agentlint.factory.new_app import make_app

    built = make_app(description, **given)
    schema, folder = built.schema, built.folder
    if output_format == "json":
        facts = {"name": schema.name, "folder": str(folder), "collections": list(schema.collections)}
        print_json(facts | {"tasks_tried": built.tried, "files": sorted(built.files)})
        return
    click.echo(f"{paint(schema.title, bold=True)} works: {count(built.tried, 'task')} solved in it by real clicks.")
    if not given["dry_run"]:
        place = paint(shlex.quote(str(folder)))
        click.echo(f"See it:     {place}/screenshot.png")
        click.echo(f"Try it:     python -m http.server -b localhost -d {place}/site")
        click.echo(f"Make tasks: agentlint tasks generate --app {place}")


COMMANDS = (generate_tasks, import_, mine_tasks, research_tasks, new_app)
