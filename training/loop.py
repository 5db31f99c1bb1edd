"""The training loop: runs a recipe's stages in a folder, from its last checkpoint if it has one, and logs them."""

import contextlib
import json
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock
import torch
from accelerate import PartialState
from accelerate.utils import gather_object
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from torch.utils.tensorboard import SummaryWriter

from agentlint.plugin.cores.loading import best_device
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.trainers.rows import Kind, Row
from agentlint.runs.store.folder import make_private
from agentlint.training import checkpoints
from agentlint.training.policies.policy import Diverged
from agentlint.training.recipe import Recipe
from agentlint.training.session import TrainingContext, TrainingSession

MODEL, LOCK, MARK = "model", ".lock", ".agentlint-training"
OUT_OF_MEMORY = re.compile(r"can't allocate memory|not enough memory|out of memory|bad_alloc")
SMALLER = "Lower tokens_per_pass or rollouts.parallel, set activation_checkpointing or lora.layers, and run it again"
# {"step": 3, "kind": "train" or "held_out", "stage": 0, "trainer": "echo", and each metric by name}
Record = Mapping[str, Any]
LABELS = ("step", "kind", "stage", "trainer")
METRICS, CURVE, EVENTS = "metrics.jsonl", "curve.png", "tensorboard"
PANELS = {
    "success": "Success",
    "observation_nats": "Surprise at output (nats a token)",
    "nats_per_token": "Surprise at targets (nats a token)",
}
STYLES: dict[str, dict[str, Any]] = {
    "train": {"label": "training", "color": "#7a8ca3", "marker": "."},
    "held_out": {"label": "held out", "color": "#c8501e", "marker": "o"},
}


@dataclass(frozen=True)
class TrainingReport:
    model: Path
    records: Sequence[Record]
    faults: int  # episodes that were left out in this call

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
        if is_main:
            stack.enter_context(_claimed(folder))
        stack.enter_context(_stopping_clearly(folder))
        last = gather_object([checkpoints.checkpoints_in(folder)[-1:] if is_main else []])[0]
        state = _resumable(last[0], recipe) if last else {"records": [], "transcripts": None}
        session = stack.enter_context(TrainingSession(recipe, context))
        if state.get("held_out") not in (None, session.split.held_out_key):  # version 1 did not record it
            raise AgentlintError(
                f"{folder}: other tasks would now be held out than at the start, since their files have changed. "
                "Undo that, or name a new folder and give the last checkpoint as the model"
            )
        log = stack.enter_context(_logging(folder, state["records"])) if is_main else None
        if last:
            with checkpoints.reading(last[0]):
                session.policy.restore(last[0])
            session.transcripts = [Row(tokens, list(map(Kind, kinds))) for tokens, kinds in state["transcripts"] or ()]
        _Loop(session, folder, state["records"], log, on_record).run(last[0] if last else None)
        if not is_main:
            return None
        with checkpoints.replacing(folder / MODEL) as draft:
            session.policy.export(draft)
        return TrainingReport(folder / MODEL, state["records"], session.faults)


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
        if self.session.split.held_out:
            self._add("held_out", stage, self.session.evaluate())

    def _add(self, kind: str, stage: int, metrics: dict[str, float]) -> None:
        trainer = self.session.recipe.stages[stage].trainer
        self.records.append({"step": len(self._done), "kind": kind, "stage": stage, "trainer": trainer, **metrics})
        if self.log:
            self.log(self.records[-1])
            if self.on_record:
                self.on_record(self.records[-1])

    def _save(self, optimizer: torch.optim.Optimizer | None) -> None:
        if self.log:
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
    except (Diverged, MemoryError, RuntimeError) as error:
        is_memory = isinstance(error, MemoryError | torch.OutOfMemoryError) or OUT_OF_MEMORY.search(str(error))
        if not (is_memory or isinstance(error, Diverged)):
            raise
        message = f"memory ran out. {SMALLER}" if is_memory else str(error)
        kept = "".join(f" to go on from {path}" for path in checkpoints.checkpoints_in(folder)[-1:])
        raise AgentlintError(f"{message}{kept}.") from error


@contextlib.contextmanager
def _logging(folder: Path, records: Sequence[Record]) -> Iterator[Callable[[Record], None]]:
    """Gives a function that logs a record. The logs restart from `records`, which are drawn at the end."""
    for stale in (folder / METRICS, *(folder / EVENTS).glob("events.out.tfevents.*")):
        stale.unlink(missing_ok=True)
    events: Any = SummaryWriter(folder / EVENTS)

    def log(record: Record) -> None:
        with (folder / METRICS).open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
        for name in record.keys() - LABELS:
            events.add_scalar(f"{record['kind']}/{name}", record[name], record["step"])
        events.flush()

    for record in records:
        log(record)
    try:
        yield log
    finally:
        events.close()
        _draw_curve(folder, records)


def _draw_curve(folder: Path, records: Sequence[Record]) -> None:
    names = [name for name in PANELS if any(name in record for record in records)]
    if not names:
        return
    figure = Figure(figsize=(4.2 * len(names), 3.4), layout="constrained")
    starts = {record["stage"]: record for record in reversed(records) if record["kind"] == "train"}
    for axes, name in zip(figure.subplots(1, len(names), squeeze=False, sharex=True)[0], names, strict=True):
        for kind, style in STYLES.items():
            if points := [(each["step"], each[name]) for each in records if each["kind"] == kind and name in each]:
                axes.plot(*zip(*points, strict=True), clip_on=False, **style)
        for first in starts.values() if len(starts) > 1 else ():
            axes.axvline(first["step"] - 1, color="#cccccc", linestyle=":")
        axes.set(title=PANELS[name], xlabel="Step", ylim=(0, 1 if name == "success" else None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(folder / CURVE, dpi=110)
