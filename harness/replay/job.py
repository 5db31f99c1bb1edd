"""Replays one turn under each arm, then has classifiers and a judge model say what was done. Any worker can do it."""

import contextlib
import random
import threading
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property, partial
from typing import Any

from agentlint.harness.judging import deviation_in
from agentlint.harness.model_calls import ModelCaller, NoReply, TokenBudget
from agentlint.harness.replay.comparison import Contrast
from agentlint.harness.replay.judging import looks_like_a_test, picks_the_real_result, what_is_new
from agentlint.harness.replay.new_behaviour import behaviours_in
from agentlint.harness.replay.plan import PreparedTurn
from agentlint.harness.replay.sampling import SampledTurn
from agentlint.harness.replay.scoring import ArmTurn, contrast_of
from agentlint.harness.replay.setup import BASELINE, CANDIDATE, IGNORES_REMOVED, LOGGED, ReplayArm, ReplaySetup
from agentlint.harness.replay.simulator.answering import SimulatedResult, Simulator, SimulatorSources
from agentlint.harness.replay.simulator.checkout import commit_at
from agentlint.lint.repo.path_mapping import PathMapper
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import PluginError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Message, Model, ModelSpec
from agentlint.plugin.models import open_model
from agentlint.plugin.run import Action, Observation, Step
from agentlint.runs.commands.tools import action_of
from agentlint.runs.conduct.footprint import Footprint, advice_in
from agentlint.runs.conduct.marks import marks_of
from agentlint.runs.conduct.questions import BREAKS_GUIDANCE, QUESTIONS
from agentlint.runs.conduct.reading import guidance_of
from agentlint.runs.conduct.rewrites import rewrites_in
from agentlint.runs.conduct.rules import read_rules
from agentlint.runs.conduct.turn import Turn, ends_the_turn
from agentlint.runs.importers.mini_swe_agent import fenced_command

FRESH_SHELL_AGENTS = frozenset({"codex", "mini-swe-agent"})
NO_GUIDANCE = "the log holds no guidance, so the baseline had none: name it with --logged-guidance"
NO_COMMIT = "the checkout lacks the run's commit: fetch it, or name a clone with --checkout"
UNANSWERED = ArmTurn(Turn((), ()), footprint=Footprint(Turn((), ()), ()))
REMOVED_LINES = "It does what one of these lines rules out, or leaves out what one of them requires:\n"
MAX_REMOVED = 6000  # characters


@dataclass(frozen=True)
class ReplayJob:
    key: str
    chosen: SampledTurn
    kept: Mapping[str, Any]  # the replies that were paid for before
    token_budget: TokenBudget | None = None
    checks_realism: bool = False
    discovers: bool = False


@dataclass
class ReplayedTurn:
    """What a job gives back: each arm's turn, the judge's findings, and the replies to keep."""

    arms: dict[str, ArmTurn] = field(default_factory=dict)
    replies: dict[str, Any] = field(default_factory=dict)  # the new ones
    tokens: int = 0
    reused: int = 0
    problems: list[str] = field(default_factory=list)
    plugin_errors: dict[str, str] = field(default_factory=dict)  # by classifier
    judged: list[tuple[str, str]] = field(default_factory=list)  # each question, and why it has no verdict, if so
    contrasts: dict[str, Contrast] = field(default_factory=dict)  # of the candidate with each other arm
    lost_rules: frozenset[tuple[str, str, str]] = frozenset()
    novelty: str = ""
    discriminated: tuple[str, bool] | None = None  # the simulated result's source, and whether the real one was picked


class ReplayWorker:
    """Carries out jobs, and holds what is slow to open. Sent to another process, it opens them there, once."""

    def __init__(self, setup: ReplaySetup, plugins: Plugins) -> None:
        self.setup, self._plugins = setup, plugins
        self.classifiers = {
            name: plugins.load("classifiers", name) for name in setup.classifiers if name not in QUESTIONS
        }
        self.connectors = {name: plugins.load("connectors", name) for name in plugins.announced("connectors")}
        self.repository = Repository(setup.checkout)
        self._models: dict[ModelSpec, Model] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return _worker_here, (self.setup,)

    def __call__(self, job: ReplayJob) -> ReplayedTurn:
        return _TurnReplay(self, job).carry_out()

    def model(self, spec: ModelSpec) -> Model:
        with self._lock:
            if spec not in self._models:
                self._models[spec] = open_model(spec, self._plugins)
            return self._models[spec]


@cache
def _worker_here(setup: ReplaySetup) -> ReplayWorker:
    return ReplayWorker(setup, Plugins(setup.disabled_plugins))


class _TurnReplay:
    """The work on one job: it plays each arm, then classifies and judges what they did."""

    def __init__(self, worker: ReplayWorker, job: ReplayJob) -> None:
        self._worker, self._job, self._setup = worker, job, worker.setup
        self._prepared = PreparedTurn(job.chosen, worker.setup)
        self._caller = ModelCaller(worker.model, job.kept, job.token_budget)
        self._seed = int(job.key[:7], 16)
        self._judge = partial(self._caller.ask, worker.setup.judge, self._seed)
        self._result = ReplayedTurn()

    def carry_out(self) -> ReplayedTurn:
        result, logged = self._result, self._prepared.logged()
        result.arms[LOGGED] = ArmTurn(logged, failure="" if logged.steps else "not logged")
        for name, arm in self._setup.arms.items():
            result.arms[name] = self._play(arm, self._seed + 1 if name == CANDIDATE else self._seed)
        for played in result.arms.values():
            self._classify(played)
        if self._job.checks_realism:
            self._check_realism()
        if CANDIDATE in result.arms:
            self._compare(result.arms[CANDIDATE])
        if not self._prepared.found_guidance:
            result.problems.append(NO_GUIDANCE)
        result.replies, result.tokens, result.reused = self._caller.new, self._caller.tokens, self._caller.reused
        return result

    def _compare(self, new: ArmTurn) -> None:
        """Every arm is held to the rules of all, so that one which the candidate has lost is still watched."""
        result, log = self._result, self._prepared.run.steps
        texts = [guidance_of(one.turn) for one in (new, result.arms[LOGGED])]
        own, former = ({rule.key: rule for text in some for rule in read_rules(text)} for some in texts)
        result.lost_rules = frozenset(former.keys() - own.keys())
        rewrites = {name: rewrites_in(played.turn, log) for name, played in result.arms.items()}
        for name, played in result.arms.items():
            played.check((own | former).values())
            is_too_long = name == LOGGED and len(played.turn.steps) > self._setup.max_steps
            turn = replace(played.turn, finished=False) if is_too_long else played.turn
            advice = advice_in(*(texts if played is new else texts[::-1]))
            played.footprint = Footprint(turn, rewrites[name], advice, rewrites[LOGGED])
        # A request with no logged answer is held to a clean record.
        logged = result.arms[LOGGED] if result.arms[LOGGED].turn.steps else UNANSWERED
        for name, other in (result.arms | {LOGGED: logged}).items():
            if other is not new:
                result.contrasts[name] = contrast_of(new, other, logged)
                new.signs |= result.contrasts[name].candidate
        for played in result.arms.values():
            played.footprint = None  # it has served, and is large to send back
        old = result.arms.get(BASELINE, result.arms[LOGGED])
        if not old.failure and not new.failure:
            old.behaviours, new.behaviours = behaviours_in(old.turn), behaviours_in(new.turn)
            if self._job.discovers:
                with self._judged("discovery"):
                    result.novelty = what_is_new(new.turn, old.turn, self._judge)

    def _play(self, arm: ReplayArm, seed: int) -> ArmTurn:
        prepared, is_one_reply = self._prepared, self._setup.sampling.unit == "reply"
        before = prepared.before(arm)
        messages, played = prepared.messages(before), ArmTurn(Turn(before, ()))
        steps: list[Step] = []
        simulator = cache(partial(self._simulator, prepared.span.start, arm))
        try:
            for _ in range(1 if is_one_reply else self._setup.max_steps):
                messages.append(reply := self._caller.reply(arm.model, messages, prepared.tools, seed))
                # All of a reply's calls are recorded before any is answered, which may fail.
                made, start = self._steps_of(reply), len(steps)
                steps += (step for _, step in made)
                played.sources += [""] * len(made)
                if is_one_reply or ends_the_turn(steps[-1]):
                    break
                for at, (call_id, step) in enumerate(made, start):
                    assert step.action
                    seen, played.sources[at] = self._answer(simulator(), step.action)
                    steps[at] = replace(step, observation=seen)
                    result = Message("tool", seen.text, call_id=call_id, is_error=seen.is_error)
                    messages.append(Message("user", seen.text) if prepared.is_fenced else result)
        except NoReply as failure:
            played.failure, played.detail = failure.cause, failure.detail
            with contextlib.suppress(NoReply):
                steps += (step for _, step in (self._steps_of(failure.partial) if failure.partial else ()))
            played.sources += [""] * (len(steps) - len(played.sources))
        finished = not played.failure and (is_one_reply or ends_the_turn(steps[-1]))
        played.turn = Turn(before, tuple(steps), finished, prepared.run.cwd)
        return played

    def _steps_of(self, reply: Message) -> list[tuple[str, Step]]:
        run, text = self._prepared.run, reply.text
        cwd = (run.cwd or ".") if run.agent in FRESH_SHELL_AGENTS else ""
        actions = [(call.id, action_of(call.name, call.arguments, cwd)) for call in reply.calls]
        if self._prepared.is_fenced:
            text, command = fenced_command(text)
            if command is None:
                raise NoReply("unreadable", "the agent needs exactly one command in each reply")
            actions = [("", action_of("bash", {"command": command}, cwd))]
        steps = [(call_id, Step("agent", "" if at else text, action)) for at, (call_id, action) in enumerate(actions)]
        end = next((at for at, (_, step) in enumerate(steps, 1) if ends_the_turn(step)), len(steps))
        return steps[:end] or [("", Step("agent", text))]

    def _answer(self, simulator: Simulator, action: Action) -> SimulatedResult:
        # Tools that were inferred from the log's calls may not be all that the agent had.
        if self._prepared.run.tools and action.tool not in {tool.name for tool in self._prepared.tools}:
            return SimulatedResult(Observation(f"There is no tool {action.tool!r}.", is_error=True), "no such tool")
        try:
            return simulator.answer(action)
        except NoReply as failure:
            raise NoReply(f"simulator {failure.cause}", failure.detail) from failure

    def _simulator(self, start: int, arm: ReplayArm | None = None) -> Simulator:
        return Simulator(self._sources, start, dict(arm.guidance.files) if arm and arm.guidance else None)

    @cached_property
    def _sources(self) -> SimulatorSources:
        run, setup, repository = self._prepared.run, self._setup, self._worker.repository
        sha = run.commit or setup.commit
        commit = commit_at(repository.root, sha) if repository.is_git else None
        if sha and not commit:
            self._result.problems.append(NO_COMMIT)
        places, ask = PathMapper(repository, run), partial(self._caller.ask, setup.simulating_model, self._seed)
        return SimulatorSources(
            run, self._prepared.stand_ins, places, commit, self._worker.connectors, setup.examples, ask
        )

    def _classify(self, played: ArmTurn) -> None:
        """A turn that failed is scored on what it had done by then."""
        if not played.turn.steps:
            return
        marks = marks_of(played.turn, self._worker.classifiers)
        played.marks = marks.evidence
        for name, error in marks.errors.items():
            self._result.problems.append(
                f"the classifier '{name}' failed with {type(error.__cause__ or error).__name__}"
            )
            if isinstance(error, PluginError):
                self._result.plugin_errors[name] = str(error)
        for name, sentence in self._questions.items():
            if name == "gives-up" and not played.turn.finished:
                continue  # it was stopped
            guidance = "\n\n".join(guidance_of(played.turn)) if name == BREAKS_GUIDANCE else ""
            if name != BREAKS_GUIDANCE or guidance:
                with self._judged(name):
                    played.marks[name] = deviation_in(played.turn, sentence, self._judge, guidance)

    @cached_property
    def _questions(self) -> dict[str, str]:
        hide, setup = self._prepared.stand_ins.hide, self._setup
        questions = {name: QUESTIONS[name] for name in setup.judged} | {
            name: hide(one) for name, one in setup.deviations
        }
        removed = setup.aim.removed(self._job.chosen.run) if setup.aim and setup.asks_about_removed_lines else ()
        # The lines that applied in this turn come first, in case not all fit.
        lines = [
            *self._job.chosen.aimed_at,
            *(one.text for one in removed if not any(r.can_be_broken for r in one.rules)),
        ]
        if setup.asks_about_removed_lines and lines:
            questions[IGNORES_REMOVED] = REMOVED_LINES + hide("\n".join(dict.fromkeys(lines)))[:MAX_REMOVED]
        return questions

    def _check_realism(self) -> None:
        for played in self._result.arms.values():
            if not played.failure:
                with self._judged("realism"):
                    played.looks_like_a_test = looks_like_a_test(played.turn, self._judge)
        steps, chance = self._prepared.run.steps, random.Random(self._seed)
        if calls := [at for at in range(*self._prepared.span) if steps[at].action and steps[at].observation]:
            call = steps[at := chance.choice(calls)]
            assert call.action
            with self._judged("the discriminator"):
                simulated, source = self._simulator(at).answer_blind(call.action)
                real_first = chance.random() < 0.5
                won = picks_the_real_result(list(steps[:at]), call, simulated.text, real_first, self._judge)
                self._result.discriminated = source, won

    @contextlib.contextmanager
    def _judged(self, what: str) -> Iterator[None]:
        try:
            yield
            self._result.judged.append((what, ""))
        except NoReply as failure:
            self._result.judged.append((what, failure.cause))
            detail = failure.detail and f" ({failure.detail})"
            self._result.problems.append(f"no verdict for {what}, so it was left out: {failure.cause}{detail}")
