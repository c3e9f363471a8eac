"""What one sample contributes to a one-neuron average, and its values."""

from __future__ import annotations

from collections import Counter
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wickery.numeric.activation import Activation
from wickery.numeric.arithmetic import Rows
from wickery.numeric.formula import Floats


class Profile(NamedTuple):
    """A derivative of z^z_power times the derivatives of sigma with those `orders`.

    The outer derivative is kept on the whole product. At a kink only that has a meaning: the terms of the
    product rule multiply delta functions by steps and by each other.
    """

    orders: tuple[int, ...] = ()  # rising
    z_power: int = 0
    derivative: int = 0

    def differentiated(self, times: int = 1) -> Profile:
        return Profile(self.orders, self.z_power, self.derivative + times)

    def parity(self, own: int) -> int:
        """0 if it is even and 1 if it is odd, for an activation whose `own` parity is given so."""
        return (sum(self.orders) + len(self.orders) * own + self.z_power + self.derivative) % 2


Integrand = tuple[Profile, ...]  # one for each sample


@lru_cache(maxsize=4096)
def multiplied_out(profile: Profile) -> dict[Profile, int]:
    """The terms of the product rule, with their coefficients."""
    if not profile.derivative:
        return {profile: 1}
    terms: Counter[Profile] = Counter()
    for (orders, z_power, _), coefficient in multiplied_out(profile.differentiated(-1)).items():
        if z_power:
            terms[Profile(orders, z_power - 1)] += coefficient * z_power
        for i, order in enumerate(orders):
            terms[Profile(tuple(sorted((*orders[:i], order + 1, *orders[i + 1 :]))), z_power)] += coefficient
    return terms


@lru_cache(maxsize=1024)
def _program(profiles: tuple[Profile, ...]) -> tuple[list[int], Rows, Floats]:
    """The orders of sigma that occur, each product as positions in (1, z, *those), and the coefficients."""
    sums = [multiplied_out(profile) for profile in profiles]
    products = sorted({product for terms in sums for product in terms}) or [Profile()]
    orders = sorted({order for product in products for order in product.orders})
    factors = [[1] * p.z_power + [2 + orders.index(order) for order in p.orders] for p in products]
    longest = max(1, *map(len, factors))
    positions = np.array([row + [0] * (longest - len(row)) for row in factors])
    return orders, positions, np.array([[terms.get(p, 0) for p in products] for terms in sums], dtype=float)


def values(sigma: Activation, profiles: tuple[Profile, ...], z: Floats) -> Floats:
    """Each profile at each point, without the delta functions of kinks."""
    orders, positions, coefficients = _program(profiles)
    points = z.ravel()
    table = np.array([np.ones_like(points), points, *(sigma(points, order) for order in orders)])
    products = table[positions[:, 0]]
    for column in positions.T[1:]:
        products *= table[column]
    return (coefficients @ products).reshape(len(profiles), *z.shape)


def distinct(items: list[Profile]) -> tuple[tuple[Profile, ...], list[int]]:
    """The profiles once each, and where each item stands among them."""
    places: dict[Profile, int] = {}
    where = [places.setdefault(item, len(places)) for item in items]
    return tuple(places), where
