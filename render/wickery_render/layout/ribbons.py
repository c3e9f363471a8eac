"""Double lines for matrices. A lone trace is a ring with its pairings inside; other products stand in a row."""

from __future__ import annotations

from cmath import rect
from collections.abc import Mapping, Sequence
from itertools import pairwise
from math import pi
from typing import NamedTuple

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
from wickery_render.layout.chains import Chain, Link, chains_of, meetings, untangled
from wickery_render.layout.indices import (
    Slot,
    Strand,
    closed_loops,
    has_several_fields,
    indices_latex,
    slots_of,
    strands_of,
    summed_in,
    factors_latex,
    symbol_of,
)
from wickery_render.layout.labels import beside, round_node
from wickery_render.layout.planar import components
from wickery_render.layout.sketch import Sketch, box_size
from wickery_render.layout.tracks import bracket, tracks
from wickery_render.typeset import measure

WIDTH = 1.35  # of a ribbon, in the style's spacings
Rims = dict[Index, list[Route]]  # the stretches of each index between ribbons, with the inside on their left


class Row(NamedTuple):
    places: dict[int, float]  # of the factors
    across: dict[Slot, float]  # from the middle of its factor, with the slots from left to right
    boxes: dict[int, str]
    free: dict[Slot, str]
    right: float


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
    nodes = enumerate(shape.nodes) if has_several_fields(shape) else ()
    return {k: symbol_of(node, sketch.style) for k, node in nodes if node.kind == "field"}


def _mirror(chain: Chain, lines: Mapping[int, Sequence[Strand]]) -> float:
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


def _ring(
    sketch: Sketch, shape: Shape, chain: Chain, lines: Mapping[int, Sequence[Strand]], left: float, rims: Rims
) -> float:
    """Clockwise. Each ribbon is an arc that meets the ring at right angles."""
    style, count = sketch.style, len(chain.links)
    width = WIDTH * style.spacing
    boxes = any(shape.nodes[link.node].kind == "tensor" for link in chain.links)
    radius = style.unit * max(0.62, (0.14 if boxes else 0.125) * count + 0.32)
    names, top = _field_names(sketch, shape), _mirror(chain, lines)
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
        rims[slots_of(shape.nodes[u])[slots[1].place]] = [backwards(route)]
        if shape.nodes[u].kind == "tensor":
            sketch.box(_name(u), _box_name(sketch, shape, u, slots))
        sketch.note(names.get(u, ""), round_node(feet[u], 0, [], outward[u]), _name(u))
    return centre + radius + margin


def _circle(start: complex, centre: complex) -> Route:
    return Arc(start, 2 * centre - start, pi / 2), Arc(2 * centre - start, start, pi / 2)


def _box_name(sketch: Sketch, shape: Shape, node: int, slots: Sequence[Slot]) -> str:
    """With a T if the chain runs through it backwards."""
    if not summed_in(shape.nodes[node]):
        return factors_latex(shape.nodes[node].factors, {}, sketch.style)
    tensor = shape.nodes[node].factors[0][0]
    name = symbol_of(shape.nodes[node], sketch.style)
    return (
        f"{{{name}}}^{{T}}"
        if len(slots) == 2 and slots[0].place and not getattr(tensor, "pattern", "")
        else name
    )


def _spread_out(sketch: Sketch, shape: Shape, links: Sequence[Link], left: float) -> Row:
    style, names = sketch.style, _field_names(sketch, shape)
    width = WIDTH * style.spacing
    row = Row({}, {}, {}, {}, left)
    x = left
    for node, slots in links:
        row.across.update({slot: (k - (len(slots) - 1) / 2) * width for k, slot in enumerate(slots)})
        half = width * (len(slots) - 1) / 2
        if shape.nodes[node].kind != "field":
            row.boxes[node] = _box_name(sketch, shape, node, slots)
            half = max(half, box_size(row.boxes[node], style).real / 2)
        indices = slots_of(shape.nodes[node])
        if node not in row.boxes or summed_in(shape.nodes[node]):
            row.free.update(
                {
                    s: indices_latex([indices[s.place]], style)
                    for s in slots
                    if indices[s.place].kind != SUMMED
                }
            )
        before, after = (
            sum(
                measure(row.free[slot], style.label_size).width + 1 + 5 * (node in row.boxes)
                for slot in side
                if slot in row.free
            )
            for side in (slots[:1], slots[1:])
        )
        row.places[node] = x + before + half + measure(names.get(node, ""), style.label_size).width
        x = row.places[node] + half + after + 0.5 * style.unit
    return row._replace(right=x - 0.5 * style.unit)


def _row(
    sketch: Sketch,
    shape: Shape,
    links: Sequence[Link],
    lines: Mapping[int, Sequence[Strand]],
    left: float,
    rims: Rims,
) -> float:
    """Ribbons arch above the row, and the summed indices run between their feet and below them."""
    style, turn = sketch.style, sketch.style.spacing
    places, across, boxes, free, right = _spread_out(sketch, shape, links, left)

    # An index that only passes from one factor to the next stays on the row. The others run on tracks below.
    order = {slot: k for k, slot in enumerate(across)}
    met = {
        index: sorted(slots, key=order.__getitem__)
        for index, slots in meetings(shape).items()
        if slots[0] in order
    }
    spans = {index: (order[slots[0]], order[slots[-1]]) for index, slots in met.items()}
    lower = [i for i, (a, b) in spans.items() if b - a > 1 or b > a and met[i][0].node == met[i][1].node]
    first_depth = 1.5 * style.label_size if boxes or free else 2 * turn
    depths = {
        i: first_depth + 2 * turn * (level - 1) for i, level in zip(lower, tracks([spans[i] for i in lower]))
    }
    rise = WIDTH * style.spacing * max(map(len, lines.values()), default=1) + 1.6 * style.spacing
    levels = tracks([(places[shape.lines[k].ends[0]], places[shape.lines[k].ends[1]]) for k in lines])
    heights = {number: 0.52 * style.unit + rise * (level - 1) for number, level in zip(lines, levels)}
    y = (max(depths.values(), default=0) - max(heights.values(), default=0)) / 2
    feet = {node: sketch.pin(_name(node), complex(place, y)) for node, place in places.items()}

    def end_of(slot: Slot) -> complex:
        return feet[slot.node] + across[slot] + 1j * turn * (slot.node not in boxes)

    spines = {}
    for number, height in heights.items():
        u, v = shape.lines[number].ends
        top = sketch.pin(f"line{number + 1}", complex((places[u] + places[v]) / 2, y + height))
        spines[number] = bracket(feet[u] + 1j * turn, feet[v] + 1j * turn, top.imag, 0.25 * style.unit)
    _draw_spines(sketch, shape, spines, lines, across)

    for index, slots in met.items():
        a, b = slots[0], slots[-1]
        if index in depths:
            route = bracket(
                end_of(a), end_of(b), y - depths[index], 1.5 * turn if len(slots) == 2 else 0.7 * turn
            )
        elif a == b:  # summed on its own
            route = (
                Arc(
                    end_of(a),
                    feet[a.node] + across[a] - 1j * (style.label_size + 3 if a.node in boxes else turn / 2),
                ),
            )
            sketch.junction(route[0].end)
        else:
            route = rounded(
                list(
                    dict.fromkeys([end_of(a), feet[a.node] + across[a], feet[b.node] + across[b], end_of(b)])
                ),
                turn,
            )
        sketch.wire(route, "strand", _name(a.node), _name(b.node))
        rims[index] = [route]
        for slot in slots[1:-1]:
            tee = complex(end_of(slot).real, y - depths[index])
            sketch.wire((Arc(end_of(slot), tee),), "strand", _name(slot.node))
            sketch.junction(tee)
    for slot, text in free.items():
        name, side = _name(slot.node), (across[slot] > 0) - (across[slot] <= 0)
        if slot.node in boxes and order[slot] + side not in (order[s] for s in across if s.node == slot.node):
            tip, heading = (
                feet[slot.node] + side * (box_size(boxes[slot.node], style).real / 2 + 4),
                complex(side),
            )
        else:
            tip = (
                feet[slot.node]
                + across[slot]
                - 1j * (turn / 2 + 0.9 * style.label_size * (slot.node in boxes))
            )
            heading = rect(1, 0.9 * side * bool(across[slot]) - pi / 2)
        sketch.wire((Arc(end_of(slot), tip),), "strand", name, name)
        sketch.note(text, round_node(tip, 0, [], heading), name)
    for node, text in boxes.items():
        sketch.box(_name(node), text)
    for node, text in _field_names(sketch, shape).items():
        if node in feet:
            side = min((offset for slot, offset in across.items() if slot.node == node), default=0)
            sketch.note(text, round_node(feet[node] + side + 2.2j * turn, 0, [], -1), _name(node))
    return right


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
