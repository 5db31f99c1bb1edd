"""`agentlint passages`: list the passages that await a judge."""

import click

from agentlint.cli.options.common import format_option, paths_argument
from agentlint.cli.render.output import paint, print_json, warn_of_skipped, warn_of_unreadable
from agentlint.lint.discovery import Guidance, Targets
from agentlint.lint.judge.verdicts import LABELS, passages_to_judge
from agentlint.lint.markdown.inline import excerpt
from agentlint.lint.project import open_project


@click.command("passages")
@paths_argument
@click.option("--all", "everything", is_flag=True, help="Include the passages that have been judged before.")
@format_option
def command(paths: tuple[str, ...], everything: bool, output_format: str) -> None:
    """List the passages for a script to label for `archive --verdicts`. Agents use `slim --brief`."""
    repository, settings, _ = open_project(paths)
    targets = Targets(Guidance(repository, settings), paths)
    warn_of_skipped(targets.skipped)
    listed = list(passages_to_judge(targets, with_judged=everything))
    if output_format == "json":
        print_json({"verdicts": LABELS, "passages": listed}, ensure_ascii=False)
    else:
        for item in listed:
            click.echo(paint(f"{item['id']} {item['path']}:{item['line']} {excerpt(item['text'])}"))
    warn_of_unreadable(targets.unreadable())
