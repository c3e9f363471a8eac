"""Indices become bound: a sum's when the sum is reached, and a direction when it meets its partner."""

from collections import Counter

from wickery.algebra.canonical import bound_indices
from wickery.algebra.substitution import rename, sum_over
from wickery.algebra.term import (
    DIRECTION,
    SUMMED,
    Average,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    indices_of,
)
from wickery.errors import WickeryError
from wickery.notation.syntax import (
    Syntax,
)


def bind(term: Term, pending: list[Index], kind: int) -> Term:
    first = 1 + max((index.number for index in bound_indices(term.factors)), default=-1)
    names = {index: Index(kind, k, index.name * (kind == SUMMED)) for k, index in enumerate(pending, first)}
    return sum_over(rename(term, names), set(names.values()))


def open_directions(factors: Monomial) -> Counter[Index]:
    counts: Counter[Index] = Counter()
    for factor, times in factors:
        for index in indices_of(((factor, 1),)) if isinstance(factor, Tensor) else ():
            counts[index] += times
        for part in factor.parts if isinstance(factor, Average) else ():
            counts += open_directions(part)
    return Counter({index: count for index, count in counts.items() if index.name.startswith(".")})


def paired(terms: Polynomial, node: Syntax, least: int = 1) -> Polynomial:
    """Bind the directions that have met their partners."""
    result = []
    for term in terms:
        counts = open_directions(term.factors)
        for index, count in counts.items():
            if not least <= count <= 2:
                raise WickeryError(
                    f"The direction {index.name[1:]} occurs {'once' if count == 1 else f'{count} times'} here.",
                    node.place,
                    "Each direction occurs twice in its product, on different factors.",
                )
        met = [index for index, count in counts.items() if count == 2]
        result.append(bind(term, met, DIRECTION) if met else term)
    return tuple(result)
