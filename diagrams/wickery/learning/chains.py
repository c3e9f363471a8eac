"""The output after training, as a sum of chains of initial kernels.

The first kernel of a chain changes the watched output. Each later one changes the training error that the
kernel before it ends on, and the last ends on initial errors. Between those events the errors decay freely.
Every index is a neuron with a sample, and the summed ones are eigenvectors of the free training kernel.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from functools import reduce
from itertools import product
from typing import NamedTuple

import numpy as np

from wickery.algebra.term import Index, Tensor, summed
from wickery.learning.algorithm import Algorithm
from wickery.learning.histories import WATCHED, History, Rooted, followed
from wickery.learning.time_sums import weight
from wickery.numeric.formula import Floats


class Chain(NamedTuple):
    """The product of `factors` and of the chain's weight with the indices `modes`, summed over those."""

    factors: tuple[Tensor, ...]
    modes: tuple[Index, ...]


def chain(links: Sequence[Rooted]) -> Chain:
    """The chain of these kernels. With none it is the initial output."""
    if not links:
        return Chain((Tensor("z", (WATCHED,)),), ())
    modes: list[Index] = []
    factors = []
    for link in links:
        slots = [summed(len(modes) + a, "N") for a in range(link.errors)]
        root = modes[-1] if modes else WATCHED
        factors.append(Tensor(link.kernel, (*slots[: link.root], root, *slots[link.root :])))
        modes += slots
    return Chain((*factors, *(Tensor("eps", (index,)) for index in slots)), tuple(modes))


def chain_weight(links: Sequence[Rooted], eigenvalues: Floats, algorithm: Algorithm) -> Floats:
    """The sum over the times of all the chain's events."""
    if not links:
        return np.ones(())
    if algorithm.method == "newton" and algorithm.steps and links[-1].errors == 1:
        # Its step inverts the model's own NTK, so the free solution is complete after one.
        algorithm = replace(algorithm, steps=None)
    start = History(Fraction(1), ())
    histories = [reduce(followed, parts, start) for parts in product(*(link.histories for link in links))]
    return weight(histories, eigenvalues, algorithm)


def rotated(array: Floats, vectors: Floats) -> Floats:
    """The array with the training rows of every axis, which come first, in the basis of these columns."""
    for _ in range(array.ndim):
        training = np.tensordot(array[: len(vectors)], vectors, (0, 0))
        array = np.concatenate([training, np.moveaxis(array[len(vectors) :], 0, -1)], axis=-1)
    return array
