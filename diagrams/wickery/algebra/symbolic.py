"""Algebra for SymPy: as expressions, and as the strings that JSON output holds.

Both are built by one walk over the terms, so that strings need no import of SymPy.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from typing import TYPE_CHECKING, Any, NamedTuple

from wickery.algebra.presentation import (
    NORMAL_ORDERED,
    Names,
    fields_of,
    has_directions,
    hermite,
    in_order,
    shown,
    written,
)
from wickery.algebra.term import Factor, Monomial, Polynomial, Tensor, Term, size

if TYPE_CHECKING:
    import sympy


class _Builder(NamedTuple):
    symbol: Callable[[str], Any]
    call: Callable[[str, Sequence[Any]], Any]
    product: Callable[[Fraction, Sequence[tuple[Any, int]]], Any]
    add: Callable[[Sequence[Any]], Any]
    total: Callable[[Any, Sequence[tuple[Any, Any]]], Any]  # body, and each index with its size


def _layered(name: str, layer: str) -> str:
    return f"{name}_{layer.replace('+', 'p').replace('-', 'm')}" if layer else name


def _factor(factor: Factor, names: Names, build: _Builder) -> Any:
    if isinstance(factor, Tensor):
        name = factor.name
        if name == NORMAL_ORDERED:
            return build.add(
                [build.product(t.coefficient, _powers(t.factors, names, build)) for t in hermite(factor)]
            )
        if len(factor.derivative) == 1:
            name = (
                "d" * factor.derivative[0] + name
                if name == "sigma"
                else name + f"_d{factor.derivative[0]}" * any(factor.derivative)
            )
        elif any(factor.derivative):
            name += "_d" + "_".join(map(str, factor.derivative))
        name = _layered(name, factor.layer)
        if has_directions(factor):
            fields = [list(map(build.symbol, field)) for field in fields_of(factor, names)]
            return build.call(
                name, [build.call("grad", field) if field[1:] else field[0] for field in fields]
            )
        listed = shown(factor.indices, names)
        listed = sorted(listed) if factor.pattern == "(..)" else listed
        return build.call(name, list(map(build.symbol, listed))) if listed else build.symbol(name)
    if not factor.parts:
        return build.symbol("logZ")
    parts = [build.product(Fraction(1), _powers(part, names, build)) for part in factor.parts]
    lines = [
        build.call("Diff", list(map(build.symbol, in_order(shown(line, names))))) for line in factor.lines
    ]
    return build.call("Cum" if factor.name == "E" else "Avg", parts + lines)


def _powers(factors: Monomial, names: Names, build: _Builder) -> list[tuple[Any, int]]:
    return [(_factor(factor, names, build), power) for factor, power in factors]


@lru_cache(maxsize=1 << 6)
def _size(over: str, build: _Builder) -> Any:
    return _term(size(over), build)


def _term(term: Term, build: _Builder) -> Any:
    parts = written(term)
    factors = _powers(parts.outside, parts.names, build)
    if parts.sums:
        body = build.product(Fraction(1), _powers(parts.inside, parts.names, build))
        limits = [(build.symbol(parts.names[index]), _size(index.name, build)) for index in parts.sums]
        factors.append((build.total(body, limits), 1))
    return build.product(term.coefficient, factors)


def _product_text(coefficient: Fraction, factors: Sequence[tuple[str, int]]) -> str:
    def side(number: int, sign: int) -> list[str]:
        powers = [
            base if power == sign else f"{base}**{power * sign}"
            for base, power in factors
            if power * sign > 0
        ]
        return [str(number)] * (number != 1) + powers

    above = "-" * (coefficient < 0) + ("*".join(side(abs(coefficient.numerator), 1)) or "1")
    below = side(coefficient.denominator, -1)
    return (
        above if not below else f"{above}/{below[0]}" if len(below) == 1 else f"{above}/({'*'.join(below)})"
    )


_TEXT = _Builder(
    # lambda is a keyword to Python, so SymPy spells the letter without its b.
    symbol=lambda name: "lamda" if name == "lambda" else name,
    call=lambda name, arguments: f"{'lamda' if name == 'lambda' else name}({','.join(arguments)})",
    product=_product_text,
    add=lambda terms: f"({' + '.join(terms)})",
    total=lambda body, limits: f"Sum({body}, {', '.join(f'({i}, 0, {top} - 1)' for i, top in limits)})",
)


def sympy_text(polynomial: Polynomial) -> str:
    return " + ".join(_term(term, _TEXT) for term in polynomial).replace("+ -", "- ") or "0"


def to_sympy(polynomial: Polynomial) -> sympy.Expr:
    import sympy

    build = _Builder(
        symbol=lambda name: sympy.Integer(int(name)) if name.isdigit() else sympy.Symbol(name),
        call=lambda name, arguments: sympy.Function(name)(*arguments),
        product=lambda number, factors: sympy.Mul(
            sympy.Rational(number), *(base**power for base, power in factors)
        ),
        add=lambda terms: sympy.Add(*terms),
        total=lambda body, limits: sympy.Sum(body, *((index, 0, top - 1) for index, top in limits)),
    )
    return sympy.Add(*(_term(term, build) for term in polynomial))
