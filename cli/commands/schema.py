"""`agentlint schema`: print the JSON Schema of the settings."""

import click

from agentlint.cli.render.output import print_json
from agentlint.lint.settings import settings_schema
from agentlint.plugin.manager import Plugins


@click.command("schema")
def command() -> None:
    """Print the JSON Schema of the settings, for your editor."""
    print_json(settings_schema(Plugins().announced("rules")))
