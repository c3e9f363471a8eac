"""Read a Gaussian shape as a graph: fields that share their first summed index meet at a site.

A line is a covariance, or runs to a constant that stands in a field's place. A link is any other summed index,
between the sites and tensors that hold it. So the vertex v[p,q,r,s] z[i,p] z[i,q] z[j,r] z[j,s] is two sites,
each linked to the box v, and the lines alone show how the neuron indices run.
"""

from __future__ import annotations

from collections.abc import Hashable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from wickery.algebra.pattern import Group, parse_pattern
from wickery.algebra.term import SUMMED, Index
from wickery.diagram import Node, Shape
from wickery_render.layout.indices import Classes, is_matrix, slots_of, summed_in, tensor_of


@dataclass(eq=False)
class Site:
    kind: Literal["leg", "dot", "hub", "box", "constant", "blob"]
    node: Node | None = None  # what a leg, a box, a constant or a blob stands for
    ports: list[Node] = field(default_factory=list)  # the fields and constants that meet here


class Join(NamedTuple):
    ends: tuple[Site, Site]
    ports: tuple[Node | None, Node | None]  # at each end, for a line
    link: tuple[Index, ...] = ()
    line: int = -1  # its number in the shape, for a covariance


def is_constant(node: Node) -> bool:
    """Whether a tensor has the indices of a field: one, or a neuron and a sample."""
    slots = slots_of(node)
    neurons = sum(index.kind == SUMMED and index.name != "N" for index in slots)
    samples = [index.kind == SUMMED and index.name == "N" for index in slots]
    return (
        node.kind == "tensor"
        and tensor_of(node).name != "delta"
        and (
            len(slots) == 1
            or len(slots) == 2
            and neurons < 2
            and not samples[0]
            and not tensor_of(node).pattern
        )
    )


def _meeting_points(shape: Shape) -> Classes[Index]:
    """A matrix's indices all meet at one site, and so do those in a bracket of v[(p,q),(r,s)]."""
    classes: Classes[Index] = Classes()
    for node in shape.nodes:
        if is_matrix(node):
            classes.join(*summed_in(node))
        elif node.kind == "tensor" and (tensor := tensor_of(node)).pattern:
            for group in parse_pattern(tensor.pattern, len(tensor.indices)).members:
                if isinstance(group, Group) and not group.ordered:
                    held = [tensor.indices[slot] for slot in group.members if isinstance(slot, int)]
                    if held and all(index.kind == SUMMED for index in held):
                        classes.join(*held)
    return classes


def site_graph(shape: Shape) -> tuple[list[Site], list[Join]]:
    classes = _meeting_points(shape)
    sites: dict[Hashable, Site] = {}
    homes, joins = [], []
    for number, node in enumerate(shape.nodes):
        summed = summed_in(node)
        if summed and (node.kind == "field" or is_constant(node)):
            home = sites.setdefault(classes.find(summed[0]), Site("dot"))
            home.ports.append(node)
            if node.kind == "tensor":
                sites[number] = Site("constant", node)
                joins.append(Join((home, sites[number]), (node, None)))
        elif node.kind == "field":
            home = sites.setdefault(node.factors, Site("leg", node))
        else:
            kind: Literal["blob", "constant", "box"]
            kind = "blob" if node.kind == "blob" else "constant" if is_constant(node) else "box"
            home = sites[number] = Site(kind, node)
        homes.append(home)
    for number, line in enumerate(shape.lines):
        u, v = line.ends
        joins.append(Join((homes[u], homes[v]), (shape.nodes[u], shape.nodes[v]), line=number))

    holders: dict[Index, dict[Site, None]] = {}
    for node, home in zip(shape.nodes, homes):
        for index in summed_in(node):
            holders.setdefault(index, {})[home] = None
    links: dict[tuple[Site, ...], tuple[Index, ...]] = {}
    for index, held in holders.items():
        centre = sites.get(classes.find(index))
        if centre in held or len(held) == 2:
            hub = centre if centre in held else next(iter(held))
            groups = [
                tuple(site for site in sites.values() if site in (hub, other))
                for other in held
                if other is not hub
            ]
        else:
            groups = [tuple(held)] if len(held) > 2 else []
        for group in groups:
            links[group] = (*links.get(group, ()), index)
    for group, indices in links.items():
        if len(group) > 2:
            hub = sites[group] = Site("hub")
            joins += [Join((hub, site), (None, None), indices) for site in group]
        else:
            joins.append(Join((group[0], group[1]), (None, None), indices))
    return _without_bare_dots(list(sites.values()), joins)


def _without_bare_dots(sites: list[Site], joins: list[Join]) -> tuple[list[Site], list[Join]]:
    """A line that would only pass through a site on its way to a tensor runs straight to the tensor."""
    for site in [site for site in sites if site.kind == "dot" and len(site.ports) <= 2]:
        touching = [(join, side) for join in joins for side in (0, 1) if join.ends[side] is site]
        if len(touching) != 2:
            continue
        # The join that is dropped is the link, or else the line to a constant.
        touching.sort(key=lambda item: (bool(item[0].link), item[0].ends[1 - item[1]].kind == "constant"))
        (kept, side), (dropped, near) = touching
        far = dropped.ends[1 - near]
        if far.kind == "constant" or dropped.link and far.kind in ("box", "blob"):
            port = kept.ports[side] if dropped.link else None
            far.ports += [port] if port else []
            joins[joins.index(kept)] = kept._replace(
                ends=(far, kept.ends[1 - side]), ports=(port, kept.ports[1 - side])
            )
            joins.remove(dropped)
            sites.remove(site)
    return sites, joins
