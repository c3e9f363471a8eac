"""Each way of averaging against a closed form or a plain quadrature that shares no code with it."""

import itertools
import math

import numpy as np
import pytest
import sympy

from wickery.errors import WickeryError
from wickery.numeric.activation import activation
from wickery.numeric.arithmetic import EXACT, long_floats
from wickery.numeric.gaussian import Profile, averages, graded, one_sample

SIGMA, SLOPE = Profile((0,)), Profile((1,))
X = np.random.default_rng(1).normal(size=(4, 5)) / 2.2
INPUTS = {
    "generic": X,
    "equal": X[[0, 1, 0, 3]],
    "nearly equal": np.array([X[0], X[1], X[0] + 1e-3 * X[2], 1e-6 * X[3] - X[1]]),
    "dependent": X[:, :2],
    "parallel": X[:, :1],
    "zero": X * np.array([[1], [0], [1], [1]]),
}
GENERIC = X @ X.T


def average(name, kernel, *profiles, numbers=None):
    return averages(activation(name), kernel, np.arange(len(profiles))[None], [profiles], numbers)[0, 0]


def by_panels(name, kernel, *integrands):
    count = len(integrands[0])
    return graded.average(activation(name), np.zeros(count), kernel[:count, :count], integrands, effort=1)


@pytest.mark.parametrize("case", INPUTS)
@pytest.mark.parametrize("scale", [1e-4, 1, 20])
def test_sines_match_the_characteristic_function(case, scale):
    kernel = scale * INPUTS[case] @ INPUTS[case].T
    for orders in [(2,), (0, 0), (1, 3), (0, 1, 2), (0, 0, 0, 0), (1, 0, 2, 1)]:
        block, expected = kernel[: len(orders), : len(orders)], 0
        for signs in map(np.array, itertools.product((1, -1), repeat=len(orders))):
            expected += np.prod((1j * signs) ** orders * signs / 2j) * np.exp(-signs @ block @ signs / 2)
        profiles = [SIGMA.differentiated(order) for order in orders]
        assert average("sin", kernel, *profiles) == pytest.approx(expected.real, abs=1e-12)


@pytest.mark.parametrize(
    ("case", "scale"),
    [*itertools.product(INPUTS, [1, 10]), ("equal", 1e4), ("parallel", 1e8), ("generic", 1e4)],
)
def test_erf_is_the_sign_of_a_noisy_gaussian(case, scale):
    """The uniform grid and the graded panels against the closed forms for kinks."""
    kernel = scale * INPUTS[case] @ INPUTS[case].T
    for count in (2, 4):
        expected = average("abs", kernel + np.eye(4) / 2, *[SLOPE] * count)
        assert average("erf", kernel, *[SIGMA] * count) == pytest.approx(expected, rel=1e-9, abs=1e-13)


def test_tanh_matches_a_plain_product_rule():
    nodes, weights = np.polynomial.hermite_e.hermegauss(24)
    u = np.stack(np.meshgrid(*[nodes] * 4, indexing="ij"), axis=-1)
    z = np.moveaxis(u @ np.linalg.cholesky(GENERIC / 2).T, -1, 0)
    t = np.tanh(z)
    integrand = z[0] * t[0] * (1 - t[1] ** 2) * 2 * t[2] * (1 - t[2] ** 2) * t[3]
    expected = integrand @ weights @ weights @ weights @ weights / weights.sum() ** 4
    profiles = Profile((0,), z_power=1), SLOPE, Profile((0, 0), derivative=1), SIGMA
    assert average("tanh", GENERIC / 2, *profiles) == pytest.approx(expected, rel=1e-6)


def test_polynomials_match_a_walk_through_all_pairings():
    kernel = np.array(sympy.Matrix(5, 5, lambda a, b: sympy.Rational(1 + 4 * (a == b), 1 + a + b)))

    def pairings(fields):
        rest = fields[1:]
        terms = (kernel[fields[0], b] * pairings(rest[:i] + rest[i + 1 :]) for i, b in enumerate(rest))
        return sum(terms) if fields else 1

    choices = itertools.product(*[[((a,), 1), ((a, a), sympy.S.Half)] for a in range(5)])
    expected = sum(math.prod(c for _, c in p) * pairings(sum((z for z, _ in p), ())) for p in choices)
    assert average("z + z^2/2", kernel, *[SIGMA] * 5, numbers=EXACT) == expected


@pytest.mark.parametrize("case", ["generic", "dependent", "parallel"])
def test_relu_has_the_arc_cosine_forms(case):
    kernel = INPUTS[case] @ INPUTS[case].T
    norm = math.sqrt(kernel[0, 0] * kernel[1, 1])
    angle = math.acos(np.clip(kernel[0, 1] / norm, -1, 1))
    expected = norm * (math.sin(angle) + (math.pi - angle) * math.cos(angle)) / (2 * math.pi)
    assert average("relu", kernel, SIGMA, SIGMA) == pytest.approx(expected, abs=1e-14)
    assert average("relu", kernel, SLOPE, SLOPE) == pytest.approx(0.5 - angle / (2 * math.pi), abs=1e-7)


@pytest.mark.parametrize("case", ["generic", "equal", "dependent", "parallel"])
def test_the_closed_forms_for_a_kink_match_graded_panels(case):
    kernel = INPUTS[case] @ INPUTS[case].T
    for profiles in [(SIGMA,) * 4, (SLOPE, Profile((0, 0)), SIGMA), (SLOPE, SLOPE, SIGMA, SIGMA)]:
        expected = by_panels("min(relu(z), 50)", kernel, profiles)[0]
        assert average("relu", kernel, *profiles) == pytest.approx(expected, abs=1e-9)


@pytest.mark.parametrize(
    ("name", "case", "scale"),
    [
        ("hard_tanh", "generic", 1),
        ("hard_tanh", "dependent", 30),
        ("relu(z + 1)^2 + abs(z - 1/2)", "dependent", 1),
    ],
)
def test_orthants_match_graded_panels(name, case, scale):
    kernel = scale * INPUTS[case] @ INPUTS[case].T
    for integrands in [
        [(SIGMA,) * 4, (SLOPE, SIGMA, SLOPE, SIGMA), (SLOPE,) * 4],
        [(SLOPE, Profile((0, 0)), SIGMA), (Profile((0,), z_power=1), SIGMA, SIGMA)],
        [(SIGMA, SIGMA), (SLOPE, SLOPE)],
    ]:
        found = [average(name, kernel, *profiles) for profiles in integrands]
        assert found == pytest.approx(by_panels(name, kernel, *integrands), rel=1e-9, abs=1e-12)


@pytest.mark.parametrize("name", ["leaky_relu(0.2)", "hard_tanh", "elu", "relu(z - 1/2)"])
@pytest.mark.parametrize(("a", "b"), [(0, 0), (0, 1), (1, 2)])
def test_delta_functions_are_derivatives_in_the_kernel(name, a, b):
    """Price's theorem, which ties each order of delta function to those below it."""
    step = np.zeros((4, 4))
    step[a, b] = step[b, a] = 1e-5
    for profiles in [
        [SLOPE, Profile((1, 1)), SIGMA],
        [SLOPE.differentiated(2), SLOPE.differentiated(), SIGMA],
    ]:
        change = average(name, GENERIC + step, *profiles) - average(name, GENERIC - step, *profiles)
        for sample in (a, b):
            profiles[sample] = profiles[sample].differentiated()
        assert average(name, GENERIC, *profiles) / (1 + (a == b)) == pytest.approx(
            change / 2e-5, rel=1e-5, abs=1e-8
        )


def test_long_floats_reach_their_digits():
    """Four signs that all have the correlation 1/2 have the mean 1/5."""
    numbers = long_floats(0)
    kernel = numbers.full((4, 4), 1) + np.eye(4, dtype=int)
    assert abs(5 * average("abs", kernel, *[SLOPE] * 4, numbers=numbers) - 1) < 1e-19


def test_a_narrow_bend_is_not_stepped_over():
    expected = average("erf", 1e8 * GENERIC, SIGMA, SIGMA)
    assert average("erf(10000 z)", GENERIC, SIGMA, SIGMA) == pytest.approx(expected, rel=1e-9)


def test_what_is_odd_is_exactly_zero():
    assert average("tanh", GENERIC, SIGMA, SLOPE) == 0
    assert average("tanh", np.diag([1.0, 2.0]), SIGMA, SIGMA) == 0
    assert average("tanh", np.diag([1.0, 2.0]), SLOPE, SLOPE) > 0.1


def test_one_sample_at_any_variance():
    variances = np.array([0, 1e-9, 1, 1e3, 1e9])
    square, slope = one_sample(activation("erf"), variances, [Profile((0, 0)), Profile((1, 1))])
    assert square == pytest.approx(2 / np.pi * np.arcsin(2 * variances / (1 + 2 * variances)), rel=1e-10)
    assert slope == pytest.approx(4 / np.pi / np.sqrt(1 + 4 * variances), rel=1e-10)


@pytest.mark.parametrize(
    ("name", "kernel", "profiles", "message"),
    [
        ("relu", GENERIC, [Profile((2,))], "does not exist"),
        ("tanh", np.eye(5), [SIGMA] * 5, "5 distinct samples"),
        ("exp(z^2)", np.eye(1), [SIGMA], "infinite"),
        ("sin", 1e8 * GENERIC, [SIGMA] * 2, "oscillates"),
    ],
)
def test_what_cannot_be_averaged_is_refused(name, kernel, profiles, message):
    with pytest.raises(WickeryError, match=message):
        average(name, kernel, *profiles)
