"""Double lines for matrices. A lone trace is a ring with its pairings inside; other products stand in a row."""

from __future__ import annotations

from cmath import rect
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import pi

from wickery.algebra.term import SUMMED, Index
from wickery.diagram import Shape
from wickery.notation.symbols import range_latex
from wickery_render.layout.arcs import (
    Arc,
    Route,
    along,
    backwards,
    crossings,
    joining,
    length,
    offset,
    part,
    rounded,
)
from wickery_render.layout.chains import Chain, chains_of, meetings, untangled
from wickery_render.layout.indices import (
    Slot,
    Strand,
    closed_loops,
    indices_latex,
    slots_of,
    strands_of,
    symbol_of,
)
from wickery_render.layout.labels import beside, round_node
from wickery_render.layout.planar import components
from wickery_render.layout.sketch import Sketch, box_size
from wickery_render.layout.tracks import bracket, tracks
from wickery_render.typeset import measure

Rims = dict[
    Index, list[Route]
]  # the stretches of each index between ribbons, with the roomier side on their left


def draw_ribbons(sketch: Sketch, shape: Shape) -> None:
    chains = chains_of(shape)
    strands = [strands_of(shape, line) for line in shape.lines]
    owner = {link.node: k for k, chain in enumerate(chains) for link in chain.links}
    rims: Rims = {}
    left = 0.0
    for piece in components(range(len(chains)), ((owner[u], owner[v]) for _, (u, v), _, _ in shape.lines)):
        lines = {k: strands[k] for k, line in enumerate(shape.lines) if owner[line.ends[0]] in piece}
        if len(piece) == 1 and chains[piece[0]].closed:
            left = _ring(sketch, shape, chains[piece[0]], lines, left, rims)
        else:
            left = _row(
                sketch, shape, untangled([chains[k] for k in piece], list(lines.values())), lines, left, rims
            )
        left += 0.4 * sketch.style.unit
    for loop in closed_loops(shape):
        if routes := [route for index in loop for route in rims.get(index, ())]:
            routes.sort(key=lambda route: round(length(route)))
            sketch.note(range_latex(loop[0].name, sketch.style.symbols), beside(routes), pen="loop label")


def _name(node: int) -> str:
    return f"f{node + 1}"


def _field_names(sketch: Sketch, shape: Shape) -> dict[int, str]:
    """None are written if all the fields have the same."""
    names = {k: symbol_of(node, sketch.style) for k, node in enumerate(shape.nodes) if node.kind != "tensor"}
    return names if len(set(names.values())) > 1 else {}


def _mirror(shape: Shape, chain: Chain, lines: Mapping[int, Sequence[Strand]]) -> float:
    """The place on a ring that the pairings are most nearly symmetric about."""
    place = {slot: k for k, slot in enumerate(slot for link in chain.links for slot in link.slots)}
    pairs = {frozenset((place[a], place[b])) for strands in lines.values() for a, b, _ in strands}
    pairs |= {
        frozenset([place[link.slots[0]], place[link.slots[1]]])
        for link in chain.links
        if shape.nodes[link.node].kind == "tensor"
    }
    count = len(place)
    # An axis between two factors is preferred, so that neighbours are joined level or upright.
    axes = sorted(range(1, 2 * count, 2), key=lambda axis: axis % 4 != 3)
    axis = max(
        axes, key=lambda axis: sum(frozenset((axis - k) % count for k in pair) in pairs for pair in pairs)
    )
    return (axis - 1) / 4


def _ring(
    sketch: Sketch, shape: Shape, chain: Chain, lines: Mapping[int, Sequence[Strand]], left: float, rims: Rims
) -> float:
    """Clockwise. Each ribbon is an arc that meets the ring at right angles."""
    style, count = sketch.style, len(chain.links)
    width = 1.35 * style.spacing
    boxes = any(shape.nodes[link.node].kind == "tensor" for link in chain.links)
    radius = style.unit * max(0.62, (0.14 if boxes else 0.125) * count + 0.25)
    names, top = _field_names(sketch, shape), _mirror(shape, chain, lines)
    margin = style.label_size * bool(names or boxes)
    centre = left + margin + radius
    outward = {link.node: rect(1, pi / 2 - 2 * pi * (k - top) / count) for k, link in enumerate(chain.links)}
    feet = {node: sketch.pin(_name(node), centre + radius * heading) for node, heading in outward.items()}
    across = {slot: (k - 0.5) * width for link in chain.links for k, slot in enumerate(link.slots)}

    spines = {}
    for number in lines:
        u, v = shape.lines[number].ends
        spines[number] = joining(feet[u], -outward[u], feet[v], outward[v])
    _draw_spines(sketch, shape, spines, lines, across)

    def end_of(slot: Slot) -> complex:
        in_box = shape.nodes[slot.node].kind == "tensor"
        return feet[slot.node] - 1j * outward[slot.node] * across[slot] * (not in_box)

    for (u, slots), (v, following) in pairwise([*chain.links, chain.links[0]]):
        start, end = end_of(slots[1]), end_of(following[0])
        route = (
            (Arc(start, end, pi / count - abs(start - feet[u]) / radius),)
            if count > 1
            else _circle(start, centre)
        )
        sketch.wire(route, "strand", _name(u), _name(v))
        rims[slots_of(shape.nodes[u])[slots[1].place]] = [route]
        if shape.nodes[u].kind == "tensor":
            sketch.box(_name(u), _box_name(sketch, shape, u, slots))
        sketch.note(names.get(u, ""), round_node(feet[u], 0, [], outward[u]), _name(u))
    return centre + radius + margin


def _circle(start: complex, centre: complex) -> Route:
    return Arc(start, 2 * centre - start, pi / 2), Arc(2 * centre - start, start, pi / 2)


def _box_name(sketch: Sketch, shape: Shape, node: int, slots: Sequence[Slot]) -> str:
    """With a T if the chain runs through it backwards."""
    tensor = shape.nodes[node].factors[0][0]
    name = symbol_of(shape.nodes[node], sketch.style)
    return (
        f"{{{name}}}^{{T}}"
        if len(slots) == 2 and slots[0].place and not getattr(tensor, "pattern", "")
        else name
    )


def _row(
    sketch: Sketch,
    shape: Shape,
    chains: Sequence[Chain],
    lines: Mapping[int, Sequence[Strand]],
    left: float,
    rims: Rims,
) -> float:
    """Ribbons arch above the row, and the summed indices run between their feet and below them."""
    style, names = sketch.style, _field_names(sketch, shape)
    width, turn = 1.35 * style.spacing, style.spacing
    places: dict[int, float] = {}
    across: dict[Slot, float] = {}
    boxes: dict[int, str] = {}
    x = left
    for chain in chains:
        for node, slots in chain.links:
            if shape.nodes[node].kind == "tensor":
                boxes[node] = _box_name(sketch, shape, node, slots)
                size = max(box_size(boxes[node], style).real, width * len(slots))
            else:
                size = max(width * (len(slots) - 1), measure(names.get(node, ""), style.label_size).width)
            places[node] = x + size / 2
            x += size + 0.5 * style.unit
            across |= {slot: (k - (len(slots) - 1) / 2) * width for k, slot in enumerate(slots)}

    # An index that only passes from one factor to the next stays on the row. The others run on tracks below.
    order = {slot: k for k, slot in enumerate(across)}
    steps = [
        (index, a, b)
        for index, slots in meetings(shape).items()
        if slots[0] in order
        for a, b in pairwise(sorted(slots, key=order.__getitem__))
    ]
    shared = {slot for slots in meetings(shape).values() if len(slots) > 2 for slot in slots}
    lower = [(a, b) for _, a, b in steps if order[b] - order[a] > 1 or a.node == b.node or a in shared]
    depths = dict(zip(lower, tracks([(order[a], order[b]) for a, b in lower])))
    heights = dict(
        zip(lines, tracks([(places[shape.lines[k].ends[0]], places[shape.lines[k].ends[1]]) for k in lines]))
    )
    first_depth = style.label_size + 2 if boxes or names else 2 * turn
    rise = width * max((len(strands) for strands in lines.values()), default=1) + 2.2 * style.spacing
    first_rise = 0.5 * style.unit - rise
    lowest = first_depth + 1.5 * turn * (max(depths.values()) - 1) if depths else 0
    y = (lowest - first_rise - rise * max(heights.values(), default=1)) / 2
    feet = {node: sketch.pin(_name(node), complex(place, y)) for node, place in places.items()}

    spines = {}
    for number, height in heights.items():
        u, v = shape.lines[number].ends
        top = sketch.pin(
            f"line{number + 1}", complex((places[u] + places[v]) / 2, y + first_rise + rise * height)
        )
        spines[number] = bracket(feet[u] + 1j * turn, feet[v] + 1j * turn, top.imag, 0.25 * style.unit)
    _draw_spines(sketch, shape, spines, lines, across)

    def end_of(slot: Slot) -> complex:
        return feet[slot.node] + across[slot] + 1j * turn * (slot.node not in boxes)

    for index, a, b in steps:
        start, end = end_of(a), end_of(b)
        if (a, b) in depths:
            route = bracket(start, end, y - first_depth - 1.5 * turn * (depths[a, b] - 1), 1.5 * turn)
        else:
            corners = [start, feet[a.node] + across[a], feet[b.node] + across[b], end]
            route = rounded(list(dict.fromkeys(corners)), turn)
        sketch.wire(route, "strand", _name(a.node), _name(b.node))
        rims.setdefault(index, []).append(route)
    for slot in across:
        if slot in shared and slot.node not in boxes and sum(slot in pair for pair in lower) > 1:
            sketch.dot(end_of(slot), _name(slot.node))
    for chain in chains:
        for node, slots in chain.links:
            for k, slot in enumerate(slots):
                index = slots_of(shape.nodes[node])[slot.place]
                if index.kind != SUMMED:
                    side = 1 if 2 * k >= len(slots) else -1
                    at = feet[node] + across[slot]
                    tip = (
                        feet[node] + side * (box_size(boxes[node], style).real / 2 + 4)
                        if node in boxes
                        else at - 1j * turn
                    )
                    sketch.wire((Arc(end_of(slot), tip),), "strand", _name(node), _name(node))
                    heading = (
                        side if node in boxes else rect(1, (side * 0.9 if len(slots) > 1 else 0) - pi / 2)
                    )
                    sketch.note(indices_latex([index], style), round_node(tip, 0, [], heading), _name(node))
            if node in boxes:
                sketch.box(_name(node), boxes[node])
            sketch.note(names.get(node, ""), round_node(feet[node], 0, [], -1j), _name(node))
    return x - 0.5 * style.unit


def _draw_spines(
    sketch: Sketch,
    shape: Shape,
    spines: Mapping[int, Route],
    lines: Mapping[int, Sequence[Strand]],
    across: Mapping[Slot, float],
) -> None:
    """The strands along each spine. `across` tells how far a slot is to the left, for one who faces the foot."""
    for number in sorted(spines, key=lambda number: round(length(spines[number]))):
        spine, (u, v) = spines[number], shape.lines[number].ends
        whole = length(spine)
        middle, half = whole / 2, min(1.3 * sketch.style.spacing, whole / 4)
        if any(a.node == b.node or abs(across[a] + across[b]) > 1e-6 for a, b, _ in lines[number]):
            middle = whole * _clear_share(spine, [other for k, other in spines.items() if k != number])
        before, after = part(spine, 0, middle - half), part(spine, middle + half, whole)
        for first, second, pen in lines[number]:
            if first.node == second.node:  # the line takes the trace of this end
                stem = before if first.node == u else backwards(after)
                out, back = offset(stem, -across[first]), backwards(offset(stem, -across[second]))
            elif abs(across[first] + across[second]) < 1e-6:
                sketch.wire(offset(spine, -across[first]), pen, _name(u), _name(v))
                continue
            else:
                out, back = offset(before, -across[first]), offset(after, across[second])
            switch = joining(out[-1].end, out[-1].heading(1), back[0].start, back[0].heading(0))
            sketch.wire(out + switch + back, pen, _name(first.node), _name(second.node))


def _clear_share(spine: Route, others: Sequence[Route]) -> float:
    """Where a ribbon has room to twist: in its middle, unless another crosses near there."""
    met = [point for other in others for a in spine for b in other for point in crossings(a, b)]
    shares = (0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78)
    return max(shares, key=lambda share: min([14, *(round(abs(along(spine, share)[0] - p)) for p in met)]))
