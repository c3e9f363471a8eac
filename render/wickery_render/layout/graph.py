"""The plain graph that the views hand to the layout, and the form that one of its blocks takes."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from wickery_render.layout.planar import Pair, pair

# How much an edge wants the outside of its block. One that runs through from leg to leg wants to be straight.
THROUGH, SOLID, LIGHT = range(3)


class Edge(NamedTuple):
    u: int
    v: int
    length: float  # that shows between its nodes, if it is a bridge
    rank: int = SOLID


class Room(NamedTuple):
    """The space that lines need."""

    step: float  # the shortest line that shows inside a block
    lens: float  # between parallel lines
    loop: float  # the radius of a self-loop, and the least of any circle
    width: float = 0  # of a double or wavy line. Only lines without width may touch at a vertex


class Graph(NamedTuple):
    radii: tuple[float, ...]  # of the nodes
    edges: tuple[Edge, ...]
    room: Room
    flags: Mapping[int, float] = {}  # the radius of what stands beyond a node, such as a leg's label


class Form(NamedTuple):
    """A block drawn on its own. It may grow."""

    points: Mapping[int, complex]
    bends: Mapping[int, float]  # by edge, from its u to its v
    radius: float = 0  # of its circle about 0, if it fills one
    outward: Mapping[int, complex] = {}  # for the vertices on that circle
    corners: Mapping[int, tuple[complex, ...]] = {}  # of the edges that must go round something
    crossings: int = 0


def bundles(edges: Iterable[Edge]) -> dict[Pair, list[int]]:
    """The numbers of the edges between each two vertices, those that want the outside first."""
    found: dict[Pair, list[int]] = {}
    for number, edge in sorted(enumerate(edges), key=lambda item: item[1].rank):
        found.setdefault(pair(edge.u, edge.v), []).append(number)
    return dict(sorted(found.items()))
