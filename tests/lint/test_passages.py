"""The parser's events give the passages that a second parser, markdown-it-py, sees."""

import random

import pytest
from markdown_it import MarkdownIt

from agentlint.lint.archive.kept import kept_key
from agentlint.lint.markdown.parse import parse

PREFIXES = ["", "", "", "- ", "* ", "1. ", "2) ", "> ", "  ", "    ", "\t", "-\t"]
BODIES = ["a", "b é", "", "", "# h", "## h #", "---", "===", "```", "<div>", "\\*a", "*a", "a*", "`a", "a\\", "a  "]
KINDS = {"fence": "code", "code_block": "code", "html_block": "html", "hr": "break"}


def passages_in(text):
    return parse("AGENTS.md", "instructions", text).passages


def test_blocks_agree_with_another_parser():
    chance, other, compared = random.Random(0), MarkdownIt("commonmark"), 0
    for _ in range(1500):
        lines = (chance.choice(PREFIXES) + chance.choice(BODIES) + "\n" for _ in range(chance.randint(1, 6)))
        tokens = other.parse(text := "\n" + "".join(lines))
        texts = {(token.map[0] + 1, *token.content.split()) for token in tokens if token.type == "inline"}
        starts = {(KINDS[token.type], token.map[0] + 1) for token in tokens if token.type in KINDS}
        for passage in passages_in(text):
            if passage.kind in KINDS.values():
                assert (passage.kind, passage.line) in starts, text
            elif passage.kind in ("paragraph", "item", "heading"):
                assert any((line, *passage.text.split()) in texts for line in (passage.line, passage.line + 1)), text
                compared += 1
    assert compared > 1500


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("\\*a\\", [("paragraph", 1, 1, "\\*a\\")]),
        ("a\\", [("paragraph", 1, 1, "a\\")]),
        ("See [a][]\n\n[a]: b\n", [("paragraph", 1, 1, "See [a][]"), ("other", 3, 3, "")]),
        ("- 가\r\t- 나\r\n\t  다\n", [("item", 1, 1, "가"), ("item", 2, 3, "나\n다")]),
        ("> a\n> b\nc\n", [("quote", 1, 3, "a\nb\nc")]),
        ("> [a]: b\n>\n> c\n", [("other", 1, 3, "")]),
        (
            "- a\n\n  | b |\n  |---|\n\nc",
            [("item", 1, 1, "a"), ("table", 3, 4, "| b |\n|---|"), ("paragraph", 6, 6, "c")],
        ),
        ("\ud800\n", [("paragraph", 1, 1, "?")]),
        ("[a]: b\n[c]:\n  d\n\n[e]: f", [("other", 1, 1, ""), ("other", 2, 3, ""), ("other", 5, 5, "")]),
    ],
    ids=range(9),
)
def test_places_and_texts(text, expected):
    assert [(p.kind, p.line, p.end_line, p.text) for p in passages_in(text)] == expected


def test_a_quoted_table_keeps_the_key_that_kept_lists_hold():
    (quote,) = passages_in("> Tools:\n>\n> | a | b |\n> |---|---|\n> | c | d |\n")
    assert kept_key("AGENTS.md", quote) == "93adebda65e7eec3"
