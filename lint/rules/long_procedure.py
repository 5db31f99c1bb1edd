"""The rule for long procedures that belong in a skill, and the fix that moves them."""

import re
from collections.abc import Iterator

from agentlint.base.text import estimate_tokens
from agentlint.lint.agents import CLAUDE_CODE, CODEX
from agentlint.lint.discovery import Guidance
from agentlint.lint.loading import loads
from agentlint.lint.markdown.inline import import_targets, link_targets
from agentlint.lint.markdown.lines import newline_of
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import learned_rows
from agentlint.lint.prose.safety_lines import guards_against_harm
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.rule import rule
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile, Passage

MIN_STEPS = 5
MIN_TOKENS = 200
OCCASIONS = word_set("""
    adding creating release releasing deploy deploying deployment publish publishing migrating upgrade upgrading
    bumping porting rotating onboarding cutting backporting regenerating
""")


@rule
def long_procedure(file: GuidanceFile, guidance: Guidance) -> Iterator[Finding]:
    """A long procedure for one occasion, in a file that is loaded on every request.

    As a skill it costs one line until it is needed. `--fix --unsafe-fixes` moves the section into a new skill, whose
    trigger is its heading, and leaves a pointer. There is no fix for a section with imports or relative links, or for
    one with a prohibition that guards against harm, which must stay loaded.

    Flagged: "Releasing a version", with five or more numbered steps and over 200 tokens.
    """
    if file.kind == "skill" or not any(file in load.files for load in loads(guidance)):
        return
    for heading in (p for p in file.passages if p.kind == "heading" and not OCCASIONS.isdisjoint(words_of(p.text)[:4])):
        body = [file.passages[position] for position in outline_of(file).governed(heading)]
        while body and (body[-1].kind == "break" or body[-1].is_comment):
            body.pop()
        steps = [p for p in body if p.heading == heading.position and _is_step(p)]
        text = "".join(file.lines[heading.end_line : body[-1].end_line]) if body else ""
        if len(steps) >= MIN_STEPS and (tokens := estimate_tokens(text)) >= MIN_TOKENS:
            message = f"This procedure costs {tokens:,} tokens on every request, though few need it."
            fix = _move_to_skill(file, guidance, heading, body, text)
            yield Finding(heading.line, body[-1].end_line, message, "Move it into a skill.", "suggestion", fix=fix)


def _is_step(passage: Passage) -> bool:
    if passage.kind == "heading":
        return passage.text.lower().removeprefix("step ")[:1].isdigit()
    return passage.kind == "item" and passage.marker.isdigit() and passage.parent is None


def _move_to_skill(
    file: GuidanceFile, guidance: Guidance, heading: Passage, body: list[Passage], text: str
) -> Edit | None:
    title = " ".join(re.findall(r"[^\W_]+", heading.text)).lstrip("0123456789 ")
    name = "-".join(title.lower().split())[:64].strip("-")
    reader = CLAUDE_CODE if all("CLAUDE" in name for name in guidance.names_of(file.path)) else CODEX
    path = f"{reader.skills.folders[0]}{name}/SKILL.md"
    must_stay = heading.line - 1 in learned_rows(file) or any(_must_stay(file, passage) for passage in body)
    if not name or path in guidance.names or must_stay:
        return None
    import json

    description = json.dumps(_description(file, heading, body), ensure_ascii=False)
    newline = newline_of(text)
    skill = f"---\nname: {json.dumps(name, ensure_ascii=False)}\ndescription: {description}\n---\n\n# {heading.text}\n"
    pointer = f"{newline}Follow `{path}`.{newline}"
    return Edit(heading.end_line + 1, body[-1].end_line, pointer, False, ((path, skill.replace("\n", newline) + text),))


def _description(file: GuidanceFile, heading: Passage, body: list[Passage]) -> str:
    """With the trigger that `slim` would give the same section."""
    from agentlint.lint.slim.grouping import Group, Topic
    from agentlint.lint.slim.leaving import Leaving
    from agentlint.lint.slim.sections import sections_of
    from agentlint.lint.slim.wording import description_of

    inside = {passage.position for passage in body}
    sections = [section for section in sections_of(file) if section.body[0].position in inside]
    whole = [Leaving(one, frozenset(passage.position for passage in one.passages), one.tokens) for one in sections]
    trigger = description_of(file, Group([Topic(heading, whole)]))
    return f"The steps to follow in this repository. {re.sub('[<>]', '', trigger)}"


def _must_stay(file: GuidanceFile, passage: Passage) -> bool:
    forbids = not {"never", "not", "dont", "forbidden", "without"}.isdisjoint(words_of(passage.text))
    has_relative_link = any("://" not in target for target in link_targets(passage.text))
    imports = passage.is_prose and any("." in target for target in import_targets(passage.text))
    return has_relative_link or imports or (forbids and guards_against_harm(file, passage))
