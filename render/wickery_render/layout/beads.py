"""Three or more legs, as drawn by hand: a skeleton of straight strings, with loops threaded on them like beads.

A string is a run of blocks from one branching or leg to the next. Each is laid out level, as a diagram with
two legs would be, and is then stretched and turned into its place.
"""

from __future__ import annotations

from cmath import phase
from collections.abc import Sequence
from math import pi
from typing import NamedTuple

from wickery_render.layout.arcs import unit
from wickery_render.layout.assemble import GROWTH, assemble
from wickery_render.layout.blocktree import Block, incidence, rooted, spanning, split
from wickery_render.layout.drawing import Drawing, collisions, merged, mirrored, moved
from wickery_render.layout.graph import Edge, Form, Graph
from wickery_render.layout.inside import at_least, fill
from wickery_render.layout.planar import neighbours, reach
from wickery_render.layout.rim import assembled, core_edges, embedded, place

ROUNDS = 4


class String(NamedTuple):
    start: int
    end: int
    edges: list[int]  # with all that hangs from it
    length: float  # the least that it needs


def threaded(graph: Graph, legs: Sequence[int]) -> Drawing | None:
    """None unless each leg has one line that leads to another leg, no lines cross, and the beads find room."""
    near = neighbours(edge[:2] for edge in graph.edges)
    if any(len(near.get(leg, ())) != 1 for leg in legs):
        return None
    strings = _strings(graph, legs)
    if not set(legs) <= {end for string in strings for end in string[:2]}:
        return None
    strung = {edge for string in strings for edge in string.edges}
    kept = [number for number in range(len(graph.edges)) if number not in strung]
    edges = [graph.edges[number] for number in kept] + [Edge(s.start, s.end, s.length) for s in strings]
    skeleton = graph._replace(edges=tuple(edges))
    core = core_edges(skeleton, legs)
    form = _form(skeleton, core, legs, strings)
    for _ in range(ROUNDS if form else 0):
        assert form
        bones = assembled(skeleton, core, form)
        routes = {kept[k]: route for k, route in bones.routes.items() if k < len(kept)}
        ties = {frozenset(string[:2]) for string in strings}
        drawing: Drawing | None = Drawing(
            bones.points, routes, [c for c in bones.capsules if c.vertices not in ties]
        )
        for string in sorted(strings, key=lambda string: len(string.edges)):
            drawing = drawing and _with_string(graph, drawing, string)
        if drawing:
            return drawing if _parted(graph, drawing, strings) else None
        form = at_least(form, GROWTH * form.radius)
    return None


def _strings(graph: Graph, legs: Sequence[int]) -> list[String]:
    parts = split(graph, range(len(graph.edges)))
    tree = incidence(parts)
    trunk = spanning(tree, legs)
    joints = {node for node, others in trunk.items() if len(others) != 2}
    joints |= {v for node in joints if node < 0 for v in trunk[node]}
    between = {node: [other for other in others if node not in joints] for node, others in tree.items()}
    strings, seen = [], set(joints)
    for node in sorted(trunk):
        if node not in seen:
            run = reach(between, node)
            seen.update(run)
            edges = sorted(edge for block in run if block < 0 for edge in parts[~block].edges)
            start, end = sorted(joints.intersection(run))
            points = assemble(graph, rooted(graph, edges, [start, end])).points
            strings.append(String(start, end, edges, abs(points[end] - points[start])))
    return strings


def _form(
    skeleton: Graph, core: Sequence[int], legs: Sequence[int], strings: Sequence[String]
) -> Form | None:
    """Vertices that carry legs lie on a circle, and the legs run out from them to an upright ellipse."""
    inner, embedding = embedded(skeleton, core, legs)
    places = {leg: place(k, len(legs)) for k, leg in enumerate(legs)}
    hosts = {
        leg: string.start + string.end - leg for string in strings for leg in string[:2] if leg in places
    }
    pulls: dict[int, complex] = {}
    for leg, host in hosts.items():
        if host not in places:
            pulls[host] = pulls.get(host, 0) + places[leg]
    pins = {host: unit(pull) if len(pulls) > 1 else 0 for host, pull in pulls.items()}
    tips = {leg: pins.get(hosts[leg], 0) + 2 * places[leg] for leg in legs}
    form = None if embedding.crossings else fill(inner, embedding, pins | tips, {})
    if form is None:
        return None
    for start, end, _, length in strings:
        if start not in places and end not in places:
            form = at_least(form, form.radius * length / abs(form.points[end] - form.points[start]))

    # The half axes: at least a plain diagram's, and as much more as some string needs.
    width = height = 1.3 * skeleton.room.step
    for start, end, _, length in strings:
        for leg, other in ((start, end), (end, start)):
            if leg in places:
                heading = places[leg] - places.get(other, 0)
                tip = length * unit(heading) + (0 if other in places else form.points[other])
                width = max(width, tip.real / heading.real if abs(heading.real) > 0.3 else 0)
                height = max(height, tip.imag / heading.imag if abs(heading.imag) > 0.3 else 0)
    if len(legs) != 4:
        width = height = max(width, height)
    tips = {leg: complex(width * at.real, height * at.imag) for leg, at in places.items()}
    return form._replace(points={**form.points, **tips})


def _with_string(graph: Graph, drawing: Drawing, string: String) -> Drawing | None:
    """With its beads on the outer side, or else the inner. None if neither has room."""
    start, end = drawing.points[string.start], drawing.points[string.end]
    root = rooted(graph, string.edges, string[:2])
    level = assemble(graph, root)
    if (lack := abs(end - start) - string.length) > 1e-6:
        _lengthen(root, level, lack)
        level = assemble(graph, root)
    turn = (end - start) / (level.points[string.end] - level.points[string.start])
    sides = [level, mirrored(level)]
    up = 1j * unit(turn)
    outwards = round((up.conjugate() * (start + end)).real / 20) or round(up.imag, 3) or up.real
    for side in sides if outwards > 0 else sides[::-1]:
        placed = moved(side, turn, start - turn * side.points[string.start])
        own = [
            capsule
            for capsule in placed.capsules
            if not capsule.vertices < {*string[:2]} or capsule.start != placed.points[min(capsule.vertices)]
        ]
        if not any((a in own) != (b in own) for a, b in collisions([*drawing.capsules, *own])):
            return merged([drawing, placed._replace(capsules=own)])
    return None


def _lengthen(root: Block, level: Drawing, lack: float) -> None:
    """Its lines take up the slack, and its loops only if it has no line."""
    path = [block for block in root.walk() if block.exit is not None]
    growing = [block for block in path if not block.round] or path
    growing = [block for block in growing if block in (path[0], path[-1])] or growing
    for block in growing:
        assert block.entry is not None and block.exit is not None
        block.growth *= 1 + lack / len(growing) / abs(level.points[block.exit] - level.points[block.entry])


def _parted(graph: Graph, drawing: Drawing, strings: Sequence[String]) -> bool:
    """Whether, at each end of a string, the other lines leave clear of the bead that it may start with."""
    for string in strings:
        for joint, far in (string[:2], string[1::-1]):
            along = drawing.points[far] - drawing.points[joint]
            angles: dict[bool, list[float]] = {True: [], False: []}
            for number, route in drawing.routes.items():
                u, v = graph.edges[number][:2]
                headings = [route[0].heading(0)] * (u == joint) + [-route[-1].heading(1)] * (v == joint)
                angles[number in string.edges] += [abs(phase(heading / along)) for heading in headings]
            if min(angles[False], default=pi) < max(angles[True]) + 0.2:
                return False
    return True
