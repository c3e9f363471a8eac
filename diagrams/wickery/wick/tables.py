"""Write the rules and a product into the flat arrays of a walk."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from math import factorial
from typing import Any

from wickery.algebra.compiled import Ints, ints
from wickery.algebra.substitution import contract, is_delta, tied
from wickery.algebra.term import FIXED, SUMMED, Index, Monomial, Tensor, indices_of, n_power, size
from wickery.errors import WickeryError
from wickery.wick.products import Product
from wickery.wick.rules import LineType, Rules, Species, flipped, line_value, slots, species
from wickery.wick.symmetry import Kind, Stabiliser
from wickery.wick.walk import LIMB, NEVER, STATUS, Walk

MAX_TABLE = 20_000_000
WORDS_IN_A_BATCH = 1 << 16

Sort = tuple[
    Species, tuple[Index | None, ...]
]  # of a port: its species, and the fixed indices that deltas tie


def packed(values: Iterable[int]) -> Ints:
    return array("q", values)


def _held(factors: Monomial) -> set[Index]:
    """The indices that stand in anything but a delta, and so lie on no loop."""
    return set(indices_of(tuple(item for item in factors if not is_delta(item[0]))))


class LineTables:
    """The part of a walk that depends on the rules alone."""

    def __init__(self, rules: Rules) -> None:
        self.rules = rules
        values = [line.value for line in rules.types]
        self.turn_bits = (max(map(len, rules.turns.values()), default=1) - 1).bit_length()
        self.weights: list[Fraction] = sorted({value.coefficient for value in values} - {Fraction(1)})
        self.rank = max((rank for _, _, rank in rules.turns), default=0)
        own = slots("near", self.rank), slots("far", self.rank)
        # An index that a covariance names for itself is a further slot of every port.
        named = {index for value in values for index in indices_of(value.factors) if not index.bound}
        self.foreign = sorted(named.difference(*own))
        slot = {index: number for number, index in enumerate((*own[0], *self.foreign, *own[1]))}
        ties: list[tuple[int, int]] = []
        first_tie = [0]
        for value in values:
            ties += [(slot[min(tie)], slot[i]) for tie in tied(value.factors) for i in tie - {min(tie)}]
            ties += [(slot[index], -1) for index in _held(value.factors) if not index.bound]
            first_tie.append(len(ties))
        self.fields: dict[str, Any] = {
            "types": len(values),
            "turn_bits": self.turn_bits,
            "weights": len(self.weights),
            "rank": self.rank + len(self.foreign),
            "flip": packed(self._flips()),
            "weight": packed(-1 if v.coefficient == 1 else self.weights.index(v.coefficient) for v in values),
            "power": packed(map(n_power, values)),
            "first_tie": packed(first_tie),
            "ties_from": packed(tie[0] for tie in ties),
            "ties_to": packed(tie[1] for tie in ties),
        }
        self.tied = {first for first, second in ties if second >= 0} | {second for _, second in ties}
        self.joins = cache(self._joins)

    def _flips(self) -> Iterable[int]:
        number = {line: t for t, line in enumerate(self.rules.types)}
        for turn in range(1 << self.turn_bits):
            for line in self.rules.types:
                turns = self.rules.turns[line.near]
                image = flipped(line, turns[turn % len(turns)])
                if image not in number:
                    raise WickeryError(
                        f"The covariance of {line.near[0]} and {line.far[0]} lacks their symmetry.",
                        fix="Add the terms that exchanging the fields, or their symmetric indices, gives.",
                    )
                yield number[image]

    def seen_by(self, line_type: int, near_turn: int, far_turn: int) -> int:
        """The type of a line between two ports, as a line between two of their darts."""
        flip, types = self.fields["flip"], len(self.rules.types)
        seen = flip[near_turn * types : (near_turn + 1) * types].index(flip[line_type])
        return int(flip[flip[far_turn * types : (far_turn + 1) * types].index(seen)])

    def sort(self, field: Tensor) -> Sort:
        indices = enumerate(field.indices)
        return species(field), tuple(
            [i if i.kind == FIXED and slot in self.tied else None for slot, i in indices]
        )

    def _joins(self, near: Sort, far: Sort) -> list[bool]:
        """Which types of line can join two sorts of port, without tying one fixed index to another."""

        def possible(line: LineType) -> bool:
            ends = (
                tuple(index or slot for index, slot in zip(given, slots(end, len(given))))
                for end, (_, given) in (("near", near), ("far", far))
            )
            return bool(contract(line_value(line, *ends, 0)).coefficient)

        return [(line.near, line.far) == (near[0], far[0]) and possible(line) for line in self.rules.types]


class StabiliserTables:
    """The stabilisers that one walk has met so far. It asks for each when it first needs it."""

    def __init__(self, turn_bits: int) -> None:
        self.turn_bits = turn_bits
        self.least, self.mover, self.after, self.movers = (ints(0) for _ in range(4))
        self.offsets: dict[tuple[Kind, frozenset[int]], int] = {}
        self.places: dict[int, tuple[Kind, Stabiliser, int]] = {}

    def add(self, kind: Kind, stabiliser: Stabiliser) -> int:
        """Returns its offset. Turns that a field does not have leave gaps, marked -1."""
        if (kind, stabiliser.fixed) in self.offsets:
            return self.offsets[kind, stabiliser.fixed]
        offset = self.offsets[kind, stabiliser.fixed] = len(self.least)
        width = kind.ports << self.turn_bits
        for table in self.least, self.mover, self.after:
            table += ints(width, -1)
        code = [port << self.turn_bits | turn for port, turn in kind.darts]
        for dart, least in enumerate(stabiliser.least):
            place = offset + code[dart]
            self.least[place] = code[least]
            if dart in stabiliser.fixed:
                self.after[place] = offset
            elif dart == least:
                self.places[place] = kind, stabiliser, dart
            else:
                self.mover[place] = len(self.movers)
                image = dict(zip(code, stabiliser.movers[dart]))
                self.movers.extend(code[image[d]] if d in image else d for d in range(width))
        return offset

    def extend(self, place: int) -> None:
        kind, stabiliser, dart = self.places[place]
        self.after[place] = self.add(kind, kind.stabiliser(stabiliser.fixed | {dart}))


def _strand_fields(product: Product, lines: LineTables) -> dict[str, Any]:
    fields = [port.field for port in product.ports]
    constants = tuple(constant[:2] for constant in product.constants)
    indices = sorted({*lines.foreign, *indices_of(constants), *(i for f in fields for i in f.indices)})
    number = {index: position for position, index in enumerate(indices)}
    held = _held(constants)
    strand = list(range(len(indices)))
    loop = [int(i.kind == SUMMED and i not in held and n_power(size(i.name))) for i in indices]
    for tie in tied(constants):
        first, *others = sorted(map(number.__getitem__, tie))
        for other in others:
            strand[other], loop[first], loop[other] = first, loop[first] & loop[other], 0
    rows = (
        [
            *map(number.__getitem__, f.indices),
            *[0] * (lines.rank - len(f.indices)),
            *map(number.__getitem__, lines.foreign),
        ]
        for f in fields
    )
    return {
        "indices": len(indices),
        "fixed": sum(index.kind == FIXED for index in indices),
        "in_slot": packed(entry for row in rows for entry in row),
        "bare_strand": packed(strand),
        "bare_loop": packed(loop),
        "strand": packed(strand),
        "loop": packed(loop),
    }


def _port_fields(product: Product, lines: LineTables, stabilisers: StabiliserTables) -> dict[str, Any]:
    components, ports, averages = product.components, product.ports, product.averages
    sorts = {
        sort: number for number, sort in enumerate(dict.fromkeys(lines.sort(port.field) for port in ports))
    }
    first_port = [0]
    for component in components:
        first_port.append(first_port[-1] + len(component.ports))
    return {
        "sorts": len(sorts),
        "sort": packed(sorts[lines.sort(port.field)] for port in ports),
        "joins": packed(joins for near in sorts for far in sorts for joins in lines.joins(near, far)),
        "capacity": packed(port.capacity for port in ports),
        "component": packed(number for number, component in enumerate(components) for _ in component.ports),
        "average": packed(averages[port.owner] if port.owner >= 0 else -1 for port in ports),
        "owner": packed(port.owner if port.owner >= 0 else len(averages) - 1 - port.owner for port in ports),
        "parts": len(averages) * (len(set(averages)) < len(averages)),
        "average_of_part": packed(averages),
        "cluster": ints(len(averages) + product.order),
        "unfinished": ints(len(averages) + product.order),
        "first_port": packed(first_port),
        "kind": packed(number for number, equal in enumerate(product.sets) for c in equal if c.ports),
        "whole_group": packed(stabilisers.add(c.kind, c.kind.group) for c in components),
        "latest": ints(len(components), -1),
        "untouched": packed(len(component.ports) for component in components),
    }


def new_walk(product: Product, lines: LineTables, stabilisers: StabiliserTables) -> Walk:
    """A walk at its start."""
    count, types, bits = len(product.ports), len(lines.rules.types), lines.turn_bits
    if count * count * types > MAX_TABLE:
        raise WickeryError(
            f"{count} different fields with {types} types of line between them are too many to list.",
            fix="Lower a power or --vertices, or ask for --total.",
        )
    drawn = sum(port.capacity for port in product.ports) // 2
    darts = max((len(component.ports) for component in product.components), default=0) << bits
    limbs = (product.group // product.idle).bit_length() // (LIMB.bit_length() - 1) + 1
    width = limbs + len(lines.weights) + 1 + drawn
    # Few diagrams need little room, and a product has no more of them than of contractions.
    room = max(1, min(WORDS_IN_A_BATCH // width, (2 * types) ** min(drawn, 6) * factorial(min(drawn, 6))))
    by_level = (
        "touched entry start world bubble key place fields top open degree repeat orbit "
        "frame cursor stop taken ties credit seen stands_for"
    )
    zeros: dict[str, Any] = {name: ints(count + 1) for name in by_level.split()}
    return Walk(
        **lines.fields,
        **_port_fields(product, lines, stabilisers),
        **_strand_fields(product, lines),
        **zeros,
        ports=count,
        lines=drawn,
        darts=darts,
        bubbles=product.bubbles,
        limbs=limbs,
        width=width,
        room=room,
        share=0,
        shares=1,
        sample=0,
        least=stabilisers.least,
        mover=stabilisers.mover,
        after=stabilisers.after,
        movers=stabilisers.movers,
        port=ints(count + 1, -1),
        parent=ints(count + 1, -1),
        host=ints(count + 1, -1),
        settled=ints(count + 1, NEVER),
        links=ints(count * count) + packed(range(count)),
        matrix=ints(count * count * types),
        line_to=ints(drawn + 1),
        line_type=ints(drawn + 1),
        image=packed(level << bits for level in range(count)),
        frames=packed(range(darts)) * (count + 1),
        automorphisms=ints(2 * count * count),
        status=ints(STATUS),
        records=ints(room * width),
    )
