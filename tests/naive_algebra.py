"""Schoolbook polynomials and probability for the naive twins.

A polynomial is a dictionary from a sorted tuple of variables to its coefficient.
"""

from collections import defaultdict
from functools import cache, reduce
from math import factorial, prod


def constant(value):
    return {(): value} if value else {}


def variable(name):
    return {(name,): 1}


def add(*polynomials):
    total = defaultdict(int)
    for polynomial in polynomials:
        for monomial, coefficient in polynomial.items():
            total[monomial] += coefficient
    return {monomial: coefficient for monomial, coefficient in total.items() if coefficient}


def scale(polynomial, factor):
    return {monomial: coefficient * factor for monomial, coefficient in polynomial.items() if factor}


def multiply(*polynomials):
    def two(left, right):
        total = defaultdict(int)
        for first, a in left.items():
            for second, b in right.items():
                total[tuple(sorted(first + second))] += a * b
        return total

    return reduce(two, polynomials) if polynomials else constant(1)


def compose(coefficients, polynomial):
    """The polynomial function with these coefficients, lowest first, of a polynomial."""
    return reduce(lambda total, c: add(multiply(total, polynomial), constant(c)), reversed(coefficients), {})


def derived(coefficients, order):
    for _ in range(order):
        coefficients = [k * c for k, c in enumerate(coefficients)][1:]
    return coefficients


def without(items, position):
    return items[:position] + items[position + 1 :]


def differentiate(polynomial, name):
    return {
        without(monomial, monomial.index(name)): coefficient * monomial.count(name)
        for monomial, coefficient in polynomial.items()
        if name in monomial
    }


def pairings(items):
    """All (2m-1)!! ways to pair the items."""
    if not items:
        yield ()
    for k in range(1, len(items)):
        for rest in pairings(without(items, k)[1:]):
            yield ((items[0], items[k]), *rest)


def partitions(items):
    if not items:
        yield ()
        return
    for blocks in partitions(items[1:]):
        yield ((items[0],), *blocks)
        for k, block in enumerate(blocks):
            yield ((items[0], *block), *without(blocks, k))


def moebius(blocks):
    """The factor of a product of moments in a cumulant."""
    return (-1) ** (len(blocks) - 1) * factorial(len(blocks) - 1)


def cumulant(parts, moment):
    """The joint cumulant, given the mean of the product of any list of parts."""
    mean = cache(lambda block: moment([parts[k] for k in block]))
    return sum(moebius(blocks) * prod(map(mean, blocks)) for blocks in partitions(tuple(range(len(parts)))))


def gaussian_mean(covariance):
    """The mean of a polynomial in centred Gaussians, as the sum over all pairings."""
    covariance = cache(covariance)

    @cache
    def moment(fields):
        if not fields:
            return 1
        pairs = ((covariance(fields[0], fields[k]), k) for k in range(1, len(fields)))
        return sum(value * moment(without(fields, k)[1:]) for value, k in pairs if value)

    return lambda polynomial: sum(
        c * moment(fields) for fields, c in polynomial.items() if len(fields) % 2 == 0
    )
