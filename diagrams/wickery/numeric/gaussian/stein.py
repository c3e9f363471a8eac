"""Averages of polynomials and of activations with kinks, by Gaussian integration by parts.

A profile is a sum of atoms. The rule <z_a F> = sum_b K_ab <d_b F> lowers powers of z and the orders of delta
functions, and a plain delta function pins its sample, which leaves a Gaussian of one sample fewer. With one
kink at zero between polynomials only signs are left, so the answer is a closed form up to three samples, in
any arithmetic. Other kinks leave integrals without delta functions, which go to the graded quadrature.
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
from wickery.numeric.gaussian.profile import Integrand, Profile, multiplied_out
from wickery.numeric.gaussian.signs import dot, mean_of_signs, vectors_of, without


class Atom(NamedTuple):
    """z^order, z^order sign(z), a derivative of a delta function at a kink, or a profile between kinks."""

    kind: str  # "power", "signed", "delta" or "regular"
    order: int = 0
    kink: int = 0
    profile: Profile = Profile()


CONSTANT = Atom("power")
Atoms = tuple[Atom, ...]  # one for each sample
Sum = tuple[tuple[Atom, Any], ...]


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
    return ((Atom("delta"), sympy.Integer(2)),) if atom.kind == "signed" else ()


@lru_cache(maxsize=4096)
def _atoms(sigma: Activation, profile: Profile) -> Sum:
    terms: dict[Atom, sympy.Expr] = defaultdict(lambda: sympy.S.Zero)
    if profile.derivative:
        for atom, outer in _atoms(sigma, profile.differentiated(-1)):
            for new, inner in _derivative(sigma, atom):
                terms[new] += outer * inner
    elif has_closed_form(sigma):
        left, right = (sympy.Poly(piece_of(sigma, profile, piece), Z) for piece in (0, -1))
        for kind, polynomial in (("power", right + left), ("signed", right - left)):
            terms.update({Atom(kind, order): value / 2 for (order,), value in polynomial.terms()})
    else:
        terms[Atom("regular", profile=profile)] = sympy.S.One
    return tuple(
        (atom, value)
        for atom, value in terms.items()
        if value != 0 and not (atom.kind == "regular" and _vanishes(sigma, atom.profile))
    )


def _vanishes(sigma: Activation, profile: Profile) -> bool:
    return all(piece_of(sigma, profile, piece) == 0 for piece in range(len(sigma.pieces)))


@lru_cache(maxsize=16384)
def _converted(function: Callable[..., Sum], sigma: Activation, of: Any, numbers: Arithmetic) -> Sum:
    return tuple((atom, numbers.number(value)) for atom, value in function(sigma, of))


class _Gaussian:
    """Many Gaussians over the same number of samples, with the averages found so far."""

    def __init__(self, sigma: Activation, numbers: Arithmetic, mean: Array, covariance: Array) -> None:
        self.sigma, self.numbers = sigma, numbers
        self.mean, self.covariance = mean, covariance  # [sample, row] and [sample, sample, row]
        self.known: dict[Atoms, Any] = {(CONSTANT,) * len(mean): 1}
        self.pinned: dict[tuple[int, int], tuple[Array, _Gaussian]] = {}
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
                return sum(self._moved(lowered, a, b) for b in range(len(atoms)))
        if self.centred:
            signed = [a for a, atom in enumerate(atoms) if atom.kind == "signed"]
            return mean_of_signs(self.vectors[signed], self.numbers)
        integrands, effort = (tuple(atom.profile for atom in atoms),), self.numbers.effort
        gaussians = zip(self.mean.T, self.covariance.T)
        return np.concatenate([graded.average(self.sigma, *each, integrands, effort) for each in gaussians])

    def _moved(self, atoms: Atoms, a: int, b: int) -> Any:
        """K_ab times the average of the derivative in sample b."""
        total = 0
        for atom, coefficient in _converted(_derivative, self.sigma, atoms[b], self.numbers):
            total = total + self.average(_replaced(atoms, b, atom)) * coefficient
        return self.covariance[a, b] * total

    def _without_delta(self, atoms: Atoms, a: int) -> Any:
        _, order, kink, _ = atoms[a]
        offset = self.mean[a] * -1 + self.numbers.number(self.sigma.kinks[kink])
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
    gaussian = _Gaussian(sigma, numbers, numbers.full(rows.T.shape, 0), covariance)
    result = numbers.full((len(integrands), len(rows)), 0)
    for total, integrand in zip(result, integrands):
        for choice in product(*(_converted(_atoms, sigma, profile, numbers) for profile in integrand)):
            atoms, coefficients = zip(*choice)
            total += gaussian.average(atoms) * math.prod(coefficients)
    return result
