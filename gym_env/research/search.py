"""What a search plugin implements. The object that it announces is called with the `documents` option."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Protocol


@dataclass(frozen=True)
class Page:
    """A search result, or a page that has been opened."""

    source: str  # the name by which it is opened and cited; it holds no square bracket
    title: str
    text: str  # of a search result, an excerpt
    next: str = ""  # the source at which the document goes on


class Search(Protocol):
    """A collection of documents that can be searched and read.

    An exception is a fault of the environment. A `refresh()` or `close()`, if there is one, is called too.
    """

    def search(self, query: str, limit: int) -> Sequence[Page]:
        """The pages that match, the best first. `query` is whatever a model wrote."""

    def read(self, source: str) -> Page | None:
        """The page at `source`, or None if there is none."""


def reader(search: Search) -> Callable[[str], str | None]:
    """What a rubric needs to check citations."""

    @cache
    def read(source: str) -> str | None:
        page = search.read(source)
        return f"{page.title}\n\n{page.text}" if page else None

    return read
