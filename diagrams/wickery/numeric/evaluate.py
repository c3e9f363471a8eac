"""The series in 1/n of a correlator, for one network."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from wickery.algebra.term import free, product_of
from wickery.diagram import Diagram
from wickery.errors import WickeryError, nearest
from wickery.network.expand import MAX_ORDER, expand_network
from wickery.numeric.arithmetic import Array
from wickery.numeric.contributions import ntk_contributions as ntk_contributions
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network, Width
from wickery.numeric.series import asking
from wickery.numeric.series.asking import ANY_DEPTH, Asked
from wickery.numeric.series.job import Solution
from wickery.numeric.series.kinks import check_exists
from wickery.reading.problem import Problem
from wickery.reading.tensors import COVARIANCES, MEANS, named, rank_of

if TYPE_CHECKING:
    from wickery.plot import Plot

MAX_SHARES = 5000


class Share(NamedTuple):
    """A diagram's part of the answer. Its vertices are whole, so it has a series of its own."""

    diagram: Diagram
    series: list[Any]


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """`series` has the coefficients of 1/n^first to 1/n^order.

    Each is a float or a SymPy expression, or an array of them with an axis for each of the free samples in
    `indices`. `shares` and `layers` take one more pass each, when they are first asked for.
    """

    question: str
    series: list[Any]
    first: int
    indices: tuple[str, ...]
    network: Network
    exact: bool
    notes: tuple[str, ...]
    problem: Problem = field(repr=False)

    @property
    def order(self) -> int:
        return self.first + len(self.series) - 1

    @property
    def powers(self) -> range:
        return range(self.first, self.order + 1)

    def at(self, width: Width | None = None) -> Any:
        """The sum of the series at that width, or at one width for each hidden layer, or at the network's own."""
        network = self.network if width is None else self.network.replace(width=width)
        if _ratios(network) != _ratios(self.network):
            return evaluate(self.question, network, self.order, self.exact).at()
        n = Fraction(network.width(1)) if self.exact else float(network.width(1))
        return sum(coefficient / n**power for power, coefficient in zip(self.powers, self.series))

    @cached_property
    def shares(self) -> tuple[Share, ...]:
        """One for each diagram that `expand` gives through the same order. They add up to `series`."""
        try:
            diagrams = expand_network(self.problem, self.order, limit=MAX_SHARES).diagrams
        except WickeryError as error:  # the engine's fix is meant for expand
            raise WickeryError(error.cause, fix="Leave out --shares. The series needs no listing.") from None
        samples = asking.free_samples(self.problem)
        solution = _solved([Asked(d.terms, samples, self.powers) for d in diagrams], self.network, self.exact)
        shown = map(asking.with_top_layer_l, diagrams) if isinstance(self.network.depth, str) else diagrams
        return tuple(Share(d, _listed(series[0])) for d, series in zip(shown, solution.series))

    @cached_property
    def layers(self) -> dict[int, list[Any]]:
        """The series with each layer as the top one, l. Layers that were given by number stay where they are."""
        problem = asking.problem_of(self.question, self.network, ANY_DEPTH)
        asked = Asked(problem.polynomial, asking.free_samples(problem), self.powers)
        depths, solution = asking.in_every_layer([asked], self.network, self.exact, self.network.layers)
        return {layer: _listed(series) for layer, series in zip(depths, solution.series[0])}

    def conventions(self) -> list[str]:
        accuracy = "Floats are right to 1e-6" + " of the largest entry of their tensor" * bool(self.indices)
        return [*self.network.conventions(), *[f"{accuracy}."] * (not self.exact)]

    def plot(self) -> Plot:
        """Each order against depth."""
        from wickery.numeric.evaluation_report import against_depth

        return against_depth(self)

    def save(self, path: str | PathLike[str], page_width: float | str | None = None) -> None:
        from wickery import render

        render.check_plot_target(path)
        render.plot(self.plot(), path, page_width)

    def to_json(self) -> dict[str, Any]:
        from wickery.numeric.evaluation_report import Report

        return Report(self).to_json()

    def __repr__(self) -> str:
        from wickery.numeric.evaluation_report import Report

        return repr(Report(self))


def _ratios(network: Network) -> list[Fraction]:
    widths = () if isinstance(network.depth, str) else network.widths or ()
    return [Fraction(widths[0], width) for width in widths] if len(set(widths)) > 1 else []


def _listed(series: Array) -> list[Any]:
    return list(series) if series.ndim > 1 else series.tolist()


def _solved(asked: list[Asked], network: Network, exact: bool) -> Solution:
    if isinstance(network.depth, str):
        return asking.at_any_depth(asked, network)
    return asking.in_top_layer(asked, network, exact)


def evaluate(question: str, network: Network, order: int | None = None, exact: bool = False) -> Evaluation:
    """The series of a correlator through 1/n^order, by default the first order that does not vanish.

    With `exact` its coefficients are fractions, and if the network's depth is a name they are formulas in it.

    >>> net = Network(depth=3, activation="relu", inputs=[[1]])
    >>> evaluate("E[z[0,0]^4]", net, order=1).series
    [12.0, 120.0]
    >>> evaluate("V[0,0,0,0]", net.replace(depth="L")).series
    [20*(L - 1)]
    """
    if not isinstance(network, Network):
        fix = 'Give one as in wk.Network(depth=4, activation="tanh", inputs=x).'
        raise WickeryError(f"A {type(network).__name__} is not a network.", fix=fix)
    if order is not None and not (isinstance(order, int | np.integer) and abs(order) <= MAX_ORDER):
        raise WickeryError(f"The order cannot be {order!r}.", fix=f"It is a whole number up to {MAX_ORDER}.")
    exact = exact or isinstance(network.depth, str)
    problem = asking.problem_of(
        question, network, ANY_DEPTH if isinstance(network.depth, str) else network.depth
    )
    order, reasons = asking.leading_order(problem) if order is None else (int(order), ())
    samples, first = asking.free_samples(problem), min(asking.lowest_power(problem), order)
    solution = _solved([Asked(problem.polynomial, samples, range(first, order + 1))], network, exact)
    series = _listed(solution.series[0][0])
    while first < min(order, 0) and np.all(series[0] == 0):
        series, first = series[1:], first + 1
    indices, notes = tuple(index.name for index in samples), (*reasons, *solution.notes)
    return Evaluation(problem.question, series, first, indices, network, exact, notes, problem)


def tensors(network: Network, names: Iterable[str], check: bool = True) -> dict[str, Floats]:
    """Named tensors of the top layer at their leading order, over all inputs, in one pass.

    With unequal widths, they are scaled by the first, n, and not by that of the layer below. Without `check`,
    the second run that confirms their accuracy is left out.

    >>> tensors(Network(depth=2, activation="linear", inputs=[[1], [2]]), ["K", "V"])["K"]
    array([[1., 2.],
           [2., 4.]])
    """
    chosen, asked = list(dict.fromkeys([names] if isinstance(names, str) else names)), []
    for name in chosen:
        if not (rank := rank_of(name)):
            known = [*MEANS, *MEANS.values(), "V", "V6", "V8", *COVARIANCES]
            raise WickeryError(f"There is no tensor {name}.", fix=nearest(name, known))
        samples = tuple(free(f"a{slot}") for slot in range(rank))
        asked.append(Asked((product_of(named(name, samples, str(network.layers))),), samples, range(1)))
    check_exists((each.polynomial for each in asked), network.activation)
    ratio, found = float(network.ratio(network.layers - 1)), {}
    for name, series in zip(chosen, asking.in_top_layer(asked, network, False, check).series):
        orders = 0 if name in ("K", "G", "Theta", "H") else max(series.ndim // 2 - 2, 1)
        found[name] = series[0, 0] * ratio**orders
    return found
