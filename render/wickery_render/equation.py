"""A sum set as an equation: each factor and diagram on the math axis, broken into lines."""

from __future__ import annotations

from collections.abc import Sequence

from wickery_render.blocks import Block, Sheet, beside, formula, lines_of, together
from wickery_render.breaking import INDENT
from wickery_render.entries import Entry, Sum, factor_latex, perms_latex, right_side, tail
from wickery_render.options import Options
from wickery_render.style import Style
from wickery_render.typeset import measure


def term(entry: Entry, lead: str, style: Style) -> list[Block]:
    """The pieces of one term. `lead` is "=", "+", or "" at the very start."""
    factor, perms = factor_latex(entry.diagram, style), perms_latex(entry.diagram)
    negative, factor = factor.startswith("-"), factor.removeprefix("-").strip()
    factor = "" if factor == "1" else factor
    sign = {"=": "= -", "+": "{} -", "": "-"}[lead] if negative else {"+": "{} +"}.get(lead, lead)
    before, after = f"{sign} {factor or '{}'}", "{} " + perms if perms else ""
    if perms and (factor or negative):
        big = r"\bigg" if entry.picture.box.height > 2 * style.font_size else r"\Big"
        before, after = rf"{before}\, {big}l(", rf"{after} {big}r)"
    elif factor:
        before += r"\;"  # or a label at the picture's edge would read as part of the factor
    texts = [[formula(text, style.font_size)] if text.strip(" {}") else [] for text in (before, after)]
    return [*texts[0], entry.picture, *texts[1]]


def flow(pieces: Sequence[Block], left: float, width: float, gap: float) -> list[Block]:
    """Pieces set in lines from `left`, with the later lines indented."""
    lines: list[list[Block]] = [[]]
    x = left
    for piece in pieces:
        if lines[-1] and x + piece.box.width > width:
            lines.append([])
            x = left + INDENT
        lines[-1].append(piece.at(x))
        x += piece.box.width + gap
    return [together(line) for line in lines]


def equation(shown: Sum, options: Options, with_algebra: bool) -> Sheet:
    style, width, size = options.style, options.page_width, options.style.font_size
    equals, pad, thick = "=" if shown.left_side else "", 0.15 * size, 0.28 * size
    pieces = []
    for k, entry in enumerate(shown.entries):
        parts = term(entry, "+" if k else equals, style)
        whole = beside(parts, pad)
        pieces += [whole] if whole.box.width <= width - 2 * INDENT else parts
    pieces = pieces or [formula(f"{equals} 0", size)]
    pieces += [formula(f"{{}} + {text}", size) for text in tail(shown)]

    # The left side shares the first line if it is short, or if the whole sum fits beside it.
    rows = lines_of(shown.left_side, width, size) if shown.left_side else []
    left = rows[0].box.width + thick if rows else 0
    widths = [piece.box.width + pad for piece in pieces]
    algebra = "= " + right_side(shown, style) if with_algebra and shown.entries else ""
    all_beside = left + sum(widths) <= width and left + measure(algebra, size).width <= width
    if len(rows) == 1 and (all_beside or left <= width / 4 and left + INDENT + max(widths) <= width):
        first, *rest = flow(pieces, left, width, pad)
        rows = [together([rows[0], first]), *rest]
    else:
        left = INDENT if rows else 0
        rows += flow(pieces, left, width, pad)

    if algebra:
        lines, end = lines_of(algebra, width - left, size), rows[-1].box.right + thick
        if len(shown.entries) == len(lines) == 1 and end + lines[0].box.width <= width:
            rows[-1] = together([rows[-1], lines[0].at(end)])
        else:
            rows += [line.moved(left, 0) for line in lines]
    return Sheet(tuple(rows), 0.7 * size)
