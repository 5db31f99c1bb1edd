"""Verifies a rewrite. It may only delete: it has the original's words in their order, and every fact and condition."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence

from agentlint.base.text import estimate_tokens, one_line
from agentlint.base.words import STOP_WORDS, UNSPACED, folded, terms_in_order
from agentlint.lint.markdown.inline import import_words, link_targets, without_code
from agentlint.lint.markdown.parse import parse
from agentlint.lint.proposals.facts import facts_in, foreign_characters, missing_from, quoted
from agentlint.lint.proposals.subjects import Subject
from agentlint.lint.slim.staying import with_context
from agentlint.plugin.guidance import Passage

REFERENCE = r"(?m)^[ \t]*(?:[-*] )?\{(?:[0-9a-f]{6,8}\.)?(\d{1,4})\}[ \t]*$"
NEGATIONS = r"\b(?:no|not|never|cannot|nor|avoid|dont|\w+n't)\b"
# Deleting one of these changes what the rest means. Most that follow "not" are for languages other than English.
QUALIFIERS = frozenset(
    "not only unless except without instead rather before after until if when least most "
    "nicht nie kein keine nur pas jamais sans nunca não sin sem solo non не нет никогда только "
    "않 없 말 마 금 못 만 不 禁 勿 无 没 别 仅 只 な せ".split()
)
JOINING = frozenset("a an the and is are be do to of in for with it you we use run".split())  # free to add or drop
LEAST_KEPT = 1 / 3  # of a line's words
END = "end of the section"


def expanded(subject: Subject, text: str) -> str:
    """With each `{N}` replaced by that line as it is written."""

    def line_for(match: re.Match[str]) -> str:
        line = int(match[1]) - 1
        if not 0 <= line < len(subject.section.body):
            return match[0]
        gap = "" if subject.section.body[line].kind == "item" else "\n"
        return gap + re.sub("\r\n?", "\n", subject.source_of(line)) + gap

    lines = re.sub(REFERENCE, line_for, text.replace("\r\n", "\n")).strip("\n").rstrip()
    return re.sub(r"(?s)(```.*?```)|\n{3,}", lambda match: match[1] or "\n\n", lines)


def fault_in_rewrite(subject: Subject, text: str, dispensable: Collection[int]) -> str:
    """The first thing wrong with it, or nothing. It may leave out the `dispensable` lines."""
    return next(_faults(subject, text, dispensable), "")


def _faults(subject: Subject, text: str, dispensable: Collection[int]) -> Iterator[str]:
    old = subject.section.body
    source = "\n".join(map(subject.source_of, range(len(old))))
    *new, last = parse(subject.file.path, "instructions", f"\n{text}\n\n# {END}\n").passages
    if not new or last.text != END:
        yield "its `text` is empty, or leaves a code block or comment open"
    if strange := foreign_characters(text, source):
        yield f"it has hidden or new characters: {quoted(strange)}"
    if added := _markup(new) - _markup(old):
        yield f"it adds a heading, link, import or tag: {quoted(sorted(added))}"
    if estimate_tokens(text) >= estimate_tokens(source):
        yield "it is no shorter"
    held = with_context(subject.file, subject.section, (old[line] for line in subject.guarded))
    written = {_letters(passage) for passage in new}
    if lost := [f"{{{at + 1}}}" for at, p in enumerate(old) if p.position in held and _letters(p) not in written]:
        yield f"a guarded line and its context stay word for word: add the lines {quoted(lost, 9)}"
    had, has = ([fact for passage in passages for fact in facts_in(passage)] for passages in (old, new))
    if invented := [fact for fact in has if fact not in had and (" " in fact or missing_from(source, [fact]))]:
        yield f"the section does not have {quoted(invented)}"
    needed = [(at, passage) for at, passage in enumerate(old) if at not in dispensable or _is_kept(passage, new)]
    if lost := missing_from(text, (fact for _, passage in needed for fact in facts_in(passage))):
        yield f"it loses {quoted(lost)}"
    yield from _faults_in_words(subject, new, needed)


def _faults_in_words(subject: Subject, new: list[Passage], needed: list[tuple[int, Passage]]) -> Iterator[str]:
    before, after = _words(subject.section.body), _words(new)
    if added := [word for word in after if word not in before]:
        yield f"it adds the words {quoted(added, 6)}; shorten only by deleting"
    rest = iter(before)
    if misplaced := next((word for word in after if word not in rest), ""):
        yield f"it repeats words or changes their order, at `{misplaced}`; shorten only by deleting"
    if dropped := _conditions(passage for _, passage in needed) - _conditions(new):
        yield f"it drops or changes the condition {quoted(dropped)}"
    if gone := [subject.name_of(at) for at, passage in needed if not _is_kept(passage, new)]:
        yield f"it drops most of {', '.join(gone[:6])}; move the section and `keep` some lines, or archive lines"


def _is_kept(passage: Passage, new: Sequence[Passage]) -> bool:
    words = set(_words([passage])) - STOP_WORDS
    return any(len(words.intersection(_words([one]))) >= LEAST_KEPT * len(words) for one in new)


def _words(passages: Iterable[Passage]) -> list[str]:
    """Stems, with all negations alike. Korean, Japanese and Chinese go by the character."""
    text = re.sub(NEGATIONS, " not ", folded(" ".join(passage.text for passage in passages)))
    words = (word for word in re.findall(rf"[{UNSPACED}]|[^\W_{UNSPACED}]+", text) if word not in JOINING)
    return [
        word if word in QUALIFIERS or not word.isascii() else "".join(terms_in_order(word)) or word for word in words
    ]


def _conditions(passages: Iterable[Passage]) -> Counter[str]:
    """Each qualifier with the word that it governs."""
    words = _words(passages)
    return Counter(" ".join(words[at : at + 2]) for at, word in enumerate(words) if word in QUALIFIERS)


def _markup(passages: Iterable[Passage]) -> set[str]:
    found: set[str] = set()
    for passage in passages:
        if passage.kind in ("heading", "break", "html", "other"):
            found.add(one_line(passage.text) or passage.kind)
        elif passage.kind != "code":
            prose = without_code(passage.text)
            found.update(link_targets(passage.text), re.findall(r"<[^\s<>][^<>]*>?|!\[|~~|&#?\w+;", prose))
            found.update(f"@{readings[0].target}" for readings in import_words(prose))
    return found


def _letters(passage: Passage) -> tuple[bool, str]:
    return passage.kind == "code", one_line(passage.text.replace("**", ""))
