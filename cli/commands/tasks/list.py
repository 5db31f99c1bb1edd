"""`agentlint tasks list`: print tasks, or the mock apps."""

from pathlib import Path
from typing import Any

import click

from agentlint.base.text import count, one_line, shortened
from agentlint.cli.commands.tasks import require_factory, task_index
from agentlint.cli.options.common import format_option
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.lint.project import open_project


@click.command("list")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--apps", "shows_apps", is_flag=True, help="List the mock apps instead.")
@format_option
def command(paths: tuple[Path, ...], shows_apps: bool, output_format: str) -> None:
    """List the tasks in files and folders, or the built-in ones."""
    require_factory()
    if shows_apps and paths:
        raise click.UsageError("--apps takes no paths")
    if shows_apps:
        rows = _apps()
    elif paths:
        rows = _stored(paths)
    else:
        rows = _built_in()
    if output_format == "json":
        print_json({"apps" if shows_apps else "tasks": rows})
    else:
        _print(rows, "app" if shows_apps else "task")
    if any(row.get("problem") for row in rows):
        raise click.exceptions.Exit(1)


def _apps() -> list[dict[str, Any]]:
    from agentlint.gym_env.desktop.apps import MockApp, mock_apps
    from agentlint.gym_env.desktop.solver import as_solvable
    from agentlint.gym_env.desktop.tasks import TEMPLATES

    rows = []
    for name in mock_apps():
        entry, built_in = as_solvable(MockApp(name)), sum(task.startswith(f"{name}/") for task in TEMPLATES)
        collections = list(entry.schema.collections) if entry else []
        facts = [f"generates tasks on {', '.join(collections)}"] if entry else []
        if built_in:
            facts.append(count(built_in, "built-in task"))
        summary = "; ".join(facts)
        rows.append({"name": name, "collections": collections, "built_in_tasks": built_in, "summary": summary})
    return rows


def _stored(paths: tuple[Path, ...]) -> list[dict[str, Any]]:
    facts = ("name", "environment", "app", "template", "instruction", "problem")
    tasks = task_index(open_project()).find(paths)
    return [{"path": str(task.path)} | {key: getattr(task, key) for key in facts} for task in tasks]


def _built_in() -> list[dict[str, Any]]:
    return [
        {"name": task.name, "environment": environment, "template": task.family, "instruction": task.instruction}
        for environment, task in task_index(open_project()).built_in()
    ]


def _print(rows: list[dict[str, Any]], noun: str) -> None:
    import shutil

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
