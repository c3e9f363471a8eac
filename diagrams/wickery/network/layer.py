"""The covariances of one layer's fields, given the layer below. The engine knows a network only through these."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from wickery.algebra.arithmetic import joined, merge
from wickery.algebra.calculus import gradient
from wickery.algebra.layers import above, parameter
from wickery.algebra.term import LONE, Index, Polynomial, Tensor, Term, monomial, product_of
from wickery.reading.kernels import sides

Field = tuple[Index, ...]  # a sample, followed by the directions along which its z is differentiated


class Rule(NamedTuple):
    """An architecture. Each function is given the layer of the fields."""

    share: Callable[[Tensor], Polynomial]  # one neuron's share O of an entry: Ghat is the mean of O below
    signal: Callable[[Field, str], Polynomial]  # what a weight multiplies, in one neuron below
    weight: Callable[[str], Term]  # the variance of a weight
    bias: Callable[[str], Term]  # the variance of a bias


def _signal(field: Field, layer: str) -> Polynomial:
    sample, *directions = field
    terms: Polynomial = (product_of(Tensor("sigma", (LONE, sample), "", above(layer, -1), (0,))),)
    for direction in directions:
        terms = merge(derived for term in terms for derived in gradient(term, direction))
    return terms


@lru_cache(maxsize=1 << 12)
def _share(ghat: Tensor) -> Polynomial:
    (a, *S), (b, *T) = sides(ghat)

    def products(name: str, left_out: Index | None = None) -> Iterator[Term]:
        """A weight's variance or rate, times what it multiplies in each of the two fields."""
        for first in _signal((a, *(e for e in S if e != left_out)), ghat.layer):
            for second in _signal((b, *(e for e in T if e != left_out)), ghat.layer):
                yield joined(product_of(parameter(name, ghat.layer)), first, second)

    terms = []
    if S == T and len(S) < 2:
        terms.append(product_of(parameter("lambdab" if S else "Cb", ghat.layer)))
    for shared in sorted({*S} & {*T}):
        terms += products("lambdaW", shared)
    return merge([*terms, *products("CW")])


def _weight(layer: str) -> Term:
    return Term(Fraction(1), monomial([(parameter("CW", layer), 1), (parameter("n", above(layer, -1)), -1)]))


FULLY_CONNECTED = Rule(_share, _signal, _weight, lambda layer: product_of(parameter("Cb", layer)))
