"""Hyperparameters that were given a value, in place of their symbols."""

from wickery.algebra.arithmetic import merge, multiply, power
from wickery.algebra.term import Polynomial, Tensor, Term
from wickery.errors import WickeryError
from wickery.notation.syntax import Name, walk
from wickery.wick.unroll_layers import Layers


def _value(symbol: Tensor, exponent: int, layers: Layers, numbered: bool) -> Polynomial:
    formula = layers.schedules[symbol.name]
    assert formula
    varies = any(node in (Name("l"), Name("L")) for node in walk(formula))
    if varies and not (numbered and symbol.layer):
        raise WickeryError(
            f"{symbol.name} changes from layer to layer, and here its layer is not known.",
            fix="Give --depth, and --by-layer if you write it yourself. Or leave it as a symbol.",
        )
    value = layers.hyperparameter(symbol.name, int(symbol.layer) if varies else 1)
    if exponent < 0 and len(value) != 1:
        raise WickeryError(f"This divides by {symbol.name}, which is {'a sum' if value else 'zero'}.")
    return power(value, exponent)


def with_values(polynomial: Polynomial, layers: Layers, numbered: bool) -> Polynomial:
    terms: list[Term] = []
    for term in polynomial:
        given = [(f, k) for f, k in term.factors if isinstance(f, Tensor) and layers.schedules.get(f.name)]
        rest = Term(term.coefficient, tuple(item for item in term.factors if item not in given), term.copies)
        terms += multiply(
            (rest,), *(_value(symbol, exponent, layers, numbered) for symbol, exponent in given)
        )
    return merge(terms)
