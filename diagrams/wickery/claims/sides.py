"""The two sides of a check, each brought to the same normal form."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, subtract
from wickery.algebra.layers import level
from wickery.algebra.substitution import rename
from wickery.algebra.term import LONE, Average, Polynomial, Tensor, free, n_power, product_of, tensors_of
from wickery.claims.normal_form import simplified
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.network.expand import expand_network, power_of_n
from wickery.network.floor import down_to, floor_of, named_levels
from wickery.network.forms import in_moments, with_parameters
from wickery.network.legs import averaged, question_of
from wickery.network.skeletons import lowest_order
from wickery.network.tensors import is_named
from wickery.options import Options
from wickery.reading.problem import Problem
from wickery.reading.tensors import plain_name

# Near the inputs, tensors obey relations that they do not in general: G1 vanishes in layers 1 and 2.
_SHALLOW = 3


class Sides(NamedTuple):
    expansion: Expansion
    normalise: Callable[[Polynomial], Polynomial]  # for the algebra of one of its diagrams
    error: Polynomial  # the claim less the expansion, in the normal form
    scope: str  # how far they were compared
    doubt: str = ""  # why sides that differ might be equal all the same


def gaussian_sides(problem: Problem, claim: Problem, options: Options) -> Sides:
    averages = [f for term in claim.polynomial for f, _ in term.factors if isinstance(f, Average)]
    # One neuron's functions are averaged without the action, as in the algebra that `expand` prints.
    of_fields = not all(
        any(t.derivative for t in tensors) and all(t.indices[:1] == (LONE,) for t in tensors)
        for average in averages
        for tensors in [list(tensors_of(((average, 1),)))]
    )
    if options.action is not None and options.vertices is None:
        raise WickeryError(
            "To check against an action, say through how many vertices.", fix="Add --vertices 1."
        )
    if options.action is not None and of_fields:
        raise WickeryError(
            "Cannot decide: an average in the claim could be taken with the action or without it.",
            fix="Write it out in covariances.",
        )
    expansion = options.expand(problem)
    claimed = options.expand(claim).total if of_fields else claim.polynomial

    def normalise(polynomial: Polynomial) -> Polynomial:
        return simplified(polynomial, network=False)

    scope = expansion.notes[0] if options.action is not None else "Compared exactly."
    return Sides(expansion, normalise, normalise(subtract(claimed, expansion.total)), scope)


def unrolled_sides(problem: Problem, claim: Problem, options: Options) -> Sides:
    expansion = options.expand(problem)
    return Sides(
        expansion, collect, subtract(options.expand(claim).total, expansion.total), "Compared exactly."
    )


def _descended(polynomial: Polynomial, problem: Problem, floor: int, options: Options) -> Polynomial:
    """Through the order, in the normal form, with no average over the network and no tensor above the floor."""
    assert options.order is not None
    write = partial(with_parameters, problem=problem, with_values=options.with_values)
    while True:
        polynomial = simplified(polynomial, network=True)
        if down_to(polynomial, floor) == polynomial and not any(map(averaged, polynomial)):
            return tuple(term for term in options.with_values(polynomial) if -n_power(term) <= options.order)
        inner = problem._replace(polynomial=polynomial)
        polynomial = expand_network(inner, options.order, write=write, limit=options.limit, floor=floor).total


def _divides_by_series(polynomial: Polynomial, floor: int) -> str:
    """Such a divisor has an expansion of its own, which is not taken."""
    for factor, power in (item for term in polynomial for item in term.factors):
        if isinstance(factor, Tensor):
            inverse = factor.name == "Kinv" or power < 0 and is_named(factor)
            if inverse and (level(factor.layer) > floor or plain_name(factor) == "G"):
                return (
                    f"it divides by {factor.name.removesuffix('inv')}, which would itself have to be expanded"
                )
        elif power < 0 and simplified(one := (product_of(factor),), network=True) != one:
            return "it divides by an average that would itself have to be expanded"
    return ""


def _in_moments(polynomial: Polynomial) -> Polynomial:
    return collect(in_moments(polynomial))


def _for_equal_samples(polynomial: Polynomial, problem: Problem) -> Polynomial:
    samples = [free(name) for name, over in problem.setting.free.items() if over == "N"]
    to_first = dict.fromkeys(samples, samples[0]) if samples else {}
    return collect(rename(term, to_first) for term in polynomial)


def network_sides(problem: Problem, claim: Problem, options: Options) -> Sides:
    numbered = problem.setting.numbered
    floor = min([floor_of(problem.polynomial, numbered), *named_levels(claim.polynomial)])
    if numbered and any(
        tensor.name == "x" for term in claim.polynomial for tensor in tensors_of(term.factors)
    ):
        floor = 0
    order, reason = options.order, "as asked"
    if order is None:
        leading = options.expand(problem, floor=floor).through
        terms = down_to(claim.polynomial, floor)
        highest = [lowest_order(question_of(term, floor, numbered)) for term in terms]
        order = max([leading or 0, *highest])
        reason = "the leading order" if order == leading else "the claim's highest"
    options = replace(options, order=order)
    expansion = options.expand(problem, floor=floor)

    normalise = partial(_descended, problem=problem, floor=floor, options=options)
    scope = f"Compared through {power_of_n(order)}, {reason}."
    # What the claim has just as the expansion does need never be multiplied out.
    difference = _in_moments(subtract(options.with_values(claim.polynomial), expansion.total))
    own_terms = {term.factors for term in _in_moments(expansion.total)}
    if difference and not numbered and own_terms.issuperset(term.factors for term in difference):
        # Only coefficients differ. If that shows for equal samples, which is quick, it is best told as it is.
        error = normalise(_for_equal_samples(difference, problem))
        if error and not _divides_by_series(error, floor):
            return Sides(expansion, _in_moments, difference, scope)
    difference = normalise(difference)
    if numbered and difference and 0 < floor <= _SHALLOW:
        orders = range(-max(map(n_power, difference)), order + 1)
        if not any(_descended(difference, problem, 0, replace(options, order=k)) for k in orders):
            difference = ()
    return Sides(expansion, normalise, difference, scope, _divides_by_series(difference, floor))
