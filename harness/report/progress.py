"""Progress on standard error: a bar on a terminal, and a line now and then in a log."""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Self

from tqdm import tqdm

from agentlint.base.text import count

SECONDS_BETWEEN_LINES = 15
SECONDS_OF_SILENCE = 30


@contextmanager
def still_working(doing: str) -> Iterator[None]:
    """Says now and then that one slow piece of work is going on, and for how long it has."""
    ended, started = threading.Event(), time.monotonic()

    def remind() -> None:
        while not ended.wait(SECONDS_OF_SILENCE):
            tqdm.write(f"{doing}; {time.monotonic() - started:.0f} s so far.", file=sys.stderr)

    threading.Thread(target=remind, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


class Progress:
    """A progress display, for a `with` block. `done` counts what an earlier call finished; `total` may be unknown."""

    def __init__(self, total: int | None, *, done: int = 0, unit: str = "run") -> None:
        self._bar = tqdm(total=total, initial=done, unit=unit, leave=False, dynamic_ncols=True, disable=None)
        self._total, self._done, self._unit = total, done, unit
        self._last_line = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._bar.close()

    def advance(self, **counts: int) -> None:
        """One more is done. `counts` are running totals to show, such as `tokens`."""
        self._done += 1
        totals = [f"{name.replace('_', ' ')}: {number:,}" for name, number in counts.items()]
        if not self._bar.disable:
            self._bar.set_postfix_str(", ".join(totals), refresh=False)
            self._bar.update()
        elif time.monotonic() - self._last_line >= SECONDS_BETWEEN_LINES:
            self._last_line = time.monotonic()
            share = "" if self._total is None else f"{self._done:,} of "
            done = f"{share}{count(self._total or self._done, self._unit)} done"
            print(", ".join([done, *totals]), file=sys.stderr, flush=True)
