"""Every hook that a plugin can implement.

A registration hook maps names to import strings (`"package.module:object"`). The object is imported when it is
first used, so a plugin's entry module should import nothing heavy.
"""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from agentlint.plugin.run import Run

hookspec = pluggy.HookspecMarker("agentlint")


@hookspec
def agentlint_rules() -> Mapping[str, str] | None:
    """Announce lint rules. Each object is an `agentlint.lint.rule.Rule`."""


@hookspec
def agentlint_importers() -> Mapping[str, str] | None:
    """Announce readers of agent logs. Each object is an `agentlint.runs.transcript.Importer`."""


@hookspec
def agentlint_environments() -> Mapping[str, str] | None:
    """Announce Gymnasium environments. Each object is a `gymnasium.Env` subclass."""


@hookspec
def agentlint_run_finished(run: Run) -> None:
    """Called once when a recorded episode has ended."""
