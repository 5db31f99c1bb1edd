from functools import partial
from pathlib import Path
from typing import Any

import click

from agentlint.base.text import count, one_line, shortened
from agentlint.cli.commands.tasks._shared import require_factory
from agentlint.cli.options.common import format_option
from agentlint.cli.render.output import paint, print_json, warn


@click.command("list")
@click.argument("paths", nargs=-1, type=click.Path(path_type=Path))
@click.option("--apps", "shows_apps", is_flag=True, help="List the mock apps instead.")
@format_option
def command(paths: tuple[Path, ...], shows_apps: bool, output_format: str) -> None:
    """List the tasks in files and folders, or the built-in ones."""
    require_factory()
    if shows_apps and paths:
        raise click.UsageError("--apps takes no paths")
    rows = _apps() if shows_apps else _shelved(paths) if paths else _built_in()
    if output_format == "json":
        print_json({"apps" if shows_apps else "tasks": rows})
    else:
        _print(rows, "app" if shows_apps else "task")
    if any(row.get("problem") for row in rows):
        raise click.exceptions.Exit(1)


def _apps() -> list[dict[str, Any]]:
    from agentlint.gym_env.desktop.apps import MockApp, mock_apps
    from agentlint.gym_env.desktop.solver.solvable import entry_of
    from agentlint.gym_env.desktop.tasks import TEMPLATES

    rows = []
    for name in mock_apps():
        entry, built_in = entry_of(MockApp(name)), sum(task.startswith(f"{name}/") for task in TEMPLATES)
        collections = list(entry.schema.collections) if entry else []
        facts = [f"generates tasks on {', '.join(collections)}"] * bool(entry)
        summary = "; ".join(facts + [count(built_in, "built-in task")] * bool(built_in))
        rows.append({"name": name, "collections": collections, "built_in_tasks": built_in, "summary": summary})
    return rows


def _shelved(paths: tuple[Path, ...]) -> list[dict[str, Any]]:
    from agentlint.factory.task_index import find

    facts = ("name", "environment", "app", "template", "instruction", "problem")
    return [{"path": str(task.path)} | {key: getattr(task, key) for key in facts} for task in find(paths)]


def _built_in() -> list[dict[str, Any]]:
    from random import Random

    from agentlint.gym_env.desktop.tasks import TEMPLATES as DESKTOP
    from agentlint.gym_env.research.sample import TEMPLATES as RESEARCH
    from agentlint.gym_env.research.sample import sample_task
    from agentlint.gym_env.terminal.task import TEMPLATES as TERMINAL

    questions = {name: partial(sample_task, name) for name in RESEARCH}
    kinds: dict[str, Any] = {"Desktop-v0": DESKTOP, "Terminal-v0": TERMINAL, "Research-v0": questions}
    return [
        {"name": name, "environment": environment, "template": name, "instruction": template(Random(0)).instruction}
        for environment, templates in kinds.items()
        for name, template in templates.items()
    ]


def _print(rows: list[dict[str, Any]], noun: str) -> None:
    import shutil

    width = max(len(row["name"]) for row in rows)
    room = max(60, shutil.get_terminal_size().columns - width - 2)
    for row in rows:
        if row.get("problem"):
            warn(row["problem"], "error")
        else:
            text = shortened(one_line(row.get("summary") or row["instruction"]), room)
            click.echo(f"{paint(row['name'].ljust(width), bold=True)}  {paint(text)}")
    templates = {row["template"] for row in rows if row.get("template")}
    click.echo(count(len(rows), noun) + f" of {count(len(templates), 'template')}" * bool(templates) + ".")
