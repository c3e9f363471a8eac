"""A Gaussian graph, and the flow of its neuron indices when each field has at most one."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence

from wickery.diagram import Shape
from wickery.notation.symbols import range_latex
from wickery_render.layout.arcs import Route, along, backwards
from wickery_render.layout.arrange import arrange
from wickery_render.layout.graph import LIGHT, SOLID, THROUGH, Edge, Graph, Room
from wickery_render.layout.indices import (
    closed_loops,
    free_in,
    is_matrix,
    summed_in,
)
from wickery_render.layout.labels import Perch, beside, near_start, round_node
from wickery_render.layout.placed import Placed, numbered, pinned
from wickery_render.layout.planar import neighbours, reach
from wickery_render.layout.sites import Join, Site, site_graph
from wickery_render.layout.sketch import Sketch, box_size, disc_radius
from wickery_render.layout.wording import Wording, wording
from wickery_render.style import Style
from wickery_render.typeset import measure

PREFIXES = {"leg": "leg", "dot": "v", "hub": "v", "box": "v", "constant": "c", "blob": "b"}


def draw_graph(sketch: Sketch, shape: Shape, terms: Mapping[int, str], with_loops: bool) -> None:
    style = sketch.style
    sites, joins = site_graph(shape)
    legs = _legs(sites)
    sites = legs + [site for site in sites if site not in legs]
    names = numbered(["leg" if site in legs else PREFIXES[site.kind] for site in sites])
    words = wording(shape, sites, joins, style)
    poles = _poles(sites, legs, joins)
    graph = _graph(sites, joins, poles, words, style.unit * (1.5 if terms else 1), style)
    placed = pinned(sketch, graph, arrange(graph, [sites.index(site) for site in poles]), names)

    for join, edge, route in zip(joins, graph.edges, placed.routes):
        sketch.wire(
            route, "sample" if join.link else "strand" if with_loops else "line", names[edge.u], names[edge.v]
        )
    if with_loops:
        _mark_loops(sketch, shape, joins, placed, names)
    for vertex, (site, name, radius) in enumerate(zip(sites, names, graph.radii)):
        if site.kind == "box":
            sketch.box(name, words.inside[site])
        elif site.kind == "constant":
            sketch.disc(name, radius, "constant", [words.inside[site]])
        elif site.kind != "leg" or len(placed.leaving(vertex)) > 1:
            sketch.disc(name, radius, "blob" if site.kind == "blob" else "dot")
        alone = site not in poles and not placed.leaving(vertex)
        perches = (
            round_node(placed.points[vertex], radius, [], -1j) if alone else placed.perches(vertex, radius)
        )
        sketch.note(words.beside.get(site, ""), perches, name)
    for join, edge, route in zip(joins, graph.edges, placed.routes):
        if join.line in terms:
            sketch.note(terms[join.line], beside([_outside_left(route)]), names[edge.u])
        first, second = (words.marks.get((join, side)) for side in (0, 1))
        if first:
            sketch.note(first, near_start(route, graph.radii[edge.u]), names[edge.u])
        if second and not (join.link and second == first):
            sketch.note(second, near_start(backwards(route), graph.radii[edge.v]), names[edge.v])


def _graph(
    sites: Sequence[Site],
    joins: Sequence[Join],
    poles: Sequence[Site],
    words: Wording,
    plain: float,
    style: Style,
) -> Graph:
    """`plain` is the length of a plain line."""
    number = {site: k for k, site in enumerate(sites)}
    lines = [_line_from(pole, joins) for pole in poles]
    through = {site for line in lines if line and line[-1] in poles for site in line}
    edges = []
    for join in joins:
        u, v = join.ends
        legs = sum(site in poles and site.kind != "constant" for site in join.ends)
        short = join.link or "constant" in (u.kind, v.kind) and not all(join.ports)
        length = 0.36 if short and legs < 2 else (0.55, 0.62, 1)[legs]
        length = max(length, 0.7 * any((join, side) in words.marks for side in (0, 1)))
        rank = LIGHT if join.link else THROUGH if u in through else SOLID
        edges.append(Edge(number[u], number[v], length * plain, rank))
    flags = {
        number[site]: measure(text, style.label_size).width / 2 + 1
        for site, text in words.beside.items()
        if text
    }
    unit = max(plain, 1.5 * style.unit * bool(words.marks))
    radii = tuple(_radius(site, words.inside.get(site, ""), style) for site in sites)
    return Graph(radii, tuple(edges), Room(0.5 * unit, 0.2 * unit, 0.27 * unit), flags)


def _outside_left(route: Route) -> Route:
    """The way along it that has the outside of its bend on the left, or else the upper side."""
    turn = sum(arc.bend for arc in route) or (route[-1].end - route[0].start).real
    return route if turn >= 0 else backwards(route)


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
    if site.kind == "constant":
        return disc_radius([inside], 0.65 * style.label_size, style)
    if site.kind == "blob":
        return style.blob_radius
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
    if len({leg.node.group for leg in legs if leg.node}) == 1:
        return [legs[0], *legs[:0:-1]]  # clockwise, so that in a plain average the first two are joined level
    return legs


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
