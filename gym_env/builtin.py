"""What this folder announces to the plugin manager."""

from agentlint.gym_env.registration import ENVIRONMENTS
from agentlint.plugin import hookimpl


@hookimpl
def agentlint_environments() -> dict[str, str]:
    return {name: target for name, (target, _) in ENVIRONMENTS.items()}
