"""One contraction of a product, as algebra and as a graph. Its lines are the codes that the walk records."""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import cache, cached_property
from typing import Literal

from wickery.algebra.canonical import bound_indices
from wickery.algebra.pattern import arrange
from wickery.algebra.substitution import contract, is_delta, sum_over
from wickery.algebra.term import (
    FREE,
    LONE,
    SUMMED,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    indices_of,
    monomial,
    n_power,
)
from wickery.diagram import Line, Node, Shape
from wickery.wick.products import Product
from wickery.wick.rules import Rules, line_value, takes_trace


class Contractions:
    """What the diagrams of one product share."""

    def __init__(self, product: Product, rules: Rules, typed: Sequence[Index]) -> None:
        self.product, self.rules, self.ports = product, rules, product.ports
        self.typed = {index: position for position, index in enumerate(typed)}
        self.constants: Monomial = tuple(constant[:2] for constant in product.constants)
        self.n_power = n_power(Term(Fraction(1), self.constants))
        self.sums = {index for port in self.ports for index in port.field.indices if index.kind == SUMMED}
        self.own_sums = max((len(bound_indices(line.value.factors)) for line in rules.types), default=0)
        self.line = cache(self._line)

    @property
    def is_plain(self) -> bool:
        """Whether the walk's factors are all. A sum over 3 values, or a G / G that cancels, adds more."""
        factors = self.constants + tuple(item for line in self.rules.types for item in line.value.factors)
        return not (
            any(index.name.isdigit() for index in (*self.sums, *indices_of(factors)))
            or any(indices_of(tuple(item for item in factors if item[1] < 0)))
        )

    def ends(self, code: int) -> tuple[int, int, int]:
        """A line's near port, its far port and its type."""
        pair, line_type = divmod(code, len(self.rules.types))
        return *divmod(pair, len(self.ports)), line_type

    def _line(self, code: int, unused: int) -> Monomial:
        near, far, line_type = self.ends(code)
        indices = self.ports[near].field.indices, self.ports[far].field.indices
        factors = line_value(self.rules.types[line_type], *indices, unused).factors
        return tuple(item for item in factors if item[0] != delta(LONE, LONE))

    def lines(self, codes: Sequence[int]) -> list[Monomial]:
        unused, step = self.product.unused, self.own_sums
        return [self.line(code, unused + step * position) for position, code in enumerate(codes)]

    def value(self, coefficient: Fraction, codes: Sequence[int]) -> Polynomial:
        factors = [*self.constants, *(item for line in self.lines(codes) for item in line)]
        term = sum_over(Term(coefficient, monomial(factors)), self.sums)
        return (contract(term) if any(is_delta(factor) for factor, _ in term.factors) else term,)

    def _reading_order(self, placed: list[tuple[Factor, int]]) -> list[int]:
        """The factors as a formula has them: by argument, as typed, and along summed indices."""
        indices = [list(indices_of(((factor, 1),))) for factor, _ in placed]

        def first_typed(number: int) -> list[int]:
            return [self.typed.get(i, len(self.typed)) for i in indices[number] if i.kind == FREE] or [
                len(self.typed)
            ]

        groups: dict[int, list[int]] = {}
        for number in sorted(range(len(placed)), key=lambda k: (first_typed(k), indices[k])):
            groups.setdefault(placed[number][1], []).append(number)
        order: list[int] = []
        for group in sorted(groups, key=lambda group: (group < 0, abs(group))):
            rest, met = groups[group], dict[Index, int]()
            while rest:
                number = max(
                    rest, key=lambda k: sorted((met[i] for i in indices[k] if i in met), reverse=True)
                )
                rest.remove(number)
                order.append(number)
                for index in indices[number]:
                    if index.bound:
                        met.setdefault(index, len(met))
        return order

    @cached_property
    def _nodes(self) -> tuple[tuple[Node, ...], list[list[int]]]:
        """The nodes, and the positions among them of each port's fields."""
        group_of = {i: port.owner for port in reversed(self.ports) for i in port.field.indices if i.bound}
        placed: list[tuple[Factor, int]] = [
            (field._replace(indices=arrange(field.indices, field.pattern)), owner)
            for field, _, owner in self.ports
        ]
        powers = [port.capacity for port in self.ports]
        for factor, power, owner in self.product.constants:
            if indices := list(indices_of(((factor, 1),))):
                beside = next((group_of[index] for index in indices if index in group_of), 0)
                placed.append((factor, beside if owner is None else owner))
                powers.append(power)
        nodes: list[Node] = []
        positions: list[list[int]] = [[] for _ in placed]
        for number in self._reading_order(placed):
            (factor, group), power = placed[number], powers[number]
            constant: Literal["tensor", "blob"] = "tensor" if isinstance(factor, Tensor) else "blob"
            node = Node(
                "field" if number < len(self.ports) else constant, ((factor, power // abs(power)),), group
            )
            positions[number] = list(range(len(nodes), len(nodes) + abs(power)))
            nodes += [node] * abs(power)
        return tuple(nodes), positions

    @cached_property
    def traced(self) -> list[bool]:
        return list(map(takes_trace, self.rules.types))

    def shape(self, contractions: int, codes: Sequence[int]) -> Shape:
        """`contractions` is how many the diagram has in this product."""
        nodes, positions = self._nodes
        ends = [self.ends(code)[:2] for code in codes]
        # So that brackets above the formula nest, a port's first fields go left, and its last go right.
        wanted: list[list[tuple[int, int, int, int]]] = [[] for _ in self.ports]
        for number, pair in enumerate(ends):
            for end, (port, other) in enumerate((pair, pair[::-1])):
                here, there = positions[port][0], positions[other][0]
                side = (there > here) - (there < here)
                wanted[port].append((side, -there, -number if side < 0 else number, end))
        field_at = {
            (abs(number), end): position
            for port, lines in enumerate(wanted)
            for (_, _, number, end), position in zip(sorted(lines), positions[port])
        }
        lines = (
            Line(
                "covariance", (min(pair), max(pair)), factors, traced=self.traced[self.ends(codes[number])[2]]
            )
            for number, factors in enumerate(self.lines(codes))
            for pair in [(field_at[number, 0], field_at[number, 1])]
        )
        scalars = monomial(item for item in self.constants if not any(indices_of((item,))))
        front = Term(self.product.coefficient * contractions, scalars)
        return Shape("gaussian", nodes, tuple(sorted(lines)), front=front)
