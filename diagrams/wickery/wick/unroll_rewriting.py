"""Replace tensors by polynomials, under their sums and inside their averages, until no rule applies."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from wickery.algebra.arithmetic import collect, power
from wickery.algebra.canonical import bound_indices, numbered
from wickery.algebra.substitution import rename, renamed, sum_over
from wickery.algebra.term import (
    FREE,
    SUMMED,
    Average,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    indices_of,
    monomial,
    tensors_of,
)
from wickery.errors import WickeryError
from wickery.wick.unroll_rules import is_variable

MAX_WRITTEN = 300_000
Rule = Callable[[Tensor], Polynomial | None]


def opening(indices: Iterable[Index], factors: Monomial) -> dict[Index, Index]:
    """Free stand-ins for the summed ones among `indices`, so that `factors` can be worked on alone."""
    used = max((index.number for index in indices_of(factors) if index.kind == FREE), default=0)
    sums = [index for index in dict.fromkeys(indices) if index.kind == SUMMED]
    return {index: Index(FREE, number, index.name) for number, index in enumerate(sums, used + 1)}


def closed(piece: Term, opened: dict[Index, Index], unused: int) -> Term:
    """The piece with the summed indices back in place, and its own numbered from `unused` on."""
    back = {stand_in: index for index, stand_in in opened.items()}
    return rename(piece, numbered(bound_indices(piece.factors), unused) | back)


def raised(polynomial: Polynomial, exponent: int, name: str) -> Polynomial:
    if exponent < 0 and (len(polynomial) != 1 or bound_indices(polynomial[0].factors)):
        raise WickeryError(
            f"The question divides by {name}, which is {'a sum' if polynomial else 'zero'} in this network.",
            fix="Ask for the numerator alone.",
        )
    return power(polynomial, exponent)


def _with_part(factors: Monomial, average: Average, place: int, part: Monomial) -> Monomial:
    """One copy of the average gets a new part, whose constants move outside."""
    inside = tuple(item for item in part if all(map(is_variable, tensors_of((item,)))))
    parts = tuple(sorted((*average.parts[:place], inside, *average.parts[place + 1 :])))
    outside = [item for item in part if item not in inside]
    return monomial([*factors, (average, -1), (average._replace(parts=parts), 1), *outside])


def _places(factors: Monomial) -> Iterator[tuple[Tensor, int, Callable[[Monomial], Monomial]]]:
    """Each tensor with its power, and the function that multiplies the product where it stands."""
    for factor, exponent in factors:
        if isinstance(factor, Tensor):
            yield factor, exponent, lambda more: monomial(factors + more)
            continue
        for place, part in enumerate(factor.parts):

            def put(more: Monomial, average: Average = factor, place: int = place) -> Monomial:
                return _with_part(factors, average, place, monomial(average.parts[place] + more))

            yield from ((tensor, k, put) for tensor, k in part if isinstance(tensor, Tensor))


def rewritten(polynomial: Polynomial, rule: Rule) -> Polynomial:
    """Like terms are collected after each replacement, which keeps a power of a sum small."""

    @cache
    def replacement(tensor: Tensor, exponent: int) -> Polynomial | None:
        value = rule(tensor)
        return None if value is None else raised(value, exponent, tensor.name)

    def replaced(term: Term) -> list[Term] | None:
        for tensor, exponent, put in _places(term.factors):
            opened = opening(tensor.indices, ((tensor, 1),))
            ((alone, _),) = renamed(((tensor, 1),), opened)
            assert isinstance(alone, Tensor)
            if (value := replacement(alone, exponent)) is not None:
                unused = len(bound_indices(term.factors))
                pieces = (closed(piece, opened, unused) for piece in value)
                return [
                    sum_over(
                        Term(
                            term.coefficient * piece.coefficient,
                            put(((tensor, -exponent), *piece.factors)),
                            term.copies * piece.copies,
                        ),
                        set(opened),
                    )
                    for piece in pieces
                ]
        return None

    finished: list[Term] = []
    written = 0
    pending = collect(polynomial)
    while pending:
        results = [(term, replaced(term)) for term in pending]
        finished += [term for term, result in results if result is None]
        written += sum(1 for _, result in results for new in result or () for _ in tensors_of(new.factors))
        if written > MAX_WRITTEN:
            raise WickeryError(
                f"Writing this network out takes more than {MAX_WRITTEN:,} factors.",
                fix="Use --total, which needs no diagrams, or --cb 0, or lower the depth.",
            )
        pending = collect(new for _, result in results for new in result or ())
    return collect(finished)
