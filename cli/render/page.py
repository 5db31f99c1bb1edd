"""One page that shows each file with its passages marked. It holds no script, and loads nothing."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from agentlint.base.text import count, estimate_tokens
from agentlint.cli.render.output import spelt_out
from agentlint.lint.engine.report import Report
from agentlint.lint.rules.hazards import secret_lines
from agentlint.plugin.guidance import Finding, GuidanceFile

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
MARKS = {"flagged": "has a finding", "likely": "can probably go", "certain": "would be archived"}
WITHHELD = "(not shown: it may hold a secret)"


def page(report: Report, name: str) -> str:
    by_path: dict[str, list[Finding]] = {path: [] for path in report.files}
    for finding in report.findings:
        by_path.setdefault(finding.path, []).append(finding)
    head = _tag(
        "head",
        _tag("meta", charset="utf-8"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": POLICY}),
        _tag("meta", name="viewport", content="width=device-width"),
        _tag("title", f"Guidance in {name}"),
        _tag("style", Path(__file__).with_suffix(".css").read_text("utf-8")),
    )
    archivable = f"{count(report.archivable_passages, 'passage')} ({count(report.archivable_tokens, 'token')})"
    files = sorted(by_path.items(), key=lambda item: (not item[1], item[0].count("/"), item[0]))
    body = _tag(
        "body",
        _tag("h1", f"Guidance in {name}"),
        _tag("p", f"{count(len(report.files), 'file')}, {count(len(report.findings), 'finding')}."),
        _tag("p", f"Archiving would move {archivable}."),
        *_loads(report),
        _tag("h2", "Files"),
        _tag("p", *(_tag("span", meaning, kind=mark) for mark, meaning in MARKS.items()), kind="key"),
        *(_file(path, report.files.get(path), findings) for path, findings in files),
    )
    document = tostring(_tag("html", head, body, lang="en"), "us-ascii", "html")
    return f"<!doctype html>\n{document.decode()}"


def _loads(report: Report) -> Iterator[Element]:
    if not report.loads:
        return
    titles = (_tag("th", title, kind="number") for title in ("Now", "After archiving", "Saved"))
    rows = [_tag("tr", _tag("th", "Agent"), *titles, _tag("th", "From"))]
    for agent, before, after, paths in report.loads:
        figures = (f"{before:,}", f"{after:,}", f"{(before - after) / max(before, 1):.0%}")
        cells = (_tag("td", figure, kind="number") for figure in figures)
        rows.append(_tag("tr", _tag("td", agent), *cells, _tag("td", ", ".join(paths) or "skills")))
    yield _tag("h2", "Tokens loaded on every request (estimated)")
    yield _tag("table", *rows)


def _file(path: str, file: GuidanceFile | None, findings: list[Finding]) -> Element:
    lines = file.lines if file else []
    # Whether or not the rule is on, or its finding is accepted: a page gets passed around.
    hidden = secret_lines(file) if file else {}
    marks: dict[int, str] = {}
    notes: dict[int, list[Element]] = {}
    for finding in sorted(findings, key=lambda finding: list(MARKS).index(finding.removal or "flagged")):
        marks |= dict.fromkeys(range(finding.line, finding.end_line + 1), finding.removal or "flagged")
        said = _tag("span", f" {finding.message} {finding.advice}")
        note = _tag("p", _tag("b", f"{finding.severity}[{finding.rule}]"), said, kind=f"note {finding.severity}")
        notes.setdefault(min(finding.end_line, len(lines)), []).append(note)
    size = f"{count(estimate_tokens(file.text), 'token')}, " if file else ""
    title = _tag("summary", _tag("b", path), _tag("span", size + count(len(findings), "finding")))
    box = _tag("details", title, *notes.get(0, ()), **({"open": ""} if findings else {}))
    for number, line in enumerate(lines, 1):
        text = WITHHELD if number in hidden else line.rstrip("\r\n")
        box.append(_tag("div", _tag("i", str(number)), _tag("span", text), kind=f"rows {marks.get(number, '')}"))
        box.extend(notes.get(number, ()))
    return box


def _tag(tag: str, /, *content: Element | str, kind: str = "", **attributes: str) -> Element:
    element = Element(tag, attributes | ({"class": kind} if kind else {}))
    element.text = spelt_out("".join(part for part in content if isinstance(part, str)))
    element.extend([part for part in content if not isinstance(part, str)])
    return element
