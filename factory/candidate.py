"""One candidate's way through the factory, as a job that any worker can carry out."""

import re
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from pathlib import Path
from random import Random

from agentlint.base.hashing import key_of
from agentlint.factory import roles
from agentlint.factory.desktop.domain import DesktopDomain
from agentlint.factory.domain import Domain, State, TaskDescription, TaskSpec, TaskStates
from agentlint.factory.orchestrator import CandidateRejected, Discriminator, Generator, VerifiedTask, orchestrate
from agentlint.factory.rollouts import play
from agentlint.factory.terminal.domain import TerminalDomain
from agentlint.gym_env.desktop.hub.schema import Schema
from agentlint.gym_env.desktop.solver.solvable import find_entry
from agentlint.gym_env.desktop.state import flatten
from agentlint.gym_env.registration import ENVIRONMENTS
from agentlint.harness.attempt import Attempt, carry_out
from agentlint.harness.scene import AgentSpec
from agentlint.plugin.model import ModelSpec, ModelUnavailable
from agentlint.plugin.models import open_model

App = str | Schema
_SAMPLES_TRIED = 4
_opened = lru_cache(maxsize=5)(open_model)


@dataclass(frozen=True)
class RoleModels:
    """Who plays each role. None is the offline default."""

    author: ModelSpec | None = None
    generator: ModelSpec | None = None
    discriminator: ModelSpec | None = None
    judge: ModelSpec | None = None
    solver: ModelSpec | None = None


@dataclass(frozen=True)
class FactorySettings:
    cast: RoleModels = RoleModels()
    rounds: int = 5
    votes: int = 3
    rollouts: int = 4
    replay: bool = True


@dataclass(frozen=True)
class Candidate:
    apps: tuple[App, ...]  # the first that has a task of this shape is used
    shape: str
    seed: int
    settings: FactorySettings = FactorySettings()
    brief: TaskDescription | None = None  # the user's, in place of an author's


@dataclass(frozen=True)
class CandidateOutcome:
    """`stage` is where the candidate was rejected, or "kept"."""

    stage: str
    reason: str = ""
    instruction: str = ""
    app: str = ""
    template: str = ""
    name: str = ""  # below the output folder
    rounds: int = 0
    probes: int = 0
    tokens: int = 0
    files: Mapping[str, tuple[bytes, int]] = field(default_factory=dict, repr=False)  # each with its mode


def domain_for(app: App) -> Domain:
    return TerminalDomain() if app == "terminal" else DesktopDomain(find_entry(app))


def make(candidate: Candidate) -> CandidateOutcome:
    making = _Making(candidate)
    try:
        making.run()
    except CandidateRejected as rejection:
        making.outcome = replace(making.outcome, stage=rejection.stage, reason=str(rejection))
    return replace(making.outcome, tokens=making.outcome.tokens + sum(player.tokens for player in making.players))


class _Making:
    def __init__(self, candidate: Candidate) -> None:
        self.candidate, self.settings, self.cast = candidate, candidate.settings, candidate.settings.cast
        self.players: list[roles.MeteredModel] = []
        self.outcome = CandidateOutcome("kept")

    def run(self) -> None:
        workshop, spec = self._specify()
        spec = replace(spec, brief=replace(spec.brief, instruction=spec.brief.instruction + workshop.house_rule))
        self.outcome = replace(self.outcome, instruction=spec.brief.instruction, app=workshop.name)
        verified = self._verify(workshop, spec)
        spec = replace(spec, template=spec.template or workshop.template_of(verified.world))
        self.outcome = replace(self.outcome, template=spec.template, rounds=verified.rounds, probes=verified.probes)
        self._vote(workshop, spec, verified)
        stem = re.sub(r"\W+", "-", spec.template.removeprefix("files."))
        name = f"{workshop.name}/{stem}-{key_of(spec.brief.instruction, verified.world.initial)[:8]}"
        with tempfile.TemporaryDirectory() as scratch:
            (Path(scratch) / workshop.name).mkdir()
            path = workshop.write(spec, verified.world, verified.reward, Path(scratch) / name)
            self._roll_out(workshop, path)
            files = {
                file.relative_to(scratch).as_posix(): (file.read_bytes(), file.stat().st_mode & 0o777)
                for file in filter(Path.is_file, Path(scratch).rglob("*"))
            }
            self.outcome = replace(self.outcome, name=path.relative_to(scratch).as_posix(), files=files)

    def _player(self, model: ModelSpec) -> roles.MeteredModel:
        self.players.append(roles.MeteredModel(_opened(model), self.candidate.seed % 2**30 + 100 * len(self.players)))
        return self.players[-1]

    def _specify(self) -> tuple[Domain, TaskSpec]:
        candidate, first = self.candidate, domain_for(self.candidate.apps[0])
        if candidate.brief:
            return first, TaskSpec(candidate.brief, candidate.seed)
        if self.cast.author:
            return first, roles.author(self._player(self.cast.author), first, candidate.seed, candidate.shape)
        random, workshops = Random(candidate.seed), list(map(domain_for, candidate.apps))
        for workshop in workshops:
            for _ in range(_SAMPLES_TRIED):
                if spec := workshop.compose(candidate.shape, random.randrange(2**32)):
                    return workshop, spec
        raise CandidateRejected("unsuited", f"no app's data has a task of the shape {candidate.shape}")

    def _verify(self, workshop: Domain, spec: TaskSpec) -> VerifiedTask:
        generator: Generator = lambda spec, *_: workshop.draft(spec)  # noqa: E731
        discriminator: Discriminator = lambda brief, *_: workshop.write_reward(brief)  # noqa: E731
        if self.cast.generator:
            generator = partial(roles.generator, self._player(self.cast.generator), workshop)
        if self.cast.discriminator:
            discriminator = partial(roles.discriminator, self._player(self.cast.discriminator), workshop.guide)
        # The offline roles would give the same answers again.
        rounds = self.settings.rounds if self.cast.generator or self.cast.discriminator else 1
        return orchestrate(workshop, spec, generator, discriminator, rounds)

    def _vote(self, workshop: Domain, spec: TaskSpec, verified: VerifiedTask) -> None:
        if reason := objection(workshop, spec.brief, verified.world):
            raise CandidateRejected("judges", reason)
        if not self.cast.judge:
            return
        judge, votes = self._player(self.cast.judge), self.settings.votes
        ballots: list[str] = []
        while ballots.count("") <= votes // 2:
            ballots.append(roles.vote(judge, workshop.guide, spec.brief, verified.world, verified.reward))
            if len(against := list(filter(None, ballots))) >= (votes + 1) // 2:
                raise CandidateRejected("judges", f"{len(against)} of {votes} voted against it: {against[0]}")

    def _roll_out(self, workshop: Domain, path: Path) -> None:
        if self.settings.replay:
            if (played := play(workshop.environment, path)).reward < 1:
                raise CandidateRejected(
                    "rollouts", f"its own solution scores {played.reward:g}. {played.problem}".strip()
                )
            if play(workshop.environment, path, is_idle=True).reward:
                raise CandidateRejected("rollouts", "an agent that does nothing is rewarded")
        if not self.cast.solver:
            return
        attempt = Attempt(path, workshop.environment, agent=AgentSpec(model=self.cast.solver))
        for seed in range(self.settings.rollouts):
            result = carry_out(replace(attempt, seed=seed))
            self.outcome = replace(self.outcome, tokens=self.outcome.tokens + result.tokens)
            # A fault says nothing about the task, so the candidate is left for a resumed batch.
            if result.ending == "fault":
                raise ModelUnavailable(result.fault)
            if result.succeeded:
                return
        raise CandidateRejected(
            "rollouts", f"{self.cast.solver.name} solved it in none of {self.settings.rollouts} tries"
        )


_MOST_CHARACTERS = 2000


def objection(workshop: Domain, brief: TaskDescription, world: TaskStates) -> str:
    limit = ENVIRONMENTS[workshop.environment][1]
    if world.steps > limit * 0.8:  # The rest is for looking and scrolling.
        return f"the solution takes {world.steps} steps, too near the limit of {limit}"
    if len(brief.instruction) > _MOST_CHARACTERS:
        return f"the instruction is longer than {_MOST_CHARACTERS} characters"
    before, after = _text_of(world.initial), _text_of(world.golden)
    known = _words(f"{before} {brief.instruction} {workshop.guide}")
    if unknown := sorted(_words(after) - known):
        return f'the golden state has the word "{unknown[0]}", which the agent has no way to know'
    if not _words(brief.instruction) & _words(f"{before} {after} {workshop.guide}"):
        return "the instruction names nothing that is in the app"
    return ""


def _text_of(state: State) -> str:
    return " ".join(f"{path} {value}" for path, value in flatten(state).items() if value is not None)


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W\d_]{2,}", text.lower())) - {"new", "true", "false", "author", "text"}
