"""The flow of indices through matrices, which are double lines. Each connected piece is a ring or a row."""

from __future__ import annotations

from wickery.diagram import Shape
from wickery.notation.symbols import range_latex
from wickery_render.layout.arcs import length
from wickery_render.layout.chains import chains_of, untangled
from wickery_render.layout.indices import closed_loops, strands_of
from wickery_render.layout.labels import beside
from wickery_render.layout.planar import components
from wickery_render.layout.ribbons import Rims
from wickery_render.layout.ring import draw_ring
from wickery_render.layout.row import draw_row
from wickery_render.layout.sketch import Sketch


def draw_matrices(sketch: Sketch, shape: Shape) -> None:
    chains = chains_of(shape)
    owner = {link.node: k for k, chain in enumerate(chains) for link in chain.links}
    joined = [(owner[line.ends[0]], owner[line.ends[1]]) for line in shape.lines]
    rims: Rims = {}
    left = 0.0
    for piece in components(range(len(chains)), joined):
        lines = {k: strands_of(shape, line) for k, line in enumerate(shape.lines) if joined[k][0] in piece}
        if len(piece) == 1 and chains[piece[0]].closed:
            right, drawn = draw_ring(sketch, shape, chains[piece[0]], lines, left)
        else:
            links = untangled([chains[k] for k in piece], list(lines.values()))
            right, drawn = draw_row(sketch, shape, links, lines, left)
        left, rims = right + 0.4 * sketch.style.unit, rims | drawn
    for loop in closed_loops(shape):
        routes = sorted((rims[index] for index in loop), key=lambda route: round(length(route)))
        sketch.note(range_latex(loop[0].name, sketch.style.symbols), beside(routes), pen="loop label")
