"""The step that turns a heavy `@` import into a pointer."""

import re

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive.operations import Hunk, Reason
from agentlint.lint.archive.record import IMPORT
from agentlint.lint.discovery import MARKDOWN, Guidance, Import
from agentlint.lint.loading import loads
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.leaving import may_be_split
from agentlint.lint.slim.placement import on_demand
from agentlint.lint.slim.sections import Choice, Choices, sections_of, title_of
from agentlint.lint.slim.staying import warnings_in
from agentlint.lint.slim.wording import language_of, pointer_for_file
from agentlint.plugin.guidance import GuidanceFile

HEAVY = 500  # tokens
MOST_NEEDED = 0.15  # the share of a document that may seem to be needed always
BARE = r"(\s*+(?:[-*+]\s++)?)@\S++(\s*+)"


def unload_imports(draft: Draft) -> None:
    for path in [file.path for file in draft.always_loaded()]:
        if not (file := draft.guidance.file(path)):
            continue
        lines: dict[int, tuple[str, list[str]]] = {}
        for found in heavy_imports(file, draft.guidance, draft.choices):
            line, paths = lines.get(found.line - 1, (file.lines[found.line - 1], []))
            new = _without_import(line, found, file, draft.guidance, draft.choices.get(found.path))
            if new != line and not draft.is_spared(file, [found.passage]):
                lines[found.line - 1] = new, [*paths, found.path]
        hunks = [
            Hunk(range(row, row + 1), [line], Reason(IMPORT, f"{', '.join(paths)} is now read when it is needed."))
            for row, (line, paths) in lines.items()
        ]
        if hunks:
            draft.replace(file, hunks)


def heavy_imports(file: GuidanceFile, guidance: Guidance, choices: Choices | None = None) -> list[Import]:
    """Those of files that are loaded on every request, and that few tasks need."""
    loaded = {other.path: other for load in loads(guidance) if file in load.files for other in load.files}
    found = (one for one in guidance.written_imports(file.path) if one.passage.is_prose and one.path in loaded)
    return [one for one in found if _is_for_some_tasks(loaded[one.path], guidance, choices or {})]


def _is_for_some_tasks(imported: GuidanceFile, guidance: Guidance, choices: Choices) -> bool:
    if choice := choices.get(imported.path):
        return choice.action == "move"
    if choices and any(section.id in choices for section in sections_of(imported)):
        return False  # it is split instead
    tokens = estimate_tokens(imported.text)
    if tokens < HEAVY or imported.path in guidance.names.values():
        return False
    if not imported.path.endswith((*MARKDOWN, ".txt", ".rst", ".mdx")) and "." in imported.path.rpartition("/")[2]:
        return True  # source or settings
    sections = sections_of(imported)
    if guidance.written_imports(imported.path) or any(warnings_in(imported, section) for section in sections):
        return False
    needed = sum(section.tokens for section, moves in zip(sections, on_demand(imported), strict=True) if not moves)
    return needed <= (0 if may_be_split(imported, guidance) else MOST_NEEDED * tokens)


def _without_import(line: str, found: Import, file: GuidanceFile, guidance: Guidance, choice: Choice | None) -> str:
    """An import in a sentence has its occasion already."""
    if not (bare := re.fullmatch(BARE, line)):
        written = re.escape(found.word.target).replace(r"\ ", r"\\ ")
        return re.sub(rf"(?<![\w`])@{written}(?![\w/])", lambda _: f"`{found.path}`", line)
    if choice and choice.when:
        return f"{bare[1]}{choice.when}, read `{found.path}`.{bare[2]}"
    imported = guidance.file(found.path) if found.path.endswith(MARKDOWN) else None
    title = imported and title_of(imported)
    return bare[1] + pointer_for_file(found.path, title.text if title else "", language_of(file.text)) + bare[2]
