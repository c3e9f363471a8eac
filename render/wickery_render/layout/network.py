"""A network diagram: legs that join a wavy line, grey blobs, and vertices named for their tensors."""

from __future__ import annotations

from cmath import rect
from collections.abc import Sequence
from math import radians, tan

from wickery.algebra.layers import above
from wickery.algebra.term import DIRECTION, Index, Tensor
from wickery.diagram import Node, Shape
from wickery.notation.symbols import index_latex, layer_latex, symbol_latex
from wickery_render.layout.arcs import Arc, length, offset, part, unit
from wickery_render.layout.arrange import branch_out
from wickery_render.layout.graph import Edge, Graph, Room
from wickery_render.layout.indices import factors_latex, names_of, tensor_of
from wickery_render.layout.labels import round_node
from wickery_render.layout.placed import numbered, pinned
from wickery_render.layout.sketch import Sketch, disc_radius
from wickery_render.style import Style, direction_pen
from wickery_render.typeset import measure

Fields = Sequence[tuple[int, ...]]  # for each, the numbers of its directions
PREFIXES = {"leg": "leg", "blob": "b", "vertex": "v"}
FORK = radians(45)  # between a leg and the wavy line's continuation


def draw_network(sketch: Sketch, shape: Shape) -> None:
    style, nodes, index_names = sketch.style, shape.nodes, names_of(shape)
    names = numbered([PREFIXES[node.kind] for node in nodes])
    legs = sorted((k for k, node in enumerate(nodes) if node.kind == "leg"), key=lambda k: -nodes[k].layer)
    top = _top_layer(shape) if any(node.layer for node in nodes if node.kind == "blob") else None
    inside = [_inscription(node, top, style) for node in nodes]
    least = {"leg": 0, "blob": style.blob_radius, "vertex": style.vertex_radius}
    radii = tuple(disc_radius(rows, least[node.kind], style) for node, rows in zip(nodes, inside))
    words = {k: factors_latex(nodes[k].factors, index_names, style) for k in legs if not _samples(nodes[k])}

    # A dotted line must be longer than a solid one, for its pattern to show.
    roomy = 1.35 if any(field for line in shape.lines for field in line.strands) else 1
    prong = 0.3 * style.unit * roomy
    flags = {
        k: measure(words[k], style.label_size).width / 2 + 1 if k in words else 0.7 * prong + 6 for k in legs
    }
    edges = tuple(
        Edge(*line.ends, 0.38 * style.unit * (1 if _samples(nodes[line.ends[0]]) else roomy))
        for line in shape.lines
    )
    # The label of a leg tells its factors, so several need only one line.
    lanes = [
        _lanes(line.strands if line.kind == "line" or len(line.strands) == 1 else [()], style)
        for line in shape.lines
    ]
    width = max([style.spacing, *(2 * each[-1][0] for each in lanes)])
    graph = Graph(
        radii, edges, Room(0.34 * style.unit * roomy, 2 * width + 2, 0.3 * style.unit, width), flags
    )
    placed = pinned(sketch, graph, branch_out(graph, legs), names)

    for line, route, side_by_side in zip(shape.lines, placed.routes, lanes):
        u, v = line.ends
        if samples := _samples(nodes[u]):
            sketch.wire(part(route, 0, length(route) - radii[v]), "wave", names[u], names[v])
            texts = [index_latex(index_names[sample], style.symbols) for sample in samples]
            _draw_fork(sketch, names[u], -prong * route[0].heading(0), texts, line.strands)
        else:
            side = -1 if route[-1].end.real > route[0].start.real else 1  # the first field is uppermost
            for across, pen in side_by_side:
                sketch.wire(offset(route, side * across), pen, names[u], names[v])
    for number, (node, name) in enumerate(zip(nodes, names)):
        if node.kind != "leg":
            sketch.disc(name, radii[number], node.kind, inside[number])
        elif number in words:
            sketch.note(words[number], placed.perches(number, 0), name)


def _draw_fork(sketch: Sketch, name: str, outward: complex, texts: Sequence[str], fields: Fields) -> None:
    """The pair of legs at the end of a wavy line. The first is the upper, or else the left."""
    at, heading = sketch.points[name], unit(outward)
    first = 1 if heading.real > 0.01 or heading.imag > 0.99 else -1
    for side, text, directions in zip((first, -first), texts, fields):
        prong = outward * rect(1, side * FORK)
        for across, pen in _lanes([directions], sketch.style):
            # Lines side by side end where they would cross the middle of the fork.
            (arc,) = offset((Arc(at + prong, at),), side * across)
            sketch.wire(
                (arc._replace(end=arc.end + unit(prong) * max(0, across) / tan(FORK)),), pen, name, name
            )
        sketch.note(text, round_node(at + prong, 0, [], unit(prong)), name)
    sketch.disc(name, 0.7 * sketch.style.dot_radius, "dot")


def _samples(node: Node) -> list[Index]:
    """The two samples of a leg that is an entry of the metric, and none for any other node."""
    match node:
        case Node("leg", ((Tensor("Ghat", indices), 1),)):
            return [index for index in indices if index.kind != DIRECTION]
    return []


def _top_layer(shape: Shape) -> str:
    """Of the highest blobs. Those of an entry of the metric lie one layer below it."""
    leg = next(node for node in shape.nodes if node.kind == "leg")
    return above(tensor_of(leg).layer, leg.layer - bool(_samples(leg)))


def _inscription(node: Node, top: str | None, style: Style) -> list[str]:
    """A vertex holds its tensors' names, in rows, and a blob its layer unless `top` is None."""
    if node.kind == "vertex":
        listed = [symbol_latex(factor.name, symbols=style.symbols) for factor, _ in sorted(node.factors)]
        size = (len(listed) + 1) // 2 if len(listed) < 7 else 3
        return ["{,}".join(listed[k : k + size]) for k in range(0, len(listed), size or 1)]
    return [layer_latex(above(top, -node.layer) or "l")] if node.kind == "blob" and top is not None else []


def _lanes(fields: Fields, style: Style) -> list[tuple[float, str]]:
    """The offset and the pen of each line. A field with several directions has one line for each."""
    lanes, across = [], 0.0
    for directions in fields:
        for k, pen in enumerate([direction_pen(number) for number in directions] or ["line"]):
            across += (
                0.55 * style.spacing if k else style.spacing * (1.2 if any(f[1:] for f in fields) else 1)
            )
            lanes.append((across, pen))
    middle = (lanes[0][0] + lanes[-1][0]) / 2
    return [(across - middle, pen) for across, pen in lanes]
