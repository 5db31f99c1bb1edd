"""The Orchestrator: runs the Generator and the Discriminator in rounds, until the reward passes every check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from agentlint.factory.domain import Complaint, Domain, RewardFault, TaskDescription, TaskSpec, TaskStates
from agentlint.factory.reward_checks import check_reward
from agentlint.gym_env.errors import TaskError
from agentlint.plugin.errors import AgentlintError

# Each is given its own last answer, and what was wrong with it.
Generator = Callable[[TaskSpec, Any, str], Any]
Discriminator = Callable[[TaskDescription, str, Sequence[Complaint]], str]
_DISAGREEMENT = "A reward written from the instruction alone does not accept your golden state. Check it again."


class CandidateRejected(AgentlintError):
    """A candidate task is dropped. `stage` is the step of the factory that dropped it."""

    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


@dataclass(frozen=True)
class VerifiedTask:
    """States and a reward that agree, with the number of rounds and of probes that it took."""

    states: TaskStates
    reward: str
    rounds: int
    probes: int


def orchestrate(
    domain: Domain, spec: TaskSpec, generator: Generator, discriminator: Discriminator, rounds: int
) -> VerifiedTask:
    """Verifies a task, or raises `CandidateRejected`. No role is trusted: states are built and rewards run here."""
    draft, note, source = None, "", ""
    complaints: list[Complaint] = []
    states: TaskStates | None = None
    rejection = CandidateRejected("generator", "no round was run")
    for number in range(1, rounds + 1):
        if not states:
            draft = generator(spec, draft, note)
            try:
                states = domain.build_states(spec, draft)
            except TaskError as error:
                note, rejection = str(error), CandidateRejected("generator", str(error))
                continue
        source = discriminator(spec.description, source, tuple(complaints))
        probes = list(domain.probes(states))
        failures = check_reward(source, states, probes)
        if not failures:
            return VerifiedTask(states, source, number, len(probes))
        # The barrier: a failure's `about` quotes the states, and its complaint cannot.
        complaints = [failure.complaint for failure in failures]
        rejection = CandidateRejected("reward", " ".join(map(str, failures)))
        if any(complaint.fault is RewardFault.REJECTS_GOLDEN for complaint in complaints):
            states, note = None, _DISAGREEMENT  # Either of them may be the one that is wrong.
    raise rejection
