"""A prediction beside real networks: against the width for a few numbers, and else against the test input."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from wickery.plot import Panel, Plot, Series

if TYPE_CHECKING:
    from wickery.learning.prediction import Prediction

FEW = 4  # test inputs times outputs, each of which gets a row of panels
MOST_OUTPUTS = 10
QUANTITIES = ("mean", "variance")
INFINITE, SERIES = "infinite width", "through $1/n$"


def prediction_plot(prediction: Prediction) -> Plot:
    tests, outputs = prediction.mean.shape[:2]
    if tests * outputs <= FEW:
        places = [(name, at) for at in np.ndindex(tests, outputs) for name in QUANTITIES]
        places += [("log_evidence", ())] * (prediction.log_evidence is not None)
        return Plot(tuple(_by_width(prediction, name, at) for name, at in places))
    shown = range(min(outputs, MOST_OUTPUTS))
    return Plot(tuple(_by_input(prediction, name, output) for output in shown for name in QUANTITIES))


def _real(prediction: Prediction) -> str:
    return "weighted networks" if prediction.method == "bayes" else "trained networks"


def _by_width(prediction: Prediction, name: str, at: tuple[int, ...]) -> Panel:
    widths, series = prediction.widths, getattr(prediction, name)[at]
    if len(widths) > 1:
        smooth = np.geomspace(widths[0] / 1.15, widths[-1] * 1.15, 60)
    else:
        smooth = (widths[0] if widths else 64) * np.geomspace(1 / 2, 8, 60)
    curves = [Series(INFINITE, list(smooth), [series[0]] * len(smooth), "dashed", group=0)]
    if prediction.order:
        curves.append(Series(SERIES, list(smooth), series[0] + series[1] / smooth, group=0))
    if runs := prediction.simulations:
        means, errors = (
            [np.asarray(getattr(run, key))[at] for run in runs] for key in (name, f"{name}_error")
        )
        curves.append(Series(_real(prediction), widths, means, "points", errors))
    which = [
        f"{word} {k}"
        for word, k, size in zip(("test input", "output"), at, prediction.mean.shape)
        if size > 1
    ]
    return Panel(tuple(curves), "width $n$", name.replace("_", " "), x_scale="log", title=", ".join(which))


def _by_input(prediction: Prediction, name: str, output: int) -> Panel:
    test, series = prediction.task.test, getattr(prediction, name)[:, output]
    on_a_line = test.shape[1] == 1
    rows = np.argsort(test[:, 0]) if on_a_line else np.arange(len(test))
    x = list(test[rows, 0] if on_a_line else rows)
    curves = [Series(INFINITE, x, series[rows, 0], "dashed", group=0)]
    if prediction.order:
        for group, n in enumerate(prediction.widths, 1):
            curves.append(
                Series(f"{SERIES}, $n={n}$", x, getattr(prediction.at(n), name)[rows, output], group=group)
            )
        if not prediction.widths:
            curves.append(Series("coefficient of $1/n$", x, series[rows, 1], group=1))
    for group, run in enumerate(prediction.simulations, 1):
        mean, error = (getattr(run, key)[rows, output] for key in (name, f"{name}_error"))
        curves.append(Series(f"{_real(prediction)}, $n={run.width}$", x, mean, "points", error, group))
    title = f"output {output}" * (prediction.mean.shape[1] > 1)
    return Panel(tuple(curves), "test input $x$" if on_a_line else "test row", name, title=title)
