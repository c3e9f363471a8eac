"""Unbiased estimates of polynomials in moments, with jackknife errors.

The networks are dealt into groups, and each group gives an unbiased estimate of every moment. A product of
moments is then averaged over all ways to take its factors from different groups, which leaves no bias.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import combinations
from math import perm, prod

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.formula import Floats

GROUPS = 256
MAX_PRODUCTS = 200_000
DIVISOR_ERRORS = 10  # from zero. The bias of a ratio is then about a tenth of its error at most
ROUNDING = 1e-13  # of an estimate, below which its error is only that of the arithmetic

# The observables that are multiplied, by number. (~k,) stands for one over polynomial k, which comes earlier.
Moment = tuple[int, ...]
MomentPolynomial = dict[tuple[Moment, ...], float]


def _too_many() -> WickeryError:
    return WickeryError(
        f"An unbiased estimate of this takes more than the limit of {MAX_PRODUCTS:,} products of moments.",
        fix="Use a cumulant with fewer different arguments. Eight always fit.",
    )


def times(first: MomentPolynomial, second: MomentPolynomial) -> MomentPolynomial:
    if len(first) * len(second) > MAX_PRODUCTS:
        raise _too_many()
    return total((tuple(sorted(a + b)), x * y) for a, x in first.items() for b, y in second.items())


def total(terms: Iterable[tuple[tuple[Moment, ...], float]]) -> MomentPolynomial:
    result: MomentPolynomial = defaultdict(float)
    for moments, coefficient in terms:
        result[moments] += coefficient
        if len(result) > MAX_PRODUCTS:
            raise _too_many()
    return {moments: coefficient for moments, coefficient in result.items() if coefficient}


def in_moments(arguments: Moment) -> MomentPolynomial:
    """A joint cumulant: the moment, less the ways in which the first argument's cluster leaves others out."""

    @cache
    def cumulant(cluster: Moment) -> MomentPolynomial:
        def terms() -> Iterator[tuple[tuple[Moment, ...], float]]:
            yield (cluster,), 1.0
            places = range(1, len(cluster))
            for size in places:
                for out in combinations(places, size):
                    inside = tuple(x for k, x in enumerate(cluster) if k not in out)
                    yield from times(cumulant(inside), {(tuple(cluster[k] for k in out),): -1.0}).items()

        return total(terms())

    return cumulant(tuple(sorted(arguments)))


def estimates(polynomials: list[MomentPolynomial], means: dict[Moment, Floats], groups: int) -> Floats:
    """For each polynomial, its estimate from all the groups, and then without each group in turn."""

    @cache
    def power_sum(moments: tuple[Moment, ...]) -> Floats:
        each = np.prod([means[moment] for moment in moments], axis=0)
        return each.sum() - np.append(0.0, each)  # type: ignore[no-any-return]

    @cache
    def distinct(blocks: tuple[tuple[Moment, ...], ...]) -> Floats:
        """The sum over different groups, one for each block: a free last group, less its collisions."""
        if distinct.cache_info().currsize > MAX_PRODUCTS:
            raise _too_many()
        if not blocks:
            return np.ones(groups + 1)
        *rest, last = blocks
        result = power_sum(last) * distinct(tuple(rest))
        for k, block in enumerate(rest):
            result -= distinct(tuple(sorted([*rest[:k], tuple(sorted(block + last)), *rest[k + 1 :]])))
        return result

    @cache
    def choices(size: int) -> Floats:
        return np.array([float(perm(groups, size))] + [float(perm(groups - 1, size))] * groups)

    @cache
    def reciprocal(number: int) -> Floats:
        (error,), _ = standard_errors(result[number, None])
        if abs(result[number, 0]) <= DIVISOR_ERRORS * error:
            raise WickeryError(
                "This divides by an average that the sample cannot tell from zero.",
                fix="Sample more networks, or simulate the divisor by itself.",
            )
        return 1 / result[number]  # type: ignore[no-any-return]

    result = np.zeros((len(polynomials), groups + 1))
    for row, polynomial in zip(result, polynomials):
        for moments, coefficient in polynomial.items():
            blocks = tuple((moment,) for moment in moments if moment[0] >= 0)
            factor = prod((reciprocal(~moment[0]) for moment in moments if moment[0] < 0), start=coefficient)
            row += factor * distinct(blocks) / choices(len(blocks))
    return result


def standard_errors(values: Floats) -> tuple[Floats, float]:
    """The jackknife's errors for `estimates`, and the fewest groups on which one of them rests, in effect.

    Gaussian groups count as a third of their number. A heavy tail leaves far fewer.
    """
    left_out = values[:, 1:] - values[:, :1]
    squares = (left_out - left_out.mean(axis=1, keepdims=True)) ** 2
    variance = squares.sum(axis=1)
    errors = np.sqrt(variance * (1 - 1 / left_out.shape[1]))
    errors[errors < ROUNDING * np.abs(values[:, 0])] = 0
    shares = squares[errors > 0] / variance[errors > 0, None]
    return errors, float((1 / (shares**2).sum(axis=1)).min(initial=np.inf))
