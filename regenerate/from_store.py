"""Regenerates from a project's run store. It is apart from `api`, so that `regenerate` loads no other job's code."""

from collections.abc import Iterable

from agentlint.base.text import count
from agentlint.lint.editing.writer import Writer, editing
from agentlint.lint.project import Project
from agentlint.lint.repo.databases import run_store
from agentlint.plugin.errors import AgentlintError
from agentlint.regenerate import update
from agentlint.regenerate.update import RegenerateOptions, Regeneration
from agentlint.regenerate.writing.offers import OfferDecisions
from agentlint.runs.store.run_store import Store


def regenerate_project(project: Project, options: RegenerateOptions, *, dry_run: bool) -> Regeneration:
    """Regenerate from the runs that are in the store already."""
    with (
        editing(project.repository, dry_run=dry_run) as writer,
        run_store(project.repository, "scratch" if dry_run else "read") as store,
    ):
        return regenerate_from(store, project, writer, options)


def brief_of(project: Project, options: RegenerateOptions) -> list[str]:
    with run_store(project.repository, "read") as store:
        writer = Writer(project.repository, dry_run=True)
        return update.brief(writer, project.settings, store.runs(packed=True), options, store.load)


def offer_decisions(accept: Iterable[str], decline: Iterable[str]) -> OfferDecisions:
    """The answers to offers, from ids as they are typed: in either case, and perhaps several to a string."""
    answers = OfferDecisions(_ids(accept), _ids(decline))
    if both := answers.accept & answers.decline:
        raise AgentlintError(f"{min(both)} is given to both --accept and --decline")
    return answers


def _ids(given: Iterable[str]) -> frozenset[str]:
    text = given if isinstance(given, str) else " ".join(given)
    return frozenset(text.lower().replace(",", " ").split())


def regenerate_from(store: Store, project: Project, writer: Writer, options: RegenerateOptions) -> Regeneration:
    result = update.regenerate(writer, project.settings, store.runs(packed=True), options, store.load)
    if refused := len(store.refused()):
        result.notes.append(f"Left out {count(refused, 'run')} whose log refuses training.")
    return result
