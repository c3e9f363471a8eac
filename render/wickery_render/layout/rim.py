"""Three or more legs: each has its place on the rim, and what joins them is stretched between."""

from __future__ import annotations

from cmath import rect
from collections.abc import Sequence
from math import pi

from wickery_render.layout.assemble import assemble
from wickery_render.layout.blocktree import Block, hang, split
from wickery_render.layout.drawing import Drawing
from wickery_render.layout.graph import Form, Graph, bundles
from wickery_render.layout.inside import at_least, fill
from wickery_render.layout.planar import Embedding, around, blocks, embed, neighbours, sides


def place(number: int, count: int) -> complex:
    """Anticlockwise from the upper left, so that the first half of the legs come in from the left."""
    return rect(1, pi + (2 * number - (count - 1) // 2) * pi / count)


def core_edges(graph: Graph, legs: Sequence[int]) -> list[int]:
    """The edges that lie on a path between two legs."""
    count = len(graph.edges)
    core = next(block for block in blocks([edge[:2] for edge in graph.edges] + sides(legs)) if count in block)
    return [number for number in core if number < count]


def assembled(graph: Graph, core: Sequence[int], form: Form) -> Drawing:
    """Hang the rest of the graph on a form, which counts the edges in `core` from 0."""
    bends = {core[k]: bend for k, bend in form.bends.items()}
    form = Form(form.points, bends, corners={core[k]: via for k, via in form.corners.items()})
    root = Block(list(core), sorted(form.points), form=form)
    hang(graph, root, split(graph, [edge for edge in range(len(graph.edges)) if edge not in core]))
    return assemble(graph, root)


def embedded(graph: Graph, core: Sequence[int], legs: Sequence[int]) -> tuple[Graph, Embedding]:
    """The core as a graph of its own, and its faces inside the legs."""
    inner = graph._replace(edges=tuple(graph.edges[edge] for edge in core))
    return inner, embed({edge: len(numbers) for edge, numbers in bundles(inner.edges).items()}, legs)


def stretched(graph: Graph, legs: Sequence[int]) -> Drawing:
    """The legs' ends lie on a circle, in their order."""
    core = core_edges(graph, legs)
    inner, embedding = embedded(graph, core, legs)
    pins = {leg: place(k, len(legs)) for k, leg in enumerate(legs)}
    form = fill(inner, embedding, pins, {})
    assert form, "a convex rim always has a drawing"
    if embedding.crossings:
        # Legs that cross pull their vertices into the middle. Each looks better next to its first leg.
        near = neighbours(edge[:2] for edge in inner.edges)
        hosts = {v: 0.62 * pins[leg] for leg in legs[::-1] for v in near.get(leg, ()) if v not in pins}
        if (other := fill(inner, embedding, pins | hosts, {})) and other.radius < 2.3 * form.radius:
            form = other
    return assembled(graph, core, at_least(form, 1.3 * graph.room.step))


def clear_order(graph: Graph, legs: Sequence[int]) -> list[int]:
    """An order that needs no crossing, if there is one: that in which a vertex outside would see the legs."""
    apex = len(graph.radii)
    pairs = [*(edge for edge in bundles(graph.edges) if edge[0] != edge[1]), *((leg, apex) for leg in legs)]
    tour = []
    for block in blocks(pairs):
        part = [pairs[number] for number in block]
        if any(apex in edge for edge in part):
            tour += around(part, apex)[0] if len(part) > 1 else [part[0][0]]
    return min((tour[k:] + tour[:k])[::way] for k in range(len(tour)) for way in (1, -1))
