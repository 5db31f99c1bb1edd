"""What a run's tokens cost. Most of an agent's are read from a cache, at a fraction of the price."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from agentlint.plugin.errors import AgentlintError


class Price(NamedTuple):
    fresh: float
    cached: float
    written: float

    def of(self, read: float, cached: float, written: float) -> float:
        cached = min(cached, read)
        return (read - cached) * self.fresh + cached * self.cached + written * self.written


USUAL_RATIOS = Price(1, 0.1, 5)  # to a fresh input token


@dataclass(frozen=True)
class Prices:
    """Dollars a token, by the model's name. The empty name stands for every other."""

    by_model: Mapping[str, Price] = field(default_factory=dict)

    @classmethod
    def parse(cls, given: Iterable[str]) -> "Prices":
        by_model = {}
        for text in given:
            model, _, amounts = text.rpartition("=")
            try:
                price = Price(*(float(amount.strip().removeprefix("$")) / 1e6 for amount in amounts.split(",")))
            except (TypeError, ValueError):
                price = Price(-1, 0, 0)
            if not (any(price) and all(0 <= amount < math.inf for amount in price)):
                raise AgentlintError(f"--price {text}: give dollars a million tokens as INPUT,CACHED,OUTPUT: 3,0.3,15")
            by_model[model] = price
        return cls(by_model)

    def for_models(self, models: Sequence[str]) -> dict[str, Price]:
        """Empty if the models differ and no price is known: one's tokens may cost ten times another's."""
        if unused := self.by_model.keys() - {"", *models}:
            raise AgentlintError(f"--price: no arm has the model {min(unused)}")
        if not self.by_model:
            return dict.fromkeys(models, USUAL_RATIOS) if len(set(models)) == 1 else {}
        if missing := [model for model in models if not {model, ""} & self.by_model.keys()]:
            raise AgentlintError(f"--price: {missing[0] or 'the agent'} has none")
        return {model: self.by_model.get(model) or self.by_model[""] for model in models}
