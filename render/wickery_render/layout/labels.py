"""Place each label at the first of its perches where it touches nothing."""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, pairwise
from math import ceil, hypot, pi, sqrt
from typing import NamedTuple

from wickery_render.glyphs import AXIS
from wickery_render.layout.arcs import Route, along, distance, length
from wickery_render.scene import Bounds, Box, Disc, Label
from wickery_render.style import Style
from wickery_render.typeset import measure

PERCHES_TRIED = 400
SAG = 0.4  # of the chords that stand for an arc
SNUG = 0.7  # the share of the style's clearance that a label needs from what it does not belong to


class Perch(NamedTuple):
    """A label stands clear of a disc at this point, in this direction. With no direction it is centred."""

    at: complex
    towards: complex = 0
    radius: float = 0


class Note(NamedTuple):
    latex: str
    perches: Iterable[Perch]
    anchor: str
    pen: str


def round_node(at: complex, radius: float, taken: Sequence[complex], liked: complex) -> Iterator[Perch]:
    """In the widest angles between the directions `taken`, or nearest to `liked`, and then further out."""
    walls = sorted(map(phase, taken))
    angles = (
        [(b - a, rect(1, (a + b) / 2)) for a, b in pairwise([*walls, walls[0] + 2 * pi])] if walls else []
    )
    angles.sort(key=lambda gap: -round(gap[0] + 0.2 * (gap[1] / liked).real, 3))
    headings = [heading for width, heading in angles if width > 0.3]
    headings += [liked * rect(1, k * side * pi / 8) for k in range(9) for side in (1, -1)][1:-1]
    for further in (0, 1.5, 3, 5, 7, 10, 14, 19, 25, 32, 40, 50):
        yield from (Perch(at, heading, radius + further) for heading in headings)


def beside(routes: Sequence[Route], sides: Sequence[int] = (1, -1)) -> Iterator[Perch]:
    """Next to one of these lines, near its middle if there is room, and on its left (1) or right (-1)."""
    for further in (0, 2, 5, 9):
        for shares in ((0.5,), (0.35, 0.65, 0.2, 0.8)):
            for side in sides:
                for route in routes:
                    for share in shares:
                        point, heading = along(route, share)
                        yield Perch(point, 1j * side * heading, further)


def near_start(route: Route, skip: float) -> Iterator[Perch]:
    """Next to a line, just past the first `skip` of it."""
    whole = length(route)
    for further in (0, 2, 5, 9):
        for step in range(7):
            point, heading = along(route, min(1, (skip + 3 + 1.5 * step) / whole))
            upper = 1j * heading * (1 if heading.real > 0 else -1)
            yield from (Perch(point, side * upper, further) for side in (1, -1))


class Obstacles:
    """Everything that labels keep clear of, filed by the cells of a grid that it touches."""

    CELL = 32

    def __init__(
        self, lines: Iterable[tuple[Route, float]], nodes: Iterable[Disc | Box], texts: Iterable[Bounds]
    ) -> None:
        self.cells: dict[tuple[int, int], list[tuple[Bounds, complex, complex, float]]] = {}
        for route, width in lines:
            for arc in route:
                count = ceil(sqrt(arc.sagitta / SAG)) if arc.bend else 0
                points = [arc.start, *(arc.at(k / count) for k in range(1, count)), arc.end]
                for a, b in pairwise(points):
                    self._add_segment(a, b, width + SAG * bool(count))
        for node in nodes:
            at = complex(*node.at)
            if isinstance(node, Disc):
                self._add_segment(at, at, node.radius)
            else:
                self.add_box(_around(at, node.width, node.height))
        for box in texts:
            self.add_box(box)

    def _add_segment(self, a: complex, b: complex, radius: float) -> None:
        left, right = (a.real, b.real) if a.real < b.real else (b.real, a.real)
        bottom, top = (a.imag, b.imag) if a.imag < b.imag else (b.imag, a.imag)
        entry = Bounds(left - radius, bottom - radius, right + radius, top + radius), a, b, radius
        for cell in self._cells(entry[0]):
            self.cells.setdefault(cell, []).append(entry)

    def add_box(self, box: Bounds) -> None:
        for cell in self._cells(box):
            self.cells.setdefault(cell, []).append((box, 0, 0, -1))

    def _cells(self, box: Bounds) -> list[tuple[int, int]]:
        left, bottom, right, top = [int(edge // self.CELL) for edge in box]
        return [(x, y) for x in range(left, right + 1) for y in range(bottom, top + 1)]

    def room(self, box: Bounds, enough: float) -> float:
        """The distance from a box to the nearest obstacle, if that is less than `enough`."""
        least, (left, bottom, right, top) = enough, box
        for cell in self._cells(box.grown(enough)):
            for (west, south, east, north), a, b, radius in self.cells.get(cell, ()):
                apart = max(west - right, left - east, south - top, bottom - north)
                if apart < least:
                    least = min(least, apart if radius < 0 else _from_box(box, a, b) - radius)
        return least


def _around(centre: complex, width: float, height: float) -> Bounds:
    x, y = centre.real, centre.imag
    return Bounds(x - width / 2, y - height / 2, x + width / 2, y + height / 2)


def _from_box(box: Bounds, a: complex, b: complex) -> float:
    """The distance to a segment."""
    left, bottom, right, top = box
    least = min(
        hypot(max(left - z.real, 0, z.real - right), max(bottom - z.imag, 0, z.imag - top)) for z in (a, b)
    )
    if a == b:
        return least
    corners = [complex(x, y) for x in (left, right) for y in (bottom, top)]
    sides = [((corner - a) / (b - a)).imag for corner in corners]
    apart = max(
        left - max(a.real, b.real),
        min(a.real, b.real) - right,
        bottom - max(a.imag, b.imag),
        min(a.imag, b.imag) - top,
    )
    if apart <= 0 and min(sides) < 0 < max(sides):
        return 0
    return min(least, *(distance(corner, a, b) for corner in corners))


def _reach(towards: complex, half: complex, radius: float) -> float:
    """How far a box's centre must go in a direction for the box to stay `radius` from where it started."""
    x, y = abs(towards.real), abs(towards.imag)
    if x * half.imag >= y * (half.real + radius):
        return (half.real + radius) / x
    if y * half.real >= x * (half.imag + radius):
        return (half.imag + radius) / y
    middle = x * half.real + y * half.imag
    return middle + sqrt(max(0, middle**2 - abs(half) ** 2 + radius**2))


def place_label(note: Note, obstacles: Obstacles, style: Style) -> Label:
    """If no perch has room, at the one that has most."""
    size, enough = style.label_size, SNUG * style.clearance
    width, height, depth = measure(note.latex, size)
    best = None
    for at, towards, radius in islice(note.perches, PERCHES_TRIED):
        if not towards:
            baseline = at - 0.5j * (height - depth)
        elif abs(towards.imag) < 0.01:  # on the axis, as in a line of text
            baseline = at + towards * (radius + style.clearance + width / 2) - 1j * AXIS * size
        else:
            # Letters with and without an ascender share a baseline, unless the label must hug a line.
            top = max(height, 0.69 * size * (note.pen == "label"))
            half = complex(width, top + depth) / 2
            baseline = at + towards * _reach(towards, half, radius + style.clearance) - 0.5j * (top - depth)
        x, y = baseline.real, baseline.imag
        box = Bounds(x - width / 2, y - depth, x + width / 2, y + height)
        room = obstacles.room(box, enough)
        if best is None or room > best[0]:
            best = room, box, (x, y)
        if room >= enough:
            break
    assert best, "a note has a perch"
    obstacles.add_box(best[1])
    return Label(best[2], note.latex, size, note.pen, note.anchor)
