"""Says what a long command is doing, whenever it has been silent for a while."""

import threading
import time
from typing import Self

import click

from agentlint.cli.render.output import paint

FIRST_SECONDS, LONGEST_SECONDS = 3.0, 30.0


class Heartbeat:
    """Prints `activity` to standard error from a thread, ever more seldom while nothing else is said."""

    def __init__(self, activity: str, *, is_shown: bool = True) -> None:
        self._activity, self._is_shown = activity, is_shown
        self._started = time.monotonic()
        self._spoke, self._is_over = threading.Event(), False
        self._thread = threading.Thread(target=self._beat, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._is_over = True
        self._spoke.set()
        self._thread.join()

    def doing(self, activity: str) -> None:
        self._activity = activity

    def say(self, line: str, *, bold: bool = False) -> None:
        self._spoke.set()
        if self._is_shown:
            click.echo(paint(line, bold=bold), err=True)

    def _beat(self) -> None:
        patience = FIRST_SECONDS
        while self._is_shown and not self._is_over:
            if self._spoke.wait(patience):
                self._spoke.clear()
                patience = FIRST_SECONDS
            else:
                click.echo(paint(f"  [{time.monotonic() - self._started:.0f} s] {self._activity}", dim=True), err=True)
                patience = min(1.5 * patience, LONGEST_SECONDS)
