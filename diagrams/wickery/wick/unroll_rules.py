"""The network's forward equation, as rules that write a factor in terms of the layer below.

A direction in parameter space is one more set of Gaussian parameters, named e_W and e_b, f_W and f_b, and so
on, with the learning rates for variances. Here its index is a fixed number, which picks the letter.
"""

from fractions import Fraction
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, inverse, joined, multiply, scale
from wickery.algebra.calculus import field, gradient
from wickery.algebra.pattern import parse_pattern, slots_of
from wickery.algebra.substitution import rename, sum_over
from wickery.algebra.term import (
    DIRECTION,
    FREE,
    ONE,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    fixed,
    indices_of,
    product_of,
    size,
    summed,
)
from wickery.wick.unroll_layers import Layers

LETTERS = "efgh"


class Parameter(NamedTuple):
    """The weights or the biases of a layer, or their components of a direction."""

    kind: str  # "W" or "b"
    direction: Index | None = None

    @property
    def name(self) -> str:
        if self.direction is None:
            return self.kind
        repeats, letter = divmod(self.direction.number, len(LETTERS))
        return f"{LETTERS[letter] * (repeats + 1)}_{self.kind}"

    def at(self, layer: int, neuron: Index, below: Index) -> Tensor:
        return Tensor(self.name, (neuron, below) if self.kind == "W" else (neuron,), layer=str(layer))

    def variance(self, layer: int, layers: Layers) -> Polynomial:
        scaled = layers.hyperparameter(("lambda" if self.direction else "C") + self.kind, layer)
        return multiply(scaled, (inverse(size(layers.neurons(layer - 1))),)) if self.kind == "W" else scaled


def parameter_named(name: str) -> Parameter:
    letters, _, kind = name.rpartition("_")
    if not letters:
        return Parameter(kind)
    return Parameter(kind, fixed(LETTERS.index(letters[0]) + len(LETTERS) * (len(letters) - 1)))


def is_variable(tensor: Tensor) -> bool:
    return bool(tensor.layer) and tensor.name.rpartition("_")[2] in ("z", "sigma", "W", "b", "Ghat")


def fixed_directions(factors: Monomial) -> dict[Index, Index]:
    directions = sorted({index for index in indices_of(factors) if index.kind == DIRECTION})
    return {index: fixed(number) for number, index in enumerate(directions)}


def activation(sigma: Tensor, layers: Layers) -> Polynomial:
    """sigma, or one of its derivatives, as a polynomial in z."""
    coefficients = layers.activation
    for _ in range(sigma.derivative[0]):
        coefficients = tuple(scale(terms, k) for k, terms in enumerate(coefficients))[1:]
    z = field(sigma.indices[0], sigma.indices[1], layer=sigma.layer)
    return tuple(
        joined(term, Term(Fraction(1), ((z, k),))) for k, terms in enumerate(coefficients) for term in terms
    )


def _activated(layer: int, neuron: Index, sample: Index, directions: list[Index]) -> Polynomial:
    """What a neuron hands to the next layer, differentiated along the directions."""
    if layer == 0:
        return () if directions else (product_of(Tensor("x", (neuron, sample))),)
    terms: Polynomial = (product_of(Tensor("sigma", (neuron, sample), layer=str(layer), derivative=(0,))),)
    for direction in directions:
        terms = tuple(derived for term in terms for derived in gradient(term, direction))
    return terms


def _below(layer: int, layers: Layers) -> Index:
    """The neuron that a weight comes from. It stays free until `_over_neurons` sums it."""
    return Index(FREE, 1 << 20, layers.neurons(layer - 1))


def _over_neurons(terms: Polynomial, neuron: Index) -> Polynomial:
    dummy = summed(0, neuron.name)
    return tuple(sum_over(rename(term, {neuron: dummy}), {dummy}) for term in terms)


def _linear_form(variable: Tensor, layers: Layers) -> dict[Parameter, Polynomial]:
    """z, W and b are linear in their own neuron's parameters. This gives the factor of each."""
    layer = int(variable.layer)
    below = _below(layer, layers)
    if variable.name == "b":
        return {Parameter("b"): ONE}
    if variable.name == "W":
        return {Parameter("W"): (product_of(delta(below, variable.indices[1])),)}
    _, sample, *along = variable.indices
    form = {}
    # By the product rule, at most one direction falls on the parameter.
    for direction in None, *along:
        rest = [other for other in along if other != direction]
        form[Parameter("b", direction)] = () if rest else ONE
        form[Parameter("W", direction)] = _activated(layer - 1, below, sample, rest)
    return form


def preactivation(z: Tensor, layers: Layers) -> Polynomial:
    """z in terms of its parameters and the layer below. Parameters of variance zero are left out."""
    layer = int(z.layer)
    below = _below(layer, layers)
    result: Polynomial = ()
    for parameter, factor in _linear_form(z, layers).items():
        if parameter.variance(layer, layers):
            terms = multiply((product_of(parameter.at(layer, z.indices[0], below)),), factor)
            result += _over_neurons(terms, below) if parameter.kind == "W" else terms
    return result


def covariance(first: Tensor, second: Tensor, layers: Layers) -> Polynomial:
    """Of two variables of one neuron, given the layer below."""
    layer = int(first.layer)
    others = _linear_form(second, layers)
    result: Polynomial = ()
    for parameter, factor in _linear_form(first, layers).items():
        terms = multiply(parameter.variance(layer, layers), factor, others.get(parameter, ()))
        result += _over_neurons(terms, _below(layer, layers)) if parameter.kind == "W" else terms
    return collect(result)


def metric(entry: Tensor, layers: Layers) -> Polynomial:
    """An entry of Ghat, which is the covariance of its two fields."""
    sides = (slots_of(member) for member in parse_pattern(entry.pattern, len(entry.indices)).members)
    first, second = (
        Tensor("z", (fixed(0), *(entry.indices[k] for k in s)), layer=entry.layer) for s in sides
    )
    return covariance(first, second, layers)
