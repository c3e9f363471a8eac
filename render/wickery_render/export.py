"""From a sum and its options to the bytes of each format."""

from __future__ import annotations

from collections.abc import Callable
from io import BytesIO
from typing import TYPE_CHECKING

from wickery.errors import WickeryError
from wickery_render import paint
from wickery_render.blocks import Sheet
from wickery_render.entries import Sum
from wickery_render.equation import equation
from wickery_render.options import Options
from wickery_render.pdf import pdf
from wickery_render.svg import NO_METADATA, svg
from wickery_render.table import table
from wickery_render.tikz import fragment
from wickery_render.web import web_page

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PDF_HEIGHT = 648  # a letter page within margins of an inch
TEX_HEIGHT = 540  # the text of LaTeX's article class is 550 points high


def compose(shown: Sum, options: Options) -> Sheet:
    """A sum is a table unless asked otherwise, and a diagram by itself is its bare picture."""
    form = options.form or ("table" if shown.left_side or options.columns else "picture")
    if form == "table":
        return table(shown, options)
    if form != "picture":
        return equation(shown, options, with_algebra=form == "equation")
    if len(shown.entries) != 1:
        raise WickeryError(
            f"A bare picture is one diagram, and here are {len(shown.entries)}.",
            fix='Choose one with --select, or write a file for each with -o "fig-{}.svg".',
        )
    return Sheet((shown.entries[0].picture,), 0)


def as_svg(shown: Sum, options: Options) -> bytes:
    return svg(compose(shown, options).whole(), options.style, shown.question).encode()


def as_pdf(shown: Sum, options: Options) -> bytes:
    pages = compose(shown, options).pages(options.page_height or PDF_HEIGHT)
    return pdf(pages, options.style, shown.question)


def as_png(shown: Sum, options: Options) -> bytes:
    return paint.png(compose(shown, options).whole(), options.style, options.dpi)


def as_tikz(shown: Sum, options: Options) -> bytes:
    return fragment(
        compose(shown, options), options.style, options.page_height or TEX_HEIGHT, shown.question
    ).encode()


def as_html(shown: Sum, options: Options) -> bytes:
    return web_page(shown, options).encode()


FORMATS: dict[str, Callable[[Sum, Options], bytes]] = {
    ".svg": as_svg,
    ".pdf": as_pdf,
    ".png": as_png,
    ".tex": as_tikz,
    ".html": as_html,
}
PLOT_METADATA: dict[str, dict[str, str | None]] = {
    ".svg": {**NO_METADATA},
    ".pdf": {"Creator": "Wickery", "CreationDate": None},
    ".png": {"Software": "Wickery"},
}


def plot_bytes(make: Callable[[], Figure], suffix: str) -> bytes:
    """A matplotlib figure, made and saved in the diagrams' type, with no Type 3 font and no date."""
    fonts = {"font.family": "cmr10", "mathtext.fontset": "cm", "axes.formatter.use_mathtext": True}
    buffer = BytesIO()
    with paint.own_settings({**fonts, "axes.unicode_minus": False, "pdf.fonttype": 42}):
        make().savefig(buffer, format=suffix[1:], dpi=paint.DPI, metadata=PLOT_METADATA[suffix])
    return buffer.getvalue()
