"""Evaluate the averages in a sum, given a way to take the mean of one product."""

from collections import Counter
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import cache, reduce
from itertools import product
from math import comb, prod

from wickery.algebra.arithmetic import MAX_TERMS, collect, multiply, scale
from wickery.algebra.canonical import canonical
from wickery.algebra.substitution import renamed, sum_over
from wickery.algebra.term import Average, Index, Monomial, Polynomial, Term, indices_of, monomial
from wickery.errors import WickeryError
from wickery.wick.unroll_rewriting import closed, opening, raised


def too_long(limit: int) -> WickeryError:
    return WickeryError(
        f"The exact sum over this network takes more than {limit:,} products of terms.",
        fix="Lower the depth or a power, give numbers for --cw and --cb, or use evaluate --exact.",
    )


def _shared(factors: Monomial) -> list[Index]:
    """All indices but those within one argument of one average, which can stay bound while it is taken."""
    private: Counter[Index] = Counter()
    for factor, power in factors:
        if isinstance(factor, Average) and power == 1:
            private.update(index for part in factor.parts for index in set(indices_of(part)))
        else:
            private.update(dict.fromkeys(indices_of(((factor, power),)), 2))
    return [index for index in indices_of(factors) if private[index] > 1]


def from_moments(moment: Callable[[Monomial], Polynomial]) -> Callable[[Polynomial], Polynomial]:
    moment = cache(moment)
    products = 0

    def times(first: Polynomial, second: Polynomial) -> Polynomial:
        nonlocal products
        products += len(first) * len(second)
        if products > MAX_TERMS:
            raise too_long(MAX_TERMS)
        return multiply(first, second)

    def mean(parts: Iterable[Monomial]) -> Polynomial:
        return moment(canonical(Term(Fraction(1), monomial(item for part in parts for item in part))).factors)

    @cache
    def cumulant(parts: tuple[Monomial, ...]) -> Polynomial:
        """The mean, less each way in which the first part's cumulant leaves some of the others out."""
        others = Counter(parts[1:])
        terms = list(mean(parts))
        for numbers in product(*(range(count + 1) for count in others.values())):
            taken = Counter(dict(zip(others, numbers)))
            if left := others - taken:
                split = times(cumulant((parts[0], *taken.elements())), mean(left.elements()))
                terms += scale(split, -prod(map(comb, others.values(), numbers)))
        return collect(terms)

    def evaluated(term: Term) -> Iterable[Term]:
        opened = opening(_shared(term.factors), term.factors)
        values = [
            raised(cumulant(factor.parts), power, "an average")
            if isinstance(factor, Average)
            else (Term(Fraction(1), ((factor, power),)),)
            for factor, power in renamed(term.factors, opened)
        ]
        unused = 1 + max((index.number for index in opened), default=0)
        pieces = reduce(times, sorted([(Term(term.coefficient),), *values], key=len))
        return (sum_over(closed(piece, opened, unused), set(opened)) for piece in pieces)

    return lambda polynomial: collect(new for term in polynomial for new in evaluated(term))
