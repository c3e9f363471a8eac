"""A polynomial in averages and tensors, as terms in which every neuron has a number."""

from __future__ import annotations

import math
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, joined, within_limit
from wickery.algebra.calculus import moebius, partitions
from wickery.algebra.layers import above
from wickery.algebra.substitution import is_delta, rename, renamed_factor, sum_over
from wickery.algebra.term import (
    DIRECTION,
    FIXED,
    FREE,
    SUMMED,
    Average,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    fixed,
    indices_of,
    monomial,
    product_of,
    tensors_of,
)
from wickery.errors import WickeryError
from wickery.numeric.series.equations import first_power

MAX_NEURONS = 7


class Piece(NamedTuple):
    """One term, in which every neuron has a number."""

    coefficient: Fraction
    deltas: Monomial  # between free neurons
    factors: Monomial
    free: tuple[Index, ...]  # the question's free samples
    summed: tuple[Index, ...]  # samples, but for those that only the lines of a diagram carry
    named: tuple[Index, ...]

    @property
    def first(self) -> int:
        return sum(first_power(*item) for item in self.factors)


def _neuron_layers(tensor: Tensor) -> tuple[str, ...]:
    """The layer of each of its leading slots that holds a neuron."""
    if tensor.name == "W":
        return tensor.layer, above(tensor.layer, -1)
    return ("0",) if tensor.name == "x" else (tensor.layer,) * (tensor.name in ("z", "sigma", "b"))


def _with_indices(factor: Factor, change: dict[tuple[str | None, Index], Index]) -> Factor:
    """Rename by slot: a neuron is known by its layer, and a sample by None."""
    if isinstance(factor, Tensor):
        layers = [*_neuron_layers(factor), *[None] * len(factor.indices)]
        return factor._replace(indices=tuple(change.get(key, key[1]) for key in zip(layers, factor.indices)))
    parts = tuple(tuple((_with_indices(inner, change), k) for inner, k in part) for part in factor.parts)
    lines = tuple(tuple(change.get((None, index), index) for index in line) for line in factor.lines)
    return renamed_factor(Average(factor.name, parts, lines), {})


def _coincidences(neurons: list[Index]) -> Iterator[tuple[list[list[Index]], Term]]:
    """Each way for neurons to coincide, with terms that add up to 1 where just those do, and else to 0."""
    for blocks in partitions(neurons):
        for groups in partitions(blocks):
            ties = [[index for block in group for index in block] for group in groups]
            if all(sum(index.kind == FIXED for index in tie) < 2 for tie in ties):
                deltas = (delta(tie[0], index) for tie in ties for index in tie[1:])
                yield blocks, product_of(*deltas, coefficient=math.prod(moebius(len(g)) for g in groups))


def _numbered(average: Average) -> Iterator[Term]:
    """The neurons of a layer are alike, so all that matters is which are the same."""
    neurons: dict[str, dict[Index, None]] = {}
    for tensor in tensors_of(((average, 1),)):
        for layer, index in zip(_neuron_layers(tensor), tensor.indices):
            if layer != "0":
                neurons.setdefault(layer, {})[index] = None
    choices = []
    for indices in map(list, neurons.values()):
        if all(index.kind == FIXED for index in indices):
            choices.append([([[index] for index in indices], product_of())])
        elif len(indices) > MAX_NEURONS:
            raise WickeryError(
                f"One average has {len(indices)} free or summed neurons in a layer, and the limit is {MAX_NEURONS}.",
                fix="Give the neurons numbers, as in z[0,a] z[1,a].",
            )
        else:
            choices.append(list(_coincidences(indices)))
    within_limit(math.prod(map(len, choices)))
    for chosen in product(*choices):
        numbers: dict[tuple[str | None, Index], Index] = {
            (layer, index): fixed(number)
            for layer, (blocks, _) in zip(neurons, chosen)
            for number, block in enumerate(sorted(blocks, key=lambda block: (-len(block), block)))
            for index in block
        }
        yield joined(product_of(_with_indices(average, numbers)), *(ties for _, ties in chosen))


def _components(term: Term, dimension: int) -> Iterator[Term]:
    """The inputs' components are not alike, so a sum over them is written out."""
    held = {
        i for t in tensors_of(term.factors) for layer, i in zip(_neuron_layers(t), t.indices) if layer == "0"
    }
    for index in held:
        if index.kind == FREE:
            raise WickeryError(
                f"The index {index.name} is a free component of the input.",
                fix="Give it a number, or sum over it.",
            )
        if (last := index.number if index.kind == FIXED else length_of(index, dimension) - 1) >= dimension:
            raise WickeryError(
                f"There is no component {last} of the inputs.", fix=f"They have {dimension}, counted from 0."
            )
    sums = sorted(index for index in held if index.kind == SUMMED)
    ranges = [range(length_of(index, dimension)) for index in sums]
    within_limit(math.prod(map(len, ranges)))
    for values in product(*ranges):
        yield rename(term, dict(zip(sums, map(fixed, values))))


def length_of(index: Index, whole: int) -> int:
    """How many values an index takes, in a slot that has `whole`."""
    return int(index.name) if index.name.isdigit() and index.kind == SUMMED else whole


def _with_numbered_neurons(term: Term) -> Iterator[Term]:
    averages = [f for f, k in term.factors if isinstance(f, Average) and f.name == "E" for _ in range(k)]
    rest = Term(term.coefficient, tuple(item for item in term.factors if item[0] not in averages))
    for tensor in tensors_of(tuple(item for item in rest.factors if item[0].name == "E")):
        if any(index.kind != FIXED for index in tensor.indices[: len(_neuron_layers(tensor))]):
            raise WickeryError(
                "This divides by an average with a free neuron.", fix="Give the neuron a number."
            )
    choices = [list(_numbered(average)) for average in averages]
    within_limit(math.prod(map(len, choices)))
    sums = {index for index in indices_of(term.factors) if index.kind == SUMMED}
    for chosen in product(*choices):
        yield sum_over(joined(rest, *chosen), sums)


def _row(number: int) -> Index:
    """A sample that is given by number, told apart from the neuron of that number."""
    return Index(FREE, 0, str(number))


def _piece(term: Term, free: tuple[Index, ...]) -> Piece:
    others = tuple(item for item in term.factors if not is_delta(item[0]))
    samples = {
        *free,
        *(index for index in indices_of(term.factors) if index.kind == SUMMED),
        *(i for t in tensors_of(others) for i in t.indices[len(_neuron_layers(t)) :] if i.kind != FIXED),
    }
    deltas = tuple(
        item for item in term.factors if item not in others and not samples & set(indices_of((item,)))
    )
    rest = [item for item in term.factors if item not in deltas]
    numbers: dict[tuple[str | None, Index], Index] = {
        (None, index): _row(index.number) for index in indices_of(tuple(rest)) if index.kind == FIXED
    }
    factors = monomial((_with_indices(factor, numbers), k) for factor, k in rest)
    indices = {index for index in indices_of(factors) if index.kind not in (FIXED, DIRECTION)}
    blobs = [factor for factor, _ in factors if isinstance(factor, Average)]
    ends = {index for blob in blobs for line in blob.lines for index in line}
    ends -= {index for blob in blobs for part in blob.parts for index in indices_of(part)}
    summed = sorted(index for index in indices - ends if index.kind == SUMMED)
    named = sorted(index for index in indices if index.kind == FREE and index.name.isdigit())
    return Piece(term.coefficient, deltas, factors, free, tuple(summed), tuple(named))


def pieces_of(polynomial: Polynomial, free: tuple[Index, ...], dimension: int) -> list[Piece]:
    terms = (part for term in polynomial for part in _components(term, dimension))
    return [_piece(term, free) for term in collect(t for term in terms for t in _with_numbered_neurons(term))]
