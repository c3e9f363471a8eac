import json
import math

import mpmath
import numpy as np
import pytest
import sympy
from sympy import Rational

from wickery.cli import main
from wickery.errors import WickeryError
from wickery.numeric.critical import critical
from wickery.numeric.critical_nearby import nearby_recursions, two_inputs
from wickery.numeric.evaluate import evaluate, tensors
from wickery.numeric.network import Network

K, l, rate_b, rate_w = sympy.symbols("K l lambdab lambdaW")


def laws(activation):
    return {name: law.formula for name, law in critical(activation).growth[0].laws.items()}


@pytest.mark.parametrize(
    ("activation", "points"),
    [
        ("relu", [("scale-invariant", math.nan, 0, 2)]),
        ("leaky_relu(0.5)", [("scale-invariant", math.nan, 0, 1.6)]),
        ("erf", [("zero-kernel", 0, 0, math.pi / 4)]),
        ("hard_tanh", [("zero-kernel", 0, 0, 1)]),
        ("z + sin(z)", [("zero-kernel", 0, 0, 0.25)]),
        ("gelu", [("half-stable", (3 + 17**0.5) / 2, 0.17292239076, 1.9830582574), ("unstable", 0, 0, 4)]),
        ("swish", [("half-stable", 14.320173618, 0.55514317072, 1.9880046783), ("unstable", 0, 0, 4)]),
        ("z - z^3", [("zero-kernel", 0, 0, 1), ("half-stable", 1 / 3, 2 / 9, 1 / 2)]),
        ("sigmoid", []),
        ("softplus", []),
        ("z^2", []),
    ],
)
def test_all_critical_points_and_no_others(activation, points):
    found = critical(activation).points
    assert [point.kind for point in found] == [kind for kind, *_ in points]
    for point, (_, *numbers) in zip(found, points):
        values = [math.nan if value is None else float(value) for value in (point.kernel, point.cb, point.cw)]
        assert values == pytest.approx(numbers, rel=1e-9, nan_ok=True)


def test_a1_and_b1_from_the_derivatives_at_zero():
    s1, s2, s3 = 2, 1, -3
    point = critical("2 z + z^2/2 - z^3/2").points[0]
    a1, b1 = (
        Rational(s3, s1) + Rational(3, 4) * Rational(s2, s1) ** 2,
        Rational(s3, s1) + Rational(s2, s1) ** 2,
    )
    assert (point.cw, point.a1, point.b1, point.p_perp) == (Rational(1, 4), a1, b1, b1 / a1)


def test_susceptibilities_of_sin():
    kernels = np.array([0.1, 1, 3])
    decay = np.exp(-2 * kernels)
    expected = [(1 - decay) / 2, 3 * decay, 3 * (1 + decay) / 2, -3 * decay / 2]
    assert np.array(critical("sin").susceptibilities(kernels, cw=3)) == pytest.approx(
        np.array(expected), rel=1e-9
    )


def test_the_laws_of_tanh():
    found = {name: law.subs({rate_b: 1, rate_w: 1}) for name, law in laws("tanh").items()}
    assert (found["K"], found["V"] / found["K"] ** 2) == (1 / (2 * l), 2 * l / 3)
    expected = [Rational(3, 2), Rational(-1, 9), Rational(3, 16), 4 * l / 27, 3 * l / 4]
    assert [found[name] for name in ("Theta", "D", "F", "A", "B")] == expected


def test_the_laws_of_a_scale_invariant_activation():
    found, slope = laws("leaky_relu(a)"), sympy.Symbol("a", real=True)
    a2, a4 = (1 + slope**2) / 2, (1 + slope**4) / 2
    r, b, w = a4 / a2**2, rate_b, rate_w * a2 * K
    expected = {
        "Theta": l * (b + w),
        "V": l * (3 * r - 1) * K**2,
        "F": l**2 / 2 * r * (b + w) * K,
        "B": l**3 / 3 * r * (b + w) ** 2,
        "D": l**2 / 2 * ((r - 1) * b + (4 * r - 2) * w) * K,
        "A": l**3 / 3 * ((r - 1) * b**2 + 3 * (r - 1) * b * w + (5 * r - 3) * w**2),
        "G1": 0,
    }
    assert {name: sympy.cancel(found[name] - law) for name, law in expected.items()} == dict.fromkeys(
        expected, 0
    )
    assert "P" not in found and "R" not in found


@pytest.mark.parametrize(
    ("activation", "bias", "weight"),
    [("z + z^2/2 - z^3/2", "-8/9", "1/9"), ("z - z^5", "-1/2", "0"), ("gelu", "0", "0")],
)
def test_a_deep_network_approaches_every_law(activation, bias, weight):
    found = critical(activation)
    point, grows = found.points[0], found.growth[0]
    assert (grows.bias_power, grows.weight_power) == (Rational(bias), Rational(weight))
    x = math.sqrt(((point.kernel or 0.1) - point.cb) / point.cw)
    net = Network(2000, activation, [[x]], lambda_b=f"l^({bias})", lambda_w=f"l^({weight})")
    assert len(grows.laws) == 15
    for name, values in tensors(net, list(grows.laws), check=False).items():
        law = grows.laws[name].formula.subs({l: 2000, rate_b: 1, rate_w: 1})
        assert values.item() == pytest.approx(float(law), rel=0.1), name


def test_the_recursions_of_nearby_inputs():
    k1, k2, parallel, perpendicular, h = sympy.symbols("K1 K2 chi_parallel chi_perp h")
    found = nearby_recursions()
    assert (found["K1"], found["K2"]) == (parallel * k1, perpendicular * k2 + h * k1**2)


def sine_network(first, second, cw, cb, depth):
    """<sin u sin v> = exp(-(Kuu + Kvv)/2) sinh(Kuv), with enough digits that nothing cancels."""
    with mpmath.workdps(120):
        x, y = mpmath.matrix(first), mpmath.matrix(second)
        a, b, c = (cb + cw * (u.T * v)[0] / len(first) for u, v in ((x, x), (y, y), (x, y)))
        for _ in range(depth - 1):
            a, b, c = (
                cb + cw * mpmath.exp(-(p + q) / 2) * mpmath.sinh(r)
                for p, q, r in ((a, a, a), (b, b, b), (a, b, c))
            )
        return [float(value) for value in ((a + b + 2 * c) / 4, a - b, a + b - 2 * c)]


@pytest.mark.parametrize(
    ("second", "cw", "cb"),
    [(["1.3", "0.2"], 1, 0), (["1.1", "0.9"], 0.75, 0.5), (["1.000000001", "1"], 4, 0)],
)
def test_two_inputs_keep_their_distance_to_six_digits(second, cw, cb):
    found = two_inputs(Network(60, "sin", [["1", "1"], second], cw, cb))
    k0, r, d = sine_network(["1", "1"], second, cw, cb, 60)
    assert [found.k0[-1], found.D[-1]] == pytest.approx([k0, d], rel=1e-6, abs=0)
    assert found.R[-1] == pytest.approx(r, rel=1e-6, abs=1e-9 * math.sqrt(d))


def test_two_inputs_at_a_kink():
    net = Network(5, "relu", [[1, 1], [1.4, 0.2], [1, 1]], cb=0.1)
    assert two_inputs(net).D[-1] == pytest.approx(evaluate("K[0,0] + K[1,1] - 2 K[0,1]", net).series[0])
    assert not two_inputs(net, 0, 2).D.any()
    with pytest.raises(WickeryError, match="rounding would hide"):
        two_inputs(net.replace(depth=100, cw=0.5))
    with pytest.raises(WickeryError, match="no sample 3"):
        two_inputs(net, 0, 3)


def test_the_command(tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["critical", "tanh", "--json", "-o", str(tmp_path / "chi.svg")])
    (point,) = json.loads(capsys.readouterr().out)["points"]
    numbers = [
        point[key]
        for key in ("kernel", "cb", "cw", "g", "chi_parallel", "chi_perp", "h", "a1", "b1", "p_perp")
    ]
    assert numbers == [0, 0, 1, 0, 1, 1, -1, -2, -2, 1]
    assert point["learning_rates"] == {"lambda_b": "1/l", "lambda_w": "1"}
    assert point["growth"]["V"] == {"coefficient": "1/6", "power": -1}
    assert (tmp_path / "chi.svg").read_text().count("<svg") == 1
