"""Comments with which users silence rules or keep passages, such as `<!-- agentlint: ignore shouting -->`."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.markdown.inline import without_code
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.rule_table import RULES
from agentlint.plugin.guidance import GuidanceFile, Passage

COMMENT = r"(?is)<!--\s*+agentlint[\s:-]++([a-z-]++)((?:(?!-->|<!--).)*+)-->"
VERBS = ("ignore", "ignore-file", "keep", "off", "on")
SYNONYMS = {
    "disable-next-line": "ignore",
    "ignore-next-line": "ignore",
    "disable-line": "ignore",
    "disable-file": "ignore-file",
    "disable": "off",
    "enable": "on",
}


class Directive(NamedTuple):
    line: int
    verb: str
    rules: frozenset[str]  # empty for every rule
    lines: range

    @property
    def keeps(self) -> bool:
        """A misspelt directive keeps too: that is the reading under which nothing is lost."""
        return self.verb == "keep" or self.verb not in VERBS


class Suppressions:
    """The directives of one file, indexed by rule and line."""

    def __init__(self, file: GuidanceFile) -> None:
        self.directives = list(_directives(file)) if "<!--" in file.text and "agentlint" in file.text.lower() else []
        self._stretches: dict[str | None, list[range]] = {}  # by rule: "" for every rule, and None for archiving
        for one in sorted(self.directives, key=lambda one: one.lines.start):
            for scope in (None,) if one.keeps else one.rules or ("",):
                found = self._stretches.setdefault(scope, [])
                if not found or one.lines.stop > found[-1].stop:
                    found.append(one.lines)

    def covers(self, line: int, rule: str, *, archives: bool) -> bool:
        return self._holds(line, rule) or self._holds(line, "") or (archives and self.keeps(line))

    def keeps(self, line: int) -> bool:
        return self._holds(line, None)

    def _holds(self, line: int, scope: str | None) -> bool:
        stretches = self._stretches.get(scope, ())
        index = bisect_right(stretches, line, key=lambda lines: lines.start)
        return index > 0 and line in stretches[index - 1]


@lru_cache(maxsize=8)
def suppressions_in(file: GuidanceFile) -> Suppressions:
    return Suppressions(file)


def _directives(file: GuidanceFile) -> Iterator[Directive]:
    end = len(file.lines) + 1
    speaking = [passage for passage in file.passages if not passage.is_comment]
    opened: dict[str, Directive] = {}  # by rule, or "" for every rule
    for passage in file.passages:
        if passage.kind == "code" or "<!--" not in passage.text:
            continue
        line, counted = passage.line, 0
        for match in re.finditer(COMMENT, without_code(passage.text)):
            verb = SYNONYMS.get(match[1].lower(), match[1].lower())
            words = re.findall(r"\w[\w-]*", match[2].lower())
            rules = frozenset(word for word in words if word in RULES or "-" in word)  # the rest is a remark
            line, counted = line + passage.text.count("\n", counted, match.start()), match.start()
            directive = Directive(line, verb, rules, range(0))
            if verb == "off":
                for name in rules or ("",):
                    opened.setdefault(name, directive._replace(rules=rules & {name}))
            elif verb == "on":
                closed = [opened.pop(name) for name in (("", *rules) if rules else list(opened)) if name in opened]
                yield from (off._replace(lines=range(off.line, line)) for off in closed)
            elif verb == "ignore-file":
                yield directive._replace(lines=range(1, end))
            elif verb != "learned":
                yield directive._replace(lines=_lines_meant(file, passage, speaking))
    yield from (off._replace(lines=range(off.line, end)) for off in opened.values())


def _lines_meant(file: GuidanceFile, holder: Passage, speaking: list[Passage]) -> range:
    """The passage that holds the comment or follows it, with all that this passage governs."""
    index = bisect_left(speaking, holder)
    target = speaking[index] if index < len(speaking) else holder
    return range(target.line, file.passages[outline_of(file).governed(target).stop - 1].end_line + 1)
