"""Critical points: fixed points K* of one input's kernel, with chi_parallel = chi_perp = 1 and Cb >= 0.

With g = <sigma^2>, the kernel maps to Cb + CW g(K). The two susceptibilities are equal where
g'(K) = <sigma'^2>, whatever CW and Cb are. That fixes K*, and CW and Cb follow.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, NamedTuple

import numpy as np
import sympy
from numpy.typing import ArrayLike

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation, Z
from wickery.numeric.critical_series import near_origin
from wickery.numeric.formula import Floats
from wickery.numeric.gaussian import Profile, one_sample

Kind = Literal["scale-invariant", "zero-kernel", "half-stable", "unstable"]
BY_STABILITY: tuple[Kind, ...] = ("scale-invariant", "zero-kernel", "half-stable", "unstable")

DECADES = range(-8, 8)  # of K, that are searched
STEPS = 12  # to a decade
NOISE = 1e-10
TAYLOR_DEGREE = 12

SQUARE, SLOPE = Profile((0, 0)), Profile((1, 1))


class Susceptibilities(NamedTuple):
    """Each is an array with one value for each K."""

    g: Floats
    chi_parallel: Floats
    chi_perp: Floats
    h: Floats


@dataclass(frozen=True)
class CriticalPoint:
    """Near it, K - K* changes by a1 (K - K*)^2 a layer, and chi_perp is 1 + b1 (K - K*).

    The numbers are SymPy's, and exact where K* is 0 or free. `kernel` is None if every K is a fixed point.
    """

    kind: Kind
    kernel: Any
    cb: Any
    cw: Any
    a1: Any = None
    b1: Any = None
    remark: str = ""

    @property
    def p_perp(self) -> Any:
        """The exponent with which the squared distance between nearby inputs falls with depth."""
        return sympy.simplify(self.b1 / self.a1) if self.a1 else None


def by_kernel(profile: Profile, times: int = 1) -> tuple[Profile, float]:
    """A derivative of an average by K is half the average of the second derivative."""
    return profile.differentiated(2 * times), 0.5**times


def _averages(sigma: Activation, kernels: ArrayLike, *wanted: tuple[Profile, float]) -> Floats:
    values = one_sample(sigma, kernels, [profile for profile, _ in wanted])
    return np.array([row * factor for row, (_, factor) in zip(values, wanted)])


def susceptibilities(sigma: Activation, kernels: ArrayLike, cw: float) -> Susceptibilities:
    g, dg, slope, dslope = _averages(
        sigma, kernels, *(by_kernel(p, k) for p in (SQUARE, SLOPE) for k in (0, 1))
    )
    return Susceptibilities(g, cw * dg, cw * slope, cw * dslope / 2)


def susceptibilities_at(sigma: Activation, point: CriticalPoint) -> dict[str, Any]:
    """The same at K*, as SymPy's numbers. Where K* is free, g is in K. An infinite h is None."""
    if point.kernel:
        values = susceptibilities(sigma, float(point.kernel), float(point.cw))
        return {name: sympy.Float(value[0]) for name, value in values._asdict().items()}
    g, slope = near_origin(sigma, SQUARE, 2), near_origin(sigma, SLOPE, 2)
    found = (
        g[0] if point.kernel == 0 else g[2] * sympy.Symbol("K"),
        point.cw * g[2],
        point.cw * slope[0],
        point.cw * slope[2] / 2 if slope[1] == 0 else None,
    )
    return {name: value and sympy.simplify(value) for name, value in zip(Susceptibilities._fields, found)}


def most_stable(sigma: Activation) -> CriticalPoint | None:
    origin = _at_origin(sigma)
    if origin and origin.kind != "unstable":
        return origin
    return next(iter(critical_points(sigma)[0]), None)


@lru_cache(maxsize=64)
def critical_points(sigma: Activation) -> tuple[tuple[CriticalPoint, ...], float]:
    """All of them, the most stable first, and the largest K that could be searched."""
    origin = _at_origin(sigma)
    if origin and origin.kind == "scale-invariant":
        return (origin,), math.inf
    kernels, gaps = _scan(sigma)
    points = [point for point in (origin, *_away_from_origin(sigma, kernels, gaps)) if point]
    return tuple(sorted(points, key=lambda point: BY_STABILITY.index(point.kind))), float(kernels[-1])


@lru_cache(maxsize=64)
def _at_origin(sigma: Activation) -> CriticalPoint | None:
    zero = sympy.S.Zero
    (value,), (slope,) = (near_origin(sigma, profile, 0) for profile in (SQUARE, SLOPE))
    if value != 0 or slope == 0:
        return None
    cw = sympy.simplify(1 / slope)
    if sigma.slopes:
        return CriticalPoint("scale-invariant", None, zero, cw)
    found = drift(sigma)
    stable = (found.coefficient if found else _drift_from_kinks(sigma, float(cw))) < 0
    kind: Kind = "zero-kernel" if stable else "unstable"
    slopes = near_origin(sigma, SLOPE, 2)
    if (found and found.degree == 3) or slopes[1] != 0:
        remark = "The activation is not smooth at 0, so K and chi_perp have no series in whole powers of K."
        return CriticalPoint(kind, zero, zero, cw, remark=remark)
    a1 = found.coefficient if found and found.degree == 4 else zero
    remark = "" if a1 else "Since a1 = 0, K moves more slowly than a power 1/l."
    return CriticalPoint(kind, zero, zero, cw, a1, sympy.simplify(cw * slopes[2]), remark)


class Drift(NamedTuple):
    """Near a critical K = 0, a layer adds coefficient K^(degree/2) to K."""

    coefficient: Any
    degree: int


def drift(sigma: Activation) -> Drift | None:
    """The first term of CW g(K) past K itself, if there is one."""
    for degree in (4, TAYLOR_DEGREE):
        g = near_origin(sigma, SQUARE, degree)
        for k in range(3, degree + 1):
            if coefficient := sympy.simplify(g[k] / g[2]):
                return Drift(coefficient, k)
    return None


def _drift_from_kinks(sigma: Activation, cw: float) -> float:
    """Where the activation is straight around 0, the drift is the first that rises above rounding."""
    for decade in DECADES:
        kernel = 10.0**decade
        for scale in (1, 2, 5):
            drift = cw * one_sample(sigma, scale * kernel, [SQUARE])[0, 0] / (scale * kernel) - 1
            if abs(drift) > NOISE:
                return float(drift)
    raise WickeryError(f"Cannot tell whether K = 0 is stable for {sigma}.", fix="Rescale its argument.")


def _gap(sigma: Activation, kernels: ArrayLike) -> Floats:
    """chi_parallel/chi_perp - 1."""
    # For g' this takes <z sigma sigma'>/K, whose integrand is the tamest.
    dg, slope = one_sample(sigma, kernels, [Profile((0, 1), z_power=1), SLOPE])
    with np.errstate(all="ignore"):
        return dg / np.asarray(kernels) / slope - 1  # type: ignore[no-any-return]


def _scan(sigma: Activation) -> tuple[Floats, Floats]:
    """The gap on a grid, as far up as the averages can be had."""
    kernels, gaps = [], []
    for decade in DECADES:
        grid = 10.0 ** (decade + np.arange(1, STEPS + 1) / STEPS)
        try:
            gaps.append(_gap(sigma, grid))
        except WickeryError:
            if decade < 1:
                raise
            break
        kernels.append(grid)
    return np.concatenate(kernels), np.concatenate(gaps)


def _away_from_origin(sigma: Activation, kernels: Floats, gaps: Floats) -> Iterator[CriticalPoint | None]:
    clear = np.flatnonzero(np.isfinite(gaps) & (np.abs(gaps) > NOISE))
    if sigma.degree == 1 and all(piece.subs(Z, kink) == 0 for kink, piece in zip(sigma.kinks, sigma.pieces)):
        # sigma sigma'' vanishes everywhere, so every K* is critical for a CW and a Cb of its own.
        yield _point(sigma, 1.0, "This is one of a line of critical points: each K* has its own CW and Cb.")
        return
    for low, high in zip(clear, clear[1:]):
        if gaps[low] * gaps[high] < 0:
            yield _point(sigma, _root(sigma, kernels[low], kernels[high]))


def _root(sigma: Activation, low: float, high: float) -> float:
    """Narrow a change of sign eightfold at a time. The averages cost little more for nine K than for one."""
    while high - low > 1e-7 * low:
        grid = np.linspace(low, high, 9)
        signs = np.sign(_gap(sigma, grid))
        after = max(1, int(np.argmax(signs != signs[0])))
        low, high = grid[after - 1], grid[after]
    first, last = _gap(sigma, [low, high])
    return float(low + (high - low) * np.clip(first / (first - last), 0, 1)) if first != last else low


def _point(sigma: Activation, kernel: float, remark: str = "") -> CriticalPoint | None:
    wanted = by_kernel(SQUARE, 0), by_kernel(SLOPE, 0), by_kernel(SQUARE, 2), by_kernel(SLOPE, 1)
    g, slope, curvature, dslope = _averages(sigma, kernel, *wanted)[:, 0]
    cw = 1 / slope
    cb = kernel - cw * g
    if cb < -NOISE * kernel:
        return None
    numbers = (kernel, max(cb, 0), cw, cw * curvature / 2, cw * dslope)
    return CriticalPoint("half-stable", *map(sympy.Float, numbers), remark=remark)  # type: ignore[misc]
