"""The step that gives an always-on rule its real scope, if nothing in it has to be loaded every time."""

import json
import re

from agentlint.lint.agents import CURSOR_RULES, RULE_FORMATS, RuleFormat
from agentlint.lint.archive.operations import Hunk, Reason
from agentlint.lint.archive.record import SCOPE
from agentlint.lint.loading import scope_of
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.markdown.lines import newline_of, split_lines
from agentlint.lint.repo.globs import EVERY_FILE, split_globs
from agentlint.lint.slim.destinations import folder_about, scope_line
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.grouping import Group, grouped
from agentlint.lint.slim.moving import leaving_from
from agentlint.lint.slim.sections import sections_of, title_of
from agentlint.lint.slim.staying import warnings_in
from agentlint.lint.slim.wording import description_of
from agentlint.plugin.guidance import GuidanceFile

LONGEST_OPENING = 60  # tokens; what stands over the first heading, or under the title, only introduces the rest


def scope_rules(draft: Draft) -> None:
    for file in draft.always_loaded():
        names = draft.guidance.names_of(file.path)
        rules = next((one for one in RULE_FORMATS if names[0].startswith(one.folder)), None)
        if rules and len(names) == 1 and not frontmatter_of(file).problem and (group := _whole(draft, file)):
            fields, reason = _scoped(draft, file, rules, group)
            if fields and not draft.writer.obstacle(file.path):
                draft.replace(file, [Hunk(range(file.body_start), _with_fields(file, fields), Reason(SCOPE, reason))])


def _whole(draft: Draft, file: GuidanceFile) -> Group | None:
    """All its sections, if all would move."""
    leaving = leaving_from(draft, file)
    going = {one.section for one in leaving if one.is_whole}
    for section in (section for section in sections_of(file) if section not in going):
        is_an_opening = section.heading in (None, title_of(file)) and section.tokens <= LONGEST_OPENING
        if not is_an_opening or warnings_in(file, section):
            return None
    topics = [topic for group in grouped(file, leaving, {}, lambda _topic: False) for topic in group.topics]
    return Group(topics) if topics else None


def _scoped(draft: Draft, file: GuidanceFile, rules: RuleFormat, group: Group) -> tuple[dict[str, str], str]:
    """New lines of frontmatter by key, and what they bring about."""
    title = title_of(file)
    fields = {"alwaysApply": "alwaysApply: false\n"} if rules is CURSOR_RULES else {}
    globs = [glob for item in scope_of(file, rules.scope_key) for glob in split_globs(item)]
    if fields and globs and EVERY_FILE.isdisjoint(globs):
        return fields, f"It now loads with files that match {', '.join(globs)}."
    if folder := folder_about(draft.repository, title.text if title else "", file.passages):
        return fields | {rules.scope_key: scope_line(rules.scope_key, folder)}, f"It now loads with files in {folder}/."
    if not fields:  # only Cursor lets an agent choose a rule by its description
        return {}, ""
    if not frontmatter_of(file).text("description"):
        fields["description"] = f"description: {json.dumps(description_of(file, group), ensure_ascii=False)}\n"
    return fields | ({"globs": "globs:\n"} if globs else {}), "The agent now asks for it by its description."


def _with_fields(file: GuidanceFile, fields: dict[str, str]) -> list[str]:
    """The frontmatter's lines, with these fields in place of any that have the same keys."""
    newline = newline_of(file.text)
    opening, *old, closing = file.lines[: file.body_start] or [f"---{newline}"] * 2
    left, lines, key = dict(fields), [], ""
    for line in old:
        key = match[1] if (match := re.match(r"([\w-]+)\s*:", line)) else key
        lines += split_lines(left.pop(key, "").replace("\n", newline)) if key in fields else [line]
    return [opening, *lines, *split_lines("".join(left.values()).replace("\n", newline)), closing]
