"""What `slim` would save: a rule that estimates it for each file, and for a report, the exact figures."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from agentlint.base.text import count, estimate_tokens, roughly
from agentlint.lint.archive.kept import kept_key, read_kept
from agentlint.lint.discovery import Guidance, is_users
from agentlint.lint.loading import loads
from agentlint.lint.markdown.pointers import pointers_in
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Finding, GuidanceFile

if TYPE_CHECKING:
    from agentlint.lint.engine.report import Report
    from agentlint.lint.project import Project

LEAN_FILE, LEAN_LOAD = 1_000, 2_000  # tokens; less has little to give, and is not worth loading the model for


@rule
def rarely_needed(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """Sections that load on every request, and that only some tasks need.

    `agentlint slim` moves them, word for word, to where they load on demand. The saving is an estimate:
    `check --tokens` gives the exact one, by section. A file that has been slimmed is not reported again, nor is
    guidance that loads under 2,000 tokens.

    Flagged, in a long `AGENTS.md`: the steps of a release, or a table of every endpoint.
    """
    if file.kind == "skill" or is_users(file.path) or estimate_tokens(file.text) < LEAN_FILE:
        return
    if not any(file in load.files and load.tokens() >= LEAN_LOAD for load in loads(guidance)) or pointers_in(file):
        return
    from agentlint.lint.editing.obstacles import owned_elsewhere
    from agentlint.lint.slim.leaving import leaving_sections, may_be_split, saving_of

    if not may_be_split(file, guidance):
        return
    kept = read_kept(guidance.repository)
    leaving = leaving_sections(
        file, guidance, {}, lambda section: bool(kept) and any(kept_key(file.path, p) in kept for p in section.passages)
    )
    if leaving and not owned_elsewhere(guidance.repository, file):
        line, saves = leaving[0].section.line, saving_of(leaving)
        message = f"Few tasks need {count(len(leaving), 'section')} of this file (about {roughly(saves):,} tokens)."
        yield Finding(line, line, message, "`agentlint slim` moves them behind pointers.", "suggestion", saves=saves)


def with_exact_savings(report: Report, project: Project) -> Report:
    """The report with what each agent loads after a dry run of `slim`, which takes about as long as the check."""
    from agentlint.lint.slim.draft import Draft
    from agentlint.lint.slim.steps import slimmed

    draft = Draft(project)
    slimmed(draft)
    after = {load.agent.name: load for load in loads(draft.guidance)}
    return report._replace(loads=[load.slimmed_to(after.get(load.agent)) for load in report.loads])
