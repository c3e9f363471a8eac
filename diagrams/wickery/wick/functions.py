"""Gaussian averages of symbolic functions of one neuron's preactivations, with or without an action."""

from dataclasses import replace
from math import factorial, prod

from wickery.algebra.arithmetic import collect
from wickery.algebra.substitution import is_delta, renamed, sum_over, tied
from wickery.algebra.term import (
    LONE,
    SUMMED,
    Average,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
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
        polynomial=with_blobs(problem.polynomial, lambda tensor: bool(tensor.derivative), vertices * degree),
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


def _average(blob: Average) -> Average:
    """A blob as a one-neuron average. The derivatives of a lone function of one sample are carried out."""
    parts = [
        monomial((f._replace(indices=(LONE, *f.indices[1:])), k) for f, k in part if isinstance(f, Tensor))
        for part in blob.parts
    ]
    match parts, blob.lines:
        case [((Tensor(derivative=(order,)) as function, 1),)], (line,):
            derived = function._replace(derivative=(order + len(line),))
            return Average("<>", (((derived, 1),),))
    return Average("<>", tuple(sorted(parts)), blob.lines)


def _one_neuron(polynomial: Polynomial) -> Polynomial:
    """A blob's value does not depend on its neuron, so a sum over that alone gives the width."""

    def of(term: Term) -> Term:
        factors = [item for item in term.factors if item[0].name != BLOB or isinstance(item[0], Tensor)]
        factors += [(_average(blob), 1) for blob in _blobs(term.factors)]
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
    """The lines that ended on a blob's sources end on the blob, and the indices made for them are gone."""
    owner: dict[Index, int] = {}
    sources: dict[int, Index] = {}
    deltas: dict[int, Tensor] = {}
    kept: dict[int, Node] = {}
    for number, node in enumerate(shape.nodes):
        tensor = next(tensors_of(node.factors))
        if blobs := _blobs(node.factors):
            owner |= {sample: number for line in blobs[0].lines for sample in line}
            kept[number] = node._replace(factors=((Average("<>", blobs[0].parts), 1),))
        elif tensor.name == SOURCE:
            sources[number] = tensor.indices[1]
        elif is_delta(tensor):
            deltas[number] = tensor
        else:
            kept[number] = node
    typed = {index for node in kept.values() for index in indices_of(node.factors)}
    ties = {k: tie for k, tie in deltas.items() if any(i.bound and i not in typed for i in tie.indices)}
    classes = tied(tuple((tie, 1) for tie in ties.values()))
    renaming = {i: min(members & typed or members) for members in classes for i in members if i.bound}
    kept |= {number: shape.nodes[number] for number in deltas if number not in ties}
    place = {number: position for position, number in enumerate(sorted(kept))}
    place |= {number: place[owner[sample]] for number, sample in sources.items()}
    nodes = (kept[k]._replace(factors=renamed(kept[k].factors, renaming)) for k in sorted(kept))
    lines = (
        line._replace(
            ends=(place[line.ends[0]], place[line.ends[1]]), factors=renamed(line.factors, renaming)
        )
        for line in shape.lines
    )
    return shape._replace(nodes=tuple(nodes), lines=tuple(lines))
