"""The value of a blob: a cumulant of one neuron's factors under the infinite-width Gaussian, and its lines.

Everything here is one identity. Differentiating a Gaussian cumulant by the covariance of two fields
differentiates its parts by both fields, and if those lie in different parts, the parts become one. A line is
that derivative. Wick's theorem is the same step, with the covariance put back.
"""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, lru_cache, partial
from itertools import count, product
from math import inf

from wickery.algebra.arithmetic import joined, merge, within_limit
from wickery.algebra.calculus import field, is_preactivation, partials, with_one_line, without
from wickery.algebra.term import (
    LONE,
    Average,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    monomial,
    product_of,
    summed,
)
from wickery.network.layer import Rule
from wickery.reading.kernels import entry
from wickery.reading.tensors import tensor_of

# A term under way is kept as the factors outside its cumulant, and that cumulant.
Pending = dict[tuple[Monomial, Average], Fraction]
Covariance = Callable[[Tensor], Term | None]  # of a given field with another, if it is not zero
Step = Iterator[tuple[Term, Average]]


def _is_smooth(cumulant: Average) -> bool:
    return any(isinstance(f, Tensor) and f.derivative for part in cumulant.parts for f, _ in part)


def _derivatives(part: Monomial) -> Iterator[tuple[Tensor, int, Monomial]]:
    """Each field that a product depends on, with the derivative by it: a number and its factors."""
    for position, (factor, power) in enumerate(part):
        assert isinstance(factor, Tensor)
        rest = without(part, position)
        if not factor.derivative:
            yield factor, power, rest
        for sample, derived in partials(factor):
            yield field(LONE, sample, (), factor.layer), power, (*rest, (derived, 1))


def _paired(
    cumulant: Average, own: int, rest: Monomial, covariance: Covariance, sample: Index | None
) -> Step:
    """One field has left the part `own`, and `rest` is what remains. Differentiate by each partner for it.

    In a lone smooth moment, the derivative by z is left on the average, with `sample` summed over.
    """
    parts = [*cumulant.parts[:own], rest, *cumulant.parts[own + 1 :]]
    symbolic = sample is not None and len(parts) == 1 and _is_smooth(cumulant)
    if symbolic and sample and (value := covariance(field(LONE, sample))):
        yield value, Average("<>", (monomial(rest),), (*cumulant.lines, (sample,)))
    for other, part in enumerate(parts):
        for partner, number, derived in _derivatives(part):
            if not (symbolic and is_preactivation(partner)) and (value := covariance(partner)):
                merged = monomial(derived if other == own else derived + rest)
                others = [part for place, part in enumerate(parts) if place not in (own, other)]
                if merged or not others:  # a cumulant with a constant in it vanishes
                    result = Average("<>", tuple(sorted([merged, *others])), cumulant.lines)
                    yield Term(value.coefficient * number, value.factors), result


def _apply(pending: Pending, step: Callable[[Average], Step], room: float = inf) -> Pending:
    """The lines that are still to come can take `room` fields."""
    within_limit(len(pending))

    @cache  # many terms differ only outside their cumulant
    def outcomes(cumulant: Average) -> list[tuple[Term, Average]]:
        return [(value, after) for value, after in step(cumulant) if _unmatched(after) <= room]

    result: Pending = {}
    for (outside, cumulant), coefficient in pending.items():
        for value, after in outcomes(cumulant):
            key = monomial(outside + value.factors), after
            result[key] = result.get(key, 0) + coefficient * value.coefficient
    return result


def _find(cumulant: Average, wanted: Callable[[Tensor], bool]) -> tuple[Tensor, int, Monomial] | None:
    """The first such factor, the part that it is in, and that part without it."""
    for own, part in enumerate(cumulant.parts):
        for position, (factor, _) in enumerate(part):
            if isinstance(factor, Tensor) and wanted(factor):
                return factor, own, without(part, position)
    return None


def _line(cumulant: Average, tag: str, p: Index, q: Index) -> Step:
    """The sum over ordered pairs of fields, without its 1/2. The other end is an entry whose layer is `tag`."""
    smooth = _is_smooth(cumulant)
    if smooth:
        yield product_of(entry([p], [q], tag)), cumulant._replace(lines=(*cumulant.lines, (p, q)))
    for own, part in enumerate(cumulant.parts):
        for first, number, rest in _derivatives(part):
            if first.name != "z" or smooth and is_preactivation(first):
                continue

            def end(second: Tensor, first: Tensor = first, number: int = number) -> Term | None:
                orders = 2 if smooth and is_preactivation(second) else 1  # a smooth z never comes first
                if second.name != "z":
                    return None
                return product_of(
                    entry(first.indices[1:], second.indices[1:], tag), coefficient=number * orders
                )

            yield from _paired(cumulant, own, rest, end, p)


def _weight(cumulant: Average, tag: str, partner: str, sample: Index) -> Step:
    """The line of one explicit weight: to the weight `partner`, or else to a field, which is left as its end."""

    def end(other: Tensor) -> Term | None:
        if partner:
            return product_of() if other.layer == partner else None
        return product_of(other._replace(layer=tag)) if other.name == "z" else None

    found = _find(cumulant, lambda factor: factor.layer == tag)
    assert found
    return _paired(cumulant, *found[1:], end, sample)


def limit(first: Tensor, second: Tensor, layer: str, rule: Rule) -> Term | None:
    """The covariance of two of a neuron's fields at infinite width."""
    if first.indices[2:] != second.indices[2:]:
        return None
    if "b" in (first.name, second.name):
        return rule.bias(layer)
    if layer == "1" and len(first.indices) > 3:  # the first layer is linear in its parameters
        return None
    return product_of(tensor_of("K", [(z.indices[1], z.indices[2:]) for z in (first, second)], layer))


def wick(
    pending: Pending,
    removed: Callable[[Average, Tensor], bool],
    covariance: Callable[[Tensor, Tensor], Term | None],
    samples: Iterator[Index | None],
) -> Polynomial:
    """Contract the fields that are to be `removed`, one at a time."""
    terms = []
    while pending:
        sample, unfinished = next(samples), {}
        for (outside, cumulant), coefficient in pending.items():
            if _find(cumulant, lambda factor: removed(cumulant, factor)):  # noqa: B023
                unfinished[outside, cumulant] = coefficient
            else:
                terms.append(joined(Term(coefficient, outside), _finished(cumulant)))

        def step(cumulant: Average, sample: Index | None = sample) -> Step:
            found = _find(cumulant, lambda factor: removed(cumulant, factor))
            assert found
            return _paired(cumulant, *found[1:], lambda other: covariance(found[0], other), sample)

        pending = _apply(unfinished, step)
    return merge(terms)


def _finished(cumulant: Average) -> Term:
    return product_of() if cumulant.parts == ((),) else product_of(with_one_line(cumulant))


def _unmatched(cumulant: Average) -> int:
    """How many fields with directions have no partner at infinite width, so that a line must take them."""
    odd: set[tuple[Index, ...]] = set()
    for factor, power in (item for part in cumulant.parts for item in part):
        if isinstance(factor, Tensor) and factor.name == "z" and factor.indices[2:] and power % 2:
            odd ^= {factor.indices[2:]}
    return len(odd)


@lru_cache(maxsize=1 << 12)
def blob(
    members: tuple[Polynomial, ...],
    lines: tuple[str, ...],
    weights: tuple[tuple[str, str], ...],
    layer: str,
    first_sample: int,
    rule: Rule,
) -> Polynomial:
    """The cumulant of the members, differentiated by each line. Weights and lines are known by their tags."""
    samples = (summed(number, "N") for number in count(first_sample))
    pending: Pending = {}
    for chosen in product(*members):
        parts = [tuple(item for item in term.factors if _is_field(item[0])) for term in chosen]
        if all(parts) or len(parts) == 1:
            outside = joined(
                *(Term(t.coefficient, tuple(i for i in t.factors if not _is_field(i[0]))) for t in chosen)
            )
            key = outside.factors, Average("<>", tuple(sorted(parts)))
            pending[key] = pending.get(key, 0) + outside.coefficient
    for tag, partner in weights:
        pending = _apply(pending, partial(_weight, tag=tag, partner=partner, sample=next(samples)))
    for done, tag in enumerate(lines, 1):
        line = partial(_line, tag=tag, p=next(samples), q=next(samples))
        pending = _apply(pending, line, room=2 * (len(lines) - done))
    return wick(pending, _is_polynomial_field, partial(limit, layer=layer, rule=rule), samples)


def _is_field(factor: Tensor | Average) -> bool:
    return isinstance(factor, Tensor) and bool(factor.indices)


def _is_polynomial_field(cumulant: Average, factor: Tensor) -> bool:
    """A plain z stays in the average if a function stands beside it."""
    return not factor.derivative and not (is_preactivation(factor) and _is_smooth(cumulant))
