"""Carrying the unknowns from the inputs up through the layers."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import numpy as np
import sympy

from wickery.algebra.layers import level
from wickery.algebra.term import tensors_of
from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.arithmetic import EXACT, Arithmetic, Array, Rows
from wickery.numeric.gaussian import averages, check
from wickery.numeric.network import Network
from wickery.numeric.series.equations import equation, kernel_entry
from wickery.numeric.series.kinks import in_whole_derivatives
from wickery.numeric.series.program import MAX_VALUES, Program, Rounding, compiled
from wickery.numeric.series.recurrence import simplified
from wickery.numeric.series.subsets import Subsets
from wickery.numeric.series.sums import Given, Quantity, Sum
from wickery.progress import report

MAX_DIGITS = 4000
MAX_OPERATIONS = 2000
SCHEDULES = {"CW": "cw", "Cb": "cb", "lambdaW": "lambda_w", "lambdab": "lambda_b"}
Unknowns = frozenset[Quantity]
_DIAGONAL, _BETWEEN = kernel_entry(1), kernel_entry(2)


def _equations(unknowns: Unknowns, stage: int | None, sigma: Activation) -> dict[Quantity, Sum]:
    """The highest orders come first, so that what is past a limit is refused before the rest is derived."""
    equations = {}
    for done, quantity in enumerate(sorted(unknowns, key=lambda quantity: (-quantity.power, quantity))):
        report("Deriving the recursions", done, len(unknowns))
        terms = equations[quantity] = in_whole_derivatives(equation(quantity, stage), sigma.first_jump)
        check(sigma, tuple(sorted(q.what for q in _used([terms]) if q.kind == "moment")))
    return equations


def _used(equations: Iterable[Sum]) -> set[Quantity]:
    return {use.quantity for terms in equations for product in terms for use, _ in product}


def _needs(equations: dict[Quantity, Sum]) -> Unknowns:
    """What they take from the stage below. Averages and Kinv take the kernel."""
    used = _used(equations.values())
    ranks = [q.rank for q in used if q.kind == "moment"]
    ranks += [2 for q in used if q.kind == "given" and q.what.name == "Kinv"]
    kernel = (_DIAGONAL, _BETWEEN)[: max(ranks, default=0)]
    return frozenset(quantity for quantity in used if quantity.kind == "unknown").union(kernel)


def closure(wanted: Unknowns, network: Network) -> Unknowns:
    """These, and all that they need in layers that are far from any numbered one."""
    new = wanted
    while new := _needs(_equations(new, None, network.activation)) - wanted:
        wanted |= new
    return wanted


def plan(wanted: Unknowns, stages: range, network: Network, subsets: Subsets, top: Unknowns) -> list[Program]:
    """A program for each stage from 0. All `stages` yield what is `wanted`, and the last yields `top`."""
    numbered = {int(t.layer) for quantity in wanted for t in tensors_of(quantity.what) if t.layer.isdigit()}
    special = {0, 1, *numbered, *(layer + 1 for layer in numbered)}
    seen: dict[Unknowns, Unknowns] = {}  # one object for equal sets, so that they compare at once

    @cache
    def program(unknowns: Unknowns, stage: int | None, asked: bool) -> tuple[Program, Unknowns]:
        equations = _equations(unknowns, stage, network.activation)
        below = _needs(equations).union(wanted if asked else ())
        return compiled(equations, below, subsets), seen.setdefault(below, below)

    programs, unknowns = [], top
    for stage in range(stages[-1], -1, -1):
        found, unknowns = program(unknowns, stage if stage in special else None, stage - 1 in stages)
        programs.append(found)
    return programs[::-1]


@dataclass(frozen=True, eq=False)
class Run:
    """The network in one arithmetic. `rows` are the inputs that are in use."""

    network: Network
    rows: Rows
    subsets: Subsets
    numbers: Arithmetic
    rounding: Rounding | None = None

    @cached_property
    def inputs(self) -> Array:
        if self.numbers.dtype is float:
            return self.network.inputs[self.rows]
        exact = self.network.exact_inputs
        return self.numbers.array(
            [[self.numbers.number(sympy.Rational(x)) for x in exact[r]] for r in self.rows]
        )

    def _kernel(self, program: Program, state: Array, rank: int) -> Array:
        samples = len(self.rows)
        diagonal = state[program.below[_DIAGONAL] :][:samples]
        if rank == 1:
            return np.broadcast_to(diagonal, (samples, samples))
        if samples**2 > MAX_VALUES:
            raise WickeryError(f"The kernel of {samples:,} inputs is too large.", fix="Use fewer inputs.")
        kernel, (first, second) = np.diag(diagonal), self.subsets.rows(2).T
        kernel[first, second] = kernel[second, first] = state[program.below[_BETWEEN] :][: len(first)]
        return kernel

    def _inverse(self, kernel: Array) -> Array:
        try:
            if self.numbers is EXACT:
                return np.array(sympy.Matrix(kernel).inv().applyfunc(sympy.factor))
            inverse = np.linalg.inv(kernel.astype(float))
            if np.linalg.cond(kernel.astype(float)) < 1e14:
                return inverse
        except ValueError:  # as both libraries report a singular matrix
            pass
        raise WickeryError(
            "Kinv does not exist: the kernel is singular.", fix="Drop equal or dependent inputs."
        )

    def _given(self, quantity: Quantity, stage: Any, program: Program, state: Array) -> Any:
        network, numbers, given = self.network, self.numbers, quantity.what
        assert isinstance(given, Given)
        layer = int(given.layer) if given.layer.isdigit() else stage + level(given.layer)
        if given.name in SCHEDULES:
            schedule = getattr(network, SCHEDULES[given.name])
            return [schedule(layer) if numbers.dtype is float else numbers.number(schedule.exact(layer))]
        if not quantity.rank:
            sizes = {"N": len(network.inputs), "n": network.width(0)}
            value = sizes.get(given.name) or (network.ratio(layer) if isinstance(layer, int) else 1)
            return [float(value) if numbers.dtype is float else numbers.number(sympy.Rational(value))]
        if given.name == "x":
            return self.inputs[:, given.neuron]
        first, second = self.subsets.rows(quantity.rank).T[[0, -1]]
        if given.name == "Kinv":
            return self._inverse(self._kernel(program, state, 2))[first, second]
        x = self.inputs
        if quantity.rank == 2:
            return (x @ x.T)[first, second] / x.shape[1]
        return (x * x).sum(axis=1) * (1 + numbers.spread * bool(network.activation.kinks)) / x.shape[1]

    def advance(self, program: Program, stage: Any, state: Array) -> Array:
        """The unknowns of a stage, from those of the stage below."""
        parts = [state, *(self._given(quantity, stage, program, state) for quantity in program.givens)]
        if program.moments:
            kernel = self._kernel(program, state, max(program.moments))
            if self.numbers.dtype is float and kernel.diagonal().max() > 1e150:
                raise overflow(f"The kernel of layer {stage}")
            for rank, integrands in program.moments.items():
                rows = self.subsets.rows(rank)
                parts.append(
                    averages(self.network.activation, kernel, rows, integrands, self.numbers).ravel()
                )
        sources: Array = np.concatenate(parts, dtype=self.numbers.dtype)
        return np.concatenate(
            [sources[:0], *(block.values(sources, self.numbers, self.rounding) for block in program.blocks)]
        )

    def states(self, programs: Sequence[Program]) -> Iterator[Array]:
        state = self.numbers.array([])
        for stage, program in enumerate(programs):
            report("Layers", stage, len(programs))
            state = self.advance(program, stage, state)
            if self.numbers is EXACT:
                state[:] = [_small(value, stage + 1) for value in state]
            yield state


def overflow(what: str) -> WickeryError:
    return WickeryError(
        f"{what} is too large for floating point.",
        fix="Use a smaller depth, smaller inputs or a smaller --cw.",
    )


def _small(value: sympy.Expr, layer: int) -> sympy.Expr:
    value = simplified(value)
    bits = max((max(abs(r.p), r.q).bit_length() for r in value.atoms(sympy.Rational)), default=0)
    if 0.30103 * bits > MAX_DIGITS or not value.is_Rational and sympy.count_ops(value) > MAX_OPERATIONS:
        raise WickeryError(
            f"By layer {layer}, an exact value has passed the limit of {MAX_DIGITS:,} digits or "
            f"{MAX_OPERATIONS:,} operations.",
            fix="Lower the depth, or leave out --exact.",
        )
    return value
