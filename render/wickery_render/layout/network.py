"""A network diagram: legs that join a wavy line, grey blobs, and vertices named for their tensors."""

from __future__ import annotations

from cmath import rect
from collections.abc import Sequence
from math import radians

from wickery.algebra.latex import latex_factor
from wickery.algebra.term import DIRECTION, Index, Tensor, tensors_of
from wickery.diagram import Node, Shape
from wickery.notation.symbols import index_latex, layer_latex
from wickery_render.layout.arcs import Arc, Route, length, offset, part
from wickery_render.layout.arrange import branch_out
from wickery_render.layout.graph import Edge, Graph, Room
from wickery_render.layout.indices import factors_latex, names_of
from wickery_render.layout.labels import round_node
from wickery_render.layout.placed import numbered, pinned
from wickery_render.layout.sketch import Sketch, disc_radius
from wickery_render.style import Style, direction_pen
from wickery_render.typeset import measure

Fields = Sequence[tuple[int, ...]]  # for each, the numbers of its directions
PREFIXES = {"leg": "leg", "blob": "b", "vertex": "v"}
FORK = radians(42)  # between a leg and the wavy line's continuation


def draw_network(sketch: Sketch, shape: Shape) -> None:
    style, nodes, names = sketch.style, shape.nodes, numbered([PREFIXES[node.kind] for node in shape.nodes])
    index_names = names_of(shape)
    legs = [k for k, node in enumerate(nodes) if node.kind == "leg"]
    layered = any(node.layer for node in nodes if node.kind == "blob")
    inside = [_inscription(node, layered, style) for node in nodes]
    least = {"blob": style.blob_radius, "vertex": style.vertex_radius}
    radii = tuple(
        disc_radius(text, least[node.kind], style) if node.kind in least else 0.0
        for node, text in zip(nodes, inside)
    )
    words = {k: factors_latex(nodes[k].factors, index_names, style) for k in legs if not _samples(nodes[k])}
    prong = 0.36 * style.unit
    flags = {
        k: measure(words[k], style.label_size).width / 2 + 1 if k in words else 1.15 * prong for k in legs
    }

    edges = tuple(
        Edge(*line.ends, style.unit * (0.45 if line.kind == "leg" else 0.4)) for line in shape.lines
    )
    width = max(
        (2 * _lanes(line.strands, style)[-1][0] for line in shape.lines if line.kind == "line"), default=0
    )
    width = max(width, style.spacing)
    graph = Graph(radii, edges, Room(0.42 * style.unit, 2 * width + 2, 0.3 * style.unit, width), flags)
    placed = pinned(sketch, graph, branch_out(graph, legs), names)

    for line, route in zip(shape.lines, placed.routes):
        u, v = line.ends
        if _samples(nodes[u]) or _samples(nodes[v]):
            sketch.wire(part(route, radii[u], length(route) - radii[v]), "wave", names[u], names[v])
        else:
            _draw_fields(
                sketch, route, line.strands or [()] * (1 + (line.kind == "line")), names[u], names[v]
            )
    for number, (node, name) in enumerate(zip(nodes, names)):
        if node.kind != "leg":
            sketch.disc(name, radii[number], node.kind, inside[number])
        elif number in words:
            sketch.note(words[number], placed.perches(number, 0), name)
        else:
            at, routes = placed.points[number], placed.leaving(number)
            outward = -routes[0][0].heading(0) if routes else -1
            fields = next((line.strands for line in shape.lines if number in line.ends), ())
            first = 1 if outward.real > 0.01 or outward.imag > 0.99 else -1  # the upper, or else the left
            for side, sample, directions in zip((first, -first), _samples(node), fields or [(), ()]):
                heading = outward * rect(1, side * FORK)
                _draw_fields(sketch, (Arc(at + prong * heading, at),), [directions], name, name)
                text = index_latex(index_names[sample], style.symbols)
                sketch.note(text, round_node(at + prong * heading, 0, [], heading), name)
            sketch.disc(name, 0.7 * style.dot_radius, "dot")


def _samples(node: Node) -> list[Index]:
    """The two samples of a leg that is an entry of the metric, and none for any other node."""
    match node:
        case Node("leg", ((Tensor("Ghat", indices), 1),)):
            return [index for index in indices if index.kind != DIRECTION]
    return []


def _inscription(node: Node, layered: bool, style: Style) -> str:
    """A vertex holds its tensors' names, and a blob its layer if there are several."""
    if node.kind == "vertex":
        bare = (Tensor(tensor.name) for tensor in tensors_of(node.factors))
        return ",".join(dict.fromkeys(latex_factor(tensor, symbols=style.symbols) for tensor in bare))
    if node.kind == "blob" and layered:
        return layer_latex(f"l-{node.layer}" if node.layer else "l")
    return ""


def _lanes(fields: Fields, style: Style) -> list[tuple[float, str]]:
    """The offset and the pen of each line. A field with several directions has one line for each."""
    lanes, across = [], 0.0
    for directions in fields or [(), ()]:
        for k, pen in enumerate([direction_pen(number) for number in directions] or ["line"]):
            across += (
                0.55 * style.spacing if k else style.spacing * (1.2 if any(f[1:] for f in fields) else 1)
            )
            lanes.append((across, pen))
    middle = (lanes[0][0] + lanes[-1][0]) / 2
    return [(across - middle, pen) for across, pen in lanes]


def _draw_fields(sketch: Sketch, route: Route, fields: Fields, start: str, end: str) -> None:
    """The first field is uppermost."""
    side = -1 if route[-1].end.real > route[0].start.real else 1
    for across, pen in _lanes(fields, sketch.style):
        sketch.wire(offset(route, side * across), pen, start, end)
