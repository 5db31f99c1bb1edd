"""Words a mined task fairly: it does not say how the change was made, and it holds back nothing that tests demand."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import takewhile
from typing import NamedTuple

from agentlint.base.text import one_line
from agentlint.factory.mining.history import Tree, is_source, is_test
from agentlint.factory.mining.leaks import TELLING_LENGTH, added_lines, lines_of
from agentlint.lint.prose.sentences import IMPERATIVES

MOST_NAMED = 10
MOST_HIDDEN = 3  # failing tests that one example can stand for
MOST_MARKS = 40
_TRAILER = re.compile(r"^(?:[\w-]+-(?:by|id|on):|cc:|git-svn-id:|\(cherry picked from).*\n?", re.I | re.M)
_POINTER = re.compile(
    r"https?://\S{1,300}/(?:commits?|pull|merge_requests|compare)/\S+|\b[0-9a-f]{40}\b"
    r"|(?i: ?\((?:(?:fix|clos|resolv)e?[sd]? )?(?:#|issue ?#?)\d+\))"
)
_PATCH = re.compile(r"^(?:```|~~~)(?:diff|patch|suggestion)\n.*?^(?:```|~~~)|^diff --git .*", re.M | re.S)
_DEFINED = re.compile(r"^[ \t]*(?:export |pub |async )*(?:def|class|func|fn|function|type|struct) +(\w+)", re.M)
_COMMENT = re.compile(r"#|//|/?\*")
_NAME = re.compile(r"[A-Za-z_]\w{2,}")
_CODE_NAME = re.compile(r"\w*(?:_\w|[a-z][A-Z])\w*|[A-Z]{4,}")  # no word of prose looks like this
_STRING = re.compile(r"""(["'`])([^"'`\n]{4,300})\1""")
_SPAN = re.compile(r"`+([^`\n]{3,200})`+")
_EXAMPLE = re.compile(r"`|^(?: {4}|\t)\S|\w\([^)\n]*\)|(?<!\w)['\"][^'\"\n]{4,}['\"]", re.M)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\.\.)(?<!e\.g\.)(?<!i\.e\.)(?<! \.)\s+(?=[A-Za-z`_])|\n(?=[ \t]*[-*] )")
# By git's custom, a message's body says what is wrong in the past or present, and what was done as an order.
_ACCOUNT = re.compile(
    r"(?i)^\W*(?:(?:the |this |my )?(?:fix|solution|patch|change|commit|PR)(?::| is\b| was\b| \w+s\b)|instead\b"
    r"|(?:now|we|I)(?: now)? \w+|to fix\b|fix(?:ed|es)? (?:\w+ )?by\b)|\bby (?:\w+ly )?\w+ing\b|\bnow\b"
)
_ORDER = re.compile(r"\W*(?:Also |Then )?([A-Za-z][a-z]+) (?:(?:the|an?|it|on|only|all|each|[\w-]+ly)\b|`)")
_NO_VERB = re.compile(
    r"(?i)(?:\w+(?:ing|ly|ed|[^s]s)|if|when|in|on|at|for|with|without|from|but|and|so|after|before|since|because|while"
    r"|even|this|that|it|given|unlike|like|under|all|both|here|there|of|to|by|until|where|once|(?:al)?though|due|prior)$"
)


class Wording(NamedTuple):
    text: str
    unstated: str  # why the tests have to be shown, if they do


class Change:
    """What a commit did to the source and the tests."""

    def __init__(self, before: Tree, after: Tree) -> None:
        self._before, self._after = before, after
        changed = [name for name in sorted({*before, *after}) if before.get(name) != after.get(name)]
        self._sources, self.tests = [*filter(is_source, changed)], [*filter(is_test, changed)]

    def wording(self, message: str, failing: Collection[str]) -> Wording:
        """`failing` are the ids of the tests that the change makes pass."""
        subject, _, body = self._cleaned(message).partition("\n")
        subject, body = "" if self._tells_how(subject) else subject, "\n\n".join(self._symptoms(body))[:20_000]
        names = self._new_names()
        functions = sorted({test.partition("[")[0] for test in failing})
        unstated = self._unstated(subject, body, names, functions)
        # Beside the tests, the body could only add how it was done.
        parts = ["Make this change in the repository:", subject, *([] if unstated else [body])] if subject else []
        if unstated:
            where = "".join(f"\n- {name}" for name in (functions or self.tests)[:MOST_NAMED])
            parts.append(
                "These tests are in the repository already, and fail. Read them, and change the code, not the tests, "
                f"so that they pass for the right reason:{where}"
            )
        else:
            parts += [f"Tests will use these new names: {', '.join(names[:MOST_NAMED])}."] if names else []
            checked, listed = "Your work is checked by new or changed tests, which you cannot see.", functions
            parts.append("\n- ".join([f"{checked} Among them:", *listed]) if listed else checked)
        return Wording("\n\n".join(parts), unstated)

    def is_dictated_by(self, message: str) -> bool:
        """Whether it is a line or two, whose only new words are in the subject: there is nothing to find out."""
        new = _words(self._code) - _words(map(self._text_before, self._sources))
        return 0 < len(self._code) <= 2 and bool(new) and new <= _words([message.partition("\n")[0]])

    def marks(self, told: str) -> list[str]:
        """Text that only someone who has seen the answer would write: its new names, and its longer lines."""
        known = self._old_names | _names([told, *self._new_test_lines])
        names = sorted(name for name in _names(self._code) - known if _CODE_NAME.fullmatch(name) and len(name) > 7)
        lines = (line for line in self._code if len(line) >= TELLING_LENGTH and re.search(r"[=(]", line))
        old = {line for name in self._before if is_source(name) for line in lines_of(self._before[name].content)}
        return [*names, *(line for line in lines if line not in old)][:MOST_MARKS]

    def _cleaned(self, message: str) -> str:
        text = _POINTER.sub("", _TRAILER.sub("", _PATCH.sub("", message.replace("\r\n", "\n"))))
        lines = set().union(*added_lines(self._before, self._after).values())
        for line in sorted(lines, key=lambda line: (-len(line), line)):
            if re.search(r"[=(\[{]", line):  # code, and not a sentence that the author used twice
                text = re.sub(r"\s+".join(map(re.escape, line.split())), "[...]", text)
        return text.strip()

    def _symptoms(self, body: str) -> Iterator[str]:
        """The paragraphs up to where the message turns to the fix, each up to where it points into the code."""
        for paragraph in filter(str.strip, re.split(r"\n\s*\n", body.strip("\n"))):
            is_code = paragraph.startswith(("    ", "\t", "```"))
            sentences = [paragraph] if is_code else list(map(one_line, _SENTENCE_END.split(paragraph.strip())))
            told = sentences if is_code else list(takewhile(lambda one: not _is_an_account(one), sentences))
            if kept := list(takewhile(lambda one: not self._tells_how(one), told)):
                yield " ".join(kept).rstrip()
            if told != sentences:
                return

    def _tells_how(self, text: str) -> bool:
        """Whether it quotes the changed lines, or names a part of the changed files that the tests do not use."""
        tests = "\n".join(self._new_test_lines)
        quotes = (span for span in _SPAN.findall(text) if span not in tests and not span.isidentifier())
        is_quoted = any(span in line for span in quotes for line in (*self._code, *self._old_code))
        return is_quoted or "[...]" in text or not self._inner_names.isdisjoint(_NAME.findall(text))

    def _unstated(self, subject: str, body: str, names: Iterable[str], failing: Collection[str]) -> str:
        """Tests stay hidden only where the message is known to be enough."""
        told = " ".join([subject, body, *names]).lower()
        if not subject:
            return "the subject tells how it was done"
        if demanded := next((one for one in self._demands() if one.lower() not in told), ""):
            return f"they need `{demanded}`"
        if any(re.search(r"(?i)assert|expect", line) for line in self._lines(self.tests, gone=True)):
            return "they change what older tests expect"
        if not _EXAMPLE.search(body):
            return "the message gives no example"
        return "they check more than the message shows" if len(failing) > MOST_HIDDEN else ""

    def _demands(self) -> Iterator[str]:
        """The names and strings that the tests and the new code agree on, and the old code does not have."""
        yield from sorted((_names(self._code) & _names(self._new_test_lines)) - self._old_names)
        code, old = "\n".join(self._code), "\n".join(map(self._text_before, self._sources))
        strings = (text for line in self._new_test_lines for _, text in _STRING.findall(line))
        yield from (text for text in strings if text in code and text not in old)

    def _new_names(self) -> list[str]:
        """No one could guess these, so without them a correct solution would fail."""
        used, names = _names(self._new_test_lines), []
        for path in self._sources:
            old, defined = (_DEFINED.findall(_text(tree, path)) for tree in (self._before, self._after))
            names += [f"{name} (in {path})" for name in dict.fromkeys(defined) if name in used and name not in old]
        return names

    @cached_property
    def _inner_names(self) -> set[str]:
        texts = [_text(tree, path) for tree in (self._before, self._after) for path in self._sources]
        assigned = (name for text in texts for name in re.findall(r"(?m)^[ \t]*(?:\w+[ .])?(\w+) ?=(?!=)", text))
        own = {*assigned, *(name for text in texts for name in _DEFINED.findall(text))}
        tests = _names(_text(self._after, name) for name in self.tests)
        return {name for name in own if _CODE_NAME.fullmatch(name)} - tests

    @cached_property
    def _old_names(self) -> set[str]:
        return _names(self._text_before(name) for name in self._before if is_source(name) or is_test(name))

    @cached_property
    def _code(self) -> list[str]:
        return self._lines(self._sources)

    @cached_property
    def _old_code(self) -> list[str]:
        return self._lines(self._sources, gone=True)

    @cached_property
    def _new_test_lines(self) -> list[str]:
        return self._lines(self.tests)

    def _lines(self, paths: Iterable[str], *, gone: bool = False) -> list[str]:
        """The lines that the files gained, or lost, but for comments."""
        old, new = (self._after, self._before) if gone else (self._before, self._after)
        found = (lines_of(_text(new, path).encode()) - lines_of(_text(old, path).encode()) for path in paths)
        return [line for lines in found for line in sorted(lines) if line and not _COMMENT.match(line)]

    def _text_before(self, path: str) -> str:
        return _text(self._before, path)


def _is_an_account(sentence: str) -> bool:
    """Whether it tells what the author did, and not what was wrong."""
    opening, order = re.match(r"\W*(?:Also |Then )?([A-Za-z]+) ", sentence), _ORDER.match(sentence)
    is_an_order = (opening and opening[1].lower() in IMPERATIVES) or (order and not _NO_VERB.match(order[1]))
    return bool(is_an_order or _ACCOUNT.search(sentence))


def _text(tree: Tree, path: str) -> str:
    content = tree[path].content if path in tree else b""
    return "" if b"\0" in content else content.decode(errors="replace")


def _names(texts: Iterable[str]) -> set[str]:
    return {name for text in texts for name in _NAME.findall(text)}


def _words(texts: Iterable[str]) -> set[str]:
    return {name.lower() for name in _names(texts)}
