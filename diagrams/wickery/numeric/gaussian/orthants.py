"""The chance that up to four Gaussians all lie above their thresholds, in floats.

The Gaussians are vectors, as in `signs`, and their thresholds are indexed [sample, row].
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from wickery.numeric.arithmetic import Array
from wickery.numeric.gaussian.graded import legendre
from wickery.numeric.gaussian.signs import dot, without

BATCH = 64  # rows at a time, since each takes hundreds of nodes
RATIO = 2.0  # of the lengths of neighbouring panels
FLATTEST = 1e-13  # an angle below which the integrand adds nothing


def orthant(thresholds: Array, vectors: Array, effort: int) -> Array:
    from scipy.special import ndtr

    lengths = np.sqrt(dot(vectors, vectors))
    h, units = thresholds / lengths, vectors / lengths[:, None]
    if len(h) < 2:
        return np.asarray(ndtr(-h).prod(axis=0))
    if len(h) == 2:
        return _two(h, units)
    parts = (slice(start, start + BATCH) for start in range(0, h.shape[1], BATCH))
    correlated = np.concatenate([_correlated(h[:, part], units[..., part], effort) for part in parts])
    return np.asarray(ndtr(-h[0]) * orthant(h[1:], units[1:], effort) + correlated)


def _two(h: Array, units: Array) -> Array:
    """Owen's formula. A threshold of zero is the limit of positive ones."""
    from scipy.special import ndtr, owens_t

    h, across = np.where(np.abs(h) < 1e-100, 1e-100, h), without(units[1], units[0])
    slopes = (h[::-1] - dot(*units) * h) / (h * np.sqrt(dot(across, across)))
    # For thresholds of opposite signs the formula has a further -1/2, which is taken into the negative one.
    tails = np.where((h < 0) & (h[::-1] > 0), -ndtr(h), ndtr(-h))
    return np.asarray((tails / 2 - owens_t(h, slopes)).sum(axis=0))


def _correlated(h: Array, units: Array, effort: int) -> Array:
    """What the first sample's correlations add, as it is turned into place from a direction of its own.

    By Price's theorem the rate of change pins that sample and one other, which leaves two samples fewer.
    """
    rest = units
    while len(rest) > 1:
        rest = without(rest[:-1], rest[-1])
    height = max(math.sqrt(dot(rest, rest).min()), FLATTEST)  # the integrand varies on no smaller angle
    angles, weights = _rule(math.ceil(-math.log(height, RATIO)), 9 + effort)
    # From here on there is a row for each angle and each of the given rows.
    turned = np.tile(np.pad(units, ((0, 0), (0, 1), (0, 0))), len(angles))
    turned[0] *= np.cos(angles).repeat(h.shape[1])
    turned[0, -1] = np.sin(angles).repeat(h.shape[1])
    total = np.zeros(h.shape[1])
    for other in range(1, len(h)):
        outer, *given = _pinned(np.tile(h, len(angles)), turned, other)
        inner, thresholds, vectors = _pinned(given[0], given[1], 0)
        rates = (outer * inner * orthant(thresholds, vectors, effort)).reshape(len(angles), -1)
        total += dot(units[0], units[other]) * (weights * np.sin(angles) @ rates)
    return total


def _pinned(thresholds: Array, vectors: Array, a: int) -> tuple[Array, Array, Array]:
    """The density of sample a at its threshold, and the thresholds and vectors of the others given that."""
    variance, others = dot(vectors[a], vectors[a]), np.delete(vectors, a, axis=0)
    density = np.exp(-(thresholds[a] ** 2) / variance / 2) / np.sqrt(2 * np.pi * variance)
    means = dot(others, vectors[a]) / variance * thresholds[a]
    return density, np.delete(thresholds, a, axis=0) - means, without(others, vectors[a])


@lru_cache(maxsize=256)
def _rule(panels: int, order: int) -> tuple[Array, Array]:
    """Nodes and weights from 0 to a right angle, with that many more panels that shrink towards 0."""
    edges = np.pi / 8 * np.array([0, *RATIO ** np.arange(-panels, 0), 1, 2, 3, 4])
    (nodes, weights), lengths = legendre(order), np.diff(edges)[:, None]
    return (edges[:-1, None] + lengths * nodes).ravel(), (lengths * weights).ravel()
