"""A training's records, as JSON Lines, as TensorBoard's events and as a picture."""

import contextlib
import json
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.summary.writer.record_writer import RecordWriter

from agentlint.training.baseline import BEST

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


@contextlib.contextmanager
def logging_to(folder: Path, records: Sequence[Record]) -> Iterator[Callable[[Record], None]]:
    """Gives a function that logs a record. The logs restart from `records`, which are drawn at the end."""
    for stale in (folder / METRICS, *(folder / EVENTS).glob("events.out.tfevents.*")):
        stale.unlink(missing_ok=True)
    (folder / EVENTS).mkdir(exist_ok=True)
    events = folder / EVENTS / f"events.out.tfevents.{time.time():.0f}.agentlint"

    def add_event(**fields: Any) -> None:
        # `SummaryWriter` writes from a thread, where a full disk would be a traceback and no stop.
        with events.open("ab") as file:
            RecordWriter(file).write(Event(wall_time=time.time(), **fields).SerializeToString())

    def log(record: Record) -> None:
        with (folder / METRICS).open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
        values = [{"tag": f"{record['kind']}/{name}", "simple_value": record[name]} for name in record.keys() - LABELS]
        add_event(step=record["step"], summary={"value": values})

    add_event(file_version="brain.Event:2")
    for record in records:
        log(record)
    try:
        yield log
    except BaseException:
        with contextlib.suppress(OSError):  # it would hide why the training stopped
            _draw_curve(folder, records)
        raise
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
        if name == "success" and BEST in records[0]:
            axes.axhline(records[0][BEST], color="#333333", linestyle="--", label="untrained, at its best")
        for first in starts.values() if len(starts) > 1 else ():
            axes.axvline(first["step"] - 1, color="#cccccc", linestyle=":")
        axes.set(title=PANELS[name], xlabel="Step", ylim=(0, 1 if name == "success" else None))
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.spines[["top", "right"]].set_visible(False)
        axes.legend(frameon=False)
    figure.savefig(folder / CURVE, dpi=110)
