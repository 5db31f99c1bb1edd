"""Codex, as `codex exec`."""

import json
from pathlib import Path

from agentlint.harness.agents.outside import Assignment, Launch, OutsideAgent
from agentlint.lint.agent_settings import configured
from agentlint.lint.agents import CODEX
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.run import Run

# Searches run at the provider, past the sandbox, and could find a mined task's answer.
CONFIG = """\
model_provider = "agentlint"
sandbox_mode = "workspace-write"
web_search = "disabled"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.agentlint]
name = "agentlint"
base_url = "{address}"
wire_api = "responses"
"""


def launch(given: Assignment) -> Launch:
    model = ["--model", given.model.model] if given.model.model else []
    return Launch(
        ["exec", "--skip-git-repo-check", *model, *loading_options(given.workspace), *given.arguments, "-"],
        given.task,
        files={".codex/config.toml": CONFIG.format(address=given.address)},
    )


def loading_options(workspace: Path) -> list[str]:
    """The project's loading settings, as flags.

    Codex reads them itself only if it trusts the project, and would then start its servers too.
    """
    codex = configured(CODEX, Repository(workspace))
    values = {
        "project_doc_max_bytes": codex.byte_limit,
        "project_doc_fallback_filenames": codex.file_names[len(CODEX.file_names) :],
        "features.omit_skill_descriptions": not codex.skills.described_by,
    }
    options = [f"--config={key}={json.dumps(value, ensure_ascii=False)}" for key, value in values.items()]
    return options if codex != CODEX else []


def breakdown(run: Run) -> str:
    """The fault, if Codex could run no command: it puts each in a sandbox, which some systems forbid within ours."""
    outputs = [step.observation for step in run.steps if step.action and step.action.command and step.observation]
    complaints = [line for seen in outputs for line in seen.text.splitlines()[-2:] if line.startswith("bwrap: ")]
    if complaints and all(seen.exit_code != 0 for seen in outputs):
        return f"its own sandbox cannot start inside ours ({complaints[0]}); see docs/harness.md"
    return ""


work = OutsideAgent(
    "codex",
    "Install it with: npm install -g @openai/codex",
    launch,
    logs=".codex/sessions/**/rollout-*",
    providers=("openai", "openai-responses"),
    default_provider="openai",
    loads_as="codex",
    breakdown=breakdown,
)
