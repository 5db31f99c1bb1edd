"""Lines as Markdown counts them."""

import re

BOM = "\ufeff"
MAX_LINES = 20_000  # in one guidance file
OTHER_BREAKS = "\v\f\x1c\x1d\x1e\x85\u2028\u2029"
LINE = r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+"


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, form feeds and Unicode separators end no line."""
    return re.findall(LINE, text) if any(map(text.__contains__, OTHER_BREAKS)) else text.splitlines(keepends=True)


def count_lines(text: str) -> int:
    breaks = text.count("\n") + (text.count("\r") - text.count("\r\n") if "\r" in text else 0)
    return breaks if text[-1:] in "\r\n" else breaks + 1


def newline_of(text: str, default: str = "\n") -> str:
    """The line ending that most of `text` uses."""
    windows = text.count("\r\n")
    counts = {"\n": text.count("\n") - windows, "\r\n": windows, "\r": text.count("\r") - windows}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else default


def is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n")
