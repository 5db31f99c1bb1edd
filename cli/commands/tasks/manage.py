"""The subcommands of `agentlint tasks` that list, check, score, divide and export tasks that exist."""

from __future__ import annotations

import json
import shutil
from dataclasses import asdict
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from agentlint.base.text import count, one_line, shortened
from agentlint.cli.options.common import FILE, FOLDER, format_option
from agentlint.cli.options.destinations import OUTPUT_FOLDER
from agentlint.cli.options.harness import executor_options, require_factory
from agentlint.cli.options.models import model_options
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.lint.project import Project, open_project
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra
from agentlint.plugin.model import ModelSpec

if TYPE_CHECKING:
    from agentlint.factory.task_index import TaskIndex

paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path))
COLOURS = {"passed": "green", "failed": "red", "partial": "yellow", "skipped": "bright_black"}


@click.command("list")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--apps", "shows_apps", is_flag=True, help="List the mock apps instead.")
@format_option
def list_tasks(paths: tuple[Path, ...], shows_apps: bool, output_format: str) -> None:
    """List the tasks in files and folders, or the built-in ones."""
    require_factory()
    if shows_apps and paths:
        raise click.UsageError("--apps takes no paths")
    if shows_apps:
        rows = _apps()
    elif paths:
        facts = ("name", "environment", "app", "template", "skill", "instruction", "problem")
        tasks = _task_index(open_project()).find(paths)
        rows = [{"path": str(task.path)} | {key: getattr(task, key) for key in facts} for task in tasks]
    else:
        rows = [
            {"name": task.name, "environment": environment, "template": task.family, "instruction": task.instruction}
            for environment, task in _task_index(open_project()).built_in()
        ]
    if output_format == "json":
        print_json({"apps" if shows_apps else "tasks": rows})
    else:
        _print_rows(rows, "app" if shows_apps else "task")
    if any(row.get("problem") for row in rows):
        raise click.exceptions.Exit(1)


def _apps() -> list[dict[str, Any]]:
    from agentlint.gym_env.desktop.apps import MockApp, mock_apps
    from agentlint.gym_env.desktop.solver import as_solvable
    from agentlint.gym_env.desktop.tasks import TEMPLATES

    rows = []
    for name in mock_apps():
        entry = as_solvable(MockApp(name))
        built_in = sum(task.startswith(f"{name}/") for task in TEMPLATES)
        collections = list(entry.schema.collections) if entry else []
        facts = [f"generates tasks on {', '.join(collections)}"] if entry else []
        if built_in:
            facts.append(count(built_in, "built-in task"))
        summary = "; ".join(facts)
        rows.append({"name": name, "collections": collections, "built_in_tasks": built_in, "summary": summary})
    return rows


def _print_rows(rows: list[dict[str, Any]], noun: str) -> None:
    width = max((len(row["name"]) for row in rows), default=0)
    room = max(60, shutil.get_terminal_size().columns - width - 2)
    for row in rows:
        if row.get("problem"):
            warn(row["problem"], "error")
        else:
            text = shortened(one_line(row.get("summary") or row["instruction"]), room)
            click.echo(f"{paint(row['name'].ljust(width), bold=True)}  {paint(text)}")
    templates = {row["template"] for row in rows if row.get("template")}
    of_templates = f" of {count(len(templates), 'template')}" if templates else ""
    click.echo(f"{count(len(rows), noun)}{of_templates}.")


@click.command("validate")
@paths_argument
@click.option("--sandbox", metavar="NAME", help="For terminal tasks: bubblewrap, podman or docker.")
@click.option("--allow", "allowed", multiple=True, metavar="KIND", help="A kind of fault that does not count.")
@click.option(
    "--seconds", type=click.FloatRange(0), default=60, show_default=True, help="For one terminal task's probes."
)
@model_options("judge", help="For research tasks whose rubric asks a judge.")
@executor_options
@format_option
def validate_tasks(
    paths: tuple[Path, ...],
    sandbox: str | None,
    allowed: tuple[str, ...],
    seconds: float,
    judge: ModelSpec | None,
    workers: int | None,
    ray_address: str | None,
    output_format: str,
) -> None:
    """Play tasks: their solutions must earn 1, and lazy, sweeping and cheating policies must not.

    A rubric, an app's description or a file of specifications that you name is checked for mistakes.
    """
    require_factory()
    from agentlint.factory.domain import RewardFault
    from agentlint.factory.play_out import Checks
    from agentlint.factory.validate import validate_all
    from agentlint.harness.executor import Executor

    kinds = [fault.label for fault in RewardFault]
    if unknown := [kind for kind in allowed if kind not in kinds]:
        raise click.BadParameter(f"{unknown[0]!r} is not one of: {', '.join(kinds)}", param_hint="--allow")
    project = open_project()
    tasks = _task_index(project).find(paths)
    options = {name: value for name, value in (("sandbox", sandbox), ("judge", judge)) if value}
    with Executor(workers or 1, ray_address=ray_address) as executor:
        results = validate_all(tasks, executor, Checks(options, seconds, allowed, project.settings.disable_plugins))
    invalid = [path for path, result in results.items() if result.problems]
    valid = [result for result in results.values() if not result.problems]
    verified = sum(result.is_solved and bool(result.probes) for result in valid)
    if output_format == "json":
        rows = [{"path": str(path)} | asdict(result) for path, result in results.items()]
        print_json({"valid": len(valid), "verified": verified, "invalid": len(invalid), "tasks": rows})
    else:
        for path in invalid:
            for problem, kind in zip_longest(results[path].problems, results[path].kinds):
                text = problem.removeprefix(f"{path}: ") + (f" [{kind}]" if kind else "")
                click.echo(f"{paint(str(path), bold=True)}: {paint(text)}")
        for path in (path for path, result in results.items() if result.unprotected):
            click.echo(f"{paint(str(path), bold=True)}: is not protected: {paint(results[path].unprotected)}.")
        played = sum(result.probes for result in results.values())
        summary = f"{len(valid):,} of {count(len(tasks), 'task')} passed, and {count(played, 'probe')} were scored."
        if unsolved := sum(not result.is_solved for result in valid):
            summary += f" {unsolved:,} had no solution to play, so nothing verifies them."
        if unprobed := len(valid) - unsolved - verified:
            summary += f" {unprobed:,} were solved, but their environment has no policies to play."
        if left_out := sum(result.left_out for result in valid):
            summary += f" {left_out:,} probes were left out for want of --seconds."
        click.echo(summary)
    if invalid:
        raise click.exceptions.Exit(1)


@click.command("score")
@click.argument("rubric_file", metavar="RUBRIC", type=FILE)
@click.option("--answer", help="The answer to score.")
@click.option("--answer-file", type=click.File("rb"), help="A file that holds the answer; - is standard input.")
@click.option("--workspace", type=FOLDER, help="A folder to score.")
@click.option("--state", type=click.File("rb"), help="An app's state to score, as JSON.")
@click.option("--documents", type=FOLDER, help="The folder that the answer cites.")
@click.option("--instruction", default="", help="The task, for the judge.")
@model_options("judge", help="The model that answers the rubric's questions.")
@click.option("--sandbox", default="bubblewrap", show_default=True, help="Where Python checks run.")
@format_option
def score_task(
    rubric_file: Path,
    answer: str | None,
    answer_file: BinaryIO | None,
    workspace: Path | None,
    state: BinaryIO | None,
    documents: Path | None,
    instruction: str,
    judge: ModelSpec | None,
    sandbox: str,
    output_format: str,
) -> None:
    """Score work against a rubric, and print the scored tree.

    RUBRIC is a rubric's file or a research task's. The exit status is 1 if the work does not pass.
    """
    require_extra("harness", "pydantic")
    from agentlint.factory.scoring import DocumentsNeeded, score_work
    from agentlint.gym_env.rubrics import Scorer, Work

    if answer is not None and answer_file:
        raise click.UsageError("give --answer or --answer-file, not both")
    if answer is None and not (answer_file or workspace or state):
        raise click.UsageError("nothing to score: give --answer, --answer-file, --workspace or --state")
    try:
        app_state = json.load(state) if state else None
    except (ValueError, RecursionError) as error:
        raise AgentlintError(f"{state.name if state else ''}: not valid JSON: {error}") from None
    if answer_file:
        try:
            answer = answer_file.read().decode("utf-8-sig")
        except UnicodeDecodeError:
            raise AgentlintError(f"{answer_file.name}: is not UTF-8 text: save it as that") from None
    changes = json.dumps(app_state, ensure_ascii=False) if state else ""
    work = Work(answer or "", instruction, workspace.resolve() if workspace else None, changes=changes, state=app_state)
    try:
        score = score_work(rubric_file, work, Scorer(judge, sandbox), documents)
    except DocumentsNeeded as error:
        raise click.UsageError(f"{error}: name their folder with --documents") from None
    if output_format == "json":
        print_json(score.as_json())
    else:
        for status, line in score.lines():
            click.echo(paint(line, fg=COLOURS[status]))
    raise SystemExit(0 if score.passed else 1)


@click.command("dedupe")
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--dry-run", is_flag=True, help="List the duplicates and change nothing.")
@format_option
def dedupe_tasks(folder: Path, dry_run: bool, output_format: str) -> None:
    """Move tasks that repeat another into FOLDER/.duplicates, where nothing loads them."""
    require_factory()
    from agentlint.factory.task_index import SET_ASIDE, dedupe

    tasks, pairs = dedupe(_task_index(open_project()), folder, dry_run=dry_run)
    if output_format == "json":
        rows = [{"path": str(copy.path), "same_as": str(original.path)} for copy, original in pairs]
        print_json({"kept": len(tasks) - len(pairs), "duplicates": rows})
        return
    for copy, original in pairs:
        click.echo(f"{paint(copy.name, bold=True)} repeats {paint(original.name)}")
    moved = f", now in {paint(str(folder / SET_ASIDE))}" if pairs and not dry_run else ""
    click.echo(f"{count(len(pairs), 'duplicate')} among {count(len(tasks), 'task')}{moved}.")


@click.command("split")
@paths_argument
@click.option("-o", "--out", required=True, type=OUTPUT_FOLDER, help="A new folder.")
@click.option("--test", "share", type=click.FloatRange(0, 1, True, True), default=0.2, show_default=True)
@click.option("--seed", default=0, show_default=True)
@click.option("--dry-run", is_flag=True, help="Print the sizes and write nothing.")
@format_option
def split_tasks(paths: tuple[Path, ...], out: Path, share: float, seed: int, dry_run: bool, output_format: str) -> None:
    """Copy tasks into OUT/train and OUT/test, which share no skill. Duplicates are left out."""
    require_factory()
    from agentlint.factory.task_index import split

    sides, repeated = split(_task_index(open_project()), paths, share, seed, None if dry_run else out)
    templates = {side: sorted({task.template for task in members}) for side, members in sides.items()}
    skills = {side: sorted({task.skill for task in members}) for side, members in sides.items()}
    if output_format == "json":
        names = {side: [task.name for task in members] for side, members in sides.items()}
        rows = {side: {"tasks": names[side], "templates": templates[side], "skills": skills[side]} for side in sides}
        print_json({**rows, "duplicates": repeated})
        return
    for side, members in sides.items():
        sizes = f"{count(len(members), 'task')} of {count(len(skills[side]), 'skill')}"
        click.echo(f"{paint(str(out / side), bold=True)}: {sizes}")
    if repeated:
        click.echo(f"{count(repeated, 'duplicate')} left out.")


@click.command("export")
@click.argument("sources", nargs=-1, required=True, metavar="TASKS...")
@click.option("-o", "--out", required=True, type=OUTPUT_FOLDER)
@click.option("--seed", default=0, show_default=True, help="For built-in templates.")
@click.option("--dry-run", is_flag=True, help="List the folders and write nothing.")
@format_option
def export(sources: tuple[str, ...], out: Path, seed: int, dry_run: bool, output_format: str) -> None:
    """Write terminal tasks as Harbor folders. TASKS are paths, or names and patterns of built-in tasks.

    A folder that is already in OUT is kept, so an interrupted export resumes.
    """
    require_factory()
    from agentlint.factory.exchange.harbor import export_tasks

    report = export_tasks(sources, out, seed, dry_run=dry_run)
    if output_format == "json":
        print_json(asdict(report))
    else:
        for name, cause in report.skipped.items():
            warn(f"{name}: {cause}")
        for folder in report.written if dry_run else ():
            click.echo(paint(folder))
        verb = "Would write" if dry_run else "Wrote"
        tasks = count(len(report.written), "Harbor task")
        left = f" Left {len(report.already_there):,} that were there already." if report.already_there else ""
        click.echo(f"{verb} {tasks} to {paint(str(out))}.{left}")
    if report.skipped:
        raise click.exceptions.Exit(1)


def _task_index(project: Project) -> TaskIndex:
    """The index over the project's environments, with a warning for each plugin that is left out of it."""
    from agentlint.factory.task_index import TaskIndex

    index = TaskIndex(project.plugins)
    for problem in project.plugins.problems:
        warn(problem)
    return index


COMMANDS = (list_tasks, validate_tasks, score_task, dedupe_tasks, split_tasks, export)
