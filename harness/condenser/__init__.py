"""Folds a long history into claims with sources, so that the agent goes on with a clean context."""

from agentlint.harness.condenser.condenser import Condenser, tokens_in
from agentlint.harness.condenser.state import Claim, State

__all__ = ["Claim", "Condenser", "State", "tokens_in"]
