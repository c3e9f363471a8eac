import re

import numpy as np
import pytest

from wickery import render
from wickery.plot import Panel, Plot, Series, literal
from wickery_render.plots import figure

X = list(range(1, 41))
CROWDED = Panel(
    (
        *(Series(f"wave {k}", X, np.sin(np.array(X) / 2 + k)) for k in range(3)),
        Series("sampled", [2, 20, 39], [0.9, 0, -0.9], "points", [0.3, 0.3, 0.3]),
    ),
    "layer",
    "a label that is far longer than the axis beside which it has to stand, and then some",
    title=literal(r"leaky_relu(0.1) <b> $\frac z^2 {"),
)


@pytest.mark.parametrize("width", [240, 450])
def test_the_legend_covers_no_data_and_nothing_is_clipped(width):
    whole = figure(Plot((CROWDED, Panel(CROWDED.series[:1], "x", "y", "log"))), width)
    whole.draw_without_rendering()
    assert whole.get_figwidth() * 72 <= width
    for ax in whole.axes:
        legend = ax.get_legend().get_window_extent()
        assert not any(legend.count_contains(ax.transData.transform(line.get_xydata())) for line in ax.lines)
        for label in ax.title, ax.xaxis.label, ax.yaxis.label:
            assert all(whole.bbox.contains(*corner) for corner in label.get_window_extent().corners())


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("suffix", ["svg", "pdf"])
def test_two_runs_give_the_same_bytes_and_words_stay_text(tmp_path, suffix):
    paths = [tmp_path / f"{name}.{suffix}" for name in "ab"]
    for path in paths:
        render.plot(Plot((CROWDED,)), path)
    assert paths[0].read_bytes() == paths[1].read_bytes()
    assert not re.search(rb"/Type3|<b>", paths[0].read_bytes())
