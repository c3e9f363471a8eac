"""A prediction as text and as JSON, with its conventions."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from wickery.learning.algorithm import Algorithm
from wickery.numeric.simulate import with_error
from wickery.numeric.tables import aligned

if TYPE_CHECKING:
    from wickery.learning.prediction import Prediction

HEADS = ("", "test", "output")
STEPS = {
    "gd": "A step moves each parameter by -eta times its learning rate times the loss's gradient.",
    "flow": "Each parameter moves at minus its learning rate times the loss's gradient.",
    "newton": "A step is one of gradient descent, with the errors divided by eta times the current NTK.",
}

Row = tuple[str, ...]


def conventions(prediction: Prediction) -> list[str]:
    task, learning = prediction.task, prediction.learning
    outputs = task.targets.shape[1]
    lines = task.network.conventions(widths=len(prediction.simulations) < 2)
    lines.append(
        f"The samples are the training set. The top layer has {outputs} output{'s' * (outputs > 1)}. "
        "Test inputs and outputs count from 0 too."
    )
    if isinstance(learning, Algorithm):
        lines.append(
            "The loss is half the squared error, summed (not averaged) over training inputs and outputs. "
            f"{STEPS[learning.method]} Mean and variance are over initialisations."
        )
        if prediction.default_eta and learning.method == "gd":
            lines.append("By default, eta is 1 over the largest eigenvalue of Theta on the training set.")
    else:
        lines.append(
            f"The prior is the initialisation, and each target has Gaussian noise of variance {learning:g}. "
            "The variance shown is the output's, without that noise. The evidence is the targets' density."
        )
    if prediction.simulations:
        run = prediction.simulations[-1]
        how = "trained in mirrored pairs" if isinstance(learning, Algorithm) else "weighted by their evidence"
        lines.append(
            f"{run.networks:,} networks from seed {run.seed}, {how}. The error is one standard error."
        )
    return [*lines, *task.notes]


def cautions(prediction: Prediction) -> list[str]:
    found, leading = [], prediction.variance[..., 0]
    if prediction.error > 1e-7:
        digits = int(-np.log10(prediction.error))
        found.append(f"Caution: the training kernel is nearly singular, so only {digits} digits are right.")
    narrow = [
        n for n in prediction.widths if (np.abs(prediction.at(n).variance - leading) > leading / 2).any()
    ]
    if narrow:
        found.append(
            f"Caution: at n = {', '.join(map(str, narrow))} the correction to a variance is over half its "
            "leading term, so higher orders may matter."
        )
    return found


def _plain(value: Any) -> Any:
    """The value without NumPy's types, and without the entries that do not apply."""
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items() if item is not None}
    return list(map(_plain, value)) if isinstance(value, list) else np.asarray(value).tolist()


def as_json(prediction: Prediction) -> dict[str, Any]:
    learning, n = prediction.learning, prediction.task.network.n
    settings = (
        vars(learning) if isinstance(learning, Algorithm) else {"method": "bayes", "noise_variance": learning}
    )
    numbers = {
        "order": prediction.order,
        **{name: getattr(prediction, name) for name in prediction.shares},
        "shares": prediction.shares,
        "value": {"width": n, **prediction.at(n)._asdict()} if n else None,
        "simulations": [run._asdict() for run in prediction.simulations] or None,
    }
    return dict(_plain(settings | numbers)) | {
        "cautions": cautions(prediction),
        "conventions": conventions(prediction),
    }


def _places(prediction: Prediction) -> Iterator[tuple[Row, str, tuple[int, ...]]]:
    """Each number of the prediction: its labels, its quantity, and where it is in that."""
    for name in prediction.shares:
        for at in np.ndindex(getattr(prediction, name).shape[:-1]):
            yield (name.replace("_", " "), *(map(str, at) if at else ("", ""))), name, at


def _series_rows(prediction: Prediction) -> Iterator[Row]:
    yield (*HEADS, *("n = infinity", "times 1/n")[: prediction.order + 1])
    series = {name: getattr(prediction, name) for name in prediction.shares}
    for labels, name, at in _places(prediction):
        yield (*labels, *(f"{value:.6g}" for value in series[name][at]))


def _share_rows(prediction: Prediction) -> Iterator[Row]:
    shares = prediction.shares
    yield (*HEADS, *shares["mean"])
    for labels, name, at in _places(prediction):
        yield (*labels, *(f"{share[at]:.6g}" for share in shares[name].values()))


def _width_rows(prediction: Prediction) -> Iterator[Row]:
    runs, spread = prediction.simulations, prediction.variance[..., 0]
    yield (*HEADS, "n", "series", *("real networks", "difference/error") * bool(runs))
    values = {n: prediction.at(n) for n in prediction.widths}
    for labels, name, at in _places(prediction):
        for k, n in enumerate(values):
            theory = np.asarray(getattr(values[n], name))[at]
            row = (*labels, str(n), f"{theory:.6g}")
            if not runs:
                yield row
                continue
            mean, error = (np.asarray(getattr(runs[k], key))[at] for key in (name, f"{name}_error"))
            # Where all networks agree, as on the training set, the error only shows when training stopped.
            noisy = error > 1e-6 * abs(mean) and (not at or spread[at])
            yield (*row, with_error(mean, error), f"{(mean - theory) / error:+.1f}" if noisy else "")


def as_text(prediction: Prediction) -> str:
    learning = prediction.learning
    how = learning.describe() if isinstance(learning, Algorithm) else "Bayesian learning"
    tables = {f"The outputs by {how}": _series_rows(prediction)}
    if prediction.order:
        tables["The coefficient of 1/n, by its source"] = _share_rows(prediction)
    if prediction.widths:
        tables["At finite width"] = _width_rows(prediction)
    blocks = [[title, *aligned(list(rows))] for title, rows in tables.items()]
    return "\n\n".join(map("\n".join, filter(None, [*blocks, cautions(prediction), conventions(prediction)])))
