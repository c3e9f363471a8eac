"""How the legs of a question may be exchanged, and the automorphisms of a diagram that are left."""

from collections import Counter
from collections.abc import Container, Hashable, Sequence
from math import factorial, prod
from typing import NamedTuple

from wickery.algebra.graph import graph_of
from wickery.algebra.labelling import label
from wickery.algebra.term import Average, Factor, Index, Monomial, Tensor, monomial, summed
from wickery.network.legs import Question


class Group(NamedTuple):
    """A blob or a vertex. A "limit" is a lone entry at infinite width, and a "pair" is two weights that meet."""

    kind: str
    level: int
    legs: tuple[int, ...]
    ends: tuple[int, ...]  # for each line that ends here, the blob above that it comes from
    lines: int = 0  # how many go down from here


Skeleton = tuple[Group, ...]  # from the top layer down
KINDS = ("blob", "vertex", "limit", "pair")


class Symmetry(NamedTuple):
    """A coloured graph whose automorphisms permute the legs as the question allows."""

    colours: list[int]
    edges: list[tuple[int, int, int]]
    nodes: list[int]  # of the legs
    size: int


def independent(classes: Sequence[int]) -> Symmetry:
    """Legs of one class may be permuted freely."""
    return Symmetry(
        list(classes), [], list(range(len(classes))), prod(map(factorial, Counter(classes).values()))
    )


def symmetry_of(question: Question, loose: Container[Index] = (), frame: Monomial = ()) -> Symmetry:
    """It may rename sums and directions, and the free indices in `loose` so long as `frame` is kept."""

    def mark(kind: str, number: int) -> Index:
        return summed(number, f"#{kind}")

    factors: list[tuple[Factor, int]] = [*question.constants.factors, *frame]
    for argument, (average, name) in enumerate(zip(question.averages, question.names)):
        factors.append((Tensor(f"#{name}", (mark("argument", argument), mark("average", average))), 1))
    for number, leg in enumerate(question.legs):
        within = mark("leg", leg.owner) if leg.kind == "weight" else mark("argument", leg.argument)
        factors.append(
            (Average("#leg", (monomial([*leg.factors, (Tensor("#", (mark("leg", number), within)), 1)]),)), 1)
        )
    graph = graph_of(tuple(factors), loose)
    nodes = [graph.indices[mark("leg", number)] for number in range(len(question.legs))]
    if len(nodes) < 2:
        return independent([0] * len(nodes))
    whole = graph.labelling()
    orbit = {node: node for node in nodes}
    for image in whole.generators:
        for node in nodes:
            joined, into = orbit[node], orbit[image[node]]
            orbit = {other: into if root == joined else root for other, root in orbit.items()}
    # Most questions only sort their legs into classes, and then a far smaller graph serves.
    plain = independent([nodes.index(orbit[node]) for node in nodes])
    if plain.size * graph.labelling(nodes).automorphisms == whole.automorphisms:
        return plain
    return Symmetry(graph.ranks(), graph.edges, nodes, whole.automorphisms)


def labelled(skeleton: Skeleton, symmetry: Symmetry) -> tuple[Hashable, int]:
    """A form that is the same for isomorphic skeletons, and the automorphisms, but for those of parallel lines."""
    if not skeleton:
        return (), symmetry.size
    kinds = [(group.level, KINDS.index(group.kind), group.lines) for group in skeleton]
    distinct, first = sorted(set(kinds)), len(symmetry.colours)
    colours = symmetry.colours + [first + distinct.index(kind) for kind in kinds]
    edges = list(symmetry.edges)
    for node, group in enumerate(skeleton, first):
        edges += [(symmetry.nodes[leg], node, 0) for leg in group.legs]
        edges += [(first + blob, node, 0) for blob in group.ends]
    order, automorphisms, _ = label(colours, edges)
    place = dict(zip(order, range(len(order))))
    joins = sorted([(*sorted((place[u], place[v])), colour) for u, v, colour in edges])
    return (tuple(distinct), tuple([colours[node] for node in order]), tuple(joins)), automorphisms


def parallel_lines(skeleton: Skeleton) -> int:
    """The ways to permute lines that have the same two ends."""
    return prod(factorial(count) for group in skeleton for count in Counter(group.ends).values())
