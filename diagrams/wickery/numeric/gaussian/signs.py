"""The mean of a product of the signs of two or four centred Gaussians.

The Gaussians are vectors, indexed [sample, coordinate, row], whose dot products are the covariances. Angles
from vectors are right to rounding, where arcsines of correlations lose half the digits for dependent samples.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np
import sympy

from wickery.numeric.arithmetic import Arithmetic, Array


def dot(first: Array, second: Array) -> Array:
    return (first * second).sum(axis=-2)  # type: ignore[no-any-return]


def without(vectors: Array, direction: Array) -> Array:
    """What is left of the vectors when the Gaussian `direction` is known."""
    return vectors - (dot(vectors, direction) / dot(direction, direction))[..., None, :] * direction


def vectors_of(covariance: Array, numbers: Arithmetic) -> Array:
    """The Cholesky factor, with every pivot kept above rounding."""
    vectors = numbers.full(covariance.shape, 0)
    for a in range(len(covariance)):
        rest = covariance[a:, a] - dot(vectors[a:], vectors[a])
        vectors[a, a] = numbers.sqrt(np.maximum(rest[0], covariance[a, a] * numbers.jitter))
        vectors[a + 1 :, a] = rest[1:] / vectors[a, a]
    return vectors


def mean_of_signs(vectors: Array, numbers: Arithmetic) -> Array:
    if len(vectors) == 2:
        first, second = vectors
        across = without(second, first)
        area = numbers.sqrt(dot(first, first) * dot(across, across))
        return numbers.atan2(dot(first, second), area) * 2 / numbers.pi  # type: ignore[no-any-return]
    # Turn the first sample's correlations on, by a factor t from 0, where the mean is zero, to 1. By Price's
    # theorem the rate of change pins that sample and one other, which leaves the mean of two signs.
    units = vectors / numbers.sqrt(dot(vectors, vectors))[:, None]
    rest, volume = units, numbers.full(vectors.shape[2], 1)
    for _ in range(3):
        rest, volume = without(rest[:-1], rest[-1]), volume * dot(rest[-1], rest[-1])
    height = dot(rest[0], rest[0])  # the integrand is singular about this far past t = 1
    nodes, weights = _rule(numbers, math.ceil(-math.log(max(height.min(), numbers.jitter / 16))))
    determinant = volume * (height + nodes * (1 - height))
    total = numbers.full(vectors.shape[2], 0)
    for j, k, m in ((1, 2, 3), (2, 3, 1), (3, 1, 2)):
        rho, given = dot(units[0], units[j]), without(units, units[j])
        variance = dot(given[0], given[0]) + nodes * rho**2
        both = variance * dot(given[k], given[m]) - (1 - nodes) * (
            dot(given[0], given[k]) * dot(given[0], given[m])
        )
        angle = numbers.atan2(both, numbers.sqrt(determinant * variance))
        total = total + rho * (weights @ (angle / numbers.sqrt(variance)))
    return total * 4 / numbers.pi**2  # type: ignore[no-any-return]


@lru_cache(maxsize=64)
def _rule(numbers: Arithmetic, closeness: int) -> tuple[Array, Array]:
    """The tanh-sinh rule for an even function on 0 < t < 1: a column of 1 - t^2, and the weights."""
    decay = (numbers.digits + 2) * math.log(10)
    density = math.ceil(decay * (closeness + 5) / (2 * math.pi**2))  # nodes to the unit
    count = math.ceil(density * math.asinh((decay + closeness) / 3))
    step = numbers.number(sympy.Rational(1, density))
    growth = numbers.exp((2 * np.arange(count).astype(numbers.dtype) + 1) * step / 2)
    inner = numbers.exp((growth - 1 / growth) * 3 / 4)
    nodes = (2 / (inner + 1 / inner)) ** 2
    return nodes[:, None], nodes * (growth + 1 / growth) * step * 3 / 4
