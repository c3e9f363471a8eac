"""The scene: what layout makes and every back end translates.

Lengths are in points, y runs upwards, and y = 0 is the math axis. Items are painted in order. Each has a
`pen`, the name of one of the style's pens, and may be tied to named coordinates, so that in TikZ it follows
when a person moves one of them.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

Point = tuple[float, float]


class Stroke(NamedTuple):
    """A chain of cubic Bezier curves: a start, then two controls and an end for each."""

    points: tuple[Point, ...]
    pen: str = "line"
    ends: tuple[str, str] = ("", "")  # the coordinates that its start and its end are tied to
    gaps: tuple[Point, ...] = ()  # where it passes under another line, and is broken


class Disc(NamedTuple):
    at: Point
    radius: float
    pen: str = "dot"
    anchor: str = ""


class Box(NamedTuple):
    at: Point  # the centre
    width: float
    height: float
    pen: str = "tensor"
    anchor: str = ""


class Label(NamedTuple):
    """Mathematics, without dollar signs, that both mathtext and pdflatex read. `at` is on its baseline."""

    at: Point
    latex: str
    size: float
    pen: str = "label"
    anchor: str = ""
    align: Literal["left", "centre", "right"] = "centre"


Item = Stroke | Disc | Box | Label


class Scene(NamedTuple):
    items: tuple[Item, ...] = ()
    coordinates: tuple[tuple[str, Point], ...] = ()  # names of ASCII letters, digits and hyphens


class Bounds(NamedTuple):
    left: float
    bottom: float
    right: float
    top: float

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def height(self) -> float:
        return self.top - self.bottom

    def grown(self, margin: float) -> Bounds:
        return Bounds(self.left - margin, self.bottom - margin, self.right + margin, self.top + margin)


def union(boxes: Iterable[Bounds]) -> Bounds:
    left, bottom, right, top = zip(*(list(boxes) or [Bounds(0, 0, 0, 0)]))
    return Bounds(min(left), min(bottom), max(right), max(top))


def between(start: Point, end: Point, share: float) -> Point:
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])


def polyline(corners: Sequence[Point]) -> tuple[Point, ...]:
    """The points of a stroke that runs straight from corner to corner."""
    points = [corners[0]]
    for start, end in zip(corners, corners[1:]):
        points += [between(start, end, 1 / 3), between(start, end, 2 / 3), end]
    return tuple(points)


def shifted(scene: Scene, dx: float, dy: float) -> Scene:
    def moved(item: Item) -> Item:
        if isinstance(item, Stroke):
            points = tuple([(x + dx, y + dy) for x, y in item.points])
            return Stroke(points, item.pen, item.ends, tuple([(x + dx, y + dy) for x, y in item.gaps]))
        return item._replace(at=(item.at[0] + dx, item.at[1] + dy))

    coordinates = tuple((name, (x + dx, y + dy)) for name, (x, y) in scene.coordinates)
    return Scene(tuple(map(moved, scene.items)), coordinates)
