"""What a verifier decided. One that decides nothing gives 0: the agent's work may be what broke it."""

import json
import math
from dataclasses import dataclass
from pathlib import Path

from agentlint.gym_env.sandboxes.files import read_plain
from agentlint.gym_env.terminal.shell import CommandResult

MAX_REWARD_FILE = 2**20


@dataclass(frozen=True)
class VerifierResult:
    """A verifier's reward and output, and why it gave none, if so."""

    reward: float
    output: str = ""
    problem: str = ""


def verdict_of(ran: CommandResult, logs: Path | None) -> VerifierResult:
    """Read the reward of a verifier that has run. `logs` is where the reward file lies, if the verifier writes one."""
    if ran.problem:
        return VerifierResult(0.0, ran.output, f"the verifier did not finish: {ran.problem.partition(';')[0]}")
    if logs is None:
        return VerifierResult(float(ran.exit_code == 0), ran.output)
    try:
        return VerifierResult(_reward_in(logs), ran.output)
    except (ValueError, TypeError, OverflowError, RecursionError) as error:
        return VerifierResult(0.0, ran.output, f"the verifier gave no reward: {error}")


def _reward_in(logs: Path) -> float:
    if (content := read_plain(logs / "reward.json", MAX_REWARD_FILE)) is not None:
        rewards = json.loads(content)
        if isinstance(rewards, dict):  # named rewards: the one called so, or else their mean
            values = [rewards["reward"]] if "reward" in rewards else list(rewards.values())
            rewards = sum(values) / len(values) if values else math.nan
        reward = float(rewards)
    elif (content := read_plain(logs / "reward.txt", MAX_REWARD_FILE)) is not None:
        reward = float(content)
    else:
        raise ValueError("it wrote neither reward.txt nor reward.json")
    if not math.isfinite(reward):
        raise ValueError(f"{reward} is not a finite number")
    return reward
