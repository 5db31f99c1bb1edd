"""What must hold of each parser for any input. The fuzzer and the property tests both call these."""

import pkgutil
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Target(NamedTuple):
    check: Callable[[bytes, Path], None]  # given the input and a scratch folder
    samples: Callable[[Path], list[bytes]]


def all_targets() -> dict[str, Target]:
    """The `TARGETS` of every module here."""
    modules = [import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__)]
    return {name: target for module in modules for name, target in module.TARGETS.items()}


def given(*texts: str) -> Callable[[Path], list[bytes]]:
    return lambda _: [text.encode() for text in texts]
