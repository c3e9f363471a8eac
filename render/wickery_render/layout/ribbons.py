"""What the two ways of drawing double lines share: the ribbon along a spine, and the names of the factors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from wickery.algebra.term import Index
from wickery.diagram import Shape
from wickery_render.layout.arcs import Route, along, backwards, crossings, joining, length, offset, part
from wickery_render.layout.chains import Link, Ribbons
from wickery_render.layout.indices import (
    Slot,
    factors_latex,
    has_several_fields,
    summed_in,
    symbol_of,
    tensor_of,
)
from wickery_render.layout.labels import beside
from wickery_render.layout.sketch import Sketch
from wickery_render.style import Style

WIDTH = 1.35  # of a ribbon, in the style's spacings
Rims = dict[Index, Route]  # the way of each index between ribbons, with the inside on its left


def foot_name(node: int) -> str:
    return f"f{node + 1}"


def field_names(shape: Shape, style: Style) -> dict[int, str]:
    nodes = enumerate(shape.nodes) if has_several_fields(shape.nodes) else ()
    return {k: symbol_of(node, style) for k, node in nodes if node.kind == "field"}


def box_names(shape: Shape, links: Sequence[Link], style: Style) -> dict[int, str]:
    """A matrix has a T if its product runs through it backwards."""
    names = {}
    for number, slots in links:
        if (node := shape.nodes[number]).kind != "field":
            name = symbol_of(node, style) if summed_in(node) else factors_latex(node.factors, {}, style)
            turned = len(slots) == 2 and slots[0].place and not tensor_of(node).pattern
            names[number] = f"{{{name}}}^{{T}}" if turned else name
    return names


def slot_offsets(links: Sequence[Link], style: Style) -> dict[Slot, float]:
    """How far along the row or the ring each slot lies from the middle of its factor, in their order."""
    width = WIDTH * style.spacing
    return {slot: (k - (len(slots) - 1) / 2) * width for _, slots in links for k, slot in enumerate(slots)}


def draw_ribbons(
    sketch: Sketch,
    shape: Shape,
    spines: Mapping[int, Route],
    lines: Ribbons,
    terms: Mapping[int, str],
    across: Mapping[Slot, float],
) -> None:
    """The strands along each spine, which twist if they must. `across` has the offsets of the slots."""
    for number in sorted(spines, key=lambda number: round(length(spines[number]))):
        spine, (u, v) = spines[number], shape.lines[number].ends
        if number in terms and any(pen != "strand" for *_, pen in lines[number]):  # solid ones are deltas
            edges = [offset(spine, side * WIDTH * sketch.style.spacing / 2) for side in (1, -1)]
            sketch.note(terms[number], beside([edges[0], backwards(edges[1])]), foot_name(u))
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
                sketch.wire(offset(spine, -across[first]), pen, foot_name(u), foot_name(v))
                continue
            else:
                out, back = offset(before, -across[first]), offset(after, across[second])
            switch = joining(out[-1].end, out[-1].heading(1), back[0].start, back[0].heading(0))
            sketch.wire(out + switch + back, pen, foot_name(first.node), foot_name(second.node))


def _clear_share(spine: Route, others: Sequence[Route]) -> float:
    """Where a ribbon has room to twist: in its middle, unless another crosses near there."""
    met = [point for other in others for a in spine for b in other for point in crossings(a, b)]
    shares = (0.5, 0.4, 0.6, 0.3, 0.7, 0.22, 0.78)
    return max(shares, key=lambda share: min([14, *(round(abs(along(spine, share)[0] - p)) for p in met)]))
