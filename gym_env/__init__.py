"""Gymnasium environments. Importing this package registers them under `agentlint/`."""

from agentlint.gym_env.registration import register_with_gymnasium

register_with_gymnasium()
