"""One page of a check: the next step, a ranking by cost, the faults, and each file with its passages marked.

It holds no script, and loads nothing.
"""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from agentlint.base.text import count, estimate_tokens
from agentlint.cli.render.costs import next_steps, saving, section_name, source_name, unloading
from agentlint.cli.render.elements import markdown, tag, with_code
from agentlint.cli.render.findings import gravest_first, grouped, tally
from agentlint.lint.engine.costs import AgentLoad, Section, Source, heaviest
from agentlint.lint.engine.report import Report
from agentlint.lint.rules.hazards import secret_lines
from agentlint.plugin.guidance import Finding, GuidanceFile

POLICY = "default-src 'none'; style-src 'unsafe-inline'"
MARKS = {"flagged": "has a finding", "likely": "can probably go", "certain": "would be archived"}
WITHHELD = "(not shown: it may hold a secret)"
SHOWN = 8  # rows of a list; the rest are folded
SECTIONS_SHOWN = 4
FILES_RENDERED = 60  # the others have only their findings


def page(report: Report, name: str) -> str:
    return document(f"Guidance in {name}", *_Page(report).parts())


def document(title: str, *parts: Element) -> str:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        Element("meta", {"http-equiv": "Content-Security-Policy", "content": POLICY}),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", title),
        tag("style", Path(__file__).with_suffix(".css").read_text("utf-8")),
    )
    body = tag("body", tag("h1", title), *parts)
    return f"<!doctype html>\n{tostring(tag('html', head, body, lang='en'), 'us-ascii', 'html').decode()}"


class _Page:
    def __init__(self, report: Report) -> None:
        self.report = report
        self.findings = {group[0].path: group for group in grouped(report.findings, lambda one: one.path)}
        self.faults = [
            one for one in gravest_first(report.findings) if one.severity != "suggestion" and not one.removal
        ]
        self.loaded = {path for load in report.loads for path in load.files}
        paths = sorted((report.files.keys() & self.loaded) | self.findings.keys(), key=self._rank)
        self.ids = {path: f"f{number}" for number, path in enumerate(paths)}
        self.rendered = report.files.keys() & paths[:FILES_RENDERED]

    def parts(self) -> Iterator[Element]:
        report = self.report
        yield tag("p", f"Checked {count(len(report.files), 'file')}: {tally(report.findings)}.", kind="dim")
        yield self._next_step()
        if report.loads:
            main = heaviest(report.loads)
            yield tag("h2", "Tokens loaded on every request (estimated)")
            yield tag("p", *_load_title(main))
            yield from self._ranking(main)
            for load in (load for load in report.loads if load is not main):
                yield tag("details", tag("summary", *_load_title(load)), *self._ranking(load), kind="plain")
        if self.faults:
            yield tag("h2", "To correct", id="faults")
            yield from folded(
                [_note(one, self._link(one.path, one.line, f"{one.path}:{one.line}")) for one in self.faults]
            )
        if self.ids:
            yield tag("h2", "Files")
            yield tag("p", *(tag("span", meaning, kind=mark) for mark, meaning in MARKS.items()), kind="key")
            yield from folded([self._file(path) for path in self.ids], 2 * SHOWN)
        if rest := len(report.files.keys() - self.ids.keys()):
            yield tag("p", f"No findings in {count(rest, 'file')} of guidance that loads on demand.", kind="dim")

    def _rank(self, path: str) -> tuple[bool, bool, int, str]:
        fails = any(finding.severity != "suggestion" for finding in self.findings.get(path, ()))
        file = self.report.files.get(path)
        return path not in self.loaded, not fails, -len(file.text) if file else 0, path

    def _next_step(self) -> Element:
        steps = [tag("li", *with_code(step)) for step in next_steps(self.report)]
        if self.faults:
            link = tag("a", f"Correct {tally(self.faults)}", href="#faults")
            steps.insert(0, tag("li", link, "."))
        what = tag("ol", *steps) if steps else tag("p", "Nothing needs doing.")
        return tag("section", tag("h2", "Next step"), what, kind="next")

    def _ranking(self, load: AgentLoad) -> list[Element]:
        return folded([self._source(load, source) for source in load.sources()])

    def _source(self, load: AgentLoad, source: Source) -> Element:
        path = source.file.path if source.file else ""
        sections = sorted(load.sections(source), key=lambda section: -section.tokens)
        rows = [_bar(load, source, one, self._link(path, one.line, section_name(one))) for one in sections]
        parts = tag("div", *folded(rows, SECTIONS_SHOWN) if len(rows) > 1 else (), kind="sections")
        return tag("div", _bar(load, source, None, self._link(path, 0, source_name(source))), parts, kind="source")

    def _link(self, path: str, line: int, text: str) -> Element:
        if path not in self.ids:
            return tag("span", text)
        return tag("a", text, href=f"#{self.ids[path]}-{line if path in self.rendered else 0}")

    def _file(self, path: str) -> Element:
        file, findings, name = self.report.files.get(path), self.findings.get(path, []), self.ids[path]
        size = f"{count(estimate_tokens(file.text), 'token')}; " if file else ""
        title = tag("summary", tag("b", path), " ", tag("span", size + tally(findings), kind="dim"))
        if file and path in self.rendered:
            content = _MarkedFile(file, findings, name, self._linked_lines(path)).elements()
        else:
            content = [_note(one, tag("span", f"Line {one.line}")) for one in findings]
        return tag("details", title, tag("div", *content, id=f"{name}-0", kind="text"), kind="file")

    def _linked_lines(self, path: str) -> set[int]:
        headings = (passage.line for passage in self.report.files[path].passages if passage.kind == "heading")
        return {1, *headings, *(finding.line for finding in self.findings.get(path, ()))}


class _MarkedFile:
    """A file's Markdown, with each finding after the block in which it ends."""

    def __init__(self, file: GuidanceFile, findings: list[Finding], name: str, linked: set[int]) -> None:
        self.file, self.name = file, name
        self.notes = sorted(findings, key=lambda finding: finding.end_line)[::-1]  # both are taken from the end
        self.anchors = sorted(linked, reverse=True)
        self.marks: dict[int, str] = {}
        for finding in sorted(findings, key=lambda finding: list(MARKS).index(finding.removal or "flagged")):
            self.marks |= dict.fromkeys(range(finding.line - 1, finding.end_line), finding.removal or "flagged")

    def elements(self) -> list[Element]:
        # Whether or not the rule is on, or its finding is accepted: a page gets passed around.
        hidden, start = secret_lines(self.file), self.file.body_start
        lines = [WITHHELD if n in hidden else line.rstrip("\r\n") for n, line in enumerate(self.file.lines, 1)]
        fields = self._marked(tag("pre", "\n".join(lines[:start])), range(start)) if start else []
        body = markdown("\n" * start + "\n".join(lines[start:]), self._marked)
        return [*fields, *body, *map(_note, reversed(self.notes))]

    def _marked(self, block: Element, rows: range) -> list[Element]:
        mark = next((self.marks[row] for row in rows if row in self.marks), "")
        anchors, notes = [], []
        while self.anchors and self.anchors[-1] <= rows.stop:
            anchors.append(tag("span", id=f"{self.name}-{self.anchors.pop()}"))
        while self.notes and self.notes[-1].end_line <= rows.stop:
            finding = self.notes.pop()
            notes.append(_note(finding, tag("span", f"Line {finding.line}")))
        return [tag("div", *anchors, block, kind=f"block {mark}".strip()), *notes]


def _load_title(load: AgentLoad) -> tuple[Element | str, ...]:
    return tag("b", f"{load.agent}: {load.tokens:,}"), tag("span", saving(load), kind="saved")


def _bar(load: AgentLoad, source: Source, section: Section | None, name: Element) -> Element:
    tokens = (section or source).tokens
    share = f"{tokens / load.tokens:.0%}"
    label = tag("span", name, " ", tag("small", unloading(load, source, section), kind="saved"))
    figures = tag("span", f"{tokens:,}"), tag("span", share, kind="dim")
    return tag("div", label, *figures, kind="bar", style=f"--share:{share}")


def _note(finding: Finding, place: Element | str = "") -> Element:
    advice = "" if finding.removal else f" {finding.advice}"  # the next step has that once
    label = tag("b", f"{finding.severity}[{finding.rule}]")
    return tag("p", place, " ", label, " ", *with_code(finding.message + advice), kind=f"note {finding.severity}")


def folded(rows: list[Element], shown: int = SHOWN) -> list[Element]:
    if len(rows) <= shown + 1:
        return rows
    return [
        *rows[:shown],
        tag("details", tag("summary", f"{len(rows) - shown:,} more"), *rows[shown:], kind="plain dim-title"),
    ]
