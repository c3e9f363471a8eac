"""Where in a network a question is asked: in its top layer, in every layer, or at a depth that is a name."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from wickery.algebra.layers import HYPERPARAMETERS, above, is_parameter, level, parameter, relayered
from wickery.algebra.term import (
    SUMMED,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    free,
    indices_of,
    tensors_of,
)
from wickery.diagram import Diagram, Shape
from wickery.errors import WickeryError, nearest
from wickery.network.expand import expand_network
from wickery.numeric.network import MAX_DEPTH, Network
from wickery.numeric.series.accuracy import in_floats
from wickery.numeric.series.equations import first_power
from wickery.numeric.series.exact import in_closed_form, in_fractions
from wickery.numeric.series.job import Job, Request, Solution
from wickery.numeric.series.kinks import check_exists
from wickery.numeric.series.pieces import pieces_of
from wickery.numeric.series.run import SCHEDULES
from wickery.reading.problem import Problem, read_network

# Read at this depth, the layers that count from l stand apart from those that have numbers.
ANY_DEPTH = 10 * MAX_DEPTH
MAX_SPAN = 100


class Asked(NamedTuple):
    polynomial: Polynomial  # with a number for every layer
    samples: tuple[Index, ...]  # the free ones
    powers: range


def problem_of(question: str, network: Network, depth: int) -> Problem:
    alike = network.n is None or isinstance(network.depth, str) or len(set(network.widths or ())) < 2
    by_layer = not (alike and all(getattr(network, name).constant for name in SCHEDULES.values()))
    problem = read_network(question, by_layer, depth)
    tensors = (tensor for term in problem.polynomial for tensor in tensors_of(term.factors))
    for name in [*problem.setting.names, *(t.name for t in tensors if t.name in ("eps", "eta"))]:
        meant = [known for known in HYPERPARAMETERS if known.lower() == name.lower()]
        raise WickeryError(
            f"{name} has no value in a network at initialisation.",
            fix=nearest(name, meant) or "Write it out in z, sigma and numbers, or use expand.",
        )
    check_exists([problem.polynomial], network.activation)
    return problem


def free_samples(problem: Problem) -> tuple[Index, ...]:
    return tuple(free(name) for name, over in problem.setting.free.items() if over == "N")


def _layers(polynomials: Iterable[Polynomial]) -> set[int]:
    """Every layer that is named, with that of the neurons which feed a weight."""
    tensors = (t for terms in polynomials for term in terms for t in tensors_of(term.factors) if t.layer)
    return {level(t.layer) - below for t in tensors for below in range(1 + (t.name == "W"))}


def _counted_from(stage: int | None, factors: Monomial) -> Monomial:
    """With a `stage`, the layers that move with l are counted from it."""

    def label(tensor: Tensor) -> str:
        if stage is None or level(tensor.layer) < ANY_DEPTH // 2:
            return tensor.layer
        layer = above("", level(tensor.layer) - stage)
        return parameter(tensor.name, layer).layer if is_parameter(tensor) else layer

    return relayered(factors, label)


def with_top_layer_l(diagram: Diagram) -> Diagram:
    """A diagram of a question that was read at ANY_DEPTH, as its reader knows it."""
    moved = partial(_counted_from, ANY_DEPTH)

    def term(old: Term) -> Term:
        return Term(old.coefficient, moved(old.factors), old.copies)

    def shape() -> Shape:
        old = diagram.shape
        nodes = tuple(node._replace(factors=moved(node.factors)) for node in old.nodes)
        return old._replace(nodes=nodes, front=old.front and term(old.front))

    return replace(diagram, build_shape=shape, build_terms=lambda: tuple(map(term, diagram.terms)))


def _requests(asked: Sequence[Asked], network: Network, stage: int | None = None) -> list[Request]:
    return [
        Request(
            [
                piece._replace(factors=_counted_from(stage, piece.factors))
                for piece in pieces_of(polynomial, samples, network.width(0))
            ],
            len(samples),
            powers,
        )
        for polynomial, samples, powers in asked
    ]


def in_top_layer(asked: Sequence[Asked], network: Network, exact: bool, check: bool = True) -> Solution:
    stage = 1 + max(_layers(each.polynomial for each in asked) | {1})
    job = Job(_requests(asked, network), network, range(stage, stage + 1))
    return in_fractions(job) if exact else in_floats(job, check)


def _moving(asked: Sequence[Asked], network: Network) -> tuple[list[Request], int, int]:
    """For questions read at ANY_DEPTH: the requests, the least l at which they hold, and the stage less l."""
    layers = _layers(each.polynomial for each in asked)
    moving = {layer - ANY_DEPTH for layer in layers if layer >= ANY_DEPTH // 2} or {0}
    numbered = {layer for layer in layers if layer < ANY_DEPTH // 2}
    if max(moving) - min(moving) > MAX_SPAN:
        raise WickeryError(
            f"The layers that count from l lie more than {MAX_SPAN} apart, which is the limit for all depths at once.",
            fix="Give the lowest its number, as in z@1[i,a].",
        )
    offset = max(moving) + 1
    return _requests(asked, network, ANY_DEPTH + offset), max(numbered | {0}) + 1 - min(moving), offset


def in_every_layer(
    asked: Sequence[Asked], network: Network, exact: bool, last: int
) -> tuple[range, Solution]:
    """The values of l up to `last` that lie above all numbered layers, and the series for each."""
    requests, least, offset = _moving(asked, network)
    depths = range(max(least, 1), last + 1)
    if not depths:
        raise WickeryError(
            "There is no layer l above the numbered layers of this question, so it has no values by layer.",
            fix="Count its top layer from l, as in Cov[z@1[0,0]^2, z[0,0]^2].",
        )
    job = Job(requests, network, range(depths.start + offset, depths.stop + offset))
    return depths, in_fractions(job) if exact else in_floats(job)


def at_any_depth(asked: Sequence[Asked], network: Network) -> Solution:
    requests, least, offset = _moving(asked, network)
    start = max(least, 1) + offset
    return in_closed_form(Job(requests, network, range(start, start + 3)), offset)


def leading_order(problem: Problem) -> tuple[int, tuple[str, ...]]:
    """The first order that does not vanish, or else 0 and the reason."""
    # Far apart or only a few apart, two layers are linked from the same order on.
    heights, last = {0: 0}, 0
    for layer in sorted(_layers([problem.polynomial]) - {0}):
        heights[layer], last = heights[last] + min(layer - last, 3), layer
    closer = {str(layer): str(height) for layer, height in heights.items()}
    terms = (
        Term(term.coefficient, relayered(term.factors, lambda tensor: closer.get(tensor.layer, tensor.layer)))
        for term in problem.polynomial
    )
    expansion = expand_network(problem._replace(polynomial=tuple(terms)))
    return (max(d.order for d in expansion), ()) if expansion.diagrams else (0, expansion.notes)


def lowest_power(problem: Problem) -> int:
    """No more than 0, and no more than the first power of 1/n in the answer."""

    def sums(term: Term) -> int:
        return len(
            {i for i in indices_of(term.factors) if i.kind == SUMMED and i.name.partition("@")[0] == "n"}
        )

    return min([0, *(sum(first_power(*item) for item in t.factors) - sums(t) for t in problem.polynomial)])
