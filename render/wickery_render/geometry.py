"""Where a scene's ink lies: its bounds, and its strokes once their gaps are cut."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from math import dist, sqrt

from wickery_render.scene import Bounds, Box, Disc, Item, Point, Scene, Stroke, between, union
from wickery_render.typeset import label_bounds

Curve = Sequence[Point]  # one cubic: start, two controls, end


def curves(points: Sequence[Point]) -> Iterator[Curve]:
    return (points[k : k + 4] for k in range(0, len(points) - 1, 3))


def blossom(curve: Curve, r: float, s: float, t: float) -> Point:
    """De Casteljau's construction, with one parameter for each round. All three equal give a point on it."""
    a, b, c = (between(p, q, r) for p, q in zip(curve, curve[1:]))
    return between(between(a, b, s), between(b, c, s), t)


def span(values: Sequence[float]) -> tuple[float, float]:
    """The least and the greatest value of one coordinate along a chain of curves."""
    low, high = min(values[::3]), max(values[::3])
    for k in range(0, len(values) - 1, 3):
        p, q, r, s = values[k : k + 4]
        if low <= q <= high and low <= r <= high:
            continue
        a, b, c = s - 3 * r + 3 * q - p, r - 2 * q + p, q - p  # the slope is 3 (a t^2 + 2 b t + c)
        root = sqrt(max(b * b - a * c, 0))
        for t in (c / d for d in (-b - root, -b + root) if d):
            if 0 < t < 1:
                value = p + t * (3 * c + t * (3 * b + t * a))
                low, high = min(low, value), max(high, value)
    return low, high


def item_bounds(item: Item) -> Bounds:
    """Without the width of the pen."""
    if isinstance(item, Stroke):
        (left, right), (bottom, top) = map(span, zip(*item.points))
        return Bounds(left, bottom, right, top)
    x, y = item.at
    if isinstance(item, Disc):
        return Bounds(x, y, x, y).grown(item.radius)
    if isinstance(item, Box):
        return Bounds(x - item.width / 2, y - item.height / 2, x + item.width / 2, y + item.height / 2)
    return label_bounds(item)


def bounds(scene: Scene) -> Bounds:
    return union(map(item_bounds, scene.items))


def visible_parts(stroke: Stroke, gap: float) -> list[Sequence[Point]]:
    """The chains of curves that are left when all within `gap` of a crossing is taken out."""
    if not stroke.gaps:
        return [stroke.points]
    parts: list[list[Point]] = []
    for curve in curves(stroke.points):
        for start, stop in clear_stretches(curve, stroke.gaps, gap):
            first, *rest = (blossom(curve, *[start] * (3 - k), *[stop] * k) for k in range(4))
            if not parts or dist(parts[-1][-1], first) > 1e-6:
                parts.append([first])
            parts[-1] += rest
    return list(parts)


def clear_stretches(curve: Curve, crossings: Sequence[Point], gap: float) -> list[tuple[float, float]]:
    """The ranges of a curve's parameter over which it keeps clear of the crossings."""
    length = sum(map(dist, curve, curve[1:]))
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = curve

    def room(t: float) -> float:
        a, b, c, d = (1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3
        point = a * x0 + b * x1 + c * x2 + d * x3, a * y0 + b * y1 + c * y2 + d * y3
        return min(dist(point, crossing) for crossing in crossings) - gap

    # No point moves faster than 3 * length, so a step as long as the room skips no edge of a gap.
    t, here = 0.0, room(0)
    edges = [0.0] if here > 0 else []
    while t < 1:
        later = min(1.0, t + max(abs(here), gap / 2) / (3 * length + gap))
        there = room(later)
        if (here > 0) != (there > 0):
            edges.append(t + (later - t) * here / (here - there))
        t, here = later, there
    return list(zip(edges[::2], [*edges[1::2], 1.0]))
