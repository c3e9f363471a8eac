"""How many digits of a prediction are right. Inverse kernels magnify the errors of the tensors."""

from collections.abc import Callable, Mapping
from functools import reduce

import numpy as np

from wickery.errors import WickeryError
from wickery.learning.shares import Moments
from wickery.numeric.formula import Floats

TENSOR_ERROR = 3e-13  # of an entry, against the largest like it: what quadrature aims at, with a margin
ROUNDING = 1e-11  # of a result that should vanish
WORST_ERROR = 1e-4  # of a result, against the largest of its kind

Theory = Callable[[Mapping[str, Floats]], Moments]


def _sizes(tensor: Floats, training: int) -> Floats:
    """For each entry, the largest that holds its test input no more often, and no other test input.

    So a large test input spoils only its own entries. No result uses an entry with two different ones.
    """
    samples = np.indices(tensor.shape, dtype=np.int16)
    last, tests = samples.max(axis=0), (samples >= training).sum(axis=0)
    used = ((samples < training) | (samples == last)).all(axis=0)
    largest = np.zeros((len(tensor), tensor.ndim + 1))
    np.maximum.at(largest, (last[used], tests[used]), np.abs(tensor[used]))
    largest[:, 0] = largest[:, 0].max()
    return np.asarray(np.maximum.accumulate(largest, axis=1)[last, tests])


def checked(theory: Theory, tensors: Mapping[str, Floats], targets: Floats) -> tuple[Moments, float]:
    """The theory's moments, and how far they move when the tensors are shaken by their own errors.

    What is smaller than that is rounding, such as a variance on the training set, and becomes zero.
    """
    random = np.random.default_rng(0)
    shaken = {
        name: array + TENSOR_ERROR * _sizes(array, len(targets)) * random.standard_normal(array.shape)
        for name, array in tensors.items()
    }
    with np.errstate(over="ignore", invalid="ignore"):
        moments, others = theory(tensors), theory(shaken)
    if not all(np.isfinite(share).all() for shares in moments for share in shares.values()):
        raise WickeryError("The prediction is too large for floating point.", fix="Scale the targets down.")
    diagonal = tensors["K"].diagonal()
    priors = np.maximum(diagonal[: len(targets)].max(), diagonal[len(targets) :, None])
    # A mean or a variance may vanish, so each has a size below which only its absolute error counts.
    floors = np.maximum(np.sqrt(priors), np.abs(targets).max()) / 30, priors / 30**2, np.ones(())
    worst, cleaned = 0.0, []
    for shares, moved, floor in zip(moments, others, floors):
        scales = reduce(np.maximum, map(np.abs, shares.values()), floor)
        scales = np.where(scales, scales, 1)
        errors = {s: np.maximum(np.abs(shares[s] - moved[s]), ROUNDING * floor) for s in shares}
        # One entry may have moved little by chance, so each takes the largest move against its own scale.
        cleaned.append(
            {
                s: np.where(np.abs(shares[s]) > (errors[s] / scales).max() * scales, shares[s], 0.0)
                for s in shares
            }
        )
        worst = max([worst, *(float(error.max() / scales.max()) for error in errors.values())])
    if not worst < WORST_ERROR:
        raise WickeryError(
            "The training kernel is so nearly singular that the prediction cannot be had to four digits.",
            fix="Remove training inputs that nearly equal or depend on the others, "
            "or take fewer --steps, or with bayes allow some --noise-variance.",
        )
    return Moments(*cleaned), worst
