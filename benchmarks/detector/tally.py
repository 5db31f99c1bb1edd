"""Precision and recall against labels, overall and by label, kind of file and language."""

from collections import Counter, defaultdict
from collections.abc import Container

from benchmarks.detector.packs import ADVICE, NEEDED, REMOVABLE, Labelled, language_of


class Tally:
    """Counts of labelled and of flagged passages, by group and label."""

    def __init__(self) -> None:
        self.total: defaultdict[str, Counter[str]] = defaultdict(Counter)
        self.flagged: defaultdict[str, Counter[str]] = defaultdict(Counter)

    def add(self, source: Labelled, flagged: Container[int]) -> None:
        for group in ("all", source.file.kind, language_of(source.file.text)):
            self.total[group].update(source.labels.values())
            self.flagged[group].update(label for position, label in source.labels.items() if position in flagged)

    def precision(self, group: str = "all") -> float:
        """Passages labelled `unsure` count neither way."""
        right, wrong = (_count(self.flagged[group], labels) for labels in (REMOVABLE, NEEDED))
        return round(right / max(1, right + wrong), 3)

    def recall(self, group: str = "all", labels: tuple[str, ...] = REMOVABLE) -> float:
        return round(_count(self.flagged[group], labels) / max(1, _count(self.total[group], labels)), 3)

    def summary(self) -> dict[str, float]:
        return {
            "precision": self.precision(),
            "recall": self.recall(),
            "advice": self.recall(labels=ADVICE),
            "safety_lost": self.flagged["all"]["safety"],
        }

    def table(self) -> str:
        rows = [
            f"  {label}: {self.flagged['all'][label]}/{total}" for label, total in sorted(self.total["all"].items())
        ]
        for group in sorted(self.total):
            found, removable = (_count(counts[group], REMOVABLE) for counts in (self.flagged, self.total))
            wrong = _count(self.flagged[group], NEEDED)
            rows.append(f"  {group}: {found}/{removable} found, {wrong} wrong, precision {self.precision(group)}")
        return "\n".join(rows)


def _count(counts: Counter[str], labels: tuple[str, ...]) -> int:
    return sum(counts[label] for label in labels)
