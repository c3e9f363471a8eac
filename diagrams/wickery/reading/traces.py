"""tr(…) written out as a sum over the indices between its matrices."""

from collections.abc import Container, Iterator
from dataclasses import replace
from itertools import count

from wickery.errors import WickeryError
from wickery.notation.syntax import (
    Add,
    Multiply,
    Name,
    Operator,
    Power,
    Slot,
    Syntax,
    children,
    with_children,
)
from wickery.reading.limits import MAX_FACTORS, whole_exponent


def scalars_in(node: Syntax) -> Iterator[str]:
    """The names that stand without indices outside a trace, or as a range."""
    if isinstance(node, Name | Operator):
        yield from (slot.range for slot in node.slots if isinstance(slot, Slot))
    if isinstance(node, Name) and not node.slots:
        yield node.name
    if not (isinstance(node, Operator) and node.name == "tr"):
        for child in children(node):
            yield from scalars_in(child)


def without_traces(root: Syntax, scalars: Container[str]) -> Syntax:
    """Inside a trace, a name with no indices is a matrix, unless it divides or is one of `scalars`."""
    serial = count()

    def fresh(node: Syntax) -> Slot:
        number = next(serial)
        if number > MAX_FACTORS:
            raise WickeryError(
                f"The traces hold more than {MAX_FACTORS:,} matrices.", node.place, "Lower a power."
            )
        return Slot(f"#{number}", place=node.place)

    def is_matrix(node: Syntax) -> bool:
        match node:
            case Name(name, slots):
                return not slots and name not in scalars
            case Add(parts):
                return any(is_matrix(part) for _, part in parts)
            case Multiply(parts):
                return any(side > 0 and is_matrix(part) for side, part in parts)
            case Power(base, _):
                return is_matrix(base)
        return False

    def chain(node: Syntax, factors: list[tuple[int, Syntax]], row: Slot, column: Slot | None) -> Syntax:
        """The product of the factors from `row` to `column`, or its trace."""
        matrices = [factor for side, factor in factors if side > 0 and is_matrix(factor)]
        between = [fresh(matrix) for matrix in matrices[1:]]
        stops = [row, *between, column or row]
        elements = [(1, element(*step)) for step in zip(matrices, stops, stops[1:])]
        rest = [(side, rewrite(f)) for side, f in factors if side < 0 or not is_matrix(f)]
        unit = [(1, Name("delta", (stops[0], stops[-1]), place=node.place))] * (not matrices)
        body = Multiply((*rest, *elements, *unit), place=node.place)
        sums = (row,) * (column is None) + tuple(between)
        return Operator("sum", sums, body, place=node.place) if sums else body

    def spread(node: Syntax) -> list[tuple[int, Syntax]]:
        """A product with its powers of matrices written out."""
        match node:
            case Multiply(parts):
                return [
                    item for side, part in parts for item in (spread(part) if side > 0 else [(side, part)])
                ]
            case Power(base, exponent) if exponent != Name("T") and is_matrix(base):
                times, factors = whole_exponent(exponent), spread(base)
                if not 0 <= times * len(factors) <= MAX_FACTORS:
                    raise WickeryError(
                        f"A trace takes powers from 0, and up to {MAX_FACTORS:,} matrices.", exponent.place
                    )
                return factors * times
        return [(1, node)]

    def element(node: Syntax, row: Slot, column: Slot) -> Syntax:
        match node:
            case Name() if is_matrix(node):
                return replace(
                    node, slots=(replace(row, place=node.place), replace(column, place=node.place))
                )
            case Power(base, Name("T", ())):
                return element(base, column, row)
            case Add(terms):
                return replace(node, terms=tuple((sign, element(term, row, column)) for sign, term in terms))
        return chain(node, spread(node), row, column)

    def rewrite(node: Syntax) -> Syntax:
        if isinstance(node, Operator) and node.name == "tr":
            return chain(node, spread(node.body), fresh(node), None)
        if isinstance(node, Power):
            whole_exponent(node.exponent)  # refused here, before its names are taken for the problem's own
        return with_children(node, rewrite)

    return rewrite(root)
