"""The NTK and its differentials, as trees whose nodes are outputs and whose edges are directions."""

from collections.abc import Iterable

from wickery.algebra.term import Index, Tensor

# For each output of a kernel, the directions along which it is differentiated.
KERNELS = {
    "H": ("e", "e"),
    "dH": ("ef", "e", "f"),
    "ddIH": ("efg", "e", "f", "g"),
    "ddIIH": ("ef", "eg", "f", "g"),
}


def field(neuron: Index, sample: Index, directions: Iterable[Index] = (), layer: str = "") -> Tensor:
    """A preactivation, differentiated along `directions`."""
    along = sorted(directions)
    return Tensor("z", (neuron, sample, *along), f"[..({'.' * len(along)})]" if along[1:] else "", layer)


def entry(first: Iterable[Index], second: Iterable[Index], layer: str = "") -> Tensor:
    """Ghat between two fields, each given as a sample followed by its directions."""
    sides = sorted(
        ((sample, *sorted(along)) for sample, *along in (first, second)), key=lambda s: (-len(s), s)
    )
    pattern = "".join(f"[.({'.' * (len(side) - 1)})]" if side[1:] else "." for side in sides)
    return Tensor("Ghat", (*sides[0], *sides[1]), f"({pattern})", layer)
