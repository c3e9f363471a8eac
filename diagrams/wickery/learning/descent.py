"""The mean and variance of a trained network's outputs: chains of kernels, averaged over initialisations."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from wickery.algebra.arithmetic import joined, merge
from wickery.algebra.substitution import contract
from wickery.algebra.term import Index, Tensor, Term, product_of, summed
from wickery.learning.algorithm import Algorithm
from wickery.learning.chains import chain, chain_weight, rotated
from wickery.learning.cumulants import MEAN_NTK, Variable, average
from wickery.learning.histories import WATCHED, Rooted, rooted_kernels
from wickery.learning.shares import OUTPUT, Moments, Share, added, prediction_ranges
from wickery.numeric.formula import Floats

SECOND = 100  # the indices of a covariance's second argument are numbered from here


class Piece(NamedTuple):
    """A chain in the trained output. The free decay is that of the NTK at infinite width.

    The rest of H, of size 1/sqrt(n), is then one more kernel.
    """

    links: tuple[Rooted, ...]
    size: int  # in powers of 1/sqrt(n)
    regression: bool  # whether the first link is the NTK at infinite width

    @property
    def weight_name(self) -> str:
        return " ".join(["weight", *(link.name for link in self.links)])


class Dynamics(NamedTuple):
    """The training set's eigenvectors, and the sum over time of each chain."""

    vectors: Floats
    weights: dict[str, Floats]


def _pieces(order: int) -> Iterator[Piece]:
    ntk, *interacting = rooted_kernels()
    tails = [(size, (ntk,) * size) for size in range(2 * order + 1)]
    for size, tail in tails + [(2, (link,)) for link in interacting] * order:
        yield from (Piece(tail, size, False), Piece((ntk, *tail), size, True))


def _placed(piece: Piece, argument: int) -> tuple[list[Variable], Tensor]:
    """A chain as one argument of an average, with each index split into its neuron and its sample."""

    def sample(index: Index) -> Index:
        return index if index == WATCHED else summed(index.number + SECOND * argument, "N")

    def neuron(index: Index) -> Index:
        return OUTPUT if index == WATCHED else summed(index.number + SECOND * argument, "m")

    factors, modes = chain(piece.links)
    first, *rest = (
        Variable(f.name, tuple(map(neuron, f.indices)), tuple(map(sample, f.indices)), argument)
        for f in factors
    )
    first = first._replace(name=MEAN_NTK) if piece.regression else first
    return [first, *rest], Tensor(piece.weight_name, tuple(map(sample, modes)))


def _averaged(pieces: Sequence[Piece], order: int) -> Iterator[Share]:
    """The mean of one chain, or the covariance of two in either order."""
    variables, weights = zip(*(_placed(piece, argument) for argument, piece in enumerate(pieces)))
    front = product_of(*weights, coefficient=len(set(pieces)))
    by_source: dict[str, list[Term]] = {}
    for source, term in average([v for own in variables for v in own], order, linked=len(pieces) == 1):
        by_source.setdefault(source, []).append(contract(joined(term, front)))
    return (Share(source, term) for source, terms in by_source.items() for term in merge(terms))


@cache
def _shares(arguments: int, order: int) -> list[Share]:
    return [
        share
        for pieces in combinations_with_replacement(_pieces(order), arguments)
        if sum(piece.size for piece in pieces) <= 2 * order
        for share in _averaged(pieces, order)
    ]


def dynamics(ntk: Floats, algorithm: Algorithm, order: int) -> Dynamics:
    """Solve the dynamics for this training kernel. They serve for every test input."""
    eigenvalues, vectors = np.linalg.eigh(ntk)
    chains = {piece.weight_name: piece.links for piece in _pieces(order)}
    return Dynamics(
        vectors, {name: chain_weight(links, eigenvalues, algorithm) for name, links in chains.items()}
    )


def gain(solved: Dynamics, ntk: Floats) -> Floats:
    """At infinite width, how each initial training error moves each test output."""
    training, free = len(solved.vectors), Piece(rooted_kernels()[:1], 0, True)
    return np.asarray(
        ntk[training:, :training] @ (solved.vectors * solved.weights[free.weight_name]) @ solved.vectors.T
    )


def trained(targets: Floats, solved: Dynamics, order: int, tensors: Mapping[str, Floats]) -> Moments:
    """The tensors run over the training and then the test inputs."""
    arrays = {name: rotated(array, solved.vectors) for name, array in tensors.items()}
    arrays |= solved.weights | {"y": targets.T @ solved.vectors}
    ranges = prediction_ranges(targets, len(tensors["Theta"]))
    return Moments(added(_shares(1, order), arrays, ranges), added(_shares(2, order), arrays, ranges), {})
