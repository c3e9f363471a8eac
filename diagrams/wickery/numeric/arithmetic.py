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
    # Variances are raised by this fraction, so that parallel samples are the limit of nearly parallel ones.
    jitter: Any = 0

    def array(self, values: Any) -> Array:
        return np.array(values, dtype=self.dtype)

    def full(self, shape: int | tuple[int, ...], value: int) -> Array:
        return np.full(shape, self.number(sympy.Integer(value)), dtype=self.dtype)


def _elementwise(library: Any) -> tuple[Any, Any, Any, Any]:
    sqrt, exp = (np.frompyfunc(function, 1, 1) for function in (library.sqrt, library.exp))
    return sqrt, exp, np.frompyfunc(library.atan2, 2, 1), +library.pi


@cache
def floats(effort: int = 1) -> Arithmetic:
    jitter = 2.0 ** -(49 + effort)
    return Arithmetic(float, float, np.sqrt, np.exp, np.atan2, np.pi, effort, 11 + 2 * effort, jitter)


@cache
def long_floats(effort: int) -> Arithmetic:
    context = mpmath.mp.clone()
    context.dps = 50 * 2**effort

    def number(value: sympy.Expr) -> Any:
        return context.convert(sympy.Float(value.evalf(context.dps), context.dps))

    jitter = context.mpf(10) ** -(20 + 4 * effort)
    return Arithmetic(object, number, *_elementwise(context), effort, context.dps * 3 // 5, jitter)


EXACT = Arithmetic(object, lambda value: value, *_elementwise(sympy))
