"""Applies the edits that rules offer, and records each so that `restore` can take it back."""

import os
from collections.abc import Callable, Iterable

from agentlint.lint.archive.operations import Hunk, Reason, replace
from agentlint.lint.archive.record import Record, read_records
from agentlint.lint.editing.data_folders import PRIVATE
from agentlint.lint.editing.writer import Writer
from agentlint.lint.engine.linter import changed_rows, hunks_of
from agentlint.lint.engine.report import Report
from agentlint.plugin.errors import AgentlintError
from agentlint.plugin.guidance import Edit, Finding, GuidanceFile

MAX_ROUNDS = 10  # of two edits to one line, the second waits for the next round


class Fixer:
    """One run of `check --fix`. All its edits share one id, by which they are undone together."""

    def __init__(self, writer: Writer, *, unsafe: bool) -> None:
        self.id = os.urandom(4).hex()
        self.fixed = 0  # findings
        self.records: list[Record] = []
        self.failures: dict[str, str] = {}  # by path
        self._writer, self._unsafe = writer, unsafe
        self._earlier = read_records(writer.repository)[0]

    def run(self, check: Callable[[], Report]) -> Report:
        """Fix until nothing more can be, and give what is left. A file that is refused does not stop the others."""
        report = check()
        for _ in range(MAX_ROUNDS):
            by_path: dict[str, list[Finding]] = {}
            for finding in report.findings:
                if finding.fix and (self._unsafe or finding.fix.safe) and finding.path not in self.failures:
                    by_path.setdefault(finding.path, []).append(finding)
            done = len(self.records)
            for path, findings in by_path.items():
                try:
                    self._fix(report.files[path], findings)
                except AgentlintError as error:
                    self.failures[path] = str(error)
            if len(self.records) == done:
                break
            report = check()
        return report

    def _fix(self, file: GuidanceFile, findings: list[Finding]) -> None:
        chosen = self._compatible(file, findings)
        hunks = [
            Hunk(rows, new, Reason(finding.rule, finding.message), edit.creates)
            for edit, finding in chosen.items()
            for rows, new in hunks_of(file, edit)
        ]
        if not hunks:
            return
        # What a fix takes out, such as hidden characters, is nothing to share; git has it for the team.
        done = replace(self._writer, file, hunks, self._earlier + self.records, self.id, PRIVATE)
        self.records.append(done[0].record)
        self.fixed += sum(finding.fix in chosen for finding in findings)

    def _compatible(self, file: GuidanceFile, findings: Iterable[Finding]) -> dict[Edit, Finding]:
        """Edits that touch no line twice, and write over no file."""
        chosen: dict[Edit, Finding] = {}
        touched: set[int] = set()
        created: dict[str, str] = {}
        for finding in findings:
            edit = finding.fix
            if edit is None or edit in chosen:
                continue
            rows = changed_rows(file, edit)
            is_free = all(created.get(path, self._writer.read(path)) in (None, text) for path, text in edit.creates)
            if rows and is_free and touched.isdisjoint(rows):
                chosen[edit] = finding
                touched |= rows
                created.update(edit.creates)
        return chosen
