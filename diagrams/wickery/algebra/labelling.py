"""Canonical labels and automorphisms of a coloured graph, by refinement and individualisation."""

from collections.abc import Sequence
from typing import NamedTuple


class Labelling(NamedTuple):
    order: list[int]  # the nodes in canonical order
    automorphisms: int
    generators: list[list[int]]  # of the automorphism group, each as the image of every node


def refine(colours: Sequence[int], edges: Sequence[tuple[int, int, int]]) -> list[int]:
    """Finer colours, such that nodes of one colour have equally many edges of each colour to each colour."""
    count = len(colours)
    around: list[list[tuple[int, int]]] = [[] for _ in colours]
    for u, v, colour in edges:
        around[u].append((v, colour * count))
        around[v].append((u, colour * count))
    return _refined(colours, around)


def _refined(keys: Sequence[object], around: list[list[tuple[int, int]]]) -> list[int]:
    cells = 0
    while True:
        first: dict[object, int] = {}
        for position, key in enumerate(sorted(keys)):  # type: ignore[type-var]
            first.setdefault(key, position)
        rank = [first[key] for key in keys]
        if len(first) in (cells, len(keys)):
            return rank
        cells = len(first)
        keys = [(r, *sorted([rank[v] + c for v, c in near])) for r, near in zip(rank, around)]


def label(colours: Sequence[int], edges: Sequence[tuple[int, int, int]]) -> Labelling:
    """Edges are (node, node, colour), undirected, and may repeat."""
    count = len(colours)
    around: list[list[tuple[int, int]]] = [[] for _ in colours]
    for u, v, colour in edges:
        around[u].append((v, colour * count))
        around[v].append((u, colour * count))

    generators: list[list[int]] = []
    leaves: dict[tuple[tuple[int, ...], ...], tuple[list[int], list[int]]] = {}

    def orbit(starts: list[int], path: list[int]) -> set[int]:
        movers = [g for g in generators if all(g[v] == v for v in path)]
        seen, queue = set(starts), list(starts)
        for node in queue:
            new = {g[node] for g in movers} - seen
            seen |= new
            queue += new
        return seen

    def search(rank: list[int], path: list[int]) -> int:
        """Returns the depth to go back to: an automorphism makes the branches below it redundant."""
        taken = set(rank)
        if len(taken) == count:
            order = sorted(range(count), key=rank.__getitem__)
            form = tuple(tuple(sorted([rank[v] + c for v, c in around[u]])) for u in order)
            known_order, known_path = leaves.setdefault(form, (order, path))
            if known_path is path:
                return len(path)
            generators.append([known_order[r] for r in rank])
            return next(depth for depth, (u, v) in enumerate(zip(path, known_path)) if u != v)
        cell = next(r for r in range(count) if r + 1 not in taken)
        tried: list[int] = []
        for node in range(count):
            if rank[node] == cell and not (tried and node in orbit(tried, path)):
                tried.append(node)
                split = [r + (r == cell and v != node) for v, r in enumerate(rank)]
                if (depth := search(_refined(split, around), [*path, node])) < len(path):
                    return depth
        return len(path)

    search(_refined(colours, around), [])
    first_path = next(iter(leaves.values()))[1]
    automorphisms = 1
    for depth, node in enumerate(first_path):
        automorphisms *= len(orbit([node], first_path[:depth]))
    return Labelling(leaves[min(leaves)][0], automorphisms, generators)
