"""The result of checking a set of files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive.kept import read_kept
from agentlint.lint.discovery import Guidance
from agentlint.lint.engine.linter import Linter
from agentlint.lint.loading import loads
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.markdown.parse import passages_on, reparse
from agentlint.plugin.guidance import Finding, GuidanceFile, Passage


class AgentLoad(NamedTuple):
    """The tokens of guidance that one agent is sent with every request."""

    agent: str
    tokens: int
    tokens_after_archive: int
    files: list[str]


# Of the passages that a finding would remove: their heading's line and text, how many they are, and their tokens.
Extent = tuple[tuple[int, str] | None, int, int]


class Report(NamedTuple):
    """The findings of a check, and the figures for its summary."""

    files: dict[str, GuidanceFile]
    findings: list[Finding]
    loads: list[AgentLoad]
    archivable_passages: int
    archivable_tokens: int
    extents: Mapping[str, Mapping[int, Extent]]  # by path and line
    has_restored: bool = False  # whether an undo brought passages back, which `archive` passes over
    baselined: int = 0
    skipped: Sequence[str] = ()  # named paths that are not this repository's own guidance
    since: str = ""  # the revision, if only what changed after it is reported

    @property
    def fails(self) -> bool:
        return any(finding.severity != "suggestion" for finding in self.findings)

    def as_json(self) -> dict[str, Any]:
        keys = ("path", "line", "end_line", "rule", "severity", "message", "advice", "removal")
        findings = [{key: getattr(f, key) for key in keys} | {"fixable": f.fix is not None} for f in self.findings]
        return {
            "findings": findings,
            "files": list(self.files),
            "agents": [load._asdict() for load in self.loads],
            "archivable": {"passages": self.archivable_passages, "tokens": self.archivable_tokens},
            "baselined": self.baselined,
        }


class FileResult(NamedTuple):
    findings: list[Finding]
    after: str | None  # its text once archived, if that differs
    passages: int  # that archiving would take
    tokens: int  # that it would save
    extents: dict[int, Extent]  # so that a cached file need not be parsed to report on it


def check_file(linter: Linter, file: GuidanceFile) -> FileResult:
    plan = linter.plan(file)
    findings = linter.findings(file, plan)
    suggested = (one for one in findings if one.removal and one.severity == "suggestion")
    extents = {one.line: _extent(file, on) for one in suggested if (on := passages_on(file, one.line, one.end_line))}
    if not plan.certain:
        return FileResult(findings, None, 0, 0, extents)
    after = plan.cut.after.text
    return FileResult(findings, after, len(plan.certain), estimate_tokens(file.text) - estimate_tokens(after), extents)


def check_files(linter: Linter, files: Iterable[GuidanceFile]) -> Report:
    return report_on(linter.guidance, {file: check_file(linter, file) for file in files})


def report_on(guidance: Guidance, results: Mapping[GuidanceFile, FileResult]) -> Report:
    loaded = {file for load in loads(guidance) for file in load.files}
    archived = {f.path: reparse(f, one.after) for f, one in results.items() if f in loaded and one.after is not None}
    per_agent = [
        AgentLoad(load.agent.name, load.tokens(), load.tokens(archived), [file.path for file in load.files])
        for load in loads(guidance)
    ]
    archivable = sum(checked.passages for checked in results.values())
    return Report(
        {file.path: file for file in results},
        [finding for checked in results.values() for finding in checked.findings],
        per_agent,
        archivable,
        sum(checked.tokens for checked in results.values()),
        {file.path: checked.extents for file, checked in results.items()},
        archivable > 0 and read_kept(guidance.repository, with_undone=True) != read_kept(guidance.repository),
    )


def _extent(file: GuidanceFile, passages: list[Passage]) -> Extent:
    heading = outline_of(file).heading(passages[0])
    return heading and (heading.line, heading.text), len(passages), sum(estimate_tokens(p.text) for p in passages)
