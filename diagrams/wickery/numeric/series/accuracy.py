"""The series in floats. A float is given only when two runs that share no error agree on it.

The check run has a coarser quadrature, and a rounding error added to every term of every layer.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.arithmetic import Arithmetic, Array, floats, long_floats
from wickery.numeric.gaussian.stein import has_closed_form
from wickery.numeric.series.job import Job, Solution
from wickery.numeric.series.program import Program
from wickery.numeric.series.run import Run, overflow, plan

TOLERANCE = 1e-6
MARGIN = 8  # the runs must agree this much better than that
ZERO = 1e-12  # of the largest number on the way, below which a value that is all error counts as zero
TINY, SMALL, HUGE = 1e-300, 1e-50, 1e100
MAX_LONG = 1_000_000  # products that are worth doing in long floats


class Outcome(NamedTuple):
    arrays: list[Array]  # each indexed [stage, power, *samples]
    largest: float  # of all the numbers on the way
    underflow: bool


def _outcome(job: Job, programs: Sequence[Program], numbers: Arithmetic, shaken: bool) -> Outcome:
    random = np.random.default_rng(0)
    smallest, largest = 1.0, 0.0

    def rounding(terms: Array) -> Array:
        return terms * (numbers.epsilon * random.standard_normal(terms.shape))  # type: ignore[no-any-return]

    def watched(state: Array) -> Array:
        nonlocal smallest, largest
        sizes = np.abs(state[np.abs(state) > 0])
        smallest, largest = sizes.min(initial=smallest), sizes.max(initial=largest)
        return state

    run = Run(job.network, job.rows, job.subsets, numbers, rounding if shaken else None)
    with np.errstate(all="ignore"):
        states = run.states(programs)
        arrays = list(job.assembled(job.recorded(programs, states if shaken else map(watched, states)), run))
    if (
        largest > HUGE
        and not all(np.isfinite(array.astype(float)).all() for array in arrays)
        and smallest > TINY
    ):
        raise overflow("The answer")
    # A product of small numbers may have become zero in one step, and then it was never seen to be small.
    inputs = np.abs(job.network.inputs[job.rows]).max(axis=1)
    lost = inputs[inputs > 0].min(initial=smallest) < SMALL and not all(array.all() for array in arrays)
    return Outcome(arrays, float(largest), bool(smallest < TINY or lost))


def _compared(result: Outcome, check: Outcome) -> tuple[list[Array], float, float]:
    """The values, the worst relative error of those that are resolved, and the bound on those set to zero."""
    arrays, worst, bound = [], 0.0, 0.0
    for values, others in zip(result.arrays, check.arrays):
        entries = values.reshape(*values.shape[:2], -1).astype(float)
        size = np.abs(entries).max(axis=2)
        error = MARGIN * np.abs(values - others).reshape(entries.shape).astype(float).max(axis=2)
        zero = (size < error) & (error <= ZERO * result.largest)
        bound = max(bound, error[zero].max(initial=0))
        with np.errstate(all="ignore"):
            ratios = np.where(zero | (error < TINY), 0, error / size)
        worst = max(worst, np.where(np.isnan(ratios), np.inf, ratios).max(initial=0))
        arrays.append(np.where((zero | (size < TINY))[..., None], 0.0, entries).reshape(values.shape) + 0.0)
    return arrays, worst, bound


def in_floats(job: Job, check: bool = True) -> Solution:
    """More effort is spent until the values settle. The notes tell of any that are only known to be tiny."""
    sigma = job.network.activation
    if sigma.parameters:
        raise WickeryError(
            f"The activation {sigma} has the symbol {sigma.parameters[0]}.",
            fix="Give a number in its place, or ask for --exact or --depth L.",
        )
    programs = plan(job.wanted, job.stages, job.network, job.subsets, job.wanted)
    outcome = cache(lambda numbers, shaken=False: _outcome(job, programs, numbers, shaken))
    if not check:
        return Solution(job.with_deltas(outcome(floats()).arrays), [])
    products = sum(
        len(block.by_equation) * block.within.shape[1] for each in programs for block in each.blocks
    )
    attempts = [(floats(1), floats(0))]
    if not has_closed_form(sigma):
        attempts.append((floats(2), floats(1)))
    elif products <= MAX_LONG:
        attempts += [(long_floats(effort + 1), long_floats(effort)) for effort in range(3)]
    for attempt, (fine, coarse) in enumerate(attempts):
        arrays, worst, bound = _compared(outcome(fine), outcome(coarse, True))
        if worst <= TOLERANCE and (not bound or attempt >= len(attempts) // 2):  # a zero gets a closer look
            notes = [f"A coefficient that is given as 0 is below {2 * bound:.0e}."] * bool(bound)
            notes += [f"Values below {TINY:g} are given as 0."] * outcome(fine).underflow
            return Solution(job.with_deltas(arrays), notes)
    if sigma.kinks and worst > 0.01 and (attempts[2:] or not job.network.inputs[job.rows].any(axis=1).all()):
        raise WickeryError(
            f"This has no value for {sigma} on these inputs: it is infinite, or depends on the side from which "
            "the kink is approached.",
            fix="Avoid zero and parallel inputs, let Cb be positive, or use a smooth activation.",
        )
    raise WickeryError(
        f"This cannot be evaluated to {TOLERANCE:g}: two independent runs differ by {worst / MARGIN:.0e} of it, "
        f"and they must agree to {TOLERANCE / MARGIN:.0e}.",
        fix="Its terms nearly cancel, as they do for nearly parallel inputs, or the layers amplify rounding "
        "errors. Lower --order or the depth, or use inputs that are further apart.",
    )
