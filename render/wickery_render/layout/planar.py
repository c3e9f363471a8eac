"""The combinatorics of drawing a graph: its blocks, its cycles, and the faces inside a given rim."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from heapq import heappop, heappush
from itertools import pairwise
from typing import NamedTuple

Pair = tuple[int, int]


def pair(u: int, v: int) -> Pair:
    return (u, v) if u < v else (v, u)


def sides(cycle: Sequence[int]) -> list[Pair]:
    return [pair(u, v) for u, v in pairwise([*cycle, cycle[0]])]


def symmetric_order(weights: Sequence[int]) -> list[int]:
    """Like things stand opposite each other, in their given order, and one that is unlike the rest between."""
    if len(weights) < 2:
        return list(range(len(weights)))
    ranked = sorted(weights, key=lambda weight: (weights.count(weight) % 2, weight))
    queues = {weight: iter([k for k, other in enumerate(weights) if other == weight]) for weight in ranked}
    return [next(queues[weight]) for weight in ranked[::2] + ranked[1::2][::-1]]


def neighbours(pairs: Iterable[Pair]) -> dict[int, list[int]]:
    near: dict[int, list[int]] = {}
    for u, v in pairs:
        near.setdefault(u, []).append(v)
        near.setdefault(v, []).append(u)
    return near


def reach(near: Mapping[int, Sequence[int]], start: int) -> dict[int, int]:
    """The vertices connected to `start`, nearest first, each with the one that it was reached from."""
    parents, queue = {start: start}, [start]
    for u in queue:
        for v in near.get(u, ()):
            if v not in parents:
                parents[v] = u
                queue.append(v)
    return parents


def components(vertices: Iterable[int], pairs: Iterable[Pair]) -> list[list[int]]:
    near, found = neighbours(pairs), []
    seen: set[int] = set()
    for vertex in vertices:
        if vertex not in seen:
            found.append(sorted(reach(near, vertex)))
            seen.update(found[-1])
    return found


def blocks(ends: Sequence[Pair]) -> list[list[int]]:
    """The edges, by number, of each piece that no one vertex cuts. A self-loop is a block of its own."""
    found = [[edge] for edge, (u, v) in enumerate(ends) if u == v]
    near: dict[int, list[Pair]] = {}
    for edge, (u, v) in enumerate(ends):
        if u != v:
            near.setdefault(u, []).append((v, edge))
            near.setdefault(v, []).append((u, edge))
    depth: dict[int, int] = {}
    stack: list[int] = []

    def visit(u: int, arrival: int) -> int:
        low = depth[u]
        for v, edge in near[u]:
            if v not in depth:
                depth[v], mark = depth[u] + 1, len(stack)
                stack.append(edge)
                below = visit(v, edge)
                low = min(low, below)
                if below >= depth[u]:
                    found.append(sorted(stack[mark:]))
                    del stack[mark:]
            elif edge != arrival and depth[v] < depth[u]:
                stack.append(edge)
                low = min(low, depth[v])
        return low

    for root in near:
        if root not in depth:
            depth[root] = 0
            visit(root, -1)
    return found


def cycles(near: Mapping[int, Sequence[int]], start: int, steps: int) -> Iterator[list[int]]:
    """The cycles through `start` that a search of so many steps meets, each in one direction."""
    paths = [[start]]
    while paths and (steps := steps - 1):
        path = paths.pop()
        for v in near[path[-1]]:
            if v == start and len(path) > 2 and path[1] < path[-1]:
                yield path
            elif v not in path:
                paths.append([*path, v])


def a_cycle(pairs: Sequence[Pair], u: int) -> list[int]:
    """A cycle through a vertex of a block."""
    edge = next(edge for edge in pairs if u in edge)
    return _path(reach(neighbours(other for other in pairs if other != edge), edge[0]), edge[1])


def _path(parents: Mapping[int, int], end: int) -> list[int]:
    path = [end]
    while parents[path[-1]] != path[-1]:
        path.append(parents[path[-1]])
    return path


class Embedding(NamedTuple):
    """A crossing is a vertex with a negative number."""

    faces: list[list[int]]  # all but the outside
    chains: dict[Pair, list[int]]  # for each edge, its ends with its crossings between them
    crossings: int  # counted with the weights of the edges


def embed(weights: Mapping[Pair, int], rim: Sequence[int]) -> Embedding:
    """Draw a block inside `rim`, with no crossing if that can be done, and else with few.

    This is the path addition of Demoucron, Malgrange and Pertuiset: of the pieces still to be drawn, take
    one that fits in the fewest faces, and split one of them by a path through it.
    """
    faces, chains = [list(rim)], {edge: list(edge) for edge in weights}
    left, crossings = sorted(set(weights) - set(sides(rim))), 0
    while left:
        held = [set(face) for face in faces]
        placed = set().union(*held)
        options = []
        for edges in _pieces(left, placed):
            contacts = {v for edge in edges for v in edge if v in placed}
            fits = [number for number, face in enumerate(held) if contacts <= face]
            options.append((len(fits) or len(faces) + 1, edges, contacts))
        _, edges, contacts = min(options, key=lambda option: option[0])
        number = max(range(len(faces)), key=lambda number: len(contacts & held[number]))
        shared = contacts & held[number]
        start, end = sorted(shared if len(shared) > 1 else contacts)[:2]
        barred = contacts - {start, end}
        path = _path(reach(neighbours(edge for edge in edges if barred.isdisjoint(edge)), end), start)
        drawn = {pair(u, v) for u, v in pairwise(path)}
        left = [edge for edge in left if edge not in drawn]
        if len(shared) > 1:
            _split(faces, number, path)
        else:
            crossings += _force(faces, chains, weights, path)
    return Embedding(faces, chains, crossings)


def _pieces(edges: list[Pair], placed: set[int]) -> list[list[Pair]]:
    """The edges, grouped by the unplaced vertices that join them."""
    loose = [v for edge in edges for v in edge if v not in placed]
    groups = components(loose, (edge for edge in edges if placed.isdisjoint(edge)))
    chords = [[edge] for edge in edges if placed.issuperset(edge)]
    return chords + [[edge for edge in edges if edge[0] in group or edge[1] in group] for group in groups]


def _split(faces: list[list[int]], number: int, path: list[int]) -> None:
    at = faces[number].index(path[0])
    face = faces[number][at:] + faces[number][:at]
    cut = face.index(path[-1])
    faces[number] = face[: cut + 1] + path[-2:0:-1]
    faces.append(face[cut:] + path[:-1])


def _force(
    faces: list[list[int]], chains: dict[Pair, list[int]], weights: Mapping[Pair, int], path: list[int]
) -> int:
    """Draw a path whose ends share no face, across the lightest edges between them. Gives the cost."""
    owner = {pair(u, v): edge for edge, chain in chains.items() for u, v in pairwise(chain)}
    borders: dict[Pair, list[int]] = {}
    for number, face in enumerate(faces):
        for side in sides(face):
            borders.setdefault(side, []).append(number)
    heap: list[tuple[int, list[int], list[Pair]]]
    heap, seen = [(0, [number], []) for number, face in enumerate(faces) if path[0] in face], set()
    while True:
        cost, passed, crossed = heappop(heap)
        if path[-1] in faces[passed[-1]]:
            break
        seen.add(passed[-1])
        for side in sides(faces[passed[-1]]):
            for number in set(borders[side]) - seen:
                heappush(heap, (cost + weights[owner[side]], [*passed, number], [*crossed, side]))

    lowest = min(0, *map(min, faces))
    added = [lowest - 1 - k for k in range(len(crossed))]
    for vertex, side in zip(added, crossed):
        for walk in (chains[owner[side]], *(faces[number] for number in borders[side])):
            walk.insert(sides(walk).index(side) + 1, vertex)
    at = min(range(len(path) - 1), key=lambda k: weights[pair(path[k], path[k + 1])])
    edge = pair(path[at], path[at + 1])
    chains[edge][1:1] = added if path[at] < path[at + 1] else added[::-1]
    whole = path[: at + 1] + added + path[at + 1 :]
    stops = [0, *range(at + 1, at + 1 + len(added)), len(whole) - 1]
    for number, (first, last) in zip(passed, pairwise(stops)):
        _split(faces, number, whole[first : last + 1])
    return cost * weights[edge]


def around(pairs: Sequence[Pair], vertex: int) -> tuple[list[int], list[int]]:
    """In some good drawing of a block: the neighbours of a vertex in turn, and the rim of the rest."""
    rim = a_cycle(pairs, vertex)
    faces, chains, _ = embed(dict.fromkeys(pairs, 1), rim)
    arms = {}
    for face in [*faces, rim[::-1]]:
        if vertex in face:
            at = face.index(vertex)
            walk = face[at + 1 :] + face[:at]
            arms[walk[0]] = walk
    far = {
        chain[1 if edge[0] == vertex else -2]: sum(edge) - vertex
        for edge, chain in chains.items()
        if vertex in edge
    }
    turn, border = [min(arms)], []
    for _ in arms:
        border += arms[turn[-1]][:-1]
        turn.append(arms[turn[-1]][-1])
    return [far[v] for v in turn[:-1]], border
