"""The names of the cumulants of Ghat's entries. This table only gives names: the engine derives the rest.

A tensor that has no name of its own keeps the name of its plain relative, K, G, G1, V, V6, …, and shows
its directions, as in K[a.e.f,b.e.f].
"""

import re
from collections.abc import Hashable, Sequence
from functools import cache
from typing import NamedTuple

from wickery.algebra.canonical import canonical_order
from wickery.algebra.pattern import Group, arrange, parse_pattern
from wickery.algebra.term import Average, Index, Tensor, direction, summed
from wickery.reading.kernels import entry

# n times the covariance of two entries. Each field is one of the samples a, b, c, d, with its directions.
COVARIANCES = {
    "D": "a,b ce,de",
    "F": "a,be c,de",
    "A": "ae,be cf,df",
    "B": "ae,bf ce,df",
    "P": "aef,d be,cf",
    "Q": "aef,be cf,d",
    "R": "aefg,be cf,dg",
    "S": "aef,beg cf,dg",
    "T": "aef,bf cg,deg",
    "U": "aef,bg ceg,df",
}
# The limit, the mean, and n times their difference, for an entry with no direction and with one.
MEANS = {"K": "Theta", "G": "H", "G1": "H1"}
PLAIN = {**dict.fromkeys(COVARIANCES, "V"), **{name: plain for plain, name in MEANS.items()}}
_TIES = "efghijklmnopqrstuvwxyzabcd"

Side = tuple[Index, Sequence[Hashable]]  # a sample and its directions
Outline = tuple[tuple[tuple[int, ...], ...], ...]  # for each entry and each of its two sides, the directions


class _Form(NamedTuple):
    outline: Outline  # the same for all that differ only in order
    sides: tuple[int, ...]  # where each of its sides stood in the outline that was given


def rank_of(name: str) -> int | None:
    """How many samples a named tensor has."""
    if name in MEANS or name in MEANS.values():
        return 2
    if name in COVARIANCES or name == "V":
        return 4
    number = re.fullmatch(r"V([1-9][0-9]{0,2})", name)
    return int(number[1]) if number and int(number[1]) % 2 == 0 and int(number[1]) > 2 else None


def cumulant_name(entries: int) -> str:
    return "G1" if entries == 1 else "V" if entries == 2 else f"V{2 * entries}"


def plain_name(tensor: Tensor) -> str:
    return PLAIN.get(tensor.name, tensor.name)


@cache
def _form(outline: Outline) -> _Form:
    samples = [summed(number, "N") for number in range(2 * len(outline))]
    along = [[direction(len(samples) + tie) for tie in side] for pair in outline for side in pair]
    fields = [(sample, *directions) for sample, directions in zip(samples, along)]
    parts = tuple(((entry(fields[start], fields[start + 1]), 1),) for start in range(0, len(fields), 2))
    rank = {index: place for place, index in enumerate(canonical_order(((Average("E", parts), 1),)))}
    pairs = [
        sorted((start, start + 1), key=lambda side: (-len(along[side]), rank[samples[side]]))
        for start in range(0, len(fields), 2)
    ]
    pairs.sort(key=lambda pair: [(-len(along[side]), rank[samples[side]]) for side in pair])
    order = [side for pair in pairs for side in pair]
    return _Form(_outline([sorted(along[side], key=rank.__getitem__) for side in order]), tuple(order))


def _outline(directions: Sequence[Sequence[Hashable]]) -> Outline:
    numbers: dict[Hashable, int] = {}
    sides = [tuple(sorted([numbers.setdefault(tie, len(numbers)) for tie in side])) for side in directions]
    return tuple(zip(sides[::2], sides[1::2]))


def _pattern(outline: Outline, slots: str) -> str:
    sides = [side for pair in outline for side in pair]
    marks = [
        f"[{slot}({''.join(_TIES[t] for t in side)})]" if side else slot for slot, side in zip(slots, sides)
    ]
    pairs = "".join(f"({first}{second})" for first, second in zip(marks[::2], marks[1::2]))
    return f"({pairs})" if outline[1:] else pairs


@cache
def _named() -> dict[Outline, tuple[str, str, list[int]]]:
    """For the form of each named covariance: its name, its pattern, and the slot of each side."""
    table = {}
    for name, definition in COVARIANCES.items():
        fields = re.split("[ ,]", definition)
        outline = _outline([field[1:] for field in fields])
        form = _form(outline)
        pattern = _pattern(outline, "".join(field[0].upper() for field in fields))
        table[form.outline] = name, pattern, ["abcd".index(fields[side][0]) for side in form.sides]
    return table


def tensor_of(plain: str, sides: Sequence[Side], layer: str) -> Tensor:
    """The tensor of the family `plain` whose entries are these sides, two by two. Each direction occurs twice."""
    samples = [sample for sample, _ in sides]
    outline = _outline([directions for _, directions in sides])
    if not any(directions for _, directions in sides):
        pattern = _pattern(outline, "." * len(sides))
    elif outline == (((0,), (0,)),):
        plain, pattern = MEANS[plain], "(..)"
    else:
        outline, order = _form(outline)
        samples = [samples[side] for side in order]
        pattern = _pattern(outline, "." * len(sides))
        if len(outline) == 2 and outline in _named():
            plain, pattern, slots = _named()[outline]
            samples = [sample for _, sample in sorted(zip(slots, samples))]
    return Tensor(plain, arrange(tuple(samples), pattern), pattern, layer)


def named(name: str, samples: Sequence[Index], layer: str) -> Tensor:
    if name in COVARIANCES:
        fields = re.split("[ ,]", COVARIANCES[name])
        return tensor_of("V", [(samples["abcd".index(field[0])], field[1:]) for field in fields], layer)
    plain = PLAIN.get(name, name if name in MEANS else cumulant_name(len(samples) // 2))
    return tensor_of(plain, [(sample, "e" * (name in PLAIN)) for sample in samples], layer)


def sides_of(tensor: Tensor) -> list[tuple[Index, str]]:
    """What `tensor_of` made it from, with a letter for each direction."""

    def visit(member: Group | int | str) -> list[tuple[Index, str]]:
        if isinstance(member, int):
            return [(tensor.indices[member], "e" * (tensor.name in MEANS.values()))]
        assert isinstance(member, Group)
        if not member.ordered:
            return [side for inner in member.members for side in visit(inner)]
        slot, ties = member.members
        assert isinstance(slot, int) and isinstance(ties, Group)
        return [(tensor.indices[slot], "".join(map(str, ties.members)))]

    return visit(parse_pattern(tensor.pattern, len(tensor.indices)))
