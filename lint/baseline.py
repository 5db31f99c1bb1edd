"""Findings that a project has accepted for now, so that CI fails only on new ones."""

from __future__ import annotations

import json
import os
from collections import Counter
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING
from zlib import crc32

from agentlint.lint.archive.numbering import without_number
from agentlint.lint.lines import is_blank
from agentlint.lint.report import Report
from agentlint.lint.repository import Repository, UnreadableFile
from agentlint.plugin.documents import load_json
from agentlint.plugin.guidance import Finding, GuidanceFile

if TYPE_CHECKING:
    from agentlint.lint.writer import Writer

LOCATION = ".agentlint/baseline.json"
VERSION = 1
Baseline = dict[str, list[str]]  # path -> "rule:fingerprint" for each line with a finding


def without_baselined(report: Report, repository: Repository) -> Report:
    new = not_in_baseline(report.findings, report.files, repository)
    return report._replace(findings=new, baselined=len(report.findings) - len(new))


def not_in_baseline(
    findings: list[Finding], files: Mapping[str, GuidanceFile], repository: Repository
) -> list[Finding]:
    if not os.path.lexists(repository.root / LOCATION):
        return findings
    accepted = {path: Counter(keys) for path, keys in _parse(repository.read_text(LOCATION)).items()}
    new = []
    for finding in findings:
        keys, left = Counter(_keys(finding, files)), accepted.get(finding.path, Counter())
        if all(left[key] >= count for key, count in keys.items()):
            left.subtract(keys)
        else:
            new.append(finding)
    return new


def write_baseline(report: Report, writer: Writer, *, is_partial: bool) -> None:
    """Accept the report's findings. After a partial check, other files' entries stay."""
    earlier = writer.read(LOCATION) if is_partial else None
    files = {path: keys for path, keys in (_parse(earlier) if earlier else {}).items() if path not in report.files}
    fresh: Baseline = {}
    for finding in report.findings:
        fresh.setdefault(finding.path, []).extend(_keys(finding, report.files))
    ordered = {path: sorted(keys) for path, keys in sorted((files | fresh).items())}
    writer.write(LOCATION, json.dumps({"version": VERSION, "files": ordered}, indent=2) + "\n")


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
        document = load_json(text)
        if document["version"] != VERSION:
            raise UnreadableFile(LOCATION, f"is in format {document['version']!r}; upgrade agentlint to read it")
        return {path: [str(key) for key in keys] for path, keys in document["files"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise UnreadableFile(
            LOCATION, f"is not a baseline ({error!r}); write it again with --write-baseline"
        ) from error
