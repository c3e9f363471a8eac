"""Trees of outputs and directions, and the one rule by which a gradient step makes them grow.

A step moves the parameters by -eta lambda dz.eps. By Taylor's theorem, order k of the change of a tree
attaches k leaves dz.eps to its nodes in every way, with (-eta)^k/k!.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from itertools import count, permutations

from wickery.algebra.arithmetic import collect
from wickery.algebra.canonical import bound_indices
from wickery.algebra.term import Factor, Index, Monomial, Polynomial, Tensor, Term, direction, monomial
from wickery.diagram import Line, Node, Shape
from wickery.errors import WickeryError
from wickery.progress import report
from wickery.reading.kernels import KERNELS, field

MAX_WORK = 150_000  # factors in all the trees that growing labels


def is_node(factor: object) -> bool:
    """An error eps = z - y moves with its output, so it is a node too."""
    return isinstance(factor, Tensor) and factor.name in ("z", "eps") and bool(factor.indices)


def nodes_of(factors: Monomial) -> list[Tensor]:
    """The nodes, with a power written out."""
    return [f for f, power in factors if isinstance(f, Tensor) and is_node(f) for _ in range(power)]


def directions_of(node: Tensor) -> tuple[Index, ...]:
    return node.indices[2:]


def unused_number(factors: Monomial) -> int:
    return max((index.number for index in bound_indices(factors)), default=-1) + 1


def buds_of(factor: Factor) -> int:
    """How many leaves a step has attached to a node. Until they sprout, they are its `derivative`.

    That keeps trees small while they are compared. It is enough, because the step's direction is fixed
    beforehand, so that none of its leaves attaches to another.
    """
    return sum(factor.derivative) if isinstance(factor, Tensor) else 0


def _attach(term: Term, order: int) -> Iterator[Term]:
    """The product rule for one more leaf, which is the one that brings the series to `order`."""
    for node, power in term.factors:
        if isinstance(node, Tensor) and is_node(node):
            grown = node._replace(name="z", derivative=(buds_of(node) + 1,))
            factors = monomial([*term.factors, (node, -1), (grown, 1)])
            yield Term(term.coefficient * Fraction(-power, order), factors, term.copies * power)


def growth(trees: Polynomial) -> Iterator[Polynomial]:
    """The coefficients of eta, eta^2, ... in the change of the trees. `copies` counts the ways to attach."""
    work = 0
    for order in count(1):
        work += sum(len(term.factors) ** 2 for term in trees)
        if work > MAX_WORK:
            raise WickeryError(
                f"Order {order} has too many trees: there are {len(trees):,} in the order before.",
                fix="Lower --order, or ask for the terms of a sum one at a time.",
            )
        report("Growing trees", order - 1)
        trees = collect(grown for term in trees for grown in _attach(term, order))
        yield trees


def sprouted(factors: Monomial) -> tuple[Monomial, list[Index]]:
    """The factors with a new direction for each bud, and those directions. Each wants a leaf."""
    numbers, new = count(unused_number(factors)), list[Index]()
    result = [item for item in factors if not buds_of(item[0])]
    for node in filter(buds_of, nodes_of(factors)):
        own = [direction(next(numbers)) for _ in range(buds_of(node))]
        result.append((field(node.indices[0], node.indices[1], [*directions_of(node), *own], node.layer), 1))
        new += own
    return monomial(result), new


def kernel_orders(nodes: Sequence[Tensor]) -> Iterator[tuple[str, tuple[int, ...]]]:
    """Each way in which the nodes make up a named kernel: its name, and the node in each of its slots."""
    for name, slots in KERNELS.items():
        if sorted(map(len, slots)) == sorted(len(directions_of(node)) for node in nodes):
            wanted = _edges(slots)
            for order in permutations(range(len(nodes))):
                if _edges([directions_of(nodes[position]) for position in order]) == wanted:
                    yield name, order


def edges_of(slots: Sequence[Sequence[object]]) -> dict[object, tuple[int, ...]]:
    """For each direction, the positions that it joins."""
    ends: dict[object, tuple[int, ...]] = {}
    for position, directions in enumerate(slots):
        for name in directions:
            ends[name] = (*ends.get(name, ()), position)
    return ends


def _edges(slots: Sequence[Sequence[object]]) -> list[tuple[int, ...]]:
    return sorted(edges_of(slots).values())


def tree_shape(nodes: Sequence[Node], directions: Sequence[Sequence[object]], front: Term) -> Shape:
    """The picture of nodes with these directions."""
    lines = (
        Line("direction", (ends[0], ends[1]), strands=((number,),))
        for number, ends in enumerate(edges_of(directions).values())
    )
    return Shape("tree", tuple(nodes), tuple(lines), front=front)


def symmetry_of(directions: Sequence[Sequence[object]]) -> int:
    """The automorphisms of a small tree that leave its first node in place."""
    first, *rest = directions
    return sum(_edges([first, *moved]) == _edges(directions) for moved in permutations(rest))
