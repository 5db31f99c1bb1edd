"""`agentlint plugins`."""

import sys
import textwrap

import click

from agentlint.cli.options.common import format_option
from agentlint.cli.render.output import paint, print_json, warn
from agentlint.lint.project import open_project
from agentlint.plugin.hookspecs import KINDS
from agentlint.plugin.manager import BUILT_INS


@click.command("plugins")
@format_option
def command(output_format: str) -> None:
    """List the plugins and what each one provides."""
    plugins = open_project().plugins
    provided: dict[str, dict[str, list[str]]] = {name: {} for name, _ in plugins.manager.list_name_plugin()}
    for kind in KINDS:
        for name, _, plugin in plugins.announced(kind).values():
            provided[plugin].setdefault(kind, []).append(name)
            if plugin not in BUILT_INS:  # a built-in may need an extra that is not installed, which is no fault
                plugins.load_or_report(kind, name)
    if output_format == "json":
        listed = [{"name": name, "built_in": name in BUILT_INS, **kinds} for name, kinds in provided.items()]
        print_json({"plugins": listed, "problems": plugins.problems})
    else:
        for plugin, kinds in provided.items():
            click.echo(paint(plugin, bold=True) + (" (built in)" if plugin in BUILT_INS else ""))
            for kind, names in kinds.items():
                text = paint(f"{kind}: {', '.join(names)}")
                click.echo(
                    textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="    ", break_on_hyphens=False)
                )
    for problem in plugins.problems:
        warn(problem, "error")
    sys.exit(2 if plugins.problems else 0)
