"""A bridge is a CLAUDE.md that only imports the AGENTS.md beside it, which Claude Code would otherwise pass over.

It is known by its text, so it needs no record. Once someone edits it, it is theirs.
"""

from collections.abc import Iterable, Iterator

from agentlint.lint.discovery import Guidance
from agentlint.lint.editing.writer import Change, Writer
from agentlint.regenerate.writing.readers import Readership

BRIDGE = "<!-- `agentlint regenerate` added this file, so that Claude Code reads AGENTS.md. -->\n\n@AGENTS.md\n"


def needed(readership: Readership, paths: Iterable[str]) -> Iterator[Change]:
    """The bridges to create, so that Claude Code reads the files that have learned lines."""
    for path in paths:
        for name in readership.guidance.names_of(path):
            folder = name.removesuffix("AGENTS.md")
            if name.rpartition("/")[2] == "AGENTS.md" and readership.can_bridge(folder):
                yield Change(folder + "CLAUDE.md", None, BRIDGE)


def standing(writer: Writer, guidance: Guidance) -> Iterator[Change]:
    """The removal of each bridge."""
    for name, path in guidance.names.items():
        file = guidance.file(path) if name == path and name.rpartition("/")[2] == "CLAUDE.md" else None
        text = writer.read(path) if file and "@AGENTS.md" in file.text and guidance.is_ours(path) else None
        if text and text.split() == BRIDGE.split():
            yield Change(path, text, None)


def leading_nowhere(writer: Writer, guidance: Guidance) -> Iterator[Change]:
    """The removal of each bridge whose AGENTS.md has gone."""
    for removal in standing(writer, guidance):
        target = removal.path.removesuffix("CLAUDE.md") + "AGENTS.md"
        if target not in guidance.unreadable and writer.read(target) is None:
            yield removal
