"""What must be written on a Gaussian graph, so that diagrams which differ do not look alike."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import combinations
from typing import NamedTuple

from wickery.algebra.pattern import arrange
from wickery.algebra.term import Average, Index
from wickery.diagram import Node, Shape
from wickery.notation.symbols import index_latex, side_by_side
from wickery_render.layout.indices import (
    factors_latex,
    free_in,
    has_several_fields,
    indices_latex,
    names_of,
    summed_in,
    symbol_of,
    tensor_of,
)
from wickery_render.layout.sites import Join, Site
from wickery_render.style import Style

End = tuple[Join, int]


class Wording(NamedTuple):
    inside: dict[Site, str]
    beside: dict[Site, str]
    marks: dict[End, str]  # on the lines of a site, where they are not all alike


def wording(shape: Shape, sites: Sequence[Site], joins: Sequence[Join], style: Style) -> Wording:
    names, several = (
        names_of(shape),
        has_several_fields(filter(summed_in, shape.nodes)),
    )  # legs are named anyway
    inside, beside, marks = words = Wording({}, {}, {})
    ends: dict[Site, list[End]] = {site: [] for site in sites}
    for join in joins:
        for side in (0, 1):
            ends[join.ends[side]].append((join, side))

    def own(port: Node) -> str:
        """What the graph does not already tell of a field."""
        free = indices_latex(free_in(port), style) if free_in(port) else ""
        return symbol_of(port, style) + f"_{{{free}}}" * bool(free) if several else free

    for site in sites:
        node = site.node
        if node and site.kind in ("leg", "blob"):
            cumulant = node.factors[0][0]
            parts = cumulant.parts if isinstance(cumulant, Average) else (node.factors,)
            beside[site] = r";\,".join(factors_latex(part, names, style) for part in parts)
            continue
        fields = {
            end: own(port) for end in ends[site] if (port := end[0].ports[end[1]]) and port.kind == "field"
        }
        if site.kind == "dot" and len(set(fields.values())) == 1:
            beside[site] = next(iter(fields.values()))
        else:
            marks |= {end: text for end, text in fields.items() if text}
        if node and site.kind == "constant":
            inside[site], beside[site] = symbol_of(node, style), indices_latex(free_in(node), style)
        elif node:
            slots = _slots_that_differ(node, ends[site])
            inside[site] = (
                factors_latex(node.factors, names, style)
                if slots or free_in(node)
                else symbol_of(node, style)
            )
            for end, held in slots.items():
                text = side_by_side([index_latex(names[index], style.symbols) for index in held])
                marks[end] = f"{text};{marks[end]}" if end in marks else text
    return words


def _slots_that_differ(box: Node, ends: Sequence[End]) -> Mapping[End, list[Index]]:
    """The tensor's indices at each of its lines, if its symmetry does not let all the lines change places."""
    tensor = tensor_of(box)
    held = {
        (join, side): [
            index for index in join.link or summed_in(join.ports[side] or box) if index in tensor.indices
        ]
        for join, side in ends
    }
    standard = arrange(tensor.indices, tensor.pattern)
    for first, second in combinations(held.values(), 2):
        swap = dict(zip(first + second, second + first))
        if arrange(tuple(swap.get(index, index) for index in tensor.indices), tensor.pattern) != standard:
            return held
    return {}
