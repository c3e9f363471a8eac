"""An expansion as lines of text."""

from collections.abc import Iterator
from itertools import chain, islice
from typing import Literal

from wickery.algebra.canonical import bound_indices
from wickery.algebra.grouped import Grouped, grouped, grouped_latex, grouped_text
from wickery.algebra.term import Polynomial
from wickery.diagram import Diagram
from wickery.expansion import Expansion

Detail = Literal["all", "summary", "total"]

# Columns are sized on the first rows, so that a long listing can be a stream.
_SIZING_ROWS = 200
_SUMMED_ROWS, _SUMMED_TERMS = 100, 200


def _row(number: int, diagram: Diagram, latex: bool) -> list[str]:
    power = diagram.n_power
    return [
        *map(str, (number, diagram.order, diagram.multiplicity, diagram.symmetry, diagram.perms)),
        str(diagram.coefficient),
        "1" if not power else "1/" * (power < 0) + "n" + f"^{abs(power)}" * (abs(power) > 1),
        diagram.latex if latex else diagram.algebra,
    ]


def _table(header: list[str], rows: Iterator[list[str]], hidden: set[str]) -> Iterator[str]:
    first = [header, *islice(rows, _SIZING_ROWS)]
    widths = [max(len(row[column]) for row in first) for column in range(len(header) - 1)] + [0]
    for row in chain(first, rows):
        yield "  ".join(cell.rjust(w) for cell, w, name in zip(row, widths, header) if name not in hidden)


def listing(expansion: Expansion, detail: Detail = "all", latex: bool = False) -> Iterator[str]:
    """The question, a row for each diagram or order, and the sum."""
    if detail == "summary":
        rows = ([str(order), str(count), str(weight)] for order, count, weight in expansion.orders)
        body = _table(["order", "diagrams", "weight"], rows, set())
    elif detail == "all":
        body = _diagrams(expansion, latex)
    else:
        body = _sum(sum_groups(expansion, written_out=expansion.relabellings.size == 1), latex)
    first = next(body)  # so that a refusal comes before any output
    yield expansion.question_latex({}) if latex else expansion.question
    yield from ("", first)
    yield from body
    yield from ["", *expansion.notes] if expansion.notes else ()


def sum_groups(expansion: Expansion, written_out: bool) -> list[Grouped]:
    if written_out:
        return [Grouped(expansion.total)]
    return grouped([(d.terms, d.perms) for d in expansion], expansion.relabellings)


def _diagrams(expansion: Expansion, latex: bool) -> Iterator[str]:
    seen: list[tuple[Polynomial, int]] = []
    count, summable, other_numbers = 0, True, False

    def rows() -> Iterator[list[str]]:
        nonlocal count, summable, other_numbers
        for count, diagram in enumerate(expansion, 1):
            # In a long listing, terms with sums or relabellings rarely merge, and their sum would repeat it.
            if summable and count > _SUMMED_ROWS:
                summable = diagram.perms == 1 and not any(bound_indices(t.factors) for t in diagram.terms)
            summable &= diagram.perms == 1 or len(diagram.terms) <= _SUMMED_TERMS
            if summable:
                seen.append((diagram.terms, diagram.perms))
            if count <= _SUMMED_ROWS:
                other_numbers |= any(term.coefficient != diagram.coefficient for term in diagram.terms)
            yield _row(count, diagram, latex)

    header = ["#", "order", "multiplicity", "symmetry", "perms", "coefficient", "power", "algebra"]
    table = _table(header, rows(), set() if expansion.relabellings.size > 1 else {"perms"})
    heading = next(table)
    yield from chain([heading], table) if count else ["No diagrams."]
    if other_numbers:
        yield "A coefficient is the graph's alone. The algebra is the whole value, so its numbers may differ."
    yield ""
    if summable:
        yield from _sum(grouped(seen, expansion.relabellings), latex)
    else:
        yield f"That is {count:,} diagrams. For their sum, use --total."


def _sum(groups: list[Grouped], latex: bool) -> Iterator[str]:
    pieces = grouped_latex(groups) if latex else grouped_text(groups)
    short = sum(map(len, pieces)) < 100
    yield "= " + (" " if short else "\n  ").join(pieces)
