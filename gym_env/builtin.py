"""What this folder announces to the plugin manager."""

from agentlint.gym_env.registration import ENVIRONMENTS
from agentlint.plugin import hookimpl


@hookimpl
def agentlint_environments() -> dict[str, str]:
    return {name: target for name, (target, _) in ENVIRONMENTS.items()}


@hookimpl
def agentlint_sandboxes() -> dict[str, str]:
    return {
        "bubblewrap": "agentlint.gym_env.sandboxes.bubblewrap:Bubblewrap",
        "docker": "agentlint.gym_env.sandboxes.containers:Docker",
        "none": "agentlint.gym_env.sandboxes.unconfined:Unconfined",
        "podman": "agentlint.gym_env.sandboxes.containers:Podman",
    }


@hookimpl
def agentlint_searches() -> dict[str, str]:
    return {"folder": "agentlint.gym_env.research.folder:FolderSearch"}
