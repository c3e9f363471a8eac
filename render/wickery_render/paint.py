"""The matplotlib back end: a block painted by any of its renderers, and saved as PNG."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import cache
from io import BytesIO
from itertools import groupby
from math import ceil, sqrt
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, Transform

from wickery.errors import WickeryError
from wickery.progress import report
from wickery_render.blocks import Block
from wickery_render.geometry import visible_parts
from wickery_render.glyphs import Glyph, outline
from wickery_render.scene import Bounds, Box, Disc, Label, Point, Stroke
from wickery_render.style import Pen, Style
from wickery_render.typeset import label_bounds, set_row, setting

MARGIN = 1.5  # around the ink
DIGITS = 2  # hundredths of a point are finer than any press, and take half the room in a file
DPI = 300
MOST_PIXELS = 64_000_000
NO_LINE = Pen(width=0)

ARC = 0.5523  # how far the controls of a quarter circle reach
QUARTERS = [turn * point for turn in (1, 1j, -1, -1j) for point in (1 + ARC * 1j, ARC + 1j, 1j)]
OUTLINES: dict[type, tuple[list[Point], list[Any]]] = {
    Disc: ([(z.real, z.imag) for z in (1, *QUARTERS, 1)], [Path.MOVETO, *[Path.CURVE4] * 12, Path.CLOSEPOLY]),
    Box: (
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)],
        [Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY],
    ),
}


def own_settings(changes: Mapping[str, Any] | None = None) -> AbstractContextManager[None]:
    """matplotlib's defaults for the while, so that nobody's rcParams change a figure or are changed by it."""
    settings: dict[Any, Any] = {k: value for k, value in matplotlib.rcParamsDefault.items() if k != "backend"}
    settings.update({"svg.hashsalt": "wickery", **(changes or {})})
    return matplotlib.rc_context(settings)


def path_of(items: Iterable[Stroke | Disc | Box], gap: float, shift: Point) -> Path:
    """One path for a run of items, since matplotlib's cost goes by the path."""
    vertices: list[Point] = []
    codes: list[Any] = []
    for item in items:
        if isinstance(item, Stroke):
            for part in visible_parts(item, gap):
                vertices += part
                codes += [Path.MOVETO] + [Path.CURVE4] * (len(part) - 1)
        else:
            (x, y), (points, steps) = item.at, OUTLINES[type(item)]
            across, up = (item.radius,) * 2 if isinstance(item, Disc) else (item.width, item.height)
            vertices += [(x + across * dx, y + up * dy) for dx, dy in points]
            codes += steps
    return Path((np.reshape(vertices, (-1, 2)) + shift).round(DIGITS), codes)


def context(renderer: RendererBase, pen: Pen, zoom: float = 1) -> GraphicsContextBase:
    gc = renderer.new_gc()
    gc.set_foreground(pen.colour)
    gc.set_linewidth(pen.width * zoom)
    gc.set_capstyle("round")
    gc.set_snap(False)
    if pen.dash:
        gc.set_dashes(0, [max(length, 0.01) * zoom for length in pen.dash])  # Agg skips a dash of no length
    return gc


def pixels_a_point(renderer: RendererBase) -> float:
    return float(np.asarray(renderer.points_to_pixels(1.0)))


def paint_shapes(renderer: RendererBase, block: Block, style: Style, to: Transform) -> None:
    """Everything but the type, in its order."""
    zoom = float(np.hypot(*to.get_matrix()[:2, 0]) / pixels_a_point(renderer))
    contexts = cache(lambda name: context(renderer, style.pens[name], zoom))
    for done, (scene, dx, dy, _) in enumerate(block.parts):
        shapes = (item for item in scene.items if not isinstance(item, Label))
        for (name, is_open), run in groupby(shapes, lambda item: (item.pen, isinstance(item, Stroke))):
            fill = None if is_open else style.pens[name].fill
            path = path_of(run, style.gap, (dx, dy))
            renderer.draw_path(contexts(name), path, to, to_rgba(fill) if fill else None)
        report("Painting", done, len(block.parts))


def glyph_places(
    block: Block, style: Style, shift: Point = (0, 0)
) -> Iterator[tuple[str, Glyph, list[Point]]]:
    """Each glyph once for each colour, with all its places. So a file holds its outline once, and no font."""
    places: dict[str, dict[Glyph, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for scene, dx, dy, _ in block.parts:
        for label in scene.items:
            if isinstance(label, Label):
                in_colour = places[style.pens[label.pen].colour]
                left, base = label_bounds(label).left + dx + shift[0], label.at[1] + dy + shift[1]
                for part, start in set_row(label.latex, label.size):
                    refuse_unknown(part.unknown)
                    for glyph, x, y in part.glyphs:
                        in_colour[glyph].append((left + start + x, base + y))
    return ((colour, glyph, at) for colour, in_colour in places.items() for glyph, at in in_colour.items())


def paint_type(renderer: RendererBase, block: Block, style: Style, to: Transform) -> None:
    """As collections, because a marker would be moved to the nearest whole pixel."""
    (a, b, _), (c, d, _), _ = to.get_matrix()
    scale, none, gc = Affine2D.from_values(a, c, b, d, 0, 0), np.empty((0, 4)), context(renderer, NO_LINE)
    draw: Callable[..., None] = renderer.draw_path_collection  # its stub lacks the arrays that it takes
    for colour, glyph, at in glyph_places(block, style):
        draw(
            gc, scale, [outline(glyph)], np.empty((0, 3, 3)), np.array(at), to, np.array([to_rgba(colour)]),
            none, [0], [(0, None)], [True], [None], "screen", hatchcolors=none,
        )  # fmt: skip


def refuse_unknown(command: str) -> None:
    if command:
        raise WickeryError(
            f"matplotlib cannot typeset {command}.",
            fix="Use a standard LaTeX symbol, or write a .tex file, which may use your own macros.",
        )


def refuse_macros(style: Style) -> None:
    for latex in style.symbols.values():
        refuse_unknown(setting(latex, style.font_size).unknown)


def paper_for(block: Block) -> Bounds:
    return Bounds(*(round(edge, DIGITS) for edge in block.box.grown(MARGIN)))


def paint_page(renderer: RendererBase, block: Block, style: Style) -> Transform:
    """The background and the shapes. Gives the way from the block's points to the page."""
    box = paper_for(block)
    to = Affine2D().translate(-box.left, -box.bottom).scale(pixels_a_point(renderer))
    if style.background:
        paper = Path.unit_rectangle().transformed(Affine2D().scale(*renderer.get_canvas_width_height()))
        renderer.draw_path(context(renderer, NO_LINE), paper, Affine2D(), to_rgba(style.background))
    paint_shapes(renderer, block, style, to)
    return to


def png(block: Block, style: Style, dpi: float | None = None) -> bytes:
    """Without a `dpi`, at that of print, or as near to it as a long sheet allows."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.image import imsave

    box = paper_for(block)
    most = int(72 * sqrt(MOST_PIXELS / (box.width * box.height)))
    dpi = dpi or max(72, min(DPI, most))
    if dpi > most:
        raise WickeryError(
            f"At {dpi:g} dpi this PNG would have more than {MOST_PIXELS:,} pixels.",
            fix=f"Write a PDF or an SVG, --select fewer diagrams, or give --dpi {most}.",
        )
    renderer = RendererAgg(ceil(box.width * dpi / 72), ceil(box.height * dpi / 72), dpi)
    paint_type(renderer, block, style, paint_page(renderer, block, style))
    buffer = BytesIO()
    imsave(buffer, renderer.buffer_rgba(), format="png", dpi=round(dpi), metadata={"Software": "Wickery"})
    return buffer.getvalue()
