"""One HTML file that fetches nothing. Whatever is put into a block is shown as text."""

import base64
import hashlib
import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from importlib.resources import files
from itertools import groupby
from pathlib import Path
from typing import Literal

import jinja2
from markupsafe import Markup

from agentlint.base.text import clip_middle
from agentlint.plugin.run import Action, Run, Step
from agentlint.runs.commands.output_patterns import ANSI
from agentlint.runs.privacy.private_file import private_file

Tone = Literal["", "good", "bad", "warning"]
MAX_CHARACTERS = 12_000  # of one text in a run
ROOM_FOR_TEXT, ROOM_FOR_STEPS = 20_000_000, 30_000  # over all runs; past either, a browser labours
# Controls, marks that reorder the text around them, and halves of surrogate pairs.
UNSHOWABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


@dataclass(frozen=True)
class Verdict:
    """The conclusion in a sentence, which opens a report."""

    text: str
    tone: Tone = ""
    details: Sequence["str | Cell"] = ()  # the reasons; a cell links to a run that shows one


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Paragraph:
    text: str
    tone: Tone = ""  # with one, the paragraph stands out


@dataclass(frozen=True)
class Cell:
    """A table's cell that is more than plain text."""

    text: str
    note: str = ""  # in small type underneath, such as an interval
    tone: Tone = ""
    run: str = ""  # the id of a run on the page to link to


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[str | Cell]]


@dataclass(frozen=True)
class Figure:
    svg: Markup  # from `plots`
    caption: str = ""


@dataclass(frozen=True)
class Folded:
    """Preformatted text under a title that opens it."""

    title: str
    text: str
    is_diff: bool = False


@dataclass(frozen=True)
class ListedRun:
    run: Run  # redact it first
    title: str
    facets: Mapping[str, str | Sequence[str]] = field(default_factory=dict)  # each name becomes a filter
    note: str = ""
    tone: Tone = ""
    scoring: str = ""  # how it came by its outcome
    flags: Mapping[int, str] = field(default_factory=dict)  # what is wrong with a step, by its index

    @property
    def tags(self) -> list[tuple[str, str]]:
        """Each facet's name with each of its values."""
        listed = {name: [values] if isinstance(values, str) else values for name, values in self.facets.items()}
        return [(name, value) for name, values in listed.items() for value in values]


@dataclass(frozen=True)
class Runs:
    """A list of runs that can be filtered, and opened step by step."""

    entries: Sequence[ListedRun]

    @property
    def filters(self) -> dict[str, list[str]]:
        found: dict[str, dict[str, None]] = {}
        for entry in self.entries:
            for name, value in entry.tags:
                found.setdefault(name, {})[value] = None
        return {name: list(values) for name, values in found.items() if len(values) > 1}


Block = Verdict | Heading | Paragraph | Table | Figure | Folded | Runs


def render_page(title: str, blocks: Iterable[Block]) -> str:
    blocks = list(blocks)
    entries = [entry for block in blocks if isinstance(block, Runs) for entry in block.entries]
    abridged = partial(_abridged, most=_most([len(entry.run.steps) for entry in entries], ROOM_FOR_STEPS, least=4))
    shown = (step for entry in entries for _, step in abridged(entry) if step)
    lengths = [len(part.text) for step in shown for part in (step, step.observation) if part]
    limit = min(MAX_CHARACTERS, _most(lengths, ROOM_FOR_TEXT, least=400))
    clipped = partial(clip_middle, limit=limit, gap="\n[{:,} characters left out]\n")
    template, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    jinja = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True, finalize=_finalize
    )
    jinja.filters |= {"abridged": abridged, "clipped": clipped, "described": _described, "base64": _base64}
    return jinja.from_string(template).render(
        title=title,
        blocks=[(type(block).__name__, block) for block in blocks],
        style=Markup(style),
        script=Markup(script),
        script_hash=_base64(hashlib.sha256(script.encode()).digest()),
    )


def write_page(path: Path, title: str, blocks: Iterable[Block]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with private_file(path) as file:
        file.write(render_page(title, blocks).encode())


def showable(text: str) -> str:
    """`text` without terminal escapes, and with its control characters spelt out."""
    return UNSHOWABLE.sub(lambda match: ascii(match[0])[1:-1], ANSI.sub("", text))


def _finalize(value: object) -> object:
    return showable(value) if type(value) is str else value


def _most(sizes: Sequence[int], room: int, least: int) -> int:
    """The size to cut the larger ones down to, for all to fit."""
    for place, size in enumerate(sorted(sizes)):
        if (share := room // (len(sizes) - place)) < size:
            return max(least, share)
        room -= size
    return sys.maxsize


def _abridged(entry: ListedRun, most: int) -> list[tuple[int, Step | None]]:
    """Numbered steps. A long run keeps its ends and flagged steps. A gap is None, with how many steps it stands for."""
    steps, half = entry.run.steps, most // 2

    def is_kept(at: int) -> bool:
        return len(steps) <= most or not half <= at < len(steps) - half or at in entry.flags

    shown: list[tuple[int, Step | None]] = []
    for kept, group in groupby(range(len(steps)), is_kept):
        places = list(group)
        shown += [(at + 1, steps[at]) for at in places] if kept else [(len(places), None)]
    return shown


def _described(action: Action) -> str:
    if action.command is not None:
        return f"$ {action.command}"
    return f"{action.tool} {json.dumps(action.arguments, ensure_ascii=False, default=str)}"


def _base64(content: bytes) -> str:
    return base64.b64encode(content).decode()
