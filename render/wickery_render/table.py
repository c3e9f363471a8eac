"""A sum set as a table: a row for each diagram, with its factor, its power of n and its algebra."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from fractions import Fraction
from functools import lru_cache
from math import ceil

from wickery.algebra.arithmetic import collect
from wickery.algebra.latex import latex
from wickery.algebra.term import Tensor, Term, monomial
from wickery_render.blocks import Block, Sheet, above, formula, horizontal_rule, lines_of, paragraph, together
from wickery_render.breaking import SLACK
from wickery_render.entries import Entry, Sum, added, algebra_latex, right_side, tail
from wickery_render.options import Options
from wickery_render.style import Style
from wickery_render.typeset import measure

NARROWEST_ALGEBRA = 12  # in ems: with less room, it is not broken into lines beside the diagrams
MOST_IN_TITLE = 20  # diagrams whose sum is tried beside the question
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
    """The question, with its answer when that fits on the line and is not just the table's one row."""
    if not shown.left_side:
        return []
    text, diagrams = shown.left_side, [entry.diagram for entry in shown.entries]
    if shown.complete and len(diagrams) != 1 and len(diagrams) <= MOST_IN_TITLE:
        if diagrams and all(diagram.perms == 1 for diagram in diagrams):
            total = collect(term for diagram in diagrams for term in diagram.terms)
            answer = added([latex(total, symbols=style.symbols), *tail(shown)])
        else:
            answer = right_side(shown, style)
        if not diagrams or measure(f"{text} = {answer}", style.font_size).width <= SLACK * width:
            text += f" = {answer}"
    return lines_of(text, width, style.font_size)


def fits_beside(rows: Sequence[tuple[float, float]], room: float, page: float, size: float) -> bool:
    """Whether algebra goes beside its diagram, or under it. A row is the diagram's height and the algebra's length."""

    def height(length: float, width: float) -> float:
        return 2.5 * size * (1 if length <= SLACK * width else ceil(length / (0.8 * width)))

    if room < NARROWEST_ALGEBRA * size:
        return all(length <= SLACK * room for _, length in rows)
    beside = sum(max(tall, height(length, room)) for tall, length in rows)
    return beside <= 1.15 * sum(tall + size + height(length, page) for tall, length in rows)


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
        sizes = [(e.picture.box.height, measure(text, size).width) for e, text in zip(shown.entries, algebra)]
        if not narrow or fits_beside(sizes, page - left, page, size):
            texts = [heading("algebra", style), *(paragraph(text, page - left, size) for text in algebra)]
            rows = [[*row, text.at(left)] for row, text in zip(rows, texts)]
        else:
            left = (widths[0] + gap) * (narrow[0] == "number")
            texts = [paragraph(text, page - left, size).at(left) for text in algebra]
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
