"""Single symbols in Computer Modern, found by matplotlib's mathtext, which needs no TeX."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from math import sqrt
from typing import TYPE_CHECKING, NamedTuple, cast

import numpy as np
from matplotlib import get_data_path, rc_context
from matplotlib.font_manager import FontProperties, get_font
from matplotlib.ft2font import LoadFlags
from matplotlib.mathtext import MathTextParser
from matplotlib.path import Path

if TYPE_CHECKING:
    from matplotlib.ft2font import GlyphIndexType

AXIS = 0.25  # the math axis lies this many ems above the baseline
EM = 1000  # mathtext rounds its metrics to whole points, so it works at this size

# TeX's small sizes are cut wider than its 10 point, the only one that matplotlib has.
WIDENING = {5: 1.42, 6: 1.25, 7: 1.15, 8: 1.065, 9: 1.03, 10: 1, 12: 0.98}


class Glyph(NamedTuple):
    font: str  # its file, or "" for a solid rule
    number: int
    width: float  # of an em, or of the rule
    height: float


class Setting(NamedTuple):
    """Typeset mathematics, in points. The origin is the left end of its baseline."""

    width: float
    height: float
    depth: float
    glyphs: tuple[tuple[Glyph, float, float], ...] = ()
    slant: float = 0  # the italic correction, which `width` includes and a subscript tucks under
    unknown: str = ""  # a command in it that only TeX can set. It was given the room of a letter


def combined(width: float, parts: Iterable[tuple[Setting, float, float]]) -> Setting:
    glyphs: list[tuple[Glyph, float, float]] = []
    height = depth = 0.0
    unknown = ""
    for part, dx, dy in parts:
        glyphs += [(glyph, x + dx, y + dy) for glyph, x, y in part.glyphs]
        height, depth = max(height, part.height + dy), max(depth, part.depth - dy)
        unknown = unknown or part.unknown
    return Setting(width, height, depth, tuple(glyphs), 0, unknown)


@cache
def design(font: str, number: int) -> tuple[Path, float]:
    """A glyph's outline and its advance, in ems."""
    face = get_font(font)
    face.set_size(EM, 72)
    glyph = face.load_glyph(cast("GlyphIndexType", number), flags=LoadFlags.NO_HINTING)
    vertices, codes = face.get_path()
    return Path(vertices / EM, codes), glyph.linearHoriAdvance / 65536 / EM


@cache
def outline(glyph: Glyph) -> Path:
    path = design(glyph.font, glyph.number)[0] if glyph.font else Path.unit_rectangle()
    return Path(np.multiply(path.vertices, (glyph.width, glyph.height)).round(3), path.codes)


def rule(width: float, thickness: float) -> Setting:
    return Setting(
        width, thickness / 2, thickness / 2, ((Glyph("", 0, width, thickness), 0, -thickness / 2),)
    )


def widening(size: float) -> float:
    return float(np.interp(size, list(WIDENING), list(WIDENING.values())))


def letter(font: str, number: int, size: float, wider: float = 1) -> Setting:
    """One glyph. Half of its widening goes into its shape, and half into the space beside it."""
    path, advance = design(font, number)
    ink = np.asarray(path.vertices)[np.asarray(path.codes) != Path.CLOSEPOLY]
    (_, bottom), (right, top) = ink.min(axis=0).tolist(), ink.max(axis=0).tolist()
    slant = max(0.0, right + 0.035 - advance) if font.endswith("cmmi10.ttf") else 0.0
    glyph = Glyph(font, number, size * sqrt(wider), size)
    placed = ((glyph, advance * (size * wider - glyph.width) / 2, 0.0),)
    return Setting((advance + slant) * size * wider, top * size, -bottom * size, placed, slant * size * wider)


@cache
def named(font: str, name: str, size: float) -> Setting:
    """A bracket or a large operator by its name in one of TeX's fonts, centred on the math axis."""
    file = f"{get_data_path()}/fonts/ttf/{font}.ttf"
    found = letter(file, get_font(file).get_name_index(name), size)
    return combined(found.width, [(found, 0, AXIS * size - (found.height - found.depth) / 2)])


@cache
def mathtext(latex: str) -> Setting:
    """In units of which an em has EM."""
    font = FontProperties(family="cmr10", size=EM, math_fontfamily="cm")
    try:
        with rc_context({"mathtext.default": "normal"}):
            width, height, depth, glyphs, rules = MathTextParser("path").parse(f"${latex}$", 72, font)
    except ValueError:
        return mathtext("M")._replace(unknown=latex)
    placed = [(Glyph(str(face.fname), number, size, size), x, y) for face, size, _, number, x, y in glyphs]
    placed += [(Glyph("", 0, w, h), x, y) for x, y, w, h in rules]
    return Setting(float(width), float(height - depth), float(depth), tuple(placed))


@cache
def symbol(latex: str, size: float) -> Setting:
    """A nucleus that has no parts to place: a letter, a sign, an accented letter or an upright word."""
    found, wider = mathtext(latex), widening(size)
    if len(found.glyphs) == 1 and (only := found.glyphs[0][0]).font and only.height == EM:
        return letter(only.font, only.number, size, wider)._replace(unknown=found.unknown)
    up, across = size / EM, size * wider / EM
    glyphs = tuple(
        (Glyph(font, number, width * across, height * up), x * across, y * up)
        for (font, number, width, height), x, y in found.glyphs
    )
    return Setting(found.width * across, found.height * up, found.depth * up, glyphs)
