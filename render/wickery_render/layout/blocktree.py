"""A connected graph as a tree of blocks, each with the form that it has on its own."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from wickery_render.layout.circle import round_form
from wickery_render.layout.graph import Edge, Form, Graph
from wickery_render.layout.planar import blocks, neighbours, reach


@dataclass(eq=False)
class Block:
    """A bridge, a self-loop, a piece that no vertex cuts, or the core between three or more legs."""

    edges: list[int]
    vertices: list[int]
    entry: int | None = None  # where it hangs from
    exit: int | None = None  # where the line from leg to leg leaves it
    parent: Block | None = None
    children: dict[int, list[Block]] = field(default_factory=dict)
    weight: int = 0  # larger for a larger branch, and equal for branches that are alike
    form: Form = Form({}, {})
    growth: float = 1

    @property
    def round(self) -> bool:
        return len(self.edges) > 1 or len(self.vertices) == 1

    def load(self, vertex: int) -> int:
        """The weight of what hangs from a vertex, beside the line from leg to leg."""
        return sum(child.weight for child in self.children.get(vertex, ()) if child.exit is None)

    def walk(self) -> Iterator[Block]:
        yield self
        for children in self.children.values():
            for child in children:
                yield from child.walk()


def split(graph: Graph, edges: Sequence[int]) -> list[Block]:
    found = [[edges[k] for k in block] for block in blocks([graph.edges[edge][:2] for edge in edges])]
    return [Block(block, sorted({v for edge in block for v in graph.edges[edge][:2]})) for block in found]


def incidence(parts: Sequence[Block]) -> dict[int, list[int]]:
    """The tree of blocks and vertices, in which blocks are numbered below zero."""
    return neighbours((v, ~number) for number, part in enumerate(parts) for v in part.vertices)


def spanning(tree: dict[int, list[int]], legs: Sequence[int]) -> dict[int, list[int]]:
    """What lies on the paths between legs."""
    kept = {node: list(others) for node, others in tree.items()}
    while bare := [node for node, others in kept.items() if len(others) < 2 and node not in legs]:
        for node in bare:
            for other in kept.pop(node):
                kept[other].remove(node)
    return kept


def backbone(graph: Graph, edges: Sequence[int], legs: Sequence[int]) -> list[int]:
    """The ends of the path that runs from the centre towards legs, for as long as one branch is the largest.

    It starts on the side of the first leg. There is none if three or more branches tie for the largest.
    """
    parts = split(graph, edges)
    whole = incidence(parts)
    near = spanning(whole, legs)
    centre = _centre(near)
    parents = reach(whole, centre)
    depths = dict.fromkeys(parents, 0)
    bulks = {node: len(parts[~node].edges) if node < 0 else 0 for node in parents}
    for node, parent in reversed(parents.items()):
        if node != centre:
            depths[parent] = max(depths[parent], (depths[node] + 1) * (node in near))
            bulks[parent] += bulks[node]

    def largest(node: int, count: int) -> list[int]:
        ranked = sorted([(depths[v], bulks[v], v) for v in near[node] if v != parents[node]], reverse=True)
        tied = len(ranked) > count and ranked[count][:2] == ranked[count - 1][:2]
        return [] if tied else [v for _, _, v in ranked[:count]]

    ends = []
    for node in largest(centre, 2) or largest(centre, 1):
        while onward := largest(node, 1):
            node = onward[0]
        ends.append(node if node >= 0 else parents[node])
    ends += [centre] * (len(ends) == 1 and centre >= 0)
    order = list(reach(near, legs[0]))
    return sorted(ends, key=order.index) if len(set(ends)) == 2 else []


def rooted(graph: Graph, edges: Sequence[int], ends: Sequence[int]) -> Block:
    """The tree that runs from one end to the other, or hangs from the only end, or from its own centre."""
    parts = split(graph, edges)
    near = incidence(parts)
    if len(ends) == 2:
        parents, here = reach(near, ends[0]), ends[1]
        while here != ends[0]:
            root = parts[~parents[here]]
            root.exit, here = here, parents[parents[here]]
        root.entry = here
    else:
        centre = ends[0] if ends else _centre(near)
        root = parts[~centre] if centre < 0 else parts[~near[centre][0]]
        root.entry = centre if centre >= 0 else None if len(root.vertices) > 2 else root.vertices[0]
    hang(graph, root, [part for part in parts if part is not root])
    root.form = _form(graph, root)
    return root


def _centre(near: dict[int, list[int]]) -> int:
    """The middle of a longest path from block to block."""
    tree = {v: [w for w in others if w < 0 or len(near[w]) > 1] for v, others in near.items()}
    parents = reach(tree, list(reach(tree, max(node for node in tree if node < 0)))[-1])
    path = [list(parents)[-1]]
    while parents[path[-1]] != path[-1]:
        path.append(parents[path[-1]])
    return path[len(path) // 2]


def hang(graph: Graph, root: Block, parts: Sequence[Block]) -> None:
    """Attach the parts below the root, and give each its weight and its form."""
    holding: dict[int, list[Block]] = {}
    for part in parts:
        for vertex in part.vertices:
            holding.setdefault(vertex, []).append(part)
    queue = [root]
    for block in queue:
        for vertex in block.vertices:
            if children := [child for child in holding.pop(vertex, ()) if child is not block]:
                block.children[vertex] = children
                for child in children:
                    child.entry, child.parent = vertex, block
                queue += children
    for block in reversed(queue):
        own = [v for v in block.vertices if v != block.entry]
        block.weight = sum(100 + round(graph.edges[edge].length) for edge in block.edges) + 50 * block.round
        block.weight += sum(round(graph.radii[v]) + block.load(v) for v in own)
        if block is not root:
            block.form = _form(graph, block)


def _form(graph: Graph, block: Block) -> Form:
    poles = [v for v in (block.entry, block.exit) if v is not None]
    order = poles + [v for v in block.vertices if v not in poles]
    if len(order) == 1:
        return Form({order[0]: 0}, {}, outward={order[0]: -1})
    if not block.round:
        half = (graph.edges[block.edges[0]].length + sum(graph.radii[v] for v in order)) / 2
        return Form({order[0]: -half, order[1]: half}, {block.edges[0]: 0}, 0, {order[0]: -1, order[1]: 1})
    # Blocks that are alike mostly get the same numbers from a search, and so share one cached form.
    # Of a pole it matters only whether the block shares it with more than the line from leg to leg.
    loads = {v: block.load(v) for v in order}
    for v in poles:
        shared = block.parent.children[v] if block.parent and v == block.entry else block.children.get(v, [])
        loads[v] = int(len(shared) > 1 or any(other.round for other in shared if other is not block))
    near = neighbours(graph.edges[edge][:2] for edge in block.edges)
    ranked = {v: sorted(others, key=lambda w: (-others.count(w), -loads[w])) for v, others in near.items()}
    order = poles + [v for v in reach(ranked, order[0]) if v not in poles]
    local = {v: number for number, v in enumerate(order)}
    edges = []
    for number in block.edges:
        u, v, _, rank = graph.edges[number]
        edges.append(
            (Edge(min(local[u], local[v]), max(local[u], local[v]), 0, rank), number, local[u] < local[v])
        )
    edges.sort()
    form = round_form(
        tuple(graph.radii[v] for v in order),
        tuple(edge for edge, _, _ in edges),
        graph.room,
        tuple(loads[v] for v in order),
        len(poles),
    )
    return Form(
        {order[v]: point for v, point in form.points.items()},
        {edges[k][1]: bend if edges[k][2] else -bend for k, bend in form.bends.items()},
        form.radius,
        {order[v]: heading for v, heading in form.outward.items()},
        {edges[k][1]: via if edges[k][2] else via[::-1] for k, via in form.corners.items()},
        form.crossings,
    )
