"""Floats on degenerate and large inputs and at kinks, and what is refused."""

import math

import mpmath
import numpy as np
import pytest

import wickery as wk

FOUR = [[1, 0.5, -0.25, 0], [0.5, -1, 0.75, 0.25], [-0.25, 0.75, 1, 0.5], [0.75, 0.25, -0.5, 1.25]]
V, W = np.array(FOUR[:2])
TANH = wk.Network(4, "tanh", FOUR, cw=1.25, cb=0.1, lambda_b=0.5)
RELU = wk.Network(4, "relu", FOUR)


def last(question, network, order=None):
    return wk.evaluate(question, network, order).series[-1]


@pytest.mark.parametrize(
    ("question", "network", "value"),
    [
        ("E[z[0,0] z[0,1]]", TANH, 0.010832647011752204),
        ("Cov[H[0,0;0,1], H[1,1;2,3]]", TANH, 0.04371790423431636),
        ("E[ddIIH[0,1,0,1;0,1,2,1]]", TANH, 0.004377571508418811),
        ("Cum[z[0,0], z[0,1], z[1,0], z[1,1]]", TANH.replace(inputs=[[1, 0.5]] * 2), 0.11987851375235054),
        ("E[z[0,0] z[0,1]]", RELU, -0.5835379033327425),
        ("Cum[z[0,0], z[0,1], z[1,2], z[1,3]]", RELU.replace(depth=2), 0.07199899878340696),
    ],
)
def test_values_from_independent_quadrature(question, network, value):
    assert last(question, network, 1) == pytest.approx(value, rel=1e-7)


@pytest.mark.parametrize("activation", ["relu", "abs"])
@pytest.mark.parametrize("gap", [0, 1e-9])
def test_parallel_inputs_scale_from_one_input(activation, gap):
    """Single diagrams have poles there. With no biases, twice the input gives twice the output."""
    network = wk.Network(5, activation, [V, 2 * V + gap * W], lambda_b=0)
    for question in ("E[z[0,0] z[0,#] z[1,0] z[1,#]]", "Var[H[0,0;0,#]]"):
        two, one = (
            wk.evaluate(question.replace("#", row), network, 1 + ("E" in question)).series for row in "10"
        )
        assert two == pytest.approx([4 * coefficient for coefficient in one], rel=1e-6)


def test_two_runs_do_not_agree_by_rounding():
    """Opposite inputs meet after one layer of abs. In plain floats, this variance comes out as -76."""
    opposite, near = (wk.Network(5, "abs", [[1, 0.5, -0.3], [gap - 1, -0.5, 0.3]]) for gap in (0, 1e-8))
    assert last("A[0,1,0,1]", opposite) == pytest.approx(last("A[0,1,0,1]", near), rel=1e-6)
    assert last("A[0,1,0,1]", opposite) > 0


def test_gelu_on_large_inputs_is_relu():
    large = RELU.replace(inputs=[1e5 * V, 1e5 * W], depth=3, cw=2, cb=0)
    question = "E[z[0,0] z[0,1]]"
    assert wk.evaluate(question, large.replace(activation="gelu"), 2).series == pytest.approx(
        wk.evaluate(question, large, 2).series, rel=1e-6
    )


def test_the_relu_ntk_at_second_order_is_the_limit_of_smooth_ones():
    """The smoothing's effect is linear in its width, so two widths extrapolate to the kink."""
    network = RELU.replace(depth=3, cw=2, cb=0.1)
    kinked, wide, narrow = (
        last("Cov[H[0,0;0,1], z[0,0]^2]", network.replace(activation=sigma), 2)
        for sigma in ("relu", "gelu(40 z)/40", "gelu(80 z)/80")
    )
    assert 2 * narrow - wide == pytest.approx(kinked, rel=1e-3)


def test_a_zero_input_sees_only_the_biases():
    network = wk.Network(3, "tanh", [V, 0 * V])
    assert wk.evaluate("E[z[0,0] z[0,1]]", network, 2).series == [0, 0, 0]
    assert wk.evaluate("E[H[0,0;1,1]]", network, 1).series == pytest.approx([3, 0])


def test_a_value_that_is_lost_in_rounding_is_a_zero_with_its_bound():
    result = wk.evaluate("E[(z[0,0] - z[0,1])^2]", TANH.replace(depth=100, cw=1, cb=0.5))
    assert result.series == [0] and "is below" in result.notes[0]


def test_an_underflow_is_a_zero_with_its_bound():
    result = wk.evaluate("V[0,0,0,0]", RELU.replace(inputs=[[1e-100]]))
    assert result.series == [0] and "below 1e-300" in result.notes[0]


@pytest.mark.parametrize("kink", [3, 8, 12])
def test_an_activation_that_lives_in_the_tail(kink):
    network = wk.Network(2, f"relu(z - {kink})", [[1]], cw=1, cb=0)
    square = mpmath.npdf(kink) * mpmath.quad(
        lambda u: u**2 * mpmath.exp(-kink * u - u**2 / 2), [0, mpmath.inf]
    )
    assert last("K[0,0]", network) == pytest.approx(float(square), rel=1e-6, abs=0)


def test_a_high_power_does_not_lose_its_tail():
    """For z > 0 the activation is z, and the other side adds less than 1/2."""
    network = wk.Network(1, "elu", [[1]])
    assert last("E[sigma[0,0]^36]", network) == pytest.approx(math.prod(range(1, 36, 2)) / 2, rel=1e-6)


def test_long_floats_resolve_what_cancels():
    network = wk.Network(3, "z + z^2/2", [["1"], ["1.000000001"]], cw="1/2", cb="1/4")
    floats, exact = (
        wk.evaluate("E[(z[0,0] - z[0,1])^2]", network, 1, exact).series for exact in (False, True)
    )
    assert floats == pytest.approx([float(c) for c in exact], rel=1e-6, abs=0)


@pytest.mark.parametrize(
    ("question", "network", "options", "message"),
    [
        (
            "E[(z[0,0] - z[0,1])^2]",
            TANH.replace(inputs=[V, V + 3e-6 * W]),
            {},
            "cannot be evaluated to 1e-06",
        ),
        ("Theta[0,0]", RELU.replace(inputs=[[0]]), {}, "side from which the kink"),
        ("Theta[0,0]", RELU.replace(inputs=[[0]]), {"exact": True}, "sits on the kink"),
        ("E[dH[0,0,0;0,0,0] z[0,0]]", RELU, {}, "dNTK"),
        ("S[0,0,0,0]", RELU, {}, "ddNTK"),
        ("E[sigma''[0,0]]", RELU, {}, "delta function"),
        ("<sigma''[0]^2>", RELU, {}, "delta function"),
        ("V6[0,1,2,3,4,0]", TANH.replace(inputs=np.eye(5)), {}, "5 distinct samples"),
        ("E[z[0,7]^2]", TANH, {}, "no sample 7"),
        ("x[4,0]", TANH, {}, "no component 4"),
        ("E[W@1[0,j]^2]", TANH, {}, "free component"),
        ("E[f(z[0,0])]", TANH, {}, "f has no value"),
        ("Cw K[0,0]", TANH, {}, "Did you mean CW"),
        ("Kinv[0,0]", TANH.replace(inputs=[V, V]), {}, "singular"),
        ("1/V[0,0,0,0]", TANH.replace(depth=1), {}, "divides by"),
        ("K[0,0]", RELU.replace(depth=2000, cw=3), {}, "too large for floating point"),
        ("K[0,0]", TANH, {"exact": True}, "not fractions"),
        ("K[0,1]", RELU, {"exact": True}, "one input"),
        ("K[0,0]", TANH.replace(depth=30, activation="z^2"), {"exact": True}, "4,000 digits"),
        ("K[0,0]", TANH.replace(depth="L"), {}, "scale-invariant"),
        ("Theta[0,0]", RELU.replace(depth="L", lambda_b="1/l"), {}, "no closed form"),
        ("K[0,0]", TANH.replace(activation="leaky_relu(a)"), {}, "the symbol a"),
        ("E[z[0,0]^2]", TANH, {"order": 12}, "orders past its first"),
        ("E[z[0,0]^2]", TANH, {"order": 1.5}, "whole number"),
        ("E[sum[i](z[i,0]^2)^9]", TANH, {"order": -9}, "summed neurons"),
        ("V[a,b,c,d]", TANH.replace(inputs=np.eye(100)), {}, "entries"),
    ],
)
def test_what_has_no_number_is_refused_with_its_cause(question, network, options, message):
    with pytest.raises(wk.WickeryError, match=message):
        wk.evaluate(question, network, **options)
