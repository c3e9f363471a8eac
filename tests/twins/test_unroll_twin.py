"""Unrolled networks against explicit weights at tiny widths."""

import pytest
import sympy

import wickery as wk
from naive_network import AnyWidth, Explicit, Layer
from naive_tensors import INPUTS, NetworkValues, seeded_layers
from random_network import nonzero_question
from wickery.algebra.arithmetic import collect, subtract
from wickery.algebra.relabelling import orbit_sum
from wickery.errors import WickeryError

UNIT = {"cw": 1, "cb": 0, "inputs": [[1]]}


def unrolled(question, depth, perms=False, **network):
    return wk.expand(question, unroll=True, depth=depth, perms=perms, **network)


@pytest.mark.parametrize("seed", range(24))
def test_random_correlators(seed):
    depth, degree, cost = [(2, 2, 3), (3, 1, 3), (2, 1, 4)][seed % 3]
    by_layer = seed % 2 == 1
    layers = seeded_layers(seed, [degree] * depth, by_layer)
    sigma = layers[1].sigma
    layers = {number: layer._replace(sigma=sigma) for number, layer in layers.items()}
    widths = {number: 2 + by_layer * (number == 1) for number in layers}
    quick = AnyWidth(INPUTS[:2], layers, widths, depth)
    question, free, _ = nonzero_question(seed, quick, cost, (0, 0, 1), avoid=r"^[fg]\(" + "|~" * (depth == 2))
    exact = Explicit(INPUTS[:2], layers, widths, depth).answer(question, free)

    activation = " + ".join(f"({c}) z^{k}" for k, c in enumerate(sigma))
    expansion = unrolled(question, depth, seed % 4 < 2, activation=activation, by_layer=by_layer)
    assert NetworkValues(quick).total(expansion.total, free) == exact, question
    listed = collect(t for d in expansion for t in orbit_sum(d.terms, d.perms, expansion.relabellings))
    assert subtract(listed, expansion.total) == (), question


@pytest.mark.parametrize("name", ["K", "Theta", "G1", "H1", "V", "D", "F", "B", "P"])
def test_named_tensors_with_numbers_for_inputs_and_hyperparameters(name):
    layers = {k: Layer(k + 1, 1, 2 * k, 3, (1, 1, 2)) for k in (1, 2, 3)}
    values = NetworkValues(AnyWidth(INPUTS[:2], layers, {1: 2, 2: 3, 3: 2}, 2))
    samples = (0, 1) if name in ("K", "Theta", "G1", "H1") else (0, 1, 1, 0)
    network = {"cw": "l + 1", "cb": 1, "lambda_w": "2 l", "lambda_b": 3, "inputs": INPUTS[:2]}
    depth = 2 if samples[2:] else 3
    expansion = unrolled(
        f"{name}{list(samples)}", depth, activation="1 + z + 2 z^2", by_layer=True, **network
    )
    assert values.total(expansion.total, {}) == values.named(name, str(depth), samples) != 0


def test_a_constant_argument_makes_a_cumulant_vanish():
    assert not unrolled("Cov[sigma'[0,a], sigma'[0,b]]", 2).diagrams


def test_each_change_of_partners_costs_a_loop():
    expansion = unrolled("E[z[0,0]^4]", 3, **UNIT)
    assert [(d.order, d.coefficient) for d in expansion] == [(0, 3), (1, 6), (1, 6), (2, 6), (2, 6)]


def test_the_sum_reaches_depths_that_no_listing_could():
    total = unrolled("E[z[0,0]^6]", 25, **UNIT).to_sympy()
    (n,) = total.free_symbols
    assert total.subs(n, 7) == 15 * (sympy.Rational(9, 7) * sympy.Rational(11, 7)) ** 24


def test_a_picture_shows_a_direction_as_a_weight_with_one_more_index():
    (diagram,) = unrolled("E[H[0,0;a,b]]", 1, lambda_b=0)
    fields = [node.factors[0][0] for node in diagram.shape.nodes if node.kind == "field"]
    assert [(field.name, len(field.indices)) for field in fields] == [("W", 3), ("W", 3)]


@pytest.mark.parametrize(
    ("question", "depth", "network", "cause"),
    [
        ("E[z[0,a]^2]", None, {}, "needs the network's depth"),
        ("E[z[0,a]^2]", 2, {"activation": "tanh"}, "not a polynomial"),
        ("E[z[0,a]^2]", 2, {"activation": "1/z"}, "not a polynomial"),
        ("E[z[0,a]^2]", 2, {"cw": "1 - l"}, "CW is -1 in layer 2"),
        ("E[f(z[0,a])]", 2, {}, "cannot write f out"),
        ("E[z[0,1]^2]", 2, UNIT, "no row 1"),
        ("E[W@1[0,1]^2]", 2, UNIT, "no column 1"),
        ("E[z[0,a]^4]/K[a,a]^2", 2, {}, "divides by K"),
        ("E[z[0,a]^4]", 30, {}, "more than 100 weights"),
        ("E[z[0,a]^4]", 10, {"activation": "z^2"}, "degree above"),
    ],
)
def test_refusals(question, depth, network, cause):
    with pytest.raises(WickeryError, match=cause):
        list(unrolled(question, depth, **network))


def test_a_bias_alone_on_its_neuron():
    question = "Cov[b[0] + sigma[1,a], b[0] + sigma[1,a]]"
    biases = unrolled(question, 1, activation="1 + z").to_sympy() - unrolled("Var[z[1,a]]", 1).to_sympy()
    assert str(sympy.expand(biases)) == "Cb"
