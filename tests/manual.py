"""The manual's pages, and the code blocks on them."""

from pathlib import Path

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[1]
DOCS = sorted((ROOT / "docs").glob("*.md"))
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *DOCS]


def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text("utf-8"))


def blocks(page):
    return [token for token in tokens(page) if token.type == "fence"]


def python_block(name, holding):
    [code] = [block.content for block in blocks(ROOT / "docs" / name) if holding in block.content]
    return code
