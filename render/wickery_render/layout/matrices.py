"""The flow of indices through matrices, which are double lines. Each connected piece is a ring or a row."""

from __future__ import annotations

from collections.abc import Mapping

from wickery.diagram import Shape
from wickery.notation.symbols import range_latex
from wickery_render.layout.arcs import length
from wickery_render.layout.chains import pieces_of, untangled
from wickery_render.layout.indices import closed_loops
from wickery_render.layout.labels import beside
from wickery_render.layout.ribbons import Rims
from wickery_render.layout.ring import draw_ring
from wickery_render.layout.row import draw_row
from wickery_render.layout.sketch import Sketch


def draw_matrices(sketch: Sketch, shape: Shape, terms: Mapping[int, str]) -> None:
    rims: Rims = {}
    left = 0.0
    for chains, lines in pieces_of(shape):
        if len(chains) == 1 and chains[0].closed:
            right, drawn = draw_ring(sketch, shape, chains[0], lines, terms, left)
        else:
            right, drawn = draw_row(sketch, shape, untangled(chains, lines), lines, terms, left)
        left, rims = right + 0.4 * sketch.style.unit, rims | drawn
    for loop in closed_loops(shape):
        routes = sorted((rims[index] for index in loop), key=lambda route: round(length(route)))
        sketch.note(range_latex(loop[0].name, sketch.style.symbols), beside(routes), pen="loop label")
