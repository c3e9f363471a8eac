"""Draw a block round: its best cycle on a circle and the rest inside, as loops are drawn by hand."""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise
from math import copysign, pi, radians, tan

from wickery_render.layout.graph import LIGHT, THROUGH, Edge, Form, Graph, Room, bundles
from wickery_render.layout.inside import at_least, fill, spread
from wickery_render.layout.planar import Embedding, around, cycles, embed, neighbours, pair, sides
from wickery_render.layout.rainbow import rainbow_form

SEARCH_STEPS = 1500
RIMS_TRIED = 10
FLAT = 1e-5  # a bend that only tells which side is out


@lru_cache(maxsize=4096)
def round_form(
    radii: tuple[float, ...], edges: tuple[Edge, ...], room: Room, loads: tuple[int, ...], poles: int
) -> Form:
    """Vertex 0 is on the left if there is a pole, and vertex 1 on the right if there are two.

    `loads` tells how much hangs from each vertex, which is best kept outside.
    """
    graph = Graph(radii, edges, room)
    if len(radii) == 2:
        return _bubble(graph)
    if poles == 2 and (form := rainbow_form(graph, loads)):
        return form
    rim, embedding = _best_rim(graph, loads, poles)
    cut = rim.index(1) if poles == 2 else len(rim)
    halves = [[*rim, rim[0]][: cut + 1], [*rim, rim[0]][cut:]]
    # If most vertices lie on one side, the poles sink towards the other, to share the circle more evenly.
    excess = len(halves[0]) - len(halves[1])
    lopsided = (
        poles == 2 and abs(excess) > 2 and not any(loads[:2]) and all(edge.rank != THROUGH for edge in edges)
    )
    sunk = copysign(radians(32), excess) * lopsided
    turns = (pi + 2 * sunk, pi - 2 * sunk) if poles == 2 else (2 * pi, 0)
    lines, size = bundles(edges), max(1.35 * room.loop, room.step * 0.72)
    # A stretch of the rim is twice as long if it spans two more lines, or a node.
    spanned = {edge for edge, numbers in lines.items() if len(numbers) > 2}
    spanned |= {pair(*near) for v, near in neighbours(lines).items() if len(near) == 2 and v not in rim}
    # So is one that lifts a branch off the line that the block stands on.
    spanned |= {(0, v) for v in (rim[1], rim[-1]) if poles == 1 and loads[v] and len(rim) > 3}
    pins, arcs = {}, {}
    for angle, turn, half in zip((pi + sunk, -sunk), turns, halves):
        shares = [1 + (pair(u, v) in spanned) for u, v in pairwise(half)]
        for (u, v), share in zip(pairwise(half), shares):
            step = turn * share / sum(shares)
            pins[u], arcs[pair(u, v)] = rect(1, angle), step / 2 * (1 if u < v else -1)
            angle -= step
    for start, half in zip((-1, 1), halves):
        path = list(pairwise(half))
        if poles == 2 and all(edges[lines[pair(*side)][0]].rank == THROUGH for side in path):
            level = {v: complex(start * (1 - 2 * k / len(path))) for k, v in enumerate(half)}
            flat = {pair(u, v): FLAT if u < v else -FLAT for u, v in path}
            if form := fill(graph, embedding, pins | level, arcs | flat):
                outward = {v: pins[v] for v in rim if v not in half[1:-1]}
                return at_least(form, size)._replace(radius=0, outward=outward)
    # A long arc bulges far beyond its chord, so it gets a pin of its own to draw inner vertices towards it.
    faces, extra = [list(face) for face in embedding.faces], {}
    for (u, v), bend in arcs.items():
        if abs(bend) > 1 and len(lines[u, v]) == 1:
            face = next(face for face in faces if (u, v) in sides(face))
            name = min(-1, *map(min, faces)) - 1
            face.insert(sides(face).index((u, v)) + 1, name)
            extra[name] = rect(1, phase(pins[u]) - bend)
    form = fill(graph, embedding._replace(faces=faces), pins | extra, arcs)
    assert form, "a convex rim always has a drawing"
    return at_least(form, size)._replace(
        outward={v: pins[v] for v in rim} | ({0: -1, 1: 1} if lopsided else {})
    )


def _bubble(graph: Graph) -> Form:
    """Two vertices and the lines between them."""
    room, numbers = graph.room, bundles(graph.edges)[0, 1]
    widest = radians(68) if room.width else pi / 2  # a double line would merge with the outline of a node
    if len(numbers) == 2 and [graph.edges[number].rank for number in numbers] == [THROUGH, LIGHT]:
        bends, thickness = [0, widest], tan(widest / 2)
    else:
        numbers = numbers[::2] + numbers[1::2][::-1]
        bends, thickness = spread(widest, -widest, len(numbers)), 2 * tan(widest / 2)
    radius = max(
        1.35 * room.loop,
        (sum(graph.radii) + room.step + 2.5 * room.width) / 2,
        max(room.lens, 0.6 * room.step) * (len(numbers) - 1) / thickness,
    )
    signed = {number: bend if graph.edges[number].u == 0 else -bend for number, bend in zip(numbers, bends)}
    return Form({0: -radius, 1: radius}, signed, radius, {0: -1, 1: 1})


def _best_rim(graph: Graph, loads: Sequence[int], poles: int) -> tuple[list[int], Embedding]:
    lines = bundles(graph.edges)
    weights = {edge: len(numbers) for edge, numbers in lines.items()}
    near = neighbours(lines)

    def merit(rim: list[int]) -> tuple[int, ...]:
        ranks = [graph.edges[lines[side][0]].rank for side in sides(rim)]
        marks = [mark for v, side in zip(rim, sides(rim)) for mark in (loads[v], -weights[side])]
        mirrors = [0] if poles == 1 else [2 * rim.index(1)] if poles else range(len(marks))
        symmetric = any(marks == [marks[(at - k) % len(marks)] for k in range(len(marks))] for at in mirrors)
        balance = -abs(len(rim) - 2 * rim.index(1)) if poles == 2 else 0
        outside = sum(loads[v] > 0 for v in rim)
        return outside, ranks.count(THROUGH), len(rim) - ranks.count(LIGHT), len(rim), symmetric, balance

    def rims() -> Iterator[list[int]]:
        found = [
            rim
            for start in range(1 if poles else 3)
            for rim in cycles(near, start, SEARCH_STEPS)
            if min(rim) == start and (poles < 2 or 1 in rim)
        ]
        found.sort(key=merit, reverse=True)
        yield from islice(found, RIMS_TRIED)
        yield from (sure := _sure_rims(list(lines), poles))
        if not found and not sure:
            yield _through_poles(list(lines))

    best = None
    for rim in rims():
        embedding = embed(weights, rim)
        if best is None or embedding.crossings < best[1].crossings:
            best = rim, embedding
        if not embedding.crossings:
            break
    assert best
    return best


def _sure_rims(pairs: list[tuple[int, int]], poles: int) -> list[list[int]]:
    """A rim without crossings, if there is any: the border left by one more vertex, joined to the poles."""
    apex = 1 + max(map(max, pairs))
    others = [1] if poles == 2 else neighbours(pairs)[0][:1]
    _, rim = around([*pairs, *((v, apex) for v in (0, *others))], apex)
    if min(rim) < 0 or len(set(rim)) < len(rim) or len(rim) < 3:
        return []
    return [rim[rim.index(0) :] + rim[: rim.index(0)]]


def _through_poles(pairs: list[tuple[int, int]]) -> list[int]:
    """Some cycle through vertices 0 and 1, for a block that is both large and tangled."""
    import networkx

    first, second = islice(networkx.node_disjoint_paths(networkx.Graph(pairs), 0, 1), 2)
    return [*first, *second[-2:0:-1]]
