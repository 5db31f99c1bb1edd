"""Reads what a sentence demands of branch names and commit messages, in whatever order it says so."""

import re
from collections.abc import Iterator
from typing import Literal

Convention = Literal["branch-format", "commit-format", "commit-length", "commit-reference", "required-option"]
SIGN_OFF = "--signoff"
OF_BRANCHES = re.compile(r"(?i)\bbranch(?:es)?\b")
OF_NAMING = re.compile(r"(?i)\b(?:nam(?:e[sd]?|ing)|start|begin|prefix|branch (?:format|pattern|convention)|follow)")
BRANCH_NAME = re.compile(r"`(?!origin/|upstream/|refs/|\.)([^`\s/]+)/[^`\s.]*`")
STANDS_FOR_A_PREFIX = re.compile(r"(?i)\W|type|kind|category|name|user|you|author|initials|scope|prefix|area")
EXAMPLES = re.compile(r"(?i)e\.g\.|\b(?:such as|like|examples?|etc|so on|similar)\b|\.\.\.(?!`)")
OF_COMMITS = re.compile(r"(?i)\bcommit(?:s\b| (?:messages?|subjects?|titles?|summar))|\b(?:every|each) commit\b")
OF_A_SUBJECT = re.compile(r"(?i)\b(?:subject|first line|summary|title|header)")
LENGTH = re.compile(r"(?i)(?<![\d–-])(\d{2,3})[ -]?(?:char|col)")
TYPED = re.compile(r"`(?:[<\[{]?type[>\]}]?(?:\[?\([^`)]*\)\]?)?|feat|fix):[^`]*`")
TICKET = re.compile(r"`\W?(?:[A-Z]{2,10}-|(#))(?:\d+|[XN]+|<\w+>)\b")
OF_SIGNING_OFF = re.compile(r"(?i)\bsign(?:ed)?[ -]?off\b|\bsign \w+ commits off|`git commit (?:-s|--signoff)`")


def conventions_in(sentence: str, lead: str) -> Iterator[tuple[Convention, str, str]]:
    """Each with its subject and detail. `lead` is the heading or the words above, which may name the topic."""
    if OF_BRANCHES.search(sentence) and OF_NAMING.search(sentence) and (prefixes := BRANCH_NAME.findall(sentence)):
        is_open = EXAMPLES.search(sentence) or any(map(STANDS_FOR_A_PREFIX.search, prefixes))
        yield "branch-format", "*/" if is_open else " ".join(f"{one}/" for one in dict.fromkeys(prefixes)), ""
    if not (OF_COMMITS.search(sentence) or re.search(r"(?i)\bcommit", lead)) or OF_BRANCHES.search(sentence):
        return
    is_of_all = OF_COMMITS.search(sentence) and not re.search(r"(?i)\bbod(?:y|ies)|\bwrap", sentence)
    if (is_of_all or OF_A_SUBJECT.search(sentence)) and (length := LENGTH.search(sentence)):
        yield "commit-length", length[1], ""
    if OF_SIGNING_OFF.search(sentence):
        yield "required-option", "git commit", SIGN_OFF
    if OF_COMMITS.search(sentence) and not re.search(r"\bPRs?\b|[Pp]ull request", sentence):
        if TYPED.search(sentence):
            yield "commit-format", "conventional commits", ""
        elif ticket := TICKET.search(sentence):
            yield "commit-reference", "#123" if ticket[1] else "ABC-123", ""
