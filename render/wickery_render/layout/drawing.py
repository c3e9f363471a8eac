"""A graph's points and routes with the space that they take, and ways to set several together."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wickery_render.layout.arcs import Arc, Route, separation
from wickery_render.layout.blocktree import Block

MARGIN = 3.0  # between things that are not joined
APART = 8.0  # between pieces
WIDEST_ROW = 240.0  # pieces without legs wrap into rows about this wide


class Capsule(NamedTuple):
    """The space that something takes: all within `radius` of a segment."""

    start: complex
    end: complex
    radius: float
    vertices: frozenset[int]  # things that share one are kept apart by their angles
    block: Block
    flag: bool = False  # for a label


class Drawing(NamedTuple):
    points: dict[int, complex]
    routes: dict[int, Route]  # by edge, from its u to its v
    capsules: list[Capsule]


def collisions(capsules: Sequence[Capsule]) -> Iterator[tuple[Capsule, Capsule]]:
    discs = [((c.start + c.end) / 2, abs(c.end - c.start) / 2 + c.radius + MARGIN / 2, c) for c in capsules]
    for number, (middle, reach, first) in enumerate(discs):
        for other, far, second in discs[:number]:
            if (
                abs(middle - other) < reach + far
                and first.block is not second.block
                and first.vertices.isdisjoint(second.vertices)
                and separation(*first[:2], *second[:2]) < first.radius + second.radius + MARGIN - 1e-6
            ):
                yield first, second


def extent(drawing: Drawing) -> tuple[float, float, float, float]:
    discs = [(point, capsule.radius) for capsule in drawing.capsules for point in capsule[:2]]
    return (
        min(z.real - radius for z, radius in discs),
        min(z.imag - radius for z, radius in discs),
        max(z.real + radius for z, radius in discs),
        max(z.imag + radius for z, radius in discs),
    )


def moved(drawing: Drawing, turn: complex, shift: complex) -> Drawing:
    return Drawing(
        {v: turn * point + shift for v, point in drawing.points.items()},
        {
            edge: tuple(Arc(turn * start + shift, turn * end + shift, bend) for start, end, bend in route)
            for edge, route in drawing.routes.items()
        },
        [Capsule(turn * c.start + shift, turn * c.end + shift, *c[2:]) for c in drawing.capsules],
    )


def mirrored(drawing: Drawing) -> Drawing:
    """Upside down."""
    return Drawing(
        {v: point.conjugate() for v, point in drawing.points.items()},
        {
            edge: tuple(Arc(start.conjugate(), end.conjugate(), -bend) for start, end, bend in route)
            for edge, route in drawing.routes.items()
        },
        [Capsule(c.start.conjugate(), c.end.conjugate(), *c[2:]) for c in drawing.capsules],
    )


def merged(drawings: Sequence[Drawing]) -> Drawing:
    return Drawing(
        {v: point for drawing in drawings for v, point in drawing.points.items()},
        {edge: route for drawing in drawings for edge, route in drawing.routes.items()},
        [capsule for drawing in drawings for capsule in drawing.capsules],
    )


def side_by_side(drawings: Sequence[Drawing]) -> Drawing:
    if len(drawings) == 1:
        return drawings[0]
    placed, right = [], 0.0
    for drawing in drawings:
        box = extent(drawing)
        placed.append(moved(drawing, 1, right - box[0]))
        right += box[2] - box[0] + APART
    return merged(placed)


def in_rows(drawings: Sequence[Drawing]) -> Drawing:
    """Largest first, in centred rows."""
    rows: list[list[Drawing]] = [[]]
    width = 0.0
    for drawing in sorted(drawings, key=lambda drawing: -len(drawing.routes)):
        box = extent(drawing)
        width += box[2] - box[0] + APART
        if width > WIDEST_ROW and rows[-1]:
            rows.append([])
            width = box[2] - box[0] + APART
        rows[-1].append(drawing)
    if len(rows) == 1:
        return side_by_side(rows[0])
    placed, bottom = [], 0.0
    for row in map(side_by_side, rows):
        box = extent(row)
        placed.append(moved(row, 1, complex(-(box[0] + box[2]) / 2, bottom - box[3])))
        bottom -= box[3] - box[1] + APART
    return moved(merged(placed), 1, -1j * (bottom + APART) / 2)
