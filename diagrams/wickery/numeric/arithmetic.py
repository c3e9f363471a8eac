"""The kinds of number that one computation can run in: floats, long floats, and exact SymPy values."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import mpmath
import numpy as np
import sympy
from numpy.typing import NDArray

Array = NDArray[Any]
Rows = NDArray[np.intp]


@dataclass(frozen=True, eq=False)
class Arithmetic:
    """Numbers and their functions. Runs of different `effort` share no error, so they test each other."""

    dtype: type
    number: Callable[[sympy.Expr], Any]
    sqrt: Callable[[Any], Any]
    exp: Callable[[Any], Any]
    atan2: Callable[[Any, Any], Any]
    pi: Any
    effort: int = 0
    digits: int = 0  # that a quadrature aims at
    epsilon: Any = 0  # the size of a rounding error
    # Variances are raised by this fraction, so that parallel samples are the limit of nearly parallel ones.
    jitter: Any = 0
    # The same for the inputs. That is a network in its own right, so the poles of its diagrams cancel exactly.
    spread: Any = 0

    def array(self, values: Any) -> Array:
        return np.array(values, dtype=self.dtype)

    def full(self, shape: int | tuple[int, ...], value: int) -> Array:
        return np.full(shape, self.number(sympy.Integer(value)), dtype=self.dtype)


def _elementwise(library: Any) -> tuple[Any, Any, Any, Any]:
    sqrt, exp = (np.frompyfunc(function, 1, 1) for function in (library.sqrt, library.exp))
    return sqrt, exp, np.frompyfunc(library.atan2, 2, 1), +library.pi


@cache
def floats(effort: int = 1) -> Arithmetic:
    epsilon = 2.0**-52
    functions = np.sqrt, np.exp, np.atan2, np.pi
    return Arithmetic(float, float, *functions, effort, 11 + 2 * effort, epsilon, epsilon * 2 ** (3 - effort))


@cache
def long_floats(effort: int) -> Arithmetic:
    context = mpmath.mp.clone()
    context.dps = 60 * 2**effort

    def number(value: sympy.Expr) -> Any:
        return context.convert(sympy.Float(value.evalf(context.dps), context.dps))

    epsilon, spread = context.mpf(10) ** -context.dps, context.mpf(10) ** -(28 + 2 * effort)
    digits = context.dps * 3 // 5
    return Arithmetic(object, number, *_elementwise(context), effort, digits, epsilon, 1000 * epsilon, spread)


EXACT = Arithmetic(object, lambda value: value, *_elementwise(sympy))
