"""The paths on a command line."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from agentlint.cli.render.output import warn

if TYPE_CHECKING:
    from agentlint.lint.discovery import Guidance
    from agentlint.lint.engine.targets import Targets

paths_argument = click.argument("paths", nargs=-1, metavar="[PATH]...", type=click.Path())


def warn_of_skipped(arguments: Sequence[str]) -> None:
    for argument in arguments:
        warn(f"{argument}: skipped, because it is excluded, vendored, a test fixture, or written for people")


def targets_among(guidance: Guidance, arguments: Sequence[str]) -> Targets:
    from agentlint.lint.engine.targets import Targets

    targets = Targets(guidance, arguments)
    warn_of_skipped(targets.skipped)
    return targets
