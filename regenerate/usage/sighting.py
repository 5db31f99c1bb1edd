"""A pointer into a run, which stands behind every count of the report."""

from typing import Any, NamedTuple


class Sighting(NamedTuple):
    run: str
    step: int  # from 1, as `runs show --step` takes it
    what: str = ""

    def as_json(self) -> dict[str, Any]:
        return self._asdict()
