"""Put a tree of blocks together: share the angle at each vertex, and grow what is cramped."""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from math import pi, radians, sin, tan

from wickery_render.layout.arcs import biarc, chords, petal, rounded, unit
from wickery_render.layout.blocktree import Block
from wickery_render.layout.drawing import Capsule, Drawing, collisions
from wickery_render.layout.graph import Graph
from wickery_render.layout.planar import symmetric_order

PARTING = radians(28), radians(38)  # between two branches at a vertex, of single lines and of double ones
GROWTH, ROUNDS = 1.13, 30


def assemble(graph: Graph, root: Block) -> Drawing:
    for _ in range(ROUNDS):
        drawing = Drawing({}, {}, [])
        _place(graph, drawing, root, 0, 1, 1)
        cramped = {
            block for pair in collisions(drawing.capsules) for block in _between(drawing.points, *pair)
        }
        if not cramped:
            break
        for block in cramped:
            block.growth *= GROWTH
    return drawing


def _place(
    graph: Graph, drawing: Drawing, block: Block, at: complex, heading: complex, opening: float
) -> None:
    """Draw a branch. `opening` is the share of its full width that it may take at its entry."""
    form, room = block.form, graph.room
    if len(block.vertices) == 2 and block.round and opening < 1:  # a narrow lens must be a long one
        wanted = 0.75 * room.lens * (len(block.edges) - 1)
        block.growth = max(block.growth, wanted / (2 * form.radius * tan(opening * pi / 4)))
    # The heavier side goes up, or else outwards, so that mirror images come out as mirror images.
    lean = sum((block.load(v) + 60) * point.imag for v, point in form.points.items())
    lean += sum(
        bend * (form.points[graph.edges[e].v] - form.points[graph.edges[e].u]).real
        for e, bend in form.bends.items()
    )
    upwards = heading.real if abs(heading.real) > 0.01 else -heading.imag * at.real
    flip = bool(form.outward) and block.entry is not None and lean * upwards < -1e-3
    origin = 0 if block.entry is None else form.points[block.entry]

    def turned(vector: complex) -> complex:
        return heading * (vector.conjugate() if flip else vector)

    def moved(point: complex) -> complex:
        return at + turned((point - origin) * block.growth)

    points = {v: moved(point) for v, point in form.points.items()}
    drawing.points.update(points)
    openings = dict.fromkeys(points, 1.0)
    branches = []
    for vertex, outward in form.outward.items():
        if children := block.children.get(vertex):
            openings[vertex], headings = _around(block, children, turned(outward), room.width)
            branches += [(child, vertex, towards, openings[vertex]) for child, towards in headings]
    if block.entry is not None:
        openings[block.entry] = min(openings[block.entry], opening)
    if len(points) == 2:
        openings = dict.fromkeys(points, min(openings.values()))

    for number in block.edges:
        u, v = graph.edges[number][:2]
        if u == v:
            angle = openings[u] * pi / 2
            radius = (room.loop + 0.45 * graph.radii[u]) * (0.35 + 0.65 * sin(angle)) * block.growth
            radius = max(radius, room.lens / 2 + 0.5)
            drawing.routes[number] = petal(at, heading, radius, angle)
            centre = at + heading * radius / sin(angle)
            drawing.capsules.append(Capsule(centre, centre, radius + room.width / 2, frozenset([u]), block))
        elif number in form.corners:
            drawing.routes[number] = rounded(
                [points[u], *map(moved, form.corners[number]), points[v]], room.step
            )
        else:
            bend = -form.bends[number] if flip else form.bends[number]
            angles = []
            for here, there, side in ((u, v, 1), (v, u, -1)):
                angle = bend
                if openings[here] < 1:
                    chord = side * phase((points[there] - points[here]) / -turned(form.outward[here]))
                    widest = max(map(abs, form.bends.values())) if len(points) == 2 else pi / 2
                    angle = (chord + bend) * min(1, openings[here] * pi / 2 / (widest or 1)) - chord
                angles.append(angle)
            drawing.routes[number] = biarc(points[u], points[v], *angles)

    inner = [vertex for vertex in block.children if vertex not in form.outward]
    for vertex in inner:
        for child, towards, share in _among(graph, drawing, block, vertex, moved(0)):
            branches.append((child, vertex, towards, share))
    if form.radius and not inner:
        size = form.radius * block.growth + room.width / 2
        drawing.capsules.append(Capsule(moved(0), moved(0), size, frozenset(points), block))
    elif len(points) > 1:
        for number in block.edges:
            ends = frozenset(graph.edges[number][:2])
            for arc in chords(drawing.routes[number], pi / 4):
                drawing.capsules.append(
                    Capsule(arc.start, arc.end, arc.sagitta + room.width / 2, ends, block)
                )
    for child, vertex, towards, share in branches:
        _place(graph, drawing, child, points[vertex], towards, share)
    for vertex, point in points.items():
        if vertex != block.entry or block.parent is None:
            drawing.capsules.append(Capsule(point, point, graph.radii[vertex], frozenset([vertex]), block))
            if flag := graph.flags.get(vertex):
                outward = turned(form.outward[vertex]) if vertex in form.outward else unit(point - moved(0))
                point += outward * (graph.radii[vertex] + flag)
                drawing.capsules.append(Capsule(point, point, flag, frozenset([vertex]), block, True))


def _opening(span: float, row: Sequence[bool], width: float) -> float:
    """The share of a half turn that round things may take. The first and last of the row are half in it."""
    wanted = pi * (sum(row) - (row[0] + row[-1]) / 2)
    if not width and abs(wanted - span) < 1e-6 and all(row[1:-1]) and any(row):
        return 1  # circles that touch each other or a line
    return min(1, (span - min(span / 2, PARTING[bool(width)] * (len(row) - 1))) / wanted) if wanted else 1


def _fan(span: float, row: Sequence[bool], opening: float) -> list[float]:
    """The angles of all but the first and last of the row, with even gaps between them."""
    steps = [(a + b) * opening * pi / 2 for a, b in pairwise(row)]
    gap = (span - sum(steps)) / len(steps)
    return [sum(steps[:k]) + k * gap for k in range(1, len(steps))]


def _heaviest_inside(children: Sequence[Block]) -> list[Block]:
    return [children[k] for k in symmetric_order([child.weight for child in children])]


def _around(
    block: Block, children: Sequence[Block], outward: complex, width: float
) -> tuple[float, list[tuple[Block, complex]]]:
    """Headings for the branches at a vertex of a block's rim. The line from leg to leg goes straight on."""
    onward = [child for child in children if child.exit is not None]
    if onward:
        rest = sorted((child for child in children if child.exit is None), key=lambda child: -child.weight)
        fans = [(pi, -1, _heaviest_inside(rest[::2])), (pi, 1, _heaviest_inside(rest[1::2]))]
    else:
        fans = [(2 * pi, -1, _heaviest_inside(children))]
    last = (onward or [block])[0]
    rows = [[block.round, *(child.round for child in fan), last.round] for _, _, fan in fans]
    opening = min(_opening(span, row, width) for (span, _, _), row in zip(fans, rows))
    headings = [(child, outward) for child in onward]
    for (span, way, fan), row in zip(fans, rows):
        headings += [
            (child, -outward * rect(1, way * angle)) for child, angle in zip(fan, _fan(span, row, opening))
        ]
    return opening, headings


def _among(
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


def _between(points: Mapping[int, complex], first: Capsule, second: Capsule) -> list[Block]:
    """The blocks that move two things apart by growing, among those on the way from one to the other."""
    lines = []
    for capsule in (first, second):
        line = [capsule.block]
        while line[-1].parent:
            line.append(line[-1].parent)
        lines.append(line)
    while lines[0] and lines[1] and lines[0][-1] is lines[1][-1]:
        top = lines[0].pop()
        lines[1].pop()
    pushes: list[dict[Block, complex]] = []  # for each thing, which way each block on its line would take it
    starts: list[complex] = []
    for capsule, line in zip((first, second), lines):
        stops = [
            (capsule.start + capsule.end) / 2,
            *(points[block.entry] for block in line if block.entry is not None),
        ]
        pushes.append({block: unit(a - b) for block, (a, b) in zip(line, pairwise(stops))})
        starts.append(stops[-1])
    if not all(lines):
        above, stem = (second, lines[0][-1]) if lines[0] else (first, lines[1][-1])
        if stem.entry not in top.form.outward and above.vertices != {stem.entry}:
            return [top]  # one lies in a face of the other
    forked = not all(lines) or starts[0] == starts[1]
    outset = [push[line[-1]] if line else 0 for push, line in zip(pushes, lines)]
    apart = unit(outset[0] - outset[1] if forked else starts[0] - starts[1])
    middles = unit(first.start + first.end - second.start - second.end)
    ways = [apart, middles] if (middles / apart).real > 0.3 else [apart]  # unless they have passed each other
    gains = {
        block: min(side * (heading / way).real for way in ways)
        for capsule, push, side in zip((first, second), pushes, (1, -1))
        for block, heading in push.items()
        # A node moves with its own block, but a line or a loop only gets larger.
        if block is not capsule.block or len(capsule.vertices) == 1 < len(block.vertices)
    }
    gains |= {} if forked else {top: 1}
    # Lines grow before loops do, so that loops keep one size.
    bridges = [block for block, gain in gains.items() if gain > 0.6 and not block.round]
    return bridges or [block for block, gain in gains.items() if gain > 0.2] or [top]
