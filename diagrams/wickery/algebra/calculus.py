"""Derivatives of products of one neuron's factors, and cumulants written in moments."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from fractions import Fraction
from functools import cache, lru_cache
from itertools import product
from math import factorial
from typing import TypeVar

from wickery.algebra.arithmetic import collect, joined, merge, multiply, power, within_limit
from wickery.algebra.substitution import renamed_factor
from wickery.algebra.term import (
    FIXED,
    Average,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    monomial,
    product_of,
)

T = TypeVar("T")
Rule = Callable[[Tensor], Iterable[Term]]  # the derivative of one tensor


def partitions(items: Sequence[T]) -> Iterator[list[list[T]]]:
    """Every way to split the items into blocks."""
    if not items:
        yield []
        return
    first, *rest = items
    for blocks in partitions(rest):
        yield [[first], *blocks]
        for position, block in enumerate(blocks):
            yield [[first, *block], *blocks[:position], *blocks[position + 1 :]]


def field(neuron: Index, sample: Index, directions: Iterable[Index] = (), layer: str = "") -> Tensor:
    """A preactivation, differentiated along `directions`."""
    along = sorted(directions)
    return Tensor("z", (neuron, sample, *along), f"[..({'.' * len(along)})]" if along[1:] else "", layer)


def without(factors: Monomial, position: int) -> Monomial:
    """The product with one power of one factor taken out."""
    factor, times = factors[position]
    return (*factors[:position], *[(factor, times - 1)] * (times != 1), *factors[position + 1 :])


def leibniz(term: Term, rule: Rule) -> Polynomial:
    """The product rule. Averages are constants."""
    return merge(
        joined(Term(term.coefficient * times, without(term.factors, position)), derived)
        for position, (factor, times) in enumerate(term.factors)
        if isinstance(factor, Tensor)
        for derived in rule(factor)
    )


def partials(function: Tensor) -> Iterator[tuple[Index, Tensor]]:
    """Each sample of a function, with the derivative in that argument. Other tensors have none."""
    for place, order in enumerate(function.derivative):
        orders = (*function.derivative[:place], order + 1, *function.derivative[place + 1 :])
        yield function.indices[1 + place], function._replace(derivative=orders)


def is_preactivation(tensor: Tensor) -> bool:
    return tensor.name == "z" and len(tensor.indices) == 2


def differentiate(term: Term, sample: Index) -> Polynomial:
    """The derivative of one neuron's factors with respect to z[sample]. Its deltas are not carried out."""

    def rule(tensor: Tensor) -> Iterator[Term]:
        found = (
            [(tensor.indices[1], ())]
            if is_preactivation(tensor)
            else [(a, (f,)) for a, f in partials(tensor)]
        )
        for own, rest in found:
            if own == sample:
                yield product_of(*rest)
            elif not own.kind == sample.kind == FIXED:
                yield product_of(delta(own, sample), *rest)

    return leibniz(term, rule)


def chain_rule(tensor: Tensor, direction: Index) -> Iterator[Term]:
    """The derivative of a preactivation, or of a function of them, along a direction in parameter space."""
    if tensor.name == "z":
        neuron, sample, *directions = tensor.indices
        yield product_of(field(neuron, sample, [*directions, direction], tensor.layer))
    for sample, derived in partials(tensor):
        yield product_of(derived, field(tensor.indices[0], sample, [direction], tensor.layer))


def gradient(term: Term, direction: Index) -> Polynomial:
    return leibniz(term, lambda tensor: chain_rule(tensor, direction))


def is_random(tensor: Tensor) -> bool:
    """Whether it depends on a neuron's preactivations."""
    return tensor.name == "z" or bool(tensor.derivative)


def mean(term: Term, name: str = "<>") -> Term:
    """The average of a product of one neuron's factors and constants."""
    inside = tuple(item for item in term.factors if isinstance(item[0], Tensor) and is_random(item[0]))
    outside = [item for item in term.factors if item not in inside]
    return Term(term.coefficient, monomial(outside + [(Average(name, (inside,)), 1)] * bool(inside)))


@cache
def moebius(blocks: int) -> int:
    """The weight in a cumulant of a product of so many moments."""
    return factorial(blocks - 1) * (1 if blocks % 2 else -1)


def moments(average: Average) -> Polynomial:
    """A cumulant as products of moments, with each of its lines acting on one moment at a time."""
    within_limit(len(average.parts) ** (len(average.parts) + len(average.lines)) // 100)
    terms = []
    for blocks in sorted(partitions(average.parts), key=len):
        insides = [monomial(item for part in block for item in part) for block in blocks]
        for targets in product(range(len(blocks)), repeat=len(average.lines)):
            factors = []
            for number, inside in enumerate(insides):
                samples = tuple(
                    i for line, target in zip(average.lines, targets) if target == number for i in line
                )
                factors.append(
                    renamed_factor(Average(average.name, (inside,), (samples,) * bool(samples)), {})
                )
            terms.append(product_of(*factors, coefficient=moebius(len(blocks))))
    return merge(terms)


@lru_cache(maxsize=1 << 12)
def carried_out(moment: Average) -> Polynomial:
    """A moment with its derivatives carried out."""
    terms: Polynomial = (Term(Fraction(1), moment.parts[0]),)
    for sample in (index for line in moment.lines for index in line):
        terms = merge(derived for term in terms for derived in differentiate(term, sample))
    return tuple(map(mean, terms))


@lru_cache(maxsize=1 << 12)
def expanded(cumulant: Average) -> Polynomial:
    """A one-neuron cumulant as products of moments, with its derivatives carried out."""
    return collect(
        result
        for term in moments(cumulant)
        for result in multiply(
            (Term(term.coefficient),),
            *(power(carried_out(m), k) for m, k in term.factors if isinstance(m, Average)),
        )
    )


def with_one_line(cumulant: Average) -> Average:
    """In a lone moment, nothing tells one line's derivatives from another's."""
    if cumulant.parts[1:] or not cumulant.lines:
        return cumulant
    return cumulant._replace(lines=(tuple(sorted(index for line in cumulant.lines for index in line)),))
