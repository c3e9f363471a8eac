"""A graph that a view builds, laid out and pinned to a sketch."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wickery_render.layout.arcs import Route, along, backwards, length, refitted, unit
from wickery_render.layout.drawing import Drawing
from wickery_render.layout.graph import Graph
from wickery_render.layout.labels import Perch, round_node
from wickery_render.layout.sketch import Sketch


class Placed(NamedTuple):
    graph: Graph
    points: list[complex]
    routes: list[Route]

    def leaving(self, vertex: int) -> list[Route]:
        """The routes of its edges, each from the vertex outwards."""
        found = []
        for edge, route in zip(self.graph.edges, self.routes):
            found += [route] if edge.u == vertex else []
            found += [backwards(route)] if edge.v == vertex else []
        return found

    def perches(self, vertex: int, radius: float) -> Iterator[Perch]:
        """For a vertex's label, away from the middle of the diagram where there is a choice."""
        at, routes = self.points[vertex], self.leaving(vertex)
        taken = [
            unit(along(route, min(0.5, (radius + 5) / (length(route) + 1e-9)))[0] - at) for route in routes
        ]
        middle = sum(self.points) / len(self.points)
        return round_node(at, radius, taken, unit(at - middle - 0.01j))


def numbered(prefixes: Sequence[str]) -> list[str]:
    """Names for coordinates, such as v1, v2 and leg1."""
    counts: dict[str, int] = {}
    names = []
    for prefix in prefixes:
        counts[prefix] = counts.get(prefix, 0) + 1
        names.append(f"{prefix}{counts[prefix]}")
    return names


def pinned(sketch: Sketch, graph: Graph, drawing: Drawing, names: Sequence[str]) -> Placed:
    """Lines follow a vertex that is moved, and keep their shapes."""
    points = [sketch.pin(name, drawing.points[vertex]) for vertex, name in enumerate(names)]
    routes = [
        refitted(drawing.routes[k], points[edge.u], points[edge.v]) for k, edge in enumerate(graph.edges)
    ]
    return Placed(graph, points, routes)
