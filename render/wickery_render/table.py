"""A sum set as a table: a row for each diagram, with its factor, its power of n and its algebra."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache

from wickery.algebra.latex import latex
from wickery.algebra.term import Tensor, Term, monomial
from wickery_render.blocks import Block, Sheet, above, formula, horizontal_rule, lines_of, paragraph, together
from wickery_render.entries import Entry, Sum, algebra_latex, right_side
from wickery_render.options import Options
from wickery_render.style import Style
from wickery_render.typeset import measure

NARROWEST_ALGEBRA = 16  # in ems. With less room than this beside the diagrams, it goes under them
HEADINGS = {"number": "{}", "power": r"\mathrm{power\ of}\ ", "perms": r"\mathrm{perms}."}


@lru_cache(maxsize=1_000)
def number_latex(value: Fraction) -> str:
    return latex((Term(value),))


def power_of_n(power: int, style: Style) -> str:
    return latex((Term(Fraction(1), monomial([(Tensor("n"), power)])),), symbols=style.symbols)


CELLS: dict[str, Callable[[Entry, Style], str]] = {
    "number": lambda entry, _: f"{entry.number}.",
    "order": lambda entry, _: str(entry.diagram.order),
    "multiplicity": lambda entry, _: str(entry.diagram.multiplicity),
    "symmetry": lambda entry, _: str(entry.diagram.symmetry),
    "perms": lambda entry, _: str(entry.diagram.perms),
    "factor": lambda entry, _: number_latex(entry.diagram.coefficient),
    "power": lambda entry, style: power_of_n(entry.diagram.n_power, style),
}


def usual_columns(shown: Sum) -> list[str]:
    """A column of ones says nothing, nor does the number of a diagram that stands alone."""
    number = ["number"] * (len(shown.entries) > 1)
    power = ["power"] * any(entry.diagram.n_power for entry in shown.entries)
    return [*number, "diagram", "factor", *power, "algebra"]


def heading(column: str, style: Style) -> Block:
    words = HEADINGS.get(column, rf"\mathrm{{{column}}}") + (
        power_of_n(1, style) if column == "power" else ""
    )
    return formula(words, style.label_size)


def cell(column: str, entry: Entry, style: Style) -> Block:
    if column == "diagram":
        return entry.picture
    return formula(CELLS[column](entry, style), style.label_size if column == "number" else style.font_size)


def title(shown: Sum, width: float, style: Style) -> list[Block]:
    """The question, with its answer when that fits on the line."""
    if not shown.left_side:
        return []
    whole = f"{shown.left_side} = {right_side(shown, style)}" if len(shown.entries) <= 12 else ""
    short = whole and measure(whole, style.font_size).width <= 0.97 * width
    text = whole if shown.complete and (short or not shown.entries) else shown.left_side
    return lines_of(text, width, style.font_size)


def row_of(cells: Sequence[Block], widths: Sequence[float], gap: float) -> list[Block]:
    """Each cell centred in its column."""
    return [
        block.at(sum(widths[:k]) + k * gap + (widths[k] - block.box.width) / 2)
        for k, block in enumerate(cells)
    ]


def table(shown: Sum, options: Options) -> Sheet:
    style, size = options.style, options.style.font_size
    pad = 0.5 * size  # between rows and their rules, and at both ends of the rules
    page = options.page_width - 2 * pad
    top = title(shown, page, style)
    if not shown.entries:
        return Sheet(tuple(top), pad)
    columns = options.columns or usual_columns(shown)
    narrow = [column for column in columns if column != "algebra"]
    grid = [[heading(column, style) for column in narrow]]
    grid += [[cell(column, entry, style) for column in narrow] for entry in shown.entries]
    widths = [max(block.box.width for block in column) for column in zip(*grid)]
    gap = min(1.4 * size, max(pad, (page - sum(widths)) / (len(narrow) + 1)))
    rows = [row_of(cells, widths, gap) for cells in grid]

    if "algebra" in columns:
        algebra = [algebra_latex(entry.diagram, style) for entry in shown.entries]
        left = sum(widths) + len(narrow) * gap
        needed = max(measure(text, size).width for text in algebra) / 0.97
        if page - left >= min(needed, NARROWEST_ALGEBRA * size) or not narrow:
            texts = [heading("algebra", style), *(paragraph(text, page - left, size) for text in algebra)]
            rows = [[*row, text.at(left)] for row, text in zip(rows, texts)]
        else:
            texts = [paragraph(text, page, size) for text in algebra]
            rows[1:] = [[above([together(row), text], pad)] for row, text in zip(rows[1:], texts)]

    head, *body = map(together, rows)
    width = max(block.box.right for block in [*top, head, *body]) + 2 * pad
    heavy, medium, light = (
        horizontal_rule(width, pen).at(-pad) for pen in ("rule", "head rule", "thin rule")
    )
    head = above([heavy, head, medium], 0.35 * size)
    body = [above([row, heavy if k == len(body) else light], pad) for k, row in enumerate(body, 1)]
    caption = [formula(shown.caption, size)] if shown.caption else []
    return Sheet((*top, above([head, body[0]], pad), *body[1:], *caption), pad, (head,))
