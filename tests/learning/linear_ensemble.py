"""Every linear network with one hidden layer of width n, trained and averaged with no sampling.

Such a network's training depends only on the Gram matrix of its weights, a Wishart matrix. Bartlett's
decomposition writes that in a few Gaussian numbers, and a cubature of degree 5 in those is exact through 1/n.
"""

from itertools import combinations, product

import numpy as np
from scipy.stats import chi2, norm


def gaussian_rule(dimension):
    """Stroud's points and weights."""
    unit, square = np.eye(dimension), dimension + 2
    axes = [sign * e * square**0.5 for e in unit for sign in (1, -1)]
    signs = list(product((1, -1), repeat=2))
    pairs = [(s * e + t * f) * (square / 2) ** 0.5 for e, f in combinations(unit, 2) for s, t in signs]
    weights = [2 / square] + [(4 - dimension) / (2 * square**2)] * len(axes) + [1 / square**2] * len(pairs)
    return np.array([0 * unit[0], *axes, *pairs]), np.array(weights)


def moments(inputs, targets, test, method, eta, steps, n):
    """The mean and variance of the test outputs, for CW = lambdaW = 1 and no biases."""
    dimension, outputs = inputs.shape[1], targets.shape[1]
    size = dimension + outputs
    points, weights = gaussian_rule(size * (size + 1) // 2)
    factor = np.zeros((len(points), size, size))
    factor[:, *np.tril_indices(size, -1)] = points[:, size:]
    factor[:, *np.diag_indices(size)] = chi2.ppf(norm.cdf(points[:, :size]), n - np.arange(size)) ** 0.5
    state = factor / np.repeat([dimension, n], [dimension, outputs])[:, None] ** 0.5

    def velocity(state):
        hidden, top = inputs @ state[:, :dimension], state[:, dimension:]
        errors = hidden @ top.mT - targets
        if method == "newton":
            ntk = np.einsum("kab,ij->kaibj", hidden @ hidden.mT / n, np.eye(outputs))
            ntk += np.einsum("ab,kij->kaibj", inputs @ inputs.T / dimension, top @ top.mT)
            flat = ntk.reshape(-1, targets.size, targets.size), errors.reshape(-1, targets.size, 1)
            errors = np.linalg.solve(*flat).reshape(errors.shape) / eta
        return -np.concatenate([inputs.T @ errors @ top / dimension, errors.mT @ hidden / n], axis=1)

    parts = 16 if method == "flow" else 1
    for _ in range(parts * steps):
        slopes = [velocity(state)]
        for fraction in (0.5, 0.5, 1) * (method == "flow"):
            slopes.append(velocity(state + fraction * eta / parts * slopes[-1]))
        state = state + eta / parts * np.average(slopes, 0, (1, 2, 2, 1)[: len(slopes)])
    z = test @ state[:, :dimension] @ state[:, dimension:].mT
    mean = np.tensordot(weights, z, 1)
    return np.array([mean, np.tensordot(weights, (z - mean) ** 2, 1)])


def series(*problem):
    """Indexed [mean or variance][test row][output][power of 1/n], by extrapolation from large widths."""
    widths = np.array([4e3, 8e3, 16e3, 32e3])
    values = np.array([moments(*problem, n) for n in widths])
    fitted = np.linalg.solve(np.vander(1 / widths, increasing=True), values.reshape(len(widths), -1))
    return fitted[:2].T.reshape(*values.shape[1:], 2)
