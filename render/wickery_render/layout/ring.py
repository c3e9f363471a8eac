"""A lone trace of matrices: a ring, with a double line inside it for each pairing."""

from __future__ import annotations

from cmath import rect
from collections.abc import Mapping
from itertools import pairwise
from math import pi

from wickery.diagram import Shape
from wickery_render.layout.arcs import Arc, Route, backwards, joining
from wickery_render.layout.chains import Chain, Ribbons
from wickery_render.layout.indices import Slot, slots_of
from wickery_render.layout.labels import round_node
from wickery_render.layout.ribbons import (
    Rims,
    box_names,
    draw_ribbons,
    field_names,
    foot_name,
    slot_offsets,
)
from wickery_render.layout.sketch import Sketch, box_size


def draw_ring(
    sketch: Sketch, shape: Shape, chain: Chain, lines: Ribbons, terms: Mapping[int, str], left: float
) -> tuple[float, Rims]:
    """Clockwise. Each ribbon is an arc that meets the ring at right angles. Gives its right edge."""
    style, links, count = sketch.style, chain.links, len(chain.links)
    names, boxes, across = (
        field_names(shape, style),
        box_names(shape, links, style),
        slot_offsets(links, style),
    )
    widest = max((box_size(name, style).real for name in boxes.values()), default=0)
    radius = max(0.62 * style.unit, (0.125 * style.unit + 0.05 * widest) * count + 0.32 * style.unit)
    margin = max(widest / 2, style.label_size * bool(names))
    centre, top = left + margin + radius, _mirror(chain, lines)
    outward = {link.node: rect(1, pi / 2 - 2 * pi * (k - top) / count) for k, link in enumerate(links)}
    feet = {node: sketch.pin(foot_name(node), centre + radius * heading) for node, heading in outward.items()}

    ends = {number: shape.lines[number].ends for number in lines}
    spines = {k: joining(feet[u], -outward[u], feet[v], outward[v]) for k, (u, v) in ends.items()}
    draw_ribbons(sketch, shape, spines, lines, terms, across)

    def end_of(slot: Slot) -> complex:
        return feet[slot.node] - 1j * outward[slot.node] * across[slot] * (slot.node not in boxes)

    rims: Rims = {}
    for (u, slots), (v, following) in pairwise([*links, links[0]]):
        start, end = end_of(slots[1]), end_of(following[0])
        route: Route = (
            Arc(start, end, pi / count - (abs(start - feet[u]) + abs(end - feet[v])) / (2 * radius)),
        )
        if count == 1:
            opposite = start - 2 * radius * outward[u]
            route = Arc(start, opposite, pi / 2), Arc(opposite, start, pi / 2)
        sketch.wire(route, "strand", foot_name(u), foot_name(v))
        rims[slots_of(shape.nodes[u])[slots[1].place]] = backwards(route)
        if u in boxes:
            sketch.box(foot_name(u), boxes[u])
        sketch.note(names.get(u, ""), round_node(feet[u], 0, [], outward[u]), foot_name(u))
    return centre + radius + margin, rims


def _mirror(chain: Chain, lines: Ribbons) -> float:
    """The place on a ring that the pairings are most nearly symmetric about."""
    place = {slot: k for k, slot in enumerate(slot for link in chain.links for slot in link.slots)}
    count = len(place)
    partners = [k ^ 1 for k in range(count)]  # an index passes through a constant
    for a, b, _ in (strand for strands in lines.values() for strand in strands):
        partners[place[a]], partners[place[b]] = place[b], place[a]

    def symmetry(axis: int) -> tuple[int, bool]:
        """An axis between two factors is preferred, so that neighbours are joined level or upright."""
        return sum(
            [(partners[(axis - k) % count] + partners[k] - axis) % count == 0 for k in range(count)]
        ), axis % 4 == 3

    return (max(range(1, 2 * count, 2), key=symmetry) - 1) / 4
