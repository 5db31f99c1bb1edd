"""Plots as inline SVG, in which labels stay text."""

import io
import math
import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import matplotlib
import matplotlib.figure
from markupsafe import Markup
from matplotlib.axes import Axes

from agentlint.harness.report.page import Figure, Tone, showable

COLOURS = {"": "#35598f", "good": "#13703c", "bad": "#b3261e", "warning": "#8a5a00"}
AXIS = "#98a2b0"
# Matplotlib needs real colours. The page's variables replace them, so that a plot follows dark mode.
VARIABLES = {AXIS: "quiet", **{colour: tone or "plain" for tone, colour in COLOURS.items()}}
MAX_LABEL = 24
STYLE: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "agentlint",
    "text.parse_math": False,
    "text.usetex": False,
    "axes.edgecolor": AXIS,
    "xtick.color": AXIS,
    "xtick.labelcolor": "black",
    "font.size": 9,
    "figure.titlesize": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "ytick.left": False,
}


class Span(NamedTuple):
    """An estimate and its interval. An infinite end runs to the edge of the plot."""

    label: str
    value: float
    low: float
    high: float
    tone: Tone = ""


def interval_plot(panels: Mapping[str, Sequence[Span]], caption: str = "") -> Figure:
    """Panels side by side, by title, with a row for each label and a line at 0."""
    labels = list(dict.fromkeys(span.label for spans in panels.values() for span in spans))

    def draw(axes: Axes, spans: Sequence[Span]) -> None:
        marks = [x for span in spans for x in (span.value, span.low, span.high) if math.isfinite(x)]
        left, right = min([*marks, 0]), max([*marks, 0])
        room = (right - left) / 10 or 1
        axes.set_xlim(left := left - room, right := right + room)
        axes.axvline(0, color=AXIS, linewidth=1)
        for label, value, low, high, tone in spans:
            y = labels.index(label)
            axes.plot([max(low, left), min(high, right)], [y, y], color=COLOURS[tone], linewidth=2)
            axes.plot([value], [y], "o", color=COLOURS[tone])

    return _figure(panels, labels, draw, caption)


def dot_plot(panels: Mapping[str, Mapping[str, Sequence[float]]], caption: str = "") -> Figure:
    """Panels side by side, by title, with a row of dots for each label."""
    labels = list(dict.fromkeys(label for rows in panels.values() for label in rows))

    def draw(axes: Axes, rows: Mapping[str, Sequence[float]]) -> None:
        for label, values in rows.items():
            # Steps of the golden ratio spread equal values evenly, and the same way each time.
            heights = [labels.index(label) + (index * 0.618 % 1 - 0.5) / 2 for index in range(len(values))]
            axes.plot(values, heights, "o", color=COLOURS[""], alpha=0.45, markersize=4, markeredgewidth=0)
        axes.set_xlim(min(0, axes.get_xlim()[0]))

    return _figure(panels, labels, draw, caption)


def _figure(panels: Mapping[str, Any], labels: list[str], draw: Callable[[Axes, Any], None], caption: str) -> Figure:
    """Each panel is a picture of its own, so that they stack on a narrow screen."""
    short = [label if len(label) <= MAX_LABEL else f"…{label[1 - MAX_LABEL :]}" for label in map(showable, labels)]
    pictures = []
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser supplies the font
        for title, panel in panels.items():
            figure = matplotlib.figure.Figure(figsize=(3.25, 0.8 + 0.3 * len(labels)), layout="constrained")
            axes = figure.subplots()
            axes.set_yticks(range(len(labels)), short)
            axes.set_ylim(len(labels) - 0.4, -0.6)
            figure.suptitle(showable(title))
            axes.locator_params("x", nbins=3)
            draw(axes, panel)
            svg, unstamped = io.StringIO(), dict.fromkeys(("Creator", "Date", "Format", "Type"))
            figure.savefig(svg, format="svg", transparent=True, metadata=unstamped)
            pictures.append(svg.getvalue()[svg.getvalue().index("<svg") :])
    colour = rf"(?:(?<=stroke: )|(?<=fill: ))(?:{'|'.join(VARIABLES)})"
    return Figure(Markup(re.sub(colour, lambda found: f"var(--{VARIABLES[found[0]]})", "".join(pictures))), caption)
