"""Makes HTML elements of text and of Markdown. Users' text only ever becomes an element's text."""

from collections.abc import Callable, Iterator
from functools import cache
from xml.etree.ElementTree import Element

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from agentlint.cli.render.output import spelt_out

CONTAINERS = frozenset({"bullet_list", "ordered_list", "list_item", "blockquote"})
# Takes a block's element and its rows, and gives what is to stand in its place.
Decorate = Callable[[Element, range], list[Element]]


def tag(name: str, /, *content: Element | str, kind: str = "", **attributes: str) -> Element:
    element = Element(name, attributes | ({"class": kind} if kind else {}))
    for part in content:
        if not isinstance(part, str):
            element.append(part)
        elif len(element):
            element[-1].tail = (element[-1].tail or "") + spelt_out(part)
        else:
            element.text = (element.text or "") + spelt_out(part)
    return element


def with_code(sentence: str) -> list[Element | str]:
    """One of our own sentences, with what it has in backticks as code."""
    return [tag("code", part) if index % 2 else part for index, part in enumerate(sentence.split("`"))]


def markdown(text: str, decorate: Decorate) -> list[Element]:
    """HTML in the text is shown as it is written, and links and images as their words and address."""
    return list(_blocks(SyntaxTreeNode(_parser().parse(text)), decorate))


@cache
def _parser() -> MarkdownIt:
    return MarkdownIt("js-default")


def _blocks(parent: SyntaxTreeNode, decorate: Decorate) -> Iterator[Element]:
    for node in parent.children:
        if node.type in CONTAINERS:
            numbering = {"start": str(node.attrs["start"])} if "start" in node.attrs else {}
            yield tag(node.tag, *_blocks(node, decorate), **numbering)
            continue
        if node.type in ("fence", "code_block"):
            element = tag("pre", node.content.removesuffix("\n"))
        elif node.type == "heading":  # below the page's own
            element = tag("p", *_inside(node), kind=f"heading {node.tag}")
        else:
            element = tag(node.tag, *_inside(node))
        yield from decorate(element, range(*node.map or (0, 0)))


def _inside(parent: SyntaxTreeNode) -> Iterator[Element | str]:
    for node in parent.children:
        if node.type in ("link", "image"):
            yield from _inside(node)
            yield tag("small", f" ({node.attrs.get('href') or node.attrs.get('src', '')})")
        elif node.type == "inline":
            yield from _inside(node)
        elif node.type in ("softbreak", "hardbreak"):
            yield " "
        elif node.type == "code_inline":
            yield tag("code", node.content)
        else:
            yield tag(node.tag, *_inside(node)) if node.tag else node.content
