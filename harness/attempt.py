"""One agent's attempt at one task, as a job that any worker can carry out.

`carry_out` turns an `Attempt` into a `Scene` (`scene.py`), and gives that to an agent, such as the loop (`episode.py`).
"""

import atexit
import inspect
import sys
import threading
import uuid
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cache, partial
from typing import TYPE_CHECKING, Any

import gymnasium

from agentlint.gym_env.errors import EnvironmentFault
from agentlint.harness.conformance import CheckedEnvironment
from agentlint.harness.file_changes import FileChange, file_changes, git_state
from agentlint.harness.guidance import Briefing, Snapshot, briefing_in, briefing_of, fingerprint, put_in_place
from agentlint.harness.scene import AgentSpec, Limits, Result, Scene
from agentlint.harness.workbench import terminal_of
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import ModelSpec
from agentlint.plugin.run import Run

if TYPE_CHECKING:
    from agentlint.gym_env.rubrics.tree import Rubric

VERIFIER_LINES = 20


class Interrupted(KeyboardInterrupt):
    """Ctrl+C, while an agent had a workspace. `diff` is its work so far."""

    def __init__(self, diff: str) -> None:
        self.diff = diff


@dataclass(frozen=True)
class Attempt:
    """All that decides one run: the task, environment, agent, guidance and limits. It can be pickled."""

    task: Any = None  # what the environment's `reset` takes as "task"; None lets it draw one
    environment: str = "Terminal-v0"
    env_options: Mapping[str, Any] = field(default_factory=dict)
    agent: AgentSpec = field(default_factory=AgentSpec)
    guidance: Snapshot | None = None  # None leaves the task's own
    load_as: str = "any"
    limits: Limits = field(default_factory=Limits)
    seed: int = 0
    rubric: "Rubric | None" = None  # in place of the task's own reward
    judge: ModelSpec | None = None  # for a rubric's questions
    keeps_diff: bool = False
    disabled_plugins: tuple[str, ...] = ()
    keeps_changes: bool = False


def carry_out(
    attempt: Attempt, plugins: Plugins | None = None, on_progress: Callable[[Run], None] | None = None
) -> Result:
    """Run one attempt: reset the environment, let the agent work, and announce the run.

    A fault of the environment or an outage of the model is a result. What would spoil every attempt is raised.
    """
    plugins = plugins or _plugins(attempt.disabled_plugins)
    work = plugins.load("agents", "logged-in" if attempt.agent.is_logged_in else attempt.agent.name)
    try:
        scene = set_scene(kept_environment(attempt, plugins), attempt, plugins)
        diff = scene.env.get_wrapper_attr("diff") if attempt.keeps_diff and scene.env.has_wrapper_attr("diff") else None
        changes = _watch(scene) if attempt.keeps_changes else None
        try:
            result: Result = work(replace(scene, on_progress=on_progress))
            result = replace(result, diff=diff()) if diff else result
            result = replace(result, changes=changes()) if changes else result
        except KeyboardInterrupt:
            if not diff:
                raise
            raise Interrupted(diff()) from None
        if scene.env.has_wrapper_attr("verifier_output"):
            lines = scene.env.get_wrapper_attr("verifier_output").rstrip().splitlines()
            result = replace(result, verifier_output="\n".join(lines[-VERIFIER_LINES:]))
    except EnvironmentFault as fault:
        return Result.of_fault(_blank(attempt), str(fault))
    plugins.manager.hook.agentlint_run_finished(run=result.run)
    return result


def _watch(scene: Scene) -> Callable[[], tuple[FileChange, ...]] | None:
    """A function that gives what has changed in a terminal's workspace since this call."""
    if not ((terminal := terminal_of(scene)) and (workspace := terminal.workspace)):
        return None
    git_before = git_state(workspace)

    def changes() -> tuple[FileChange, ...]:
        before, after = terminal.trees()
        return file_changes(before | git_before, after | git_state(workspace))

    return changes


def open_environment(attempt: Attempt, plugins: Plugins) -> gymnasium.Env[Any, Any]:
    """Make the attempt's environment. It has no step limit of its own: the agent's limits apply."""
    kind, options = plugins.load("environments", attempt.environment), dict(attempt.env_options)
    accepted = inspect.signature(kind).parameters
    sandbox = options.get("sandbox", "bubblewrap")
    if attempt.judge and "judge" in accepted:  # its tasks bring their own rubrics
        options["judge"] = attempt.judge
    if attempt.rubric and "sandbox" not in accepted:
        options.pop("sandbox", None)
    guard = plugins.guard("environments", attempt.environment)
    make = guard.function(kind, gymnasium.Env) if guard else kind
    try:
        env: gymnasium.Env[Any, Any] = make(**options)
    except (TypeError, ValueError) as error:
        raise AgentlintError(f"{attempt.environment}: {error}") from error
    if attempt.rubric:
        from agentlint.gym_env.rubrics.wrapper import RubricReward

        # It supplies some of `info`, but relies on the rest of the contract.
        inner = CheckedEnvironment(env, guard, info_keys=("task",)) if guard else env
        return RubricReward(inner, attempt.rubric, attempt.judge, sandbox=sandbox, plugins=plugins)
    return CheckedEnvironment(env, guard) if guard else env


def set_scene(env: gymnasium.Env[Any, Any], attempt: Attempt, plugins: Plugins) -> Scene:
    """Reset `env` to the attempt's task, and put the guidance in place."""
    options = {} if attempt.task is None else {"task": attempt.task}
    briefing, blank = Briefing(), _blank(attempt)
    has_workspace = env.has_wrapper_attr("workspace")
    if has_workspace and attempt.guidance is not None:
        options["prepare"] = partial(put_in_place, attempt.guidance)
    observation, info = env.reset(seed=attempt.seed, options=options)
    if has_workspace:
        briefing = briefing_in(env.get_wrapper_attr("workspace"), attempt.load_as)
        blank = replace(blank, cwd=env.get_wrapper_attr("directory"))
    elif attempt.guidance:
        briefing = briefing_of(attempt.guidance, attempt.load_as)
    blank = replace(blank, source=str(info["task"]))
    return Scene(env, observation, info, blank, briefing, attempt.agent, attempt.limits, attempt.seed, plugins)


class _Kept(threading.local):
    """A thread's open environment, and the settings that it was opened with."""

    wanted: object = None
    env: gymnasium.Env[Any, Any] | None = None
    close_at_exit: Callable[[], None]


_kept = _Kept()


def kept_environment(attempt: Attempt, plugins: Plugins) -> gymnasium.Env[Any, Any]:
    """This thread's environment, which stays open between attempts: a desktop takes seconds to start."""
    wanted = (attempt.environment, attempt.env_options, attempt.rubric, attempt.judge)
    if not _kept.env or _kept.wanted != wanted:
        if _kept.env:
            atexit.unregister(_kept.close_at_exit)
            _kept.env.close()
            _kept.env = None  # the next one may fail to open
        _kept.env, _kept.wanted = open_environment(attempt, plugins), wanted
        _kept.close_at_exit = atexit.register(partial(_close_at_exit, _kept.env))
    return _kept.env


def _close_at_exit(env: gymnasium.Env[Any, Any]) -> None:
    try:
        env.close()
    except AgentlintError as error:  # no caller is left to report it
        print(f"warning: {error}", file=sys.stderr)


_plugins = cache(Plugins)


def _blank(attempt: Attempt) -> Run:
    agent = attempt.agent
    return Run(
        id=uuid.uuid4().hex[:16],
        agent="agentlint" if agent.name == "loop" else agent.name,
        steps=(),
        model=agent.model.name if agent.model else "",
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        guidance=fingerprint(attempt.guidance) if attempt.guidance else "",
    )
