"""`agentlint lsp`: start the language server."""

import click

from agentlint.plugin.extras import require_extra


@click.command("lsp")
@click.option("--stdio", is_flag=True, hidden=True, expose_value=False)  # some editors always pass it
def command() -> None:
    """Serve an editor over standard input and output: findings as you type, and quick fixes."""
    require_extra("lsp", "pygls")
    from agentlint.cli.lsp.server import server

    server.start_io()
