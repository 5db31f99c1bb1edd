"""The flags that name a model. They never come from a repository's settings."""

import functools
import math
from collections.abc import Callable
from typing import Any

import click

from agentlint.cli.options.common import Command, option_group
from agentlint.plugin.model import ModelSpec


class Count(click.IntRange):
    """A whole number in a range, and no larger than a journal can hold."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if (number := int(super().convert(value, param, ctx))) >= 2**63:
            self.fail(f"{value} is too large.", param, ctx)
        return number


class Amount(click.FloatRange):
    """A number in a range. Unlike Click's own, it refuses NaN."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> float:
        if math.isnan(number := float(super().convert(value, param, ctx))):
            self.fail(f"{value} is not a number.", param, ctx)
        return number


def model_options(flag: str = "model", *, help: str) -> Callable[[Command], Command]:
    """Adds `--FLAG` and its companions, and passes the command one `ModelSpec`, or None, under that name.

    The companions of `--model` have no prefix, as in `--base-url`; those of `--judge` do, as in `--judge-base-url`.
    """
    prefix = "" if flag == "model" else f"{flag}-"
    companions: dict[str, dict[str, Any]] = {
        "base-url": {"metavar": "URL", "help": f"The address of the server for --{flag}, if not the provider's."},
        "key-env": {"metavar": "NAME", "help": f"The environment variable that holds the key for --{prefix}base-url."},
        "text-commands": {"is_flag": True, "default": None, "help": f"--{flag} cannot call tools: use plain text."},
        "temperature": {"type": Amount(0, 2), "help": f"For --{flag}."},
        "max-tokens": {"type": Count(1), "help": f"The longest reply from --{flag}."},
    }

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def with_spec(**given: Any) -> Any:
            key = flag.replace("-", "_")
            settings = {name.replace("-", "_"): given.pop(f"{prefix}{name}".replace("-", "_")) for name in companions}
            if not given[key] and (stray := [name for name, value in settings.items() if value is not None]):
                raise click.UsageError(f"--{prefix}{stray[0].replace('_', '-')} needs --{flag}")
            if settings["base_url"] is not None:
                from agentlint.plugin.models.hosted import check_address

                settings["base_url"] = check_address(settings["base_url"])
            return command(**given | {key: ModelSpec(given[key], **settings) if given[key] else None})

        options = (click.option(f"--{prefix}{name}", **settings) for name, settings in companions.items())
        return option_group(click.option(f"--{flag}", metavar="PROVIDER:MODEL", help=help), *options)(with_spec)

    return decorate
