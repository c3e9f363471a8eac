"""From a diagram's shape to its scene.

Each view reads the structure of its family of diagrams and draws on a `Sketch`, which breaks lines where they
cross and places the labels. The views that draw a general graph share the layout in `arrange`.
"""

from __future__ import annotations

from collections.abc import Iterable, Mapping

from wickery.diagram import Shape
from wickery_render.layout.contraction import draw_contraction
from wickery_render.layout.covariances import Covariances, line_names
from wickery_render.layout.gaussian import draw_graph
from wickery_render.layout.indices import closed_loops, has_matrices, summed_in
from wickery_render.layout.layers import draw_layers, is_unrolled
from wickery_render.layout.matrices import draw_matrices
from wickery_render.layout.network import draw_network
from wickery_render.layout.sketch import Sketch
from wickery_render.layout.tree import draw_tree
from wickery_render.scene import Point, Scene
from wickery_render.style import Style

VIEWS = ("contraction", "graph", "flow")


def view_for(shapes: Iterable[Shape], named: Covariances = ()) -> str:
    """The plainest view that shows what tells the Gaussian diagrams of a sum apart."""
    view = "graph" if named else "contraction"
    for shape in shapes:
        if shape.family != "gaussian" or has_matrices(shape) or is_unrolled(shape) or closed_loops(shape):
            return "flow"
        if any(node.group < 0 or node.kind == "blob" or summed_in(node) for node in shape.nodes):
            view = "graph"
    return view


def picture(
    shape: Shape,
    style: Style,
    view: str | None = None,
    moves: Mapping[str, Point] = {},
    named: Covariances = (),
) -> Scene:
    """`moves` shifts named coordinates, and may hold names of other diagrams. Only Gaussian shapes have views.

    The lines of the `named` covariances say which term they stand for.
    """
    sketch, view = Sketch(style, moves), view or view_for([shape])
    terms = line_names(shape, named, style)
    if not shape.nodes:
        sketch.text(0, "1", style.font_size)
    elif shape.family == "network":
        draw_network(sketch, shape)
    elif shape.family == "tree":
        draw_tree(sketch, shape)
    elif view == "contraction":
        draw_contraction(sketch, shape, terms)
    elif view == "flow" and is_unrolled(shape):
        draw_layers(sketch, shape)
    elif view == "flow" and has_matrices(shape):
        draw_matrices(sketch, shape, terms)
    else:
        draw_graph(sketch, shape, terms, with_loops=view == "flow")
    return sketch.scene()
