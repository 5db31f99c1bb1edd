"""The result of checking a set of files."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from agentlint.lint.check import Linter
from agentlint.lint.loading import loads
from agentlint.lint.tokens import estimate_tokens
from agentlint.plugin.guidance import Finding, GuidanceFile


class AgentLoad(NamedTuple):
    agent: str
    tokens: int
    tokens_after_archive: int
    files: list[str]


class Report(NamedTuple):
    files: dict[str, GuidanceFile]
    findings: list[Finding]
    loads: list[AgentLoad]
    archivable_passages: int
    archivable_tokens: int
    baselined: int = 0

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


def check_files(linter: Linter, files: Iterable[GuidanceFile]) -> Report:
    checked, findings, archived = {}, [], {}
    passages = tokens = 0
    for file in files:
        plan = linter.plan(file)
        checked[file.path], archived[file.path] = file, plan.cut.after
        findings += linter.findings(file, plan)
        if plan.certain:
            passages += len(plan.certain)
            tokens += estimate_tokens(file.text) - estimate_tokens(plan.cut.after.text)
    per_agent = [
        AgentLoad(load.agent.name, load.tokens(), load.tokens(archived), [file.path for file in load.files])
        for load in loads(linter.guidance)
    ]
    return Report(checked, findings, per_agent, passages, tokens)
