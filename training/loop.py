"""The training loop: runs a recipe's stages in a folder, from its last checkpoint if it has one, and logs them."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import torch
from accelerate import PartialState
from accelerate.utils import gather_object

from agentlint.plugin.cores.loading import best_device
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.runs.store.folder import make_private
from agentlint.training import baseline, checkpoints
from agentlint.training.logs import Record, logging_to
from agentlint.training.policies.policy import Diverged
from agentlint.training.recipe import Recipe
from agentlint.training.session import TrainingContext, TrainingSession

MODEL, LOCK, MARK = "model", ".lock", ".agentlint-training"
OUT_OF_MEMORY = re.compile(r"can't allocate memory|not enough memory|out of memory|bad_alloc")
SMALLER = "Lower tokens_per_pass or rollouts.parallel, set activation_checkpointing or lora.layers, and run it again"
ROOMIER = "Free some space, and run it again"
# Rust's libraries and SQLite give no error number.
FULL_DISK = re.compile(r"No space left on device|not enough space on the disk|Disk quota exceeded|or disk is full")


@dataclass(frozen=True)
class TrainingReport:
    model: Path
    records: Sequence[Record]
    faults: int  # episodes that were left out in this call
    shares_templates: bool = False  # some held-out tasks are other draws of what was trained on

    @property
    def evaluations(self) -> list[Record]:
        return [record for record in self.records if record["kind"] == "held_out"]

    @property
    def has_learned(self) -> bool:
        return any(record.get("grad_norm") for record in self.records)


def train(
    recipe: Recipe,
    folder: Path,
    context: TrainingContext | None = None,
    on_record: Callable[[Record], None] | None = None,
    on_start: Callable[[Path | None], None] | None = None,
) -> TrainingReport | None:
    """Train by `recipe`, and export the model into `folder`. `on_start` is told the checkpoint to resume from.

    Under a launcher only the main process writes, calls back and gets the report.
    """
    is_main = PartialState(cpu=best_device().type == "cpu").is_main_process
    if is_main and on_start:
        on_start(next(reversed(checkpoints.checkpoints_in(folder)), None))
    with contextlib.ExitStack() as stack:
        stack.enter_context(_stopping_clearly(folder))
        if is_main:
            stack.enter_context(_claimed(folder))
        last = gather_object([checkpoints.checkpoints_in(folder)[-1:] if is_main else []])[0]
        state = _resumable(last[0], recipe) if last else {"records": [], "transcripts": None}
        session = stack.enter_context(TrainingSession(recipe, context))
        if state.get("held_out") not in (None, session.split.held_out_key):  # version 1 did not record it
            raise AgentlintError(
                f"{folder}: other tasks would now be held out than at the start, since their files have changed. "
                "Undo that, or name a new folder and give the last checkpoint as the model"
            )
        log = stack.enter_context(logging_to(folder, state["records"])) if is_main else None
        if last:
            with checkpoints.reading(last[0]):
                session.policy.restore(last[0])
            session.transcripts = [Row(tokens, list(map(Kind, kinds))) for tokens, kinds in state["transcripts"] or ()]
        _Loop(session, folder, state["records"], log, on_record).run(last[0] if last else None)
        if not is_main:
            return None
        session.on_activity("saving the model")
        with checkpoints.replacing(folder / MODEL) as draft:
            session.policy.export(draft)
        return TrainingReport(folder / MODEL, state["records"], session.faults, session.split.shares_templates)


@dataclass
class _Loop:
    """Takes the steps that `records` lack, and logs, evaluates and saves on the way."""

    session: TrainingSession
    folder: Path
    records: list[Record]
    log: Callable[[Record], None] | None  # only the main process has one
    on_record: Callable[[Record], None] | None

    def __post_init__(self) -> None:
        self._done = [record["stage"] for record in self.records if record["kind"] == "train"]

    def run(self, checkpoint: Path | None) -> None:
        session, recipe, done = self.session, self.session.recipe, self._done
        # All the data is read first, so that a later stage's mistake shows now.
        pending = [
            n for n, stage in enumerate(recipe.stages) if n >= max(done, default=0) and done.count(n) < stage.steps
        ]
        rollout_functions = {number: session.rollout_function(number) for number in pending}
        if not checkpoint:
            self._evaluate(0)
            self._save(None)
        for number, roll_out in rollout_functions.items():
            stage, learner = recipe.stages[number], session.learner(number)
            if checkpoint and number in done:
                checkpoints.restore_optimizer(checkpoint, learner.optimizer)
            for step in range(done.count(number), stage.steps):
                with self._distrusting_last_update():
                    session.on_activity(f"step {len(done) + 1}")
                    metrics = learner.step(step, roll_out)
                    done.append(number)
                    self._add("train", number, metrics)
                    is_last, every = step + 1 == stage.steps, recipe.held_out.every
                    if is_last or (every and len(done) % every == 0):
                        self._evaluate(number)
                if is_last or len(done) % recipe.checkpoint_every == 0:
                    self._save(learner.optimizer)
        if self.records and self.records[-1]["kind"] == "train":  # a stage was shortened to what it had done
            self._evaluate(done[-1])

    def _evaluate(self, stage: int) -> None:
        if not self.session.split.held_out:
            return
        if self.records:
            metrics = self.session.evaluate()
            self._add("held_out", stage, metrics | baseline.gain(self.records[0], metrics))
        else:
            self._add("held_out", stage, self.session.evaluate_untrained())

    def _add(self, kind: str, stage: int, metrics: dict[str, float]) -> None:
        trainer = self.session.recipe.stages[stage].trainer
        self.records.append({"step": len(self._done), "kind": kind, "stage": stage, "trainer": trainer, **metrics})
        if self.log:
            self.log(self.records[-1])
            if self.on_record:
                self.on_record(self.records[-1])

    def _save(self, optimizer: torch.optim.Optimizer | None) -> None:
        if self.log:
            self.session.on_activity("saving a checkpoint")
            state = {
                "recipe": self.session.recipe.identity(),
                "held_out": self.session.split.held_out_key,
                "records": self.records,
                "transcripts": [(row.tokens, row.kinds) for row in self.session.transcripts or ()],
            }
            checkpoints.save(self.folder, len(self._done), self.session.policy, optimizer, state)

    @contextlib.contextmanager
    def _distrusting_last_update(self) -> Iterator[None]:
        """A bad update shows only in the next step, by when a checkpoint may hold its weights."""
        try:
            yield
        except Diverged as error:
            for checkpoint in checkpoints.checkpoints_in(self.folder)[1:] if self.log else ():
                if checkpoints.step_of(checkpoint) == len(self._done):
                    checkpoints.discard(checkpoint)
            advice = "Lower the stage's learning_rate, and run it again"
            raise Diverged(f"after step {len(self._done)}, {error}. {advice}") from error


def _resumable(checkpoint: Path, recipe: Recipe) -> dict[str, Any]:
    state = checkpoints.state_of(checkpoint)
    with checkpoints.reading(checkpoint):
        changed = [key for key, value in recipe.identity().items() if state["recipe"][key] != value]
        trainers = {record["stage"]: record["trainer"] for record in state["records"] if record["kind"] == "train"}
    if [stage.trainer for stage in recipe.stages[: len(trainers)]] != list(trainers.values()):
        changed.append("stages")
    if changed:
        raise AgentlintError(f"{checkpoint.parent}: holds a training with another {changed[0]}; name a new folder")
    return state


@contextlib.contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """Lock the folder. It is private and ignored by git: a model can repeat the runs that it was trained on."""
    if folder.is_dir() and any(folder.iterdir()) and not (folder / MARK).exists():
        raise AgentlintError(f"{folder}: holds other files; name a new folder")
    folder.mkdir(0o700, parents=True, exist_ok=True)
    (folder / MARK).touch()  # first, so that whatever a kill leaves here is known to be ours
    make_private(folder)
    try:
        lock = filelock.FileLock(folder / LOCK, timeout=0).acquire()
    except filelock.Timeout as error:
        raise AgentlintError(f"{folder}: another agentlint is training here; wait for it to end") from error
    with lock:
        yield


@contextlib.contextmanager
def _stopping_clearly(folder: Path) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        if isinstance(error, Diverged):
            message = str(error)
        elif FULL_DISK.search(str(error)):
            cause = error.strerror if isinstance(error, OSError) and not error.filename else error
            message = f"a disk is full ({cause}). Training writes to {folder} and to the temporary folder. {ROOMIER}"
        elif isinstance(error, MemoryError | torch.OutOfMemoryError) or (
            isinstance(error, RuntimeError) and OUT_OF_MEMORY.search(str(error))
        ):
            message = f"memory ran out. {SMALLER}"
        else:
            raise
        kept = "".join(f" to go on from {path}" for path in checkpoints.checkpoints_in(folder)[-1:])
        raise AgentlintError(f"{message}{kept}.") from error
