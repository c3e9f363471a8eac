"""Averages of polynomials and of activations with kinks, by Gaussian integration by parts.

A profile is a sum of atoms. The rule <z_a F> = sum_b K_ab <d_b F> lowers powers of z and the orders of delta
functions, and a plain delta function pins its sample, which leaves a Gaussian of one sample fewer. With one
kink at zero between polynomials only signs are left, so the answer is a closed form up to three samples, in
any arithmetic. Other kinks between polynomials leave steps, whose average is the chance of an orthant. Curved
pieces leave integrals without delta functions, which go to the graded quadrature.
"""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import product
from typing import Any, NamedTuple

import numpy as np
import sympy

from wickery.numeric.activation import Activation, Z
from wickery.numeric.arithmetic import Arithmetic, Array, Rows
from wickery.numeric.gaussian import graded
from wickery.numeric.gaussian.orthants import orthant
from wickery.numeric.gaussian.profile import Integrand, Profile, multiplied_out
from wickery.numeric.gaussian.signs import dot, mean_of_signs, vectors_of, without
from wickery.progress import report

MAX_ORTHANTS = 1300  # for one average
MAX_CANCELLATION = 1e3


class Atom(NamedTuple):
    """One sample's factor in a term.

    "power" is z^order, and "signed" is that times sign(z). "step" is (z - kink)^order on the side of the kink
    that is away from zero. "delta" is a derivative of a delta function at a kink, and "regular" is a profile
    between kinks.
    """

    kind: str
    order: int = 0
    kink: int = 0
    profile: Profile = Profile()


CONSTANT = Atom("power")
Atoms = tuple[Atom, ...]  # one for each sample
Sum = tuple[tuple[Atom, Any], ...]
Terms = dict[Atom, sympy.Expr]
Split = Callable[[Activation, Profile], Terms]  # a profile with no outer derivative, as a sum of atoms


def has_closed_form(sigma: Activation) -> bool:
    return sigma.degree is not None and sigma.kinks in ((), (0,))


@lru_cache(maxsize=4096)
def piece_of(sigma: Activation, profile: Profile, piece: int) -> sympy.Expr:
    return sympy.Add(
        *(
            coefficient * Z**term.z_power * sympy.Mul(*(sigma.derivative(k, piece) for k in term.orders))
            for term, coefficient in multiplied_out(profile).items()
        )
    )


@lru_cache(maxsize=4096)
def _derivative(sigma: Activation, atom: Atom) -> Sum:
    if atom.kind == "delta":
        return ((atom._replace(order=atom.order + 1), sympy.S.One),)
    if atom.kind == "regular":
        jumps = (
            (piece_of(sigma, atom.profile, i + 1) - piece_of(sigma, atom.profile, i)).subs(Z, kink)
            for i, kink in enumerate(sigma.kinks)
        )
        deltas = [(Atom("delta", kink=i), jump) for i, jump in enumerate(jumps) if jump != 0]
        return ((atom._replace(profile=atom.profile.differentiated()), sympy.S.One), *deltas)
    if atom.order:
        return ((atom._replace(order=atom.order - 1), sympy.Integer(atom.order)),)
    if atom.kind == "step":
        return ((Atom("delta", kink=atom.kink), sympy.Integer(_side(sigma, atom.kink))),)
    return ((Atom("delta"), sympy.Integer(2)),) if atom.kind == "signed" else ()


def _side(sigma: Activation, kink: int) -> int:
    """Steps point away from zero, so that under a narrow Gaussian they are small, and do not cancel."""
    return 1 if sigma.kinks[kink] > 0 else -1


def _terms(kind: str, polynomial: sympy.Expr, kink: int = 0) -> Terms:
    return {Atom(kind, order, kink): value for (order,), value in sympy.Poly(polynomial, Z).terms()}


def _in_signs(sigma: Activation, profile: Profile) -> Terms:
    left, right = (piece_of(sigma, profile, piece) for piece in (0, -1))
    return _terms("power", (right + left) / 2) | _terms("signed", (right - left) / 2)


def _in_steps(sigma: Activation, profile: Profile) -> Terms:
    terms = _terms("power", piece_of(sigma, profile, sum(bool(kink <= 0) for kink in sigma.kinks)))
    for i, kink in enumerate(sigma.kinks):
        change = piece_of(sigma, profile, i + 1) - piece_of(sigma, profile, i)
        terms |= _terms("step", _side(sigma, i) * change.subs(Z, Z + kink), i)
    return terms


def _whole(_: Activation, profile: Profile) -> Terms:
    return {Atom("regular", profile=profile): sympy.S.One}


@lru_cache(maxsize=4096)
def _atoms(sigma: Activation, profile: Profile, split: Split) -> Sum:
    terms: Terms = defaultdict(lambda: sympy.S.Zero)
    if profile.derivative:
        for atom, outer in _atoms(sigma, profile.differentiated(-1), split):
            for new, inner in _derivative(sigma, atom):
                terms[new] += outer * inner
    else:
        terms = split(sigma, profile)
    return tuple(
        (atom, value)
        for atom, value in terms.items()
        if value != 0 and not (atom.kind == "regular" and _vanishes(sigma, atom.profile))
    )


def _vanishes(sigma: Activation, profile: Profile) -> bool:
    return all(piece_of(sigma, profile, piece) == 0 for piece in range(len(sigma.pieces)))


@lru_cache(maxsize=16384)
def _converted(function: Callable[..., Sum], numbers: Arithmetic, *arguments: Any) -> Sum:
    return tuple((atom, numbers.number(value)) for atom, value in function(*arguments))


class _Gaussian:
    """Many Gaussians over the same number of samples, with the averages found so far."""

    def __init__(self, sigma: Activation, numbers: Arithmetic, mean: Array, covariance: Array) -> None:
        self.sigma, self.numbers = sigma, numbers
        self.mean, self.covariance = mean, covariance  # [sample, row] and [sample, sample, row]
        self.known: dict[Atoms, Any] = {(CONSTANT,) * len(mean): 1}
        self.pinned: dict[tuple[int, int], tuple[Array, _Gaussian]] = {}
        self.pending: list[Atoms] = []  # left to the quadrature, and until then taken as zero
        self.centred = has_closed_form(sigma)

    @cached_property
    def vectors(self) -> Array:
        return vectors_of(self.covariance, self.numbers)

    def average(self, atoms: Atoms) -> Any:
        if atoms not in self.known:
            self.known[atoms] = self._compute(atoms)
        return self.known[atoms]

    def _compute(self, atoms: Atoms) -> Any:
        if self.centred and sum(atom.order + (atom.kind == "signed") for atom in atoms) % 2:
            return 0
        for a, atom in enumerate(atoms):
            if atom.kind == "delta":
                return self._without_delta(atoms, a)
        for a, atom in enumerate(atoms):
            if atom.order:
                lowered = _replaced(atoms, a, atom._replace(order=atom.order - 1))
                total = sum(self._moved(lowered, a, b) for b in range(len(atoms)))
                if self.centred:
                    return total
                offset = self._offset(a, atom.kink) if atom.kind == "step" else -self.mean[a]
                return total - offset * self.average(lowered)
        if self.centred:
            signed = [a for a, atom in enumerate(atoms) if atom.kind == "signed"]
            return mean_of_signs(self.vectors[signed], self.numbers)
        if atoms[0].kind == "regular":
            self.pending.append(atoms)
            return 0
        sides = {a: _side(self.sigma, atom.kink) for a, atom in enumerate(atoms) if atom.kind == "step"}
        thresholds = np.array([side * self._offset(a, atoms[a].kink) for a, side in sides.items()])
        vectors = np.array([side * self.vectors[a] for a, side in sides.items()])
        return orthant(thresholds, vectors, self.numbers.effort)

    def integrate(self) -> None:
        """Do all pending averages on the same nodes, and forget what was found without them."""
        self.known = {(CONSTANT,) * len(self.mean): 1}
        if self.pending:
            integrands = tuple(tuple(atom.profile for atom in atoms) for atoms in self.pending)
            found: list[Array] = []
            for mean, covariance in zip(self.mean.T, self.covariance.T):
                report("Gaussian averages", len(found), self.mean.shape[1])
                found.append(graded.average(self.sigma, mean, covariance, integrands, self.numbers.effort))
            self.known.update(zip(self.pending, np.array(found).T))
        for _, rest in self.pinned.values():
            rest.integrate()

    def _offset(self, a: int, kink: int) -> Any:
        return self.mean[a] * -1 + self.numbers.number(self.sigma.kinks[kink])

    def _moved(self, atoms: Atoms, a: int, b: int) -> Any:
        """K_ab times the average of the derivative in sample b."""
        total = 0
        for atom, coefficient in _converted(_derivative, self.numbers, self.sigma, atoms[b]):
            total = total + self.average(_replaced(atoms, b, atom)) * coefficient
        return self.covariance[a, b] * total

    def _without_delta(self, atoms: Atoms, a: int) -> Any:
        _, order, kink, _ = atoms[a]
        offset = self._offset(a, kink)
        if order == 0:
            if (a, kink) not in self.pinned:
                self.pinned[a, kink] = self._pin(a, offset)
            density, rest = self.pinned[a, kink]
            return density * rest.average(atoms[:a] + atoms[a + 1 :])
        # By parts on x delta^(m-1)(x) = -(m-1) delta^(m-2)(x), where x is the distance from the kink.
        lowered = _replaced(atoms, a, Atom("delta", order - 1, kink))
        total = -sum(self._moved(lowered, a, b) for b in range(len(atoms)) if b != a)
        if not self.centred:
            total = total + offset * self.average(lowered)
        if order > 1:
            total = total - (order - 1) * self.average(_replaced(atoms, a, Atom("delta", order - 2, kink)))
        return total / self.covariance[a, a]

    def _pin(self, a: int, offset: Array) -> tuple[Array, _Gaussian]:
        """The density of sample a at that distance from its mean, and the other samples given that."""
        numbers, variance = self.numbers, self.covariance[a, a]
        density = 1 / numbers.sqrt(variance * 2 * numbers.pi)
        if not self.centred:
            density = density * numbers.exp(-(offset**2) / variance / 2)
        others = [b for b in range(len(self.mean)) if b != a]
        mean = self.mean[others] + self.covariance[a, others] / variance * offset
        if not others:
            return density, _Gaussian(self.sigma, numbers, mean, mean)
        vectors = without(self.vectors[others], self.vectors[a])
        rest = _Gaussian(self.sigma, numbers, mean, dot(vectors[:, None], vectors))
        rest.vectors = vectors
        return density, rest


def _replaced(atoms: Atoms, position: int, atom: Atom) -> Atoms:
    return (*atoms[:position], atom, *atoms[position + 1 :])


def average(
    sigma: Activation, kernel: Array, rows: Rows, integrands: tuple[Integrand, ...], numbers: Arithmetic
) -> Array:
    """With a kink, no sample may have the variance zero."""
    covariance = kernel[rows.T[:, None], rows.T]
    if sigma.kinks and rows.shape[1] > 1:
        for a in range(rows.shape[1]):
            covariance[a, a] = covariance[a, a] * (1 + numbers.jitter)
    if has_closed_form(sigma):
        return _averages(sigma, covariance, integrands, numbers, _in_signs)
    result = np.empty((len(integrands), len(rows)))
    stepped = _suit_steps(sigma, covariance, integrands)
    for chosen, split in ((stepped, _in_steps), (~stepped, _whole)):
        if chosen.any():
            result[:, chosen] = _averages(sigma, covariance[..., chosen], integrands, numbers, split)
    return result


def _suit_steps(sigma: Activation, covariance: Array, integrands: tuple[Integrand, ...]) -> Array:
    """Which rows do. Under a Gaussian far wider than the gaps between the kinks, the steps nearly cancel.

    For parallel samples they lose half the digits, and the quadrature has a dimension less.
    """
    if sigma.degree is None or len(sigma.kinks) ** len(covariance) > MAX_ORTHANTS:
        return np.zeros(covariance.shape[2], dtype=bool)
    deviations, (a, b) = np.sqrt(covariance.diagonal().T), np.triu_indices(len(covariance), 1)
    parallel = (np.abs(covariance[a, b]) > (1 - 1e-14) * deviations[a] * deviations[b]).any(axis=0)
    gap = np.diff([float(kink) for kink in sigma.kinks]).min(initial=np.inf)
    degrees = [[sum(max(sigma.degree - k, 0) for k in p.orders) for p in each] for each in integrands]
    losses = np.unique(degrees, axis=0) @ np.log(np.maximum(deviations / gap, 1))
    return np.asarray(~parallel & (losses.max(axis=0) <= math.log(MAX_CANCELLATION)))


def _averages(
    sigma: Activation, covariance: Array, integrands: tuple[Integrand, ...], numbers: Arithmetic, split: Split
) -> Array:
    gaussian = _Gaussian(sigma, numbers, numbers.full(covariance.shape[1:], 0), covariance)

    def totals() -> Array:
        result = numbers.full((len(integrands), covariance.shape[2]), 0)
        for total, integrand in zip(result, integrands):
            for choice in product(*(_converted(_atoms, numbers, sigma, p, split) for p in integrand)):
                atoms, coefficients = zip(*choice)
                total += gaussian.average(atoms) * math.prod(coefficients)
        return result

    if split is _whole:  # a first pass finds what the quadrature has to do
        totals()
        gaussian.integrate()
    return totals()
