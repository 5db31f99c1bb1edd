"""Lines as Markdown counts them."""

import re

BOM = "\ufeff"
LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")


def split_lines(text: str) -> list[str]:
    """Lines with their endings. Unlike `str.splitlines`, form feeds and Unicode separators end no line."""
    return LINE.findall(text)


def newline_of(text: str, default: str = "\n") -> str:
    """The line ending that most of `text` uses."""
    windows = text.count("\r\n")
    counts = {"\n": text.count("\n") - windows, "\r\n": windows, "\r": text.count("\r") - windows}
    return max(counts, key=counts.__getitem__) if any(counts.values()) else default


def is_blank(line: str) -> bool:
    return not line.strip(" \t\r\n")
