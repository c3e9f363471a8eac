"""What a view draws on: named points, wires, nodes and labels that are still to be placed."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from math import hypot, inf, pi, tan
from operator import sub
from typing import NamedTuple

from wickery_render.glyphs import AXIS
from wickery_render.layout.arcs import Arc, Route, crossings, cubics, wave
from wickery_render.layout.labels import Note, Obstacle, Perch, node_obstacle, place_label
from wickery_render.scene import Bounds, Box, Disc, Item, Label, Point, Scene, Stroke
from wickery_render.style import Style
from wickery_render.typeset import centred, label_bounds, measure

WAVELENGTH, AMPLITUDE = 4.0, 1.1
PADDING = 2.0  # between a node's outline and its name


class Wire(NamedTuple):
    route: Route
    pen: str
    ends: tuple[str, str]


def xy(point: complex) -> Point:
    return point.real, point.imag


def box_size(latex: str, style: Style) -> complex:
    """The width and height of a box for this name. Single letters all get the same square."""
    width, height, depth = measure(latex, style.label_size)
    side = 1.4 * style.label_size
    return complex(max(side, width + 2 * PADDING), max(side, height + depth + 2 * PADDING))


def _stacked(rows: Sequence[str], size: float) -> list[Label]:
    """One above the other, centred on 0."""
    heights = [sum(measure(row, size)[1:]) + 1.5 for row in rows]
    tops = accumulate(heights, sub, initial=sum(heights) / 2)
    return [centred((0, top - height / 2), row, size) for row, top, height in zip(rows, tops, heights)]


@lru_cache(maxsize=1024)
def _inscription(rows: tuple[str, ...], size: float, limit: float) -> tuple[list[Label], float]:
    """The labels, and the radius that holds them. What comes near the limit is set a size smaller."""
    labels = _stacked(rows, size)
    corners = (
        hypot(box.right, max(box.top, -box.bottom)) + 0.35 * PADDING for box in map(label_bounds, labels)
    )
    radius = max(corners, default=0)
    return (labels, radius) if radius < 0.9 * limit else _inscription(rows, 0.875 * size, inf)


def disc_radius(rows: Sequence[str], least: float, style: Style) -> float:
    """Of a disc that holds these rows of text."""
    return max(least, _inscription(tuple(rows), style.label_size, style.blob_radius)[1])


class Sketch:
    """Wires pass under those drawn before them, and nodes cover the ends of their wires."""

    def __init__(self, style: Style, moves: Mapping[str, Point]) -> None:
        self.style, self.moves = style, moves
        self.points: dict[str, complex] = {}
        self.wires: list[Wire] = []
        self.nodes: list[Disc | Box] = []
        self.texts: list[Label] = []
        self.notes: list[Note] = []

    def pin(self, name: str, at: complex) -> complex:
        """Name a point. Gives where it is once the author has moved it."""
        self.points[name] = at + complex(*self.moves.get(name, (0, 0)))
        return self.points[name]

    def wire(self, route: Route, pen: str, start: str = "", end: str = "") -> None:
        if route := tuple([arc for arc in route if abs(arc.end - arc.start) > 1e-6]):
            self.wires.append(Wire(route, pen, (start, end)))

    def disc(self, name: str, radius: float, pen: str, rows: Sequence[str] = ()) -> None:
        self.nodes.append(Disc(xy(self.points[name]), radius, pen, name))
        self._inscribe(name, _inscription(tuple(rows), self.style.label_size, self.style.blob_radius)[0])

    def box(self, name: str, latex: str) -> None:
        self.nodes.append(Box(xy(self.points[name]), *xy(box_size(latex, self.style)), "tensor", name))
        self._inscribe(name, _stacked([latex], self.style.label_size))

    def junction(self, at: complex) -> None:
        """A small dot, where an index branches or ends."""
        self.nodes.append(Disc(xy(at), 0.75 * self.style.dot_radius))

    def _inscribe(self, name: str, labels: Sequence[Label]) -> None:
        for label in labels:
            self.texts.append(label._replace(at=xy(self.points[name] + complex(*label.at)), anchor=name))

    def text(self, at: complex, latex: str, size: float, anchor: str = "") -> None:
        """Mathematics whose axis starts at a point."""
        self.texts.append(Label((at.real, at.imag - AXIS * size), latex, size, "label", anchor, "left"))

    def note(self, latex: str, perches: Iterable[Perch], anchor: str = "", pen: str = "label") -> None:
        """A label for the first of the perches that has room."""
        if latex:
            self.notes.append(Note(latex, perches, anchor, pen))

    def scene(self) -> Scene:
        items: list[Item] = []
        for (route, pen, ends), gaps in zip(self.wires, _gaps(self.wires, self.nodes)):
            items.append(Stroke(_curves(route, pen == "wave"), pen, ends, tuple(map(xy, gaps))))
        items += [*self.nodes, *self.texts]
        if self.notes:
            obstacles = [*map(node_obstacle, self.nodes), *(Obstacle(label_bounds(t)) for t in self.texts)]
            for route, pen, _ in self.wires:
                width = AMPLITUDE * (pen == "wave")
                obstacles += [Obstacle(_frame(arc, width), arc, width) for arc in route]
            items += [place_label(note, obstacles, self.style) for note in self.notes]
        return Scene(tuple(items), tuple((name, xy(at)) for name, at in self.points.items()))


# The diagrams of a sum have most of their arcs in common, so what is worked out for one is kept.
@lru_cache(maxsize=4096)
def _curves(route: Route, wavy: bool) -> tuple[Point, ...]:
    return tuple(map(xy, wave(route, WAVELENGTH, AMPLITUDE) if wavy else cubics(route)))


@lru_cache(maxsize=4096)
def _frame(arc: Arc, width: float) -> Bounds:
    """A box that holds an arc of less than a whole turn."""
    start, end, bend = arc
    if abs(bend) > pi / 2:
        return Bounds(*xy(arc.centre), *xy(arc.centre)).grown(abs(start - arc.centre) + width)
    bulge = 0.5j * (end - start) * tan(bend / 2)
    xs, ys = zip(*map(xy, (start, end, start + bulge, end + bulge)))
    return Bounds(min(xs), min(ys), max(xs), max(ys)).grown(width + 1e-6)


def _covers(node: Disc | Box, point: complex) -> bool:
    away = point - complex(*node.at)
    if isinstance(node, Disc):
        return abs(away) <= node.radius
    return abs(away.real) <= node.width / 2 and abs(away.imag) <= node.height / 2


def _gaps(wires: Sequence[Wire], nodes: Sequence[Disc | Box]) -> list[list[complex]]:
    """For each wire, where it passes under another. A sweep from the left finds the arcs that may meet."""
    spans = [(*_frame(arc, 0), number, arc) for number, wire in enumerate(wires) for arc in wire.route]
    spans.sort(key=lambda span: span[0])
    gaps: list[list[complex]] = [[] for _ in wires]
    for count, (_, bottom, right, top, first, arc) in enumerate(spans, 1):
        for left, low, _, high, second, other in islice(spans, count, None):
            if left > right:
                break
            if first == second or low > top or high < bottom:
                continue
            for point in crossings(arc, other):
                under, a, b = gaps[max(first, second)], wires[first].route, wires[second].route
                met = [a[0].start, a[-1].end, b[0].start, b[-1].end, *under]
                if min([abs(point - p) for p in met]) > 0.05 and not any(_covers(n, point) for n in nodes):
                    under.append(point)
    return gaps
