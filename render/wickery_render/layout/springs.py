"""Move the vertices that are not pinned: to where springs hold them, and then away from what crowds them."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from wickery_render.layout.arcs import nearest
from wickery_render.layout.graph import Graph
from wickery_render.layout.planar import Pair

Points = dict[int, complex]
ROUNDS = 12


def balanced(pins: Points, springs: Mapping[Pair, float]) -> Points:
    """Where springs come to rest. Each loose vertex in turn is replaced by springs among its neighbours."""
    pulls: dict[int, dict[int, float]] = {}
    for (u, v), pull in springs.items():
        for here, there in ((u, v), (v, u)):
            if here not in pins:
                pulls.setdefault(here, {})[there] = pull
    removed = []
    while pulls:
        vertex, row = pulls.popitem()
        total = sum(row.values())
        removed.append((vertex, row, total))
        for here in row.keys() & pulls.keys():
            near = pulls[here]
            share = near.pop(vertex) / total
            for there, pull in row.items():
                if there != here:
                    near[there] = near.get(there, 0) + share * pull
    points = dict(pins)
    for vertex, row, total in reversed(removed):
        points[vertex] = sum(points[there] * pull for there, pull in row.items()) / total
    return points


def spaced(graph: Graph, points: Points, pins: Points, lines: Sequence[Pair]) -> Points:
    """Each vertex backs away from what is nearest, inside the pins' circle, in steps too short to cross a line.

    All move at once, so a symmetric drawing stays symmetric.
    """
    room, loose = graph.room, [v for v in points if v not in pins]
    radii = {v: graph.radii[v] if v >= 0 else room.width for v in points}
    rim = max(map(abs, pins.values()))
    clear = room.width / 2 + 0.5 * room.step
    for done in range(ROUNDS):
        # For each vertex: the vectors to it from what is near, with the room that each needs.
        crowds: dict[int, list[tuple[complex, float]]] = {v: [] for v in points}
        for v in loose:
            at = points[v]
            crowds[v] += [(at - points[w], radii[v] + radii[w] + room.step) for w in points if w != v]
            crowds[v] += [(at - rim * at / abs(at), radii[v] + clear)] if abs(at) > 1e-6 else []
        for u, v in lines:
            for w in points if u not in pins or v not in pins else loose:
                if w != u and w != v:
                    away = points[w] - nearest(points[w], points[u], points[v])
                    for pushed, sign in (w, 1), (u, -1), (v, -1):
                        crowds[pushed].append((sign * away, radii[w] + clear))
        points = dict(points)
        for v in loose:
            if (least := min(abs(away) for away, _ in crowds[v])) > 1e-6:
                pushes = [away / abs(away) * (need / abs(away)) ** 4 for away, need in crowds[v]]
                points[v] += sum(pushes) / sum(map(abs, pushes)) * least * (0.45 - 0.3 * done / ROUNDS)
    return points
