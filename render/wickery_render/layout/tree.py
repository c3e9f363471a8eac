"""An update tree: the outputs stand in a row, and what a gradient step attaches grows upwards from them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import chain
from math import atan

from wickery.diagram import Shape
from wickery_render.layout.arcs import Arc, petal, unit
from wickery_render.layout.indices import indices_latex, slots_of
from wickery_render.layout.labels import Perch, round_node
from wickery_render.layout.placed import numbered
from wickery_render.layout.planar import components, neighbours, pair, reach, symmetric_order
from wickery_render.layout.sketch import Sketch
from wickery_render.typeset import measure

Near = dict[int, list[int]]


def draw_tree(sketch: Sketch, shape: Shape) -> None:
    style, nodes = sketch.style, shape.nodes
    names = numbered(["v" if node.kind == "output" else "e" for node in nodes])
    texts = [
        ";".join(indices_latex([index], style) for index in slots_of(node._replace(factors=node.factors[:1])))
        for node in nodes
    ]
    near = neighbours(line.ends for line in shape.lines)
    pitch = max(0.55 * style.unit, *(measure(text, style.label_size).width + 5 for text in texts))
    rise = 0.62 * style.unit

    places: dict[int, complex] = {}
    left = 0.0
    for members in components(range(len(nodes)), (line.ends for line in shape.lines)):
        row = _row(shape, members, near)
        grown = [_branches(root, near, set(row), pitch, rise) for root in row]
        sides = [(min(z.real for z in tree.values()), max(z.real for z in tree.values())) for tree in grown]
        step = max([0.8 * style.unit, *(a[1] - b[0] + pitch for a, b in zip(sides, sides[1:]))])
        for k, tree in enumerate(grown):
            places |= {v: z + left - sides[0][0] + k * step for v, z in tree.items()}
        left = max(z.real for z in places.values()) + pitch
    middle = max(z.imag for z in places.values()) / 2
    points = [sketch.pin(name, places[v] - 1j * middle) for v, name in enumerate(names)]

    taken: list[list[complex]] = [[] for _ in nodes]
    drawn: dict[tuple[int, int], int] = {}
    for line in shape.lines:
        u, v = sorted(line.ends, key=lambda v: places[v].real)
        earlier = drawn[pair(u, v)] = drawn.get(pair(u, v), -1) + 1
        skipped = sum(not z.imag and places[u].real < z.real < places[v].real for z in places.values())
        level = earlier + (skipped if not places[u].imag and not places[v].imag else 0)
        if u == v:
            route = petal(points[u], -1j, 0.2 * style.unit * (1 + earlier / 2), 1)
        else:  # a cycle closes below the row
            route = (Arc(points[u], points[v], -atan(level * 1.2)),)
        sketch.wire(route, "line", names[u], names[v])
        taken[u].append(route[0].heading(0))
        taken[v].append(-route[-1].heading(1))
    for v, (node, name) in enumerate(zip(nodes, names)):
        radius = style.dot_radius * (1.3 if node.kind == "output" else 1.55)
        sketch.disc(name, radius, "dot" if node.kind == "output" else "leaf")
        side = unit(-sum(taken[v]).real) if abs(sum(taken[v][:1]).real) < 1e-6 else unit(-taken[v][0].real)
        liked = -1j if not places[v].imag else 1j if len(near[v]) == 1 else side
        perches = chain([Perch(points[v], liked, radius)], round_node(points[v], radius, taken[v], liked))
        sketch.note(texts[v], perches, name)


def _row(shape: Shape, members: Sequence[int], near: Near) -> list[int]:
    """The longest path between outputs, with any cycles. A tree of errors alone stands on its first."""
    outputs = [v for v in members if shape.nodes[v].kind == "output"] or [members[0]]
    searches = {v: reach(near, v) for v in outputs}

    def distance(start: int, end: int) -> int:
        return 0 if start == end else 1 + distance(start, searches[start][end])

    ends = max(((u, v) for u in outputs for v in outputs), key=lambda ends: distance(*ends))
    kept = set(members)
    while bare := [v for v in kept - set(ends) if sum(w in kept for w in near[v]) == 1]:
        kept -= set(bare)

    def walk(v: int) -> Iterator[int]:
        kept.remove(v)
        yield v
        for w in sorted(near.get(v, ())):
            if w in kept:
                yield from walk(w)

    return list(walk(ends[0]))


def _branches(root: int, near: Near, below: set[int], pitch: float, rise: float) -> dict[int, complex]:
    """A tidy tree with its root at 0: branches evenly spaced and as close as their outlines allow."""
    trees = [_branches(v, near, below | {root}, pitch, rise) for v in near.get(root, ()) if v not in below]
    sizes = [len(tree) for tree in trees]
    trees = [trees[k] for k in symmetric_order(sizes)]
    step = max(
        (
            (a.real - b.real + pitch) / (k - j)
            for k, right in enumerate(trees)
            for j, left in enumerate(trees[:k])
            for a in left.values()
            for b in right.values()
            if a.imag == b.imag
        ),
        default=0,
    )
    places = {root: 0j}
    for k, tree in enumerate(trees):
        places |= {v: z + complex((k - (len(trees) - 1) / 2) * step, rise) for v, z in tree.items()}
    return places
