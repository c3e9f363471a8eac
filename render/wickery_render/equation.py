"""A sum set as an equation: each factor and diagram on the math axis, broken into lines."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from wickery_render.blocks import Block, Sheet, beside, formula, lines_of, together
from wickery_render.breaking import INDENT
from wickery_render.entries import Entry, Sum, factor_latex, perms_latex, right_side, tail
from wickery_render.options import Options
from wickery_render.style import Style

# In ems: on each side of a picture, before an equals sign, and between lines.
PAD, RELATION, LEADING = 0.25, 0.28, 0.7


def term(entry: Entry, lead: str, style: Style) -> list[Block]:
    """The pieces of one term. `lead` is "=", "+", or "" at the very start."""
    factor, perms = factor_latex(entry.diagram, style), perms_latex(entry.diagram)
    negative, factor = factor.startswith("-"), factor.removeprefix("-").strip()
    drawn = bool(entry.diagram.shape.nodes)  # a constant term is its factor alone
    factor = "" if factor == "1" and drawn else factor
    sign = {"=": "= -", "+": "{} -", "": "-"}[lead] if negative else {"+": "{} +"}.get(lead, lead)
    before, after = f"{sign} {factor or '{}' * (sign != '=')}", "{} " + perms if perms else ""
    if not drawn:
        return [formula(f"{before} {perms}", style.font_size)]
    if perms and (factor or negative):
        big = r"\bigg" if entry.picture.box.height > 2 * style.font_size else r"\Big"
        before, after = rf"{before}\, {big}l(", rf"{after} {big}r)"
    elif factor:
        before += r"\,"  # or a label at the picture's edge would read as part of the factor
    texts = [[formula(text, style.font_size)] if text.strip(" {}") else [] for text in (before, after)]
    return [*texts[0], entry.picture, *texts[1]]


def flow(pieces: Sequence[Block], first: float, later: float, width: float, gap: float) -> list[Block]:
    """Pieces set in lines, of which the first starts at `first` and the others at `later`."""
    lines: list[list[Block]] = [[]]
    x = first
    for piece in pieces:
        if lines[-1] and x + piece.box.width > width:
            lines.append([])
            x = later
        lines[-1].append(piece.at(x))
        x += piece.box.width + gap
    return [together(line) for line in lines]


def arrangements(
    head: Sequence[Block], pieces: Sequence[Block], width: float, size: float
) -> Iterator[tuple[list[Block], float]]:
    """Ways to set the terms after the lines of the left side, best first, each with its margin for "="."""
    if len(head) == 1:
        after = head[0].box.width + RELATION * size
        for margin in (after, 0):  # the terms hang from the equals sign, or return to the left edge
            first, *rest = flow(pieces, after, margin + INDENT, width, PAD * size)
            yield [together([*head, first]), *rest], margin
    margin = INDENT if head else 0
    yield [*head, *flow(pieces, margin, margin + INDENT, width, PAD * size)], margin


def equation(shown: Sum, options: Options, with_algebra: bool) -> Sheet:
    style, width, size = options.style, options.page_width, options.style.font_size
    equals = "=" if shown.left_side else ""
    pieces = []
    for k, entry in enumerate(shown.entries):
        parts = term(entry, "+" if k else equals, style)
        whole = beside(parts, PAD * size)
        pieces += [whole] if whole.box.width <= width - 2 * INDENT else parts
    pieces = pieces or [formula(f"{equals} 0", size)]
    for text in tail(shown):  # it takes the last term along, rather than stand on a line alone
        ending = [pieces.pop(), formula(f"{{}} + {text}", size)]
        whole = beside(ending, PAD * size)
        pieces += [whole] if whole.box.width <= 0.75 * width else ending
    head = lines_of(shown.left_side, width, size) if shown.left_side else []
    algebra = "= " + right_side(shown, style) if with_algebra and shown.entries else ""

    def with_value(rows: list[Block], margin: float) -> Sheet:
        lines = lines_of(algebra, max(width - margin, width / 2), size) if algebra else []
        end = rows[-1].box.right + RELATION * size
        if len(shown.entries) == len(lines) == 1 and end + lines[0].box.width <= width:
            return Sheet((*rows[:-1], together([rows[-1], lines[0].at(end)])), LEADING * size)
        return Sheet((*rows, *(line.moved(margin, 0) for line in lines)), LEADING * size)

    def cost(ranked: tuple[int, Sheet]) -> tuple[float, float]:
        """First how far it overruns, then its height. A short left side is all the more worth hanging from."""
        rank, sheet = ranked
        overrun = max(width, *(row.box.right for row in sheet.rows))
        penalty = 2 * size / max(head[0].box.width, size) if rank else 0
        return overrun, sum(row.box.height + sheet.gap for row in sheet.rows) * (1 + penalty)

    return min(enumerate(with_value(*way) for way in arrangements(head, pieces, width, size)), key=cost)[1]
