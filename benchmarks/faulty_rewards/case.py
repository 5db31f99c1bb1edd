"""A task with its right and faulty rewards, and how many of those the factory's probes tell apart."""

from collections.abc import Callable
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

from agentlint.factory.candidate import domain_for
from agentlint.factory.domain import TaskDescription, TaskSpec, TaskStates
from agentlint.factory.orchestrator import check_reward, run_probes
from agentlint.gym_env.desktop.code_reward import CodeReward


@dataclass(frozen=True)
class Case:
    app: str
    instruction: str
    solve: Callable[[dict[str, Any]], object] | str  # changes the app's sample of seed 1; a script in the terminal
    reward: str
    slips: dict[str, tuple[str, str]]  # what to replace in `reward`

    def faulty(self) -> dict[str, str]:
        assert all(self.reward.count(old) == 1 for old, _ in self.slips.values()), self.instruction
        return {name: self.reward.replace(old, new) for name, (old, new) in self.slips.items()}


def catch_rewards(cases: list[Case]) -> dict[str, Any]:
    missed, by_two_states, planted, right_refused = [], 0, 0, []
    for case in cases:
        states, domain = replace(_states_of(case), instruction=case.instruction), domain_for(case.app)
        probes = list(domain.probes(states))
        right_refused += [f"{case.instruction} {finding}" for finding in check_reward(case.reward, states, probes)]
        for name, source in case.faulty().items():
            planted += 1
            by_two_states += bool(run_probes(CodeReward(source), states, []))
            if not check_reward(source, states, probes):
                missed.append(f"{case.app}: {name}")
    return {
        "bad_rewards_caught": 1 - len(missed) / planted,
        "caught_by_two_states": by_two_states / planted,
        "bad_rewards_planted": planted,
        "missed": missed,
        "right_rewards_refused": right_refused,
    }


def _states_of(case: Case) -> TaskStates:
    domain = domain_for(case.app)
    if isinstance(case.solve, str):
        return domain.build_states(TaskSpec(TaskDescription(case.instruction), 1), {"solution": case.solve})
    golden = deepcopy(initial := domain.sample(1))
    case.solve(golden)
    return TaskStates(initial, golden, None, 0)
