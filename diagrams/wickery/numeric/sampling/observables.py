"""Polynomials in the random numbers of one network, and in their cumulants."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import count
from typing import NamedTuple

from wickery.errors import Place, WickeryError

MAX_TERMS = 200_000
PREACTIVATION = -1


class Field(NamedTuple):
    """One factor: a neuron's z or sigma, a weight, a bias or a Kronecker delta.

    A negative neuron is summed over its layer. A direction is open while it has the name that was typed.
    Once it has met its partner, it gets a name of its own that starts with "#".
    """

    name: str  # "neuron", "W", "b", "delta", or "gaussian" for a neuron at infinite width
    layer: int
    neurons: tuple[int, ...]
    sample: int = 0  # for a weight of layer 1, the column of the inputs that it reads
    order: int = PREACTIVATION  # or which derivative of sigma
    directions: tuple[str, ...] = ()


Fields = tuple[Field, ...]
Observable = tuple[tuple[Fields, float], ...]
Cumulant = tuple[Observable, ...]


class Monomial(NamedTuple):
    cumulants: tuple[Cumulant, ...] = ()
    fields: Fields = ()


Polynomial = dict[Monomial, float]

_serial = count(1)


def fresh() -> int:
    """A number that no summed neuron or closed direction has yet."""
    return next(_serial)


def constant(value: float) -> Polynomial:
    return {Monomial(): value} if value else {}


def single(field: Field) -> Polynomial:
    return {Monomial((), (field,)): 1.0}


def reciprocal(number: int) -> Cumulant:
    """It stands for one over the reader's divisor with that number. No true cumulant is of a constant."""
    return ((((), float(number)),),)


def divisor_of(cumulant: Cumulant) -> int | None:
    return None if cumulant[0][-1][0] else int(cumulant[0][-1][1])


def collect(terms: Iterable[tuple[Monomial, float]]) -> Polynomial:
    total: Polynomial = {}
    for seen, ((cumulants, fields), coefficient) in enumerate(terms):
        if seen > MAX_TERMS:
            raise too_many_terms()
        key = Monomial(tuple(sorted(cumulants)), tuple(sorted(fields)))
        total[key] = total.get(key, 0.0) + coefficient
    return {key: coefficient for key, coefficient in total.items() if coefficient}


def too_many_terms() -> WickeryError:
    return WickeryError(
        f"Multiplying this out over its samples takes more than the limit of {MAX_TERMS:,} terms.",
        fix="Name the samples by number, or use fewer inputs or lower powers.",
    )


def add(parts: Iterable[tuple[float, Polynomial]]) -> Polynomial:
    return collect((key, weight * c) for weight, part in parts for key, c in part.items())


def open_directions(fields: Iterable[Field]) -> Counter[str]:
    return Counter(name for field in fields for name in field.directions if not name.startswith("#"))


def multiply(factors: Iterable[Polynomial], place: Place | None = None) -> Polynomial:
    """The product, in which each direction that now occurs twice is closed."""
    total, work = constant(1.0), 0
    for factor in factors:
        if (work := work + len(total) * len(factor)) > MAX_TERMS:
            raise too_many_terms()
        total = collect(
            (Monomial(a.cumulants + b.cumulants, a.fields + b.fields), x * y)
            for a, x in total.items()
            for b, y in factor.items()
        )
    return collect((key._replace(fields=_closed(key.fields, place)), c) for key, c in total.items())


def _closed(fields: Fields, place: Place | None) -> Fields:
    uses = open_directions(fields)
    check_directions(uses, (1, 2), place)
    names = {name: f"#{fresh()}" for name, times in uses.items() if times == 2}
    if not names:
        return fields
    return tuple(f._replace(directions=tuple(names.get(d, d) for d in f.directions)) for f in fields)


def check_directions(uses: Counter[str], allowed: tuple[int, ...], place: Place | None) -> None:
    for name, times in uses.items():
        if times not in allowed:
            raise WickeryError(
                f"The direction {name} occurs {'once' if times == 1 else f'{times} times'}.",
                place,
                "Each direction occurs twice in its product.",
            )


def differentiate(polynomial: Polynomial, rule: Callable[[Field], Fields | None]) -> Polynomial:
    """The product rule. `rule` gives the factors of one field's derivative, or None for zero."""
    return collect(
        (Monomial(cumulants, fields[:k] + derivative + fields[k + 1 :]), coefficient)
        for (cumulants, fields), coefficient in polynomial.items()
        for k, field in enumerate(fields)
        if (derivative := rule(field)) is not None
    )


def along(polynomial: Polynomial, directions: Iterable[str]) -> Polynomial:
    """The derivative along each of the directions in parameter space."""
    for name in directions:

        def rule(field: Field, name: str = name) -> Fields | None:
            if field.name == "neuron" or (field.name in ("W", "b") and not field.directions):
                return (field._replace(directions=(*field.directions, name)),)
            return None

        polynomial = differentiate(polynomial, rule)
    return polynomial


def by_preactivation(polynomial: Polynomial, sample: int) -> Polynomial:
    """The derivative with respect to z on one sample, inside a one-neuron average."""

    def rule(field: Field) -> Fields | None:
        if field.name != "gaussian" or field.sample != sample:
            return None
        return () if field.order == PREACTIVATION else (field._replace(order=field.order + 1),)

    return differentiate(polynomial, rule)


def delta(first: int, second: int) -> Polynomial:
    if first == second or min(first, second) >= 0:
        return constant(float(first == second))
    return single(Field("delta", 0, (first, second)))


def sum_over(polynomial: Polynomial, dummy: int, width: int) -> Polynomial:
    """Carry out the deltas of a summed neuron. Where it stays in a field, it is summed on measuring."""

    def terms() -> Iterator[tuple[Monomial, float]]:
        for key, coefficient in polynomial.items():
            ties = [f for f in key.fields if f.name == "delta" and dummy in f.neurons]
            if not ties:
                present = any(dummy in field.neurons for field in key.fields)
                yield key, coefficient * (1 if present else width)
                continue
            other = sum(ties[0].neurons) - dummy
            fields = [
                f._replace(neurons=tuple(other if i == dummy else i for i in f.neurons)) for f in key.fields
            ]
            deltas = [delta(*f.neurons) for f in fields if f.name == "delta"]
            if all(deltas):
                left = [f for tie in deltas for monomial in tie for f in monomial.fields]
                yield key._replace(fields=(*left, *(f for f in fields if f.name != "delta"))), coefficient

    return collect(terms())


def cumulant(arguments: list[Polynomial], place: Place | None = None) -> Polynomial:
    """The joint cumulant. It is linear in each argument, so averages inside them move to the front."""
    choices: list[tuple[tuple[Cumulant, ...], Cumulant]] = [((), ())]
    for argument in arguments:
        parts: dict[tuple[Cumulant, ...], list[tuple[Fields, float]]] = {}
        for (cumulants, fields), coefficient in argument.items():
            if fields or len(arguments) == 1:
                parts.setdefault(cumulants, []).append((fields, coefficient))
        if len(choices) * len(parts) > MAX_TERMS:
            raise too_many_terms()
        choices = [(a + b, (*chosen, tuple(terms))) for a, chosen in choices for b, terms in parts.items()]

    def terms() -> Iterator[tuple[Monomial, float]]:
        for front, observables in choices:
            patterns = [{frozenset(open_directions(fields)) for fields, _ in terms} for terms in observables]
            for pattern in patterns:
                check_directions(
                    Counter(frozenset.union(*pattern) - frozenset.intersection(*pattern)), (), place
                )
            check_directions(Counter(name for pattern in patterns for name in pattern.pop()), (2,), place)
            if len(observables) == 1 and not any(fields for fields, _ in observables[0]):
                yield Monomial(front), observables[0][0][1]
            else:
                yield Monomial((*front, _renumbered(observables))), 1.0

    return collect(terms())


def _renumbered(observables: Cumulant) -> Cumulant:
    """Neurons and directions counted from the first, so that equal things are measured once.

    Neurons are exchangeable, so this leaves the cumulant as it is.
    """
    named: dict[int, int] = {}

    def term(fields: Fields) -> Fields:
        summed: dict[int, int] = {}
        closed: dict[str, str] = {}

        def neuron(i: int) -> int:
            return named.setdefault(i, len(named)) if i >= 0 else summed.setdefault(i, -1 - len(summed))

        def direction(name: str) -> str:
            return closed.setdefault(name, f"#{len(closed)}") if name.startswith("#") else name

        return tuple(
            f._replace(neurons=tuple(map(neuron, f.neurons)), directions=tuple(map(direction, f.directions)))
            for f in fields
        )

    return tuple(sorted(tuple(sorted((term(fields), c) for fields, c in terms)) for terms in observables))
