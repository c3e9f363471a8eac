"""SVG. matplotlib writes the shapes. It would take ten times as long over the type, which is written here."""

from __future__ import annotations

from functools import cache
from hashlib import sha256
from io import StringIO

from matplotlib.colors import to_hex
from matplotlib.path import Path

from wickery_render.blocks import Block
from wickery_render.glyphs import Glyph, outline
from wickery_render.paint import glyph_places, paint_page, paper_for
from wickery_render.style import Style

NO_METADATA = {"Creator": None, "Date": None, "Format": None, "Type": None}
COMMANDS = {Path.MOVETO: "M", Path.LINETO: "L", Path.CURVE3: "Q", Path.CURVE4: "C"}


@cache
def definition(glyph: Glyph) -> tuple[str, str]:
    """A glyph's id and its element. The id is a hash of the outline, so it means the same in every figure."""
    steps = "".join(
        COMMANDS[code] + " ".join(f"{x:g} {0 - y:g}" for x, y in points.reshape(-1, 2).tolist())
        if code in COMMANDS
        else "z"
        for points, code in outline(glyph).iter_segments(simplify=False)
    )
    name = "m" + sha256(steps.encode()).hexdigest()[:10]
    return name, f'<path id="{name}" d="{steps}"/>'


def without_outlines(block: Block, style: Style, title: str, outlines: dict[str, str]) -> str:
    """A document whose type refers to elements that it adds to `outlines`."""
    from matplotlib.backends.backend_svg import RendererSVG

    box, text = paper_for(block), StringIO()
    renderer = RendererSVG(box.width, box.height, text, metadata=NO_METADATA)
    renderer.writer.element("title", text=title)
    paint_page(renderer, block, style)
    renderer.finalize()
    lines = [text.getvalue().replace(" \n", " ").replace("z\n", "z").removesuffix("</svg>\n").rstrip()]
    hex_of = cache(to_hex)
    for colour, glyph, places in glyph_places(block, style, (-box.left, -box.top)):
        name, outlines[name] = definition(glyph)
        lines.append(f'<g fill="{hex_of(colour)}">')
        lines += [f'<use xlink:href="#{name}" x="{x:.2f}" y="{-y:.2f}"/>' for x, y in places]
        lines.append("</g>")
    return "\n".join([*lines, "</svg>\n"])


def svg(block: Block, style: Style, title: str = "") -> str:
    outlines: dict[str, str] = {}
    head, end, body = without_outlines(block, style, title, outlines).partition("</defs>")
    return "\n".join([head.rstrip(), *outlines.values(), end]) + body
