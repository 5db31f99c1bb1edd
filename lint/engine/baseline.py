"""Findings that a project has accepted for now, so that CI fails only on new ones."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any
from zlib import crc32

from agentlint.base.json_toml import load_json
from agentlint.lint.archive.numbering import without_number
from agentlint.lint.engine.report import Report
from agentlint.lint.markdown.lines import is_blank
from agentlint.lint.repo.repository import Repository, UnreadableFile
from agentlint.plugin.guidance import Finding, GuidanceFile

if TYPE_CHECKING:
    from agentlint.lint.editing.writer import Writer

LOCATION = ".agentlint/baseline.json"
VERSION = 2
NEVER_ACCEPTED = "over-budget"  # or guidance could grow without limit; the budget itself can be raised
# Each finding is a line that stands alone, so the file is still JSON after git has merged two of them by union.
OPENING, CLOSING = f'{{"version": {VERSION}, "accepted": [', "null]}"
Baseline = dict[str, Counter[str]]  # by path, how many lines with a finding have each "rule:fingerprint"


def without_baselined(report: Report, repository: Repository) -> Report:
    new = not_in_baseline(report.findings, report.files, repository)
    return report._replace(findings=new, baselined=len(report.findings) - len(new))


def not_in_baseline(
    findings: list[Finding], files: Mapping[str, GuidanceFile], repository: Repository
) -> list[Finding]:
    if not repository.can_read(LOCATION):
        return findings
    accepted = _parse(repository.read_text(LOCATION))
    new = []
    for finding in findings:
        keys, left = Counter(_keys(finding, files)), accepted.get(finding.path, Counter())
        if finding.rule != NEVER_ACCEPTED and all(left[key] >= count for key, count in keys.items()):
            left.subtract(keys)
        else:
            new.append(finding)
    return new


def acceptable(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.rule != NEVER_ACCEPTED]


def write_baseline(report: Report, writer: Writer, *, is_partial: bool) -> None:
    """Accept the report's findings. After a partial check, other files' entries stay."""
    import json

    from agentlint.lint.editing.writer import merge_by_union

    earlier = writer.read(LOCATION) if is_partial else None
    files = {path: keys for path, keys in (_parse(earlier) if earlier else {}).items() if path not in report.files}
    fresh: Baseline = {}
    for finding in acceptable(report):
        fresh.setdefault(finding.path, Counter()).update(_keys(finding, report.files))
    counted = ((path, key, count) for path, keys in (files | fresh).items() for key, count in keys.items())
    lines = [f"{json.dumps(line)},\n" for line in sorted(counted)]
    merge_by_union(writer)
    writer.write(LOCATION, f"{OPENING}\n{''.join(lines)}{CLOSING}\n")


def _keys(finding: Finding, files: Mapping[str, GuidanceFile]) -> list[str]:
    """By content, so that a finding is still known after the lines above it change."""
    file = files.get(finding.path)
    lines = [line for line in file.lines[finding.line - 1 : finding.end_line] if not is_blank(line)] if file else []
    return [f"{finding.rule}:{_fingerprint(line):08x}" for line in lines or [""]]


@lru_cache(maxsize=1)  # one long line may have many findings
def _fingerprint(line: str) -> int:
    return crc32(without_number(line.strip()).encode())


def _parse(text: str) -> Baseline:
    try:
        if OPENING in text:
            return _from_lines(text)
        document = load_json(text)
        if document["version"] == VERSION:  # a formatter has laid it out anew
            return _from_counts(filter(None, document["accepted"]))
        if document["version"] != 1:
            raise UnreadableFile(LOCATION, f"is in format {document['version']!r}; upgrade agentlint to read it")
        return {path: Counter(map(str, keys)) for path, keys in document["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError) as error:
        cause = f"is not a baseline ({error!r}); write it again with --write-baseline"
        raise UnreadableFile(LOCATION, cause) from error


def _from_lines(text: str) -> Baseline:
    """A merge may have repeated the first and last lines, left conflict markers, or brought in lines of version 1."""
    counts = []
    older: Counter[tuple[str, str]] = Counter()
    path = None
    for line in (line.strip().removesuffix(",") for line in text.splitlines()):
        if line.startswith("["):
            counts.append(load_json(line))
        elif line.startswith('"') and line.endswith(": ["):
            path = load_json(line.removesuffix(": ["))
        elif line.startswith('"') and path is not None:
            older[path, load_json(line)] += 1
        elif line == "]":
            path = None
    return _from_counts([*counts, *((*place, count) for place, count in older.items())])


def _from_counts(lines: Iterable[Any]) -> Baseline:
    baseline: Baseline = {}
    for path, key, count in lines:
        keys = baseline.setdefault(str(path), Counter())
        keys[str(key)] = max(keys[str(key)], int(count))
    return baseline
