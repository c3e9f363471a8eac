"""A Gaussian graph, and the flow of its neuron indices when each field has at most one."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from wickery.algebra.presentation import Names
from wickery.diagram import Node, Shape
from wickery.notation.symbols import index_latex, range_latex, side_by_side
from wickery_render.layout.arcs import Route, along, backwards
from wickery_render.layout.arrange import arrange
from wickery_render.layout.graph import LIGHT, SOLID, THROUGH, Edge, Graph, Room
from wickery_render.layout.indices import (
    closed_loops,
    factors_latex,
    free_in,
    has_several_fields,
    indices_latex,
    is_matrix,
    names_of,
    summed_in,
    symbol_of,
)
from wickery_render.layout.labels import Perch, beside, near_start
from wickery_render.layout.placed import Placed, numbered, pinned
from wickery_render.layout.planar import neighbours, reach
from wickery_render.layout.sites import Join, Site, site_graph, slots_differ
from wickery_render.layout.sketch import Sketch, box_size, disc_radius
from wickery_render.style import Style
from wickery_render.typeset import measure

PREFIXES = {"leg": "leg", "dot": "v", "hub": "v", "box": "v", "constant": "c", "blob": "b"}


def draw_graph(sketch: Sketch, shape: Shape, with_loops: bool) -> None:
    style = sketch.style
    sites, joins = site_graph(shape)
    legs = _legs(sites)
    sites = legs + [site for site in sites if site not in legs]
    number = {site: k for k, site in enumerate(sites)}
    names = numbered(["leg" if site in legs else PREFIXES[site.kind] for site in sites])
    inside, outside, marks = _wording(shape, sites, joins, style)
    radii = tuple(_radius(site, inside[site], style) for site in sites)

    poles = _poles(sites, legs, joins)
    lines = [_line_from(pole, joins) for pole in poles]
    through = {site for line in lines if line and line[-1] in poles for site in line}
    edges = []
    for join in joins:
        short = join.link or any(site.kind == "constant" for site in join.ends) and not all(join.ports)
        length = style.unit * (0.36 if short else 0.62 if any(site in legs for site in join.ends) else 0.55)
        length = max(length, 0.7 * style.unit * any((join, side) in marks for side in (0, 1)))
        length = style.unit if all(site in legs for site in join.ends) else length
        rank = LIGHT if join.link else THROUGH if join.ends[0] in through else SOLID
        edges.append(Edge(number[join.ends[0]], number[join.ends[1]], length, rank))
    flags = {
        number[site]: measure(text, style.label_size).width / 2 + 1 for site, text in outside.items() if text
    }
    roomy = 1.5 if marks else 1
    room = Room(0.5 * style.unit * roomy, 0.2 * style.unit * roomy, 0.27 * style.unit * roomy)
    graph = Graph(radii, tuple(edges), room, flags)
    placed = pinned(sketch, graph, arrange(graph, [number[site] for site in poles]), names)

    for join, edge, route in zip(joins, edges, placed.routes):
        sketch.wire(
            route,
            "sample" if join.link else "strand" if with_loops else "line",
            *(names[v] for v in edge[:2]),
        )
    for vertex, (site, name) in enumerate(zip(sites, names)):
        radius = radii[vertex]
        if site.kind == "box":
            sketch.box(name, inside[site])
        elif site.kind != "leg" or len(placed.leaving(vertex)) > 1:
            sketch.disc(
                name,
                radius,
                site.kind if site.kind in ("constant", "blob") else "dot",
                inside[site].splitlines(),
            )
        if outside[site]:
            sketch.note(outside[site], placed.perches(vertex, radius), name)
    if with_loops:
        _mark_loops(sketch, shape, joins, placed, names)
    for join, edge, route in zip(joins, edges, placed.routes):
        for side in (0, 1):
            text = marks.get((join, side))
            if text and not (side and join.link and text == marks.get((join, 0))):
                vertex = (edge.u, edge.v)[side]
                sketch.note(
                    text, near_start(backwards(route) if side else route, radii[vertex]), names[vertex]
                )


def _legs(sites: Sequence[Site]) -> list[Site]:
    """What has no summed index, in the order of its indices. A constant in a field's place stands there too."""
    outer = {
        site: site.node for site in sites if site.node and site.node.group >= 0 and not summed_in(site.node)
    }
    ranks = {len(free_in(node)) for site, node in outer.items() if site.kind == "leg"}
    legs = [
        s
        for s in outer
        if s.kind in ("leg", "blob") or s.kind == "constant" and len(free_in(outer[s])) in ranks
    ]
    return sorted(legs, key=lambda site: (outer[site].group, free_in(outer[site])[::-1], outer[site].factors))


def _radius(site: Site, inside: str, style: Style) -> float:
    if site.kind == "box":
        size = box_size(inside, style)
        return 0.45 * abs(size) + 0.1 * abs(size.real - size.imag)
    if site.kind in ("constant", "blob"):
        return disc_radius(
            inside.splitlines(), style.blob_radius if site.kind == "blob" else 0.65 * style.label_size, style
        )
    return style.dot_radius * (0.6 if site.kind == "hub" else 1)


def _line_from(start: Site, joins: Sequence[Join]) -> list[Site]:
    """The sites that lines lead to from a site with one line, in turn. None if they branch."""
    near = neighbours((id(join.ends[0]), id(join.ends[1])) for join in joins if not join.link)
    path, sites = reach(near, id(start)), {id(site): site for join in joins for site in join.ends}
    plain = len(near.get(id(start), ())) == 1 and all(len(near[key]) < 3 for key in path)
    return [sites[key] for key in path] if plain else []


def _poles(sites: Sequence[Site], legs: list[Site], joins: Sequence[Join]) -> list[Site]:
    """The legs. Short of two, a constant that ends a line serves as one, so that the line is level."""
    for start in (legs or [site for site in sites if site.kind == "constant"]) if len(legs) < 2 else ():
        line = _line_from(start, joins)
        if line[1:] and line[-1].kind == "constant":
            return [start, line[-1]]
    return legs


def _wording(
    shape: Shape, sites: Sequence[Site], joins: list[Join], style: Style
) -> tuple[dict[Site, str], dict[Site, str], dict[tuple[Join, int], str]]:
    """What stands in each site, what stands beside it, and what marks the ends of lines that differ."""
    names = names_of(shape)
    several = has_several_fields(shape)
    inside, outside = dict.fromkeys(sites, ""), dict.fromkeys(sites, "")
    marks: dict[tuple[Join, int], str] = {}

    def own(port: Node) -> str:
        """What the graph does not already tell of a field."""
        free = indices_latex(free_in(port), style)
        return symbol_of(port, style) + f"_{{{free}}}" * bool(free) if several else free

    for site in sites:
        ends = [(join, side) for join in joins for side in (0, 1) if join.ends[side] is site]
        fields = {end: own(port) for end in ends if (port := end[0].ports[end[1]]) and port.kind == "field"}
        if site.node and site.kind in ("leg", "blob"):
            outside[site] = factors_latex(site.node.factors, names, style)
            continue
        if site.kind == "dot" and len(set(fields.values())) == 1:
            outside[site] = next(iter(fields.values()))
        else:
            marks |= {end: text for end, text in fields.items() if text}
        if site.node and site.kind == "constant":
            inside[site], outside[site] = (
                symbol_of(site.node, style),
                indices_latex(free_in(site.node), style),
            )
        elif site.node and (differ := slots_differ(site, joins)) | bool(free_in(site.node)):
            inside[site] = factors_latex(site.node.factors, names, style)
            for end in ends if differ else ():
                marks[end] = ";".join(
                    filter(None, [_slot_names(site.node, *end, names, style), marks.get(end)])
                )
        elif site.node:
            inside[site] = symbol_of(site.node, style)
    return inside, outside, marks


def _slot_names(box: Node, join: Join, side: int, names: Names, style: Style) -> str:
    held = join.link or summed_in(join.ports[side] or box)
    return side_by_side(
        [index_latex(names[index], style.symbols) for index in held if index in summed_in(box)]
    )


def _mark_loops(
    sketch: Sketch, shape: Shape, joins: Sequence[Join], placed: Placed, names: Sequence[str]
) -> None:
    for loop in closed_loops(shape):
        lines = [
            k
            for k, join in enumerate(joins)
            if any(port and not is_matrix(port) and set(summed_in(port)) & set(loop) for port in join.ports)
        ]
        if lines:
            perches = _in_or_beside([placed.routes[k] for k in lines])
            anchor = names[placed.graph.edges[lines[0]].u]
            sketch.note(range_latex(loop[0].name, sketch.style.symbols), perches, anchor, "loop label")


def _in_or_beside(routes: Sequence[Route]) -> Iterator[Perch]:
    """In the middle of a loop that is round, or else next to one of its lines, on the inside first."""
    points = [along(route, share)[0] for route in routes for share in (0.1, 0.3, 0.5, 0.7, 0.9)]
    bends = [(arc.centre, arc.length) for route in routes for arc in route if not arc.straight]
    middle = sum(points) / len(points)
    if bends and all(abs(centre - bends[0][0]) < 0.1 for centre, _ in bends) and len(bends) >= len(routes):
        middle = bends[0][0]
    distances = [abs(point - middle) for point in points]
    if max(distances) < 3 * min(distances):
        yield Perch(middle)
    halfway = [along(route, 0.5) for route in routes]
    yield from beside(
        [
            r if ((middle - at) / heading).imag > 0 else backwards(r)
            for r, (at, heading) in zip(routes, halfway)
        ]
    )
