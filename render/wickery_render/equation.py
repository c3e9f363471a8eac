"""A sum set as an equation: each factor and diagram on the math axis, broken into lines."""

from __future__ import annotations

from collections.abc import Sequence

from wickery_render.blocks import Block, Sheet, beside, formula, lines_of, together
from wickery_render.breaking import INDENT
from wickery_render.entries import Entry, Sum, factor_latex, perms_latex, right_side, tail
from wickery_render.options import Options
from wickery_render.style import Style


def term(entry: Entry, lead: str, style: Style) -> list[Block]:
    """The pieces of one term. `lead` is "=", "+", or "" at the very start."""
    factor, perms = factor_latex(entry.diagram, style), perms_latex(entry.diagram)
    negative, factor = factor.startswith("-"), factor.removeprefix("-").strip()
    factor = "" if factor == "1" else factor
    sign = {"=": "= -", "+": "{} -", "": "-"}[lead] if negative else {"+": "{} +"}.get(lead, lead)
    before, after = f"{sign} {factor or '{}'}", "{} " + perms if perms else ""
    if perms and (factor or negative):
        before, after = rf"{before}\, \biggl(", rf"{after} \biggr)"
    texts = [[formula(text, style.font_size)] if text.strip(" {}") else [] for text in (before, after)]
    return [*texts[0], entry.picture, *texts[1]]


def flow(pieces: Sequence[Block], left: float, width: float) -> list[Block]:
    """Pieces set in lines from `left`, with the later lines indented."""
    lines: list[list[Block]] = [[]]
    x = left
    for piece in pieces:
        if lines[-1] and x + piece.box.width > width:
            lines.append([])
            x = left + INDENT - 2
        lines[-1].append(piece.at(x))
        x += piece.box.width
    return [together(line) for line in lines]


def equation(shown: Sum, options: Options, with_algebra: bool) -> Sheet:
    style, width, size = options.style, options.page_width, options.style.font_size
    equals, pad, thick = "=" if shown.left_side else "", 0.25 * size, 0.28 * size
    pieces = []
    for k, entry in enumerate(shown.entries):
        parts = term(entry, "+" if k else equals, style)
        whole = beside(parts, pad)
        whole = whole._replace(box=whole.box._replace(right=whole.box.right + pad))
        pieces += [whole] if whole.box.width <= width - 2 * INDENT else parts
    pieces = pieces or [formula(f"{equals} 0", size)]
    pieces += [formula(f"{{}} + {text}", size) for text in tail(shown)]

    # The left side shares the first line if it is short, or if the whole sum fits beside it.
    rows = lines_of(shown.left_side, width, size) if shown.left_side else []
    left = rows[0].box.width + thick if rows else 0
    widths = [piece.box.width for piece in pieces]
    algebra = formula("= " + right_side(shown, style), size).box.width if with_algebra else 0
    fits = (
        left + max(sum(widths), algebra) <= width
        or left <= width / 4
        and left + INDENT + max(widths) <= width
    )
    if len(rows) == 1 and fits:
        first, *rest = flow(pieces, left, width)
        rows = [together([rows[0], first]), *rest]
    else:
        left = INDENT if rows else 0
        rows += flow(pieces, left, width)

    if with_algebra and shown.entries:
        lines = lines_of("= " + right_side(shown, style), width - left, size)
        if len(shown.entries) == len(lines) == 1 and rows[-1].box.right + thick + algebra <= width:
            rows[-1] = together([rows[-1], lines[0].at(rows[-1].box.right + pad)])
        else:
            rows += [line.moved(left, 0) for line in lines]
    return Sheet(tuple(rows), 0.7 * size)
