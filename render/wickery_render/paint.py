"""The matplotlib back end: a scene painted by any of its renderers, and saved as SVG, PDF or PNG."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cache
from io import BytesIO, StringIO
from itertools import groupby
from math import ceil, sqrt
from typing import Any

import matplotlib
import numpy as np
from matplotlib.backend_bases import GraphicsContextBase, RendererBase
from matplotlib.colors import to_rgba
from matplotlib.path import Path
from matplotlib.transforms import Affine2D, IdentityTransform, Transform

from wickery.errors import WickeryError
from wickery.progress import report
from wickery_render.blocks import Block
from wickery_render.geometry import visible_parts
from wickery_render.glyphs import Glyph, outline
from wickery_render.scene import Bounds, Box, Disc, Label, Point, Stroke
from wickery_render.style import Pen, Style
from wickery_render.typeset import label_bounds, setting

MARGIN = 1.5  # around the ink
DIGITS = 2  # hundredths of a point are finer than any press, and take half the room in a file
DPI = 300
MOST_PIXELS = 64_000_000
NO_METADATA = {"Creator": None, "Date": None, "Format": None, "Type": None}

ARC = 0.5523  # how far the controls of a quarter circle reach
QUARTERS = [turn * point for turn in (1, 1j, -1, -1j) for point in (1 + ARC * 1j, ARC + 1j, 1j)]
OUTLINES: dict[type, tuple[list[Point], list[Any]]] = {
    Disc: ([(z.real, z.imag) for z in (1, *QUARTERS, 1)], [Path.MOVETO, *[Path.CURVE4] * 12, Path.CLOSEPOLY]),
    Box: (
        [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5), (-0.5, -0.5)],
        [Path.MOVETO, *[Path.LINETO] * 3, Path.CLOSEPOLY],
    ),
}

Colour = tuple[float, float, float, float]
Stamp = Callable[[RendererBase, GraphicsContextBase, Path, list[Point], Transform, Colour], None]


def own_settings(changes: Mapping[str, Any] | None = None) -> AbstractContextManager[None]:
    """matplotlib's defaults for the while, so that nobody's rcParams change a figure or are changed by it."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return matplotlib.rc_context({**defaults, "svg.hashsalt": "wickery", **(changes or {})})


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


def context(renderer: RendererBase, pen: Pen, zoom: float) -> GraphicsContextBase:
    gc = renderer.new_gc()
    gc.set_foreground(pen.colour)
    gc.set_linewidth(pen.width * zoom)
    gc.set_capstyle("round")
    gc.set_snap(False)
    if pen.dash:
        gc.set_dashes(0, [max(length, 0.01) * zoom for length in pen.dash])  # Agg skips a dash of no length
    return gc


def stamp_markers(
    renderer: RendererBase, gc: GraphicsContextBase, glyph: Path, at: list[Point], to: Transform, ink: Colour
) -> None:
    """A file holds a marker's outline once, however often it is used, and needs no font for it."""
    renderer.draw_markers(gc, glyph, IdentityTransform(), Path(np.round(at, DIGITS)), to, ink)


def stamp_outlines(
    renderer: RendererBase, gc: GraphicsContextBase, glyph: Path, at: list[Point], to: Transform, ink: Colour
) -> None:
    """For pixels, where a marker would be moved to the nearest whole one."""
    (a, b, _), (c, d, _), _ = to.get_matrix()
    scale, none = Affine2D.from_values(a, c, b, d, 0, 0), np.empty((0, 4))
    renderer.draw_path_collection(
        gc, scale, [glyph], np.empty((0, 3, 3)), np.array(at), to, np.array([ink]), none,
        [0], [(0, None)], [True], [None], "screen", hatchcolors=none,
    )  # type: ignore  # fmt: skip


def paint(renderer: RendererBase, block: Block, style: Style, to: Transform, stamp: Stamp) -> None:
    """Shapes in their order, and then the type, one glyph at a time."""
    zoom = float(np.hypot(*to.get_matrix()[:2, 0]) / renderer.points_to_pixels(1.0))
    contexts = cache(lambda name: context(renderer, style.pens[name], zoom))
    places: dict[str, dict[Glyph, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for done, (scene, dx, dy, _) in enumerate(block.parts):
        shapes = []
        for item in scene.items:
            if not isinstance(item, Label):
                shapes.append(item)
                continue
            set_type = setting(item.latex, item.size)
            refuse_unknown(set_type.unknown)
            left, base = label_bounds(item).left + dx, item.at[1] + dy
            in_colour = places[style.pens[item.pen].colour]
            for glyph, x, y in set_type.glyphs:
                in_colour[glyph].append((left + x, base + y))
        for (name, is_open), run in groupby(shapes, lambda item: (item.pen, isinstance(item, Stroke))):
            fill = None if is_open else style.pens[name].fill
            path = path_of(run, style.gap, (dx, dy))
            renderer.draw_path(contexts(name), path, to, to_rgba(fill) if fill else None)
        report("Painting", done, len(block.parts))
    no_outline = context(renderer, Pen(width=0), zoom)
    for colour, in_colour in places.items():
        for glyph, at in in_colour.items():
            stamp(renderer, no_outline, outline(glyph), at, to, to_rgba(colour))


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


def paint_page(renderer: RendererBase, block: Block, style: Style, stamp: Stamp) -> None:
    box = paper_for(block)
    to = Affine2D().translate(-box.left, -box.bottom).scale(float(renderer.points_to_pixels(1.0)))
    if style.background:
        paper = Path.unit_rectangle().transformed(Affine2D().scale(*renderer.get_canvas_width_height()))
        renderer.draw_path(context(renderer, Pen(width=0), 1), paper, Affine2D(), to_rgba(style.background))
    paint(renderer, block, style, to, stamp)


def svg(block: Block, style: Style, title: str = "") -> str:
    """Call it within `own_settings`, which fixes the ids."""
    from matplotlib.backends.backend_svg import RendererSVG

    box, text = paper_for(block), StringIO()
    renderer = RendererSVG(box.width, box.height, text, metadata=NO_METADATA)
    renderer.writer.element("title", text=title)
    paint_page(renderer, block, style, stamp_markers)
    renderer.finalize()
    return text.getvalue().replace(" \n", " ").replace("z\n", "z")  # one line an element


def pdf(pages: Sequence[Block], style: Style, title: str = "") -> bytes:
    """Every page is cropped to its ink."""
    from matplotlib.backends.backend_pdf import PdfFile, RendererPdf

    class File(PdfFile):
        """matplotlib does not know a marker again, and would store each glyph anew for every page."""

        def markerObject(self, path: Path, *rest: Any) -> Any:  # type: ignore[override]
            if path not in stored:
                stored[path] = super().markerObject(path, *rest)
            return stored[path]

    stored: dict[Path, Any] = {}
    buffer, style = BytesIO(), replace(style, background=None)
    file = File(buffer, metadata={"Creator": "Wickery", "Title": title, "CreationDate": None})
    for page in pages:
        box = paper_for(page)
        file.newPage(box.width / 72, box.height / 72)
        renderer = RendererPdf(file, 72, box.height / 72, box.width / 72)
        paint_page(renderer, page, style, stamp_markers)
        renderer.finalize()
    file.finalize()
    file.close()
    return buffer.getvalue()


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
    paint_page(renderer, block, style, stamp_outlines)
    buffer = BytesIO()
    imsave(buffer, renderer.buffer_rgba(), format="png", dpi=round(dpi), metadata={"Software": "Wickery"})
    return buffer.getvalue()
