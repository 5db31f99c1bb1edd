"""A training's history, as JSON Lines, TensorBoard events and a picture."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from torch.utils.tensorboard import SummaryWriter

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


class TrainingLog:
    """Writes the metrics as they come. Starts from a checkpoint's records, and forgets what was logged after them."""

    def __init__(self, folder: Path, records: Sequence[Record]) -> None:
        self._folder = folder
        self.records: list[Record] = []
        for stale in (folder / METRICS, *(folder / EVENTS).glob("events.out.tfevents.*")):
            stale.unlink(missing_ok=True)
        self._events: Any = SummaryWriter(folder / EVENTS)
        for record in records:
            self.add(record)

    def add(self, record: Record) -> None:
        self.records.append(record)
        with (self._folder / METRICS).open("a", encoding="utf-8") as file:
            print(json.dumps(record), file=file)
        for name in record.keys() - LABELS:
            self._events.add_scalar(f"{record['kind']}/{name}", record[name], record["step"])
        self._events.flush()

    def close(self) -> None:
        self._events.close()
        self.draw()

    def draw(self) -> None:
        names = [name for name in PANELS if any(name in record for record in self.records)]
        if not names:
            return
        figure = Figure(figsize=(4.2 * len(names), 3.4), layout="constrained")
        starts = {record["stage"]: record for record in reversed(self.records) if record["kind"] == "train"}
        for axes, name in zip(figure.subplots(1, len(names), squeeze=False, sharex=True)[0], names, strict=True):
            for kind, style in STYLES.items():
                if points := [
                    (each["step"], each[name]) for each in self.records if each["kind"] == kind and name in each
                ]:
                    axes.plot(*zip(*points, strict=True), clip_on=False, **style)
            for first in starts.values() if len(starts) > 1 else ():
                axes.axvline(first["step"] - 1, color="#cccccc", linestyle=":")
            axes.set(title=PANELS[name], xlabel="Step", ylim=(0, 1 if name == "success" else None))
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
            axes.spines[["top", "right"]].set_visible(False)
            axes.legend(frameon=False)
        figure.savefig(self._folder / CURVE, dpi=110)
