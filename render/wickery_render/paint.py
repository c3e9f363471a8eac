"""The matplotlib back end: a scene painted by any of its renderers, and saved as SVG, PDF or PNG."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from io import BytesIO, StringIO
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
from wickery_render.geometry import bounds, visible_parts
from wickery_render.glyphs import Glyph, outline
from wickery_render.scene import Bounds, Box, Disc, Label, Point, Scene, Stroke
from wickery_render.style import Pen, Style
from wickery_render.typeset import label_bounds, setting

MARGIN = 1.5  # around the ink
DPI = 300
MOST_PIXELS = 64_000_000
NO_METADATA = {"Creator": None, "Date": None, "Format": None, "Type": None}

Colour = tuple[float, float, float, float]
Stamp = Callable[[RendererBase, GraphicsContextBase, Path, list[Point], Transform, Colour], None]


def own_settings(changes: Mapping[str, Any] | None = None) -> AbstractContextManager[None]:
    """matplotlib's defaults for the while, so that nobody's rcParams change a figure or are changed by it."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    return matplotlib.rc_context({**defaults, "svg.hashsalt": "wickery", **(changes or {})})


def path_of(item: Stroke | Disc | Box, gap: float) -> Path:
    if isinstance(item, Disc):
        return Path.circle(item.at, item.radius)
    if isinstance(item, Box):
        square = Path.unit_rectangle()
        return Path(np.subtract(square.vertices, 0.5) * (item.width, item.height) + item.at, square.codes)
    parts = visible_parts(item, gap)
    codes = [code for part in parts for code in [Path.MOVETO] + [Path.CURVE4] * (len(part) - 1)]
    return Path(np.reshape([point for part in parts for point in part], (-1, 2)), codes)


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
    renderer.draw_markers(gc, glyph, IdentityTransform(), Path(at), to, ink)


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


def paint(renderer: RendererBase, scene: Scene, style: Style, to: Transform, stamp: Stamp) -> None:
    """Shapes in their order, and then the type, one glyph at a time."""
    zoom = float(np.hypot(*to.get_matrix()[:2, 0]) / renderer.points_to_pixels(1.0))
    contexts: dict[str, GraphicsContextBase] = {}
    places: dict[str, dict[Glyph, list[Point]]] = defaultdict(lambda: defaultdict(list))
    for done, item in enumerate(scene.items):
        pen = style.pens[item.pen]
        if isinstance(item, Label):
            set_type, left, base = setting(item.latex, item.size), label_bounds(item).left, item.at[1]
            refuse_unknown(set_type.unknown)
            in_colour = places[pen.colour]
            for glyph, x, y in set_type.glyphs:
                in_colour[glyph].append((left + x, base + y))
            continue
        if item.pen not in contexts:
            contexts[item.pen] = context(renderer, pen, zoom)
        fill = to_rgba(pen.fill) if pen.fill and not isinstance(item, Stroke) else None
        renderer.draw_path(contexts[item.pen], path_of(item, style.gap), to, fill)
        report("Painting", done, len(scene.items))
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


def paint_page(renderer: RendererBase, scene: Scene, style: Style, box: Bounds, stamp: Stamp) -> None:
    to = Affine2D().translate(-box.left, -box.bottom).scale(float(renderer.points_to_pixels(1.0)))
    if style.background:
        paper = Path.unit_rectangle().transformed(Affine2D().scale(*renderer.get_canvas_width_height()))
        renderer.draw_path(context(renderer, Pen(width=0), 1), paper, Affine2D(), to_rgba(style.background))
    paint(renderer, scene, style, to, stamp)


def svg(scene: Scene, style: Style, title: str = "") -> str:
    """Call it within `own_settings`, which fixes the ids."""
    from matplotlib.backends.backend_svg import RendererSVG

    box, text = bounds(scene).grown(MARGIN), StringIO()
    renderer = RendererSVG(box.width, box.height, text, metadata=NO_METADATA)
    renderer.writer.element("title", text=title)
    paint_page(renderer, scene, style, box, stamp_markers)
    renderer.finalize()
    # Hundredths of a point, on one line an element, take less than half the room.
    head, _, body = text.getvalue().partition("</title>")
    return f"{head}</title>" + re.sub(r"(?<=\.\d\d)\d+| \n|(?<=\n) +", "", body.replace("z\n", "z"))


def pdf(pages: Sequence[Scene], style: Style, title: str = "") -> bytes:
    """Every page is cropped to its ink."""
    from matplotlib.backends.backend_pdf import PdfFile, RendererPdf

    buffer = BytesIO()
    file = PdfFile(buffer, metadata={"Creator": "Wickery", "Title": title, "CreationDate": None})
    for page in pages:
        box = bounds(page).grown(MARGIN)
        file.newPage(box.width / 72, box.height / 72)
        renderer = RendererPdf(file, 72, box.height / 72, box.width / 72)
        paint(renderer, page, style, Affine2D().translate(-box.left, -box.bottom), stamp_markers)
        renderer.finalize()
    file.finalize()
    file.close()
    return buffer.getvalue()


def png(scene: Scene, style: Style, dpi: float | None = None) -> bytes:
    """Without a `dpi`, at that of print, or as near to it as a long sheet allows."""
    from matplotlib.backends.backend_agg import RendererAgg
    from matplotlib.image import imsave

    box = bounds(scene).grown(MARGIN)
    most = int(72 * sqrt(MOST_PIXELS / (box.width * box.height)))
    dpi = dpi or max(72, min(DPI, most))
    if dpi > most:
        raise WickeryError(
            f"At {dpi:g} dpi this PNG would have more than {MOST_PIXELS:,} pixels.",
            fix=f"Write a PDF or an SVG, --select fewer diagrams, or give --dpi {most}.",
        )
    renderer = RendererAgg(ceil(box.width * dpi / 72), ceil(box.height * dpi / 72), dpi)
    paint_page(renderer, scene, style, box, stamp_outlines)
    buffer = BytesIO()
    imsave(buffer, renderer.buffer_rgba(), format="png", dpi=round(dpi), metadata={"Software": "Wickery"})
    return buffer.getvalue()
