"""What every command prints with. Colour appears only on a terminal, and users' text cannot drive it."""

from __future__ import annotations

import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from agentlint.plugin.errors import AgentlintError

if TYPE_CHECKING:
    from agentlint.lint.editing.writer import Writer


COULD_NOT_RUN, INTERRUPTED = 2, 130  # exit statuses
CONTROL = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]"
# Off a terminal, click would only strip the colours out again.
HAS_COLOUR = not os.environ.get("NO_COLOR") and (os.isatty(1) or os.isatty(2))
DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def spelt_out(text: str) -> str:
    """`text` with escapes in place of its control characters."""
    return text if text.isprintable() else re.sub(CONTROL, lambda match: ascii(match[0])[1:-1], text)


def paint(text: str, **style: Any) -> str:
    """`text` in a `click.style`, with its control characters spelt out."""
    safe = spelt_out(text)
    if not (style and text and HAS_COLOUR):
        return safe
    import click

    return click.style(safe, **style)


def echo(text: str, *, err: bool = False) -> None:
    """`click.echo`, which is loaded only where there may be colours to show or to strip."""
    if HAS_COLOUR or not (stream := sys.stderr if err else sys.stdout):
        import click

        click.echo(text, err=err)
    else:
        print(text, file=stream, flush=True)


def use_utf8() -> None:
    """Make pipes and files UTF-8, whatever the locale says: on Windows it names a code page that lacks most letters."""
    for stream, errors in ((sys.stdin, "replace"), (sys.stdout, "backslashreplace"), (sys.stderr, "backslashreplace")):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors=errors)


def warn(message: str, label: str = "warning") -> None:
    colour = "yellow" if label == "warning" else "red"
    echo(f"{paint(label + ':', fg=colour, bold=True)} {paint(message)}", err=True)


def report_errors(errors: Iterable[object]) -> int:
    """Print each error once, and give the exit status."""
    messages = dict.fromkeys(map(str, errors))
    for message in messages:
        warn(message, "error")
    return COULD_NOT_RUN if messages else 0


def warn_of_skipped(arguments: Iterable[str]) -> None:
    for argument in arguments:
        warn(f"{argument}: skipped, because it is excluded, vendored, a test fixture, or written for people")


def warn_of_unreadable(causes: Mapping[str, str]) -> None:
    for path, cause in causes.items():
        warn(f"{path}: skipped: it {cause}")


def warn_of_unstaged(writer: Writer) -> None:
    if advice := writer.staging_advice():
        warn(advice)


@contextmanager
def progress_bar(label: str, total: int) -> Iterator[Callable[[int], None]]:
    """A bar on a terminal's standard error. Gives the function that advances it."""
    import click

    is_hidden = not (total and sys.stderr.isatty())
    with click.progressbar(length=total, label=label, file=sys.stderr, hidden=is_hidden) as bar:
        yield bar.update


def describe(error: Exception) -> str:
    """An error's message, without the number that the system gives it."""
    if isinstance(error, OSError) and error.strerror:
        return f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    return str(error)


@contextmanager
def errors_reported() -> Iterator[None]:
    """The program's one boundary for errors."""
    try:
        yield
    except (AgentlintError, OSError) as error:
        warn(describe(error), "error")
        sys.exit(COULD_NOT_RUN)
    except Exception:  # a bug, which must not pass for findings
        sys.excepthook(*sys.exc_info())
        sys.exit(COULD_NOT_RUN)


def print_json(value: object, *, ensure_ascii: bool = True) -> None:
    import json

    text = json.dumps(value, indent=2, ensure_ascii=ensure_ascii)
    echo(text if ensure_ascii else re.sub(CONTROL, lambda match: f"\\u{ord(match[0]):04x}", text))


def print_diff(diff: str) -> None:
    for line in diff.removesuffix("\n").split("\n") if diff else ():
        colour = DIFF_COLOURS.get(line[:1])
        text = line.removesuffix("\r").replace("\r", " ")
        echo(paint(text, fg=colour) if colour else paint(text))
