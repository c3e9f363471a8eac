"""What exists for an activation with a kink, and its equations in a form that has a value there.

The engine may carry out a line's derivative by the product rule. At a kink, the terms multiply delta functions
by steps and by each other, and only their sum has a meaning. So they are gathered into whole derivatives again.
"""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import lru_cache, reduce
from itertools import product
from math import prod

from wickery.algebra.term import DIRECTION, Average, Polynomial, Tensor, tensors_of
from wickery.errors import WickeryError
from wickery.network.tensors import entries_of, is_named
from wickery.numeric.activation import Activation
from wickery.numeric.gaussian.profile import Profile, multiplied_out
from wickery.numeric.series.sums import UNIT, Sum, Use, added, multiplied, single
from wickery.reading.kernels import sides


def _derivatives(tensor: Tensor) -> int:
    """The highest derivative of the activation that a network takes to compute it."""
    if tensor.derivative:
        return max(tensor.derivative)
    if tensor.layer == "1":
        return 0
    if tensor.name == "z":
        return sum(index.kind == DIRECTION for index in tensor.indices)
    entries = entries_of(tensor) if is_named(tensor) else [tensor] * (tensor.name == "Ghat")
    return max((len(side) - 1 for ghat in entries for side in sides(ghat)), default=0)


def check_exists(polynomials: Iterable[Polynomial], sigma: Activation) -> None:
    if sigma.first_jump is None:
        return
    for factor in (factor for terms in polynomials for term in terms for factor, _ in term.factors):
        for tensor in (
            () if isinstance(factor, Average) and factor.name == "<>" else tensors_of(((factor, 1),))
        ):
            if (order := _derivatives(tensor)) > sigma.first_jump:
                name = "sigma" + "'" * order
                kernels = "The ddNTK ddIH does" if sigma.first_jump > 1 else "The dNTK and the ddNTKs do"
                raise WickeryError(
                    f"{f'{name} does' if tensor.derivative else kernels} not exist for {sigma}, and this needs "
                    f"{name} at the kink. A sampled network sees nothing there, and the average a delta function.",
                    fix="Use a smooth activation, such as gelu or softplus.",
                )


@lru_cache(maxsize=1 << 14)
def _whole(profile: Profile, jump: int) -> dict[Profile, Fraction]:
    """Integrate by parts until no derivative past the `jump` is left, or the highest occurs more than once.

    This form is unique, so what is left of the second kind cancels wherever the sum is a whole derivative.
    """
    orders, z_power, outer = profile
    if not orders or orders[-1] <= jump or orders.count(orders[-1]) > 1:
        return {profile: Fraction(1)}
    lowered = (*orders[:-1], orders[-1] - 1)
    derivative, own = Profile(lowered, z_power, 1), Profile(orders, z_power)
    terms = multiplied_out(derivative)
    parts = [(1, derivative), *((-count, term) for term, count in terms.items() if term != own)]
    total: dict[Profile, Fraction] = {}
    for count, part in parts:
        for found, weight in _whole(part.differentiated(outer), jump).items():
            total[found] = total.get(found, 0) + weight * count / terms[own]
    return total


@lru_cache(maxsize=1 << 16)
def _gathered(use: Use, exponent: int, jump: int) -> Sum:
    quantity = use.quantity
    if quantity.kind != "moment" or exponent < 0:
        return single(use, exponent)
    choices = product(*(_whole(profile, jump).items() for profile in quantity.what))
    terms = added(
        (prod(weights), single(use._replace(quantity=quantity._replace(what=integrand))))
        for integrand, weights in (zip(*chosen) for chosen in choices)
    )
    return reduce(multiplied, [terms] * exponent)


def in_whole_derivatives(terms: Sum, jump: int | None) -> Sum:
    """`jump` is the lowest derivative of the activation that is not continuous, if there is one."""
    moments = (use.quantity.what for uses in terms for use, _ in uses if use.quantity.kind == "moment")
    if jump is None or all(
        k <= jump for integrand in moments for profile in integrand for k in profile.orders
    ):
        return terms
    return added(
        (coefficient, reduce(multiplied, (_gathered(*factor, jump) for factor in uses), UNIT))
        for uses, coefficient in terms.items()
    )
