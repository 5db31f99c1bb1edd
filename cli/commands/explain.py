"""`agentlint explain`: print the rules' documentation."""

import click

from agentlint.cli.options.common import rule_names
from agentlint.cli.render.output import paint, print_json
from agentlint.lint.project import open_project


@click.command("explain")
@click.argument("name", metavar="[RULE]", required=False, shell_complete=rule_names)
@click.option("--format", "output_format", type=click.Choice(["text", "json", "markdown"]), default="text")
def command(name: str | None, output_format: str) -> None:
    """Give the reason for a rule, and an example. With no argument, list the rules."""
    rules = open_project().rules(name)
    if output_format == "json":
        print_json({"rules": [{"rule": key, "explanation": rule.explanation} for key, rule in rules.items()]})
        return
    if output_format == "markdown":
        click.echo("# Rules\n\nFrom the rules' own descriptions: `agentlint explain --format markdown`.")
        click.echo("".join(f"\n## {key}\n\n{paint(rule.explanation)}\n" for key, rule in rules.items()), nl=False)
        return
    for key, rule in rules.items():
        title = paint(key.ljust(0 if name else 22), bold=True)
        click.echo(f"{title}: {paint(rule.explanation)}" if name else f"{title}{paint(rule.summary)}")
