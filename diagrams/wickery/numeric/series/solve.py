"""The series of several polynomials, in one pass through the layers."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from fractions import Fraction
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import sympy

from wickery.algebra.substitution import is_delta
from wickery.algebra.symbolic import to_sympy
from wickery.algebra.term import Monomial, Term, tensors_of
from wickery.errors import WickeryError
from wickery.numeric.arithmetic import EXACT, Arithmetic, Array, Rows, floats
from wickery.numeric.formula import symbol
from wickery.numeric.gaussian.stein import has_closed_form
from wickery.numeric.network import Network
from wickery.numeric.series import recurrence
from wickery.numeric.series.accuracy import Outcome, settled
from wickery.numeric.series.closed_form import laws
from wickery.numeric.series.program import MAX_VALUES, Program, layout
from wickery.numeric.series.question import Piece, shape_of, tables_of
from wickery.numeric.series.run import SCHEDULES, Run, closure, plan
from wickery.numeric.series.subsets import Subsets

MAX_CLOSED_FORMS = 2000


class Request(NamedTuple):
    pieces: Sequence[Piece]
    axes: int  # its free samples
    powers: range

    @property
    def deltas(self) -> list[Monomial]:
        return sorted({(), *(piece.deltas for piece in self.pieces)})


class Solution(NamedTuple):
    series: list[Array]  # for each request, indexed [stage, power, *samples]
    notes: list[str]


def _samples(pieces: Sequence[Piece], network: Network) -> tuple[Rows, Rows, Subsets]:
    """The rows that are in use, each input's place among them, and their sets. Equal inputs are one sample."""
    count = len(network.inputs)
    loose = max((len(shape_of(piece, count)) for piece in pieces), default=0)
    named = sorted({int(index.name) for piece in pieces for index in piece.named})
    tensors = [tensor for piece in pieces for tensor in tensors_of(piece.factors)]
    if any(tensor.name == "Kinv" for tensor in tensors):
        loose = max(loose, 2)
    apart = any(tensor.name == "Kinv" or is_delta(tensor) for tensor in tensors)
    places: dict[bytes | int, int] = {}
    position, rows = np.zeros(count, dtype=np.intp), []
    for row in range(count) if loose else named:
        position[row] = places.setdefault(
            row if apart else (network.inputs[row] + 0.0).tobytes(), len(places)
        )
        rows += [row] * (len(places) > len(rows))
    return np.array(rows, dtype=np.intp), position, Subsets(len(rows), set(position[named].tolist()), loose)


class Job:
    """The requests are due in `stages`, from which their relative layers count."""

    def __init__(self, requests: Sequence[Request], network: Network, stages: range) -> None:
        self.requests, self.network, self.stages = requests, network, stages
        pieces = [piece for request in requests for piece in request.pieces]
        self.rows, position, self.subsets = _samples(pieces, network)
        tables = iter(tables_of(pieces, position, self.subsets))
        self.tables = [[next(tables) for _ in request.pieces] for request in requests]
        self.wanted = frozenset(
            quantity._replace(power=power)
            for request, own in zip(requests, self.tables)
            for piece, table in zip(request.pieces, own)
            for quantity, _, _ in table.groups
            for power in request.powers
            if power >= piece.first
        )
        self.starts, size = layout(sorted(self.wanted), self.subsets)
        entries = sum(len(r.powers) * len(network.inputs) ** r.axes for r in requests)
        if len(stages) * max(size, entries) > MAX_VALUES:
            raise WickeryError(
                f"Every layer's values would be more than {MAX_VALUES:,} numbers.",
                fix="Use fewer inputs or layers, or give some of the samples by number.",
            )
        self.places = cache(self._places)

    def _places(self, program: Program) -> Rows:
        """Where the wanted values stand in a program's state."""
        spans = (program.unknowns[q] + np.arange(self.subsets.count(q.rank)) for q in self.starts)
        return np.concatenate([np.arange(0), *spans])

    def _assembled(self, values: Array, numbers: Arithmetic) -> list[dict[Monomial, Array]]:
        """From the wanted values of each stage, each request's series for each product of deltas."""
        results = []
        for request, tables in zip(self.requests, self.tables):
            pieces, axes, powers = request
            shape = (len(values), len(powers), *[len(self.network.inputs)] * axes)
            series = {deltas: numbers.full(shape, 0) for deltas in request.deltas}
            for piece, table in zip(pieces, tables):
                for power in range(max(piece.first, powers.start), powers.stop):
                    entries = np.empty((len(values), np.prod(table.shape, dtype=int)), dtype=numbers.dtype)
                    for quantity, places, sets in table.groups:
                        entries[:, places] = values[:, self.starts[quantity._replace(power=power)] + sets]
                    total = entries.reshape(shape[0], *shape[2:], -1).sum(axis=-1)
                    weight = numbers.number(sympy.Rational(piece.coefficient))
                    series[piece.deltas][:, power - powers.start] += total * weight
            results.append(series)
        return results

    def _recorded(self, programs: Sequence[Program], states: Iterable[Array]) -> Array:
        """The wanted values of each stage."""
        stages = enumerate(zip(programs, states))
        return np.array([state[self.places(program)] for k, (program, state) in stages if k in self.stages])

    def floats(self, check: bool = True) -> Solution:
        _check_numbers(self.network)
        programs = plan(self.wanted, self.stages, self.network, self.subsets, self.wanted)

        @cache
        def compute(numbers: Arithmetic, noise: float) -> Outcome:
            extremes = []

            def watched(state: Array) -> Array:
                sizes = np.abs(state[state != 0]) if state.any() else np.ones(1)
                extremes.append((sizes.min(), sizes.max()))
                return state

            states = Run(self.network, self.rows, self.subsets, numbers, noise).states(programs)
            results = self._assembled(self._recorded(programs, map(watched, states)), numbers)
            arrays = [array for result in results for array in result.values()]
            return Outcome(
                arrays, float(max(most for _, most in extremes[-3:])), bool(min(extremes)[0] < 1e-300)
            )

        if check:
            products = sum(
                len(b.by_equation) * b.within.shape[1] for program in programs for b in program.blocks
            )
            arrays, notes = settled(compute, self.network.activation, products)
        else:
            arrays, notes = compute(floats(), 0).arrays, []
        parts = iter(arrays)
        return Solution([_with_deltas({d: next(parts) for d in r.deltas}) for r in self.requests], notes)

    def _exact_run(self) -> Run:
        network, sigma = self.network, self.network.activation
        if any(getattr(network, name).formula.has(sympy.Float) for name in SCHEDULES.values()):
            raise WickeryError(
                f"The critical point of {sigma} is known only as a decimal.",
                fix="Give --cw and --cb as fractions.",
            )
        if sigma.kinks and any(
            self.subsets.count(quantity.rank) for quantity in self.wanted if quantity.rank > 1
        ):
            raise WickeryError(
                f"An exact answer for {sigma} takes one input, and this has {len(self.rows)}.",
                fix="Name one sample, or give --depth a number and leave out --exact.",
            )
        for row in self.rows if sigma.kinks and network.cb.exact(1) == 0 else ():
            if not network.inputs[row].any() or network.cw.exact(1) == 0:
                raise WickeryError(
                    f"For input {row}, z is 0 in every network, and sits on the kink of {sigma}.",
                    fix="Use an input that is not zero, or let Cb be positive.",
                )
        return Run(network, self.rows, self.subsets, EXACT)

    def exact(self) -> Solution:
        if not has_closed_form(self.network.activation):
            raise WickeryError(
                f"The averages of {self.network.activation} are not fractions.",
                fix="--exact takes a polynomial activation, or one that is linear on each side of z = 0.",
            )
        run = self._exact_run()
        programs = plan(self.wanted, self.stages, self.network, self.subsets, self.wanted)
        values = self._recorded(programs, run.states(programs))
        return Solution([_tidy(_with_deltas(result)) for result in self._assembled(values, EXACT)], [])

    def closed_form(self, offset: int) -> Solution:
        """One formula for all depths, where the stage is the depth plus `offset`. `stages` anchor and test it."""
        network = self.network
        if not network.activation.slopes:
            raise WickeryError(
                f"A closed form in the depth needs a scale-invariant activation, and {network.activation} is not.",
                fix="Give --depth a number, or use relu, leaky_relu(a), abs or linear.",
            )
        run, unknowns = self._exact_run(), closure(self.wanted, network)
        if (size := layout(unknowns, self.subsets)[1]) > MAX_CLOSED_FORMS:
            raise WickeryError(
                f"This needs {size:,} closed forms, and the limit is {MAX_CLOSED_FORMS:,}.",
                fix="Name fewer samples, or lower --order.",
            )
        programs = plan(self.wanted, self.stages, network, self.subsets, unknowns)
        states = list(run.states(programs))
        found = laws(run, programs[-1], self.stages[-1], states[-1])
        depth = symbol(str(network.depth))
        chosen = [found[place] for place in self.places(programs[-1])]
        formulas = EXACT.array([[recurrence.at(law, depth + offset) for law in chosen]])
        values = self._recorded(programs, states)
        series = [_tidy(_with_deltas(r)) for r in self._assembled(np.vstack([formulas, values]), EXACT)]
        least = self.stages[0] - offset
        for row, stage in enumerate(self.stages, 1):
            number = {sympy.Symbol(depth.name): stage - offset}
            pairs = (pair for array in series for pair in zip(array[:1].flat, array[row : row + 1].flat))
            if any(sympy.cancel((formula - value).subs(number)) != 0 for formula, value in pairs):
                least = stage - offset + 1
        notes = [f"The closed form holds from {depth} = {least} on."] * (least > 1)
        return Solution([array[:1] for array in series], notes)


def _check_numbers(network: Network) -> None:
    if network.activation.parameters:
        raise WickeryError(
            f"The activation {network.activation} has the symbol {network.activation.parameters[0]}.",
            fix="Give a number in its place, or ask for --exact or --depth L.",
        )


def _with_deltas(series: dict[Monomial, Array]) -> Array:
    """Free neurons leave deltas, which make each coefficient a SymPy expression."""
    total: Any = series[()]
    for deltas, array in series.items():
        if deltas:
            total = total + array.astype(object) * to_sympy((Term(Fraction(1), deltas),))
    return total  # type: ignore[no-any-return]


def _tidy(array: Array) -> Array:
    def tidy(value: sympy.Expr) -> sympy.Expr:
        """With plain symbols, which are equal to a user's own."""
        plain = value.xreplace({s: sympy.Symbol(s.name) for s in value.free_symbols})
        return sympy.factor(plain) if plain.free_symbols else plain

    return np.frompyfunc(tidy, 1, 1)(array)  # type: ignore[no-any-return]
