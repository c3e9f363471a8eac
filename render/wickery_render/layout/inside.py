"""Fill in a block whose rim is placed: its inner vertices, its size, and the bend of each parallel line.

Each inner vertex is a weighted mean of its neighbours. By Tutte's theorem that keeps an embedding free of
crossings, and it keeps every symmetry of the rim.
"""

from __future__ import annotations

from cmath import phase
from collections.abc import Iterator, Mapping
from itertools import combinations, pairwise
from math import atan, inf, pi, radians, tan

from wickery_render.layout.arcs import Arc, cross, distance, unit
from wickery_render.layout.graph import LIGHT, Form, Graph, bundles
from wickery_render.layout.planar import Embedding, Pair, neighbours, pair
from wickery_render.layout.springs import Points, balanced, spaced

Chains = Mapping[Pair, list[int]]
WIDEST_LENS = radians(62)
COMPACT = 1.5  # a radius, in the room's steps, that needs no bettering


def fill(graph: Graph, embedding: Embedding, pins: Points, arcs: Mapping[Pair, float]) -> Form | None:
    """The smallest of a few drawings, or None if the pins allow none.

    `arcs` has the rim's edges, each with its bend from the lower vertex. A rim that is flat there has a tiny
    bend, whose sign tells the outside.
    """
    lines = bundles(graph.edges)
    best, least = None, inf
    for drawn, chains, cost in _drawings(graph, embedding, pins):
        points = {v: at for v, at in drawn.items() if v >= 0 or v not in pins}
        straight = [edge for edge, numbers in lines.items() if edge not in arcs or len(numbers) > 1]
        pieces = [(edge, u, v) for edge in straight for u, v in pairwise(chains[edge])]
        scale = _scale(graph, points, chains, pieces, arcs)
        if scale * cost >= least or _crossings(points, pieces, lines) > embedding.crossings:
            continue
        bends, for_lenses = _bends(graph, points, chains, arcs)
        scale = max(scale, for_lenses)
        if scale * cost < least:
            corners = {}
            for edge, numbers in lines.items():
                via = [scale * points[v] for v in chains[edge][1:-1]]
                aside = 1j * graph.room.lens * unit(points[edge[1]] - points[edge[0]])
                for k, number in enumerate(numbers if via else ()):
                    moved = tuple(point + aside * (k - (len(numbers) - 1) / 2) for point in via)
                    corners[number] = moved if graph.edges[number].u == edge[0] else moved[::-1]
            placed = {v: scale * point for v, point in points.items() if v >= 0}
            best, least = Form(placed, bends, scale, {}, corners, embedding.crossings), scale * cost
        if least < COMPACT * graph.room.step:
            break
    return best


def at_least(form: Form, radius: float) -> Form:
    scale = max(1, radius / form.radius)
    return form._replace(
        points={v: scale * point for v, point in form.points.items()},
        corners={edge: tuple(scale * point for point in via) for edge, via in form.corners.items()},
        radius=scale * form.radius,
    )


def _drawings(graph: Graph, embedding: Embedding, pins: Points) -> Iterator[tuple[Points, Chains, float]]:
    """Each with a handicap: a plainer drawing wins unless it is much larger."""
    plain = {edge: list(edge) for edge in bundles(graph.edges)}
    yield balanced(pins, dict.fromkeys(plain, 1.0)), plain, 1
    if all(v in pins for face in embedding.faces for v in face):
        return
    chains = {edge: embedding.chains[edge] for edge in plain}
    lines = [pair(u, v) for chain in chains.values() for u, v in pairwise(chain)]
    # A weak pull across each face opens those that would be flat.
    pulls = dict.fromkeys(lines, 1.0)
    for face in embedding.faces:
        for edge in combinations(sorted(face), 2):
            pulls[edge] = pulls.get(edge, 0) + 1 / len(face)
    points = balanced(pins, pulls)
    yield points, chains, 1.7 if embedding.crossings else 1.15
    points = spaced(graph, {v: at for v, at in points.items() if v >= 0 or v not in pins}, pins, lines)
    if embedding.crossings:
        yield {v: at for v, at in points.items() if v >= 0}, plain, 1.35
    yield points, chains, 1.8 if embedding.crossings else 1.35


def _scale(
    graph: Graph,
    points: Points,
    chains: Chains,
    pieces: list[tuple[Pair, int, int]],
    arcs: Mapping[Pair, float],
) -> float:
    """How much the drawing must grow for its nodes to clear each other and the lines."""
    room = graph.room
    radii = {v: graph.radii[v] if v >= 0 else room.width for v in points}
    scale = 0.0
    for u, v in combinations(sorted(points), 2):
        need = radii[u] + radii[v] + room.step * (1 if (u, v) in chains else 0.6)
        scale = max(scale, need / (abs(points[u] - points[v]) + 1e-9))
    for _, u, v in pieces:
        for w, point in points.items():
            if w != u and w != v:
                need = radii[w] + room.width / 2 + 0.4 * room.step
                scale = max(scale, need / (distance(point, points[u], points[v]) + 1e-9))
    on_rim = {v for edge in arcs for v in edge}
    for (u, v), bend in arcs.items():
        for w in points.keys() - on_rim:
            apart = distance(points[w], points[u], points[v]) if abs(bend) < 0.01 else 1 - abs(points[w])
            scale = max(scale, (radii[w] + room.width / 2 + 0.4 * room.step) / (abs(apart) + 1e-9))
    return scale if scale < 1e5 else inf


def _crossings(points: Points, pieces: list[tuple[Pair, int, int]], lines: Mapping[Pair, list[int]]) -> int:
    return sum(
        len(lines[first]) * len(lines[second])
        for (first, a, b), (second, c, d) in combinations(pieces, 2)
        if cross(points[a], points[b], points[c], points[d])
    )


def _bends(
    graph: Graph, points: Points, chains: Chains, arcs: Mapping[Pair, float]
) -> tuple[dict[int, float], float]:
    """The bend of every edge, and the scale at which parallel ones stand apart."""
    lines = bundles(graph.edges)
    near = neighbours(pair(u, v) for chain in chains.values() for u, v in pairwise(chain))
    bends, scale = {}, 0.0

    def free(u: int, v: int, side: int, widest: float = WIDEST_LENS) -> float:
        """How far a line from u to v can bend to the left (1) or the right (-1)."""
        for start, end, turn in ((u, v, side), (v, u, -side)):
            for w in near[start]:
                edge = pair(start, w)
                doubled = len(lines.get(edge, ())) > 1
                angle = turn * phase((points[w] - points[start]) / (points[end] - points[start])) % (2 * pi)
                if edge in arcs and not doubled:
                    angle += abs(arcs[edge])
                if w != end:
                    widest = min(widest, angle * (0.4 if doubled else 0.55))
        for w in points.keys() - {u, v}:
            seen = side * phase((points[v] - points[w]) / (points[u] - points[w]))
            if seen > 0 and not (pair(u, w) in arcs and pair(v, w) in arcs and seen < pi / 2):
                widest = min(widest, 0.55 * (pi - seen))
        for a, b in (edge for edge, numbers in lines.items() if numbers[1:] and not {u, v} & set(edge)):
            # Two lenses that face each other share the room between them.
            facing = (points[a] + points[b] - points[u] - points[v]) / (points[v] - points[u])
            if side * facing.imag > abs(facing.real):
                widest = min(widest, 2 * atan(0.36 * side * facing.imag))
        return widest

    for (u, v), numbers in lines.items():
        outer = inner = arcs.get((u, v), 0.0)
        if len(numbers) > 1 and len(chains[u, v]) == 2:
            side, lens = -1 if outer > 0 else 1, graph.room.lens
            touching = [edge.rank for edge in graph.edges if u in edge[:2] or v in edge[:2]]
            if LIGHT in touching and touching.count(LIGHT) == len(touching) - 2:  # a closed loop, so round
                inner = side * free(u, v, side, pi / 2)
                outer, lens = -side * (pi / 2 if outer else free(u, v, -side, pi / 2)), 1.8 * graph.room.loop
            elif outer:
                wanted = WIDEST_LENS if abs(outer) < 0.01 else max(abs(outer), 0.7) if abs(outer) < 1 else 0
                inner = side * min(free(u, v, side), wanted + 0.5 * (len(numbers) - 2))
            else:
                outer = min(free(u, v, 1), free(u, v, -1))
                inner = -outer
                numbers = numbers[::2] + numbers[1::2][::-1]
            for arc in (Arc(points[u], points[v], outer), Arc(points[u], points[v], inner)):
                for w in (w for w in points.keys() - {u, v} if w >= 0):
                    need = graph.radii[w] + graph.room.width / 2 + 0.25 * graph.room.step
                    scale = max(scale, need / (arc.distance(points[w]) + 1e-9))
            apart = abs((points[u] - points[v]) * (tan(outer / 2) - tan(inner / 2))) / 2
            scale = max(scale, lens * (len(numbers) - 1) / (apart + 1e-9))
        for number, bend in zip(numbers, spread(outer, inner, len(numbers))):
            bends[number] = bend if graph.edges[number].u == u else -bend
    return bends, scale


def spread(first: float, last: float, count: int) -> list[float]:
    """Bends whose arcs are evenly spaced at their middles."""
    step = (tan(last / 2) - tan(first / 2)) / max(1, count - 1)
    return [2 * atan(tan(first / 2) + k * step) for k in range(count)]
