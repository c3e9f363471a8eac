"""The ways to write a diagram's algebra. All are equal, and each is read back as it is printed."""

from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from wickery.algebra.arithmetic import collect, merge, scale, subtract
from wickery.algebra.calculus import carried_out, moments
from wickery.algebra.layers import above, parameter, uniform
from wickery.algebra.presentation import NORMAL_ORDERED, has_directions
from wickery.algebra.substitution import rename
from wickery.algebra.term import (
    DIRECTION,
    SUMMED,
    Average,
    Factor,
    Index,
    Polynomial,
    Tensor,
    Term,
    indices_of,
    monomial,
    product_of,
    summed,
    tensors_of,
)
from wickery.errors import WickeryError, nearest
from wickery.network.averages import multiplied_out
from wickery.network.tensors import is_named, opened, substituted
from wickery.reading.names import susceptibility
from wickery.reading.problem import Problem
from wickery.reading.vocabulary import SUSCEPTIBILITIES

Form = Callable[[Polynomial], Polynomial]


def _everywhere(replacement: Callable[[Factor], Polynomial | None], polynomial: Polynomial) -> Polynomial:
    terms = tuple(result for term in polynomial for result in substituted(term, replacement))
    return terms if terms == polynomial else collect(terms)


def _in_moments(factor: Factor) -> Polynomial | None:
    return (
        moments(factor) if isinstance(factor, Average) and factor.name == "<>" and factor.parts[1:] else None
    )


def in_moments(polynomial: Polynomial) -> Polynomial:
    return _everywhere(_in_moments, polynomial)


def _by_parts(factor: Factor) -> Polynomial | None:
    """Integrating by parts turns each derivative into Kinv z, normal-ordered."""
    if not isinstance(factor, Average) or not factor.lines:
        return None
    ((line,), (part,)), layer = (factor.lines, factor.parts), next(tensors_of(factor.parts[0])).layer
    inner = tuple(summed(number, "N") for number in range(len(line)))
    ordered = Tensor(NORMAL_ORDERED, inner, f"({'.' * len(inner)})", layer)
    inverses = (Tensor("Kinv", (p, q), "(..)", layer) for p, q in zip(line, inner))
    return (product_of(*inverses, Average("<>", (monomial([*part, (ordered, 1)]),))),)


def book(polynomial: Polynomial) -> Polynomial:
    return _everywhere(_by_parts, in_moments(polynomial))


@lru_cache(maxsize=1 << 10)
def _by_name(factor: Factor) -> Polynomial | None:
    """A moment that is a multiple of chi_parallel, chi_perp or h."""
    if not isinstance(factor, Average) or factor.name != "<>":
        return None
    inside, terms = next(tensors_of(factor.parts[0])), collect(carried_out(factor))
    cw = parameter("CW", above(inside.layer, 1))
    for name in SUSCEPTIBILITIES:
        number, average = susceptibility(name, inside.indices[1], inside.layer)
        known = scale(carried_out(average), number)
        ratio = sum(term.coefficient for term in terms) / sum(
            (term.coefficient for term in known), Fraction(0)
        )
        if not subtract(terms, scale(known, ratio)):
            return (
                Term(ratio, monomial([(Tensor(name, inside.indices[1:2], layer=inside.layer), 1), (cw, -1)])),
            )
    return None


def one_input(polynomial: Polynomial) -> Polynomial:
    """For a question about one sample. A derivative by any other vanishes, so each sum has that one term."""
    terms = []
    for term in polynomial:
        samples = {index for index in indices_of(term.factors) if index.kind == SUMMED and index.name == "N"}
        own = next(
            (t.indices[1] for t in tensors_of(term.factors) if t.derivative and not t.indices[1].bound), None
        )
        terms.append(rename(term, dict.fromkeys(samples, own)) if own else term)
    return _everywhere(_by_name, in_moments(collect(terms)))


def _as_cumulant(factor: Factor) -> Polynomial | None:
    unnamed = (
        isinstance(factor, Tensor) and is_named(factor) and factor.name[0] == "V" and has_directions(factor)
    )
    return (opened(factor),) if isinstance(factor, Tensor) and unnamed else None


FORMS: dict[str, Form] = {
    "compact": lambda polynomial: polynomial,
    "expanded": multiplied_out,
    "book": book,
    "one-input": one_input,
}


def _samples(problem: Problem) -> set[Index]:
    tensors = [tensor for term in problem.polynomial for tensor in tensors_of(term.factors)]
    of_neuron = (i for t in tensors if t.derivative or t.name == "z" for i in t.indices[1:])
    of_metric = (i for t in tensors if t.name in ("Ghat", "Kinv") or is_named(t) for i in t.indices)
    return {index for index in (*of_neuron, *of_metric) if index.kind != DIRECTION}


def with_parameters(
    polynomial: Polynomial, problem: Problem, with_values: Form = FORMS["compact"]
) -> Polynomial:
    terms = with_values(polynomial)
    return (
        terms if problem.setting.by_layer else merge(Term(t.coefficient, uniform(t.factors)) for t in terms)
    )


def writer(name: str, problem: Problem, with_values: Form = FORMS["compact"]) -> Form:
    """From the engine's algebra, in which every layer has its own width, to what is printed."""
    if name not in FORMS:
        raise WickeryError(f"There is no algebra {name!r}.", fix=nearest(name, list(FORMS)))
    sums = any(
        i.kind == SUMMED and i.name == "N" for term in problem.polynomial for i in indices_of(term.factors)
    )
    if name == "one-input" and (len(_samples(problem)) > 1 or sums):
        raise WickeryError(
            "One-input algebra needs a question about one sample.", fix="Give every factor the sample a."
        )

    return lambda terms: with_parameters(_everywhere(_as_cumulant, FORMS[name](terms)), problem, with_values)
