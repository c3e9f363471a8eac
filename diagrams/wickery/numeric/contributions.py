"""How much each layer's biases and weights add to the NTK at infinite width."""

from __future__ import annotations

from fractions import Fraction
from typing import NamedTuple

import numpy as np

from wickery.algebra.substitution import rename
from wickery.algebra.term import Polynomial, Term, fixed, free
from wickery.network.step import step
from wickery.network.tensors import opened
from wickery.numeric.arithmetic import Array
from wickery.numeric.network import Network
from wickery.numeric.series.asking import ANY_DEPTH, Asked, in_every_layer, in_top_layer
from wickery.reading.tensors import named


class Contributions(NamedTuple):
    """Row l - 1 is the part of the top layer's Theta that the parameters of layer l give."""

    biases: Array
    weights: Array


def _with(name: str, terms: Polynomial) -> Polynomial:
    return tuple(term for term in terms if any(factor.name == name for factor, _ in term.factors))


def ntk_contributions(
    network: Network, first: int | None = None, second: int | None = None, exact: bool = False
) -> Contributions:
    """Split Theta[first, second] by layer. A sample that is left out is an axis over all inputs.

    >>> ntk_contributions(Network(depth=3, activation="relu", inputs=[[1]]), 0, 0).weights
    array([1., 1., 1.])
    """
    depth, slots = network.layers, [free("a"), free("b")]
    rows = {slot: fixed(row) for slot, row in zip(slots, (first, second)) if row is not None}
    axes = tuple(slot for slot in slots if slot not in rows)

    def asked(terms: Polynomial) -> Asked:
        return Asked(tuple(rename(term, rows) for term in terms), axes, range(1))

    def rule(layer: int) -> Polynomial:
        return step(opened(named("Theta", slots, str(layer))), 0)

    start = asked((Term(Fraction(1), ((named("Theta", slots, "1"), 1),)),))
    biases, weights = (
        in_top_layer([start], network.replace(**{other: 0}), exact).series[0][:, 0]
        for other in ("lambda_w", "lambda_b")
    )
    if depth == 1:
        return Contributions(biases, weights)
    # Theta is what its layer adds, plus a gain times the Theta below.
    terms = rule(ANY_DEPTH + 1)
    gain = tuple(
        Term(term.coefficient, tuple(item for item in term.factors if item[0].name != "Theta"))
        for term in _with("Theta", terms)
    )
    parts = [asked(part) for part in (_with("lambdab", terms), _with("lambdaW", terms), gain)]
    *added, gains = (series[:, 0] for series in in_every_layer(parts, network, exact, depth - 1)[1].series)
    carried = np.cumprod(np.concatenate([gains, np.ones_like(gains[:1])])[::-1], axis=0)[::-1]
    return Contributions(*(np.concatenate(pair) * carried for pair in zip((biases, weights), added)))
