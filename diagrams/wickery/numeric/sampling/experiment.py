"""What to measure on each network, and one batch of such measurements."""

from __future__ import annotations

from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network
from wickery.numeric.sampling.contraction import Derivative, Product, Recipe, recipe
from wickery.numeric.sampling.ensemble import Blueprint, Ensemble, Layer
from wickery.numeric.sampling.estimate import Moment, MomentPolynomial, in_moments, times, total
from wickery.numeric.sampling.limit import Limit
from wickery.numeric.sampling.observables import Cumulant, Field, Polynomial, divisor_of

MAX_ARGUMENTS = 12
MAX_SUMS = 50
MAX_LAYERS = 10_000
# Replicas share all the layers below, so more would tell little. In a kernel each costs a backward pass.
REPLICAS, KERNEL_REPLICAS = 128, 8
PILOT = 2**40  # the batch number of the trial network


@dataclass(frozen=True)
class Experiment:
    """Called with seeds and a number of networks, it gives the sums of the moments in each group."""

    blueprint: Blueprint
    recipes: tuple[Recipe, ...]
    shifts: tuple[float, ...]
    moments: tuple[Moment, ...]
    groups: int

    def __call__(self, seeds: np.random.SeedSequence, size: int) -> Floats:
        with np.errstate(all="ignore"):
            values = _observe(Ensemble(self.blueprint, seeds, size), self.recipes)
            values = [value - shift for value, shift in zip(values, self.shifts)]
            rows = np.zeros(
                (-(-size // self.groups) * self.groups if size > self.groups else size, len(self.moments))
            )
            for column, moment in enumerate(self.moments):
                rows[:size, column] = reduce(np.multiply, [values[k] for k in moment]).mean(axis=1)
            return rows.reshape(-1, min(size, self.groups), len(self.moments)).sum(axis=0)  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Design:
    """The entries of a result in terms of moments, which number the observables."""

    entries: list[MomentPolynomial]
    observables: list[tuple[Recipe, bool]]  # with whether a constant may be added to it
    fields: set[Field]


def design(entries: list[Polynomial]) -> Design:
    numbers: dict[tuple[Recipe, bool], int] = {}
    expanded: dict[Cumulant, MomentPolynomial] = {}

    def moments_of(cumulant: Cumulant) -> MomentPolynomial:
        if (divisor := divisor_of(cumulant)) is not None:
            return {((~divisor,),): 1.0}
        if len(cumulant) > MAX_ARGUMENTS:
            raise WickeryError(f"A sampled cumulant has at most {MAX_ARGUMENTS} arguments.")
        if cumulant not in expanded:
            keys = [(recipe(observable, k), len(cumulant) > 1) for k, observable in enumerate(cumulant)]
            expanded[cumulant] = in_moments(tuple(numbers.setdefault(key, len(numbers)) for key in keys))
        return expanded[cumulant]

    def product_of(cumulants: tuple[Cumulant, ...], coefficient: float) -> MomentPolynomial:
        start: MomentPolynomial = {(): coefficient}
        return reduce(times, map(moments_of, cumulants), start)

    polynomials = [
        total(
            term
            for monomial, coefficient in entry.items()
            for term in product_of(monomial.cumulants, coefficient).items()
        )
        for entry in entries
    ]
    fields = {f for cumulant in expanded for observable in cumulant for term, _ in observable for f in term}
    return Design(polynomials, list(numbers), fields)


def blueprint(plan: Design, network: Network, limit: Limit) -> Blueprint:
    fields = plan.fields
    places = {(f.layer - k, neuron) for f in fields for k, neuron in enumerate(f.neurons)}
    named = [(layer, neuron) for layer, neuron in sorted(places) if neuron >= 0]
    stride = max((neuron + 1 for _, neuron in named), default=1)
    for layer, neuron in named:
        if neuron >= network.width(layer):
            raise WickeryError(
                f"This names {stride} different neurons, but layer {layer} has {network.width(layer)}.",
                fix="Use a larger width.",
            )
    directed = any(f.directions for f in fields)
    replicas = min((network.width(layer) // stride for layer, _ in named), default=1)
    replicas = max(1, min(replicas, KERNEL_REPLICAS if directed else REPLICAS))
    top = max(f.layer for f in fields)
    if top > MAX_LAYERS:
        raise WickeryError(f"A sampled network has at most {MAX_LAYERS:,} layers.", fix="Use evaluate.")
    top_is_summed = any(layer == top and neuron < 0 for layer, neuron in places)
    layers = {
        number: Layer(
            network.width(number) if number < top or top_is_summed else stride * replicas,
            network.width(number - 1),
            *(schedule(number) for schedule in (network.cw, network.cb, network.lambda_w, network.lambda_b)),
        )
        for number in range(1, top + 1)
    }
    samples = sorted({f.sample for f in fields if f.name in ("neuron", "gaussian")}) or [0]
    return Blueprint(
        network.activation,
        {sample: network.inputs[sample] for sample in samples},
        layers,
        {layer: limit.root(layer, samples) for layer in {f.layer for f in fields if f.name == "gaussian"}},
        network.width(1),
        stride,
        replicas,
        keep_weights=directed or any(f.name == "W" for f in fields),
    )


def weight_bytes(plans: Blueprint) -> int:
    """A lower bound on one network's memory, known before any is drawn."""
    sizes = [8 * layer.neurons * layer.fan_in for layer in plans.layers.values()]
    neurons = sum(layer.neurons for layer in plans.layers.values())
    return (sum(sizes) if plans.keep_weights else max(sizes)) + 16 * neurons * len(plans.inputs)


def prepare(plan: Design, plans: Blueprint, seed: int, groups: int) -> tuple[Experiment, int]:
    """The experiment, and the bytes that it needs for each network, from a trial on one that is set aside.

    The trial also centres the arguments of cumulants. That leaves them as they are, and saves their digits.
    """
    recipes = tuple(observable for observable, _ in plan.observables)
    moments = tuple(
        sorted(
            {moment for entry in plan.entries for product in entry for moment in product if moment[0] >= 0}
        )
    )
    trial = Ensemble(plans, np.random.SeedSequence(seed, spawn_key=(PILOT,)), 1)
    with np.errstate(all="ignore"):
        values = _observe(trial, recipes)
    shifts = tuple(float(value.mean()) if free else 0.0 for value, (_, free) in zip(values, plan.observables))
    held = sum(array.nbytes for array in [*trial.memory.values(), *values] if array.base is None)
    passing = 8 * max(layer.neurons * layer.fan_in for layer in plans.layers.values())
    return Experiment(plans, recipes, shifts, moments, groups), held + passing + 16 * len(moments)


def _observe(ensemble: Ensemble, recipes: tuple[Recipe, ...]) -> list[Floats]:
    """Each observable, by network and replica."""
    start = np.zeros((ensemble.size, 1))
    return [sum((_product(ensemble, product) for product in products), start) for products in recipes]


def _product(ensemble: Ensemble, product: Product) -> Floats:
    value = np.full((1, 1), product.coefficient)
    for pair in product.overlaps:
        value = value * ensemble.overlap(*pair)
    # Factors with the same summed neurons are multiplied first, which leaves most sums with one operand.
    operands: dict[tuple[int, ...], Floats] = {}
    for node in product.factors:
        sums, array = _summed(node), ensemble.value(node)
        operands[sums] = operands[sums] * array if sums in operands else array
    if all(len(sums) < 2 for sums in operands):
        return reduce(np.multiply, (a.sum(axis=2) if sums else a for sums, a in operands.items()), value)
    if len({neuron for sums in operands for neuron in sums}) > MAX_SUMS:
        raise WickeryError(f"A sampled product has at most {MAX_SUMS} summed neurons.")
    arguments: list[Any] = [
        x for sums, array in operands.items() for x in (array, [0, 1, *(1 - i for i in sums)])
    ]
    return value * np.einsum(*arguments, [0, 1], optimize="greedy")  # type: ignore[no-any-return]


def _summed(node: Derivative) -> tuple[int, ...]:
    return tuple(neuron for neuron in node.field.neurons if neuron < 0)
