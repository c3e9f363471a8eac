"""Draw a block as a straight line from leg to leg, with what else it holds on half circles above and below."""

from __future__ import annotations

from cmath import rect
from collections.abc import Mapping, Sequence
from itertools import accumulate, pairwise
from math import pi

from wickery_render.layout.graph import THROUGH, Form, Graph, bundles
from wickery_render.layout.inside import spread
from wickery_render.layout.planar import neighbours, pair, reach

Span = tuple[int, int]


def rainbow_form(graph: Graph, loads: Sequence[int]) -> Form | None:
    """Vertex 0 is on the left and vertex 1 on the right. None if the block has no such drawing."""
    lines, room = bundles(graph.edges), graph.room
    through = [edge for edge, numbers in lines.items() if graph.edges[numbers[0]].rank == THROUGH]
    line = list(reach(neighbours(through), 0))
    near = neighbours(edge for edge in lines if edge not in through)
    if line[-1] != 1 or any(len(lines[edge]) > 1 for edge in through):
        return None
    if any(len(others) != (1 if v in line else 2) for v, others in near.items()):
        return None
    chains = {}
    for start in (v for v in line if v in near):
        chain = list(reach(near, start))
        if line.index(start) < line.index(chain[-1]):
            chains[line.index(start), line.index(chain[-1])] = chain
    sides = _sides(sorted(chains))
    if sides is None:
        return None

    def needed(u: int, v: int) -> float:
        """Two lines side by side are a loop, and take a whole circle."""
        return (
            graph.radii[u] + graph.radii[v] + (1.9 * room.loop if lines[pair(u, v)][1:] else 0.9 * room.step)
        )

    steps = {span: [needed(u, v) for u, v in pairwise(chain)] for span, chain in chains.items()}
    gaps = [max(room.step, 2 * max(graph.radii) + 0.25 * room.step)] * (len(line) - 1)
    for first, last in sorted(chains, key=lambda span: span[1] - span[0]):
        looped = any(lines[pair(*edge)][1:] for edge in pairwise(chains[first, last]))
        lack = max(0, 2 * sum(steps[first, last]) / pi - sum(gaps[first:last]))
        gaps[first] += lack / 2
        gaps[last - 1] += lack / 2
        for k in (first - 1, last) if looped else ():
            if 0 <= k < len(gaps):
                gaps[k] += 0.4 * room.loop
    xs = [x - sum(gaps) / 2 for x in accumulate(gaps, initial=0)]

    points = {v: complex(x) for v, x in zip(line, xs)}
    outward: dict[int, complex] = {0: -1, 1: 1}
    bends = {lines[edge][0]: 0.0 for edge in through}
    for (first, last), chain in chains.items():
        side, centre, radius = sides[first, last], (xs[first] + xs[last]) / 2, (xs[last] - xs[first]) / 2
        angles = [pi * step / sum(steps[first, last]) for step in steps[first, last]]
        for v, angle in zip(chain[1:-1], accumulate(angles)):
            outward[v] = -rect(1, -side * angle)
            points[v] = centre + radius * outward[v]
        for (u, v), angle in zip(pairwise(chain), angles):
            numbers = lines[pair(u, v)]
            for number, bend in zip(
                numbers, spread(pi / 2, -pi / 2, len(numbers)) if numbers[1:] else [side * angle / 2]
            ):
                bends[number] = bend if u < v else -bend
    for k, v in enumerate(line[1:-1], 1):
        over = {side for (first, last), side in sides.items() if first < k < last}
        if loads[v] and len(over) == 1:
            outward[v] = -1j * over.pop()
    return Form(points, bends, 0, outward)


def _sides(spans: Sequence[Span]) -> Mapping[Span, int] | None:
    """Above (1) or below (-1), so that no two on one side cross."""
    sides: dict[Span, int] = {}
    for span in spans:
        queue = [] if span in sides else [span]
        sides.setdefault(span, 1)
        for a, b in queue:
            for c, d in spans:
                if a < c < b < d or c < a < d < b:
                    if (c, d) not in sides:
                        sides[c, d] = -sides[a, b]
                        queue.append((c, d))
                    elif sides[c, d] == sides[a, b]:
                        return None
    return sides
