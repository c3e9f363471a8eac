"""Gaussian averages of symbolic functions of one neuron's preactivations, with or without an action."""

from dataclasses import replace
from math import factorial, prod

from wickery.algebra.arithmetic import collect
from wickery.algebra.substitution import sum_over
from wickery.algebra.term import (
    LONE,
    SUMMED,
    Average,
    Factor,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    delta,
    indices_of,
    monomial,
    n_power,
    tensors_of,
)
from wickery.diagram import Diagram, Node, Shape
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.reading.declarations import DEFAULT
from wickery.reading.problem import Problem
from wickery.wick.expand import expand_gaussian
from wickery.wick.functions_blobs import BLOB, SOURCE, with_blobs


def expand_functions(
    problem: Problem, vertices: int = 0, perms: bool = False, limit: int | None = None
) -> Expansion:
    """The diagrams, in which blobs stand for one-neuron cumulants of the functions."""
    if any(tensor.derivative for term in problem.action for tensor in tensors_of(term.factors)):
        raise WickeryError(
            "The action holds a symbolic function.",
            fix="Put the vertices into a connected average instead, as in <z[i,a]; sum[j](f(z[j,b]))>.",
        )
    fields = {field.name for pair in problem.covariances for field in (pair.left, pair.right)}
    degree = max((sum(k for f, k in term.factors if f.name in fields) for term in problem.action), default=0)
    with_sources = problem._replace(
        polynomial=with_blobs(problem.polynomial, vertices * degree),
        covariances=(*problem.covariances, DEFAULT._replace(left=DEFAULT.left._replace(name=SOURCE))),
    )
    inner = expand_gaussian(with_sources, vertices, perms, limit)
    return replace(
        inner,
        stream=lambda: map(_diagram, inner),
        add_up=lambda: _one_neuron(inner.total),
    )


def _blobs(factors: Monomial) -> list[Average]:
    return [f for f, k in factors if isinstance(f, Average) and f.name == BLOB for _ in range(k)]


def _average(blob: Average) -> list[Factor]:
    """A blob as a one-neuron average. The derivatives of a lone function of one sample are carried out."""
    parts = [
        monomial((f._replace(indices=(LONE, *f.indices[1:])), k) for f, k in part if isinstance(f, Tensor))
        for part in blob.parts
    ]
    match parts, blob.lines:
        case [((Tensor(indices=(_, sample), derivative=(order,)) as function, 1),)], (line,):
            derived = function._replace(derivative=(order + len(line),))
            return [Average("<>", (((derived, 1),),)), *(delta(sample, index) for index in line)]
    return [Average("<>", tuple(sorted(parts)), blob.lines)]


def _one_neuron(polynomial: Polynomial) -> Polynomial:
    """A blob's value does not depend on its neuron, so a sum over that alone gives the width."""

    def of(term: Term) -> Term:
        factors = [item for item in term.factors if item[0].name != BLOB or isinstance(item[0], Tensor)]
        factors += [(factor, 1) for blob in _blobs(term.factors) for factor in _average(blob)]
        sums = {index for index in indices_of(term.factors) if index.kind == SUMMED}
        return sum_over(Term(term.coefficient, monomial(factors)), sums)

    return collect(map(of, polynomial))


def _diagram(diagram: Diagram) -> Diagram:
    (term,) = diagram.terms
    (value,) = _one_neuron((term,))
    # A blob's lines have no order, but the engine counts each order of its sources as a contraction.
    orders = prod(factorial(sum(map(len, blob.lines))) for blob in _blobs(term.factors))
    return replace(
        diagram,
        multiplicity=diagram.multiplicity // orders,
        n_power=n_power(value),
        build_shape=lambda: _without_sources(diagram.shape),
        build_terms=lambda: (value,),
    )


def _without_sources(shape: Shape) -> Shape:
    """The lines that ended on a blob's sources end on the blob."""
    owner = {
        sample: number
        for number, node in enumerate(shape.nodes)
        for blob in _blobs(node.factors)
        for line in blob.lines
        for sample in line
    }
    place: dict[int, int] = {}
    nodes: list[Node] = []
    sources = {}
    for number, node in enumerate(shape.nodes):
        tensors = list(tensors_of(node.factors))
        if tensors[0].name == SOURCE:
            sources[number] = owner[tensors[0].indices[1]]
            continue
        place[number] = len(nodes)
        functions = monomial(item for blob in _blobs(node.factors) for part in blob.parts for item in part)
        nodes.append(node._replace(kind="blob", factors=functions) if functions else node)
    place |= {number: place[blob] for number, blob in sources.items()}
    lines = (line._replace(ends=(place[line.ends[0]], place[line.ends[1]])) for line in shape.lines)
    return shape._replace(nodes=tuple(nodes), lines=tuple(lines))
