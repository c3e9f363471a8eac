"""Averages over initialisations of products of outputs, errors and kernels, through 1/n.

A moment is a sum over the partitions of its factors into cumulants, and the network engine expands each
of those in the named tensors.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from wickery.algebra.arithmetic import joined
from wickery.algebra.substitution import rename
from wickery.algebra.term import Index, Polynomial, Tensor, free, n_power, product_of, tensors_of
from wickery.api import expand
from wickery.learning.shares import Share
from wickery.reading.kernels import KERNELS

# A cumulant of 2k outputs or nodes of kernels starts at 1/n^(k-1), so larger ones need not be asked for.
LARGEST_CUMULANT = 4

MEAN_NTK = "mean H"  # at infinite width. Beside it, H stands for the rest.
SOURCES = {
    ("z", "z"): "metric's mean",
    ("z", "z", "z", "z"): "metric's fluctuation",
    ("H",): "NTK's mean",
    ("H", "H"): "NTK's fluctuation",
    ("H", "z", "z"): "NTK's fluctuation",
    ("dH", "z"): "dNTK",
    ("ddIH",): "ddNTKs",
    ("ddIIH",): "ddNTKs",
}


class Variable(NamedTuple):
    """An output z, an error eps, a kernel or MEAN_NTK, in one argument of a mean or a covariance."""

    name: str
    neurons: tuple[Index, ...]
    samples: tuple[Index, ...]
    argument: int


def slots(rank: int) -> tuple[list[Index], list[Index]]:
    return [free(f"i{slot}") for slot in range(rank)], [free(f"a{slot}") for slot in range(rank)]


@cache
def cumulant(names: tuple[str, ...]) -> Polynomial:
    """The joint cumulant of outputs and kernels, with the neurons i0, i1, ... and the samples a0, a1, ..."""
    parts, start = [], 0
    for name in names:
        own = range(start, start := start + len(KERNELS.get(name, name)))
        parts.append(f"{name}[{','.join(f'{kind}{slot}' for kind in 'ia' for slot in own)}]")
    return expand(f"{'Cum' if parts[1:] else 'E'}[{', '.join(parts)}]", order=1).total


def tensor_names(order: int, outputs_only: bool = False) -> list[str]:
    """The named tensors in the cumulants through 1/n^order."""
    terms = (
        term
        for names in SOURCES
        if not outputs_only or set(names) == {"z"}
        for term in cumulant(names)
        if -n_power(term) <= order
    )
    return sorted({f.name for term in terms for f in tensors_of(term.factors) if f.indices} - {"delta"})


@cache
def _block(*block: Variable) -> list[Share]:
    if [variable.name for variable in block] == ["eps"]:
        mean = product_of(Tensor("y", block[0].neurons + block[0].samples), coefficient=-1)
        return [Share("", mean), *_block(block[0]._replace(name="z"))]
    block = tuple(sorted(variable._replace(name=variable.name.replace("eps", "z")) for variable in block))
    names = tuple(variable.name for variable in block)
    if MEAN_NTK in names:
        terms = [term for term in cumulant(("H",)) if not n_power(term) and len(names) == 1]
    else:
        terms = [term for term in cumulant(names) if n_power(term) or names != ("H",)]
    neurons, samples = slots(sum(len(variable.samples) for variable in block))
    renaming = dict(zip(neurons, (i for variable in block for i in variable.neurons)))
    renaming |= zip(samples, (a for variable in block for a in variable.samples))
    return [Share(SOURCES[names] if n_power(term) else "", rename(term, renaming)) for term in terms]


def average(variables: Sequence[Variable], order: int, linked: bool = True) -> Iterator[Share]:
    """The product's mean through 1/n^order. Unless already `linked`, a cumulant must span both arguments."""
    if not variables:
        yield from [Share("", product_of())] * linked
        return
    first, *others = variables
    for size in range(LARGEST_CUMULANT):
        for chosen in combinations(range(len(others)), size):
            block = [first, *(others[position] for position in chosen)]
            if sum(len(variable.samples) for variable in block) > LARGEST_CUMULANT:
                continue
            rest = [variable for position, variable in enumerate(others) if position not in chosen]
            spans = linked or len({variable.argument for variable in block}) > 1
            for source, term in _block(*block):
                if (left := order + n_power(term)) >= 0:
                    for other in average(rest, left, spans):
                        yield Share(source or other.source, joined(term, other.term))
