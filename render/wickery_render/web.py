"""The sheet: one HTML page that holds its pictures, its styles and its script, and fetches nothing."""

from __future__ import annotations

import re
from html import escape
from importlib.resources import files
from string import Template

from wickery.progress import report
from wickery_render.blocks import Block, Sheet, paragraph
from wickery_render.entries import Entry, Sum, algebra_latex, right_side
from wickery_render.options import Options
from wickery_render.svg import without_outlines
from wickery_render.tikz import fragment

BUTTONS = (
    '<button data-copy="latex">Copy LaTeX</button><button data-copy="tikz">Copy TikZ</button>'
    "<button data-save>Save SVG</button>"
)


def inline(block: Block, title: str, options: Options, outlines: dict[str, str]) -> str:
    """An svg element. The page holds the `outlines` of its glyphs once, so no two ids clash."""
    text = without_outlines(block, options.style, title, outlines)
    size = re.findall(r' (?:width|height|viewBox)="[^"]*"', text[: text.index("<defs")])
    return f'<svg role="img"{"".join(size)}>{text[text.index("<title") :]}'


def card(entry: Entry, options: Options, outlines: dict[str, str]) -> str:
    diagram, style = entry.diagram, options.style
    latex = algebra_latex(diagram, style)
    tikz = fragment(Sheet((entry.picture,), 0), style, entry.picture.box.height)
    factors = {
        "order": diagram.order,
        "factor": str(diagram.coefficient).replace("-", "\N{MINUS SIGN}"),
        "power of n": str(diagram.n_power).replace("-", "\N{MINUS SIGN}"),
        "multiplicity": diagram.multiplicity,
        "symmetry": diagram.symmetry,
        "perms": diagram.perms,
    }
    algebra = paragraph(latex, options.page_width, style.font_size)
    return f"""<article id="d{entry.number}" data-order="{diagram.order}" data-latex="{escape(latex)}" \
data-tikz="{escape(tikz)}">
<h2><a href="#d{entry.number}">{entry.number}</a></h2>
<figure>{inline(entry.picture, f"Diagram {entry.number}", options, outlines)}</figure>
<div><p class="algebra">{inline(algebra, diagram.algebra, options, outlines)}</p>
<dl>{"".join(f"<div><dt>{name}</dt><dd>{value}</dd></div>" for name, value in factors.items())}</dl>
<details><summary>As text</summary><code>{escape(diagram.algebra)}</code></details>
<p>{BUTTONS}</p></div>
</article>"""


def web_page(shown: Sum, options: Options) -> str:
    style, orders = options.style, [entry.diagram.order for entry in shown.entries]
    outlines: dict[str, str] = {}
    cards = []
    for done, entry in enumerate(shown.entries):
        cards.append(card(entry, options, outlines))
        report("Writing the page", done, len(shown.entries))
    filters = [
        f'<button data-filter="{order}" aria-pressed="false">'
        f"Order {order} <small>({orders.count(order)})</small></button>"
        for order in sorted(set(orders))
    ]
    whole = f"{shown.left_side} = {right_side(shown, style)}".removeprefix(" = ")
    heading = shown.left_side if shown.entries else whole
    question = paragraph(heading, 1.3 * options.page_width, style.font_size)
    return Template(files("wickery_render").joinpath("sheet.html").read_text("utf-8")).substitute(
        title=escape(shown.question or "Diagram"),
        question=inline(question, shown.question, options, outlines) if heading else "",
        notes="".join(f"<li>{escape(note)}</li>" for note in shown.notes),
        latex=escape(whole),
        count=len(orders),
        filters="".join(filters),
        cards="\n".join(cards),
        outlines="\n".join(outlines.values()),
    )
