"""The series against exact averages over the weights, which share no code with it and never expand in 1/n."""

import re
from fractions import Fraction
from itertools import count

import numpy as np
import pytest
import sympy

import wickery as wk
from naive_network import AnyWidth, Layer
from naive_tensors import COVARIANCES, PRIME, NetworkValues, order_of
from random_network import nonzero_question

INPUTS = [(1, 3), (2, -2), (3, 1)]
WIDTHS = {False: [60, 60, 60], True: [60, 30, 20]}
N = Fraction(1, PRIME)  # two values agree through 1/n^k when the prime divides their difference k + 1 times


def twins(depth, by_layer, samples=2, curved=True):
    """One network, for evaluate and for the exact averages."""
    varies = int(by_layer)
    widths = WIDTHS[by_layer][: depth - 1]  # the top layer has n
    layers = {
        l: Layer(2 + varies * l, 3, 5, 7 - varies * l, (1, 2, -1)[: 2 + curved]) for l in range(1, depth + 2)
    }
    exact = {l: N * width / 60 for l, width in enumerate([*widths, 60, 60], 1)}
    schedules = {"cw": f"2 + {varies} l", "cb": 3, "lambda_w": 5, "lambda_b": f"7 - {varies} l"}
    network = wk.Network(
        depth, f"1 + 2 z - {int(curved)} z^2", INPUTS[:samples], width=widths or 60, **schedules
    )
    return network, AnyWidth(INPUTS[:samples], layers, exact, depth)


def total(result, free):
    """The sum of the series at n = N, for those values of the free indices."""
    value = sympy.S(
        sum(
            np.asarray(c)[*map(free.get, result.indices)] / N**k
            for k, c in enumerate(result.series, result.first)
        )
    )
    value = value.subs({sympy.Symbol(name): number for name, number in free.items()})
    return Fraction(value.replace(sympy.Function("delta"), lambda i, j: sympy.Integer(i == j)))


# The depth, how far below it the factors lie, and whether the activation is curved. A weight reaches one further.
SETTINGS = [(2, (0,), True), (4, (0, 1), False), (2, (0, 1), True), (4, (-1, 1), False)]


@pytest.mark.parametrize("seed", range(24))
def test_random_correlators_through_two_orders(seed, cost=4):
    depth, layers, curved = SETTINGS[seed % 4]
    network, naive = twins(depth, by_layer=seed // 4 % 2 == 1, curved=curved)
    avoid = r"f\(|g\(" + "|~" * (depth - max(layers) == 1)
    # Each sum over neurons takes one order more, and the third is slow to derive.
    draws = (nonzero_question(f"{seed} {attempt}", naive, cost, layers, avoid) for attempt in count())
    question, free, exact = next(
        d for d in draws if order_of(d[2]) + len(set(re.findall(r"u1\d+", d[0]))) < 2
    )
    if depth - max(layers) == 1:  # a component of the input cannot stay free
        question = re.sub(
            r"(?<=[\[,;])\w+(?=[\],;.])", lambda name: str(free.get(name[0], name[0])), question
        )
    order = order_of(exact) + 1
    result = wk.evaluate(question, network, order, exact=True)
    assert order_of(total(result, free) - exact) > order, question


@pytest.mark.parametrize("depth", [1, 2, 3, 4])
def test_a_weight_of_the_first_layer_costs_no_order(depth):
    network, naive = twins(depth, by_layer=False, curved=False)
    question = "Cov[W@1[0,0]^2 W@1[0,1]^2, z[0,0]^2]"
    exact = naive.answer(question, {})
    result = wk.evaluate(question, network, order_of(exact), exact=True)
    assert order_of(total(result, {}) - exact) > result.order


@pytest.mark.parametrize("name", ["K", "Theta", "G1", "H1", *"VABDFPQ"])
def test_whole_tensors_with_unequal_widths(name):
    network, naive = twins(3, by_layer=True, samples=2 if name in "PQ" else 3)
    samples = "ab" if name not in COVARIANCES else "abcd"
    question = f"{name}[{','.join(samples)}]"
    fractions = wk.evaluate(question, network, exact=True)
    for entry in [(0, 0, 1, 0)] if name in "PQ" else [(0, 1, 2, 1), (2, 0, 0, 0)]:
        exact = NetworkValues(naive).named(name, "", entry[: len(samples)])
        assert order_of(total(fractions, dict(zip(samples, entry))) - exact) > order_of(exact) == 0
    scale = 1 if name in ("K", "Theta") else 2  # from the width below to the first
    assert wk.tensors(network, [name])[name] == pytest.approx(
        scale * fractions.series[0].astype(float), rel=1e-9
    )


@pytest.mark.parametrize(
    ("question", "order"),
    [
        ("E[z[0,0]^2 z[1,1]^2]", 2),
        ("Cov[sigma@2[0,0], H[0,0;0,1]]", 1),
        ("Var[sum[i](z[i,0] z[i,1])]", 0),
        ("D[0,1,a,a]", 1),
    ],
)
def test_the_shares_add_up(question, order):
    result = wk.evaluate(question, twins(3, by_layer=True)[0], order, exact=True)
    assert len(result.shares) > 1
    assert np.array_equal(np.sum([share.series for share in result.shares], axis=0), result.series)
    for diagram, series in result.shares:
        assert not np.any(series[: diagram.order - result.first])


@pytest.mark.parametrize(
    "question", ["Var[H[0,0;0,1]]", "Cov[z@1[0,0]^2, z[0,1]^2]", "E[W[0,1] z[0,0] sigma@(l-1)[1,1]]"]
)
def test_every_layer_is_the_top_of_a_shallower_network(question):
    network = wk.Network(5, "tanh", INPUTS, cw="1 + 1/l", cb=0.1, lambda_b="1/l")
    layers = wk.evaluate(question, network, order=1).layers
    assert list(layers) == list(range(1 if "Var" in question else 2, 6))
    for depth, series in layers.items():
        assert series == pytest.approx(wk.evaluate(question, network.replace(depth=depth), order=1).series)


def test_a_layer_contributes_what_the_ntk_is_when_only_it_learns():
    network = wk.Network(3, "gelu", INPUTS, cw="1 + 1/l", cb=0.1, lambda_w="l", lambda_b="1/l")
    parts = wk.ntk_contributions(network)
    for layer in (1, 2, 3):
        only = f"relu(1 - abs(l - {layer}))"
        for part, rates in zip(parts, [(0, f"{only}/l"), (f"{only} l", 0)]):
            alone = network.replace(lambda_w=rates[0], lambda_b=rates[1])
            assert part[layer - 1] == pytest.approx(wk.tensors(alone, ["Theta"])["Theta"])
