"""Products of matrices in a row: double lines arch above it, and summed indices run along and below it."""

from __future__ import annotations

from cmath import rect
from collections.abc import Mapping, Sequence
from math import pi
from typing import NamedTuple

from wickery.algebra.term import SUMMED, Index
from wickery.diagram import Shape
from wickery_render.layout.arcs import Arc, Route, rounded
from wickery_render.layout.chains import Link, Ribbons, meetings
from wickery_render.layout.indices import Slot, indices_latex, slots_of, summed_in
from wickery_render.layout.labels import round_node
from wickery_render.layout.ribbons import (
    WIDTH,
    Rims,
    box_names,
    draw_ribbons,
    field_names,
    foot_name,
    slot_offsets,
)
from wickery_render.layout.sketch import Sketch, box_size
from wickery_render.layout.tracks import bracket, tracks
from wickery_render.style import Style
from wickery_render.typeset import measure

STUB = 4.0  # of a free index, beside a box


class Row(NamedTuple):
    feet: dict[int, complex]
    across: dict[Slot, float]
    boxes: dict[int, str]
    turn: float  # the radius in which a strand turns off the row

    def at(self, slot: Slot) -> complex:
        return self.feet[slot.node] + self.across[slot]

    def end(self, slot: Slot) -> complex:
        """Where its ribbon starts, or a point in its box."""
        return self.at(slot) + 1j * self.turn * (slot.node not in self.boxes)


def draw_row(
    sketch: Sketch, shape: Shape, links: Sequence[Link], lines: Ribbons, terms: Mapping[int, str], left: float
) -> tuple[float, Rims]:
    """Gives its right edge."""
    style = sketch.style
    names, boxes, across = (
        field_names(shape, style),
        box_names(shape, links, style),
        slot_offsets(links, style),
    )
    free = {
        slot: indices_latex([index], style)
        for slot in across
        if (index := slots_of(shape.nodes[slot.node])[slot.place]).kind != SUMMED
        and (slot.node not in boxes or summed_in(shape.nodes[slot.node]))
    }
    places, right = {}, left - 0.5 * style.unit
    for link in links:
        before, after = _reach(link, boxes.get(link.node), names.get(link.node, ""), free, style)
        places[link.node] = right + 0.5 * style.unit + before
        right = places[link.node] + after

    order = {slot: k for k, slot in enumerate(across)}
    met = {
        i: sorted(slots, key=order.__getitem__) for i, slots in meetings(shape).items() if slots[0] in order
    }
    depths = _depths(met, order, [slot for slot in across if slot in free or slot.node in boxes], style)
    ends = {number: shape.lines[number].ends for number in lines}
    rise = (WIDTH * max(map(len, lines.values()), default=1) + 1.6) * style.spacing
    levels = tracks([(places[u], places[v]) for u, v in ends.values()])
    heights = {number: 0.52 * style.unit + rise * (level - 1) for number, level in zip(lines, levels)}
    y = (max(depths.values(), default=0) - max(heights.values(), default=0)) / 2
    feet = {node: sketch.pin(foot_name(node), complex(place, y)) for node, place in places.items()}
    row = Row(feet, across, boxes, style.spacing)

    spines = {}
    for number, (u, v) in ends.items():
        top = sketch.pin(f"line{number + 1}", complex((places[u] + places[v]) / 2, y + heights[number]))
        spines[number] = bracket(
            feet[u] + 1j * row.turn, feet[v] + 1j * row.turn, top.imag, 0.25 * style.unit
        )
    draw_ribbons(sketch, shape, spines, lines, terms, across)
    rims = {
        i: _draw_sum(sketch, row, slots, y - depths[i] if i in depths else None) for i, slots in met.items()
    }
    for node, slots in links:
        for slot in filter(free.__contains__, slots):
            _draw_free(sketch, row, slot, free[slot], outermost=slot in (slots[0], slots[-1]))
        if node in boxes:
            sketch.box(foot_name(node), boxes[node])
        elif node in names:
            side = row.at(slots[0]) if slots else feet[node]
            sketch.note(names[node], round_node(side + 2.2j * row.turn, 0, [], -1), foot_name(node))
    return right, rims


def _reach(
    link: Link, box: str | None, name: str, free: Mapping[Slot, str], style: Style
) -> tuple[float, float]:
    """How far a factor and its labels reach to the left and to the right."""
    half = max(WIDTH * style.spacing * (len(link.slots) - 1), box_size(box, style).real if box else 0) / 2
    before, after = (
        sum(
            measure(free[slot], style.label_size).width + 1 + STUB * bool(box)
            for slot in side
            if slot in free
        )
        for side in (link.slots[:1], link.slots[1:])
    )
    return half + before + measure(name, style.label_size).width, half + after


def _depths(
    met: Mapping[Index, Sequence[Slot]], order: Mapping[Slot, int], hanging: Sequence[Slot], style: Style
) -> dict[Index, float]:
    """An index that only passes from one factor to the next stays on the row. The others run on tracks below."""
    spans = {
        index: (order[slots[0]], order[slots[-1]])
        for index, slots in met.items()
        if order[slots[-1]] - order[slots[0]] > 1 or slots[0].node == slots[-1].node
    }
    low = any(first <= order[slot] <= last for first, last in spans.values() for slot in hanging)
    top = 1.5 * style.label_size if low else 2 * style.spacing
    return {i: top + 2 * style.spacing * (level - 1) for i, level in zip(spans, tracks(list(spans.values())))}


def _draw_sum(sketch: Sketch, row: Row, slots: Sequence[Slot], y: float | None) -> Route:
    """Join the slots of an index, on the row or at a height below it. A dot marks any sum that is no product's."""
    first, last = slots[0], slots[-1]
    if y is None:
        corners = dict.fromkeys([row.end(first), row.at(first), row.at(last), row.end(last)])
        route = rounded(list(corners), row.turn)
        sketch.wire(route, "strand", foot_name(first.node), foot_name(last.node))
        return route
    if first != last:
        route = bracket(row.end(first), row.end(last), y, row.turn * (1.5 if len(slots) == 2 else 0.7))
        sketch.wire(route, "strand", foot_name(first.node), foot_name(last.node))
    for slot in slots[1:-1] if first != last else slots:
        stub = Arc(row.end(slot), complex(row.end(slot).real, y))
        sketch.wire((stub,), "strand", foot_name(slot.node))
        sketch.junction(stub.end)
    return route if first != last else (stub,)


def _draw_free(sketch: Sketch, row: Row, slot: Slot, text: str, outermost: bool) -> None:
    name, box, side = foot_name(slot.node), row.boxes.get(slot.node), 1 if row.across[slot] > 0 else -1
    if box and outermost:
        tip, heading = (
            row.feet[slot.node] + side * (box_size(box, sketch.style).real / 2 + STUB),
            complex(side),
        )
    else:
        tip = row.at(slot) - 1j * (row.turn / 2 + 0.9 * sketch.style.label_size * bool(box))
        heading = rect(1, 0.9 * side * bool(row.across[slot]) - pi / 2)
    sketch.wire((Arc(row.end(slot), tip),), "strand", name, name)
    sketch.note(text, round_node(tip, 0, [], heading), name)
