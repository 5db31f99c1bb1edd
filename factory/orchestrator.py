"""Takes one specification to a task whose reward has passed every check, or to the reason why not."""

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
    def __init__(self, stage: str, reason: str) -> None:
        super().__init__(reason)
        self.stage = stage


@dataclass(frozen=True)
class VerifiedTask:
    world: TaskStates
    reward: str
    rounds: int
    probes: int


def orchestrate(
    workshop: Domain, spec: TaskSpec, generator: Generator, discriminator: Discriminator, rounds: int
) -> VerifiedTask:
    """No role's word is taken for anything: the states are built, and the reward is run, here."""
    draft, note, source = None, "", ""
    complaints: list[Complaint] = []
    world: TaskStates | None = None
    rejection = CandidateRejected("generator", "no round was run")
    for number in range(1, rounds + 1):
        if not world:
            draft = generator(spec, draft, note)
            try:
                world = workshop.realise(spec, draft)
            except TaskError as error:
                note, rejection = str(error), CandidateRejected("generator", str(error))
                continue
        source = discriminator(spec.brief, source, tuple(complaints))
        probes = list(workshop.probes(world))
        findings = check_reward(source, world, probes)
        if not findings:
            return VerifiedTask(world, source, number, len(probes))
        # The barrier: a finding's `about` quotes the states, and its complaint cannot.
        complaints = [finding.complaint for finding in findings]
        rejection = CandidateRejected("reward", " ".join(map(str, findings)))
        if any(complaint.fault is RewardFault.REJECTS_GOLDEN for complaint in complaints):
            world, note = None, _DISAGREEMENT  # Either of them may be the one that is wrong.
    raise rejection
