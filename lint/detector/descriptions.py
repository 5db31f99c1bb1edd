"""Accounts for every word of a tree, a stack or a list of files. One word that is left over may be a remark."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise

from agentlint.lint.detector.known_words import (
    CONNECTIVES,
    DESCRIBING_VERBS,
    DRIVERS,
    PARTS,
    PRODUCTS,
    ROLES,
    TECHNOLOGIES,
    TITLES,
    TOPICS,
)
from agentlint.lint.detector.signals import JUDGEMENTS, TREE_MARKS, is_under_stack_title, signals_of
from agentlint.lint.markdown.outline import outline_of
from agentlint.lint.prose.words import word_set, words_of
from agentlint.lint.repo.manifests import dependencies
from agentlint.lint.repo.repository import Repository
from agentlint.plugin.guidance import GuidanceFile, Passage

PLAIN = PARTS | TOPICS | CONNECTIVES | DESCRIBING_VERBS
TOKEN = r"(?a:[\w@./][\w@./+#-]*+)|[^\W\x00-\x7f]++|\S"
PUNCTUATION = frozenset("*`:,-–—()&+|#^~>：，、。（）📁📄")
VERSION = r"v?\d[\d.]*x?\+?"
ANCHOR_LINK = r"\[([^\]\n]{1,80})\]\(#[^)\s]{1,120}\)"
VERSION_FILES = (
    "package.json", ".nvmrc", ".node-version", "pyproject.toml", ".python-version", "go.mod", "Cargo.toml", "Gemfile",
    ".ruby-version", "composer.json", "pom.xml", "pubspec.yaml", "mix.exs", ".tool-versions",
)  # fmt: skip
# Even where a file is named so, saying it of a folder is a remark.
VERDICTS = JUDGEMENTS | word_set("slow live real production prod mock fake stub private secret old experimental flaky")
# Remarks that can be made in plain words.
REMARKS = (
    r"(?i)shared (?:with|via)",
    r"(?i)\border(?::| of\b)",
    r"~~|(?<!~)>",  # an entry struck out, or a flow
    r"\w\. +\w",  # a second sentence
    r"\bfor\b.*\bfor\b",  # a division of labour
    r"(?i)\b(?:for|with|via|using) the (?!app|project|library|ui|frontend|backend)",  # whom it serves, or what it needs
    r"(?i)/\W*for\b|\bfor (?:example|history)",  # "`server/` - for development"
    r"(?i)^(?!.*\b(?:dist|out|target|build/)).*\b(?:in|out)puts?\W*$",  # what a tool reads or writes
)
CLAUSE_WORDS = frozenset("is are that which when where from by on at as if or not no all only into over".split())
ASIDE = r"\(([^(),]*)\)"  # one with commas lists what is inside
LONGEST_ENTRY = 300  # characters


def is_shown_by_repository(file: GuidanceFile, passage: Passage, repository: Repository) -> bool:
    """Whether it only names paths and packages that the repository has, and says what kind of thing each is."""
    if passage.kind == "item" and (link := re.fullmatch(ANCHOR_LINK, passage.text)):
        return _title_words(link[1]) in _titles_in(file)  # a table of contents
    is_stack = is_under_stack_title(file, passage)
    if passage.kind == "code":
        has_caption = len(passage.marker.split()) > 1
        return not has_caption and signals_of(passage, repository).is_tree and _is_plain_tree(passage.text, repository)
    if passage.kind == "table":
        header, _, *rows = passage.text.split("\n")
        is_plain = (PARTS | TITLES).issuperset(words_of(header))
        return is_plain and all(_Entry(row, repository, is_stack).is_plain() for row in rows)
    is_label = bool(outline_of(file).governed(passage))
    return _Entry(passage.text, repository, is_stack).is_plain(needs_subject=not is_label)


def has_a_clause(passage: Passage) -> bool:
    """Whether it plainly says more than names. Telling so needs no manifest, which is slow to read."""
    is_a_link = passage.text.startswith("[")
    return not is_a_link and not CLAUSE_WORDS.isdisjoint(passage.text.lower().split())


@lru_cache(maxsize=8)
def _titles_in(file: GuidanceFile) -> set[tuple[str, ...]]:
    return {_title_words(passage.text) for passage in file.passages if passage.kind == "heading"}


def _title_words(title: str) -> tuple[str, ...]:
    return tuple(word for word in words_of(title) if not word.isdigit())


def is_in_repository(path: str, repository: Repository) -> bool:
    """Whether it is a path, or the end of one."""
    if "/" not in path:
        return repository.has_name(path)
    return repository.has_file(path) or repository.has_folder(path) or repository.has_path_ending(path)


def _is_plain_tree(text: str, repository: Repository) -> bool:
    lines = [line.lstrip(TREE_MARKS + "📁📄\xa0").rstrip() for line in text.split("\n")]
    if re.fullmatch(r"[\w.-]*/?", lines[0]) and VERDICTS.isdisjoint(words_of(lines[0])):
        del lines[0]  # the checkout's own name
    named = (line.rstrip(".…") for line in lines)
    entries = (re.sub(r"\s(?:←|<-+|→|->|//)\s", " # ", line, count=1) for line in named if line)
    return all(_Entry(entry, repository, is_stack=False).is_plain() for entry in entries)


class _Entry:
    """One line of a description. Its *subjects* are the paths, packages and languages that it names."""

    def __init__(self, text: str, repository: Repository, is_stack: bool) -> None:
        self.text, self.repository, self.is_stack = text, repository, is_stack
        self.paths: list[str] = []
        self.packages: list[str] = []

    def is_plain(self, *, needs_subject: bool = True) -> bool:
        has_footnote_mark = self.text.count("*") % 2
        if len(self.text) > LONGEST_ENTRY or has_footnote_mark or any(re.search(one, self.text) for one in REMARKS):
            return False
        rest = list(self._besides_subjects())
        if needs_subject and not (self.paths or (self.packages and self.is_stack)):
            return False
        spelt_out = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", " ".join(self.paths))
        own = {*words_of(spelt_out), *words_of(" ".join(self.paths + self.packages))}
        own |= {"private"} if "internal" in own else set()
        plain = ROLES | CONNECTIVES if self.packages and not self.paths else PLAIN
        if self.paths and (aside := re.search(ASIDE, self.text)) and not own.issuperset(words_of(aside[1])):
            return False
        for token, following in pairwise([*rest, ""]):
            if self.paths and token.lower() in PRODUCTS and following:
                continue  # "S3 client" says which client, but a last "(Docker)" says what is needed
            words = words_of(token)
            if not (words or token in PUNCTUATION or not token.strip("./")) or re.fullmatch(VERSION, token):
                return False
            if not all(word in plain or word in own or self._names_contents(word) for word in words):
                return False
        return True

    def _besides_subjects(self) -> Iterator[str]:
        tokens = [token.rstrip(".") or token for token in re.findall(TOKEN, self.text)]
        versioned, is_first, at = "", True, 0
        while at < len(tokens):
            token, following = tokens[at], "".join(tokens[at + 1 : at + 2])
            at += 1
            if token in PUNCTUATION:
                continue
            if versioned and re.fullmatch(VERSION, token) and self._has_version(versioned, token):
                versioned = ""
            elif self._is_path(token, is_first=is_first):
                self.paths.append(token)
                versioned = ""
            elif following[:1].isalpha() and self._is_package(f"{token} {following}"):
                self.packages.append(versioned := f"{token} {following}")
                at += 1
            elif self._is_package(token):
                self.packages.append(versioned := token)
            else:
                versioned = ""
                yield token
            is_first = False

    def _is_path(self, token: str, *, is_first: bool) -> bool:
        """A bare word counts only where it opens the entry, since many words are also the name of some folder."""
        path = token.removeprefix("./").strip("/")
        return bool(path) and (is_first or "/" in token or "." in token) and is_in_repository(path, self.repository)

    def _is_package(self, name: str) -> bool:
        """ "Next.js" is `next`, "Tailwind CSS" `tailwindcss`, and "Prisma" `@prisma/client`."""
        name = name.lower()
        if name in TECHNOLOGIES:
            return bool(self.repository.files_ending(TECHNOLOGIES[name]))
        spellings = (name.replace(" ", ""), name.replace(" ", "-"), "@" + name.replace(" ", "/"))
        variants = (name.removesuffix(".js"), f"{name}css", f"@{name}/core", f"@{name}/client", f"@{name}/test")
        declared = dependencies(self.repository)
        if "/" in name.strip("/") and not name.startswith("@") and name not in declared:  # "serde/serde_json"
            return all(map(self._is_package, name.split("/")))
        return not declared.isdisjoint((*spellings, *variants, *DRIVERS.get(name, ())))

    def _has_version(self, package: str, version: str) -> bool:
        """A manifest gives each package's version, but a language's may be written nowhere else."""
        name = package.lower()
        if name not in TECHNOLOGIES or name in dependencies(self.repository):
            return True
        number = rf"(?<![\d.]){re.escape(version.strip('v+x.'))}(?!\d)"
        stated = filter(self.repository.has_file, VERSION_FILES)
        return any(re.search(number, self.repository.text_of(path)) for path in stated)

    def _names_contents(self, word: str) -> bool:
        """Whether something in the entry's folder is called so."""
        if len(word) < 4 or not word.isalpha() or word in VERDICTS or word.endswith(("ed", "ly")) or not self.paths:
            return False
        folder = self.paths[0].strip("./").rpartition("/")[2]
        starts = (f"/{word}", f"_{word}", f"-{word}", word.title())
        return any(self.repository.has_text_under((folder, start)) for start in starts)
