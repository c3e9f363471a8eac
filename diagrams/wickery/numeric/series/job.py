"""Several polynomials that share one pass through the layers: what they need, and how they are added up."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np
import sympy

from wickery.algebra.substitution import is_delta
from wickery.algebra.symbolic import to_sympy
from wickery.algebra.term import Monomial, Term, tensors_of
from wickery.errors import WickeryError
from wickery.numeric.arithmetic import Array, Rows
from wickery.numeric.network import Network
from wickery.numeric.series.entries import shape_of, tables_of
from wickery.numeric.series.pieces import Piece
from wickery.numeric.series.program import MAX_VALUES, Program, layout
from wickery.numeric.series.run import Run
from wickery.numeric.series.subsets import Subsets


class Request(NamedTuple):
    pieces: Sequence[Piece]
    axes: int  # its free samples
    powers: range

    @property
    def deltas(self) -> list[Monomial]:
        """The products of deltas between free neurons. Each has a series of its own."""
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
    inverse = any(tensor.name == "Kinv" for tensor in tensors)
    apart = inverse or any(map(is_delta, tensors))  # these tell equal inputs apart
    places: dict[bytes | int, int] = {}
    position, rows = np.zeros(count, dtype=np.intp), list[int]()
    for row in range(count) if loose or inverse else named:
        key = row if apart else (network.inputs[row] + 0.0).tobytes()
        if key not in places:
            places[key] = len(rows)
            rows.append(row)
        position[row] = places[key]
    subsets = Subsets(len(rows), set(position[named].tolist()), max(loose, 2 * inverse))
    return np.array(rows, dtype=np.intp), position, subsets


class Job:
    """The requests are due in `stages`, from which their relative layers count."""

    def __init__(self, requests: Sequence[Request], network: Network, stages: range) -> None:
        self.requests, self.network, self.stages = requests, network, stages
        pieces = [piece for request in requests for piece in request.pieces]
        self.rows, position, self.subsets = _samples(pieces, network)
        tables = iter(tables_of(pieces, position, self.subsets))
        self._tables = [[next(tables) for _ in request.pieces] for request in requests]
        self.wanted = frozenset(
            quantity._replace(power=power)
            for request, own in zip(requests, self._tables)
            for piece, table in zip(request.pieces, own)
            for quantity, _, _ in table.groups
            for power in request.powers
            if power >= piece.first
        )
        self._starts, size = layout(sorted(self.wanted), self.subsets)
        entries = sum(len(request.powers) * len(network.inputs) ** request.axes for request in requests)
        if len(stages) * max(size, entries) > MAX_VALUES:
            raise WickeryError(
                f"The answer would be more than {MAX_VALUES:,} numbers.",
                fix="Use fewer inputs or layers, or give some of the samples by number.",
            )
        self.places = cache(self._places)

    def _places(self, program: Program) -> Rows:
        """Where the wanted values stand in a program's state."""
        spans = (program.unknowns[q] + np.arange(self.subsets.count(q.rank)) for q in self._starts)
        return np.concatenate([np.arange(0), *spans])

    def recorded(self, programs: Sequence[Program], states: Iterable[Array]) -> Array:
        """The wanted values, with a row for each of the stages."""
        stages = enumerate(zip(programs, states))
        return np.array([state[self.places(program)] for k, (program, state) in stages if k in self.stages])

    def assembled(self, values: Array, run: Run) -> Iterator[Array]:
        """From the wanted values, the series of each request and each of its products of deltas."""
        numbers = run.numbers
        for request, tables in zip(self.requests, self._tables):
            pieces, axes, powers = request
            shape = (len(values), len(powers), *[len(self.network.inputs)] * axes)
            series, errors = ({deltas: numbers.full(shape, 0) for deltas in request.deltas} for _ in range(2))
            for piece, table in zip(pieces, tables):
                for power in range(max(piece.first, powers.start), powers.stop):
                    terms = np.empty((len(values), np.prod(table.shape, dtype=int)), dtype=numbers.dtype)
                    for quantity, places, sets in table.groups:
                        terms[:, places] = values[:, self._starts[quantity._replace(power=power)] + sets]
                    terms = terms.reshape(shape[0], *shape[2:], -1) * numbers.number(
                        sympy.Rational(piece.coefficient)
                    )
                    series[piece.deltas][:, power - powers.start] += terms.sum(axis=-1)
                    if run.rounding:
                        errors[piece.deltas][:, power - powers.start] += run.rounding(terms).sum(axis=-1)
            yield from (series[deltas] + errors[deltas] for deltas in request.deltas)

    def with_deltas(self, arrays: Iterable[Array]) -> list[Array]:
        """One series for each request. Free neurons make its coefficients SymPy expressions in their deltas."""
        parts, results = iter(arrays), []
        for request in self.requests:
            total = next(parts)
            for deltas in request.deltas[1:]:
                total = total + next(parts).astype(object) * to_sympy((Term(Fraction(1), deltas),))
            results.append(total)
        return results
