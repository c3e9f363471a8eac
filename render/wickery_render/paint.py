"""The matplotlib back end: a scene as one artist, and as the bytes of an SVG, a PDF or a PNG."""

from __future__ import annotations

from io import BytesIO

import numpy as np
from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure
from matplotlib.path import Path
from matplotlib.transforms import Affine2D

from wickery_render.geometry import bounds, visible_parts
from wickery_render.scene import Box, Disc, Label, Scene, Stroke
from wickery_render.style import Style
from wickery_render.typeset import label_bounds, outline, setting


def path_of(item: Stroke | Disc | Box, gap: float) -> Path:
    if isinstance(item, Disc):
        return Path.circle(item.at, item.radius)
    if isinstance(item, Box):
        unit = Path.unit_rectangle()
        return Path((np.asarray(unit.vertices) - 0.5) * (item.width, item.height) + item.at, unit.codes)
    parts = visible_parts(item, gap)
    codes = [code for part in parts for code in [Path.MOVETO] + [Path.CURVE4] * (len(part) - 1)]
    return Path(np.reshape([point for part in parts for point in part], (-1, 2)), codes)


class Picture(Artist):
    def __init__(self, scene: Scene, style: Style) -> None:
        super().__init__()
        self.scene, self.style = scene, style

    def draw(self, renderer: RendererBase) -> None:
        transform = self.get_transform()
        scale = transform.get_matrix()[0, 0]
        for item in self.scene.items:
            if isinstance(item, Label):
                left, y = label_bounds(item).left, item.at[1]
                gc = renderer.new_gc()
                gc.set_linewidth(0)
                gc.set_snap(False)
                set_ = setting(item.latex)
                for file, glyph, size, gx, gy in set_.glyphs:
                    place = Affine2D().scale(size).translate(gx, gy).scale(item.size).translate(left, y)
                    renderer.draw_path(
                        gc, outline(file, glyph), place + transform, to_rgba(self.style.pens[item.pen].colour)
                    )
                for gx, gy, w, h in set_.rules:
                    place = Affine2D().scale(w, h).translate(gx, gy).scale(item.size).translate(left, y)
                    renderer.draw_path(
                        gc,
                        Path.unit_rectangle(),
                        place + transform,
                        to_rgba(self.style.pens[item.pen].colour),
                    )
                continue
            pen = self.style.pens[item.pen]
            gc = renderer.new_gc()
            gc.set_foreground(pen.colour)
            gc.set_linewidth(pen.width)
            gc.set_capstyle("round")
            gc.set_snap(False)
            if pen.dash:
                gc.set_dashes(0, [max(d, 0.01) for d in pen.dash])
            fill = to_rgba(pen.fill) if pen.fill and not isinstance(item, Stroke) else None
            renderer.draw_path(gc, path_of(item, self.style.gap), transform, fill)


def png(scene: Scene, style: Style, dpi: float = 300) -> bytes:
    box = bounds(scene).grown(2)
    figure = Figure(figsize=(box.width / 72, box.height / 72))
    picture = Picture(scene, style)
    picture.set_transform(Affine2D().translate(-box.left, -box.bottom).scale(1 / 72) + figure.dpi_scale_trans)
    figure.add_artist(picture)
    buffer = BytesIO()
    figure.savefig(buffer, format="png", dpi=dpi)
    return buffer.getvalue()
