"""One-neuron averages in their normal form: moments of functions alone, which are independent of each other."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache, partial
from itertools import repeat

from wickery.algebra.arithmetic import collect
from wickery.algebra.calculus import expanded, is_preactivation
from wickery.algebra.term import Average, Factor, Monomial, Polynomial, Tensor, Term, product_of
from wickery.network.blobs import wick
from wickery.network.tensors import substituted


def _expanded(factor: Factor) -> Polynomial | None:
    compact = isinstance(factor, Average) and factor.name == "<>" and (factor.lines or factor.parts[1:])
    return expanded(factor) if isinstance(factor, Average) and compact else None


@lru_cache(maxsize=1 << 12)
def _without_z(factor: Factor, functions: Monomial, kernel: str) -> Polynomial | None:
    """By Stein's lemma: <z[a] F> is the sum over p of K[a,p] <diff[p](F)>."""
    if not isinstance(factor, Average) or _functions_beside_z(factor) != functions:
        return None

    def covariance(first: Tensor, second: Tensor) -> Term:
        return product_of(
            Tensor(kernel, tuple(sorted((first.indices[1], second.indices[1]))), "(..)", first.layer)
        )

    return wick(
        {((), factor): Fraction(1)}, lambda _, tensor: is_preactivation(tensor), covariance, repeat(None)
    )


def multiplied_out(polynomial: Polynomial) -> Polynomial:
    return collect(result for term in polynomial for result in substituted(term, _expanded))


def _functions_beside_z(factor: Factor) -> Monomial | None:
    """Of a moment that has a z in it."""
    if not isinstance(factor, Average) or factor.name != "<>" or not factor.parts:
        return None
    functions = tuple(item for item in factor.parts[0] if item[0].name != "z")
    return functions if functions != factor.parts[0] else None


def normal(
    polynomial: Polynomial, kernel: str = "K", tidy: Callable[[Term], Term] = lambda term: term
) -> Polynomial:
    """With no cumulant, no derivative and no z in any one-neuron average. Each term is passed through `tidy`."""
    terms = collect(map(tidy, multiplied_out(polynomial)))
    # The moments of one product of functions at a time, so that most of (zz - K) cancels before it multiplies.
    while True:
        found = (_functions_beside_z(factor) for term in terms for factor, power in term.factors if power > 0)
        first = min((functions for functions in found if functions is not None), default=None)
        if first is None:
            return terms
        replacement = partial(_without_z, functions=first, kernel=kernel)
        terms = collect(tidy(result) for term in terms for result in substituted(term, replacement))
