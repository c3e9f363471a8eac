"""The explicit networks that predictions are held against, held in turn against finite differences."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

import wickery as wk
from wickery.learning.algorithm import Algorithm
from wickery.learning.training import initialise, train

INPUTS = np.array([[1.2, 0.4], [-0.5, 1.3], [0.3, -1.1]])
TARGETS = np.array([[1, 0], [-0.5, 0.3], [0.2, 0.9]])
NETWORK = wk.Network(3, "tanh", INPUTS, cw=1.5, cb=0.2, lambda_w="l", lambda_b="1/l", width=[5, 4])
START = initialise(NETWORK, 2, 1, np.random.default_rng(3))
SHAPES = [(3, 5), (6, 4), (5, 2)]
RATES = np.concatenate(
    [
        [l / (rows - 1)] * (rows - 1) * columns + [1 / l] * columns
        for l, (rows, columns) in enumerate(SHAPES, 1)
    ]
)


def flat(parameters):
    return np.concatenate([layer.ravel() for layer in parameters])


def outputs(theta):
    z, signal = None, INPUTS
    for rows, columns in SHAPES:
        layer, theta = theta[: rows * columns].reshape(rows, columns), theta[rows * columns :]
        z = signal @ layer[:-1] + layer[-1]
        signal = np.tanh(z)
    return z.ravel()


def velocity(theta, newton=False):
    jacobian = np.array([outputs(theta + 1e-20j * unit).imag * 1e20 for unit in np.eye(len(theta))]).T
    errors = outputs(theta) - TARGETS.ravel()
    return -RATES * (
        (np.linalg.solve(jacobian * RATES @ jacobian.T, errors) if newton else errors) @ jacobian
    )


@pytest.mark.parametrize("method", ["gd", "newton"])
def test_steps_follow_the_gradient(method):
    theta = flat(START)
    for _ in range(2):
        theta = theta + (velocity(theta, newton=True) if method == "newton" else 0.05 * velocity(theta))
    assert flat(train(NETWORK, START, TARGETS, Algorithm(method, 0.05, 2))) == pytest.approx(theta, abs=1e-9)


def test_flow_solves_its_equation():
    path = solve_ivp(lambda _, theta: velocity(theta), (0, 1.5), flat(START), rtol=1e-8, atol=1e-10)
    assert flat(train(NETWORK, START, TARGETS, Algorithm("flow", 0.5, 3))) == pytest.approx(
        path.y[:, -1], abs=1e-4
    )


@pytest.mark.parametrize("method", ["gd", "flow"])
def test_training_converges_on_the_targets(method):
    trained = train(NETWORK, START, TARGETS, Algorithm(method, 0.05))
    assert outputs(flat(trained)) == pytest.approx(TARGETS.ravel(), abs=1e-6)


def test_networks_that_blow_up_are_refused():
    with pytest.raises(wk.WickeryError, match="lower --eta"):
        train(NETWORK, START, TARGETS, Algorithm("gd", 50))
