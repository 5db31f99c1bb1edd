"""Chooses the file that a target's hooks go into, and keeps a personal one out of git."""

from agentlint.hooks import git_hook, settings
from agentlint.hooks.agents import AGENTS
from agentlint.hooks.clone import other_worktrees, scope_of, set_excluded
from agentlint.hooks.command import forget_installation, is_ours, remember_installation
from agentlint.lint.editing.writer import Change, Writer
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.errors import AgentlintError


class NeedsSharing(AgentlintError):
    """The only file that could hold the hooks is a committed one."""


def install(writer: Writer, target: str, *, shared: bool) -> list[Change]:
    """The first change is to the file that holds the hooks."""
    if target == "git":
        return [git_hook.set_hook(writer, installed=True, shared=shared)]
    return _install_shared(writer, target) if shared else [_install_personal(writer, target)]


def uninstall(writer: Writer, target: str) -> list[Change]:
    if target == "git":
        return [git_hook.set_hook(writer, installed=False, shared=True)]
    changes = [
        settings.set_hooks(writer, target, path, installed=False)
        for path in _files_with_hooks(writer.repository, target)
    ]
    for change in changes:
        # What is left in a personal file is personal still.
        if change.after is None or change.path != AGENTS[target].personal_file:
            _stop_excluding(writer, change.path)
    return changes


def note_installation(writer: Writer, *, installed: bool) -> None:
    """Have the clone name this installation for as long as any of its checkouts has hooks."""
    repository = writer.repository
    if writer.dry_run or not repository.is_git:
        return
    if installed:
        remember_installation(repository)
        return
    checkouts = [repository, *other_worktrees(repository)]
    has_agent_hooks = any(_files_with_hooks(checkout, agent) for checkout in checkouts for agent in AGENTS)
    if not (has_agent_hooks or git_hook.our_lines(git_hook.hook_file(repository))):
        forget_installation(repository)


def _install_shared(writer: Writer, agent: str) -> list[Change]:
    wiring = AGENTS[agent]
    changes = [settings.set_hooks(writer, agent, wiring.shared_file, installed=True)]
    if writer.repository.is_git and not writer.dry_run:
        set_excluded(writer.repository, wiring.shared_file, excluded=False)
    if wiring.personal_file in _files_with_hooks(writer.repository, agent):
        changes.append(settings.set_hooks(writer, agent, wiring.personal_file, installed=False))
    return changes


def _install_personal(writer: Writer, agent: str) -> Change:
    """Hooks that are there already are brought up to date where they stand."""
    wiring, repository = AGENTS[agent], writer.repository
    existing = _files_with_hooks(writer.repository, agent)
    path = (existing or wiring.files)[0]
    scope = scope_of(repository, path)
    if scope == "shared" and not existing:
        raise NeedsSharing(f"{path} is committed, so it is left alone; --shared adds the hooks for the whole team")
    before = settings.parse(path, writer.read(path))
    change = settings.set_hooks(writer, agent, path, installed=True)
    # A checkout would overwrite other settings once they are hidden. Current hooks in plain sight are to be shared.
    is_only_for_us = settings.holds_only_ours(before, agent) and not settings.is_current(before, agent)
    is_personal = path == wiring.personal_file if wiring.personal_file else is_only_for_us
    if scope == "uncommitted" and is_personal and not writer.dry_run:
        set_excluded(repository, path, excluded=True)
    return change


def _stop_excluding(writer: Writer, path: str) -> None:
    repository = writer.repository
    if (
        repository.is_git
        and not writer.dry_run
        and not any(_has_hooks(one, path) for one in other_worktrees(repository))
    ):
        set_excluded(repository, path, excluded=False)


def _files_with_hooks(repository: Repository, agent: str) -> list[str]:
    return [path for path in AGENTS[agent].files if _has_hooks(repository, path)]


def _has_hooks(repository: Repository, path: str) -> bool:
    try:
        return is_ours(repository.read_text(path))
    except UnreadableFile:
        return False
