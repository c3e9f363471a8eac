"""Canonical labels and automorphisms of a coloured graph, by refinement and individualisation."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

Edge = tuple[int, int, int]  # node, node, colour. Edges are undirected, and may repeat
# Each node's neighbours, with the edge's colour scaled so that adding a position to it loses nothing.
Around = list[list[tuple[int, int]]]


class Labelling(NamedTuple):
    order: list[int]  # the nodes in canonical order
    automorphisms: int
    generators: list[list[int]]  # of the automorphism group, each as the image of every node


class Partition(NamedTuple):
    """The nodes in a row of cells, whose order does not depend on how the nodes are numbered."""

    start: list[int]  # for each node, the position where its cell starts
    cells: dict[int, list[int]]  # those of two nodes or more, by that position

    @property
    def order(self) -> list[int]:
        return sorted(range(len(self.start)), key=self.start.__getitem__)

    @property
    def target(self) -> list[int]:
        """The cell to break up next."""
        return self.cells[min(self.cells)]


def unite(sets: list[list[int]], pairs: Iterable[tuple[int, int]]) -> None:
    """Merge the sets of each pair of nodes. `sets` has each node's set, as a list that its members share."""
    for u, v in pairs:
        if sets[u] is not sets[v]:
            small, large = sorted((sets[u], sets[v]), key=len)
            large += small
            for node in small:
                sets[node] = large


def _around(count: int, edges: Sequence[Edge]) -> Around:
    around: Around = [[] for _ in range(count)]
    for u, v, colour in edges:
        around[u].append((v, colour * count))
        around[v].append((u, colour * count))
    return around


def _place(partition: Partition, position: int, parts: list[list[int]]) -> None:
    start, cells = partition
    for part in parts:
        if len(part) > 1:
            cells[position] = part
        if start[part[0]] != position:
            for node in part:
                start[node] = position
        position += len(part)


def _settle(partition: Partition, news: Sequence[int], around: Around) -> Partition:
    """Split cells by their edges to the nodes in `news`, then by those to the new cells, and so on."""
    start, cells = partition
    while news and cells:
        signs = defaultdict(list)
        for node in news:
            here = start[node]
            for neighbour, colour in around[node]:
                if start[neighbour] in cells:
                    signs[neighbour].append(here + colour)
        alike: dict[int, dict[tuple[int, ...], list[int]]] = defaultdict(dict)
        for node, sign in signs.items():
            sign.sort()
            alike[start[node]].setdefault(tuple(sign), []).append(node)
        news = []
        for position, groups in alike.items():
            rest = [node for node in cells[position] if node not in signs]
            if rest or len(groups) > 1:
                parts = [rest] * bool(rest) + [groups[sign] for sign in sorted(groups)]
                del cells[position]
                _place(partition, position, parts)
                # The edges to the largest part follow from those to the others.
                largest = max(parts, key=len)
                news += [node for part in parts if part is not largest for node in part]
    return partition


def _by_colour(colours: Sequence[int], around: Around) -> Partition:
    nodes = defaultdict(list)
    for node, colour in enumerate(colours):
        nodes[colour].append(node)
    partition = Partition([0] * len(colours), {})
    _place(partition, 0, [nodes[colour] for colour in sorted(nodes)])
    return _settle(partition, range(len(colours)), around)


def _singling_out(partition: Partition, node: int, around: Around) -> Partition:
    finer = Partition(partition.start.copy(), partition.cells.copy())
    position = finer.start[node]
    _place(finer, position, [[other for other in finer.cells.pop(position) if other != node], [node]])
    return _settle(finer, [node], around)


def refine(colours: Sequence[int], edges: Sequence[Edge]) -> list[int]:
    """Finer colours, such that nodes of one colour have equally many edges of each colour to each colour."""
    return _by_colour(colours, _around(len(colours), edges)).start


def _guess(first: Partition, second: Partition, around: Around) -> list[int] | None:
    """An automorphism from one partition to the other, if moving as few nodes as possible gives one."""
    moved = [node for node, (u, v) in enumerate(zip(first.start, second.start)) if u != v]
    image = list(range(len(around)))
    for u, v in zip(sorted(moved, key=first.start.__getitem__), sorted(moved, key=second.start.__getitem__)):
        if first.start[u] != second.start[v]:
            return None
        image[u] = v
    for node in moved:
        if sorted([(image[v], colour) for v, colour in around[node]]) != sorted(around[image[node]]):
            return None
    return image


class _Search:
    """Each way of singling out nodes until no cell is left gives an order, and the least graph wins."""

    def __init__(self, around: Around) -> None:
        self.around = around
        self.generators: list[list[int]] = []
        self.orbit = [[node] for node in range(len(around))]  # under all the generators so far
        self.leaves: dict[tuple[tuple[int, ...], ...], tuple[list[int], list[int]]] = {}

    def add(self, image: list[int]) -> None:
        self.generators.append(image)
        unite(self.orbit, enumerate(image))

    def reaches(self, node: int, goals: list[int], path: list[int]) -> bool:
        """Whether the known automorphisms that fix `path` take a node to one of `goals`."""
        movers = [image for image in self.generators if all(image[v] == v for v in path)]
        seen, queue = {node}, [node]
        for known in queue:
            new = {image[known] for image in movers} - seen
            seen |= new
            queue += new
        return not seen.isdisjoint(goals)

    def explore(self, partition: Partition, path: list[int]) -> int:
        """Returns the depth to go back to: an automorphism makes the branches below it redundant."""
        if not partition.cells:
            start, order = partition.start, partition.order
            form = tuple([tuple(sorted([start[v] + colour for v, colour in self.around[u]])) for u in order])
            known_order, known_path = self.leaves.setdefault(form, (order, path))
            if known_path is path:
                return len(path)
            self.add([known_order[position] for position in start])
            return next(depth for depth, (u, v) in enumerate(zip(path, known_path)) if u != v)
        tried: list[int] = []
        for node in partition.target:
            if not (tried and self.reaches(node, tried, path)):
                tried.append(node)
                depth = self.explore(_singling_out(partition, node, self.around), [*path, node])
                if depth < len(path):
                    return depth
        return len(path)


def label(colours: Sequence[int], edges: Sequence[Edge]) -> Labelling:
    around = _around(len(colours), edges)
    trail, path = [_by_colour(colours, around)], []
    while trail[-1].cells:
        path.append(trail[-1].target[0])
        trail.append(_singling_out(trail[-1], path[-1], around))
    if not path:
        return Labelling(trail[0].order, 1, [])
    search, automorphisms = _Search(around), 1
    # Going back up the first path, every automorphism found so far fixes the nodes above.
    for depth in reversed(range(len(path))):
        tried = [path[depth]]
        for node in trail[depth].target:
            if not any(search.orbit[node] is search.orbit[other] for other in tried):
                tried.append(node)
                branch = _singling_out(trail[depth], node, around)
                if image := _guess(trail[depth + 1], branch, around):
                    search.add(image)
                    continue
                if not search.leaves:
                    search.explore(trail[-1], path)
                search.explore(branch, [*path[:depth], node])
        automorphisms *= len(search.orbit[path[depth]])
    order = search.leaves[min(search.leaves)][0] if search.leaves else trail[-1].order
    return Labelling(order, automorphisms, search.generators)
