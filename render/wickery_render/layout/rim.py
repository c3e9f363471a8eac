"""Three or more legs: each has its place on the rim, and what joins them is stretched between."""

from __future__ import annotations

from cmath import rect
from collections.abc import Hashable, Sequence
from itertools import combinations
from math import pi

from wickery_render.layout.arcs import unit
from wickery_render.layout.graph import Form, Graph, bundles
from wickery_render.layout.inside import fill
from wickery_render.layout.planar import Embedding, around, blocks, embed, neighbours, sides

SWAPS_TRIED = 60


def place(number: int, count: int) -> complex:
    """Anticlockwise from the upper left, so that the first two legs come in from the left."""
    return rect(1, pi + (2 * number - 1) * pi / count)


def core_edges(graph: Graph, legs: Sequence[int]) -> list[int]:
    """The edges that lie on a path between two legs."""
    count = len(graph.edges)
    core = next(block for block in blocks([edge[:2] for edge in graph.edges] + sides(legs)) if count in block)
    return [number for number in core if number < count]


def stretched(core: Graph, legs: Sequence[int], kinds: Sequence[Hashable]) -> Form:
    """The legs' ends lie on a circle. Legs of one kind change places if that saves a crossing."""
    legs, embedding = _order(core, legs, kinds)
    return _stretched(core, legs, embedding)


def _stretched(core: Graph, legs: Sequence[int], embedding: Embedding) -> Form:
    form = fill(core, embedding, {leg: place(k, len(legs)) for k, leg in enumerate(legs)}, {})
    assert form, "a convex rim always has a drawing"
    scale = max(1, 1.15 * core.room.step / form.radius)
    corners = {edge: tuple(scale * point for point in via) for edge, via in form.corners.items()}
    return Form({v: scale * point for v, point in form.points.items()}, form.bends, corners=corners)


def bristling(core: Graph, legs: Sequence[int], kinds: Sequence[Hashable]) -> Form:
    """The nodes that carry legs lie on a circle, and the legs stick out from them, all of one length."""
    legs, embedding = _order(core, legs, kinds)
    places = {leg: place(k, len(legs)) for k, leg in enumerate(legs)}
    near = neighbours(edge[:2] for edge in core.edges)
    if embedding.crossings or any(len(near.get(leg, ())) != 1 for leg in legs):
        return _stretched(core, legs, embedding)
    pulls: dict[int, complex] = {}
    for leg in legs:
        pulls[near[leg][0]] = pulls.get(near[leg][0], 0) + places[leg]
    pins = {host: unit(pull) if len(pulls) > 1 else 0 for host, pull in pulls.items()}
    tips = {leg: pins[near[leg][0]] + 1.5 * places[leg] for leg in legs}
    form = fill(core, embedding, pins | tips, {})
    if form is None:
        return _stretched(core, legs, embedding)
    points, stubs = dict(form.points), {}
    for u, v, length, _ in core.edges:
        for leg, host in ((u, v), (v, u)):
            if leg in places:
                crowding = max(
                    1, (core.flags.get(leg, 0) + 1) * len(legs) / (pi * (length + core.radii[host]))
                )
                points[leg], stubs[leg] = points[host], places[leg] * (length + core.radii[host]) * crowding
    return Form(points, form.bends, corners=form.corners, stubs=stubs)


def _order(core: Graph, legs: Sequence[int], kinds: Sequence[Hashable]) -> tuple[list[int], Embedding]:
    weights = {edge: len(numbers) for edge, numbers in bundles(core.edges).items()}
    order, best = list(legs), embed(weights, legs)
    if not best.crossings or len(set(kinds)) == len(kinds):
        return order, best

    def attempt(other: list[int]) -> None:
        nonlocal order, best
        if best.crossings and (embedding := embed(weights, other)).crossings < best.crossings:
            order, best = other, embedding

    # One more vertex, joined to every leg, sees them in an order that needs no crossing, if there is one.
    apex = len(core.radii)
    pairs = [*weights, *((leg, apex) for leg in legs)]
    tour = []
    for block in blocks(pairs):
        part = [pairs[number] for number in block]
        if any(apex in edge for edge in part):
            tour += around(part, apex)[0] if len(part) > 1 else [part[0][0]]
    kind = dict(zip(legs, kinds))
    tours = [(tour[k:] + tour[:k])[::way] for k in range(len(tour)) for way in (1, -1)]
    for turned in sorted(tours, key=lambda turned: [legs.index(leg) for leg in turned]):
        queues = {each: [leg for leg in turned if kind[leg] == each] for each in kinds}
        attempt([queues[each].pop(0) for each in kinds])
    swaps = [(j, k) for j, k in combinations(range(len(legs)), 2) if kinds[j] == kinds[k]]
    for j, k in swaps[:SWAPS_TRIED]:
        attempt([order[k if at == j else j if at == k else at] for at in range(len(order))])
    return order, best
