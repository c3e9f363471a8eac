"""A float is given only when two runs that share no error agree on it.

The check run has a coarser quadrature, and rounding errors put into every number of every layer.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.arithmetic import Arithmetic, Array, floats, long_floats
from wickery.numeric.gaussian.stein import has_closed_form
from wickery.numeric.series.run import overflow

TOLERANCE = 1e-6
MARGIN = 8  # the runs must agree this much better than that
ROUNDING = 2.0**-52
ZERO = 1e-12  # of the numbers that it came from, below which a value that is all error counts as zero
MAX_LONG = 3_000_000  # products that are worth doing in long floats


class Outcome(NamedTuple):
    arrays: list[Array]  # each indexed [layer, power, *samples]
    size: float  # of the largest number in the last stages
    underflow: bool


Compute = Callable[[Arithmetic, float], Outcome]  # with that noise


def _compared(result: Outcome, check: Outcome) -> tuple[list[Array], float, float]:
    """The values, the worst relative error of those that are resolved, and the bound on those set to zero."""
    arrays, worst, bound = [], 0.0, 0.0
    for values, others in zip(result.arrays, check.arrays):
        entries = values.reshape(*values.shape[:2], -1).astype(float)
        size = np.abs(entries).max(axis=2)
        error = MARGIN * np.abs(values - others).reshape(entries.shape).astype(float).max(axis=2)
        if not np.isfinite(size).all():
            raise overflow("The answer")
        zero = (size < error) & (error <= ZERO * result.size)
        bound = max(bound, error[zero].max(initial=0))
        ratios = np.where(zero | (error == 0), 0, error / size)
        worst = max(worst, np.nan_to_num(ratios, nan=np.inf).max(initial=0))
        arrays.append(np.where(zero[..., None], 0.0, entries).reshape(values.shape) + 0.0)
    return arrays, worst, bound


def settled(compute: Compute, sigma: Activation, products: int) -> tuple[list[Array], list[str]]:
    """The values, with notes on any that are only known to be tiny. More effort is spent until they settle."""
    attempts = [(floats(1), floats(0), ROUNDING)]
    if not has_closed_form(sigma):
        attempts.append((floats(2), floats(1), ROUNDING))
    elif products <= MAX_LONG:
        attempts.append((long_floats(1), long_floats(0), 1e-48))
    for attempt, (fine, coarse, noise) in enumerate(attempts, 1):
        with np.errstate(all="ignore"):
            result = compute(fine, 0)
            arrays, worst, bound = _compared(result, compute(coarse, noise))
        if worst <= TOLERANCE and (not bound or attempt == len(attempts)):
            notes = [f"A coefficient that is given as 0 is below {bound:.0e}."] * bool(bound)
            return arrays, notes + ["Values below 1e-300 are given as 0."] * result.underflow
    if worst > 1e-2 and sigma.kinks:
        raise WickeryError(
            f"This has no value for {sigma} on these inputs: it is infinite, or depends on the side of the kink "
            "from which it is approached.",
            fix="Avoid zero and parallel inputs, let Cb be positive, or use a smooth activation.",
        )
    raise WickeryError(
        f"This cannot be evaluated to {TOLERANCE:g}: two independent runs differ by {worst / MARGIN:.0e} of it.",
        fix="Its terms nearly cancel, or the layers amplify rounding errors. Evaluate the terms one by one, or "
        "use fewer layers.",
    )
