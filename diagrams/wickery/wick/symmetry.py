"""The symmetries of a product before it is contracted, as equal components with groups of their own.

A *port* is a set of interchangeable fields, such as z[i,a]^2. A *dart* is a port with one of the orders, or
*turns*, that its field's own symmetry allows for its indices.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import lru_cache
from math import factorial, prod
from typing import NamedTuple

from wickery.algebra.graph import graph_of
from wickery.algebra.labelling import Edge, label, refine, unite
from wickery.algebra.term import Factor, Index, Tensor
from wickery.wick.rules import Rules, Turn


class Port(NamedTuple):
    field: Tensor
    capacity: int
    owner: int  # the argument that it stands in, from 0, or -1, -2, … for a vertex


class Constant(NamedTuple):
    factor: Factor
    power: int
    owner: int | None = None  # its vertex


class Skeleton(NamedTuple):
    """A product as a coloured graph."""

    colours: list[int]
    edges: list[Edge]
    darts: list[list[int]]  # the nodes of each port's darts
    named: list[int]  # the nodes of indices, arguments and vertices
    loose: list[int]  # those of free indices


class Stabiliser(NamedTuple):
    """The symmetries of a component that fix some of its darts, which are numbered port by port."""

    size: int
    fixed: frozenset[int]  # every dart that they all fix
    least: list[int]  # of each dart's orbit
    movers: list[list[int]]  # for each dart, a symmetry that takes it to the least


class Kind:
    """What equal components share."""

    def __init__(self, colours: Sequence[int], edges: Sequence[Edge], darts: Sequence[Sequence[int]]) -> None:
        self.colours, self.edges = colours, edges
        self.nodes = [node for port in darts for node in port]
        self.darts = [(port, turn) for port, nodes in enumerate(darts) for turn in range(len(nodes))]
        self.ports = len(darts)
        self._stabilisers: dict[frozenset[int], Stabiliser] = {}
        self.group = self.stabiliser(frozenset())
        # The symmetries that move no field belong to every diagram.
        self.idle = self.stabiliser(frozenset(range(len(self.nodes)))).size

    def stabiliser(self, darts: frozenset[int]) -> Stabiliser:
        if darts not in self._stabilisers:
            found = label(singled_out(self.colours, [self.nodes[dart] for dart in darts]), self.edges)
            dart_at = {node: dart for dart, node in enumerate(self.nodes)}
            generators = [[dart_at[image[node]] for node in self.nodes] for image in found.generators]
            least, movers = _orbits(generators, len(self.nodes))
            sizes = Counter(least)
            fixed = frozenset(dart for dart in least if sizes[dart] == 1)
            known = self._stabilisers.setdefault(fixed, Stabiliser(found.automorphisms, fixed, least, movers))
            self._stabilisers[darts] = known
        return self._stabilisers[darts]


class Component(NamedTuple):
    kind: Kind
    ports: tuple[Port, ...]  # in the order of its kind's


def singled_out(colours: Sequence[int], nodes: Iterable[int]) -> list[int]:
    marked = list(colours)
    for node in nodes:
        marked[node] = -1 - node
    return marked


def _orbits(generators: list[list[int]], darts: int) -> tuple[list[int], list[list[int]]]:
    least, movers = [-1] * darts, [list(range(darts))] * darts
    for first in range(darts):
        if least[first] < 0:
            least[first], orbit = first, [first]
            for dart in orbit:
                for generator in generators:
                    if least[other := generator.index(dart)] < 0:
                        least[other], movers[other] = first, [movers[dart][image] for image in generator]
                        orbit.append(other)
    return least, movers


def _turned(field: Tensor, turn: Turn) -> Tensor:
    return field._replace(indices=tuple([field.indices[slot] for slot in turn]))


def _then(first: Turn, second: Turn) -> Turn:
    return tuple([first[slot] for slot in second])


def ports_of(field: Tensor, power: int, owner: int, rules: Rules) -> list[Port]:
    """Equal fields share a port, unless each can turn by itself, as the two in X[(i,i)]^2 can."""
    alone = any(_turned(field, turn) == field for turn in rules.turns_of(field)[1:])
    return [Port(field, 1, owner)] * power if alone else [Port(field, power, owner)]


def skeleton_of(
    constants: Sequence[Constant],
    ports: Sequence[Port],
    averages: Sequence[int],
    rules: Rules,
    loose: Container[Index] = (),
) -> Skeleton:
    """`averages` has the number of each argument's average."""
    fields = [
        (_turned(port.field, turn)._replace(pattern=""), port.capacity)
        for port in ports
        for turn in rules.turns_of(port.field)
    ]
    graph = graph_of((*fields, *(constant[:2] for constant in constants)), loose)
    holders: dict[tuple[str, int], int] = {}

    def hold(node: int, role: str, number: int) -> None:
        if (role, number) not in holders:
            holders[role, number] = len(graph.colours)
            graph.colours.append((-2, role))
            if role == "argument":
                hold(holders[role, number], "average", averages[number])
        graph.edges.append((node, holders[role, number], 0))

    nodes, darts = iter(graph.factors), []
    for port in ports:
        dart = dict(zip(rules.turns_of(port.field), nodes))
        darts.append(list(dart.values()))
        identity, *others = dart
        # These edges leave a port's darts just the symmetries that turning its field gives.
        for colour, swap in enumerate(others, 1):
            if _then(swap, swap) == identity:
                graph.edges.extend((dart[t], dart[u], -colour) for t in dart if t < (u := _then(t, swap)))
        for node in dart.values():
            hold(node, "argument" if port.owner >= 0 else "vertex", port.owner)
    for constant, node in zip(constants, nodes):
        if constant.owner is not None:
            hold(node, "vertex", constant.owner)
    rank = {colour: number for number, colour in enumerate(sorted(set(graph.colours)))}
    named = [*graph.indices.values(), *holders.values()]
    free = [node for index, node in graph.indices.items() if not index.bound]
    return Skeleton([rank[colour] for colour in graph.colours], graph.edges, darts, named, free)


_kind = lru_cache(maxsize=1 << 12)(Kind)


def _component(
    skeleton: Skeleton, nodes: list[int], edges: list[Edge], ports: dict[int, Port], rules: Rules
) -> Component:
    """Ports are listed, and fields turned, in a way that is the same for all components of a kind."""
    local = {node: number for number, node in enumerate(nodes)}
    found = label([skeleton.colours[node] for node in nodes], [(local[u], local[v], c) for u, v, c in edges])
    place = {nodes[number]: position for position, number in enumerate(found.order)}
    listed = []
    for number, port in ports.items():
        dart = dict(zip(rules.turns_of(port.field), map(place.__getitem__, skeleton.darts[number])))
        first = min(dart, key=dart.__getitem__)
        listed.append(
            (
                tuple(dart[_then(first, turn)] for turn in dart),
                port._replace(field=_turned(port.field, first)),
            )
        )
    listed.sort()
    kind = _kind(
        tuple(skeleton.colours[node] for node in place),
        tuple(sorted((*sorted((place[u], place[v])), colour) for u, v, colour in edges)),
        tuple(darts for darts, _ in listed),
    )
    return Component(kind, tuple(port for _, port in listed))


def whole(skeleton: Skeleton, ports: Sequence[Port], rules: Rules) -> Component:
    nodes = list(range(len(skeleton.colours)))
    return _component(skeleton, nodes, skeleton.edges, dict(enumerate(ports)), rules)


def split(skeleton: Skeleton, ports: Sequence[Port], rules: Rules) -> list[list[Component]]:
    """Sets of equal components. The graph falls into them when the nodes that nothing moves are cut loose."""
    skeleton = skeleton._replace(colours=refine(skeleton.colours, skeleton.edges))
    sizes = Counter(skeleton.colours)
    moves = [sizes[colour] > 1 for colour in skeleton.colours]
    edges = [edge for edge in skeleton.edges if moves[edge[0]] and moves[edge[1]]]
    piece = [[node] for node in range(len(moves))]
    unite(piece, (edge[:2] for edge in edges))
    unite(piece, ((darts[0], dart) for darts in skeleton.darts for dart in darts))
    inside: dict[int, tuple[list[Edge], dict[int, Port]]] = {}
    for number, darts in enumerate(skeleton.darts):
        inside.setdefault(piece[darts[0]][0], ([], {}))[1][number] = ports[number]
    for edge in edges:
        inside.setdefault(piece[edge[0]][0], ([], {}))[0].append(edge)
    for node, moving in enumerate(moves):
        if moving:
            inside.setdefault(piece[node][0], ([], {}))
    equal: dict[Kind, list[Component]] = {}
    for node, (own_edges, own_ports) in inside.items():
        component = _component(skeleton, piece[node], own_edges, own_ports, rules)
        equal.setdefault(component.kind, []).append(component)
    return list(equal.values())


def group_size(sets: Iterable[Sequence[Component]]) -> int:
    """How many symmetries sets of equal components have, the exchanges within a port included."""
    return prod(
        factorial(len(equal))
        * (equal[0].kind.group.size * prod(factorial(port.capacity) for port in equal[0].ports)) ** len(equal)
        for equal in sets
    )


def idle_size(sets: Iterable[Sequence[Component]]) -> int:
    """How many of those move no field."""
    return prod(
        equal[0].kind.idle ** len(equal) * (1 if equal[0].ports else factorial(len(equal))) for equal in sets
    )


def artefacts(skeleton: Skeleton) -> int:
    """How many symmetries of the graph rename nothing, as when the halves of v[(p,q),(p,q)] change places."""
    pinned = [*skeleton.named, *(dart for darts in skeleton.darts for dart in darts)]
    return label(singled_out(skeleton.colours, pinned), skeleton.edges).automorphisms
