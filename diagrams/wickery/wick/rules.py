"""The Feynman rules of a problem's covariances: each term of a covariance is one type of line."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import permutations
from typing import NamedTuple

from wickery.algebra.arithmetic import collect
from wickery.algebra.canonical import bound_indices, canonical, numbered
from wickery.algebra.pattern import arrange
from wickery.algebra.substitution import rename
from wickery.algebra.term import Index, Polynomial, Tensor, Term, free
from wickery.errors import WickeryError
from wickery.reading.problem import Covariance

MAX_SYMMETRIC_RANK = 5

Species = tuple[str, str, int]  # of a field: its name, its layer and its number of indices
Turn = tuple[int, ...]  # an order of a field's indices that its symmetry allows


class LineType(NamedTuple):
    """A line, seen from its near end. Its value is written in the `slots` of the two ends."""

    near: Species
    far: Species
    value: Term


class Rules(NamedTuple):
    types: tuple[LineType, ...]
    between: dict[tuple[Species, Species], list[int]]  # the numbers of the types
    turns: dict[Species, list[Turn]]  # the identity first

    def turns_of(self, field: Tensor) -> list[Turn]:
        return self.turns.get(species(field)) or [tuple(range(len(field.indices)))]


def species(field: Tensor) -> Species:
    return field.name, field.layer, len(field.indices)


@cache
def slots(end: str, rank: int) -> tuple[Index, ...]:
    """Stand-ins for the indices of the "near" or "far" field, under names that nobody can type."""
    return tuple(free(f"{end} {slot}") for slot in range(rank))


def takes_trace(line: LineType) -> bool:
    """Whether a delta ties two indices of the same end."""
    ends = set(slots("near", line.near[2])), set(slots("far", line.far[2]))
    deltas = (set(f.indices) for f, _ in line.value.factors if isinstance(f, Tensor) and f.name == "delta")
    return any(tied <= end for tied in deltas for end in ends)


def _turns(field: Tensor) -> list[Turn]:
    indices = slots("near", len(field.indices))
    if not field.pattern:
        return [tuple(range(len(indices)))]
    if len(indices) > MAX_SYMMETRIC_RANK:
        raise WickeryError(
            f"The field {field.name} has a symmetry and more than {MAX_SYMMETRIC_RANK} indices.",
            fix="Leave out its round brackets. A symmetric covariance gives the same sum.",
        )
    standard = arrange(indices, field.pattern)
    orders = permutations(range(len(indices)))
    return [turn for turn in orders if arrange(tuple(indices[k] for k in turn), field.pattern) == standard]


def _in_slots(near: Tensor, far: Tensor, value: Polynomial) -> Iterable[LineType]:
    stand_ins = slots("near", len(near.indices)) + slots("far", len(far.indices))
    renaming = dict(zip(near.indices + far.indices, stand_ins))
    return (LineType(species(near), species(far), t) for t in collect(rename(t, renaming) for t in value))


def rules_of(covariances: Sequence[Covariance]) -> Rules:
    types: list[LineType] = []
    for left, right, value in covariances:
        types += _in_slots(left, right, value)
        if species(left) != species(right):
            types += _in_slots(right, left, value)
    between: dict[tuple[Species, Species], list[int]] = {}
    for number, line in enumerate(types):
        between.setdefault((line.near, line.far), []).append(number)
    fields = (field for left, right, _ in covariances for field in (left, right))
    return Rules(tuple(types), between, {species(field): _turns(field) for field in fields})


def flipped(line: LineType, turn: Turn) -> LineType:
    """The line seen from its far end, when its near field is read in the order `turn`."""
    near, far = line.near[2], line.far[2]
    renaming = dict(zip(slots("far", far), slots("near", far)))
    renaming.update(zip(slots("near", near), (slots("far", near)[k] for k in turn)))
    return LineType(line.far, line.near, canonical(rename(line.value, renaming)))


@lru_cache(maxsize=1 << 14)
def line_value(line: LineType, near: tuple[Index, ...], far: tuple[Index, ...], unused: int) -> Term:
    """The value of a line between fields with these indices. Its own sums are numbered from `unused`."""
    renaming = numbered(bound_indices(line.value.factors), unused)
    renaming.update(zip(slots("near", len(near)) + slots("far", len(far)), near + far))
    return rename(line.value, renaming)


def may_pair(fields: Counter[Species], rules: Rules) -> bool:
    """Rules out an odd number of real fields, and more of a complex one than of its conjugate."""
    side: dict[Species, int] = {}
    for start in fields:
        if start not in side:
            side[start], linked, two_sided = 1, [start], True
            for near in linked:
                for far in fields:
                    if (near, far) in rules.between:
                        if far not in side:
                            side[far] = -side[near]
                            linked.append(far)
                        two_sided &= side[far] != side[near]
            excess = sum(side[kind] * fields[kind] for kind in linked)
            if excess if two_sided else excess % 2:
                return False
    return True
