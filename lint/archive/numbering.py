"""Numbered items, headings and labels, which must still count up when one of them leaves or returns."""

import re
from typing import NamedTuple

from agentlint.plugin.guidance import GuidanceFile, Passage

NUMBER = r"[ \t#*]{0,40}+((?:[A-Za-z]{1,12} )?(?:\d{1,3}\.){0,5})(\d{1,9})(?!\.?\d)(?=[.):\s*]|단계|$)"
ORDINAL = "second|third|fourth|fifth"
REFERENCE = (
    r"(?i)\b(?:step|rule|item|section|point|principle)s? #?\d|§ ?\d|\]\(#(?:step-)?\d|see #\d"
    rf"|\b(?:{ORDINAL}) (?:step|rule|item|point)|\d ?(?:단계|번 )|(?:手順|ステップ|步骤) ?\d"
)


class Series(NamedTuple):
    """The members of one numbered list, or of one run of numbered headings or labels."""

    members: list[Passage]
    numbers: list[int]
    prefix: str

    @property
    def counts_steps(self) -> bool:
        return self.prefix.lower() in ("step ", "phase ", "stage ")


def counts_up(numbers: list[int]) -> bool:
    return numbers == list(range(numbers[0], numbers[0] + len(numbers)))


def series_in(file: GuidanceFile) -> list[Series]:
    found: dict[object, Series] = {}
    for passage in file.passages:
        is_item = passage.list_line is not None
        if not (passage.marker if is_item else passage.kind == "heading" or passage.text.startswith("**")):
            continue
        if match := re.match(NUMBER, file.lines[passage.line - 1]):
            key = passage.list_line if is_item else (passage.kind, passage.heading, passage.level, match[1])
            series = found.setdefault(key, Series([], [], match[1]))
            series.members.append(passage)
            series.numbers.append(int(match[2]))
    return list(found.values())


def cites_numbers(file: GuidanceFile) -> bool:
    """Whether its text says "step 3", "§2" or the like."""
    prose = (passage.text.lstrip("*") for passage in file.passages if passage.kind != "heading")
    suspects = (text for text in prose if re.search(r"\d", text) or re.search(ORDINAL, text.lower()))
    return any(match.start() for text in suspects for match in re.finditer(REFERENCE, text))


def renumberable(file: GuidanceFile, all_series: list[Series]) -> list[Series]:
    """The series whose numbers are only an order: nothing cites them, continues them or builds on them."""
    if not all_series or cites_numbers(file):
        return []
    starts = {series.numbers[0] for series in all_series}
    has_sub_numbers = any(series.prefix.endswith(".") for series in all_series)
    return [
        series
        for series in all_series
        if counts_up(series.numbers)
        and series.numbers[0] <= 1
        and series.numbers[-1] + 1 not in starts - {1}
        and series.prefix.lower() in ("", "step ")
        and not (has_sub_numbers and series.members[0].list_line is None)
    ]


def renumber(lines: list[str], members: list[Passage], start: int) -> None:
    for number, member in enumerate(members, start):
        line = lines[member.line - 1]
        match = re.match(NUMBER, line)
        assert match is not None
        width = len(match[2]) if match[2].startswith("0") else 1
        lines[member.line - 1] = f"{line[: match.start(2)]}{number:0{width}}{line[match.end(2) :]}"


def without_number(line: str) -> str:
    match = re.match(NUMBER, line)
    return line[: match.start(2)] + line[match.end(2) :] if match else line
