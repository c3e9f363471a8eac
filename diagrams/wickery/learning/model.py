"""One given model: its kernels, and its outputs after training, with no average over initialisations."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import opt_einsum
from numpy.typing import ArrayLike

from wickery.algebra.term import Tensor, product_of
from wickery.errors import WickeryError
from wickery.learning.algorithm import Algorithm
from wickery.learning.chains import chain, chain_weight, rotated
from wickery.learning.contraction import value
from wickery.learning.histories import WATCHED, Rooted, rooted_kernels
from wickery.learning.time_sums import speed_of, weight
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network
from wickery.reading.kernels import KERNELS

MAX_ENTRIES = 2 * 10**7  # in one projector


class Solution(NamedTuple):
    """A model's outputs after training: `free` is kernel regression, and each projector adds its share."""

    free: Floats
    shares: dict[str, Floats]

    @property
    def total(self) -> Floats:
        return sum(self.shares.values(), self.free)


def _array(given: ArrayLike, name: str) -> Floats:
    try:
        array = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise WickeryError(f"{name} is not an array of real numbers.") from None
    if not array.size or not np.isfinite(array).all():
        raise WickeryError(f"{name} is empty, or has an entry that is not finite.")
    return array


def _kernel(given: ArrayLike, name: str, rows: int | None = None) -> Floats:
    array = _array(given, name)
    shape = (rows or len(np.atleast_1d(array)),) * len(KERNELS[name])
    if array.shape != shape:
        raise WickeryError(
            f"The shape of {name} is {array.shape}, and it should be {shape}.",
            fix="Each axis runs over all samples and, within a sample, over its outputs.",
        )
    return array


def _spectrum(
    ntk: Floats, training: int, algorithm: Algorithm, rank: int
) -> tuple[Floats, Floats, Algorithm]:
    if training**rank > MAX_ENTRIES:
        raise WickeryError(
            f"With {training} training rows an array would have {training**rank:,} entries, "
            f"and the limit is {MAX_ENTRIES:,}.",
            fix="Use fewer training samples.",
        )
    eigenvalues, vectors = np.linalg.eigh(ntk[:training, :training])
    rounding = 1e-6 * np.abs(ntk).max()
    if np.abs(ntk - ntk.T).max() > rounding or eigenvalues[0] < -rounding * training:
        raise WickeryError("H is not a kernel: it must be symmetric, with no negative eigenvalue.")
    return eigenvalues, vectors, algorithm.fitted(eigenvalues[0], eigenvalues[-1])


def kernels_of(*derivatives: ArrayLike, rates: ArrayLike = 1.0) -> dict[str, Floats]:
    """A model's kernels, from the first, and if given second and third, derivatives of its outputs.

    Each has an axis for the outputs, and then axes for the parameters, whose learning rates are `rates`.

    >>> kernels_of([[1.0, 2.0]], rates=[1, 0.5])
    {'H': array([[3.]])}
    """
    arrays = [_array(given, f"Derivative {order}") for order, given in enumerate(derivatives, 1)]
    if not arrays or any(
        a.shape != arrays[0].shape[:1] + arrays[0].shape[-1:] * k for k, a in enumerate(arrays, 1)
    ):
        raise WickeryError("Derivative k needs an axis for the outputs, and then k axes for the parameters.")
    by_parameter = _array(rates, "rates")
    if by_parameter.shape not in ((), arrays[0].shape[1:]):
        raise WickeryError("Give one learning rate, or one for each parameter.")
    by_parameter = np.broadcast_to(by_parameter, arrays[0].shape[1:])
    kernels = {}
    for name, slots in KERNELS.items():
        if max(map(len, slots)) <= len(arrays):
            rows = [str(position) for position in range(len(slots))]
            operands = [(arrays[len(own) - 1], [row, *own]) for row, own in zip(rows, slots)]
            operands += [(by_parameter, [e]) for e in sorted({e for own in slots for e in own})]
            kernels[name] = opt_einsum.contract(*(item for pair in operands for item in pair), rows)
    return kernels


def projector_arrays(ntk: ArrayLike | Network, algorithm: Algorithm) -> dict[str, Floats]:
    if isinstance(ntk, Network):
        from wickery.numeric.evaluate import tensors

        ntk = tensors(ntk, ["Theta"])["Theta"]
    kernel = _kernel(ntk, "H")
    ntk_link, *links = rooted_kernels()
    rank = links[-1].errors
    lagging = algorithm.steps is not None
    eigenvalues, vectors, algorithm = _spectrum(kernel, len(kernel), algorithm, rank + lagging)
    arrays = {"h": eigenvalues, "vectors": vectors, "eta": np.asarray(algorithm.eta)}
    if algorithm.method != "gd":
        del arrays["eta"]
    if not lagging:
        for errors in range(1, 2 if algorithm.method == "newton" else rank + 1):
            eta = float(arrays.get("eta", 0))
            arrays[f"X_{'I' * errors}"] = 1 / speed_of(np.ix_(*[eigenvalues] * errors), eta)
    for link in (ntk_link, *links):
        arrays[link.name] = weight(link.histories, eigenvalues, algorithm)
        if lagging and link is not ntk_link:
            passed = chain_weight([ntk_link, link], eigenvalues, algorithm)
            arrays[link.lag_name] = arrays[link.name] + (passed.T * eigenvalues).T
    return arrays


def trained_outputs(
    z: ArrayLike, targets: ArrayLike, kernels: dict[str, ArrayLike], algorithm: Algorithm
) -> Solution:
    outputs, y = np.atleast_1d(_array(z, "z")), np.atleast_1d(_array(targets, "targets"))
    if y.shape[1:] != outputs.shape[1:] or len(y) > len(outputs):
        raise WickeryError(
            f"The targets, of shape {y.shape}, do not match the outputs z, of shape {outputs.shape}.",
            fix="z holds the training and then the test samples. Give one target for each of the first.",
        )
    if "H" not in kernels or kernels.keys() - KERNELS.keys():
        raise WickeryError(
            f"The kernels are {', '.join(KERNELS)}, and H is needed. Given: {', '.join(kernels)}."
        )
    arrays = {name: _kernel(given, name, outputs.size) for name, given in kernels.items()}
    rank = max(array.ndim for array in arrays.values())
    eigenvalues, vectors, algorithm = _spectrum(arrays["H"], y.size, algorithm, rank)
    arrays |= {"z": outputs.ravel(), "eps": outputs.ravel() - np.pad(y.ravel(), (0, outputs.size - y.size))}
    arrays = {name: rotated(array, vectors) for name, array in arrays.items()}
    ranges = {"N": range(y.size), WATCHED.name: range(outputs.size)}
    ntk, *links = rooted_kernels()

    def share(*last: Rooted) -> Floats:
        """A kernel at the watched output, and its regression from the training set."""
        total = np.zeros(outputs.size)
        for kernels in (last, (ntk, *last)):
            (factors, modes), weights = chain(kernels), chain_weight(kernels, eigenvalues, algorithm)
            term = product_of(*factors, Tensor("weight", modes))
            total += value(term, arrays | {"weight": weights}, ranges, [WATCHED])
        return rotated(total, vectors.T).reshape(outputs.shape)

    return Solution(share(), {link.name: share(link) for link in links if link.kernel in arrays})
