"""One-neuron averages: products of sigma and its derivatives under a centred Gaussian."""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import lru_cache, partial
from itertools import combinations

import numpy as np
import sympy
from numpy.typing import ArrayLike

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation, Z
from wickery.numeric.arithmetic import Arithmetic, Array, Rows, floats
from wickery.numeric.formula import Floats
from wickery.numeric.gaussian import by_parts, graded, stein, uniform
from wickery.numeric.gaussian.profile import Integrand, Profile
from wickery.progress import report

__all__ = ["Integrand", "Profile", "averages", "check", "one_sample"]

MAX_SAMPLES = 4
MAX_DEGREE = 240
MAX_MOMENTS = 10**6
# By the number of samples: the half grid above which graded panels are cheaper, and the largest of all.
GRIDS = {1: (1000, 20000), 2: (400, 2500), 3: (100, 700), 4: (250, 700)}


@lru_cache(maxsize=1024)
def check(sigma: Activation, integrands: tuple[Integrand, ...]) -> None:
    """Refuse averages that do not exist, or that are past a limit."""
    for integrand in integrands:
        highest = max((order for profile in integrand for order in profile.orders), default=0)
        if sigma.first_jump is not None and highest > sigma.first_jump:
            name = "sigma" + "'" * (sigma.first_jump + 1)
            raise WickeryError(
                f"This does not exist for {sigma}. It needs {name} at the kink, which is a delta function, in a "
                "product that has no value.",
                fix="Use a smooth activation, such as gelu or softplus.",
            )
        if sigma.kind != "polynomial" and len(integrand) > MAX_SAMPLES:
            raise WickeryError(
                f"This needs an average of {sigma} over {len(integrand)} distinct samples at once, and the "
                f"limit is {MAX_SAMPLES}.",
                fix="Name fewer distinct samples, lower --order, or use a polynomial activation.",
            )
        degrees = [len(profile.orders) * (sigma.degree or 1) + profile.z_power for profile in integrand]
        if sum(degrees) > MAX_DEGREE or math.prod(degree + 1 for degree in degrees) > MAX_MOMENTS:
            raise WickeryError(
                f"This needs an average of degree {sum(degrees)} in {len(degrees)} samples. The limits are "
                f"degree {MAX_DEGREE} and {MAX_MOMENTS:,} moments.",
                fix="Lower the powers, or the degree of the activation.",
            )


def averages(
    sigma: Activation,
    kernel: Array,
    rows: Rows,
    integrands: Sequence[Integrand],
    numbers: Arithmetic | None = None,
) -> Array:
    """Each integrand's average for each row of distinct samples, indexed [integrand, row].

    Any arithmetic serves for an activation with a closed form. The others need floats.
    """
    integrands, numbers = tuple(integrands), numbers or floats()
    check(sigma, integrands)
    if stein.has_closed_form(sigma):
        return _piecewise(sigma, kernel, rows, integrands, numbers)
    method = partial(_smooth if sigma.kind == "smooth" else _piecewise, sigma, kernel, numbers=numbers)
    wide = by_parts.wide_rows(sigma, kernel, rows)
    if wide.any() and any(profile.derivative for profile in _profiles(integrands)):
        result = np.empty((len(integrands), len(rows)))
        result[:, wide] = by_parts.average(kernel, rows[wide], integrands, partial(method, rows[wide]))
        if not wide.all():
            result[:, ~wide] = method(rows[~wide], integrands)
    else:
        result = method(rows, integrands)
    if sigma.parity is not None:
        _clear_odd(result, sigma, kernel, rows, integrands)
    return result


def _clear_odd(
    result: Floats, sigma: Activation, kernel: Floats, rows: Rows, integrands: tuple[Integrand, ...]
) -> None:
    """An average that is odd in some samples, and those independent of the rest, is 0 and not just small."""
    for inside, outside, odd in _odd_groups(sigma, integrands):
        if outside:
            apart = ~kernel[rows[:, inside, None], rows[:, None, outside]].any(axis=(1, 2))
            result[np.ix_(odd, apart)] = 0
        else:
            result[odd] = 0


@lru_cache(maxsize=1024)
def _odd_groups(
    sigma: Activation, integrands: tuple[Integrand, ...]
) -> list[tuple[list[int], list[int], Array]]:
    """Each group of samples, the other samples, and which integrands are odd in that group."""
    parities = np.array([[p.parity(sigma.parity or 0) for p in integrand] for integrand in integrands])
    samples = range(parities.shape[1])
    groups = [list(group) for size in samples for group in combinations(samples, size + 1)]
    found = [(g, [a for a in samples if a not in g], parities[:, g].sum(axis=1) % 2 == 1) for g in groups]
    return [group for group in found if group[2].any()]


def _piecewise(
    sigma: Activation, kernel: Array, rows: Rows, integrands: tuple[Integrand, ...], numbers: Arithmetic
) -> Array:
    still = (kernel.diagonal() == 0)[rows]
    if not (sigma.kinks and still.any()):
        return stein.average(sigma, kernel, rows, integrands, numbers)
    # A sample of variance zero is exactly 0 in every network, so it is a constant factor.
    result = numbers.full((len(integrands), len(rows)), 1)
    for pattern in np.unique(still, axis=0):
        chosen, moving = (still == pattern).all(axis=1), np.flatnonzero(~pattern)
        if len(moving):
            rest = tuple(tuple(integrand[a] for a in moving) for integrand in integrands)
            result[:, chosen] = stein.average(sigma, kernel, rows[chosen][:, moving], rest, numbers)
        for a in np.flatnonzero(pattern):
            constants = [_at_zero(sigma, integrand[a], numbers) for integrand in integrands]
            result[:, chosen] *= numbers.array(constants)[:, None]
    return result


@lru_cache(maxsize=1024)
def _at_zero(sigma: Activation, profile: Profile, numbers: Arithmetic) -> sympy.Expr:
    """On a kink, successive efforts take opposite sides, so what depends on the side never settles."""
    piece = sum(bool(kink <= 0 if numbers.effort % 2 else kink < 0) for kink in sigma.kinks)
    return numbers.number(stein.piece_of(sigma, profile, piece).subs(Z, 0))


@lru_cache(maxsize=1024)
def _profiles(integrands: tuple[Integrand, ...]) -> tuple[Profile, ...]:
    return tuple(sorted({profile for integrand in integrands for profile in integrand}))


def _smooth(
    sigma: Activation, kernel: Floats, rows: Rows, integrands: tuple[Integrand, ...], numbers: Arithmetic
) -> Floats:
    """Rows of about one size share a uniform grid. Those too large for any take graded panels."""
    count = rows.shape[1]
    levels = np.ceil(2 * np.log2(np.maximum(kernel.diagonal(), 2.0**-10)))[rows].max(axis=1)
    result = np.empty((len(integrands), len(rows)))
    for level in set(levels.tolist()):
        chosen = np.flatnonzero(levels == level)
        grid = uniform.grid_for(sigma, _profiles(integrands), count, int(level), numbers.digits)
        cheaper, largest = GRIDS[count]
        if grid and grid.half > cheaper and (count != 2 or len(chosen) < grid.half) and graded.bends(sigma):
            grid = None
        if grid and grid.half <= largest:
            result[:, chosen] = uniform.average(sigma, kernel, rows[chosen], integrands, grid)
            continue
        for done, row in enumerate(chosen):
            if count > 1:
                report("Gaussian averages", done, len(chosen))
            covariance = kernel[np.ix_(rows[row], rows[row])]
            result[:, row] = graded.average(sigma, np.zeros(count), covariance, integrands, numbers.effort)
    return result


def one_sample(sigma: Activation, variances: ArrayLike, profiles: Sequence[Profile]) -> Floats:
    """Each profile's average at each variance, indexed [profile, variance]."""
    diagonal = np.atleast_1d(np.asarray(variances, dtype=float))
    kernel = np.broadcast_to(diagonal, (len(diagonal), len(diagonal)))  # only its diagonal is read
    return averages(sigma, kernel, np.arange(len(diagonal))[:, None], [(profile,) for profile in profiles])
