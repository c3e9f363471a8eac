"""Put a tree of blocks together: draw each from where it hangs, and grow what is cramped."""

from __future__ import annotations

from cmath import phase
from collections.abc import Mapping
from itertools import pairwise
from math import pi, sin, tan
from typing import NamedTuple

from wickery_render.layout.arcs import Route, biarc, chords, petal, rounded, unit
from wickery_render.layout.blocktree import Block
from wickery_render.layout.drawing import Capsule, Drawing, collisions
from wickery_render.layout.fans import among, around
from wickery_render.layout.graph import Form, Graph

GROWTH = 1.13
BOLD_ROUNDS, CAUTIOUS_ROUNDS = 10, 30


class Pose(NamedTuple):
    """How a block's form lies in the drawing: with `origin` at `at`, and its x axis along `heading`."""

    at: complex
    heading: complex
    origin: complex
    scale: float
    flipped: bool

    def turned(self, vector: complex) -> complex:
        return self.heading * (vector.conjugate() if self.flipped else vector)

    def moved(self, point: complex) -> complex:
        return self.at + self.turned((point - self.origin) * self.scale)


def assemble(graph: Graph, root: Block) -> Drawing:
    """First grow whatever helps. If a branch curls back and that never ends, start again, and grow only at forks."""
    at_first = [(block, block.growth) for block in root.walk()]
    for done in range(BOLD_ROUNDS + CAUTIOUS_ROUNDS):
        for block, growth in at_first if done == BOLD_ROUNDS else ():
            block.growth = growth
        drawing = Drawing({}, {}, [])
        _place(graph, drawing, root, 0, 1, 1)
        pairs = collisions(drawing.capsules)
        cramped = {
            block for pair in pairs for block in _between(drawing.points, *pair, bold=done < BOLD_ROUNDS)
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
    origin = 0 if block.entry is None else form.points[block.entry]
    pose = Pose(
        at, heading, origin, block.growth, len(block.edges) > 1 and _upside_down(graph, block, at, heading)
    )
    points = {v: pose.moved(point) for v, point in form.points.items()}
    drawing.points.update(points)

    openings = dict.fromkeys(points, 1.0)
    branches, inner = [], []
    for vertex in block.children:
        if vertex in form.outward:
            openings[vertex], headings = around(graph, block, vertex, pose.turned(form.outward[vertex]))
            branches += [(child, vertex, towards, openings[vertex]) for child, towards in headings]
        else:
            inner.append(vertex)
    if block.entry is not None:
        openings[block.entry] = min(openings[block.entry], opening)
    if len(points) == 2:
        openings = dict.fromkeys(points, min(openings.values()) if block.round else 1)

    for number in block.edges:
        u, v = graph.edges[number][:2]
        if u == v:
            angle = openings[u] * pi / 2
            radius = (room.loop + 0.45 * graph.radii[u]) * (0.35 + 0.65 * sin(angle)) * block.growth
            radius = max(radius, room.lens / 2 + 0.5)
            drawing.routes[number] = petal(at, heading, radius, angle)
            centre = at + heading * radius / sin(angle)
            drawing.capsules.append(Capsule(centre, centre, radius + room.width / 2, frozenset([u]), block))
            continue
        drawing.routes[number] = route = _route(graph, form, number, pose, points, openings)
        for arc in chords(route, pi / 4) if inner or not form.radius else ():
            size = arc.sagitta + room.width / 2
            drawing.capsules.append(Capsule(arc.start, arc.end, size, frozenset((u, v)), block))
    centre = pose.moved(0)
    if form.radius and not inner:
        size = form.radius * block.growth + room.width / 2
        drawing.capsules.append(Capsule(centre, centre, size, frozenset(points), block))

    for vertex in inner:
        branches += [
            (child, vertex, way, share) for child, way, share in among(graph, drawing, block, vertex, centre)
        ]
    for child, vertex, towards, share in branches:
        _place(graph, drawing, child, points[vertex], towards, share)
    for vertex, point in points.items():
        if vertex != block.entry or block.parent is None:
            drawing.capsules.append(Capsule(point, point, graph.radii[vertex], frozenset([vertex]), block))
            if flag := graph.flags.get(vertex):
                outward = (
                    pose.turned(form.outward[vertex]) if vertex in form.outward else unit(point - centre)
                )
                point += outward * (graph.radii[vertex] + flag)
                drawing.capsules.append(Capsule(point, point, flag, frozenset([vertex]), block, True))


def _upside_down(graph: Graph, block: Block, at: complex, heading: complex) -> bool:
    """The heavier side goes up, or else outwards, so that mirror images come out as mirror images."""
    points = block.form.points
    lean = sum((block.load(v) + 60) * point.imag for v, point in points.items())
    for number, bend in block.form.bends.items():
        lean += bend * (points[graph.edges[number].v] - points[graph.edges[number].u]).real
    upwards = heading.real if abs(heading.real) > 0.01 else -heading.imag * at.real
    return block.entry is not None and lean * upwards < -1e-3


def _route(
    graph: Graph,
    form: Form,
    number: int,
    pose: Pose,
    points: Mapping[int, complex],
    openings: Mapping[int, float],
) -> Route:
    """At a vertex where the block may not open fully, its lines turn inwards."""
    u, v = graph.edges[number][:2]
    if number in form.corners:
        return rounded([points[u], *map(pose.moved, form.corners[number]), points[v]], graph.room.step)
    bend = -form.bends[number] if pose.flipped else form.bends[number]
    angles = [bend, bend]
    for k, (here, there) in enumerate(((u, v), (v, u))):
        if openings[here] < 1:
            chord = (-1) ** k * phase((points[there] - points[here]) / -pose.turned(form.outward[here]))
            widest = max(map(abs, form.bends.values())) if len(points) == 2 else pi / 2
            angles[k] = (chord + bend) * min(1, openings[here] * pi / 2 / widest) - chord
    return biarc(points[u], points[v], *angles)


def _between(points: Mapping[int, complex], first: Capsule, second: Capsule, bold: bool) -> list[Block]:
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
    at_fork = [line[-1] for line in lines if line and line[-1] in gains] if forked else [top]
    # Lines grow before loops do, so that loops keep one size.
    bridges = [block for block, gain in gains.items() if gain > 0.6 and not block.round]
    helping = bridges or [block for block, gain in gains.items() if gain > 0.2]
    return helping if bold and helping else at_fork
