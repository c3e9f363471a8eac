"""Sums of c l^k r^l in the layer l. A linear recurrence that is driven by one is solved by another."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache, reduce
from typing import Any

import sympy

from wickery.errors import WickeryError
from wickery.numeric.network import LAYER

# From (r, k) to c.
Law = dict[tuple[sympy.Expr, int], sympy.Expr]
ONE = sympy.S.One


def simplified(value: sympy.Expr) -> sympy.Expr:
    if value.is_Rational:
        return value
    try:  # far faster than cancel, which multiplies all the denominators out first
        return _field(frozenset(value.free_symbols))(value).as_expr()
    except ValueError:  # it holds a root, pi or an exponential
        return sympy.cancel(value)


@lru_cache(maxsize=256)
def _field(symbols: frozenset[sympy.Symbol]) -> Any:
    return sympy.field(sorted(symbols, key=sympy.default_sort_key), sympy.QQ)[0]


def _collected(terms: Iterable[tuple[sympy.Expr, int, sympy.Expr]]) -> Law:
    sums = defaultdict(list)
    for ratio, degree, coefficient in terms:
        sums[simplified(ratio), degree].append(coefficient)
    return {key: total for key, parts in sums.items() if (total := simplified(sympy.Add(*parts))) != 0}


def _times(first: Law, second: Law) -> Law:
    return _collected((r * s, k + m, c * d) for (r, k), c in first.items() for (s, m), d in second.items())


def law_of(expression: sympy.Expr, known: Mapping[sympy.Symbol, Law]) -> Law:
    """An expression in the layer and in symbols whose laws are known."""
    if expression in known:
        return known[expression]
    if expression == LAYER:
        return {(ONE, 1): ONE}
    if all(symbol != LAYER and symbol not in known for symbol in expression.free_symbols):
        return _collected([(ONE, 0, expression)])
    if expression.is_Add:
        return _collected((*key, c) for term in expression.args for key, c in law_of(term, known).items())
    if expression.is_Mul:
        return reduce(_times, (law_of(factor, known) for factor in expression.args))
    if expression.is_Pow:
        base, exponent = law_of(expression.base, known), expression.exp
        if exponent.is_Integer and exponent > 0:
            return reduce(_times, [base] * int(exponent))
        if [degree for _, degree in base] == [0]:
            (((ratio, _), coefficient),) = base.items()
            rate = exponent.diff(LAYER)
            if not rate.has(LAYER) and (rate == 0 or ratio == 1):
                return _collected(
                    [(ratio**exponent * coefficient**rate, 0, coefficient ** exponent.subs(LAYER, 0))]
                )
    raise no_closed_form()


def no_closed_form() -> WickeryError:
    return WickeryError(
        "This has no closed form as a sum of powers and exponentials of the depth.",
        fix="Keep CW the same in every layer and the others polynomial in l, and with a root or a quotient "
        "of K let Cb be 0. Or give --depth a number.",
    )


def at(law: Law, layer: sympy.Expr | int) -> sympy.Expr:
    """With a symbol in the layer, each exponential has just that symbol as its exponent."""
    shift, rest = sympy.S(layer).as_coeff_Add()
    terms = (
        c * r**shift * layer**k * sympy.Pow(r, rest, evaluate=r.is_number or rest == 0)
        for (r, k), c in law.items()
    )
    return sympy.Add(*terms)


def one_below(law: Law) -> Law:
    """The law with l - 1 for l."""
    return _collected(
        (ratio, j, c / ratio * math.comb(degree, j) * (-1) ** (degree - j))
        for (ratio, degree), c in law.items()
        for j in range(degree + 1)
    )


def solved(gain: sympy.Expr, source: Law, layer: int, value: sympy.Expr) -> Law:
    """The u with u(l) = gain u(l - 1) + source(l) that has `value` in `layer`."""
    if gain == 0:
        return source
    terms = []
    while source:  # each trial term cancels the highest degree that is left of its ratio
        ratio, degree = max(source, key=lambda key: key[1])
        c, damping = source[ratio, degree], simplified(1 - gain / ratio)
        trial = {(ratio, degree + 1): c / (degree + 1)} if damping == 0 else {(ratio, degree): c / damping}
        found = [(*key, c) for key, c in trial.items()]
        terms += found
        source = _collected(
            [
                *((*key, c) for key, c in source.items()),
                *((r, k, -c) for r, k, c in found),
                *((*key, gain * c) for key, c in one_below(trial).items()),
            ]
        )
    return _collected([*terms, (gain, 0, (value - at(_collected(terms), layer)) / gain**layer)])
