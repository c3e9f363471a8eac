"""A small model that is a cubic polynomial in its parameters, trained with no theory at all."""

from itertools import permutations
from typing import NamedTuple

import numpy as np
from scipy.integrate import solve_ivp

ROWS, TRAINING, PARAMETERS = 5, 3, 7


def symmetric(array):
    axes = list(permutations(range(1, array.ndim)))
    return sum(array.transpose(0, *order) for order in axes) / len(axes)


class Cubic(NamedTuple):
    """z(theta), by its value and its three derivatives at theta = 0."""

    z: np.ndarray
    first: np.ndarray
    second: np.ndarray
    third: np.ndarray
    rates: np.ndarray
    targets: np.ndarray

    def outputs(self, theta):
        return self.z + (self.first + (self.second / 2 + self.third @ theta / 6) @ theta) @ theta

    def jacobian(self, theta):
        return self.first + (self.second + self.third @ theta / 2) @ theta

    def velocity(self, theta, newton=False):
        errors, jacobian = self.outputs(theta)[:TRAINING] - self.targets, self.jacobian(theta)[:TRAINING]
        if newton:
            errors = np.linalg.solve(jacobian * self.rates @ jacobian.T, errors)
        return -self.rates * (errors @ jacobian)

    def trained(self, method, eta, steps):
        theta = np.zeros(PARAMETERS)
        if method == "flow":
            time = 120 if steps is None else eta * steps
            path = solve_ivp(
                lambda _, at: self.velocity(at), (0, time), theta, "DOP853", rtol=1e-13, atol=1e-14
            )
            return self.outputs(path.y[:, -1])
        for _ in range({"gd": 600, "newton": 8}[method] if steps is None else steps):
            theta = theta + (self.velocity(theta, True) if method == "newton" else eta * self.velocity(theta))
        return self.outputs(theta)


def cubic(seed, second=0.0, third=0.0, flat=False):
    """If `flat`, the second derivative vanishes between two gradients, and with it the dNTK but not ddIIH."""
    random = np.random.default_rng(seed)
    rates = random.uniform(0.7, 1.3, PARAMETERS)
    first = np.eye(ROWS, PARAMETERS) + 0.2 * random.normal(size=(ROWS, PARAMETERS))
    hessian = symmetric(random.normal(size=(ROWS, PARAMETERS, PARAMETERS)))
    if flat:
        onto = np.linalg.pinv(first * rates) @ (first * rates)
        hessian -= onto @ hessian @ onto
    cubed = symmetric(random.normal(size=(ROWS, *[PARAMETERS] * 3)))
    return Cubic(
        random.normal(size=ROWS), first, second * hessian, third * cubed, rates, random.normal(size=TRAINING)
    )
