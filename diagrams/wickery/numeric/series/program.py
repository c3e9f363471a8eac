"""One layer's equations as arrays, so that a layer costs a few calls to NumPy however many terms it has."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import lru_cache
from itertools import groupby

import numpy as np
import sympy

from wickery.errors import WickeryError
from wickery.numeric.arithmetic import Arithmetic, Array, Rows
from wickery.numeric.gaussian import Integrand
from wickery.numeric.series.subsets import Subsets
from wickery.numeric.series.sums import Quantity, Sum

MAX_VALUES = 10**8
BATCH = 2**18
Rounding = Callable[[Array], Array]  # errors for these terms, which a check run adds on purpose


def layout(quantities: Iterable[Quantity], subsets: Subsets) -> tuple[dict[Quantity, int], int]:
    """Where the values of each quantity start in one vector, and that vector's length."""
    starts, size = {}, 0
    for quantity in quantities:
        starts[quantity] = size
        size += subsets.count(quantity.rank)
    if size > MAX_VALUES:
        raise WickeryError(
            f"A layer would hold {size:,} numbers, and the limit is {MAX_VALUES:,}.",
            fix="Use fewer inputs, or give some of the samples by number.",
        )
    return starts, size


@dataclass(frozen=True, eq=False)
class Block:
    """The equations of the unknowns of one rank. Its terms stand by falling number of factors."""

    starts: Rows  # of each factor's quantity among the sources
    subsets: Rows  # of each factor, as a row of `within`
    within: Rows
    inverted: Rows  # the factors that divide
    columns: tuple[Rows, ...]  # the first factor of each term that has one, then the second, …
    coefficients: tuple[Fraction, ...]
    by_equation: Rows  # the terms in the order of their equations
    first_terms: Rows

    def values(self, sources: Array, numbers: Arithmetic, rounding: Rounding | None) -> Array:
        result: Array = np.empty((len(self.first_terms), self.within.shape[1]), dtype=numbers.dtype)
        size = max(1, BATCH // len(self.by_equation))
        for start in range(0, result.shape[1], size):
            factors = sources[self.starts + self.within[self.subsets, start : start + size]]
            if len(self.inverted):
                if not factors[self.inverted].all():
                    raise WickeryError("This divides by something that is zero at infinite width.")
                factors[self.inverted] = 1 / factors[self.inverted]
            terms = _coefficients(self, numbers).repeat(factors.shape[1], axis=1)
            for column in self.columns:
                terms[: len(column)] *= factors[column]
            terms = terms[self.by_equation]
            result[:, start : start + size] = np.add.reduceat(terms, self.first_terms)
            if rounding:  # summed apart, so that the errors are not rounded away themselves
                result[:, start : start + size] += np.add.reduceat(rounding(terms), self.first_terms)
        return result.ravel()


@lru_cache(maxsize=256)
def _coefficients(block: Block, numbers: Arithmetic) -> Array:
    converted = {c: numbers.number(sympy.Rational(c)) for c in set(block.coefficients)}
    return numbers.array([converted[c] for c in block.coefficients])[:, None]


def _block(rank: int, equations: list[Sum], starts: Mapping[Quantity, int], subsets: Subsets) -> Block:
    factors: dict[tuple[int, tuple[int, ...], bool], int] = {}
    terms = []
    for number, equation in enumerate(equations):
        for product, coefficient in (equation or {(): Fraction(0)}).items():
            row = []
            for (quantity, slots), exponent in product:
                key = starts[quantity], slots, exponent < 0
                row += [factors.setdefault(key, len(factors))] * abs(exponent)
            terms.append((row, coefficient, number))
    terms.sort(key=lambda term: -len(term[0]))
    kinds = sorted({slots for _, slots, _ in factors} | {()})
    owners = np.array([number for _, _, number in terms])
    by_equation = np.argsort(owners, kind="stable")
    return Block(
        starts=np.array([start for start, _, _ in factors], dtype=np.intp)[:, None],
        subsets=np.array([kinds.index(slots) for _, slots, _ in factors], dtype=np.intp),
        within=np.array([subsets.within(rank, slots) for slots in kinds]),
        inverted=np.flatnonzero([inverted for _, _, inverted in factors]),
        columns=tuple(np.array([row[k] for row, _, _ in terms if row[k:]]) for k in range(len(terms[0][0]))),
        coefficients=tuple(coefficient for _, coefficient, _ in terms),
        by_equation=by_equation,
        first_terms=np.searchsorted(owners[by_equation], np.arange(len(equations))),
    )


@dataclass(frozen=True, eq=False)
class Program:
    """Its sources are one vector: the unknowns `below`, then `givens`, then `moments`, which go by rank."""

    unknowns: dict[Quantity, int]
    below: dict[Quantity, int]
    givens: tuple[Quantity, ...]
    moments: dict[int, tuple[Integrand, ...]]
    blocks: tuple[Block, ...]


def compiled(equations: Mapping[Quantity, Sum], below: Iterable[Quantity], subsets: Subsets) -> Program:
    used = sorted({use.quantity for terms in equations.values() for product in terms for use, _ in product})
    givens, moments = (
        [quantity for quantity in used if quantity.kind == kind] for kind in ("given", "moment")
    )
    unknowns, below = sorted(equations), sorted(below)
    starts, _ = layout([*below, *givens, *moments], subsets)
    return Program(
        unknowns=layout(unknowns, subsets)[0],
        below={quantity: starts[quantity] for quantity in below},
        givens=tuple(givens),
        moments={rank: tuple(q.what for q in group) for rank, group in groupby(moments, lambda q: q.rank)},
        blocks=tuple(
            _block(rank, [equations[unknown] for unknown in group], starts, subsets)
            for rank, group in groupby(unknowns, lambda quantity: quantity.rank)
        ),
    )
