"""A recipe's policy, tasks and trainers, opened together. It gives each step its data, and evaluates."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from random import Random
from statistics import fmean
from typing import Any

import torch
from accelerate import Accelerator
from accelerate.utils import gather_object

from agentlint.base.hashing import key_of
from agentlint.gym_env.errors import EnvironmentFault, TaskError
from agentlint.gym_env.rubrics import load_rubric
from agentlint.harness.attempt import Attempt
from agentlint.harness.condenser import LEAST_THRESHOLD
from agentlint.harness.executor import Executor
from agentlint.harness.guidance import snapshot
from agentlint.harness.keeping import keep_run
from agentlint.harness.scene import AgentSpec, Limits
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.cores.loading import best_device
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.manager import Plugins
from agentlint.plugin.model import Message, ModelSpec
from agentlint.plugin.models.text_commands import as_text
from agentlint.plugin.run import Run
from agentlint.plugin.trainers.objectives import Trainer
from agentlint.plugin.trainers.rows import Kind, Rollout, Row
from agentlint.training import baseline, demonstrations
from agentlint.training.demonstrations import Conversation
from agentlint.training.held_out import Split, shuffled
from agentlint.training.learner import Learner, RolloutFunction
from agentlint.training.policies.language import LanguagePolicy
from agentlint.training.policies.policy import trained_weights
from agentlint.training.recipe import DATA_SOURCES, Recipe, RecipeStage
from agentlint.training.rollouts import PlayedEpisode, RolloutRequest, RolloutRunner, open_policy, play_in_workers


@dataclass(frozen=True)
class TrainingContext:
    """The settings of a training that come from the command and the project, and not from the recipe."""

    root: Path = Path()  # the repository whose runs and guidance are used
    judge: ModelSpec | None = None
    workers: int = 1
    ray_address: str | None = None
    disabled_plugins: tuple[str, ...] = ()
    keeps_runs: bool = False  # put each training rollout into the run store
    on_refused: Callable[[str, int], object] | None = None  # told how many conversations of a source refuse training
    on_activity: Callable[[str], object] = lambda _: None  # told what is being done, in a few words


def trainer_of(stage: RecipeStage, plugins: Plugins) -> Trainer:
    """The stage's trainer, with the stage's changes. A stage that could not work with it is refused."""
    trainer: Trainer = plugins.load("trainers", stage.trainer)
    if trainer.on_policy and stage.data:
        raise AgentlintError(f"{stage.trainer} learns from its own rollouts, so it takes no data")
    if not trainer.on_policy and not stage.data:
        raise AgentlintError(f"{stage.trainer} needs data: {', '.join(DATA_SOURCES)}, or a .jsonl file")
    if missing := [name for name in stage.data if name not in DATA_SOURCES and not Path(name).is_file()]:
        raise AgentlintError(f"{missing[0]}: is neither a file nor one of {', '.join(DATA_SOURCES)}")
    trainer = replace(trainer, **stage.model_dump(include={"clip", "observation_weight"}, exclude_none=True))
    if trainer.on_policy and stage.reward == "none" and not trainer.observation_weight:
        raise AgentlintError(f"{stage.trainer} learns nothing without a reward; echo does")
    return trainer


def split_of(recipe: Recipe, context: TrainingContext) -> Split:
    attempt = Attempt(
        environment=recipe.environment,
        env_options=recipe.env_options,
        agent=AgentSpec(model=ModelSpec(f"hf:{recipe.model}")),
        guidance=snapshot(Repository(context.root)) if recipe.guidance else None,
        limits=Limits(recipe.rollouts.max_steps, condense_at=recipe.rollouts.condense_at),
        rubric=load_rubric(recipe.rubric) if recipe.rubric else None,
        judge=context.judge,
        disabled_plugins=context.disabled_plugins,
    )
    return Split(recipe, attempt)


class TrainingSession(contextlib.ExitStack):
    """An open policy, with its tasks and environments. Use it in a `with` block.

    Under a launcher every process makes one, and each takes its share of every batch.
    """

    def __init__(self, recipe: Recipe, context: TrainingContext | None = None) -> None:
        super().__init__()
        self.recipe, self._context = recipe, context or TrainingContext()
        self.on_activity = self._context.on_activity
        self.on_activity("reading the tasks")
        self._plugins = Plugins(self._context.disabled_plugins)
        self._trainers = [trainer_of(stage, self._plugins) for stage in recipe.stages]
        self.split = split_of(recipe, self._context)
        self.accelerator = Accelerator(cpu=best_device().type == "cpu")
        self.on_activity(f"loading {recipe.model}")
        self.policy = open_policy(recipe, self.accelerator.device)
        self.faults = 0
        # The first evaluation's episodes. Every later one measures how well their output is predicted.
        self.transcripts: list[Row] | None = None
        self._runner = self.enter_context(RolloutRunner(self.policy, recipe.rollouts, self._plugins))
        self._executor: Executor | None = None
        if self._context.workers > 1 or self._context.ray_address:
            executor = Executor(self._context.workers, ray_address=self._context.ray_address)
            self._executor = self.enter_context(executor)

    def learner(self, number: int) -> Learner:
        stage, trainer = self.recipe.stages[number], self._trainers[number]
        weights = trained_weights(self.policy).values()
        optimizer = torch.optim.AdamW(weights, stage.learning_rate, weight_decay=0, fused=True)
        temperature = self.recipe.rollouts.temperature if trainer.on_policy else 1.0
        settings = temperature, stage.updates, stage.max_grad_norm, stage.rate_at
        return Learner(self.policy, trainer, optimizer, self.accelerator, *settings)

    def rollout_function(self, number: int) -> RolloutFunction:
        """Where a stage's batches come from: the policy's own rollouts, or demonstrations."""
        stage, trainer = self.recipe.stages[number], self._trainers[number]
        earlier = sum(before.steps * before.batch for before in self.recipe.stages[:number])

        def share(step: int) -> Sequence[int]:
            return self._share(range(earlier + step * stage.batch, earlier + (step + 1) * stage.batch))

        if trainer.on_policy:
            return lambda step: self._roll_out(stage, trainer, share(step), is_first=not step)
        sources = [self._examples(name) for name in stage.data]
        return lambda step: [Rollout(sources[at % len(sources)](at // len(sources)), at) for at in share(step)]

    def evaluate(self) -> dict[str, float]:
        """One sampled attempt at each held-out task, with the same random numbers every time."""
        played, scores = self._attempt_held_out("held-out tasks")
        metrics = dict(zip(("success", "reward"), map(fmean, zip(*scores, strict=True)), strict=False))
        if self.transcripts is None:
            rows = (row for each in played for row in each.rows if Kind.OBSERVATION in row.kinds)
            self.transcripts = gather_object([row for row in rows if not row.pictures])
        if self.transcripts:
            self.on_activity("held-out tasks: scoring their output")
            metrics["observation_nats"] = self._observation_nats(self.transcripts)
        return metrics | {"scored": len(scores)}

    def evaluate_untrained(self) -> dict[str, float]:
        """`evaluate`, with the success at other decodings and prompts. Gains are stated against the best."""
        if "success" not in (metrics := self.evaluate()):
            return metrics
        # A new pixel policy gives every place the same chance, but a saved one need not.
        is_text = isinstance(self.policy, LanguagePolicy)
        for name, decoding in baseline.alternatives(self.recipe.rollouts, self.worked_examples()).items():
            if is_text or name == "success_greedy":
                _, scores = self._attempt_held_out(f"untrained, {baseline.DESCRIPTIONS[name]}", decoding)
                metrics |= {name: fmean(succeeded for succeeded, _ in scores)} if scores else {}
        return metrics | {baseline.BEST: metrics[baseline.best_of(metrics)]}

    def _attempt_held_out(
        self, activity: str, decoding: baseline.Decoding | None = None
    ) -> tuple[list[PlayedEpisode], list[tuple[bool, float]]]:
        """This process's episodes, and every process's successes and rewards."""
        requests = [RolloutRequest(each, f"{each.seed}", decoding) for each in self._share(self.split.held_out)]
        played = self.play(requests, activity)
        results = [each.result for each in played if each.result and _is_scored(each)]
        return played, gather_object([(result.succeeded, result.reward) for result in results])

    def worked_examples(self) -> list[Message]:
        """The first training tasks with their own solutions, as many as fit in half of the context."""
        if not isinstance(policy := self.policy, LanguagePolicy):
            return []
        self.on_activity("solving training tasks, to show to the untrained model")
        examples: list[Message] = []
        for index in range(baseline.EXAMPLES):
            try:
                solved = self._solved(self.split.training(index))
            except (TaskError, EnvironmentFault):  # it has no solution, or did not start
                continue
            if not solved:
                continue
            _, *exchange = as_text(solved.messages, solved.tools)
            if exchange[-1].role != "assistant":  # the last action ended the episode
                exchange.append(Message("assistant", demonstrations.LAST_WORDS))
            policy.chat.add_input(row := Row(), [*examples, *exchange, Message("user")])
            if len(row.tokens) > min(self.recipe.rollouts.context, policy.context) // 2:
                break
            examples += exchange
        return examples if all(gather_object([bool(examples)])) else []

    def play(self, requests: Sequence[RolloutRequest], activity: str = "sampling") -> list[PlayedEpisode]:
        def tell(ended: int) -> None:
            self.on_activity(f"{activity}: {ended} of {len(requests)} episodes")

        if self._executor:
            self.on_activity(f"{activity}: {len(requests)} episodes, in workers")
            played = play_in_workers(self._executor, self._context.workers, self.recipe, self.policy, requests)
        else:
            tell(0)
            played = self._runner.play(requests, tell)
        faults = gather_object([each.fault for each in played])
        self.faults += sum(map(bool, faults))
        if faults and all(faults):
            raise EnvironmentFault(f"every episode of a batch ended in a fault: {faults[0]}")
        return played

    def _roll_out(
        self, stage: RecipeStage, trainer: Trainer, groups: Sequence[int], *, is_first: bool
    ) -> list[Rollout]:
        attempts = {group: self.split.training(group) for group in groups}
        members = [(group, f"{self.recipe.seed}/{group}/{n}") for group in groups for n in range(stage.group_size)]
        played = self.play([RolloutRequest(attempts[group], seed) for group, seed in members])
        self.on_activity("updating the weights")
        rollouts = []
        for (group, seed), each in zip(members, played, strict=True):
            if each.result and not each.fault:  # a fault says nothing about the policy
                earned = each.result.reward if _is_scored(each) else None
                reward = {"task": earned, "none": None, "random": float(Random(f"{seed}/coin").randrange(2))}
                rollouts.append(Rollout(each.rows, group, reward[stage.reward], each.result.succeeded))
                self._announce(each.result.run)
        # Later on, a batch with no score is chance. Resuming would draw it again, so it must not end the training.
        needs_a_score = is_first and not trainer.observation_weight
        if needs_a_score and not any(gather_object([each.reward is not None for each in rollouts])):
            raise AgentlintError(f"nothing scores these tasks, so {stage.trainer} cannot learn: use echo, or a rubric")
        return rollouts

    def _announce(self, run: Run) -> None:
        # Attempts at one task count once as evidence for guidance.
        run = replace(run, origin=key_of(run.source, next(step.text for step in run.steps if step.role == "user")))
        self._plugins.manager.hook.agentlint_run_finished(run=run)
        if self._context.keeps_runs:
            keep_run(self._context.root, run)

    def _examples(self, source: str) -> Callable[[int], list[Row]]:
        if source == "solutions":
            return self._verified_solution
        # A stored run may be many contexts long. The condenser only estimates lengths, so it is left some room.
        condense_at = self.recipe.rollouts.condense_at or max(self.recipe.rollouts.context // 2, LEAST_THRESHOLD)
        if not (rows := self._rows(self._conversations(source), condense_at if source == "runs" else None)):
            wanted = {
                "runs": "no stored run is a verified or labelled success",
                "condensing": "no stored run is long enough to be condensed",
                "extraction": "no stored run has a long output",
            }.get(source, "it holds no reply")
            raise AgentlintError(f"data {source}: {wanted}, or none fits in rollouts.context")
        return lambda index: [shuffled(rows, index, f"{self.recipe.seed}/{source}")]

    def _verified_solution(self, index: int) -> list[Row]:
        if solved := self._solved(self.split.training(index)):
            return self._rows([solved])
        self.faults += 1
        return []

    def _conversations(self, source: str) -> Iterator[Conversation]:
        refused = 0

        def on_refused() -> None:
            nonlocal refused
            refused += 1

        if source in DATA_SOURCES:
            yield from self._stored(source, on_refused)
        else:
            files = [Path(name) for stage in self.recipe.stages for name in stage.data if name not in DATA_SOURCES]
            is_refused = demonstrations.refusals_in(self._context.root, files)
            yield from demonstrations.from_file(Path(source), is_refused, on_refused)
        if refused and self._context.on_refused:
            self._context.on_refused(source, refused)

    def _stored(self, source: str, on_refused: Callable[[], None]) -> Iterator[Conversation]:
        threshold = self.recipe.rollouts.condense_at or max(self.recipe.rollouts.context // 4, LEAST_THRESHOLD)
        for conversation in demonstrations.stored(self._context.root, on_refused, only_successes=source == "runs"):
            if self.split.is_held_out(conversation.task):
                continue
            if source == "runs":
                yield conversation
            elif source == "condensing":
                yield from demonstrations.condensing(conversation, threshold)
            else:
                yield from demonstrations.extraction(conversation)

    def _rows(self, conversations: Iterable[Conversation], condense_at: int | None = None) -> list[Row]:
        if not isinstance(policy := self.policy, LanguagePolicy):
            raise AgentlintError("the pixel policy learns from rewards alone")
        length = min(self.recipe.rollouts.context, policy.context)
        return [row for each in conversations for row in demonstrations.rows_of(each, policy.chat, length, condense_at)]

    def _solved(self, attempt: Attempt) -> Conversation | None:
        """The task's own solution as it was played. None if it earned nothing."""
        [env] = self._runner.environments(attempt, 1)
        if not env.has_wrapper_attr("solution"):
            raise TaskError(f"the tasks of {attempt.environment} have no solutions")
        episode = self._runner.begin(env, replace(attempt, limits=Limits(steps=1000)))
        if isinstance(episode, PlayedEpisode):
            raise EnvironmentFault(episode.fault)
        solved, result = demonstrations.solved(env, episode), episode.result
        return None if result and result.run.outcome.status == "failure" and result.reward <= 0 else solved

    @torch.no_grad()
    def _observation_nats(self, transcripts: Sequence[Row]) -> float:
        scored = self.policy.log_probs(self._share(transcripts), [Kind.OBSERVATION], 1.0)
        nats: float = -sum(gather_object([float(log_probs.sum()) for _, log_probs in scored]))
        return nats / sum(row.kinds.count(Kind.OBSERVATION) for row in transcripts)

    def _share(self, items: Sequence[Any]) -> Sequence[Any]:
        return items[self.accelerator.process_index :: self.accelerator.num_processes]


def _is_scored(played: PlayedEpisode) -> bool:
    return bool(played.result and played.result.run.outcome.status != "unknown")
