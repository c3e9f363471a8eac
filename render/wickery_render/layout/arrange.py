"""Lay out a whole graph: choose how each connected piece is drawn, and set the pieces side by side."""

from __future__ import annotations

from cmath import rect
from collections.abc import Callable, Hashable, Sequence
from math import gcd, pi

from wickery_render.layout.arcs import Arc
from wickery_render.layout.assemble import Capsule, Drawing, assemble
from wickery_render.layout.blocktree import Block, hang, rooted, split
from wickery_render.layout.graph import Form, Graph
from wickery_render.layout.planar import components
from wickery_render.layout.rim import core_edges

Rim = Callable[[Graph, Sequence[int], Sequence[Hashable]], Form]
APART = 7.0  # between pieces
WIDEST_ROW = 170.0  # pieces without legs wrap into rows about this wide


def arrange(graph: Graph, legs: Sequence[int], kinds: Sequence[Hashable], rim: Rim) -> Drawing:
    """Two legs lie left and right. More stand round a rim, where those of one kind may change places."""
    if len(legs) < 3:
        return in_a_row(graph, legs)
    core = core_edges(graph, legs)
    form = rim(graph._replace(edges=tuple(graph.edges[edge] for edge in core)), legs, kinds)
    form = form._replace(
        bends={core[k]: bend for k, bend in form.bends.items()},
        corners={core[k]: via for k, via in form.corners.items()},
    )
    root = Block(core, sorted(form.points), form=form)
    hang(graph, root, split(graph, [edge for edge in range(len(graph.edges)) if edge not in core]))
    centre = assemble(graph, root)
    rest = [_piece(graph, part, []) for part in _parts(graph) if part[0] not in centre.points]
    return _side_by_side([centre, _in_rows(rest)] if rest else [centre])


def in_a_row(graph: Graph, legs: Sequence[int]) -> Drawing:
    """Each piece has at most two of the legs, and runs from the first to the second."""
    held, loose = [], []
    for part in _parts(graph):
        ends = [leg for leg in legs if leg in part]
        if ends:
            last = len(legs) == 2 and ends == [legs[1]]
            piece = _piece(graph, part, ends)
            held.append((legs.index(ends[0]), _moved(piece, -1, 0) if last else piece))
        else:
            loose.append(_piece(graph, part, []))
    pieces = [piece for _, piece in sorted(held, key=lambda item: item[0])]
    return _side_by_side([*pieces, _in_rows(loose)] if loose else pieces)


def _parts(graph: Graph) -> list[list[int]]:
    return components(range(len(graph.radii)), (edge[:2] for edge in graph.edges))


def _piece(graph: Graph, part: list[int], ends: list[int]) -> Drawing:
    edges = [number for number, edge in enumerate(graph.edges) if edge.u in part]
    if not edges:
        size = graph.radii[part[0]] + 2 * graph.flags.get(part[0], 0)
        return Drawing({part[0]: 0}, {}, [Capsule(0, 0, size, frozenset(part), Block([], part))])
    root = rooted(graph, edges, ends)
    drawing = assemble(graph, root)
    if ends:
        return drawing
    drawing = _upright(drawing, root)
    box = _box(drawing)
    return _moved(drawing, 1, -1j * (box[1] + box[3]) / 2)


def _upright(drawing: Drawing, root: Block) -> Drawing:
    """Turn a piece without legs so that it has a mirror line upright or level, and lies low."""
    if len(root.vertices) == 1 and not root.children:
        return _moved(drawing, 1j, 0)
    count = 2 * max(len(root.form.outward), 1 + len(root.children.get(root.vertices[0], ())))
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
        return skew > 1, round(height / 4), round(min(skew, 1), 2), -round(top_heavy)

    return _moved(drawing, min((rect(1, 2 * pi * k / count) for k in range(count)), key=flaws), 0)


def _box(drawing: Drawing) -> tuple[float, float, float, float]:
    discs = [(point, capsule.radius) for capsule in drawing.capsules for point in capsule[:2]]
    return (
        min(z.real - radius for z, radius in discs),
        min(z.imag - radius for z, radius in discs),
        max(z.real + radius for z, radius in discs),
        max(z.imag + radius for z, radius in discs),
    )


def _moved(drawing: Drawing, turn: complex, shift: complex) -> Drawing:
    return Drawing(
        {v: turn * point + shift for v, point in drawing.points.items()},
        {
            edge: tuple(Arc(turn * start + shift, turn * end + shift, bend) for start, end, bend in route)
            for edge, route in drawing.routes.items()
        },
        [Capsule(turn * c.start + shift, turn * c.end + shift, *c[2:]) for c in drawing.capsules],
    )


def _merged(drawings: Sequence[Drawing]) -> Drawing:
    return Drawing(
        {v: point for drawing in drawings for v, point in drawing.points.items()},
        {edge: route for drawing in drawings for edge, route in drawing.routes.items()},
        [capsule for drawing in drawings for capsule in drawing.capsules],
    )


def _side_by_side(drawings: Sequence[Drawing]) -> Drawing:
    if len(drawings) == 1:
        return drawings[0]
    placed, right = [], 0.0
    for drawing in drawings:
        box = _box(drawing)
        placed.append(_moved(drawing, 1, right - box[0]))
        right += box[2] - box[0] + APART
    return _merged(placed)


def _in_rows(drawings: Sequence[Drawing]) -> Drawing:
    """Largest first, in centred rows."""
    if len(drawings) == 1:
        return drawings[0]
    rows: list[list[Drawing]] = [[]]
    width = 0.0
    for drawing in sorted(drawings, key=lambda drawing: -len(drawing.routes)):
        box = _box(drawing)
        width += box[2] - box[0] + APART
        if width > WIDEST_ROW and rows[-1]:
            rows.append([])
            width = box[2] - box[0] + APART
        rows[-1].append(drawing)
    placed, bottom = [], 0.0
    for row in map(_side_by_side, rows):
        box = _box(row)
        placed.append(_moved(row, 1, complex(-(box[0] + box[2]) / 2, bottom - box[3])))
        bottom -= box[3] - box[1] + APART
    return _moved(_merged(placed), 1, -1j * (bottom + APART) / 2)
