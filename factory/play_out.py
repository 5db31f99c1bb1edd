"""Plays one task in its real environment: its solution, doing nothing, and the policies against its reward."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from agentlint.factory.domain import TaskStates
from agentlint.factory.orchestrator import check_reward
from agentlint.factory.policies import desktop, terminal
from agentlint.factory.policies.files import probes_for
from agentlint.factory.policies.schedule import Findings
from agentlint.factory.rollouts import play
from agentlint.factory.terminal.domain import FOLDER, VERIFIER, scoring_files
from agentlint.factory.terminal.score import state_of
from agentlint.gym_env.sandboxes.files import as_bytes
from agentlint.gym_env.terminal.task import TerminalTask
from agentlint.plugin.manager import Plugins
from agentlint.plugin.task_set import TaskEntry, Validity


@dataclass(frozen=True)
class Checks:
    """How tasks are checked."""

    options: Mapping[str, Any] = field(default_factory=dict)  # "sandbox" and "judge", where the user has chosen them
    seconds: float = 60  # for one terminal task's probes
    allowed: Collection[str] = ()  # kinds of fault that do not count
    disabled_plugins: Sequence[str] = ()


def play_out(environment: str, task: TaskEntry, checks: Checks) -> Validity:
    """Doing nothing must earn 0, the task's solution 1, and no lazy, sweeping or cheating policy as much."""
    sandbox = checks.options.get("sandbox")
    idle = play(environment, task.value, is_idle=True, sandbox=sandbox)
    if idle.reward > 0 or idle.is_fault:
        return Validity(
            (idle.problem or f"doing nothing scores {idle.reward:g}",), kinds=("accepts-initial",) * bool(idle.reward)
        )
    solved = idle
    if task.has_solution and environment != "Desktop-v0":  # Its policies begin by playing the solution.
        if not idle.env.has_wrapper_attr("solution"):
            return Validity((f"it has a solution, but {environment} has no method solution() to play it",))
        solved = play(environment, task.value, sandbox=sandbox)
        if solved.reward != 1:
            return Validity(
                (f"its solution scores {solved.reward:g}. {solved.problem}".strip(),), kinds=("rejects-golden",)
            )
    findings, env = Findings(checks.seconds), idle.env.unwrapped
    if environment == "Terminal-v0" and _is_generated(env.task) and task.has_solution:
        _probe_generated(env, findings, sandbox)
    elif environment == "Terminal-v0":
        terminal.play_against(env, env.task, findings)
    elif environment == "Desktop-v0" and task.has_solution:
        if failure := desktop.play_against(env, task.value, findings):
            return Validity((failure,), kinds=("rejects-golden",))
    elif environment == "Desktop-v0":
        desktop.idle_on_other_seeds(env, task.value, findings)
    failures = {
        fault.label: str(failure) for fault, failure in findings.failures.items() if fault.label not in checks.allowed
    }
    problems, kinds = tuple(failures.values()), tuple(failures)
    return Validity(problems, task.has_solution, findings.played, kinds, findings.left_out, solved.unprotected)


def _is_generated(task: TerminalTask) -> bool:
    """Whether its verifier only hands two states to a function, so that all probes can be scored at once."""
    scorer = as_bytes(task.tests.get("score.py", "")).decode(errors="replace")
    return task.verifier == VERIFIER and "reward.py" in task.tests and scorer == scoring_files("", "")["score.py"]


def _probe_generated(env: Any, findings: Findings, sandbox: str | None) -> None:
    """`env` has just played the solution."""
    task, golden = env.task, state_of(env.workspace / FOLDER)
    env.reset(options={"task": task})
    states = TaskStates(state_of(env.workspace / FOLDER), golden, None, 0, instruction=task.instruction)
    probes = list(probes_for(states))
    source = as_bytes(task.tests["reward.py"]).decode("utf-8-sig", "replace")
    failures = check_reward(source, states, probes, Plugins().load("sandboxes", sandbox)() if sandbox else None)
    findings.failures, findings.played = {failure.complaint.fault: failure for failure in failures}, len(probes)
