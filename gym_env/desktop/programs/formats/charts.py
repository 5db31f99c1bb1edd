"""The charts of a workbook, as openpyxl reads them."""

import re
from collections.abc import Sequence
from typing import Any

from openpyxl.drawing.spreadsheet_drawing import TwoCellAnchor

from agentlint.gym_env.desktop.programs.formats.common import Facts, notable
from agentlint.gym_env.desktop.programs.formats.legibility import is_legible, stands_out

_LEAST_COLUMNS, _LEAST_ROWS = 2, 6


def facts(chart: Any, cells: Sequence[Any]) -> Facts:
    """`cells` are those of its sheet that hold something."""
    paragraphs = chart.title.tx.rich.p if chart.title and chart.title.tx and chart.title.tx.rich else []
    runs = [run for paragraph in paragraphs for run in paragraph.r]
    axes = [axis for name in ("x_axis", "y_axis") if (axis := getattr(chart, name, None))]
    paints = [each.spPr for series in chart.series for each in (series, *series.dPt) if each.spPr]
    flaws = notable(
        has_an_illegible_title=not all(_is_legible(run.rPr) for run in runs if run.rPr),
        has_unseen_data=any(paint.noFill or not stands_out(_colour(paint) or "000000", "FFFFFF") for paint in paints),
        lacks_its_labels=any(axis.delete or axis.tickLblPos == "none" for axis in axes[:1])
        or any(axis.txPr and not _is_legible(axis.txPr.p[0].pPr.defRPr) for axis in axes),
    )
    return {
        "kind": [chart.tagname, getattr(chart, "barDir", None), len(chart._charts)],
        "title": "".join(run.t for run in runs).strip(),
        "series": [[_area(series.cat), _area(series.val)] for series in chart.series],
    } | notable(
        shares=getattr(chart, "grouping", None) == "percentStacked",
        scales=list(filter(None, map(_scale, axes))),
        additions=any(series.trendline or series.errBars for series in chart.series),
        flaws=flaws | _place_flaws(chart.anchor, cells),
    )


def _area(source: Any) -> str:
    reference = source and (getattr(source, "strRef", None) or source.numRef)
    return re.sub(r"[$']", "", reference.f) if reference else ""


def _colour(paint: Any) -> str | None:
    colour = paint.solidFill and paint.solidFill.srgbClr
    return str(getattr(colour, "val", colour)) if colour else None


def _is_legible(font: Any) -> bool:
    return is_legible(_colour(font), None, font.sz and font.sz / 100)


def _scale(axis: Any) -> Facts:
    """What makes an axis show its values otherwise than from zero up, as far as they go."""
    if not (scaling := axis.scaling):
        return {}
    return notable(least=scaling.min, most=scaling.max, log=scaling.logBase, reversed=scaling.orientation == "maxMin")


def _place_flaws(anchor: Any, cells: Sequence[Any]) -> Facts:
    if not isinstance(anchor, TwoCellAnchor):
        return {}
    first, last = anchor._from, anchor.to  # They count from 0, and the chart covers only part of each.
    return notable(
        is_too_small=last.col - first.col < _LEAST_COLUMNS or last.row - first.row < _LEAST_ROWS,
        covers_cells=any(
            first.row + 1 < cell.row <= last.row and first.col < cell.column <= last.col for cell in cells
        ),
    )
