"""An unrolled network: inputs on the left, outputs on the right, and a double line for each pair of weights."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import combinations

from wickery.algebra.term import DIRECTION, SUMMED, Index
from wickery.diagram import Node, Shape
from wickery.notation.symbols import range_latex
from wickery_render.layout.arcs import Arc, Route, joining, rounded
from wickery_render.layout.indices import closed_loops, free_in, indices_latex, slots_of, symbol_of, tensor_of
from wickery_render.layout.labels import Perch, beside, round_node
from wickery_render.layout.sketch import Sketch
from wickery_render.layout.tracks import tracks
from wickery_render.style import direction_pen


def _layer(node: Node) -> int | None:
    """Of a weight or a bias, and 0 for an input."""
    tensor, rank = tensor_of(node), len(slots_of(node))
    if node.kind == "tensor":
        return 0 if (tensor.name, rank) == ("x", 2) else None
    return (
        int(tensor.layer) if (tensor.name, rank) in (("W", 2), ("b", 1)) and tensor.layer.isdigit() else None
    )


def is_unrolled(shape: Shape) -> bool:
    return all(node.factors and _layer(node) is not None for node in shape.nodes) and bool(shape.lines)


def _input(node: Node) -> Index | None:
    """The neuron that a weight reads."""
    return slots_of(node)[1] if tensor_of(node).name == "W" else None


def _rows(shape: Shape) -> list[float]:
    """The height of each node. Branches that end in one neuron change places if that shortens the pairings."""
    nodes = shape.nodes
    inputs, outputs = [_input(node) for node in nodes], [slots_of(node)[0] for node in nodes]
    feeding: dict[Index | None, list[int]] = {}
    roots: list[int] = []
    for number, output in enumerate(outputs):
        (feeding.setdefault(output, []) if output.kind == SUMMED and output in inputs else roots).append(
            number
        )
    sources = [feeding.pop(index, []) for index in inputs]

    def stretch() -> float:
        rows = _stacked(roots, sources)
        return sum(abs(rows[u] - rows[v]) for _, (u, v), _, _ in shape.lines)

    least = None
    while least != (least := stretch()):
        best = least
        for branches in (roots, *sources):
            for j, k in combinations(range(len(branches)), 2):
                if outputs[branches[j]] == outputs[branches[k]]:
                    branches[j], branches[k] = branches[k], branches[j]
                    if (swapped := stretch()) < best:
                        best = swapped
                    else:
                        branches[j], branches[k] = branches[k], branches[j]
    return _stacked(roots, sources)


def _stacked(roots: Sequence[int], sources: Sequence[Sequence[int]]) -> list[float]:
    """Each leaf has a row of its own, and each weight stands level with the middle of what feeds it."""
    rows, leaves = [0.0] * len(sources), 0

    def visit(number: int) -> float:
        nonlocal leaves
        leaves += not sources[number]
        below = [visit(source) for source in sources[number]] or [leaves]
        rows[number] = (below[0] + below[-1]) / 2
        return rows[number]

    for root in roots:
        visit(root)
    return [(leaves + 1) / 2 - row for row in rows]


def draw_layers(sketch: Sketch, shape: Shape) -> None:
    style, nodes = sketch.style, shape.nodes
    half, corner = 0.6 * style.spacing, style.spacing
    heights = [0.46 * style.unit * row for row in _rows(shape)]
    layers = [_layer(node) or 0 for node in nodes]
    meetings: dict[Index, list[tuple[int, int]]] = {}  # a node, and 1 for its right side or -1 for its left
    for number, node in enumerate(nodes):
        for index, side in ((slots_of(node)[0], 1), (_input(node), -1)):
            if index and index.kind == SUMMED:
                meetings.setdefault(index, []).append((number, side))
    forks = {
        layers[k] - (side < 0)
        for met in meetings.values()
        for k, side in met
        if heights[k] != heights[met[0][0]]
    }

    # Each layer is a column, wide enough for the tracks of its pairings.
    columns, x = {0: (0.0, 0.0)}, 0.0
    ends: dict[tuple[int, int], complex] = {
        (k, 1): 1j * heights[k] for k in range(len(nodes)) if not layers[k]
    }
    names = {k: f"x{count}" for count, (k, _) in enumerate(ends, 1)}
    rims: dict[Index, list[Route]] = {}
    for layer in range(min(filter(None, layers)), max(layers) + 1):
        lines = {k: line.ends for k, line in enumerate(shape.lines) if layers[line.ends[0]] == layer}
        levels = tracks([(heights[u], heights[v]) for u, v in lines.values()])
        pitch, count = 2 * half + 2 * corner, max(levels, default=1)
        x += style.unit * (0.6 if layer - 1 in forks else 0.2)
        columns[layer] = x, (x := x + pitch * max(2, count) + corner)
        for (number, (u, v)), level in zip(lines.items(), levels):
            name = names[u] = names[v] = f"line{number + 1}"
            middle = complex(
                sum(columns[layer]) / 2 + pitch * ((count + 1) / 2 - level), (heights[u] + heights[v]) / 2
            )
            shift = sketch.pin(name, middle) - middle
            derived = [index.number for index in tensor_of(nodes[u]).indices if index.kind == DIRECTION]
            for side in (1, -1) if _input(nodes[u]) else (1,):
                track = middle.real + shift.real + side * half
                corners = [complex(track, heights[k] + shift.imag) for k in (u, v)]
                ends[u, side], ends[v, side] = (point + side * corner for point in corners)
                route = rounded([ends[u, side], *corners, ends[v, side]], corner)
                sketch.wire(route, direction_pen(derived[0]) if derived else "strand", name, name)
                rims.setdefault(slots_of(nodes[u])[side < 0], []).append(route)

    for met in meetings.values():
        layer = layers[met[0][0]] - (met[0][1] < 0)
        edges = {1: columns.get(layer, (0, 0))[1], -1: columns.get(layer + 1, (x + 0.6 * style.unit,) * 2)[0]}
        _draw_neuron(sketch, [(ends[end], end[1], names[end[0]]) for end in met], edges)
    for number, node in enumerate(nodes):
        for index, side in ((slots_of(node)[0], 1), (_input(node), -1)):
            if index and index.kind != SUMMED and layers[number]:
                tip = complex(columns[layers[number]][side > 0] + side * 2, ends[number, side].imag)
                sketch.wire((Arc(ends[number, side], tip),), "strand", names[number], names[number])
                sketch.note(indices_latex([index], style), round_node(tip, 0, [], side), names[number])
        if not layers[number]:
            at = sketch.pin(names[number], ends[number, 1])
            sketch.disc(names[number], style.dot_radius, "dot")
            text = f"{symbol_of(node, style)}_{{{indices_latex(free_in(node), style)}}}"
            sketch.note(text, round_node(at, style.dot_radius, [], -1), names[number])
    for loop in closed_loops(shape):
        points = [ends[end] for index in loop for end in meetings[index]]
        top = max(point.imag for point in points)
        upper = [point.real for point in points if point.imag == top]
        perches = (
            [Perch(sum(points) / len(points))]
            if len(points) == 4 and top - min(p.imag for p in points) < 0.5 * style.unit
            else []
        )
        perches += [Perch(complex(sum(upper) / len(upper), top), -1j)] if len(upper) > 1 else []
        perches += beside([route for index in loop for route in rims.get(index, ())])
        sketch.note(range_latex(loop[0].name, style.symbols), perches, pen="loop label")


def _draw_neuron(sketch: Sketch, met: Sequence[tuple[complex, int, str]], edges: dict[int, float]) -> None:
    """Join the weights that feed a neuron and those that read it. `edges` are those of their columns."""
    if len(met) == 2 and met[0][0].imag == met[1][0].imag:
        sketch.wire((Arc(met[0][0], met[1][0]),), "strand", met[0][2], met[1][2])
        return
    sides = {side for _, side, _ in met}
    readers = [at.imag for at, side, _ in met if side < 0]
    if len(readers) == 1:
        hub = complex(edges[-1], readers[0])
    else:
        heights = [at.imag for at, _, _ in met]
        hub = complex((edges[1] + edges[-1]) / 2, (min(heights) + max(heights)) / 2)
    for at, side, name in met:
        edge = complex(edges[side], at.imag)
        heading = side if len(sides) > 1 or at.imag == hub.imag else 1j if at.imag < hub.imag else -1j
        curve = joining(edge, side, hub, heading) if abs(hub - edge) > 1e-6 else ()
        sketch.wire((Arc(at, edge), *curve), "strand", name, "")
    if len(met) != 2:
        sketch.junction(hub)
