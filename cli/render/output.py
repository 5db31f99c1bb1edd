"""What every command prints with. Colour appears only on a terminal, and users' text cannot drive it."""

import os
import re
from typing import Any

import click

CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# Off a terminal, click would only strip the colours out again.
HAS_COLOUR = not os.environ.get("NO_COLOR") and (os.isatty(1) or os.isatty(2))
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def spelt_out(text: str) -> str:
    return text if text.isprintable() else re.sub(CONTROL, lambda match: ascii(match[0])[1:-1], text)


def paint(text: str, **style: Any) -> str:
    """`text` in a `click.style`, with its control characters spelt out."""
    safe = spelt_out(text)
    return click.style(safe, **style) if style and text and HAS_COLOUR else safe


def warn(message: str, label: str = "warning") -> None:
    colour = "yellow" if label == "warning" else "red"
    click.echo(f"{paint(label + ':', fg=colour, bold=True)} {paint(message)}", err=True)


def describe(error: Exception) -> str:
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


def print_json(value: object, *, ensure_ascii: bool = True) -> None:
    import json

    text = json.dumps(value, indent=2, ensure_ascii=ensure_ascii)
    click.echo(text if ensure_ascii else re.sub(CONTROL, lambda match: f"\\u{ord(match[0]):04x}", text))


def print_diff(diff: str) -> None:
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        colour = DIFF_COLOURS.get(line[:1])
        text = line.removesuffix("\r").replace("\r", " ")
        click.echo(paint(text, fg=colour) if colour else paint(text))


INTERRUPTED = 130
