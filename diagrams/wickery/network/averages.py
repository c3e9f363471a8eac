"""One-neuron averages in their normal form: moments of functions alone, which are independent of each other."""

from fractions import Fraction
from functools import lru_cache
from itertools import repeat

from wickery.algebra.arithmetic import collect, multiply, power, within_limit
from wickery.algebra.calculus import carried_out, is_preactivation, moments
from wickery.algebra.term import Average, Factor, Polynomial, Tensor, Term, product_of
from wickery.network.blobs import wick
from wickery.network.tensors import substituted


@lru_cache(maxsize=1 << 12)
def expanded(factor: Factor) -> Polynomial | None:
    """A one-neuron cumulant as products of moments, with its derivatives carried out."""
    if not isinstance(factor, Average) or factor.name != "<>" or not (factor.lines or factor.parts[1:]):
        return None
    within_limit(len(factor.parts) ** (len(factor.parts) + len(factor.lines)) // 100)
    return collect(
        result
        for term in moments(factor)
        for result in multiply(
            (Term(term.coefficient),),
            *(power(carried_out(m), k) for m, k in term.factors if isinstance(m, Average)),
        )
    )


@lru_cache(maxsize=1 << 12)
def _without_z(factor: Factor, kernel: str) -> Polynomial | None:
    """By Stein's lemma: <z[a] F> is the sum over p of K[a,p] <diff[p](F)>."""
    if not isinstance(factor, Average) or factor.name != "<>" or not factor.parts:
        return None

    def covariance(first: Tensor, second: Tensor) -> Term:
        return product_of(
            Tensor(kernel, tuple(sorted((first.indices[1], second.indices[1]))), "(..)", first.layer)
        )

    return wick(
        {((), factor): Fraction(1)}, lambda _, tensor: is_preactivation(tensor), covariance, repeat(None)
    )


def multiplied_out(polynomial: Polynomial) -> Polynomial:
    return collect(result for term in polynomial for result in substituted(term, expanded))


def normal(polynomial: Polynomial, kernel: str = "K") -> Polynomial:
    """With no cumulant, no derivative and no z in any one-neuron average."""
    terms = multiplied_out(polynomial)
    return collect(result for term in terms for result in substituted(term, lambda f: _without_z(f, kernel)))
