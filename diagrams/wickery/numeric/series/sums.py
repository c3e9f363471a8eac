"""The polynomials that a layer evaluates: sums of products of numbers, each on a set of distinct samples."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from typing import Any, Literal, NamedTuple

from wickery.algebra.term import FREE, Index


class Quantity(NamedTuple):
    """A number for each set of `rank` distinct samples, which it calls sample(0), sample(1), … in rising order.

    An "unknown" is the coefficient of 1/n^power in the monomial `what`, and is handed from layer to layer.
    A "moment" is the one-neuron average of the integrand `what`. A "given" is a `Given`.
    """

    kind: Literal["unknown", "moment", "given"]
    rank: int
    what: Any
    power: int = 0


class Given(NamedTuple):
    """A hyperparameter, n over a layer's width ("ratio"), N, n@0, Kinv, an input "x", or "x.x" over n@0."""

    name: str
    layer: str = ""
    neuron: int = 0


class Use(NamedTuple):
    quantity: Quantity
    slots: tuple[int, ...] = ()  # which of the equation's samples it is on, rising


Product = tuple[tuple[Use, int], ...]  # with exponents, sorted
Sum = dict[Product, Fraction]
UNIT: Sum = {(): Fraction(1)}


def sample(number: int) -> Index:
    """No name that a user can type is spelled like this."""
    return Index(FREE, 0, f"#{number:04}")


def slot_of(index: Index) -> int | None:
    return int(index.name[1:]) if index.name.startswith("#") else None


def single(use: Use, exponent: int = 1) -> Sum:
    return {((use, exponent),): Fraction(1)}


def _collected(terms: Iterable[tuple[Product, Fraction]]) -> Sum:
    total: Sum = {}
    for product, coefficient in terms:
        size = len(total)  # so that the product, which is slow to hash, is mostly looked up once
        known = total.setdefault(product, coefficient)
        if len(total) == size:
            total[product] = known + coefficient
    return total if all(total.values()) else {p: c for p, c in total.items() if c}


def added(sums: Iterable[tuple[Fraction | int, Sum]]) -> Sum:
    """A linear combination."""
    return _collected(
        (p, c if weight == 1 else weight * c) for weight, terms in sums for p, c in terms.items()
    )


def multiplied(first: Sum, second: Sum) -> Sum:
    if first is UNIT or second is UNIT:
        return second if first is UNIT else first
    return _collected(
        (_merged(p, q), c if d == 1 else c * d) for p, c in first.items() for q, d in second.items()
    )


def _merged(first: Product, second: Product) -> Product:
    exponents = dict(first)
    for use, exponent in second:
        exponents[use] = exponents.get(use, 0) + exponent
    return tuple(sorted(item for item in exponents.items() if item[1]))
