"""Model architectures that transformers does not ship."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any


@dataclass(frozen=True)
class Size:
    """What a model costs: one column of `cores inspect`."""

    parameters: int
    block_parameters: int
    effective_depth: int
    flops_per_token: int  # of one forward pass, a multiply-add being two
    cache_bytes: int


def _a_model_class(given: object) -> str:
    return "" if isinstance(given, type) and hasattr(given, "from_pretrained") else "is not a transformers model class"


def _a_config(given: object, *_: object) -> str:
    return "" if hasattr(given, "model_type") else "is not a transformers config"


def _not_empty(given: object, *_: object) -> str:
    return "" if given else "is empty"


@dataclass(frozen=True)
class Core:
    """A model architecture. Announce it under its config's `model_type`, so that saved checkpoints find it."""

    model_class: Annotated[Any, _a_model_class]  # a causal language model
    # From a `config.json`, maybe another architecture's, to this one's config.
    configure: Callable[[Mapping[str, Any]], Annotated[Any, _a_config]]
    # For a config and a context length: its own size, and then those to compare it with.
    sizes: Callable[[Any, int], Annotated[Mapping[str, Size], _not_empty]]
