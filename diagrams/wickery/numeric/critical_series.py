"""One input's averages at small K, exactly, from the activation's Taylor series on each side of 0."""

from __future__ import annotations

import math
from functools import lru_cache

import sympy

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation, Z
from wickery.numeric.gaussian import Profile


def near_origin(sigma: Activation, profile: Profile, degree: int) -> list[sympy.Expr]:
    """The coefficients of K^0, K^(1/2), ... K^(degree/2) in the average of a profile with no outer derivative."""
    sides = {1: sum(bool(kink <= 0) for kink in sigma.kinks), -1: sum(bool(kink < 0) for kink in sigma.kinks)}
    factors = (*[-1] * profile.z_power, *profile.orders)
    return [
        sympy.expand(
            _half_moment(k)
            * sum(sign**k * _of_product(sigma, piece, factors, k) for sign, piece in sides.items())
        )
        for k in range(degree + 1)
    ]


def _half_moment(k: int) -> sympy.Expr:
    """The mean of z^k over z > 0 for a unit Gaussian."""
    if k < 2:
        return sympy.S.Half if k == 0 else 1 / sympy.sqrt(2 * sympy.pi)
    return (k - 1) * _half_moment(k - 2)


@lru_cache(maxsize=8192)
def _of_product(sigma: Activation, piece: int, orders: tuple[int, ...], k: int) -> sympy.Expr:
    """The coefficient of z^k in a product of derivatives of sigma, where the order -1 stands for z."""
    first, rest = orders[0], orders[1:]
    if rest:
        terms = (
            _of_product(sigma, piece, (first,), j) * _of_product(sigma, piece, rest, k - j)
            for j in range(k + 1)
        )
        return sympy.expand(sum(terms))
    value = (
        _taylor(Z, k) if first < 0 else _taylor(sigma.pieces[piece], first + k) * math.perm(first + k, first)
    )
    if value.has(sympy.nan, sympy.zoo, sympy.oo):
        raise WickeryError(
            f"Derivative {first + k} of {sigma} has no value at z = 0, which its criticality depends on.",
            fix="For a network, give --cw and --cb.",
        )
    return value


@lru_cache(maxsize=65536)
def _taylor(formula: sympy.Expr, k: int) -> sympy.Expr:
    """The coefficient of z^k. It goes part by part, because whole derivatives grow exponentially long."""
    if k == 0:
        return formula.subs(Z, 0)
    if not formula.has(Z):
        return sympy.S.Zero
    if formula.is_Add:
        return sympy.Add(*(_taylor(term, k) for term in formula.args))
    if formula.is_Mul:
        left, right = formula.as_two_terms()
    elif formula.is_Pow and formula.exp.is_Integer and formula.exp > 1:
        left, right = formula.base ** (formula.exp // 2), formula.base ** (formula.exp - formula.exp // 2)
    else:
        return _taylor(formula.diff(Z), k - 1) / k
    return sympy.expand(sum(_taylor(left, j) * _taylor(right, k - j) for j in range(k + 1)))
