"""The step that has text which is loaded twice loaded once."""

from agentlint.lint.agents import COPILOT_INSTRUCTIONS, ROOT_NAMES
from agentlint.lint.archive.cut import cut, shape
from agentlint.lint.archive.operations import Hunk, Reason
from agentlint.lint.archive.record import COPY
from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.data_folders import is_private
from agentlint.lint.engine.linter import ProtectedPassages
from agentlint.lint.loading import loads
from agentlint.lint.markdown.lines import newline_of
from agentlint.lint.markdown.pointers import pointers_heading
from agentlint.lint.slim.draft import Draft
from agentlint.lint.slim.sections import Section, sections_of
from agentlint.plugin.guidance import GuidanceFile

SHARED = "AGENTS.md"
IMPORT_LINES = {"CLAUDE.md": "@AGENTS.md", ".claude/CLAUDE.md": "@../AGENTS.md", "GEMINI.md": "@./AGENTS.md"}
NEARLY_ALL = 0.95  # of the shared file, that a copy must have for an import to add next to nothing
SMALLEST_SAVING = 100  # tokens


def load_copies_once(draft: Draft) -> None:
    """A file loses the sections that another has too, if every agent that loads it then still gets them."""
    # Copilot's reviews, and some of its editors, read its own file and no other.
    paths = (
        file.path for file in draft.always_loaded() if COPILOT_INSTRUCTIONS not in draft.guidance.names_of(file.path)
    )
    for path in sorted(paths, key=_rank, reverse=True):
        file = draft.guidance.file(path)
        others = {other for load in loads(draft.guidance) if file in load.files for other in load.files}
        for other in sorted(others - {file}, key=lambda other: _rank(other.path)):
            if file and not is_private(draft.repository, other.path) and _drop_copies(draft, file, other):
                break


def _rank(path: str) -> tuple[int, str]:
    """Of two copies, the one in the earlier file is kept."""
    return ROOT_NAMES.index(path) if path in ROOT_NAMES else len(ROOT_NAMES), path


def _drop_copies(draft: Draft, file: GuidanceFile, other: GuidanceFile) -> bool:
    there = {_words(section) for section in sections_of(other)}
    protected = ProtectedPassages(file, frozenset())
    copies = [one for one in sections_of(file) if _words(one) in there and one.heading != pointers_heading(file)]
    # What a tool wrote stays, so an import would load it twice.
    copies = [one for one in copies if not all(map(protected.is_generated, one.body))]
    tokens = sum(section.tokens for section in copies)
    if tokens < SMALLEST_SAVING:
        return False
    added = ""
    if not all(other in load.files for load in loads(draft.guidance) if file in load.files):
        is_nearly_all = tokens >= NEARLY_ALL * sum(section.tokens for section in sections_of(other))
        if not (is_nearly_all and (added := _import_line(draft.guidance, file, other))):
            return False
    passages = [passage for section in copies for passage in section.passages]
    if draft.is_spared(file, passages) or draft.writer.obstacle(file.path):
        return False
    made = cut(file, [passage.position for passage in passages if not protected.is_generated(passage)])
    reason = Reason(COPY, f"{other.path} has the same text, and is loaded too.")
    gone = {row for piece in made.pieces for row in piece.rows}
    if not gone or not (added or made.survivors):
        return False
    first, last = min(gone), max(gone)
    newline = newline_of(file.text)
    between = [line for row, line in enumerate(file.lines[first:last], first) if row not in gone]
    above, below = file.lines[max(0, first - 1) : first], (between or file.lines[last + 1 :])[:1]
    opening, closing = ([newline for line in beside if line.strip()] for beside in (above, below))
    lines = [*opening, added + newline, *closing] if added else []
    draft.replace(file, [Hunk(range(first, last + 1), lines + between, reason)])
    return True


def _words(section: Section) -> tuple[object, ...]:
    """A file's title is its own, even in a copy."""
    has_a_title = section.heading is None or section.heading.position == 0
    return tuple(map(shape, section.body if has_a_title else section.passages))


def _import_line(guidance: Guidance, file: GuidanceFile, other: GuidanceFile) -> str:
    """A team that writes of keeping both files in step may have a check that compares them."""
    names = guidance.names_of(file.path)
    lines = file.text.splitlines()
    is_kept_in_step = any(SHARED in line and names[0].rpartition("/")[2] in line for line in lines)
    is_possible = len(names) == 1 and SHARED in guidance.names_of(other.path) and not is_kept_in_step
    return IMPORT_LINES.get(names[0], "") if is_possible else ""
