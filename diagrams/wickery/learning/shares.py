"""A prediction's terms, added up by the cumulant that each comes from."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from wickery.algebra.term import Index, Term, free
from wickery.learning.contraction import value
from wickery.learning.histories import WATCHED
from wickery.numeric.formula import Floats

OUTPUT = free("i")

Shares = dict[
    str, Floats
]  # by source: "" is the value at infinite width, and the others are coefficients of 1/n


class Share(NamedTuple):
    source: str
    term: Term


class Moments(NamedTuple):
    """The mean and the variance are indexed [test row][output]. Only Bayesian learning has an evidence."""

    mean: Shares
    variance: Shares
    log_evidence: Shares


def prediction_ranges(targets: Floats, samples: int) -> dict[str, range]:
    """What the indices run over, when the training samples come before the test samples."""
    training, outputs = targets.shape
    return {
        "N": range(training),
        WATCHED.name: range(training, samples),
        "m": range(outputs),
        OUTPUT.name: range(outputs),
    }


def added(
    shares: Iterable[Share],
    arrays: Mapping[str, Floats],
    ranges: Mapping[str, range],
    axes: Sequence[Index] = (WATCHED, OUTPUT),
) -> Shares:
    known = {**arrays, "n": np.ones(())}
    sums: Shares = {}
    for source, term in shares:
        sums[source] = sums.get(source, 0) + value(term, known, ranges, axes)
    return sums
