"""Formulas that users type, as SymPy expressions and as NumPy functions. No text is ever executed."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any

import mpmath
import numpy as np
import sympy
from numpy.typing import ArrayLike, NDArray

from wickery.errors import WickeryError, nearest
from wickery.notation.syntax import Add, Call, Multiply, Name, Number, Power, Syntax

Floats = NDArray[np.float64]

MAX_EXPONENT = 100
MAX_BITS = 100_000


class sigmoid(sympy.Function):  # type: ignore[misc]
    """Kept whole, because its derivatives overflow when they are written with exp."""

    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return self * (1 - self)

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return 1 / (1 + sympy.exp(-x)) if x.is_number else None

    def _eval_is_extended_real(self) -> bool | None:
        return self.args[0].is_extended_real  # type: ignore[no-any-return]


class softplus(sympy.Function):  # type: ignore[misc]
    def fdiff(self, argindex: int = 1) -> sympy.Expr:
        return sigmoid(self.args[0])

    @classmethod
    def eval(cls, x: sympy.Expr) -> sympy.Expr | None:
        return sympy.log(1 + sympy.exp(x)) if x.is_number else None

    def _eval_is_extended_real(self) -> bool | None:
        return self.args[0].is_extended_real  # type: ignore[no-any-return]


def _larger(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    """Every kink is written with Abs, so that one rule finds them all."""
    return (a + b + sympy.Abs(a - b)) / 2


def _smaller(a: sympy.Expr, b: sympy.Expr) -> sympy.Expr:
    return (a + b - sympy.Abs(a - b)) / 2


# Each function, by its number of arguments.
FUNCTIONS: dict[str, tuple[int, Callable[..., sympy.Expr]]] = {
    **{
        name: (1, getattr(sympy, name))
        for name in ("exp", "log", "sqrt", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh", "erf")
    },
    "abs": (1, sympy.Abs),
    "max": (2, _larger),
    "min": (2, _smaller),
    "relu": (1, lambda x: _larger(x, 0)),
    "leaky_relu": (2, lambda x, slope: _larger(x, 0) + slope * _smaller(x, 0)),
    "elu": (1, lambda x: _larger(x, 0) + sympy.exp(_smaller(x, 0)) - 1),
    "sigmoid": (1, sigmoid),
    "softplus": (1, softplus),
    "swish": (1, lambda x: x * sigmoid(x)),
    "gelu": (1, lambda x: x * (1 + sympy.erf(x / sympy.sqrt(2))) / 2),
}


def symbol(name: str) -> sympy.Symbol:
    """The symbol that `formula` makes of a name."""
    return sympy.Symbol(name, real=True)


def formula(text: str, variables: Collection[str] | None = None) -> sympy.Expr:
    """Read a formula. Decimals are exact. Names outside `variables` are refused, unless that is None."""
    from wickery.notation.parser import parse

    return from_syntax(parse(text, functions=frozenset(FUNCTIONS)), variables)


def from_syntax(node: Syntax, variables: Collection[str] | None = None) -> sympy.Expr:
    value = _build(node, variables)
    if value.has(sympy.zoo, sympy.nan, sympy.oo, -sympy.oo):
        raise WickeryError("This is infinite or undefined.", node.place, "Look for a division by zero.")
    if value.has(sympy.I) or (value.is_number and value.is_real is False):
        raise WickeryError("This is not a real number.", node.place)
    return value


def _build(node: Syntax, variables: Collection[str] | None) -> sympy.Expr:
    match node:
        case Number(value):
            return sympy.Rational(value.numerator, value.denominator)
        case Name("pi", (), 0, ""):
            return sympy.pi
        case Name(name, (), 0, "") if name in FUNCTIONS:
            raise WickeryError(f"{name} needs an argument.", node.place, f"Write {name}(...).")
        case Name(name, (), 0, ""):
            if variables is not None and name not in variables:
                fix = nearest(name, [*variables, "pi", *FUNCTIONS])
                raise WickeryError(f"This formula has no name {name}.", node.place, fix)
            return symbol(name)
        case Add(terms):
            return sympy.Add(*(sign * from_syntax(term, variables) for sign, term in terms))
        case Multiply(factors):
            return sympy.Mul(*(from_syntax(factor, variables) ** sign for sign, factor in factors))
        case Power(base, exponent):
            return _power(from_syntax(base, variables), from_syntax(exponent, variables), node)
        case Call(Name(name, (), 0, ""), arguments):
            if name not in FUNCTIONS:
                raise WickeryError(f"There is no function {name}.", node.place, nearest(name, [*FUNCTIONS]))
            count, function = FUNCTIONS[name]
            if len(arguments) != count:
                cause = f"{name} takes {count} argument{'s' * (count > 1)}, not {len(arguments)}."
                raise WickeryError(cause, node.place)
            values = [from_syntax(argument, variables) for argument in arguments]
            if name in ("exp", "sinh", "cosh") and values[0].is_number and abs(values[0]) > 700:
                raise WickeryError("This number is out of range.", node.place)
            return function(*values)
    fix = "A formula has numbers, names, + - * / ^ and functions such as tanh(...)."
    raise WickeryError("This cannot stand in a formula.", node.place, fix)


def _power(base: sympy.Expr, exponent: sympy.Expr, node: Syntax) -> sympy.Expr:
    if exponent.is_number:
        inner = [abs(power.exp) for power in base.atoms(sympy.Pow) if power.exp.is_number]
        bits = max((max(abs(r.p), r.q).bit_length() for r in base.atoms(sympy.Rational)), default=1)
        too_high = not base.is_Rational and abs(exponent) * max([1, *inner]) > MAX_EXPONENT
        if too_high or abs(exponent) * bits > MAX_BITS:
            raise WickeryError("This power is too large.", node.place, f"The limit is {MAX_EXPONENT}.")
    return base**exponent


def _erf(x: Floats) -> Floats:
    from scipy.special import erf

    return erf(x)  # type: ignore[no-any-return]


_SHARED = ("exp", "log", "sin", "cos", "sinh", "cosh", "tanh", "atan", "asinh", "sign")
_NUMPY: dict[str, Callable[..., Any]] = {name: getattr(np, name) for name in _SHARED} | {
    "number": float,
    "Abs": np.abs,
    "erf": _erf,
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "softplus": lambda x: np.logaddexp(0, x),
}
_MPMATH: dict[str, Callable[..., Any]] = {name: getattr(mpmath, name) for name in (*_SHARED, "erf")} | {
    "number": lambda x: mpmath.mpf(float(x)),
    "Abs": abs,
    "sigmoid": mpmath.sigmoid,
    "softplus": lambda x: mpmath.log1p(mpmath.exp(x)),
}


def _steps(
    expression: sympy.Expr, variable: sympy.Symbol, table: Mapping[str, Callable[..., Any]]
) -> Callable[[Any], Any]:
    """The expression as a list of operations, with each distinct subexpression done once."""
    slots = {variable: 0}
    steps: list[tuple[Callable[..., Any], list[int]]] = []

    def slot(node: sympy.Expr) -> int:
        if node not in slots:
            step, arguments = operation(node)
            steps.append((step, [slot(argument) for argument in arguments]))
            slots[node] = len(steps)
        return slots[node]

    def operation(node: sympy.Expr) -> tuple[Callable[..., Any], tuple[sympy.Expr, ...]]:
        if node.is_number:
            value = table["number"](node)
            return lambda: value, ()
        if node.is_Add or node.is_Mul:
            combine = operator.add if node.is_Add else operator.mul
            return lambda *values: reduce(combine, values), node.args
        if node.is_Pow and node.exp.is_Integer and node.exp > 2:  # far faster than NumPy's power
            return operator.mul, (node.base ** (node.exp - 1), node.base)
        if node.is_Pow:
            return operator.pow, node.args
        if type(node).__name__ not in table:
            raise WickeryError(f"{node} has no numerical value.", fix="Give a number in its place.")
        return table[type(node).__name__], node.args

    result = slot(expression)

    def run(x: Any) -> Any:
        values = [x]
        for step, arguments in steps:
            values.append(step(*[values[i] for i in arguments]))
        return values[result]

    return run


def numerical(expression: sympy.Expr, variable: sympy.Symbol) -> Callable[[ArrayLike], Floats]:
    """The expression as a function of arrays. It gives nan or inf where there is no real value."""
    fast, wide = _steps(expression, variable, _NUMPY), _steps(expression, variable, _MPMATH)

    def carefully(x: float) -> float:
        try:
            with mpmath.workdps(30):
                return float(wide(mpmath.mpf(x)))
        except (ZeroDivisionError, TypeError, OverflowError):  # TypeError: a complex value
            return math.nan

    def function(x: ArrayLike) -> Floats:
        points = np.asarray(x, dtype=float)
        with np.errstate(all="ignore"):
            values = np.asarray(fast(points), dtype=float)
            if values is points or values.shape != points.shape:
                values = np.array(np.broadcast_to(values, points.shape))
            if not np.isfinite(values.sum()):  # perhaps only a part overflowed, as in exp(z)/(2 + exp(z))
                lost = ~np.isfinite(values) & (np.abs(points) < 1e15)
                values[lost] = [carefully(point) for point in points[lost]]
        return values

    return function
