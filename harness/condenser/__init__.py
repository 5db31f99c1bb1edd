"""The condenser, which shortens an agent's context: it folds a long history into notes of claims with sources."""

from agentlint.harness.condenser.condenser import Condenser, tokens_in
from agentlint.harness.condenser.state import Claim, State

__all__ = ["Claim", "Condenser", "State", "tokens_in"]
