"""Outer derivatives moved onto the Gaussian, where they become Hermite polynomials.

Under a wide Gaussian, a high derivative of the activation is a narrow wiggle whose average nearly cancels.
The Gaussian's own derivatives are as small as the answer, so nothing cancels.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from wickery.numeric.activation import Activation
from wickery.numeric.arithmetic import Array, Rows
from wickery.numeric.formula import Floats
from wickery.numeric.gaussian.profile import Integrand, Profile

WIDE = 10.0  # in the activation's scale, the least deviation of a sample when all the others are known


def wide_rows(sigma: Activation, kernel: Floats, rows: Rows) -> Array:
    """Which rows are wide in every direction, and far from singular."""
    least = (WIDE * max(sigma.scale, *(abs(float(kink)) for kink in (0, *sigma.kinks)))) ** 2
    wide: Array = kernel.diagonal()[rows].min(axis=1) > least
    if rows.shape[1] > 1 and wide.any():
        blocks = kernel[rows[wide, :, None], rows[wide, None, :]]
        spectrum = np.linalg.eigvalsh(blocks)
        wide[wide] = spectrum[:, 0] > np.maximum(least, 1e-8 * spectrum[:, -1])
    return wide


def average(
    kernel: Floats,
    rows: Rows,
    integrands: tuple[Integrand, ...],
    plain: Callable[[tuple[Integrand, ...]], Floats],
) -> Floats:
    """`plain` averages integrands that have no outer derivative, on the same rows."""
    inverse = np.linalg.inv(kernel[rows[:, :, None], rows[:, None, :]]).T

    def changed(powers: tuple[int, ...], sample: int, by: int) -> tuple[int, ...]:
        return (*powers[:sample], powers[sample] + by, *powers[sample + 1 :])

    @cache
    def hermite(orders: tuple[int, ...]) -> dict[tuple[int, ...], Any]:
        """From the powers of z to their coefficients. One more derivative acts as Kinv z - d/dz."""
        if not any(orders):
            return {orders: 1.0}
        a, terms = int(np.argmax(orders)), defaultdict[tuple[int, ...], Any](float)
        for powers, coefficient in hermite(changed(orders, a, -1)).items():
            for b in range(len(orders)):
                terms[changed(powers, b, 1)] += coefficient * inverse[a, b]
            if powers[a]:
                terms[changed(powers, a, -1)] -= coefficient * powers[a]
        return terms

    sums = [
        {
            tuple(Profile(p.orders, p.z_power + k) for p, k in zip(integrand, powers)): coefficient
            for powers, coefficient in hermite(tuple(p.derivative for p in integrand)).items()
        }
        for integrand in integrands
    ]
    needed = tuple(sorted({integrand for terms in sums for integrand in terms}))
    values = dict(zip(needed, plain(needed)))
    return np.array([sum(c * values[integrand] for integrand, c in terms.items()) for terms in sums])
