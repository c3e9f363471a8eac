"""Averages by nested Gauss-Legendre panels that crowd around the places where the activation bends.

This serves where a uniform grid cannot: for a kernel so large that the bend is a near kink, and for kinks.
The samples are integrated one at a time along a triangular root of the covariance.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator
from functools import cache, lru_cache
from itertools import combinations, pairwise, product
from typing import NamedTuple

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.arithmetic import Rows
from wickery.numeric.formula import Floats
from wickery.numeric.gaussian.profile import Integrand, Profile, distinct, values
from wickery.numeric.gaussian.uniform import square_root

PANEL = 1.5
RATIO = 2.5  # of the lengths of neighbouring panels near a bend
SHARP = 1e-7  # narrower than this, a bend is a kink, and one edge at it is enough
BATCH = 2**15
MAX_POINTS = 10**8


class Bends(NamedTuple):
    places: tuple[float, ...]
    widths: tuple[float, ...]  # 0 for a kink, and then the distance over which curved pieces vary


@lru_cache(maxsize=64)
def bends(sigma: Activation) -> Bends | None:
    """Where the activation bends. None if it goes on waving, or grows faster than a power."""
    kinks = tuple(float(kink) for kink in sigma.kinks)
    if sigma.degree is not None:
        return Bends(kinks, (0.0,))
    far = np.outer([-1, 1], np.geomspace(1e4, 1e5, 50))
    with np.errstate(all="ignore"):
        if not np.abs(far**2 * sigma(far, 2)).max() <= 100 * (1 + np.abs(sigma(far)).max()) < math.inf:
            return None
    z = sigma.scale * np.sinh(np.linspace(-9, 9, 4000))
    weights = sigma(z, 3) ** 2 * np.gradient(z)
    if not 0 < weights.sum() < math.inf:
        return None
    centre = float(np.average(z, weights=weights))
    places = kinks if any(abs(centre - kink) < 2 * sigma.scale for kink in kinks) else (*kinks, centre)
    return Bends(places, (0.0, sigma.scale) if kinks else (sigma.scale,))


@cache
def legendre(order: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return (nodes + 1) / 2, weights / 2


def _ladder(width: float, reach: float, ratio: float) -> Floats:
    """The edges around a bend at zero."""
    steps = width * ratio ** np.arange(max(0, math.ceil(math.log(reach / width, ratio))))
    return np.concatenate([-steps, [0], steps])


class _Level(NamedTuple):
    """One unit Gaussian. Given the means of the later samples, its edges are `means @ slopes + edges`."""

    column: Floats
    radius: float  # in standard deviations
    slopes: Floats
    edges: Floats


def _level(root: Floats, where: Bends, radius: float) -> _Level:
    """The level of the first column of a triangular root."""
    uniform = np.arange(-radius, radius + PANEL / 2, PANEL)
    ladders = [(np.zeros((len(root), len(uniform))), uniform)]
    ladders += [ladder for width in where.widths for ladder in _ladders(root, where.places, width)]
    return _Level(root[:, 0], radius, *map(np.hstack, zip(*ladders)))


def _ladders(root: Floats, bent: tuple[float, ...], bend: float) -> Iterator[tuple[Floats, Floats]]:
    """The slopes and edges that bends of one width call for.

    What is left to integrate changes fast wherever some samples can all be at a bend together. For each set
    of samples, the chance of that is a Gaussian in this variable, which gives a centre and a width.
    """
    column, count = root[:, 0], len(root)
    blur = root[:, 1:] @ root[:, 1:].T + np.diag(bend**2 + 1e-15 * (root**2).sum(axis=1) + 1e-290)
    precisions: dict[tuple[int, ...], float] = {(): 0.0}
    for size in range(1, count + 1):
        for chosen in combinations(range(count), size):
            pull = np.zeros(count)
            pull[list(chosen)] = np.linalg.solve(blur[np.ix_(chosen, chosen)], column[list(chosen)])
            precision = precisions[chosen] = float(pull @ column)
            if precision > max(0.5, *(2 * precisions[fewer] for fewer in combinations(chosen, size - 1))):
                width = precision**-0.5
                ladder = _ladder(width, PANEL, RATIO) if width > SHARP or bend else np.zeros(1)
                slopes = np.outer(-pull / precision, np.ones(len(ladder)))
                for places in product(bent, repeat=size):
                    yield slopes, ladder + pull[list(chosen)] @ places / precision


def _rule(level: _Level, means: Floats, order: int) -> tuple[Rows, Floats, Floats]:
    """For each row of means its nodes and weights, in one flat list with the row that each belongs to."""
    edges = np.sort(np.clip(means @ level.slopes + level.edges, -level.radius, level.radius), axis=1)
    lengths = np.diff(edges, axis=1)
    row, panel = np.nonzero(lengths > 1e-15)
    nodes, weights = legendre(order)
    length = lengths[row, panel, None]
    u = edges[row, panel, None] + length * nodes
    density = np.exp(-(u**2) / 2) / math.sqrt(2 * math.pi)
    return np.repeat(row, order), u.ravel(), (length * weights * density).ravel()


def _smoothed(
    sigma: Activation, profiles: tuple[Profile, ...], level: _Level, order: int
) -> Callable[[Floats], Floats]:
    """The last sample's averages, as functions of its mean."""

    def function(means: Floats) -> Floats:
        row, u, weights = _rule(level, means[:, None], order)
        terms = values(sigma, profiles, means[row] + level.column * u) * weights
        return np.add.reduceat(terms, np.flatnonzero(np.diff(row, prepend=-1)), axis=1)

    return function


def _tabulated(
    function: Callable[[Floats], Floats], width: float, reach: float, where: Bends, order: int
) -> Callable[[Floats], Floats]:
    """The function as piecewise polynomials, which saves the innermost integral at every node."""
    from scipy.interpolate import PPoly

    ladder = _ladder(width / 2, 2 * (reach + max(map(abs, where.places))), 1.6)
    edges = np.unique(np.clip([*np.add.outer(where.places, ladder).ravel(), -reach, reach], -reach, reach))
    edges = edges[np.diff(edges, prepend=-np.inf) > 1e-6 * min(width, reach)]
    nodes, lengths = legendre(order + 3)[0], np.diff(edges)
    table = function((edges[:-1] + np.outer(nodes, lengths)).ravel()).T.reshape(len(nodes), -1)
    coefficients = np.linalg.solve(np.vander(nodes), table).reshape(len(nodes), len(lengths), -1)
    scales = lengths ** np.arange(len(nodes))[::-1, None]
    polynomials = PPoly(coefficients / scales[..., None], edges)
    return lambda means: polynomials(means).T


def average(
    sigma: Activation, mean: Floats, covariance: Floats, integrands: tuple[Integrand, ...], effort: int
) -> Floats:
    """The averages under one Gaussian, without the delta functions of kinks."""
    where, order, count = bends(sigma), 7 + 2 * effort + 2 * (len(mean) < 3), len(mean)
    if where is None:
        raise WickeryError(
            f"The averages of {sigma} at a variance of {covariance.max():.3g} are infinite, or out of the "
            "quadrature's reach: it grows or oscillates too fast.",
            fix="Scale the inputs down, or lower --cw.",
        )
    root = np.linalg.qr(square_root(covariance).T).R.T
    deviations = np.sqrt((root**2).sum(axis=1))
    negligible = SHARP * np.minimum(deviations, where.widths[-1] or np.inf)
    root[:, (np.abs(root) <= negligible[:, None]).all(axis=0)] = 0
    # A power of z moves the weight outwards. Runs of different effort must not lose the same tail.
    power = max(sum(p.orders.count(0) * (sigma.degree or 1) + p.z_power for p in each) for each in integrands)
    radius = PANEL * (4 + effort + max(1, int(math.sqrt(power) / PANEL)))
    levels = [_level(root[j:, j:], where, radius) for j in range(count)]
    columns = [distinct([integrand[j] for integrand in integrands]) for j in range(count)]

    def last(means: Floats) -> Floats:
        return values(sigma, columns[-1][0], means)

    innermost: Callable[[Floats], Floats] = last
    if spread := abs(root[-1, -1]):
        innermost = _smoothed(sigma, columns[-1][0], levels[-1], order)
        if count > 2:
            reach = abs(mean[-1]) + 2 * radius * deviations[-1]
            innermost = _tabulated(innermost, math.hypot(spread, where.widths[0]), reach, where, order)
    points, lightest = 0, 4e-5 * math.exp(-(radius**2) / 2)
    # From each sample on, the distinct products: each is one of that sample's profiles times a later product.
    products, places = dict[int, Rows](), np.array(columns[-1][1])
    for j in reversed(range(count - 1)):
        products[j], places = np.unique([columns[j][1], places], axis=1, return_inverse=True)

    def integrate(j: int, means: Floats, weights: Floats) -> Floats:
        """The averages of the products from sample j on, given each row of means."""
        nonlocal points
        if j == count - 1:
            return innermost(means[:, 0])
        level, (heads, tails) = levels[j], products[j]
        total = np.zeros((len(means), len(heads)))
        size = max(1, BATCH // (order * len(level.edges)))
        for start in range(0, len(means), size):
            part = means[start : start + size]
            if level.column.any():
                row, u, more = _rule(level, part, order)
            else:
                row, u, more = np.arange(len(part)), np.zeros(len(part)), np.ones(len(part))
            kept = more * weights[start + row] > lightest
            row, more, z = start + row[kept], more[kept], part[row[kept]] + np.outer(u[kept], level.column)
            if (points := points + len(row)) > MAX_POINTS:
                raise WickeryError(
                    f"An average of {sigma} over {count} nearly dependent samples needs more than "
                    f"{MAX_POINTS:,} points, which is the limit.",
                    fix="Name fewer distinct samples.",
                )
            if len(row):
                own = values(sigma, columns[j][0], z[:, 0]) * more
                later = integrate(j + 1, z[:, 1:], more * weights[row])
                for first, end in pairwise([*np.flatnonzero(np.diff(row, prepend=-1)).tolist(), len(row)]):
                    total[row[first]] = (own[:, first:end] @ later[:, first:end].T)[heads, tails]
        return total.T

    return np.take(integrate(0, mean[None, :], np.ones(1)), places)
