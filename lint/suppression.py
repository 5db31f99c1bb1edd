"""Comments with which users silence rules or keep passages, such as `<!-- agentlint: ignore shouting -->`."""

import re
from bisect import bisect_left
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from agentlint.lint.builtin import RULES
from agentlint.lint.inline import without_code
from agentlint.lint.outline import outline_of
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
    def __init__(self, file: GuidanceFile) -> None:
        self.directives = list(_directives(file)) if "agentlint" in file.text.lower() else []
        self._scopes: dict[int, set[frozenset[str] | None]] = {}  # by line: the rules, or None for archiving
        for lines, scope in {(one.lines, None if one.keeps else one.rules) for one in self.directives}:
            for line in lines:
                self._scopes.setdefault(line, set()).add(scope)

    def covers(self, line: int, rule: str, *, archives: bool) -> bool:
        return any(archives if rules is None else not rules or rule in rules for rules in self._scopes.get(line, ()))

    def keeps(self, line: int) -> bool:
        return None in self._scopes.get(line, ())


@lru_cache(maxsize=8)
def suppressions_in(file: GuidanceFile) -> Suppressions:
    return Suppressions(file)


def _directives(file: GuidanceFile) -> Iterator[Directive]:
    end = len(file.lines) + 1
    speaking = [passage for passage in file.passages if not passage.is_comment]
    opened: list[Directive] = []
    for passage in file.passages:
        if passage.kind == "code" or "<!--" not in passage.text:
            continue
        for match in re.finditer(COMMENT, without_code(passage.text)):
            verb = SYNONYMS.get(match[1].lower(), match[1].lower())
            words = re.findall(r"\w[\w-]*", match[2].lower())
            rules = frozenset(word for word in words if word in RULES or "-" in word)  # the rest is a remark
            line = passage.line + passage.text.count("\n", 0, match.start())
            directive = Directive(line, verb, rules, range(0))
            if verb == "off":
                opened.append(directive)
            elif verb == "on":
                yield from (
                    off._replace(lines=range(off.line, line)) for off in opened if not rules or off.rules <= rules
                )
                opened = [off for off in opened if rules and not off.rules <= rules]
            elif verb == "ignore-file":
                yield directive._replace(lines=range(1, end))
            elif verb != "learned":
                yield directive._replace(lines=_lines_meant(file, passage, speaking))
    yield from (off._replace(lines=range(off.line, end)) for off in opened)


def _lines_meant(file: GuidanceFile, holder: Passage, speaking: list[Passage]) -> range:
    """The passage that holds the comment or follows it, with all that this passage governs."""
    index = bisect_left(speaking, holder)
    target = speaking[index] if index < len(speaking) else holder
    return range(target.line, file.passages[outline_of(file).governed(target).stop - 1].end_line + 1)
