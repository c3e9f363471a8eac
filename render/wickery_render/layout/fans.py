"""Share the angle at a vertex among the branches that leave it."""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import pi, radians

from wickery_render.layout.blocktree import Block
from wickery_render.layout.drawing import Drawing
from wickery_render.layout.graph import Graph
from wickery_render.layout.planar import symmetric_order

PARTING = radians(28), radians(38)  # between two branches at a vertex, of single lines and of double ones
LARGEST_TANGENT = 13.5  # in radii of the node: a larger circle would run along a line that it touches there


def _opening(span: float, row: Sequence[bool], width: float, may_touch: bool = True) -> float:
    """The share of a half turn that round things may take. The first and last of the row are half in it."""
    wanted = pi * (sum(row) - (row[0] + row[-1]) / 2)
    if may_touch and not width and abs(wanted - span) < 1e-6 and all(row[1:-1]) and any(row):
        return 1  # circles that touch each other or a line
    return min(1, (span - min(span / 2, PARTING[bool(width)] * (len(row) - 1))) / wanted) if wanted else 1


def _fan(span: float, row: Sequence[bool], opening: float) -> list[float]:
    """The angles of all but the first and last of the row, with even gaps between them."""
    steps = [(a + b) * opening * pi / 2 for a, b in pairwise(row)]
    gap = (span - sum(steps)) / len(steps)
    return [sum(steps[:k]) + k * gap for k in range(1, len(steps))]


def _heaviest_inside(children: Sequence[Block]) -> list[Block]:
    return [children[k] for k in symmetric_order([child.weight for child in children])]


def around(
    graph: Graph, block: Block, vertex: int, outward: complex
) -> tuple[float, list[tuple[Block, complex]]]:
    """Headings for the branches at a vertex of a block's rim. The line from leg to leg goes straight on."""
    children, width = block.children[vertex], graph.room.width
    if len(children) == 1 and not (block.round and children[0].round and width):
        return 1, [(children[0], outward)]
    onward = [child for child in children if child.exit is not None]
    bridges = [child for child in children if not child.round]
    if not onward and not block.round and len(bridges) == 1:
        onward = bridges  # so does any line, past the loops that hang from it
    if onward:
        rest = sorted((child for child in children if child not in onward), key=lambda child: -child.weight)
        fans = [(pi, -1, _heaviest_inside(rest[::2])), (pi, 1, _heaviest_inside(rest[1::2]))]
    else:
        fans = [(2 * pi, -1, _heaviest_inside(children))]
    last = (onward or [block])[0]
    rows = [[block.round, *(child.round for child in fan), last.round] for _, _, fan in fans]
    largest = max(each.form.radius * each.growth for each in (block, *children))
    small = largest < LARGEST_TANGENT * graph.radii[vertex]
    opening = min(_opening(span, row, width, small) for (span, _, _), row in zip(fans, rows))
    headings = [(child, outward) for child in onward]
    for (span, way, fan), row in zip(fans, rows):
        headings += [
            (child, -outward * rect(1, way * angle)) for child, angle in zip(fan, _fan(span, row, opening))
        ]
    return opening, headings


def among(
    graph: Graph, drawing: Drawing, block: Block, vertex: int, centre: complex
) -> Iterator[tuple[Block, complex, float]]:
    """Headings and openings for branches at an inner vertex, in the widest angles between its lines."""
    outward = drawing.points[vertex] - centre
    walls = [phase(outward)] * (vertex in graph.flags)  # the way to its label
    for number in block.edges:
        route = drawing.routes[number]
        walls += [phase(route[0].heading(0))] * (graph.edges[number].u == vertex)
        walls += [phase(-route[-1].heading(1))] * (graph.edges[number].v == vertex)
    walls = sorted(walls) or [phase(outward)]
    gaps: list[tuple[float, float, list[Block]]]
    gaps = [(start, end - start, []) for start, end in pairwise([*walls, walls[0] + 2 * pi])]

    def appeal(gap: tuple[float, float, list[Block]]) -> tuple[float, ...]:
        middle = rect(1, gap[0] + gap[1] / 2)
        away = (middle.conjugate() * outward).real * (-1 if block.form.outward else 1)
        return round(gap[1] / (len(gap[2]) + 1), 3), round(away, 3), round(middle.imag, 3)

    for child in sorted(block.children[vertex], key=lambda child: -child.weight):
        max(gaps, key=appeal)[2].append(child)
    for start, span, children in gaps:
        fan = _heaviest_inside(children)
        row = [False, *(child.round for child in fan), False]
        opening = _opening(span, row, graph.room.width)
        for child, angle in zip(fan, _fan(span, row, opening)):
            yield child, rect(1, start + angle), opening
