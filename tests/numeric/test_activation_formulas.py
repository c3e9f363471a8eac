import pickle

import mpmath
import numpy as np
import pytest
import sympy

from wickery.errors import WickeryError
from wickery.numeric.activation import activation
from wickery.numeric.formula import formula, numerical, symbol

BY_HAND = {
    "tanh": mpmath.tanh,
    "sin": mpmath.sin,
    "erf": mpmath.erf,
    "gelu": lambda z: z * mpmath.ncdf(z),
    "swish": lambda z: z / (1 + mpmath.exp(-z)),
    "sigmoid": lambda z: 1 / (1 + mpmath.exp(-z)),
    "softplus": lambda z: mpmath.log(1 + mpmath.exp(z)),
    "elu": lambda z: z if z > 0 else mpmath.exp(z) - 1,
    "leaky_relu(0.1)": lambda z: max(z, z / 10),
    "hard_tanh": lambda z: max(-1, min(1, z)),
    "z + z^2/2": lambda z: z + z**2 / 2,
    "z tanh(softplus(z))": lambda z: z * mpmath.tanh(mpmath.log(1 + mpmath.exp(z))),
}


@pytest.mark.parametrize("name", BY_HAND)
def test_derivatives_match_finite_differences(name):
    points = [-2.5, -0.3, 0.7, 1.9]
    for order in range(4):
        expected = [float(mpmath.diff(BY_HAND[name], z, order)) for z in points]
        assert activation(name)(points, order) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize(
    ("text", "kind", "kinks", "slopes"),
    [
        ("linear", "polynomial", (), (1, 1)),
        ("max(z, 0.25 z)", "piecewise linear", (0,), (1, sympy.Rational(1, 4))),
        ("relu(z) - relu(-z)", "polynomial", (), (1, 1)),
        ("relu(z) + 1", "piecewise linear", (0,), None),
        ("min(relu(z), 6)", "piecewise linear", (0, 6), None),
        ("relu(z)^2", "piecewise smooth", (0,), None),
        ("leaky_relu(a)", "piecewise linear", (0,), (1, symbol("a"))),
        ("tanh(2 z)", "smooth", (), None),
    ],
)
def test_the_kind_is_read_from_the_formula(text, kind, kinks, slopes):
    sigma = activation(text)
    assert (sigma.kind, sigma.kinks, sigma.slopes) == (kind, kinks, slopes)
    assert pickle.loads(pickle.dumps(sigma)) == sigma


@pytest.mark.parametrize(
    ("text", "values"),
    [("z/(1 + exp(-z))", [0, 2000]), ("log(1 + exp(z))", [0, 2000]), ("exp(z)/(2 + exp(z))", [0, 1])],
)
def test_an_overflow_on_the_way_does_not_reach_the_value(text, values):
    assert activation(text)([-2000, 2000]).tolist() == values
    assert np.isfinite(activation(text)([-2000, 2000], 3)).all()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("tahn", "Did you mean tanh"),
        ("tahn(z)", "Did you mean tanh"),
        ("leaky_relu", "needs its slope"),
        ("log(z)", "no value at z"),
        ("1/(z - 1/3)", "no value at z"),
        ("abs(z)/z", "not continuous"),
        ("tanh(a z)", "unknown name a"),
        ("abs(sin(z))", "Cannot find where"),
        ("z^(9^(9^9))", "too large"),
        ("z/0", "infinite"),
        ("z[0]", "cannot stand in a formula"),
        ("max(z)", "takes 2 arguments"),
    ],
)
def test_a_bad_activation_is_refused_with_its_cause(text, message):
    with pytest.raises(WickeryError, match=message):
        activation(text)


def test_decimals_are_exact_and_unknown_names_are_refused():
    assert formula("0.2/l") == 1 / (5 * symbol("l"))
    assert numerical(formula("2^(-l)"), symbol("l"))([1, 2]).tolist() == [0.5, 0.25]
    with pytest.raises(WickeryError, match="no name k"):
        formula("1/k", ["l"])
