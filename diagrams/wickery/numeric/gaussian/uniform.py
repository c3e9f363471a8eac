"""Smooth averages by the trapezoid rule on a whitened grid, which converges geometrically.

Split the samples in two sides. In canonical coordinates each side depends on at most two unit Gaussians, and
each of those is correlated, by some rho, with just one of the other side's. That correlation is the operator
rho^N of the harmonic oscillator (Mehler's formula), so in the oscillator's modes on the grid the average is a
weighted dot product. Four samples then cost a few products of matrices, and not a sum over four dimensions.
Nothing is inverted, and at rho = 1 this is the plain trapezoid rule, so a singular kernel does no harm.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from wickery.numeric.activation import Activation
from wickery.numeric.arithmetic import Rows
from wickery.numeric.formula import Floats
from wickery.numeric.gaussian.profile import Integrand, Profile, distinct, multiplied_out, values
from wickery.progress import report

MAX_PROBE = 2**17
REACH = 36.0  # in standard deviations. The weight underflows a little further out
BATCH = 2**14  # grid points at a time, which keeps the work in the cache


class Grid(NamedTuple):
    """Points at (k + 1/2) step, on both sides of zero."""

    half: int
    step: float


@lru_cache(maxsize=4096)
def grid_for(
    sigma: Activation, profiles: tuple[Profile, ...], samples: int, level: int, digits: int
) -> Grid | None:
    """A grid that resolves products of `samples` profiles, up to the deviation 2^(level/4). None if too fine.

    The rule's error is the integrand's Fourier transform at 2 pi/step, so the spectrum gives the step.
    """
    tolerance, extent, deviation = 10.0**-digits, 12.0, 2 ** (level / 4)
    count = 2 ** math.ceil(math.log2(max(512, 4 * extent * deviation / sigma.scale)))
    # Probe the terms of the product rule, because their sum may be nothing but rounding.
    profiles = tuple(sorted({term for profile in profiles for term in multiplied_out(profile)}))
    while count <= MAX_PROBE:
        u = (np.arange(count) + 0.382) * (2 * extent / count) - extent
        with np.errstate(all="ignore"):
            roots = values(sigma, profiles, deviation * u) * np.exp(-(u**2) / (2 * samples))
        if not np.isfinite(roots).all():
            return None
        peaks = np.abs(roots).max(axis=1, keepdims=True)
        probes = (roots / np.where(peaks, peaks, 1)) ** samples
        probes = np.vstack([probes, np.exp(-(u**2) / 2)])
        radius = np.abs(u[(np.abs(probes) > tolerance).any(axis=0)]).max()
        if radius > extent - 0.5:
            if extent == REACH:
                return None
            extent = REACH
            continue
        spectrum = np.abs(np.fft.rfft(probes))
        # High derivatives are sums with cancellation, whose rounding shows as a floor under the spectrum.
        sizes = np.abs(probes).sum(axis=1, keepdims=True)
        floor = np.minimum(8 * np.median(spectrum[:, -count // 8 :], axis=1, keepdims=True), 1e-10 * sizes)
        last = np.flatnonzero((spectrum > np.maximum(tolerance * sizes, floor)).any(axis=0)).max()
        if last < count // 3:
            step = 2 * extent / (last + 2)
            # Few distinct grids, so that their modes are reused.
            radius = math.ceil(2 * radius + 0.5) / 2
            half = math.ceil(2 ** (math.ceil(8 * math.log2(radius / step)) / 8))
            return Grid(half, radius / half)
        count *= 2
    return None


@lru_cache(maxsize=64)
def _nodes(grid: Grid) -> tuple[Floats, Floats]:
    u = (np.arange(2 * grid.half) - grid.half + 0.5) * grid.step
    weights = np.exp(-(u**2) / 2)
    return u, weights / weights.sum()


@lru_cache(maxsize=16)
def _modes(grid: Grid) -> tuple[Floats, Floats, Floats]:
    """The oscillator's levels, their parities, and the matrix that takes values on the grid to modes."""
    u, weights = _nodes(grid)
    k = np.arange(grid.half)

    def kinetic(distance: Rows) -> Floats:  # minus the second derivative, for band-limited functions
        off_diagonal = 2 * (-1.0) ** distance / np.maximum(distance**2, 1)
        return np.where(distance == 0, np.pi**2 / 3, off_diagonal) / grid.step**2

    direct = kinetic(k[:, None] - k) + np.diag(u[grid.half :] ** 2 / 4 - 0.5)
    mirrored = kinetic(k[:, None] + k + 1)
    levels, transform = np.empty(len(u)), np.empty((len(u), len(u)))
    for odd, sign in enumerate((1, -1)):
        levels[odd::2], vectors = np.linalg.eigh(direct + sign * mirrored)
        transform[:, odd::2] = np.vstack([sign * vectors[::-1], vectors]) * np.sqrt(weights / 2)[:, None]
    levels[0] = 0
    return levels, np.resize([1.0, -1.0], len(u)), transform


def average(
    sigma: Activation, kernel: Floats, rows: Rows, integrands: tuple[Integrand, ...], grid: Grid
) -> Floats:
    if rows.shape[1] == 1:
        u, weights = _nodes(grid)
        z = np.sqrt(kernel[rows, rows]) * u
        return values(sigma, tuple(profile for (profile,) in integrands), z) @ weights
    method = _pairs if rows.shape[1] == 2 else _two_sides
    return np.concatenate(list(method(sigma, kernel, rows, integrands, grid)), axis=1)


def _pairs(
    sigma: Activation, kernel: Floats, rows: Rows, integrands: tuple[Integrand, ...], grid: Grid
) -> Iterator[Floats]:
    """Each side is one sample, so each sample is transformed once, however many pairs it is in."""
    levels, parities, transform = _modes(grid)
    deviations = np.sqrt(kernel.diagonal())
    profiles, where = distinct([profile for integrand in integrands for profile in integrand])
    used, position = np.unique(rows, return_inverse=True)
    modes = values(sigma, profiles, deviations[used, None] * _nodes(grid)[0]) @ transform
    scales = deviations[rows].prod(axis=1)
    rho = np.clip(kernel[rows[:, 0], rows[:, 1]] / np.where(scales, scales, 1), -1, 1)
    size = max(1, 4 * BATCH // len(levels))
    for start in range(0, len(rows), size):
        part = rho[start : start + size, None]
        kept = _kept(levels, part)
        weights = np.abs(part) ** levels[:kept] * np.where(part < 0, parities[:kept], 1)
        first, second = position[start : start + size].T
        left, right = modes[:, first, :kept] * weights, modes[:, second, :kept]
        yield np.array([np.einsum("rm,rm->r", left[f], right[g]) for f, g in zip(where[::2], where[1::2])])


def _kept(levels: Floats, rho: Floats) -> int:
    """How many modes the correlations leave above rounding."""
    return int(np.flatnonzero(np.abs(rho).max() ** levels > 1e-18).max()) + 3


def square_root(covariances: Floats) -> Floats:
    """Matrices A with A A^T as given. Scaling to unit variances first keeps small samples accurate."""
    deviations = np.sqrt(np.maximum(np.diagonal(covariances, axis1=-2, axis2=-1), 0))[..., None]
    scales = np.where(deviations, deviations, 1)
    spectrum, vectors = np.linalg.eigh(covariances / scales / np.swapaxes(scales, -1, -2))
    return deviations * vectors * np.sqrt(np.maximum(spectrum, 0))[..., None, :]  # type: ignore[no-any-return]


def _two_sides(
    sigma: Activation, kernel: Floats, rows: Rows, integrands: tuple[Integrand, ...], grid: Grid
) -> Iterator[Floats]:
    levels, parities, transform = _modes(grid)
    u, count = _nodes(grid)[0], rows.shape[1]
    root = np.zeros((len(rows), 4, 4))  # a missing fourth sample is a constant
    root[:, :count, :count] = square_root(kernel[rows[:, :, None], rows[:, None, :]])
    integrands = tuple((*integrand, Profile())[:4] for integrand in integrands)
    (q0, r0), (q1, r1) = (np.linalg.qr(root[:, side : side + 2].mT) for side in (0, 2))
    turn0, rho, turn1 = np.linalg.svd(q0.mT @ q1)
    loadings = np.concatenate([r0.mT @ turn0, r1.mT @ turn1.mT], axis=1)  # [row, sample, coordinate]
    columns = [distinct([integrand[sample] for integrand in integrands]) for sample in range(4)]
    sides = [
        np.unique(np.array([columns[s][1], columns[s + 1][1]]), axis=1, return_inverse=True) for s in (0, 2)
    ]
    # For an odd or an even activation, half the plane gives the modes of a side's own parity. The rest vanish.
    halved = slice(0 if sigma.parity is None else grid.half, None)
    odd = sum(np.array([p.parity(sigma.parity or 0) for p in columns[s][0]])[sides[0][0][s]] for s in (0, 1))
    signs = np.reshape((-1.0) ** odd, (-1, 1, 1, 1))
    size = max(1, BATCH // (len(u) * len(u[halved])))
    for start in range(0, len(rows), size):
        if len(rows) > 100:
            report("Gaussian averages", start, len(rows))
        part, correlations = loadings[start : start + size], np.minimum(rho[start : start + size], 1)
        z = part[..., 0, None, None] * u[halved, None] + part[..., 1, None, None] * u
        tall, wide = (_kept(levels, correlations[:, axis]) for axis in (0, 1))
        down, across = transform[halved, :tall].T.copy(), transform[:, :wide].copy()
        modes = []
        for s, (pairs, _) in zip((0, 2), sides):
            first, second = (values(sigma, columns[a][0], z[:, a]) for a in (s, s + 1))
            modes.append(np.array([down @ (first[f] * second[g] @ across) for f, g in pairs.T.tolist()]))
        weights = correlations[:, 0, None, None] ** levels[:tall, None]
        weights = weights * correlations[:, 1, None, None] ** levels[:wide]
        if sigma.parity is not None:
            weights = 2 * weights * (1 + signs * np.outer(parities[:tall], parities[:wide]))
        modes[0] *= weights
        left, right = (side.reshape(len(side), len(part), -1).swapaxes(0, 1) for side in modes)
        yield (left @ right.mT)[:, sides[0][1], sides[1][1]].T
