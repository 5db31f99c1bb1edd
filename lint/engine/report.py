"""The result of checking a set of files."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from agentlint.base.text import estimate_tokens
from agentlint.lint.archive.kept import read_kept
from agentlint.lint.discovery import Guidance
from agentlint.lint.engine.costs import AgentLoad
from agentlint.lint.engine.linter import Linter, Removals
from agentlint.lint.loading import is_used_here, loads
from agentlint.lint.markdown.parse import passages_on, reparse
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile

PlainFindings = list[tuple[Any, ...]]  # as `marshal` takes them


class DeadWeight(NamedTuple):
    """What archiving would take from one file, and what can probably go too."""

    passages: int
    tokens: int
    likely_passages: int
    likely_tokens: int

    @property
    def all_tokens(self) -> int:
        return self.tokens + self.likely_tokens


class FileResult(NamedTuple):
    findings: list[Finding]
    after: str | None  # its text once archived, if that differs
    passages: int  # that archiving would take
    tokens: int  # that it would save
    sizes: dict[int, tuple[int, int]]  # the passages and tokens of each removal, by line; a cached file is not parsed


class Report(NamedTuple):
    """The findings of a check, and the figures for its summary."""

    files: dict[str, GuidanceFile]
    findings: list[Finding]
    loads: list[AgentLoad]
    archivable_passages: int
    archivable_tokens: int
    results: Mapping[str, FileResult]
    has_restored: bool = False  # whether an undo brought passages back, which `archive` passes over
    baselined: int = 0
    skipped: Sequence[str] = ()  # named paths that are not this repository's own guidance
    since: str = ""  # the revision, if only what changed after it is reported

    @property
    def fails(self) -> bool:
        return any(finding.severity != "suggestion" for finding in self.findings)

    def is_dead_weight(self, finding: Finding) -> bool:
        result = self.results.get(finding.path)
        return bool(finding.removal and result and finding.line in result.sizes)

    def dead_weight(self, removals: list[Finding]) -> DeadWeight:
        """The size of these findings, which are all in one file."""
        result = self.results[removals[0].path]
        certain, likely = (
            [result.sizes[one.line] for one in removals if one.removal == level] for level in ("certain", "likely")
        )
        passages = sum(passages for passages, _ in certain)
        # Archiving also takes markers and emptied headings. A baseline may have left only some of the findings.
        tokens = result.tokens if passages == result.passages else sum(tokens for _, tokens in certain)
        return DeadWeight(passages, tokens, sum(size[0] for size in likely), sum(size[1] for size in likely))

    def as_json(self) -> dict[str, Any]:
        keys = ("path", "line", "end_line", "rule", "severity", "message", "advice", "removal")
        findings = [{key: getattr(f, key) for key in keys} | {"fixable": f.fix is not None} for f in self.findings]
        return {
            "findings": findings,
            "files": list(self.files),
            "agents": [load.as_json() for load in self.loads],
            "archivable": {"passages": self.archivable_passages, "tokens": self.archivable_tokens},
            "baselined": self.baselined,
        }


def check_file(linter: Linter, file: GuidanceFile) -> FileResult:
    removals = linter.removals(file)
    return result_of(linter, file, linter.faults(file), removals)


def result_of(linter: Linter, file: GuidanceFile, faults: list[Finding], removals: Removals) -> FileResult:
    findings, after = linter.findings(file, faults, removals), removals.after
    spans = {one.line: passages_on(file, one.line, one.end_line) for one in findings if one.removal}
    sizes = {line: (len(on), sum(estimate_tokens(passage.text) for passage in on)) for line, on in spans.items()}
    tokens = 0 if after is None else estimate_tokens(file.text) - estimate_tokens(after)
    return FileResult(findings, after, removals.passages, tokens, sizes)


def in_plain_types(findings: list[Finding]) -> PlainFindings:
    return [(*one[:6], one.fix and tuple(one.fix), *one[7:]) for one in findings]


def from_plain_types(plain: PlainFindings) -> list[Finding]:
    return [one._replace(fix=Edit(*one.fix)) if one.fix else one for one in map(Finding._make, plain)]


def check_files(linter: Linter, files: Iterable[GuidanceFile]) -> Report:
    return report_on(linter.guidance, {file: check_file(linter, file) for file in files})


def report_on(guidance: Guidance, results: Mapping[GuidanceFile, FileResult]) -> Report:
    loaded = {file for load in loads(guidance) for file in load.files}
    archived = {f.path: reparse(f, one.after) for f, one in results.items() if f in loaded and one.after is not None}
    per_agent = []
    for load in loads(guidance):
        tokens, paths = load.tokens(), [file.path for file in load.files]
        after = load.tokens(archived) if archived else tokens
        findings = (one for file in load.files if file in results for one in results[file].findings)
        importers = set(load.importers.values())  # not every agent follows imports
        movable = sum(one.saves for one in findings if one.rule != "heavy-import" or one.path in importers)
        # What was cut off takes the room that is freed.
        whole = load._replace(agent=load.agent._replace(byte_limit=None))
        slimmed = max(min(after, (whole.tokens(archived) if load.agent.byte_limit else after) - movable), 0)
        is_used = is_used_here(load.agent, guidance)
        per_agent.append(AgentLoad(load.agent.name, tokens, after, paths, load, is_used, slimmed))
    archivable = sum(checked.passages for checked in results.values())
    return Report(
        {file.path: file for file in results},
        [finding for checked in results.values() for finding in checked.findings],
        per_agent,
        archivable,
        sum(checked.tokens for checked in results.values()),
        {file.path: checked for file, checked in results.items()},
        archivable > 0 and read_kept(guidance.repository, with_undone=True) != read_kept(guidance.repository),
    )
