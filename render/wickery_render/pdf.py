"""PDF, through matplotlib's writer. Each glyph is one drawing that every page refers to, so it has no font."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from io import BytesIO

from matplotlib.colors import to_rgba
from matplotlib.transforms import IdentityTransform

from wickery_render.blocks import Block
from wickery_render.glyphs import Glyph, outline
from wickery_render.paint import NO_LINE, context, glyph_places, paint_page, paper_for
from wickery_render.style import Style


def pdf(pages: Sequence[Block], style: Style, title: str = "") -> bytes:
    """Every page is cropped to its ink."""
    from matplotlib.backends.backend_pdf import PdfFile, RendererPdf

    buffer, style = BytesIO(), replace(style, background=None)
    file = PdfFile(buffer, metadata={"Creator": "Wickery", "Title": title, "CreationDate": None})

    @cache  # matplotlib's own draw_markers would store a glyph anew for every page
    def stored(glyph: Glyph) -> bytes:
        # The line width only pads its box. A viewer clips to that, and could lose a fraction's thin rule.
        name = file.markerObject(outline(glyph), IdentityTransform(), True, False, 0.4, "round", "round")
        return bytes(name.pdfRepr())

    for page in pages:
        box = paper_for(page)
        file.newPage(box.width / 72, box.height / 72)
        renderer = RendererPdf(file, 72, box.height / 72, box.width / 72)
        paint_page(renderer, page, style)
        in_use = None
        for colour, glyph, places in glyph_places(page, style, (-box.left, -box.bottom)):
            if colour != in_use:
                renderer.check_gc(context(renderer, NO_LINE), to_rgba(in_use := colour))
            file.write(b"".join(b"q 1 0 0 1 %.2f %.2f cm %s Do Q\n" % (*at, stored(glyph)) for at in places))
        renderer.finalize()
    file.finalize()
    file.close()
    return buffer.getvalue()
