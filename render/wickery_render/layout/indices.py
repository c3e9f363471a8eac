"""How the indices of a Gaussian diagram run: along its lines, into its tensors, and round closed loops."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Sequence
from functools import lru_cache
from typing import Generic, NamedTuple, TypeVar

from wickery.algebra.latex import latex_factor
from wickery.algebra.presentation import Names, index_names
from wickery.algebra.term import (
    DIRECTION,
    FREE,
    LONE,
    SUMMED,
    Index,
    Monomial,
    Tensor,
    indices_of,
    tensors_of,
)
from wickery.diagram import Line, Node, Shape
from wickery.notation.symbols import index_latex, side_by_side, symbol_latex
from wickery_render.style import Style

Member = TypeVar("Member", bound=Hashable)


class Classes(Generic[Member]):
    """Disjoint sets, each known by one of its members."""

    def __init__(self) -> None:
        self.parents: dict[Member, Member] = {}

    def find(self, member: Member) -> Member:
        while (parent := self.parents.get(member, member)) != member:
            self.parents[member] = member = self.parents.get(parent, parent)
        return member

    def join(self, first: Member, *others: Member) -> None:
        for other in others:
            self.parents[self.find(other)] = self.find(first)


def tensor_of(node: Node) -> Tensor:
    first = node.factors[0][0]
    return first if isinstance(first, Tensor) else next(tensors_of(node.factors))


@lru_cache(maxsize=4096)
def slots_of(node: Node) -> Sequence[Index]:
    return [index for index in indices_of(node.factors) if index != LONE and index.kind != DIRECTION]


def summed_in(node: Node) -> list[Index]:
    return [index for index in slots_of(node) if index.kind == SUMMED]


def free_in(node: Node) -> list[Index]:
    return [index for index in slots_of(node) if index.kind <= FREE]


def names_of(shape: Shape) -> Names:
    return index_names(index for node in shape.nodes for index in indices_of(node.factors))


def indices_latex(indices: Iterable[Index], style: Style) -> str:
    """Free and fixed indices, side by side."""
    names = (index.name if index.kind == FREE else str(index.number) for index in indices)
    return side_by_side([index_latex(name, style.symbols) for name in names])


def factors_latex(factors: Monomial, names: Names, style: Style) -> str:
    return r"\,".join(latex_factor(factor, power, names, symbols=style.symbols) for factor, power in factors)


def symbol_of(node: Node, style: Style) -> str:
    """Its name, without indices."""
    tensor = tensor_of(node)
    return symbol_latex(tensor.name, layer=tensor.layer, symbols=style.symbols)


def has_several_fields(nodes: Iterable[Node]) -> bool:
    """If not, a field's name goes without saying."""
    tensors = (tensor_of(node) for node in nodes if node.kind == "field")
    return len({(tensor.name, tensor.layer) for tensor in tensors}) > 1


def is_matrix(node: Node) -> bool:
    """Whether it is a field with several summed indices, that are not a neuron and a sample."""
    return node.kind == "field" and sum(index.name != "N" for index in summed_in(node)) > 1


def has_matrices(shape: Shape) -> bool:
    return any(map(is_matrix, shape.nodes)) or any(
        sum(power for factor, power in line.factors if factor.name == "delta") > 1
        and all(shape.nodes[end].kind == "field" for end in line.ends)
        for line in shape.lines
    )


def closed_loops(shape: Shape) -> list[list[Index]]:
    """The sets of summed indices that only deltas tie, so that each gives the size of its range."""
    classes: Classes[Index] = Classes()
    tied = [node.factors for node in shape.nodes if node.kind == "tensor"] + [
        line.factors for line in shape.lines
    ]
    used: list[Index] = []
    for tensor in (tensor for factors in tied for tensor in tensors_of(factors)):
        if tensor.name == "delta":
            classes.join(*tensor.indices)
            used += [index for index in tensor.indices if index.kind != SUMMED]
        else:
            used += tensor.indices
    for node in shape.nodes:
        if node.kind == "blob":  # its average depends on the samples, and not on the neuron
            used += [index for tensor in tensors_of(node.factors) for index in tensor.indices[1:]]
    taken = {classes.find(index) for index in used}
    loops: dict[Index, list[Index]] = {}
    for index in dict.fromkeys(index for node in shape.nodes for index in summed_in(node)):
        if (root := classes.find(index)) not in taken:
            loops.setdefault(root, []).append(index)
    return list(loops.values())


class Slot(NamedTuple):
    node: int
    place: int


class Strand(NamedTuple):
    """One index's way along a line. Both slots may be at the same end."""

    first: Slot
    second: Slot
    pen: str  # a delta is solid, and any other tensor dashed


def strands_of(shape: Shape, line: Line) -> list[Strand]:
    left = {Slot(end, k): index for end in line.ends for k, index in enumerate(slots_of(shape.nodes[end]))}
    strands = []

    def unlikely(pair: tuple[Slot, Slot]) -> tuple[bool, bool]:
        return (pair[0].node == pair[1].node) != line.traced, pair[0].place != pair[1].place

    def take(pairs: list[tuple[Slot, Slot]], pen: str) -> None:
        if pairs:
            a, b = min(pairs, key=unlikely)
            strands.append(Strand(a, b, pen) if a.node == line.ends[0] else Strand(b, a, pen))
            del left[a], left[b]

    for factor, power in line.factors:
        if isinstance(factor, Tensor) and len(factor.indices) == 2:
            for _ in range(power):
                pairs = [
                    (a, b) for a in left for b in left if a != b and (left[a], left[b]) == factor.indices
                ]
                take(pairs, "strand" if factor.name == "delta" else "sample")
    # The delta of an index with itself may have been left out. What then remains, one larger tensor ties.
    for _ in range(len(left) // 2):
        take([(a, b) for a in left for b in left if a < b and left[a] == left[b]], "strand")
    for _ in range(len(left) // 2):
        take([(a, b) for a in left for b in left if a.node < b.node], "sample")
    return strands
