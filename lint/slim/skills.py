"""The step that mends skills: triggers go to the description, references get links, and a long body is split."""

import posixpath
from collections.abc import Callable, Iterator
from functools import partial

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive import operations
from agentlint.lint.archive.moves import Move, record_of_move
from agentlint.lint.archive.operations import Archived, Hunk, Reason
from agentlint.lint.archive.record import TRIGGERS, UNLINKED, digest
from agentlint.lint.editing.data_folders import folder_for, is_private
from agentlint.lint.engine.suppression import suppressions_in
from agentlint.lint.loading import loads
from agentlint.lint.markdown.frontmatter import frontmatter_of
from agentlint.lint.prose.generated import generated_rows
from agentlint.lint.skills.references import FOLDERS_IN_A_SKILL, unlinked_references
from agentlint.lint.skills.size import LIMIT, body_size, is_a_skill
from agentlint.lint.skills.third_party import why_third_party
from agentlint.lint.skills.triggers import has_trigger, line_on_triggers, mending_of
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.shipped import why_shipped
from agentlint.lint.slim.skills_pages import links_to, named_pages, planned_split
from agentlint.lint.slim.skills_parts import parts_to_move
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

# All that is ever added to the descriptions that agents here load: so many tokens, or this share of them.
LEAST_ALLOWANCE, SHARE_ALLOWED = 60, 0.05
Copies = list[GuidanceFile]  # one skill in several agents' folders


def mend_skills(draft: Draft) -> None:
    """The draft takes in each kind of edit at once, since it then reads every skill again."""
    for step in (_move_triggers, _split_long_bodies, _link_references):
        draft.note([entry for entries in step(draft) for entry in entries])


def _skills(draft: Draft, rule: str) -> Iterator[Copies]:
    """The repository's own that were asked for, and of which the rule is not turned off."""
    groups: dict[tuple[str, str], Copies] = {}
    for file in filter(None, map(draft.guidance.file, draft.guidance.paths())):
        if is_a_skill(file):
            name, body = posixpath.basename(posixpath.dirname(file.path)), "".join(file.lines[file.body_start :])
            groups.setdefault((name, body), []).append(file)
    asked = set(draft.files())
    for copies in groups.values():
        is_on = all(draft.guidance.settings.applies(rule, file.path) for file in copies)
        if is_on and not asked.isdisjoint(copies):
            yield copies


def _together(draft: Draft, copies: Copies, edit: Callable[[], list[Archived]]) -> list[Archived]:
    """Make an edit, if every copy may have it."""
    if any(why_third_party(draft.repository, file) for file in copies):
        return []
    with draft.attempt(copies[0]):
        for file in copies:
            if not draft.may_change(file.path):
                raise AgentlintError(f"has a copy, {file.path}, that would then differ; slim both")
            if cause := why_shipped(draft, file) or draft.writer.obstacle(file.path):
                raise AgentlintError(cause if file is copies[0] else f"has a copy, {file.path}, that {cause}")
        return edit()
    return []


def _replace(draft: Draft, hunks: dict[GuidanceFile, list[Hunk]]) -> list[Archived]:
    """Copies share one id, by which they are restored together."""
    first = next(iter(hunks))
    identifier = digest(first.path, first.text, hunks[first])
    return [
        entry
        for file, own in hunks.items()
        for entry in operations.replace(
            draft.writer, file, own, draft.records, identifier, folder_for(draft.repository, file.path)
        )
    ]


def _is_wanted(draft: Draft, skill: GuidanceFile, rule: str, line: int, hunks: list[Hunk]) -> bool:
    rows = {row for hunk in hunks for row in hunk.rows}
    if suppressions_in(skill).covers(line, rule, archives=False) or rows & generated_rows(skill):
        return False
    touched = [passage for passage in skill.passages if passage.line - 1 in rows]
    return not draft.is_spared(skill, touched or [p for p in skill.passages if p.kind == "heading"][:1])


def _move_triggers(draft: Draft) -> Iterator[list[Archived]]:
    found = []
    for copies in _skills(draft, TRIGGERS):
        mendings = [mending for file in copies if (mending := mending_of(file))]
        if len(mendings) == len(copies) and len({(one.added, len(one.removed)) for one in mendings}) == 1:
            found.append((copies, mendings))
    listed, left = _allowance(draft) if found else (set(), 0)
    for copies, mendings in sorted(found, key=lambda one: (has_trigger(one[0][0]), len(one[1][0].added))):
        added = mendings[0].added
        cost = estimate_tokens(added) + 2 if added and not listed.isdisjoint(copies) else 0
        if cost > max(0, left):
            continue
        reason = Reason(
            TRIGGERS, f'The description now adds: "{added}"' if added else "The description says when to use it."
        )
        hunks = {
            file: [Hunk(rows, lines, reason) for rows, lines in ((one.rows, one.lines), (one.removed, [])) if rows]
            for file, one in zip(copies, mendings, strict=True)
        }
        if all(_is_wanted(draft, file, TRIGGERS, line_on_triggers(file), hunks[file]) for file in copies):
            entries = _together(draft, copies, partial(_replace, draft, hunks))
            left -= cost if entries else 0
            yield entries
        else:  # or undoing one edit would bring about another
            left -= cost


def _allowance(draft: Draft) -> tuple[set[GuidanceFile], float]:
    """The skills that agents here list, and the tokens that their descriptions may still gain."""
    listed = {file for load in loads(draft.guidance) for files in load.skills_by_name.values() for file in files}
    paths = {file.path for file in listed}
    gains = {
        entry.id: estimate_tokens("".join(entry.replacement)) - estimate_tokens("".join(entry.text))
        for record in draft.records
        for entry in record.entries
        if entry.rule == TRIGGERS and entry.replacement and record.path in paths
    }
    spent = sum(gains.values())
    total = sum(map(estimate_tokens, {frontmatter_of(file).text("description") for file in listed}))
    return listed, max(LEAST_ALLOWANCE, SHARE_ALLOWED * (total - spent)) - spent


def _link_references(draft: Draft) -> Iterator[list[Archived]]:
    pages = draft.pages()  # one of these has lost its link only if the user took it out
    for copies in _skills(draft, UNLINKED):
        each = [unlinked_references(draft.repository, file) for file in copies]
        folder = posixpath.dirname(copies[0].path)
        names = [name for name in each[0] if all(name in one for one in each) and f"{folder}/{name}" not in pages]
        if names:
            reason = Reason(UNLINKED, f"It now links to {', '.join(names)}.")
            hunks = {file: [Hunk(*links_to(draft.repository, file, names), reason)] for file in copies}
            if all(_is_wanted(draft, file, UNLINKED, 1, hunks[file]) for file in copies):
                yield _together(draft, copies, partial(_replace, draft, hunks))


def _split_long_bodies(draft: Draft) -> Iterator[list[Archived]]:
    for copies in _skills(draft, "long-skill"):
        skill = copies[0]
        if body_size(skill).exceeds(LIMIT) and not suppressions_in(skill).covers(1, "long-skill", archives=False):
            yield _together(draft, copies, partial(_split, draft, copies))


def _split(draft: Draft, copies: Copies) -> list[Archived]:
    repository, first = draft.repository, copies[0]
    for file in copies:
        _require_own_folder(draft, file)
    parts = parts_to_move(first, draft.guidance)
    if not parts:
        raise AgentlintError("is too long even without all but its workflow and warnings; divide it by hand")
    if any(
        draft.is_spared(file, first.passages[part.span.start : part.span.stop]) for file in copies for part in parts
    ):
        return []

    def places(name: str) -> list[str]:
        return [posixpath.join(posixpath.dirname(file.path), name) for file in copies]

    taken = draft.pages()
    pages = named_pages(first, parts, lambda name: not any(repository.exists(at) or at in taken for at in places(name)))
    for path in (path for name in pages for path in places(name)):
        is_lost = repository.is_ignored(path) and not is_private(repository, first.path)
        if cause := "is ignored by git" if is_lost else draft.writer.obstacle(path):
            raise AgentlintError(f"cannot be split, since {path} {cause}")
    own = [parts if file is first else parts_to_move(file, draft.guidance) for file in copies]
    if any([part.span for part in one] != [part.span for part in parts] for one in own):
        raise AgentlintError("has copies that could not be split alike")
    moves = [
        planned_split(file, dict(zip(pages, one, strict=True)), repository.exists)
        for file, one in zip(copies, own, strict=True)
    ]
    for move in moves[1:]:  # all or none
        record_of_move(move, "", 0)
    return [
        entry for move in moves for entry in operations.move(draft.writer, _with_ids_of(moves[0], move), draft.records)
    ]


def _require_own_folder(draft: Draft, skill: GuidanceFile) -> None:
    """References are found from where an agent finds the skill, and travel only with a folder that is all its own."""
    folder = posixpath.dirname(skill.path)
    for name in draft.guidance.names_of(skill.path):
        if draft.guidance.path_for_new(posixpath.join(posixpath.dirname(name), "references")) != posixpath.join(
            folder, "references"
        ):
            raise AgentlintError(
                f"is also read at {name}, where no references would be found; link to its folder instead"
            )
    is_named_so = "skill" in folder.lower() or posixpath.basename(folder) == frontmatter_of(skill).text("name")
    beside = (path.removeprefix(f"{folder}/") for path in draft.repository.files_under(folder) if path != skill.path)
    if folder and not is_named_so and not all(path.partition("/")[0] in FOLDERS_IN_A_SKILL for path in beside):
        raise AgentlintError("has no folder of its own to hold references")


def _with_ids_of(first: Move, move: Move) -> Move:
    pairs = zip(first.pages, move.pages, strict=True)
    pages = [
        own._replace(entries=[one._replace(id=other.entries[0].id) for one in own.entries]) for other, own in pairs
    ]
    return move._replace(pages=pages)
