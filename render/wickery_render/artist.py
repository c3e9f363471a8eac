"""A scene inside somebody's own matplotlib figure."""

from __future__ import annotations

from typing import TYPE_CHECKING

from matplotlib.artist import Artist
from matplotlib.backend_bases import RendererBase
from matplotlib.transforms import Affine2D, Bbox, ScaledTranslation

from wickery_render.blocks import Block
from wickery_render.paint import paint_shapes, paint_type, paper_for
from wickery_render.scene import Point
from wickery_render.style import Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes


class Picture(Artist):
    """Lines, dashes and type all follow its transform, so it looks the same at every size."""

    zorder = 3

    def __init__(self, block: Block, style: Style) -> None:
        super().__init__()
        self.block, self.box, self.style = block, paper_for(block), style

    def draw(self, renderer: RendererBase) -> None:
        if self.get_visible():
            to = Affine2D(self.get_transform().get_matrix())
            for paint in (paint_shapes, paint_type):
                paint(renderer, self.block, self.style, to)

    def get_window_extent(self, renderer: RendererBase | None = None) -> Bbox:
        return Bbox.from_extents(*self.box).transformed(self.get_transform())


def fill_axes(picture: Picture, ax: Axes) -> None:
    """The picture takes the whole axes, whose data are then its points."""
    ax.add_artist(picture)
    ax.set(
        xlim=(picture.box.left, picture.box.right), ylim=(picture.box.bottom, picture.box.top), aspect="equal"
    )
    ax.set_axis_off()


def inset(picture: Picture, ax: Axes, at: Point, scale: float) -> None:
    """At its own size times `scale`, centred on a point of the data. The axes stay as they are."""
    to_inches = Affine2D().translate(-(picture.box.left + picture.box.right) / 2, 0).scale(scale / 72)
    to_point = ScaledTranslation(*at, ax.transData)  # type: ignore[arg-type]  # any transform serves
    picture.set_transform(to_inches + ax.figure.dpi_scale_trans + to_point)
    picture.set_clip_on(False)
    ax.add_artist(picture)
