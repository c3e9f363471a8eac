"""The sum of an unrolled network's diagrams, without listing them: average one layer at a time, from the top.

Given the layer below, a layer's z, W and b are jointly Gaussian, and independent between neurons.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable
from fractions import Fraction
from functools import partial
from itertools import combinations_with_replacement

from wickery import progress
from wickery.algebra.arithmetic import collect, joined, merge, multiply
from wickery.algebra.substitution import renamed
from wickery.algebra.term import (
    Average,
    Factor,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    free,
    monomial,
    product_of,
    tensors_of,
)
from wickery.reading.kernels import entry
from wickery.reading.problem import Covariance, Problem
from wickery.reading.vocabulary import Setting
from wickery.wick.expand import expand_gaussian
from wickery.wick.functions_blobs import with_blobs
from wickery.wick.unroll_cumulants import from_moments, too_long
from wickery.wick.unroll_layers import Layers
from wickery.wick.unroll_rewriting import rewritten
from wickery.wick.unroll_rules import activation, covariance, fixed_directions, is_variable, metric

MAX_PRODUCTS = 1_000_000


def _as_field(variable: Tensor) -> Tensor:
    """To the Wick engine, each set of directions makes a field of its own."""
    name = ".".join([variable.name, *(str(direction.number) for direction in variable.indices[2:])])
    return Tensor(name, variable.indices[:2], layer=variable.layer)


def _covariance(first: Tensor, second: Tensor, layers: Layers) -> Covariance:
    left, right = (
        variable._replace(indices=(*map(free, names[: len(variable.indices)]), *variable.indices[2:]))
        for variable, names in ((first, "ia"), (second, "jb"))
    )
    if left.name == right.name == "z":
        value: Polynomial = (product_of(entry(left.indices[1:], right.indices[1:], left.layer)),)
    else:
        value = covariance(left, right, layers)
    one_neuron = (product_of(delta(left.indices[0], right.indices[0])),)
    return Covariance(_as_field(left), _as_field(right), multiply(one_neuron, value))


def _split(factors: Monomial, layer: int) -> tuple[list[tuple[Tensor, int]], Monomial]:
    """The variables of a layer's neurons, and the other factors."""
    own = [
        (factor, power)
        for factor, power in factors
        if isinstance(factor, Tensor) and is_variable(factor) and factor.name != "Ghat"
        if int(factor.layer) == layer
    ]
    return own, tuple(item for item in factors if item not in own)


def _with_average(term: Term, layer: int, spelled: Callable[[Tensor], Factor]) -> Term:
    own, rest = _split(term.factors, layer)
    average = Average("<>", (monomial((spelled(variable), power) for variable, power in own),))
    return Term(term.coefficient, monomial((*rest, (average, bool(own)))))


def _contracted(layers: Layers, layer: int, factors: Monomial) -> Polynomial:
    """The mean of a product over one layer's parameters, by Wick's theorem."""

    def rule(tensor: Tensor) -> Polynomial | None:
        return activation(tensor, layers) if tensor.name == "sigma" and int(tensor.layer) == layer else None

    terms = rewritten((Term(Fraction(1), factors),), rule)
    kinds = {_as_field(v).name: v for term in terms for v, _ in _split(term.factors, layer)[0]}
    pairs = (_covariance(*pair, layers) for pair in combinations_with_replacement(kinds.values(), 2))
    averages = tuple(_with_average(term, layer, _as_field) for term in terms)
    covariances = tuple(pair for pair in pairs if pair.value)
    return expand_gaussian(Problem(averages, "", lambda _: "", Setting(network=False), covariances)).total


def _averager(layers: Layers, layer: int) -> Callable[[Monomial], Polynomial]:
    contracted = partial(_contracted, layers, layer)
    if sum(map(bool, layers.activation)) == 1:
        return contracted
    # Multiplying out many sums of such an activation makes far more terms than sorting them by neuron does.
    evaluated = from_moments(contracted)

    def by_neuron(factors: Monomial) -> Polynomial:
        average = _with_average(Term(Fraction(1), factors), layer, lambda variable: variable)
        return evaluated(collect(with_blobs((average,), lambda _: True)))

    return by_neuron


def _without_metric(layers: Layers, layer: int, factors: Monomial) -> Polynomial:
    def rule(tensor: Tensor) -> Polynomial | None:
        return metric(tensor, layers) if tensor.name == "Ghat" and int(tensor.layer) == layer else None

    return rewritten((Term(Fraction(1), factors),), rule)


def _by_structure(terms: Iterable[Term]) -> dict[Monomial, list[Term]]:
    """The terms, grouped by their factors with indices, which are all that a step acts on."""
    groups = defaultdict(list)
    for term in terms:
        scalars = tuple(item for item in term.factors if isinstance(item[0], Tensor) and not item[0].indices)
        structure = tuple(item for item in term.factors if item not in scalars)
        groups[structure].append(Term(term.coefficient, scalars))
    return groups


def moment(layers: Layers, factors: Monomial) -> Polynomial:
    """The mean of a product of a network's variables."""
    top = max((int(tensor.layer) for tensor in tensors_of(factors) if is_variable(tensor)), default=0)
    terms: Polynomial = (Term(Fraction(1), renamed(factors, fixed_directions(factors))),)
    products = 0
    for layer in range(top, 0, -1):
        progress.report("layers", top - layer, top)
        for step in _averager(layers, layer), partial(_without_metric, layers, layer):
            values = [(step(structure), scalars) for structure, scalars in _by_structure(terms).items()]
            products += (here := sum(len(value) * len(scalars) for value, scalars in values))
            # The layers still to come will have at least as many terms.
            if products + here * (layer - 1) > MAX_PRODUCTS:
                raise too_long(MAX_PRODUCTS)
            terms = merge(joined(term, s) for value, scalars in values for term in value for s in scalars)
    return collect(terms)
