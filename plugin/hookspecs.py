"""Every hook that a plugin can implement.

A registration hook maps names to import strings (`"package.module:object"`). The object is imported when it is
first used, so a plugin's entry module should import nothing heavy.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

import pluggy

if TYPE_CHECKING:
    from agentlint.plugin.run import Action, Run, Step

hookspec = pluggy.HookspecMarker("agentlint")
# For each kind, the import string of its type, and whether a plugin announces a class or function that makes one.
KINDS: dict[str, tuple[str, bool]] = {}
EVENTS = ("agentlint_before_action", "agentlint_after_step", "agentlint_run_finished")


def announces(type_name: str, *, factory: bool = False) -> Callable[[Callable[[], object]], object]:
    """Declare a registration hook, with the type that `plugin/guard.py` holds an outside plugin to."""

    def declare(hook: Callable[[], object]) -> object:
        KINDS[hook.__name__.removeprefix("agentlint_")] = type_name, factory
        return hookspec(hook)

    return declare


@announces("agentlint.lint.rule:Rule")
def agentlint_rules() -> Mapping[str, str] | None:
    """Announce lint rules."""


@announces("agentlint.runs.transcript:Importer")
def agentlint_importers() -> Mapping[str, str] | None:
    """Announce readers of agent logs."""


@announces("agentlint.plugin.model:Model", factory=True)
def agentlint_models() -> Mapping[str, str] | None:
    """Announce model providers. Each is called with a `ModelSpec`."""


@announces("agentlint.harness.scene:Agent")
def agentlint_agents() -> Mapping[str, str] | None:
    """Announce agents."""


@announces("gymnasium:Env", factory=True)
def agentlint_environments() -> Mapping[str, str] | None:
    """Announce Gymnasium environments. Each is called with the values of `--env-option`.

    `harness/conformance.py` checks what the agent loop needs of one. Its class may name a `TaskSet` as `task_set`.
    """


@announces("agentlint.gym_env.sandboxes:Sandbox", factory=True)
def agentlint_sandboxes() -> Mapping[str, str] | None:
    """Announce sandboxes for the terminal. Each is called with no arguments."""


@announces("agentlint.gym_env.research.search:Search", factory=True)
def agentlint_searches() -> Mapping[str, str] | None:
    """Announce search back ends for the research environment. Each is called with its `documents` option."""


@announces("agentlint.runs.conduct.turn:Classifier")
def agentlint_classifiers() -> Mapping[str, str] | None:
    """Announce classifiers of deviations in replayed turns."""


@announces("agentlint.runs.conduct.turn:Connector")
def agentlint_connectors() -> Mapping[str, str] | None:
    """Announce read-only sources of tool results for replay."""


@announces("agentlint.plugin.cores:Core")
def agentlint_cores() -> Mapping[str, str] | None:
    """Announce model architectures, each under its config's `model_type`."""


@announces("agentlint.plugin.trainers.objectives:Trainer")
def agentlint_trainers() -> Mapping[str, str] | None:
    """Announce training methods."""


@hookspec(firstresult=True)
def agentlint_before_action(action: Action) -> str | None:
    """Called before the agent loop acts. A reason vetoes the action, and is shown to the model."""


@hookspec
def agentlint_after_step(step: Step) -> None:
    """Called when the agent loop has taken a step."""


@hookspec
def agentlint_run_finished(run: Run) -> None:
    """Called once when a recorded episode, or an agent's run, has ended."""
