"""A heading's words, as a sentence would give them."""

import re
import unicodedata


def plain(heading: str) -> str:
    """Without its number, emoji, links and emphasis, and with no `@` that could become an import."""
    text = re.sub(r"!?\[([^\]]*)\]\([^)]*\)", r"\1", heading)
    text = re.sub(r"<[^<>`]*>(?![^`]*`)|\*+|:[a-z_]+:|\{#.*\}|(?<![^\s(])@(?![^`]*`)", "", text)
    text = "".join(c for c in text if c.isascii() or unicodedata.category(c)[0] in "LNPZ" or "\u0300" <= c < "\u2000")
    text = re.sub(r"(?i)^(?:(?:step|part|phase) )?\d+(?:\.\d+)*[.):]?\s", "", text.strip())
    text = re.sub(r"^[^\W\d]+ ?(?:#?\d+(?:\.\d+)*|[A-Z]) ?[:：] ?(?=\S)", "", text)  # "Issue #2: ", "Option B: "
    return " ".join(text.split()).strip(" :：.-–—!")
