"""The change of an observable in one gradient step, as trees."""

import math
import re
from collections.abc import Iterator
from fractions import Fraction
from functools import cache
from itertools import count, islice
from numbers import Integral

from wickery.algebra.arithmetic import collect, joined
from wickery.algebra.canonical import components
from wickery.algebra.graph import graph_of
from wickery.algebra.layers import level
from wickery.algebra.presentation import written
from wickery.algebra.substitution import renamed
from wickery.algebra.term import (
    LONE,
    SUMMED,
    Factor,
    Index,
    Polynomial,
    Tensor,
    Term,
    free,
    indices_of,
    monomial,
    n_power,
    summed,
)
from wickery.diagram import Diagram, Node, Shape
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.learning.trees import (
    buds_of,
    directions_of,
    growth,
    is_node,
    kernel_orders,
    nodes_of,
    sprouted,
    tree_shape,
    unused_number,
)
from wickery.reading.kernels import field
from wickery.reading.problem import read_observable

MAX_ORDER = 20
NO_TREES = ("W", "b", "Ghat")
NOTES = (
    "One step moves the parameters by -eta lambda sum[j,p](grad(z[j,p]) eps[j,p]), over all outputs and all "
    "training samples. Kernels and errors are taken before the step.",
    "eps is the derivative of the loss by z. In the question it stands for z - y, as for the squared loss.",
)


def _with_leaves(term: Term, top: str) -> Term:
    """Give each bud its leaf: an output's derivative times its error, summed over the training set."""
    nodes, new = sprouted(term.factors)
    numbers, factors = count(unused_number(nodes)), list(nodes)
    for along in new:
        place = summed(next(numbers), "n"), summed(next(numbers), "N")
        factors += [(field(*place, [along], top), 1), (Tensor("eps", place, layer=top), 1)]
    return Term(term.coefficient, monomial(factors), term.copies)


def _symmetry(term: Term) -> int:
    """The automorphisms of a tree, with those of the buds on each node."""
    budded = [(buds_of(factor), power) for factor, power in term.factors if buds_of(factor)]
    own = math.prod(math.factorial(buds) ** power * math.factorial(power) for buds, power in budded)
    return own * graph_of(term.factors).labelling().automorphisms


def _trees(change: Polynomial, top: str) -> Iterator[tuple[Term, int]]:
    """Each distinct tree with its leaves, and its symmetry."""
    if any(node.name == "eps" for term in change for node in nodes_of(term.factors)):
        # The question's own errors look like the new leaves, so more trees may be alike than were.
        return ((tree, _symmetry(tree)) for tree in collect(_with_leaves(term, top) for term in change))
    return ((_with_leaves(term, top), _symmetry(term)) for term in change)


def _top_layer(polynomial: Polynomial) -> str:
    """The layer of the outputs that are trained: the highest that is named, and at least l."""
    layers = {node.layer for term in polynomial for node in nodes_of(term.factors)}
    return max(layers if any(map(str.isdigit, layers)) else layers | {""}, key=level)


def _kernel(nodes: list[Tensor]) -> Tensor | None:
    """The named kernel that a connected tree is, if any."""
    if len({node.layer for node in nodes}) > 1 or any(node.indices[0] == LONE for node in nodes):
        return None
    spellings = (
        Tensor(name, tuple(nodes[k].indices[slot] for slot in (0, 1) for k in order), layer=nodes[0].layer)
        for name, order in kernel_orders(nodes)
    )
    return min(spellings, default=None)


def _named(term: Term) -> Term:
    """The term with H, dH, ddIH and ddIIH for its trees of up to four nodes."""
    nodes = [node for node in nodes_of(term.factors) if directions_of(node)]
    factors = [item for item in term.factors if item[0] not in nodes]
    # Only directions hold a tree together, so the search for its pieces must see no other index.
    skeleton = tuple((Tensor(str(k), directions_of(node)), 1) for k, node in enumerate(nodes))
    for piece in components(skeleton):
        tree = [nodes[int(bone.name)] for bone, _ in piece]
        kernel = _kernel(tree)
        factors += [(factor, 1) for factor in ([kernel] if kernel else tree)]
    return Term(term.coefficient, monomial(factors))


def _shape(term: Term, printed: Term) -> Shape:
    """The picture of a term. Its summed indices have the names that they have in `printed`."""
    names = {index: free(name) for index, name in written(printed).names.items() if index.kind == SUMMED}
    everywhere = list(indices_of(term.factors))
    errors = [node for node in nodes_of(term.factors) if node.name == "eps"]
    outputs = [node for node in nodes_of(term.factors) if node.name == "z"]

    def node(kind: str, label: Factor) -> Node:
        return Node("error" if kind == "eps" else "output", renamed(((label, 1),), names))

    drawn: list[tuple[Node, tuple[Index, ...]]] = []
    for output in sorted(outputs, key=lambda output: output.indices[:2]):
        label = Tensor("z", output.indices[:2], layer=output.layer)
        error = label._replace(name="eps")
        private = all(index.kind == SUMMED and everywhere.count(index) == 2 for index in label.indices)
        if private and directions_of(output) and error in errors:
            errors.remove(label := error)
        drawn.append((node(label.name, label), directions_of(output)))
    drawn += [(node("eps", error), ()) for error in errors]
    front = Term(term.coefficient, renamed(tuple(f for f in term.factors if not is_node(f[0])), names))
    return tree_shape([node for node, _ in drawn], [directions for _, directions in drawn], front)


def _diagram(term: Term, symmetry: int, order: int) -> Diagram:
    whole = joined(term, Term(Fraction(1), ((Tensor("eta"), order),)))
    printed = cache(lambda: _named(whole))
    return Diagram(
        order=order,
        multiplicity=term.copies,
        symmetry=symmetry,
        perms=1,
        coefficient=term.coefficient,
        n_power=n_power(term),
        build_shape=lambda: _shape(whole, printed()),
        build_terms=lambda: (printed(),),
    )


def _check_trees(polynomial: Polynomial) -> None:
    for factor, _ in (item for term in polynomial for item in term.factors):
        if not isinstance(factor, Tensor) or factor.derivative or factor.indices and factor.name in NO_TREES:
            raise WickeryError(
                f"{factor.name if isinstance(factor, Tensor) else 'An average'} is no tree of outputs.",
                fix="Give a polynomial in z, eps, H, dH, ddIH, ddIIH, grad and constants.",
            )


def update(question: str, order: int | None = None) -> Expansion:
    """The change of a polynomial in outputs, errors and kernels in one gradient step, through eta^`order`.

    By default it is the first order.

    >>> update("z[i,a]").algebra
    '-eta sum[j,p](H[i,j;a,p] eps[j,p])'
    """
    order = 1 if order is None else order
    if not (isinstance(order, Integral) and 1 <= order <= MAX_ORDER):
        raise WickeryError(
            f"The order in the learning rate cannot be {order}.",
            fix=f"Give a whole number from 1 to {MAX_ORDER}.",
        )
    problem = read_observable(question)
    _check_trees(problem.polynomial)
    top = _top_layer(problem.polynomial)
    changes = list(islice(growth(problem.polynomial), order))

    def diagrams() -> Iterator[Diagram]:
        for power, change in enumerate(changes, 1):
            yield from (_diagram(tree, symmetry, power) for tree, symmetry in _trees(change, top))

    still = ["The question holds no output, error or kernel, so a step leaves it as it is."] * (
        not changes[0]
    )
    opener, closer = ("", "") if re.fullmatch(r"\w+\[[^]]*]", problem.question) else (r"\Big[", r"\Big]")
    return Expansion(
        f"the change of {problem.question} in one step, through eta^{order}",
        lambda symbols: rf"\Delta {opener}{problem.question_latex(symbols)}{closer}",
        diagrams,
        add_up=lambda: tuple(term for diagram in diagrams() for term in diagram.terms),
        notes=(*still, *NOTES, *[f"The outputs are those of layer {top}."] * bool(top)),
        remainder=rf"O(\eta^{{{order + 1}}})",
    )
