"""Where the tokens of each request go: by agent, by file or import, and by section."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, Literal, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.loading import LoadedGuidance
from agentlint.plugin.guidance import GuidanceFile, Passage
from agentlint.runs.privacy.secrets.high_confidence import find_secrets

SourceKind = Literal["file", "import", "skills", "sub-agents", "rules"]
LARGEST_SHARE = 0.6  # of its file; a section that is larger is shown as its subsections


class Section(NamedTuple):
    heading: str  # empty for what stands above the first
    line: int
    end_line: int
    tokens: int


class Source(NamedTuple):
    """A file that an agent loads whole, or all that it is told of one kind of guidance that loads on demand."""

    kind: SourceKind
    tokens: int
    file: GuidanceFile | None = None
    imported_by: str = ""  # a path
    members: int = 1


class AgentLoad(NamedTuple):
    """The tokens of guidance that one agent is sent with every request."""

    agent: str
    tokens: int
    tokens_after_archive: int
    files: list[str]
    loaded: LoadedGuidance
    is_in_use: bool  # whether the repository shows a sign of this agent
    tokens_after_slim: int
    lines_after_slim: dict[str, set[str]] | None = None  # by path, if `slim` was tried; if not, it is an estimate

    def slimmed_to(self, after: LoadedGuidance | None) -> "AgentLoad":
        lines = {file.path: set(file.lines) for file in after.files} if after else {}
        return self._replace(tokens_after_slim=after.tokens() if after else 0, lines_after_slim=lines)

    def unloaded(self, source: Source, section: Section | None = None) -> int | None:
        """The tokens of it that `slim` would no longer have loaded, pointers aside. None if that was not tried."""
        if self.lines_after_slim is None or not source.file:
            return None
        staying, lines = self.lines_after_slim.get(source.file.path, set()), self.loaded.sent_lines(source.file)
        written = [line for line in (lines[section.line - 1 : section.end_line] if section else lines) if line.strip()]
        share = sum(len(line) for line in written if line not in staying) / max(sum(map(len, written)), 1)
        return round((section or source).tokens * share)

    def sources(self) -> list[Source]:
        """The largest first. They add up to `tokens`."""
        loaded, found = self.loaded, []
        for file, text in loaded.sent_texts():
            importer = loaded.importers.get(file.path, "")
            found.append(Source("import" if importer else "file", estimate_tokens(text), file, importer))
        listings: dict[SourceKind, list[str]] = {
            "skills": [skill.entry for skill in loaded.skills],
            "sub-agents": [helper.entry for helper in loaded.sub_agents],
            "rules": loaded.listed_rules,
        }
        found += (Source(kind, estimate_tokens(" ".join(all_)), members=len(all_)) for kind, all_ in listings.items())
        found = sorted((source for source in found if source.tokens), key=lambda source: -source.tokens)
        rounding = self.tokens - sum(source.tokens for source in found)
        return [found[0]._replace(tokens=found[0].tokens + rounding), *found[1:]] if found else []

    def sections(self, source: Source) -> list[Section]:
        """The main sections of a Markdown file, in order. They add up to the source's tokens."""
        file = source.file
        if not (file and file.path.lower().endswith((".md", ".mdc", ".markdown", ".cursorrules"))):
            return []
        lines = self.loaded.sent_lines(file)
        titles = {0: ""} | {heading.line - 1: _title(heading) for heading in _main_headings(file)}
        sections, left = [], source.tokens
        for start, end in pairwise([*titles, len(lines)]):
            tokens = left if end == len(lines) else min(estimate_tokens("".join(lines[start:end])), left)
            left -= tokens
            sections += [Section(titles[start], start + 1, end, tokens)] if tokens else []
        return sections

    def as_json(self) -> dict[str, Any]:
        keys = ("agent", "tokens", "tokens_after_archive", "tokens_after_slim", "files")
        return {key: getattr(self, key) for key in keys} | {
            "sources": [self._source_as_json(source) for source in self.sources()]
        }

    def _source_as_json(self, source: Source) -> dict[str, Any]:
        return {
            "kind": source.kind,
            "path": source.file and source.file.path,
            "imported_by": source.imported_by or None,
            "count": source.members,
            "tokens": source.tokens,
            "unloaded_by_slim": self.unloaded(source),
            "sections": [
                one._asdict() | {"unloaded_by_slim": self.unloaded(source, one)} for one in self.sections(source)
            ],
        }


def heaviest(loads: list[AgentLoad]) -> AgentLoad:
    """Of the agents that the repository is used with, if it shows any."""
    return max(loads, key=lambda load: (load.is_in_use, load.tokens))


def _main_headings(file: GuidanceFile) -> Iterator[Passage]:
    """The outermost ones, and those just under a title or another heading that holds most of the file."""
    headings = [passage for passage in file.passages if passage.kind == "heading"]
    sizes = Counter[int | None]()
    for passage in reversed(file.passages):
        sizes[passage.heading] += len(passage.text) + sizes[passage.position]
    return (one for one in headings if sizes[one.heading] > sizes[None] * LARGEST_SHARE)


def _title(heading: Passage) -> str:
    return "(not shown: it may hold a secret)" if any(find_secrets(heading.text)) else heading.text
