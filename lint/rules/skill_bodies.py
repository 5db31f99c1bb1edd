"""Rules for what a skill says where: in its description, its body or its references. None is for a third party's."""

from collections.abc import Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.rule import rule
from agentlint.lint.skills.references import unlinked_references
from agentlint.lint.skills.size import LIMIT, body_size, is_a_skill
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile

PAGES_NAMED = 3


@rule
def long_skill(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A skill whose body has over 500 lines or 5,000 tokens.

    All of it is loaded whenever the skill is used, and after a compaction Claude Code keeps only the first 5,000
    tokens. `slim` moves the sections that are least needed into `references/`, and leaves a link under each heading.

    Flagged: a `SKILL.md` of 700 lines, half of them examples and troubleshooting.
    """
    if is_a_skill(file) and (size := body_size(file)).exceeds(LIMIT) and _is_ours(file, guidance):
        message = f"Its body has {size.lines:,} lines and {size.tokens:,} tokens; the most advised is 500 and 5,000."
        advice = "Move what few tasks need into references/, as `agentlint slim` does."
        yield Finding(1, 1, message, advice, "suggestion", quotes=False)


@rule
def skill_trigger(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A skill that says when to use it in its body, or nowhere.

    An agent chooses a skill by its description, and reads the body only afterwards. `slim`, or `--fix --unsafe-fixes`,
    adds the triggers that the description lacks, and takes the section out once the description has them all. A skill
    that only the user may start needs none.

    Flagged: a `## When to use` section; and `description: Release helper`.
    """
    if not is_a_skill(file):
        return
    from agentlint.lint.skills.triggers import (
        has_trigger,
        heading_on_triggers,
        is_chosen_by_description,
        line_on_triggers,
    )

    if not is_chosen_by_description(file):
        return
    heading, has_one = heading_on_triggers(file), has_trigger(file)
    if (has_one and not heading) or not _is_ours(file, guidance):
        return
    line, message = line_on_triggers(file), "The description does not say when to use the skill."
    if heading:
        message = f'An agent reads "{heading.text}" only after it has chosen the skill.'
    advice = 'Say it in the description: "Use when ...".'
    yield Finding(line, line, message, advice, "suggestion", fix=_trigger_fix(file, has_one=has_one))


@rule
def unlinked_reference(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A page in a skill's `references/` to which nothing leads.

    No agent reads it. It counts as linked if the skill, or a page or script that the skill names, gives its name or
    its folder. `slim` adds a link that says when to read it.

    Flagged: `references/rollback.md`, which `SKILL.md` never mentions.
    """
    names = unlinked_references(guidance.repository, file) if is_a_skill(file) else []
    if names and _is_ours(file, guidance):
        more = f" and {len(names) - PAGES_NAMED:,} more" if len(names) > PAGES_NAMED else ""
        message = f"Nothing leads to {', '.join(names[:PAGES_NAMED])}{more}."
        advice = "Delete it, or link to it and say when to read it, as `agentlint slim` does."
        yield Finding(1, 1, message, advice, "suggestion", quotes=False)


def _is_ours(skill: GuidanceFile, guidance: Guidance) -> bool:
    from agentlint.lint.skills.third_party import why_third_party

    return not why_third_party(guidance.repository, skill)


def _trigger_fix(skill: GuidanceFile, *, has_one: bool) -> Edit | None:
    """Only `slim` sees all the descriptions, so this lengthens none that already says when."""
    from agentlint.lint.skills.triggers import mending_of

    mending = mending_of(skill)
    if mending is None or (mending.added and has_one):
        return None
    first, last = mending.rows or mending.removed, mending.removed or mending.rows
    between = skill.lines[first.stop : last.start]
    return Edit(first.start + 1, last.stop, "".join((*mending.lines, *between)), safe=False)
