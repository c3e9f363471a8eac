"""Write a polynomial network out to its inputs and contract its weights, exactly in every width."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from fractions import Fraction
from functools import cache, partial, reduce
from itertools import starmap

from wickery.algebra.arithmetic import multiply
from wickery.algebra.relabelling import NO_RELABELLING
from wickery.algebra.substitution import rename
from wickery.algebra.term import (
    Average,
    Factor,
    Polynomial,
    Tensor,
    delta,
    direction,
    free,
    monomial,
    n_power,
    product_of,
    tensors_of,
)
from wickery.diagram import Diagram, Node, Shape
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.reading.kernels import entry
from wickery.reading.problem import Covariance, Problem
from wickery.reading.tensors import sides_of
from wickery.reading.vocabulary import Setting
from wickery.wick.expand import expand_gaussian
from wickery.wick.unroll_cumulants import from_moments
from wickery.wick.unroll_inputs import check_inputs, substituter
from wickery.wick.unroll_layers import Layers
from wickery.wick.unroll_rewriting import rewritten
from wickery.wick.unroll_rules import (
    Parameter,
    activation,
    fixed_directions,
    is_variable,
    metric,
    parameter_named,
    preactivation,
)
from wickery.wick.unroll_total import moment

MAX_WEIGHTS = 100  # in one diagram
MAX_INPUTS = 128  # factors of x in one term of the sum
_LIMITS = ("K", "Theta")


def unroll(problem: Problem, layers: Layers, perms: bool = False, limit: int | None = None) -> Expansion:
    """The double-line diagrams of a network average. A diagram's order is its power of 1/n.

    The question's hyperparameters have their values already, and its named tensors are written in Ghat.
    """
    _check_question(problem, layers)
    with_inputs = substituter(layers)
    question = rewritten(problem.polynomial, partial(_limit, layers, with_inputs))
    if _degree(question, layers, 0) > MAX_INPUTS:
        raise WickeryError(
            f"Unrolled, this has a degree above {MAX_INPUTS} in the inputs.",
            fix="Lower the depth or a power, or leave out --unroll for the series in 1/n.",
        )
    contractions = cache(lambda: expand_gaussian(_written_out(problem, question, layers), 0, perms, limit))

    def stream() -> Iterator[Diagram]:
        diagrams = (_redrawn(_evaluated(d, with_inputs) if layers.inputs else d) for d in contractions())
        return iter(sorted((d for d in diagrams if d.coefficient), key=lambda diagram: diagram.order))

    return Expansion(
        problem.question,
        problem.question_latex,
        stream,
        add_up=lambda: with_inputs(
            from_moments(lambda factors: with_inputs(moment(layers, factors)))(question)
        ),
        relabellings=contractions().relabellings if perms else NO_RELABELLING,
        notes=(
            f"Exact in the widths. Layer {layers.depth} is the top one, and x feeds layer 1.",
            "A weight has variance CW/n, where n is the width of the layer below, or n@0 for the inputs.",
        ),
    )


def _check_question(problem: Problem, layers: Layers) -> None:
    fix = "Write it in z, sigma, W, b, Ghat and the kernels, or leave out --unroll for the series in 1/n."
    for term in problem.polynomial:
        if any(factor.name == "<>" for factor, _ in term.factors):
            raise WickeryError("--unroll cannot write out a one-neuron average <...>.", fix=fix)
        for tensor in tensors_of(term.factors):
            named = tensor.layer and tensor.indices and not is_variable(tensor) and tensor.name not in _LIMITS
            if named and tensor.name != "x":
                raise WickeryError(f"--unroll cannot write {tensor.name} out in the weights.", fix=fix)
    check_inputs(problem.polynomial, layers)


def _limit(
    layers: Layers, with_inputs: Callable[[Polynomial], Polynomial], tensor: Tensor
) -> Polynomial | None:
    """K and Theta are the part of a mean of Ghat that has no 1/n."""
    if tensor.name not in _LIMITS:
        return None
    first, second = ((sample, *(direction(ord(e)) for e in along)) for sample, along in sides_of(tensor))
    mean = moment(layers, ((entry(first, second, tensor.layer), 1),))
    return with_inputs(tuple(term for term in mean if n_power(term) == 0))


def _degree(question: Polynomial, layers: Layers, each: int) -> int:
    """The most factors of x in a term written out; with `each` 1, of x and of the weights."""
    power = len(layers.activation) - 1

    def of_z(layer: int) -> int:
        return reduce(lambda below, _: each + power * below, range(1, layer), each + 1)

    def of(factor: Factor) -> int:
        if isinstance(factor, Average):
            return sum(k * of(inner) for part in factor.parts for inner, k in part)
        if not is_variable(factor):
            return 0
        z = of_z(int(factor.layer))
        return {"z": z, "sigma": power * z, "Ghat": 2 * (z - each)}.get(factor.name, 1)

    return max((sum(k * of(factor) for factor, k in term.factors) for term in question), default=0)


def _written_out(problem: Problem, question: Polynomial, layers: Layers) -> Problem:
    """The same question, as a Gaussian average over the weights and biases."""
    if _degree(question, layers, 1) - _degree(question, layers, 0) > MAX_WEIGHTS:
        raise WickeryError(
            f"Unrolled, a diagram has more than {MAX_WEIGHTS} weights.",
            fix="Use --total, which needs no diagrams, or lower the depth.",
        )
    rules = {"z": preactivation, "sigma": activation, "Ghat": metric}
    terms = rewritten(
        tuple(rename(term, fixed_directions(term.factors)) for term in question),
        lambda tensor: rules[tensor.name](tensor, layers) if tensor.name in rules else None,
    )
    terms = tuple(term for term in terms if not any(_has_constant_argument(f) for f, _ in term.factors))
    fields = {(t.name, int(t.layer)) for term in terms for t in tensors_of(term.factors) if is_variable(t)}
    covariances = (_covariance(parameter_named(name), layer, layers) for name, layer in sorted(fields))
    return problem._replace(
        setting=Setting(network=False),
        polynomial=tuple(replace(term, factors=monomial(starmap(_gaussian, term.factors))) for term in terms),
        covariances=tuple(covariance for covariance in covariances if covariance.value),
    )


def _has_constant_argument(factor: Factor) -> bool:
    """Whether it is a cumulant that vanishes for that reason."""
    return isinstance(factor, Average) and len(factor.parts) > 1 and not all(factor.parts)


def _gaussian(factor: Factor, exponent: int) -> tuple[Factor, int]:
    return factor._replace(name="<>") if isinstance(factor, Average) else factor, exponent


def _covariance(parameter: Parameter, layer: int, layers: Layers) -> Covariance:
    left, right = (parameter.at(layer, *map(free, names)) for names in ("ij", "kl"))
    deltas = product_of(*map(delta, left.indices, right.indices))
    return Covariance(left, right, multiply((deltas,), parameter.variance(layer, layers)))


def _redrawn(diagram: Diagram) -> Diagram:
    def shape() -> Shape:
        return diagram.shape._replace(nodes=tuple(map(_with_direction, diagram.shape.nodes)))

    return replace(diagram, order=-diagram.n_power, build_shape=shape)


def _evaluated(diagram: Diagram, with_inputs: Callable[[Polynomial], Polynomial]) -> Diagram:
    terms = with_inputs(diagram.terms)
    coefficient = diagram.coefficient if terms[1:] else sum((t.coefficient for t in terms), Fraction(0))
    return replace(diagram, coefficient=coefficient, build_terms=lambda: terms)


def _with_direction(node: Node) -> Node:
    """A picture shows e_W as a W whose last index is the direction."""
    match node.factors:
        case ((Tensor() as tensor, 1),) if node.kind == "field":
            kind, along = parameter_named(tensor.name)
            if along is not None:
                indices = (*tensor.indices, direction(along.number))
                return node._replace(factors=((tensor._replace(name=kind, indices=indices), 1),))
    return node
