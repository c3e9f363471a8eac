"""An unrolled network: inputs on the left, outputs on the right, and a double line for each pair of weights."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain, combinations
from typing import NamedTuple

from wickery.algebra.term import DIRECTION, SUMMED, Index
from wickery.diagram import Node, Shape
from wickery.notation.symbols import range_latex
from wickery_render.layout.arcs import Arc, Route, backwards, rounded
from wickery_render.layout.indices import closed_loops, free_in, indices_latex, slots_of, symbol_of, tensor_of
from wickery_render.layout.labels import Perch, beside, round_node
from wickery_render.layout.sketch import Sketch
from wickery_render.layout.tracks import tracks
from wickery_render.style import direction_pen


class End(NamedTuple):
    """Where a neuron's strand meets a weight, a bias or an input."""

    at: complex
    side: int  # 1 on the right of the factor, and -1 on its left
    name: str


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


def _neurons(node: Node) -> list[tuple[int, Index]]:
    """Its neuron on the right (1), and for a weight that on the left (-1)."""
    return list(zip((1, -1) if _input(node) else (1,), slots_of(node)))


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
        return sum(abs(rows[line.ends[0]] - rows[line.ends[1]]) for line in shape.lines)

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
    heights = [0.46 * style.unit * row for row in _rows(shape)]
    layers = [_layer(node) or 0 for node in nodes]
    sides = [(k, side, index) for k, node in enumerate(nodes) for side, index in _neurons(node)]
    meetings: dict[Index, list[tuple[int, int]]] = {}
    for number, side, index in sides:
        if index.kind == SUMMED:
            meetings.setdefault(index, []).append((number, side))
    neuron_layers = {index: layers[met[0][0]] - (met[0][1] < 0) for index, met in meetings.items()}
    forks = {neuron_layers[index] for index, met in meetings.items() if len({heights[k] for k, _ in met}) > 1}

    ends: dict[tuple[int, int], End] = {}
    for count, number in enumerate((k for k, layer in enumerate(layers) if not layer), 1):
        name = f"x{count}"
        ends[number, 1] = End(sketch.pin(name, 1j * heights[number]), 1, name)
        sketch.disc(name, style.dot_radius, "dot")
        text = f"{symbol_of(nodes[number], style)}_{{{indices_latex(free_in(nodes[number]), style)}}}"
        sketch.note(text, round_node(sketch.points[name], style.dot_radius, [], -1), name)
    lefts, rights, x = {}, {0: 0.0}, 0.0
    rims: dict[Index, list[Route]] = {}
    for layer in range(1, max(layers) + 2):
        lefts[layer] = x + style.unit * (0.65 if layer - 1 in forks else 0.25)
        lines = [number for number, line in enumerate(shape.lines) if layers[line.ends[0]] == layer]
        rights[layer] = x = _draw_column(sketch, shape, lines, heights, lefts[layer], ends, rims)

    for index, met in meetings.items():
        layer = neuron_layers[index]
        _draw_neuron(sketch, [ends[end] for end in met], rights[layer], lefts[layer + 1])
    for number, side, index in sides:
        if index.kind != SUMMED and layers[number]:
            at, _, name = ends[number, side]
            tip = complex((rights if side > 0 else lefts)[layers[number]] + 2 * side, at.imag)
            sketch.wire((Arc(at, tip),), "strand", name, name)
            sketch.note(indices_latex([index], style), round_node(tip, 0, [], side), name)
    for loop in closed_loops(shape):
        points = [ends[end].at for index in loop for end in meetings[index]]
        perches = chain(_inside(points, 0.5 * style.unit), beside([r for i in loop for r in rims.get(i, ())]))
        sketch.note(range_latex(loop[0].name, style.symbols), perches, pen="loop label")


def _draw_column(
    sketch: Sketch,
    shape: Shape,
    lines: Sequence[int],
    heights: Sequence[float],
    left: float,
    ends: dict[tuple[int, int], End],
    rims: dict[Index, list[Route]],
) -> float:
    """One layer's pairings, each upright on a track. Adds to `ends` and `rims`, and gives the right edge."""
    half, corner = 0.6 * sketch.style.spacing, sketch.style.spacing
    pairs = [shape.lines[number].ends for number in lines]
    levels = tracks([(heights[u], heights[v]) for u, v in pairs])
    pitch, count = 2 * half + 3 * corner, max(levels, default=1)
    width = pitch * max(2, count) - corner / 2
    for number, (u, v), level in zip(lines, pairs, levels):
        name = f"line{number + 1}"
        middle = complex(left + width / 2 + pitch * ((count + 1) / 2 - level), (heights[u] + heights[v]) / 2)
        at = sketch.pin(name, middle)
        derived = [index.number for index in tensor_of(shape.nodes[u]).indices if index.kind == DIRECTION]
        for side, index in _neurons(shape.nodes[u]):
            corners = [at + complex(side * half, heights[k] - middle.imag) for k in (u, v)]
            ends[u, side], ends[v, side] = (End(point + side * corner, side, name) for point in corners)
            route = rounded([ends[u, side].at, *corners, ends[v, side].at], corner)
            sketch.wire(route, direction_pen(derived[0]) if derived else "strand", name, name)
            # Its inside is on its left when it runs downwards on the right of its track.
            rims.setdefault(index, []).append(
                route if side * (heights[u] - heights[v]) > 0 else backwards(route)
            )
    return left + width


def _inside(points: Sequence[complex], pitch: float) -> Iterator[Perch]:
    """For the mark of a loop through these points: just below its top row, if it runs along that."""
    top = max(point.imag for point in points)
    if len(upper := [point.real for point in points if point.imag == top]) > 1:
        below = max((point.imag for point in points if point.imag < top), default=top)
        yield Perch(complex(sum(upper) / len(upper), top - min(top - below, pitch) / 2))


def _draw_neuron(sketch: Sketch, met: Sequence[End], left: float, right: float) -> None:
    """Join the weights that feed a neuron and those that read it, between the edges of their columns."""
    corner, heights = sketch.style.spacing, [end.at.imag for end in met]
    readers = [end.at.imag for end in met if end.side < 0]
    if len(met) == 2 and (heights[0] == heights[1] or len(readers) != 1):
        first, second = met
        bend = [complex((left + right) / 2, y) for y in heights] * (heights[0] != heights[1])
        sketch.wire(rounded([first.at, *bend, second.at], corner), "strand", first.name, second.name)
        return
    y = readers[0] if len(readers) == 1 else (min(heights) + max(heights)) / 2
    hub = complex((left + right) / 2 if len(readers) > 1 else right - 2, y)
    for at, side, name in met:
        bend = [complex(left + 1 if side > 0 else right - 1, at.imag)] * (at.imag != y)
        sketch.wire(rounded([at, *bend, hub], 2 * corner), "strand", name)
    if len(met) != 2:
        sketch.junction(hub)
