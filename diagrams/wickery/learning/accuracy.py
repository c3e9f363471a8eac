"""How many digits of a prediction are right. Inverse kernels magnify the errors of the tensors."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from wickery.errors import WickeryError
from wickery.learning.shares import Moments
from wickery.numeric.formula import Floats

TENSOR_ERROR = 3e-13  # of an entry, against its tensor's largest: what quadrature aims at, with a margin
ROUNDING = 1e-11  # of a result that should vanish
WORST_ERROR = 1e-4  # of a result, against the largest of its kind

Theory = Callable[[Mapping[str, Floats]], Moments]


def checked(theory: Theory, tensors: Mapping[str, Floats], targets: Floats) -> tuple[Moments, float]:
    """The theory's moments, and how far they move when the tensors are shaken by their own errors.

    What is smaller than that is rounding, such as a variance on the training set, and becomes zero.
    """
    random = np.random.default_rng(0)
    shaken = {
        name: array + TENSOR_ERROR * np.abs(array).max() * random.standard_normal(array.shape)
        for name, array in tensors.items()
    }
    with np.errstate(over="ignore", invalid="ignore"):
        moments, others = theory(tensors), theory(shaken)
    if not all(np.isfinite(share).all() for shares in moments for share in shares.values()):
        raise WickeryError("The prediction is too large for floating point.", fix="Scale the targets down.")
    prior = float(tensors["K"].diagonal().max())
    # A mean or a variance may vanish, so each has a size below which only its absolute error counts.
    floors = max(math.sqrt(prior), np.abs(targets).max()) / 30, prior / 30**2, 1.0
    worst, cleaned = 0.0, []
    for shares, moved, floor in zip(moments, others, floors):
        scale = max([floor, *(np.abs(share).max() for share in shares.values())]) or 1.0
        errors = {s: max(np.abs(shares[s] - moved[s]).max(), ROUNDING * floor) for s in shares}
        cleaned.append({s: np.where(np.abs(shares[s]) > errors[s], shares[s], 0.0) for s in shares})
        worst = max([worst, *(float(error / scale) for error in errors.values())])
    if not worst < WORST_ERROR:
        raise WickeryError(
            "The training kernel is so nearly singular that the prediction cannot be had to four digits.",
            fix="Remove training inputs that nearly equal or depend on the others, "
            "or take fewer --steps, or with bayes allow some --noise-variance.",
        )
    return Moments(*cleaned), worst
