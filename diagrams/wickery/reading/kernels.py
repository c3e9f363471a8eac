"""The NTK and its differentials, as trees whose nodes are outputs and whose edges are directions."""

from collections.abc import Iterable

from wickery.algebra.calculus import field as field
from wickery.algebra.pattern import parse_pattern, slots_of
from wickery.algebra.term import Index, Tensor

# For each output of a kernel, the directions along which it is differentiated.
KERNELS = {
    "H": ("e", "e"),
    "dH": ("ef", "e", "f"),
    "ddIH": ("efg", "e", "f", "g"),
    "ddIIH": ("ef", "eg", "f", "g"),
}


def entry(first: Iterable[Index], second: Iterable[Index], layer: str = "") -> Tensor:
    """Ghat between two fields, each given as a sample followed by its directions."""
    sides = sorted(
        ((sample, *sorted(along)) for sample, *along in (first, second)), key=lambda s: (-len(s), s)
    )
    pattern = "".join(f"[.({'.' * (len(side) - 1)})]" if side[1:] else "." for side in sides)
    return Tensor("Ghat", (*sides[0], *sides[1]), f"({pattern})", layer)


def sides(ghat: Tensor) -> tuple[tuple[Index, ...], tuple[Index, ...]]:
    """The two fields of an entry, as `entry` takes them."""
    first = parse_pattern(ghat.pattern, len(ghat.indices)).members[0]
    cut = len(slots_of(first))
    return ghat.indices[:cut], ghat.indices[cut:]
