"""Refuses YAML that is small on disk and would be huge, or too deep for libyaml's stack, once it is loaded."""

from collections.abc import Iterator
from typing import Any

import yaml
from yaml.composer import ComposerError

MAX_BYTES = 2**21
MAX_DEPTH = 100
MAX_EXPANDED = 8 * MAX_BYTES  # characters, once every alias is written out
PER_VALUE = 8


def events_within_limits(source: str | bytes) -> Iterator[yaml.Event]:
    """libyaml's events. Past a limit, it raises a `MarkedYAMLError`."""
    size, sizes = 0, dict[str | None, int]()
    opened: list[tuple[str | None, int]] = []
    for event in iter(yaml.CBaseLoader(source).get_event, None):
        mark: Any = event.start_mark  # libyaml's own kind, with the same fields
        if isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + PER_VALUE
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            size, sizes[event.anchor] = size + PER_VALUE, MAX_EXPANDED  # inside it, its alias has no end
            if len(opened) > MAX_DEPTH:
                raise ComposerError(None, None, f"it is nested too deeply (the limit is {MAX_DEPTH})", mark)
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        elif isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
        if size > MAX_EXPANDED:
            problem = f"its aliases go too deep: they expand past the limit of {MAX_EXPANDED // 2**20} MiB"
            raise ComposerError(None, None, problem, mark)
        yield event
