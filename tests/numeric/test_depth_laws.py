"""The known laws of the two universality classes, as they come out of the derived diagrams."""

import numpy as np
import pytest
import sympy

import wickery as wk

L, a, b, w = sympy.symbols("L a b w")


def leading(name, network):
    return wk.evaluate(f"{name}[{'0,0' if name in ('K', 'Theta', 'G1') else '0,0,0,0'}]", network).series[0]


@pytest.mark.parametrize(("activation", "slope"), [("leaky_relu(a)", a), ("relu", 0)])
def test_scale_invariant_closed_forms(activation, slope):
    network = wk.Network("L", activation, [[3]], lambda_w="w", lambda_b="b")
    A2, A4 = (1 + sympy.S(slope) ** 2) / 2, (1 + sympy.S(slope) ** 4) / 2
    K, r = 9 / A2, A4 / A2**2
    t = b + w * A2 * K
    laws = {
        "K": K,
        "G1": 0,
        "Theta": L * t,
        "V": (L - 1) * (3 * r - 1) * K**2,
        "F": L * (L - 1) / 2 * r * t * K,
        "B": L * (L - 1) * (2 * L - 1) / 6 * r * t**2,
        "D": L * (L - 1) / 2 * ((r - 1) * b * K + (4 * r - 2) * w * A2 * K**2),
    }
    for name, law in laws.items():
        assert sympy.cancel(leading(name, network) - law) == 0, name
    cubic = ((r - 1) * b**2 + 3 * (r - 1) * b * w * A2 * K + (5 * r - 3) * (w * A2 * K) ** 2) / 3
    assert sympy.cancel(sympy.Poly(leading("A", network), L).LC() - cubic) == 0


def test_the_shares_of_a_closed_form_count_layers_from_l():
    shares = wk.evaluate("V[0,0,0,0]", wk.Network("L", "relu", [[1]])).shares
    assert [sympy.expand(share.series[0]) for share in shares] == [20, 20 * L - 40]
    assert shares[0].diagram.algebra == "CW^2 <sigma@(l-1)[0]^2; sigma@(l-1)[0]^2>"


def test_tanh_tends_to_its_limits():
    """The corrections fall as log(l)/l."""
    depth = 2000
    found = wk.tensors(
        wk.Network(depth, "tanh", [[1]], lambda_b="1/l"), ["K", "Theta", "V", "D", "F", "A", "B"]
    )
    K, Theta, V, D, F, A, B = (tensor.item() for tensor in found.values())
    limits = [1 / 2, 2 / 3, 3 / 2, -1 / 9, 3 / 16, 4 / 27, 3 / 4]
    assert [K * depth, V / K**2 / depth, Theta, D, F, A / depth, B / depth] == pytest.approx(limits, rel=0.02)


def test_every_layer_contributes_equally_under_the_equivalence_principle():
    parts = wk.ntk_contributions(wk.Network(400, "tanh", [[1]], lambda_b="1/l"), 0, 0)
    assert 400 * parts.biases[100:] == pytest.approx(np.ones(300), rel=0.03)
    assert 400 * parts.weights[100:] == pytest.approx(np.ones(300) / 2, rel=0.03)


def test_a_linear_networks_moments_are_a_power_of_one_layers():
    """Each hidden layer multiplies E[z^6] by (1 + 2/n)(1 + 4/n)."""
    series = wk.evaluate("E[z[0,0]^6]", wk.Network("L", "linear", [[1]]), order=3).series
    x = sympy.Symbol("x")
    exact = 15 * ((1 + 2 * x) * (1 + 4 * x)) ** (L - 1)
    for power, coefficient in enumerate(series):
        assert sympy.expand(coefficient - exact.diff(x, power).subs(x, 0) / sympy.factorial(power)) == 0


@pytest.mark.parametrize(
    ("question", "options", "least"),
    [
        ("V[0,0,0,0]", {"cw": 3, "cb": "1/2"}, 1),
        ("Cov[H[0,0;0,0], z[0,0]^2]", {"cw": 1, "cb": 0, "lambda_w": "l^2/L", "lambda_b": "2^(-l)"}, 1),
        ("E[sigma[0,0]]/K[0,0]", {"cw": 8, "cb": 0}, 1),
        ("Cov[z@(l-1)[0,0]^2, z[0,0]^2]", {}, 2),
        ("Cov[z@2[0,0]^2, z[0,0]^2]", {}, 3),
    ],
)
def test_a_closed_form_is_the_exact_series_at_each_depth(question, options, least):
    network = wk.Network("L", "relu", [[1, 2]], **options)
    result = wk.evaluate(question, network, order=1)
    assert result.notes == (f"The closed form holds from L = {least} on.",) * (least > 1)
    for depth in (least, least + 1, 9):
        exact = wk.evaluate(question, network.replace(depth=depth), order=1, exact=True).series
        assert [sympy.simplify(c.subs(L, depth) - e) for c, e in zip(result.series, exact)] == [0, 0]
