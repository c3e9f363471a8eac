"""Brackets over a row: each gets a track, so that one encloses what lies within it."""

from __future__ import annotations

from collections.abc import Sequence

from wickery_render.layout.arcs import Route, rounded

Span = tuple[float, float]


def tracks(spans: Sequence[Span]) -> list[int]:
    """From 1. A span lies beyond those that it holds, and on another track than any that it overlaps."""
    levels = [0] * len(spans)
    ordered = [(min(span), max(span)) for span in spans]
    for number in sorted(range(len(spans)), key=lambda k: round(ordered[k][1] - ordered[k][0], 3)):
        start, stop = ordered[number]
        level, taken = 1, set()
        for (first, last), other in zip(ordered, levels):
            if other and first < stop and start < last:
                taken.add(other)
                if start <= first and last <= stop:
                    level = max(level, other + 1)
        while level in taken:
            level += 1
        levels[number] = level
    return levels


def bracket(start: complex, end: complex, y: float, corner: float) -> Route:
    """Straight up or down from each end, and level at `y`."""
    return rounded([start, complex(start.real, y), complex(end.real, y), end], corner)
