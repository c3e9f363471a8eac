"""Sums and products of terms."""

from collections.abc import Iterable
from fractions import Fraction
from math import comb

from wickery.algebra.canonical import bound_indices, canonical, numbered
from wickery.algebra.substitution import renamed
from wickery.algebra.term import ONE, Factor, Monomial, Polynomial, Term, monomial
from wickery.errors import WickeryError

MAX_TERMS = 200_000


def times(*terms: Term) -> Term:
    """The product, in which each term keeps bound indices of its own."""
    coefficient, copies, used = Fraction(1), 1, 0
    factors: list[tuple[Factor, int]] = []
    for term in terms:
        bound = bound_indices(term.factors)
        factors += renamed(term.factors, numbered(bound, used)) if bound else term.factors
        used += len(bound)
        coefficient *= term.coefficient
        copies *= term.copies
    return Term(coefficient, monomial(factors), copies)


def joined(*terms: Term) -> Term:
    """The product of terms that lie under the same sums, so that equal bound indices are one index."""
    numerator = denominator = 1  # far quicker than multiplying fractions one by one
    factors: list[tuple[Factor, int]] = []
    for term in terms:
        numerator *= term.coefficient.numerator
        denominator *= term.coefficient.denominator
        factors += term.factors
    return Term(Fraction(numerator, denominator), monomial(factors))


def merge(terms: Iterable[Term]) -> Polynomial:
    """Add up the terms whose factors are the same to the letter."""
    sums: dict[Monomial, Term] = {}
    for term in terms:
        if known := sums.get(term.factors):
            term = Term(known.coefficient + term.coefficient, term.factors, known.copies + term.copies)
        sums[term.factors] = term
    return tuple(term for term in sums.values() if term.coefficient)


def collect(terms: Iterable[Term]) -> Polynomial:
    """Add up like terms, in canonical form and in order of first appearance."""
    return merge(map(canonical, terms))


def scale(polynomial: Iterable[Term], factor: Fraction | int) -> Polynomial:
    return tuple(Term(term.coefficient * factor, term.factors, term.copies) for term in polynomial if factor)


def subtract(first: Polynomial, second: Polynomial) -> Polynomial:
    return collect(first + scale(second, -1))


def within_limit(products: int) -> None:
    if products > MAX_TERMS:
        raise WickeryError(
            f"Multiplying this out takes more than {MAX_TERMS:,} terms.",
            fix="Lower a power, or ask for the terms of a sum one at a time.",
        )


def multiply(*polynomials: Polynomial) -> Polynomial:
    """The product, multiplied out and collected."""
    if all(len(polynomial) == 1 for polynomial in polynomials):
        return (times(*(polynomial[0] for polynomial in polynomials)),)
    result, products = ONE, 0
    for polynomial in sorted(polynomials, key=len):
        within_limit(products := products + len(result) * len(polynomial))
        result = collect(times(first, second) for first in result for second in polynomial)
    return result


def inverse(term: Term) -> Term:
    """One over a term that has no sums."""
    return Term(1 / term.coefficient, tuple((factor, -power) for factor, power in term.factors))


def power(polynomial: Polynomial, exponent: int) -> Polynomial:
    """A negative exponent needs a single term without sums."""
    if exponent < 0:
        (term,) = polynomial
        polynomial = (inverse(term),)
    if polynomial[1:]:
        within_limit(comb(len(polynomial) + exponent, exponent))  # the terms of all the lower powers
    return multiply(*[polynomial] * abs(exponent))
