"""Activations, named or typed: their pieces, their kind, and the values of any derivative."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np
import sympy
from numpy.typing import ArrayLike

from wickery.errors import WickeryError, nearest
from wickery.notation.syntax import Call, Name
from wickery.numeric.formula import (
    FUNCTIONS,
    Floats,
    formula,
    from_syntax,
    numerical,
    sigmoid,
    softplus,
    symbol,
)

Z = symbol("z")
MAX_KINKS = 16
MAX_DEGREE = 100

NAMED = {
    "linear": "z",
    **{name: f"{name}(z)" for name in ("relu", "abs", "tanh", "sin", "erf", "gelu", "swish")},
    **{name: f"{name}(z)" for name in ("sigmoid", "softplus", "elu")},
    "silu": "swish(z)",
    "hard_tanh": "max(-1, min(1, z))",
}

Kind = Literal["polynomial", "piecewise linear", "smooth", "piecewise smooth"]


@dataclass(frozen=True)
class Activation:
    """A continuous function of `Z`. Make one with `activation`. It can be hashed and pickled."""

    name: str  # as it was typed
    kinks: tuple[sympy.Expr, ...]  # rising
    pieces: tuple[sympy.Expr, ...]  # the smooth formula left of each kink, and right of the last

    def __str__(self) -> str:
        return self.name

    def __call__(self, z: ArrayLike, order: int = 0) -> Floats:
        """The derivative of that order, piece by piece: a kink adds no delta function, and takes its left."""
        functions = [_numerical(piece, order) for piece in self.pieces]
        if not self.kinks:
            return functions[0](z)
        points = np.asarray(z, dtype=float)
        values = functions[0](np.minimum(points, float(self.kinks[0])))
        for kink, end, function in zip(self.kinks, [*self.kinks[1:], np.inf], functions[1:]):
            values = np.where(
                points > float(kink), function(np.clip(points, float(kink), float(end))), values
            )
        return values

    def derivative(self, order: int, piece: int = 0) -> sympy.Expr:
        return _derivative(self.pieces[piece], order)

    @cached_property
    def degree(self) -> int | None:
        """The highest degree of the pieces, if all are polynomials."""
        if all(piece.is_polynomial(Z) for piece in self.pieces):
            return max(int(sympy.degree(piece, Z)) if piece.has(Z) else 0 for piece in self.pieces)
        return None

    @property
    def kind(self) -> Kind:
        if self.kinks:
            return "piecewise linear" if self.degree == 1 else "piecewise smooth"
        return "smooth" if self.degree is None else "polynomial"

    @cached_property
    def slopes(self) -> tuple[sympy.Expr, sympy.Expr] | None:
        """The slopes right and left of zero, if the activation is scale-invariant."""
        if self.kinks in ((), (0,)) and self.degree == 1 and all(p.subs(Z, 0) == 0 for p in self.pieces):
            return self.derivative(1, -1), self.derivative(1, 0)
        return None

    @cached_property
    def parameters(self) -> tuple[sympy.Symbol, ...]:
        """The symbols in its slopes. With any, it has closed forms but no numerical values."""
        return tuple(sorted({s for piece in self.pieces for s in piece.free_symbols} - {Z}, key=str))

    @cached_property
    def parity(self) -> int | None:
        """0 if it is seen to be even, and 1 if it is seen to be odd."""
        if self.kinks == tuple(-kink for kink in reversed(self.kinks)):
            pairs = [(piece.subs(Z, -Z), other) for piece, other in zip(self.pieces, self.pieces[::-1])]
            for parity in (0, 1):
                if all(mirrored == (-1) ** parity * other for mirrored, other in pairs):
                    return parity
        return None

    @cached_property
    def scale(self) -> float:
        """The distance in z over which its pieces bend. A coarser grid could step over the bend."""
        z = np.outer([-1, 1], np.geomspace(1e-9, 1e3, 2000))
        third, fourth = np.abs(self(z, 3)), np.abs(self(z, 4))
        finite = np.isfinite(third) & np.isfinite(fourth)
        return float(third[finite].max() / fourth[finite].max()) if fourth[finite].any() else 1.0

    def jump(self, kink: int, order: int) -> sympy.Expr:
        """By how much the derivative of that order rises across the kink with that number."""
        return (self.derivative(order, kink + 1) - self.derivative(order, kink)).subs(Z, self.kinks[kink])

    @cached_property
    def first_jump(self) -> int | None:
        """The lowest derivative that jumps: 1 for ReLU, 2 for ELU. The next holds a delta function."""
        if not self.kinks:
            return None
        orders = range(1, MAX_DEGREE + 1)
        return next(k for k in orders if any(self.jump(i, k) != 0 for i in range(len(self.kinks))))


@lru_cache(maxsize=4096)
def _derivative(piece: sympy.Expr, order: int) -> sympy.Expr:
    if order == 0:
        return piece
    # Multiplied out, the derivatives of tanh and its like stay short polynomials in the function itself.
    terms = sympy.Add.make_args(_derivative(piece, order - 1).diff(Z))
    return sympy.Add(*(sympy.expand_mul(term, deep=False) for term in terms))


@lru_cache(maxsize=4096)
def _numerical(piece: sympy.Expr, order: int) -> Callable[[ArrayLike], Floats]:
    return numerical(_derivative(piece, order), Z)


def activation(source: str | Activation) -> Activation:
    """The activation with that name, such as "tanh" or "leaky_relu(0.1)", or that formula in z."""
    if isinstance(source, Activation):
        return source
    if not isinstance(source, str):
        fix = 'Give a name such as "tanh", or a formula such as "z + z^2/2".'
        raise WickeryError(f"An activation is text, not a {type(source).__name__}.", fix=fix)
    return _read(source.strip())


@lru_cache(maxsize=256)
def _read(text: str) -> Activation:
    expression = _expression(text)
    if not expression.has(Z):
        fix = nearest(text, [*NAMED, "leaky_relu(0.1)"]) + " A formula is written in z."
        raise WickeryError(f"The activation {text} is neither a known name nor a function of z.", fix=fix)
    if _degree_bound(expression) > MAX_DEGREE:
        raise WickeryError(f"The degree of the activation {text} is above the limit of {MAX_DEGREE}.")
    kinks: list[sympy.Expr] = []
    pieces: list[sympy.Expr] = []
    for start, piece in _split(expression, -sympy.oo, sympy.oo):
        piece = sympy.expand(piece) if piece.is_polynomial(Z) else _without_overflow(piece)
        if not pieces or piece != pieces[-1]:
            kinks.append(start)
            pieces.append(piece)
    result = Activation(text, tuple(kinks[1:]), tuple(pieces))
    names = [str(parameter) for parameter in result.parameters]
    called = [name for name in names if name[1:] and re.search(rf"\b{re.escape(name)}\(", text)]
    if not names:
        _check_finite(result)
    elif called or not result.slopes:  # tahn(z) is a slip, and not z times a slope
        name = (called or names)[0]
        fix = nearest(name, ["z", *FUNCTIONS]) + " Only the slopes of a scale-invariant one may be symbols."
        raise WickeryError(f"The activation {text} has the unknown name {name}.", fix=fix)
    return result


def _expression(text: str) -> sympy.Expr:
    from wickery.notation.parser import parse

    if text.lower() in NAMED:
        return formula(NAMED[text.lower()])
    if text.lower() == "leaky_relu":
        raise WickeryError("leaky_relu needs its slope.", fix="Write leaky_relu(0.1).")
    match parse(text, functions=frozenset(FUNCTIONS)):
        case Call(Name("leaky_relu") as name, (slope,)) as call if not from_syntax(slope).has(Z):
            return from_syntax(Call(name, (Name("z"), slope), place=call.place))
        case tree:
            return from_syntax(tree)


def _degree_bound(node: sympy.Expr) -> int:
    """The degree that multiplying out could reach, found without doing so."""
    if not node.args:
        return int(node == Z)
    if node.is_Pow and node.exp.is_Integer:
        return abs(int(node.exp)) * _degree_bound(node.base)
    degrees = [_degree_bound(argument) for argument in node.args]
    return sum(degrees) if node.is_Mul else max(degrees)


def _split(expression: sympy.Expr, start: sympy.Expr, end: sympy.Expr) -> list[tuple[sympy.Expr, sympy.Expr]]:
    """The formulas without Abs that make up the expression on an interval, each with its left end."""
    kinked = [a for a in expression.atoms(sympy.Abs) if a.has(Z)]
    if not kinked:
        return [(start, expression)]
    inner = min(kinked, key=lambda a: (sympy.count_ops(a), str(a)))  # the smallest holds no other
    argument = inner.args[0]
    if argument.free_symbols != {Z}:
        fix = "Keep symbols outside, as in a relu(z) - b relu(-z)."
        raise WickeryError(f"The sign of {argument} depends on a symbol.", fix=fix)
    roots = sympy.solveset(argument, Z, sympy.Reals)
    if not (roots.is_FiniteSet or roots.is_empty):
        fix = "Kinks must be few, and where a simple formula in z changes sign."
        raise WickeryError(f"Cannot find where {argument} changes sign.", fix=fix)
    ends = [start, *sorted((root for root in roots if start < root < end), key=float), end]
    parts = []
    for left, right in zip(ends, ends[1:]):
        finite = [e for e in (left, right) if e.is_finite]
        inside = (
            sum(finite) / 2 if len(finite) == 2 else sum(finite) + int(left.is_finite) - int(right.is_finite)
        )
        sign = -1 if argument.subs(Z, inside).is_negative else 1
        parts += _split(expression.xreplace({inner: sign * argument}), left, right)
        if len(parts) > MAX_KINKS + 1:
            raise WickeryError(f"The activation has more than {MAX_KINKS} kinks, which is the limit.")
    return parts


def _without_overflow(piece: sympy.Expr) -> sympy.Expr:
    """Recognise the sigmoid and the softplus where they were typed out with exp."""

    def exponent(node: sympy.Expr) -> sympy.Expr | None:
        return (node - 1).exp if node.is_Add and isinstance(node - 1, sympy.exp) else None

    piece = piece.replace(
        lambda node: isinstance(node, sympy.log) and exponent(node.args[0]) is not None,
        lambda node: softplus(exponent(node.args[0])),
    )
    return piece.replace(
        lambda node: node.is_Pow and node.exp.is_negative and exponent(node.base) is not None,
        lambda node: sigmoid(-(node.base - 1).exp) ** -node.exp,
    )


def _poles(sigma: Activation) -> list[float]:
    """The real zeros of polynomial denominators. Any other pole shows as an average that does not settle."""
    ends = [-np.inf, *map(float, sigma.kinks), np.inf]
    return [
        float(root.real)
        for piece, start, end in zip(sigma.pieces, ends, ends[1:])
        for power in piece.atoms(sympy.Pow)
        if power.exp.is_negative and power.base.is_polynomial(Z) and power.base.has(Z)
        for root in np.roots([float(c) for c in sympy.Poly(power.base, Z).all_coeffs()])
        if abs(root.imag) < 1e-7 and start <= root.real <= end
    ]


def _check_finite(sigma: Activation) -> None:
    points = np.linspace(-4, 4, 321)
    values = sigma(points)
    if missing := [*points[~np.isfinite(values)], *_poles(sigma)]:
        where = min(missing, key=abs)
        fix = "An activation must be a real number for every real z."
        raise WickeryError(f"The activation {sigma} has no value at z = {where:.3g}.", fix=fix)
    for kink in range(len(sigma.kinks)):
        if not abs(complex(sigma.jump(kink, 0))) < 1e-12:
            raise WickeryError(f"The activation {sigma} is not continuous at z = {sigma.kinks[kink]}.")
