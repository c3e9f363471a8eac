"""Place each label at the first of its perches where it touches nothing."""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import islice, pairwise, product
from math import ceil, hypot, pi, sqrt
from typing import NamedTuple

from wickery_render.glyphs import AXIS
from wickery_render.layout.arcs import Arc, Route, along, distance, length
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


def beside(routes: Sequence[Route]) -> Iterator[Perch]:
    """Next to one of these lines, at its middle and on its left if there is room."""
    for steps in ((0, 0.5, 1), (2,), (5,), (9,)):
        for shares in ((0.5,), (0.35, 0.65, 0.2, 0.8)):
            for side, route, share in product((1, -1), routes, shares):
                point, heading = along(route, share)
                yield from (Perch(point, 1j * side * heading, further) for further in steps)


def near_start(route: Route, skip: float) -> Iterator[Perch]:
    """Next to a line, just past the first `skip` of it."""
    whole = length(route)
    for further in (0, 2, 5, 9):
        for step in range(7):
            point, heading = along(route, min(1, (skip + 3 + 1.5 * step) / whole))
            upper = 1j * heading * (1 if heading.real > 0 else -1)
            yield from (Perch(point, side * upper, further) for side in (1, -1))
    yield from round_node(along(route, 0.4)[0], 0, [], 1j)


class Obstacle(NamedTuple):
    """All within `radius` of an arc. Without an arc, the whole of its box."""

    box: Bounds
    arc: Arc | None = None
    radius: float = 0


def node_obstacle(node: Disc | Box) -> Obstacle:
    at = complex(*node.at)
    if isinstance(node, Disc):
        return Obstacle(_around(at, 2 * node.radius, 2 * node.radius), Arc(at, at), node.radius)
    return Obstacle(_around(at, node.width, node.height))


@lru_cache(maxsize=4096)
def _segments(arc: Arc) -> list[tuple[complex, complex]]:
    count = ceil(sqrt(arc.sagitta / SAG))
    return list(pairwise([arc.start, *(arc.at(k / count) for k in range(1, count)), arc.end]))


def _room(box: Bounds, obstacles: Sequence[Obstacle], enough: float) -> float:
    """The distance from a box to the nearest obstacle, if that is less than `enough`."""
    least, (left, bottom, right, top) = enough, box
    x0, y0, x1, y1 = box.grown(enough)
    for (west, south, east, north), arc, radius in obstacles:
        if west > x1 or east < x0 or south > y1 or north < y0:
            continue
        if arc is None:
            least = min(least, max(west - right, left - east, south - top, bottom - north))
            continue
        radius += SAG * bool(arc.bend)
        middle, far = complex(left + right, bottom + top) / 2, hypot(right - left, top - bottom) / 2 + radius
        for a, b in _segments(arc):
            if abs((a + b) / 2 - middle) - abs(b - a) / 2 - far < least:
                least = min(least, _from_box(box, a, b) - radius)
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


def place_label(note: Note, obstacles: list[Obstacle], style: Style) -> Label:
    """If no perch has room, at the one that has most. The label joins the obstacles."""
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
        room = _room(box, obstacles, enough)
        if best is None or room > best[0]:
            best = room, box, (x, y)
        if room >= enough:
            break
    assert best, "a note has a perch"
    obstacles.append(Obstacle(best[1]))
    return Label(best[2], note.latex, size, note.pen, note.anchor)
