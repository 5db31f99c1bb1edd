"""The steps that archive what is left over, and that put chosen rewrites in place of their originals."""

from agentlint.lint.archive.kept import kept_key
from agentlint.lint.archive.operations import Hunk, Reason
from agentlint.lint.engine.archiving import CHOSEN, Removal, archive_removals, certain_removals, chosen_removal
from agentlint.lint.engine.linter import Linter
from agentlint.lint.markdown.lines import newline_of
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.sections import Choice, Section, sections_of
from agentlint.lint.slim.shipped import why_shipped
from agentlint.plugin.guidance import GuidanceFile

REWRITTEN = "rewritten"


def choice_for(draft: Draft, file: GuidanceFile, section: Section) -> Choice | None:
    choice = draft.choices.get(section.id)
    return choice if choice and (choice.paths is None or file.path in choice.paths) else None


def rewrite_chosen(draft: Draft) -> None:
    for file in draft.files() if draft.choices else ():
        hunks, newline = [], newline_of(file.text)
        for section in sections_of(file):
            if (choice := choice_for(draft, file, section)) and choice.action == "rewrite":
                rows = range(section.body[0].line - 1, section.body[-1].end_line)
                lines = [line + newline for line in choice.text.strip("\n").split("\n")]
                hunks.append(Hunk(rows, lines, Reason(REWRITTEN, choice.reason or "It was put more briefly.")))
        if hunks:
            draft.replace(file, hunks)


def archive_chosen(draft: Draft) -> tuple[list[Removal], list[str]]:
    """The removals, and what failed."""
    reasons = {file: _chosen_reasons(draft, file) for file in (draft.files() if draft.choices else ())}
    return _carried_out(draft, [chosen_removal(file, given) for file, given in reasons.items() if given])


def archive_dead_weight(draft: Draft) -> tuple[list[Removal], list[str]]:
    """What the rules are certain of, outside the sections about which there is a choice."""
    linter = Linter(draft.guidance, draft.project.plugins, include_kept=draft.include_restored)
    removals = certain_removals(linter, draft.files(), fills_cache=not draft.done)
    changing = (one.cut.before for one in removals if one.cut.pieces)
    shipped = {file.path: cause for file in changing if (cause := why_shipped(draft, file))}
    draft.left_alone |= shipped
    removals = [one for one in removals if one.cut.before.path not in shipped]
    is_open = not (draft.choices or draft.declined)
    return _carried_out(draft, removals if is_open else [_without_chosen(draft, one) for one in removals])


def _chosen_reasons(draft: Draft, file: GuidanceFile) -> dict[int, Reason]:
    return {
        passage.position: Reason(CHOSEN, choice.reason or "You archived this section.")
        for section in sections_of(file)
        if (choice := choice_for(draft, file, section)) and choice.action == "archive"
        for line, passage in enumerate(section.passages, -bool(section.heading))
        if not (choice.staying and (line < 0 or line in choice.staying))
    }


def _without_chosen(draft: Draft, removal: Removal) -> Removal:
    file = removal.cut.before
    decided = {
        p.position for section in sections_of(file) if choice_for(draft, file, section) for p in section.passages
    }
    decided |= {at for at in removal.reasons if kept_key(file.path, file.passages[at]) in draft.declined}
    if decided.isdisjoint(removal.reasons):
        return removal
    return chosen_removal(file, {at: reason for at, reason in removal.reasons.items() if at not in decided})


def _carried_out(draft: Draft, removals: list[Removal]) -> tuple[list[Removal], list[str]]:
    archived, failures = archive_removals(draft.writer, removals, draft.records)
    draft.note(archived)
    return removals, failures
