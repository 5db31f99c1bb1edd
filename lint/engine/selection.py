"""The ways in which a user, rather than a rule, picks passages to archive."""

import re
from typing import NamedTuple

from agentlint.lint.archive.operations import Reason
from agentlint.lint.detector.verdicts import may_be_safety
from agentlint.lint.markdown.inline import import_targets
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import passages_on
from agentlint.lint.settings import unknown
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import GuidanceFile

CHOSEN = "chosen"


class Selection(NamedTuple):
    """The passages that the options of `archive` name."""

    sections: tuple[str, ...] = ()
    line_ranges: tuple[tuple[int, int], ...] = ()
    all_but_safety: bool = False

    def reasons(self, file: GuidanceFile) -> dict[int, Reason]:
        """Why each selected passage is to go, by position."""
        reasons = {}
        if self.all_but_safety:
            reason = Reason(CHOSEN, "Starting afresh: everything but the safety lines.")
            reasons = dict.fromkeys(_all_but_safety(file), reason)
        for title in self.sections:
            for heading in (p for p in file.passages if p.kind == "heading" and _plain(p.text) == _plain(title)):
                section = range(heading.position, outline_of(file).governed(heading).stop)
                reasons |= dict.fromkeys(section, Reason(CHOSEN, "You archived this section by name."))
        for first, last in self.line_ranges:
            reasons |= dict.fromkeys(_on_lines(file, first, last), Reason(CHOSEN, "You archived these lines."))
        return reasons

    def require_sections_in(self, files: list[GuidanceFile]) -> None:
        titles = {_plain(p.text) for file in files for p in file.passages if p.kind == "heading"}
        for title in self.sections:
            if _plain(title) not in titles:
                raise AgentlintError(unknown("section", title, titles))


def _plain(title: str) -> str:
    """A heading as one would type it: no number, emoji, emphasis or capitals."""
    return " ".join(re.findall(r"\w+", re.sub(r"^[\W\d]*[.)] ", "", title).casefold()))


def _on_lines(file: GuidanceFile, first: int, last: int) -> list[int]:
    for passage in file.passages:
        if passage.line < first <= passage.end_line or passage.line <= last < passage.end_line:
            place = f"{passage.line}-{passage.end_line}"
            raise AgentlintError(f"{file.path}: lines {first}-{last} would split the passage on lines {place}")
    if not (whole := passages_on(file, first, last)):
        raise AgentlintError(f"{file.path}: there is no passage on lines {first}-{last}")
    return [passage.position for passage in whole]


def _all_but_safety(file: GuidanceFile) -> list[int]:
    """A warning keeps what it introduces, and imports stay so that other files' warnings still load."""
    outline = outline_of(file)
    needed = set()
    for passage in file.passages:
        if passage.kind != "heading" and (may_be_safety(file, passage) or import_targets(passage.text)):
            needed.update([passage.position, *outline.governed(passage)])
    return [p.position for p in file.passages if p.position not in needed and not p.is_comment]
