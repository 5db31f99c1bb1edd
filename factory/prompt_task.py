"""Turns the prompt of `agentlint run --prompt` into a task."""

from dataclasses import replace
from typing import Any

from agentlint.factory.mining.setup import SetupSpec, set_up
from agentlint.gym_env.terminal.task import repository_task
from agentlint.harness.attempt import Attempt
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.errors import AgentlintError


def takes_prompt(environment: str, *, has_commands: bool) -> bool:
    """Whether a task can be made for it. Only the terminal can run a set-up or a test command."""
    return environment == "Terminal-v0" or (environment == "Research-v0" and not has_commands)


def prompt_task(repository: Repository, attempt: Attempt, prompt: str, setup: str | None, test: str | None) -> Any:
    """A research question, or a terminal task in a copy of the repository, on which `setup` has been run."""
    if attempt.environment == "Research-v0":
        from agentlint.gym_env.research.task import ResearchTask

        return ResearchTask(prompt)
    if not repository.is_git:
        raise AgentlintError(f"{repository.root}: is not a git repository, which --prompt needs")
    task = repository_task(repository.root, prompt, test)
    sandbox, image = attempt.env_options.get("sandbox", "bubblewrap"), attempt.env_options.get("image", "")
    return replace(task, setup=set_up(repository.root, task, SetupSpec(setup or "", sandbox=sandbox, image=image)))
