"""Mathematics as glyph outlines, set by matplotlib's mathtext in Computer Modern."""

from __future__ import annotations

from functools import cache, lru_cache
from typing import NamedTuple

from matplotlib.font_manager import FontProperties, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.mathtext import MathTextParser
from matplotlib.path import Path

from wickery_render.scene import Bounds, Label, Point

AXIS = 0.25  # the math axis lies this many ems above the baseline
EM = 1000  # mathtext rounds its metrics to whole points, so it works at this size


class Extent(NamedTuple):
    """The advance, and how far the ink reaches above and below the baseline."""

    width: float
    height: float
    depth: float


class Setting(NamedTuple):
    """Typeset mathematics, in ems."""

    extent: Extent
    glyphs: tuple[tuple[str, int, float, float, float], ...]  # font file, glyph, size, x, y
    rules: tuple[tuple[float, float, float, float], ...]  # x, y, width, height


@cache
def outline(file: str, glyph: int) -> Path:
    """In ems."""
    font = get_font(file)
    font.set_size(EM, 72)
    font.load_glyph(glyph, flags=LoadFlags.NO_HINTING)  # type: ignore[arg-type]
    vertices, codes = font.get_path()
    return Path(vertices / EM, codes)


@lru_cache(maxsize=50_000)
def setting(latex: str) -> Setting:
    font = FontProperties(size=EM, math_fontfamily="cm")
    width, height, depth, glyphs, rules = MathTextParser("path").parse(f"${latex}$", 72, font)
    return Setting(
        Extent(float(width) / EM, float(height - depth) / EM, float(depth) / EM),
        tuple((face.fname, glyph, size / EM, x / EM, y / EM) for face, size, _, glyph, x, y in glyphs),
        tuple((x / EM, y / EM, w / EM, h / EM) for x, y, w, h in rules),
    )


def measure(latex: str, size: float) -> Extent:
    width, height, depth = setting(latex).extent
    return Extent(width * size, height * size, depth * size)


def label_bounds(label: Label) -> Bounds:
    width, height, depth = measure(label.latex, label.size)
    left = label.at[0] - width * {"left": 0, "centre": 0.5, "right": 1}[label.align]
    return Bounds(left, label.at[1] - depth, left + width, label.at[1] + height)


def centred(at: Point, latex: str, size: float, pen: str = "label", anchor: str = "") -> Label:
    """A label whose ink is centred on a point."""
    _, height, depth = measure(latex, size)
    return Label((at[0], at[1] - (height - depth) / 2), latex, size, pen, anchor)
