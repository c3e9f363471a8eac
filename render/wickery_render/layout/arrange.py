"""Lay out a whole graph: choose how each connected piece is drawn, and set the pieces side by side."""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Sequence
from math import gcd, pi

from wickery_render.layout.assemble import assemble
from wickery_render.layout.beads import threaded
from wickery_render.layout.blocktree import Block, backbone, rooted
from wickery_render.layout.drawing import Capsule, Drawing, extent, in_rows, mirrored, moved, side_by_side
from wickery_render.layout.graph import Graph
from wickery_render.layout.planar import components
from wickery_render.layout.rim import clear_order, stretched


def arrange(graph: Graph, legs: Sequence[int]) -> Drawing:
    """Two legs lie left and right. More stand round a rim, in their order."""
    if len(legs) < 3:
        return _in_a_row(graph, legs)
    centre = threaded(graph, legs) or stretched(graph, legs)
    rest = [_piece(graph, part, []) for part in _parts(graph) if part[0] not in centre.points]
    return side_by_side([centre, in_rows(rest)] if rest else [centre])


def branch_out(graph: Graph, legs: Sequence[int]) -> Drawing:
    """For legs that may stand anywhere outside: each piece lies along its backbone, or radiates from its centre."""
    if len(legs) < 3:
        return _in_a_row(graph, legs)
    pieces: list[Drawing] = []
    for part in _parts(graph):
        edges = [number for number, edge in enumerate(graph.edges) if edge.u in part]
        ends = [leg for leg in legs if leg in part]
        if len(ends) < 3:
            pieces.append(moved(_piece(graph, part, ends), -1 if pieces and len(ends) == 1 else 1, 0))
            continue
        root = rooted(graph, edges, backbone(graph, edges, ends))
        if any(_encloses(block, legs) for block in root.walk()):
            return arrange(graph, clear_order(graph, legs))
        pieces.append(_adrift(graph, root) if root.exit is None else assemble(graph, root))
    return side_by_side(pieces)


def _encloses(block: Block, legs: Sequence[int]) -> bool:
    """Whether it has a leg inside, or a crossing that another order of the legs might save."""
    inner = [
        child for v, children in block.children.items() if v not in block.form.outward for child in children
    ]
    return bool(block.form.crossings) or any(
        leg in below.vertices for child in inner for below in child.walk() for leg in legs
    )


def _in_a_row(graph: Graph, legs: Sequence[int]) -> Drawing:
    """Each piece has at most two of the legs, and runs from the first to the second."""
    held, loose = [], []
    for part in _parts(graph):
        ends = [leg for leg in legs if leg in part]
        if ends:
            last = len(legs) == 2 and ends == [legs[1]]
            piece = _piece(graph, part, ends)
            held.append((legs.index(ends[0]), moved(piece, -1, 0) if last else piece))
        else:
            loose.append(_piece(graph, part, []))
    pieces = [piece for _, piece in sorted(held, key=lambda item: item[0])]
    return side_by_side([*pieces, in_rows(loose)] if loose else pieces)


def _parts(graph: Graph) -> list[list[int]]:
    return components(range(len(graph.radii)), (edge[:2] for edge in graph.edges))


def _piece(graph: Graph, part: list[int], ends: list[int]) -> Drawing:
    edges = [number for number, edge in enumerate(graph.edges) if edge.u in part]
    if not edges:
        half = graph.flags.get(part[0], 0)  # a leg's label stands on its left, and any other's below
        left, right = (-2 * half, 0) if ends else (-half, half)
        room = Capsule(left, right, graph.radii[part[0]], frozenset(part), Block([], part))
        return Drawing({part[0]: 0}, {}, [room])
    root = rooted(graph, edges, ends)
    return assemble(graph, root) if ends else _adrift(graph, root)


def _adrift(graph: Graph, root: Block) -> Drawing:
    """A piece that no legs hold level: upright, and centred on the axis."""
    if len(root.vertices) == 1 and not root.children:
        root.growth = 1.25  # a lone loop is as large as one with two vertices
        drawing = moved(assemble(graph, root), 1j, 0)
    else:
        drawing = _upright(graph, assemble(graph, root), root)
    if root.entry is not None and root.entry in root.children and not root.round:  # a hub
        return moved(drawing, 1, -1j * drawing.points[root.entry].imag)
    # Labels must not push a loop off the axis.
    _, bottom, _, top = extent(drawing._replace(capsules=[c for c in drawing.capsules if not c.flag]))
    return moved(drawing, 1, -1j * (bottom + top) / 2)


def _upright(graph: Graph, drawing: Drawing, root: Block) -> Drawing:
    """Turn a piece without legs so that it has a mirror line upright or level, lies low, and starts on the left."""
    count = 2 * max(len(root.form.outward), 1 + max(map(len, root.children.values()), default=0))
    count = count * 4 // gcd(count, 4)
    marks = [arc.at(0.5) for route in drawing.routes.values() for arc in route] + [*drawing.points.values()]
    centre = sum(marks) / len(marks)

    def flaws(turn: complex) -> tuple[float, ...]:
        places = [(mark - centre) * turn for mark in marks]
        # Odd moments vanish in a mirror image.
        skew = abs(sum(z.real * z.imag for z in places)) + min(
            abs(sum(z.real**3 + 2 * z.real * z.imag**2 for z in places)),
            abs(sum(z.imag**3 + 2 * z.imag * z.real**2 for z in places)) + 0.1,
        )
        height = max(z.imag for z in places) - min(z.imag for z in places)
        top_heavy = sum(z.imag**3 for z in places)
        # In an equation, a label on the axis at either end would read as a factor.
        labelled = [(drawing.points[v] - centre) * turn for v in graph.flags if v in drawing.points]
        on_axis = not graph.room.width and any(abs(z.imag) < 1 < abs(z.real) for z in labelled)
        first = (round(labelled[0].real), -round(labelled[0].imag)) if labelled else ()
        return skew > 1, on_axis, round(height / 4), round(min(skew, 1), 2), -round(top_heavy), *first

    # Any mirror line is a principal axis, unless there are several.
    principal = -phase(sum((mark - centre) ** 2 for mark in marks)) / 2
    angles = [2 * pi * k / count for k in range(count)] + [principal + pi * k / 2 for k in range(4)]
    turn = min((rect(1, angle) for angle in angles), key=flaws)
    first = next((drawing.points[v] for v in graph.flags if v in drawing.points), centre)
    drawing = moved(drawing, turn, 0)
    return moved(mirrored(drawing), -1, 0) if ((first - centre) * turn).real > 1 else drawing
