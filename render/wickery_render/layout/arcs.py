"""Every line is a chain of circular arcs, which can be offset, measured and crossed exactly.

Points and directions are complex numbers.
"""

from __future__ import annotations

from cmath import phase, rect
from collections.abc import Sequence
from functools import lru_cache
from math import ceil, cos, pi, sin, sqrt, tan
from typing import NamedTuple

STRAIGHT = 1e-4  # a smaller bend is none


class Arc(NamedTuple):
    start: complex
    end: complex
    bend: float = 0.0  # the angle from the chord to the first tangent, positive to the left

    @property
    def straight(self) -> bool:
        return -STRAIGHT < self.bend < STRAIGHT

    @property
    def length(self) -> float:
        chord = abs(self.end - self.start)
        return chord if self.straight else chord * self.bend / sin(self.bend)

    @property
    def sagitta(self) -> float:
        return abs((self.end - self.start) * tan(self.bend / 2)) / 2

    @property
    def centre(self) -> complex:
        return (self.start + self.end) / 2 - 0.5j * (self.end - self.start) / tan(self.bend)

    def at(self, share: float) -> complex:
        start, end, bend = self
        if -STRAIGHT < bend < STRAIGHT:
            return start + share * (end - start)
        return start + (end - start) * rect(sin(share * bend) / sin(bend), bend * (1 - share))

    def distance(self, point: complex) -> float:
        if self.straight:
            return distance(point, self.start, self.end)
        centre = self.centre
        foot = centre + abs(self.start - centre) * unit(point - centre)
        return min(abs(point - at) for at in (self.start, self.end, *[foot] * _holds(self, foot)))

    def heading(self, share: float) -> complex:
        return rect(1, phase(self.end - self.start) + self.bend * (1 - 2 * share))


Route = tuple[Arc, ...]


def unit(vector: complex) -> complex:
    return vector / abs(vector) if abs(vector) > 1e-9 else 1


def backwards(route: Route) -> Route:
    return tuple(Arc(end, start, -bend) for start, end, bend in reversed(route))


def biarc(start: complex, end: complex, out: float, back: float) -> Route:
    """The smooth line that makes these two angles with its chord. Equal angles give one arc."""
    if abs(out - back) < STRAIGHT:
        return (Arc(start, end, out),)
    rise = (out + back) / 4
    joint = start + (end - start) * rect(0.5 / cos(rise), rise)
    return Arc(start, joint, out - rise), Arc(joint, end, back - rise)


def petal(at: complex, towards: complex, radius: float, opening: float) -> Route:
    """A self-loop that leaves at `opening` on each side: a circle for a right angle, else a teardrop."""
    tip = at + towards * (radius / sin(opening) + radius)
    left, right = (at + towards * rect(radius / tan(opening), side * opening) for side in (1, -1))
    bend = (opening + pi / 2) / 2
    if opening > pi / 2 - STRAIGHT:
        return Arc(at, tip, bend), Arc(tip, at, bend)
    return Arc(at, left), Arc(left, tip, bend), Arc(tip, right, bend), Arc(right, at)


def rounded(corners: Sequence[complex], reach: float) -> Route:
    """A line through the corners, each cut by an arc that starts at most `reach` before it."""
    route, here, last = [], corners[0], len(corners) - 2
    for number, (before, corner, after) in enumerate(zip(corners, corners[1:], corners[2:]), 1):
        into, out = corner - before, after - corner
        cut = min(reach, abs(into) / (1 + (number > 1)), abs(out) / (1 + (number < last)))
        start, end = corner - cut * unit(into), corner + cut * unit(out)
        route += [Arc(here, start), Arc(start, end, -phase(unit(out) / unit(into)) / 2)]
        here = end
    return tuple(arc for arc in [*route, Arc(here, corners[-1])] if abs(arc.end - arc.start) > 1e-6)


def offset(route: Route, left: float) -> Route:
    if not left:
        return route
    return tuple(
        Arc(arc.start + 1j * left * arc.heading(0), arc.end + 1j * left * arc.heading(1), arc.bend)
        for arc in route
    )


def length(route: Route) -> float:
    return sum(arc.length for arc in route)


def part(route: Route, start: float, stop: float) -> Route:
    """What lies between two distances from the route's start."""
    kept = []
    for arc in route:
        whole = arc.length
        first, last = max(start, 0), min(stop, whole)
        if last - first > 1e-6:
            kept.append(Arc(arc.at(first / whole), arc.at(last / whole), arc.bend * (last - first) / whole))
        start, stop = start - whole, stop - whole
    return tuple(kept)


def joining(start: complex, out: complex, end: complex, back: complex) -> Route:
    """The smooth line between two points that has a given heading at each."""
    return biarc(start, end, phase(out / (end - start)), phase((end - start) / back))


def refitted(route: Route, start: complex, end: complex) -> Route:
    """The same shape between other ends."""
    origin, chord = route[0].start, route[-1].end - route[0].start
    if start == origin and end == route[-1].end:
        return route
    turn = (end - start) / chord if abs(chord) > 1e-6 else 1
    return tuple(Arc(start + turn * (a - origin), start + turn * (b - origin), bend) for a, b, bend in route)


def along(route: Route, share: float) -> tuple[complex, complex]:
    """The point and the heading at a share of the route's length."""
    lengths = [arc.length for arc in route]
    left = share * sum(lengths)
    for arc, whole in zip(route, lengths):
        if left <= whole and whole:
            return arc.at(left / whole), arc.heading(left / whole)
        left -= whole
    return route[-1].end, route[-1].heading(1)


def chords(route: Route, turn: float) -> list[Arc]:
    """The route in pieces that each turn through at most `turn`."""
    pieces = []
    for arc in route:
        count = ceil(2 * abs(arc.bend) / turn - 1e-6)
        if count <= 1:
            pieces.append(arc)
        else:
            points = [arc.start, *(arc.at(k / count) for k in range(1, count)), arc.end]
            pieces += [Arc(start, end, arc.bend / count) for start, end in zip(points, points[1:])]
    return pieces


def cubics(route: Route) -> list[complex]:
    points = [route[0].start]
    for start, end, bend in chords(route, pi / 2):
        handle = (end - start) / (3 * cos(bend / 2) ** 2)
        points += [start + handle * rect(1, bend), end - handle * rect(1, -bend), end]
    return points


def wave(route: Route, wavelength: float, amplitude: float) -> list[complex]:
    """Cubics for a sine along the route, one for each half wave."""
    whole = length(route)
    count = 2 * max(1, round(whole / wavelength))
    knots = [along(route, k / count) for k in range(count + 1)]
    points = [knots[0][0]]
    amplitude *= 1 if (route[-1].end - route[0].start).real > 0 else -1  # the first crest is uppermost
    for k, ((start, out), (end, back)) in enumerate(zip(knots, knots[1:])):
        handle = complex(0.42 * whole / count, (-1) ** k * 4 * amplitude / 3)
        points += [start + out * handle, end - back * handle.conjugate(), end]
    return points


def nearest(point: complex, start: complex, end: complex) -> complex:
    """On a segment."""
    share = ((point - start) / (end - start)).real if start != end else 0
    return start if share <= 0 else end if share >= 1 else start + share * (end - start)


def distance(point: complex, start: complex, end: complex) -> float:
    return abs(point - nearest(point, start, end))


def cross(a: complex, b: complex, c: complex, d: complex) -> bool:
    """Whether the segments ab and cd pass through each other."""
    first, second = (b - a).conjugate(), (d - c).conjugate()
    return (first * (c - a)).imag * (first * (d - a)).imag < -1e-12 and (second * (a - c)).imag * (
        second * (b - c)
    ).imag < -1e-12


def separation(a: complex, b: complex, c: complex, d: complex) -> float:
    """Between the segments ab and cd."""
    if cross(a, b, c, d):
        return 0
    return min(distance(a, c, d), distance(b, c, d), distance(c, a, b), distance(d, a, b))


@lru_cache(maxsize=1 << 15)
def crossings(first: Arc, second: Arc) -> list[complex]:
    """Where two arcs pass through each other. Touching is not crossing."""
    if second.straight:
        first, second = second, first
    if second.straight:
        base, heading, other = first.start, first.end - first.start, (second.end - second.start).conjugate()
        slant = (other * heading).imag
        points = [base + heading * (other * (second.start - base)).imag / slant] if abs(slant) > 1e-9 else []
    else:
        centre = second.centre
        radius = abs(second.start - centre)
        if first.straight:
            heading = unit(first.end - first.start)
            foot = first.start + heading * ((centre - first.start) / heading).real
        else:
            apart = first.centre - centre
            if abs(apart) < 1e-6:
                return []
            power = radius**2 - abs(first.start - first.centre) ** 2
            heading, foot = 1j * unit(apart), centre + apart * (0.5 + power / (2 * abs(apart) ** 2))
        square = radius**2 - abs(foot - centre) ** 2
        points = [foot + side * heading * sqrt(square) for side in (1, -1)] if square > 1e-4 else []
    return [point for point in points if _holds(first, point) and _holds(second, point)]


def _holds(arc: Arc, point: complex) -> bool:
    """Whether a point of the arc's line or circle is on the arc."""
    place = (point - arc.start) / (arc.end - arc.start)
    return -1e-7 <= place.real <= 1 + 1e-7 if arc.straight else place.imag * arc.bend >= -1e-7
