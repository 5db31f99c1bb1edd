"""`agentlint serve`: offer the environments over OpenEnv."""

import os
import socket
import sys
from contextlib import suppress

import click

from agentlint.cli.options.common import POSITIVE
from agentlint.gym_env.registration import SHORT_NAMES
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.extras import require_extra

TOKEN_VARIABLE = "AGENTLINT_SERVE_TOKEN"
_SHORTEST_TOKEN = 16


@click.command("serve")
@click.argument("tasks", nargs=-1)
@click.option("--env", "names", multiple=True, type=click.Choice(list(SHORT_NAMES)), help="Serve only this one.")
@click.option("--env-option", "env_options", multiple=True, metavar="NAME=VALUE", help="A setting of it.")
@click.option("--host", default="127.0.0.1", show_default=True, help=f"Any but loopback needs ${TOKEN_VARIABLE}.")
@click.option("--port", default=8000, type=click.IntRange(0, 65535), show_default=True, help="0 picks a free one.")
@click.option("--max-sessions", default=16, type=POSITIVE, show_default=True, help="Over all environments.")
def command(
    tasks: tuple[str, ...],
    names: tuple[str, ...],
    env_options: tuple[str, ...],
    host: str,
    port: int,
    max_sessions: int,
) -> None:
    """Serve the desktop, terminal and research environments to trainers, over OpenEnv.

    TASKS are paths, or names and patterns of built-in tasks, and replace the built-in ones. A client chooses among
    them by name.
    """
    if (tasks or env_options) and len(names) != 1:
        raise click.UsageError("TASKS and --env-option need one --env")
    require_extra("serve", "gymnasium", "openenv", "uvicorn")
    from agentlint.cli.options.harness import setting
    from agentlint.harness.serving.access import is_loopback
    from agentlint.harness.serving.offer import Offer

    token = os.environ.pop(TOKEN_VARIABLE, "").strip()  # Nothing that the server starts inherits it.
    if (token or not is_loopback(host)) and not (len(token) >= _SHORTEST_TOKEN and token.isascii()):
        raise AgentlintError(
            f"to listen on {host or 'every address'}, set {TOKEN_VARIABLE} to a secret of at least {_SHORTEST_TOKEN} "
            "ASCII characters, such as the output of: openssl rand -hex 16"
        )
    offers = [Offer(name, tasks, dict(map(setting, env_options))) for name in dict.fromkeys(names or SHORT_NAMES)]
    # OpenEnv does without its web console if Gradio is missing. That saves seconds, and Gradio has telemetry.
    sys.modules["gradio"] = None  # type: ignore[assignment]
    from agentlint.harness.serving.server import serve

    is_ipv6 = ":" in host
    with socket.create_server((host, port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET) as listener:
        for offer in offers:
            click.echo(f"http://{f'[{host}]' if is_ipv6 else host}:{listener.getsockname()[1]}/{offer.name}")
        with suppress(KeyboardInterrupt):
            serve(offers, listener, token, max_sessions)
