"""Installs and removes hooks: chooses the file that a target's hooks go into, and keeps a personal one out of git."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

from agentlint.hooks import settings
from agentlint.hooks.command import AGENTS, TARGETS, forget_installation, is_ours, remember_installation
from agentlint.hooks.git import hook_file, other_worktrees, our_lines, set_git_hook
from agentlint.hooks.status import HookInspector, HookStatus
from agentlint.lint.editing.excluding import scope_of, set_excluded
from agentlint.lint.editing.writer import Change, Writer, editing
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.errors import AgentlintError
from agentlint.runs.logs.locate import agent_folders


class NeedsSharing(AgentlintError):
    """The only file that could hold the hooks is a committed one."""


class HookChanges(NamedTuple):
    changes: dict[str, list[Change]]  # by target; the first of each is to the file that holds the hooks
    skipped: list[NeedsSharing]
    errors: list[Exception]

    def diff(self) -> str:
        return "".join(change.diff() for changes in self.changes.values() for change in changes)


def install_hooks(
    repository: Repository, targets: Sequence[str], *, shared: bool, dry_run: bool
) -> tuple[HookChanges, dict[str, HookStatus]]:
    """Install for `targets`, or with none, for git and each agent in use. Also gives each one's status afterwards."""
    outcome = _for_each(repository, targets or _in_use(repository), partial(_install, shared=shared), dry_run)
    if targets:  # to skip one that was named is to fail
        outcome = HookChanges(outcome.changes, [], [*outcome.errors, *outcome.skipped])
    if dry_run or not outcome.changes:
        return outcome, {}
    if repository.is_git:
        remember_installation(repository)
    inspector = HookInspector(repository)
    if inspector.python is None:
        outcome.errors.append(AgentlintError("the hooks cannot run until agentlint and git are on PATH"))
    return outcome, {target: inspector.status(target) for target in outcome.changes}


def uninstall_hooks(repository: Repository, targets: Sequence[str], *, dry_run: bool) -> HookChanges:
    outcome = _for_each(repository, targets or TARGETS, _uninstall, dry_run)
    # The clone names this installation for as long as any of its checkouts has hooks.
    if repository.is_git and not dry_run and not _any_checkout_has_hooks(repository):
        forget_installation(repository)
    return outcome


def _in_use(repository: Repository) -> tuple[str, ...]:
    """Git, and the agents that have a folder here or at home. With no sign of any agent, all of them."""
    homes = agent_folders()
    used = [
        name
        for name, layout in AGENTS.items()
        if homes[name].is_dir() or (repository.root / layout.shared_file).parent.is_dir()
    ]
    return (*(used or AGENTS), *(["git"] if repository.is_git else []))


def _for_each(
    repository: Repository, targets: Sequence[str], change: Callable[[Writer, str], list[Change]], dry_run: bool
) -> HookChanges:
    outcome = HookChanges({}, [], [])
    with editing(repository, dry_run=dry_run) as writer:
        for target in dict.fromkeys(targets):
            try:
                outcome.changes[target] = change(writer, target)
            except NeedsSharing as error:
                outcome.skipped.append(error)
            except (AgentlintError, OSError) as error:
                outcome.errors.append(error)
    return outcome


def _install(writer: Writer, target: str, *, shared: bool) -> list[Change]:
    if target == "git":
        return [set_git_hook(writer, installed=True, shared=shared)]
    return _install_shared(writer, target) if shared else [_install_personal(writer, target)]


def _uninstall(writer: Writer, target: str) -> list[Change]:
    if target == "git":
        return [set_git_hook(writer, installed=False, shared=True)]
    repository = writer.repository
    paths = _files_with_hooks(repository, target)
    changes = [settings.set_hooks(writer, target, path, installed=False) for path in paths]
    if not repository.is_git or writer.dry_run:
        return changes
    for path, _, after in changes:
        is_still_personal = after is not None and path == AGENTS[target].personal_file
        if not is_still_personal and not any(_has_hooks(one, path) for one in other_worktrees(repository)):
            set_excluded(repository, path, excluded=False)
    return changes


def _any_checkout_has_hooks(repository: Repository) -> bool:
    checkouts = [repository, *other_worktrees(repository)]
    has_agent_hooks = any(_files_with_hooks(checkout, agent) for checkout in checkouts for agent in AGENTS)
    return has_agent_hooks or bool(our_lines(hook_file(repository)))


def _install_shared(writer: Writer, agent: str) -> list[Change]:
    layout = AGENTS[agent]
    changes = [settings.set_hooks(writer, agent, layout.shared_file, installed=True)]
    if writer.repository.is_git and not writer.dry_run:
        set_excluded(writer.repository, layout.shared_file, excluded=False)
    if layout.personal_file in _files_with_hooks(writer.repository, agent):
        changes.append(settings.set_hooks(writer, agent, layout.personal_file, installed=False))
    return changes


def _install_personal(writer: Writer, agent: str) -> Change:
    """Install for this user alone. Hooks that are there already are brought up to date where they stand."""
    layout, repository = AGENTS[agent], writer.repository
    existing = _files_with_hooks(repository, agent)
    path = (existing or layout.files)[0]
    scope = scope_of(repository, path)
    if scope == "shared" and not existing:
        raise NeedsSharing(f"{path} is committed, so it is left alone; --shared adds the hooks for the whole team")
    before = settings.parse(path, writer.read(path))
    change = settings.set_hooks(writer, agent, path, installed=True)
    # A checkout would overwrite other settings once they are hidden. Current hooks in plain sight are to be shared.
    is_only_for_us = settings.holds_only_ours(before, agent) and not settings.is_current(before, agent)
    is_personal = path == layout.personal_file if layout.personal_file else is_only_for_us
    if scope == "uncommitted" and is_personal and not writer.dry_run:
        set_excluded(repository, path, excluded=True)
    return change


def _files_with_hooks(repository: Repository, agent: str) -> list[str]:
    return [path for path in AGENTS[agent].files if _has_hooks(repository, path)]


def _has_hooks(repository: Repository, path: str) -> bool:
    try:
        return is_ours(repository.read_text(path))
    except UnreadableFile:
        return False
