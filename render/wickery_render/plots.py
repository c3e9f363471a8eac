"""A plot as a matplotlib figure, in the type and the hues of the diagrams."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine
from matplotlib.legend import Legend
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter

from wickery.plot import Panel, Plot, Scale, Series
from wickery_render.style import HUES

LABEL_SIZE, TICK_SIZE = 10, 8.5
WIDEST_PANEL, NARROWEST_PANEL = 300, 140  # points
MARKERS = "osD^vP"
DASHES: list[Any] = ["-", (0, (5, 1.5)), (0, (1, 1.2)), (0, (5, 1.5, 1, 1.5)), (0, (2.5, 1.2)), (0, (8, 2))]
CORNERS: Any = ("upper left", "upper right", "lower right", "lower left", "center right", "center left")
LEGEND: dict[str, Any] = {
    "frameon": False,
    "fontsize": TICK_SIZE,
    "handlelength": 2.2,
    "labelspacing": 0.3,
    "borderaxespad": 0.8,
}

Keys = dict[str, Any]  # beside each label, the tuple of artists that a legend shows


def figure(plot: Plot, width: float) -> Figure:
    """The panels, at most `width` points wide."""
    columns = max(1, min(plot.columns, len(plot.panels), int(width // NARROWEST_PANEL)))
    rows = math.ceil(len(plot.panels) / columns)
    each = min(width / columns, WIDEST_PANEL)
    height = rows * (0.62 * each + 34 + 14 * any(panel.title for panel in plot.panels))
    whole = Figure(figsize=(columns * each / 72, height / 72), layout=ConstrainedLayoutEngine(wspace=0.05))
    axes = [whole.add_subplot(rows, columns, place + 1) for place in range(len(plot.panels))]
    keys = [_draw(panel, ax) for panel, ax in zip(plot.panels, axes)]
    whole.align_ylabels()
    for ax in axes:
        for label, room in (
            (ax.title, each - 45),
            (ax.xaxis.label, each - 45),
            (ax.yaxis.label, 0.62 * each),
        ):
            _fit(label, room * whole.dpi / 72)
    looks = {tuple((s.label, s.kind, s.group) for s in panel.series) for panel in plot.panels}
    if len(axes) > 1 and len(looks) == 1 and keys[0]:
        across = max(1, min(len(keys[0]), int(columns * each // 110)))
        whole.set_figheight((height + 8 + 12 * math.ceil(len(keys[0]) / across)) / 72)
        whole.legend(keys[0].values(), keys[0], loc="outside upper center", ncols=across, **LEGEND)
    elif any(keys):
        whole.draw_without_rendering()  # a legend can only avoid the data once the panels have their size
        for panel, ax, shown in zip(plot.panels, axes, keys):
            if shown:
                _place_legend(panel, ax, shown)
    return whole


def _fit(label: Text, room: float) -> None:
    """A long formula is set smaller, so that it is never clipped."""
    length = max(label.get_window_extent().size)
    if length > room:
        label.set_fontsize(LABEL_SIZE * room / length)


def _draw(panel: Panel, ax: Axes) -> Keys:
    ax.set(xscale=panel.x_scale, yscale=panel.y_scale)
    groups = [-1 - k if series.group is None else series.group for k, series in enumerate(panel.series)]
    # Where there are only lines, nothing else tells them apart in black and white.
    only_lines = all(series.kind == "line" for series in panel.series)
    keys: Keys = {}
    for series, group in zip(panel.series, groups):
        artist = _draw_series(series, list(dict.fromkeys(groups)).index(group), only_lines, ax)
        if series.label:
            keys[series.label] = (*keys.get(series.label, ()), artist)
    for level in panel.levels:
        ax.axhline(level, color="#999999", linewidth=0.5, zorder=1)
    ax.set_xlabel(panel.x_label, fontsize=LABEL_SIZE)
    ax.set_ylabel(panel.y_label, fontsize=LABEL_SIZE)
    ax.set_title(panel.title, fontsize=LABEL_SIZE)
    ax.tick_params(which="both", direction="in", top=True, right=True, width=0.5, labelsize=TICK_SIZE)
    for spine in ax.spines.values():
        spine.set_linewidth(0.6)
    measured = sorted({x for series in panel.series if series.kind == "points" for x in series.x})
    whole_numbers = all(float(x).is_integer() for series in panel.series for x in series.x)
    _ticks(ax.xaxis, panel.x_scale, whole_numbers, measured)
    _ticks(ax.yaxis, panel.y_scale, False, [])
    return keys


def _draw_series(series: Series, number: int, only_lines: bool, ax: Axes) -> Artist:
    colour, turn = HUES[number % len(HUES)], (number + number // len(HUES)) % len(HUES)
    if series.kind == "points" or len(series.x) == 1:
        bars = ax.errorbar(
            series.x,
            series.y,
            series.errors if len(series.errors) else None,
            fmt=MARKERS[turn],
            color=colour,
            markerfacecolor="white",
            markersize=3.4,
            markeredgewidth=0.8,
            elinewidth=0.8,
            capsize=1.6,
            zorder=3,
        )
        return bars.lines[0]
    dashed = series.kind == "dashed"
    dash = (0, (4, 2.2)) if dashed else DASHES[turn * only_lines]
    return ax.plot(series.x, series.y, color=colour, linestyle=dash, linewidth=0.8 if dashed else 1.2)[0]


def _ticks(axis: Axis, scale: Scale, whole_numbers: bool, measured: list[float]) -> None:
    axis.get_offset_text().set_fontsize(TICK_SIZE)
    if scale == "linear":
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10], integer=whole_numbers, min_n_ticks=1))
        assert axis.axes
        axis.axes.ticklabel_format(axis=axis.axis_name, useOffset=False, scilimits=(-3, 5))  # type: ignore[attr-defined]
        return
    low, high = axis.get_view_interval()
    decades = math.log10(high / low)
    plain = FuncFormatter(lambda value, _: f"${value:g}$")
    if 1 < len(measured) <= 8 and min(np.diff(np.log10(measured))) > decades / 10 > 0.04:
        axis.set_ticks(measured)  # widths such as 16, 32, 64 are read off best by their own values
        axis.set_ticks([], minor=True)
        axis.set_major_formatter(plain)
    elif decades < 2.2 and low > 1e-4 and high < 1e5:
        axis.set_major_locator(LogLocator(subs=(1, 2, 5)) if decades > 0.7 else MaxNLocator(5))
        axis.set_major_formatter(plain)
        axis.set_minor_formatter(NullFormatter())


def _place_legend(panel: Panel, ax: Axes, keys: Keys) -> None:
    """In the first corner that holds no data. If there is none, the axis grows until there is."""
    scale = ax.yaxis.get_transform()
    for _ in range(12):
        for corner in CORNERS:
            legend = ax.legend(keys.values(), keys, loc=corner, ncols=math.ceil(len(keys) / 6), **LEGEND)
            if not _covers(legend, panel, ax):
                return
        bottom, top = scale.transform(np.array(ax.get_ylim()))
        ax.set_ylim(*scale.inverted().transform(np.array([bottom, top + 0.12 * (top - bottom)])))


def _covers(legend: Legend, panel: Panel, ax: Axes) -> bool:
    box = legend.get_window_extent().padded(3)
    paths = [Path([(x, level) for x in ax.get_xlim()]) for level in panel.levels]
    for series in panel.series:
        if series.kind == "points":
            errors = series.errors if len(series.errors) else [0.0] * len(series.x)
            paths += [Path([(x, y - e), (x, y + e)]) for x, y, e in zip(series.x, series.y, errors)]
        else:
            paths.append(Path(np.column_stack([series.x, series.y])))
    return any(path.transformed(ax.transData).intersects_bbox(box, filled=False) for path in paths)
