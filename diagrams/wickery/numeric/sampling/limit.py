"""K and Theta, which no network of finite width has, for G1 = n (G - K) and its like.

This is Gauss-Legendre quadrature on panels, kept apart from the evaluator's so that each checks the other.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from functools import cache

import numpy as np

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.formula import Floats
from wickery.numeric.network import Network
from wickery.progress import report

REACH = 12.0  # standard deviations
TOLERANCE = 1e-9
MAX_CONDITION = 1e8


class Limit:
    def __init__(self, network: Network) -> None:
        self.network = network
        self.known: dict[tuple[int, int], list[tuple[float, float]]] = {}

    def kernels(self, layer: int, a: int, b: int) -> tuple[float, float]:
        """K and Theta on two samples."""
        net, known = self.network, self.known.setdefault((a, b), [])
        while len(known) < layer:
            below = len(known)
            report("Kernels at infinite width", below, layer)
            if below:
                kernel, theta = known[-1]
                variances = self.kernels(below, a, a)[0], self.kernels(below, b, b)[0]
                values, slopes = _pair_averages(net.activation, *variances, kernel)
            else:
                values, slopes, theta = float(net.inputs[a] @ net.inputs[b]) / net.width(0), 0, 0
            cw, cb, rate_w, rate_b = (s(below + 1) for s in (net.cw, net.cb, net.lambda_w, net.lambda_b))
            known.append((cb + cw * values, rate_b + rate_w * values + cw * slopes * theta))
        return known[layer - 1]

    def kernel(self, layer: int, samples: Sequence[int]) -> Floats:
        return np.array([[self.kernels(layer, min(a, b), max(a, b))[0] for b in samples] for a in samples])

    def root(self, layer: int, samples: Sequence[int]) -> Floats:
        values, vectors = np.linalg.eigh(self.kernel(layer, samples))
        return vectors * np.sqrt(values.clip(0))  # type: ignore[no-any-return]

    def inverse(self, layer: int) -> Floats:
        kernel = self.kernel(layer, range(len(self.network.inputs)))
        if not np.linalg.cond(kernel) < MAX_CONDITION:
            raise WickeryError(f"K has no inverse in layer {layer}.", fix="Remove equal or dependent inputs.")
        return np.linalg.inv(kernel)  # type: ignore[return-value]


@cache
def _legendre(points: int) -> tuple[Floats, Floats]:
    return np.polynomial.legendre.leggauss(points)


def _normal_rule(breaks: Floats, points: int) -> tuple[Floats, Floats]:
    """Nodes and weights for a standard normal, for each row of places where the integrand turns."""
    even = np.broadcast_to(np.linspace(-REACH, REACH, 13), (len(breaks), 13))
    breaks = breaks[:, (np.abs(breaks) < REACH).any(axis=0)]
    edges = np.sort(np.hstack([even, breaks.clip(-REACH, REACH)]))[..., None]
    nodes, weights = _legendre(points)
    half = np.diff(edges, axis=1) / 2
    x = edges[:, :-1] + half * (1 + nodes)
    w = half * weights * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)
    return x.reshape(len(breaks), -1), w.reshape(len(breaks), -1)


def _pair_averages(sigma: Activation, first: float, second: float, between: float) -> Floats:
    """The means of sigma sigma and sigma' sigma', with z_a = scale u and z_b = slope u + spread v."""
    scale = math.sqrt(first)
    slope = between / scale if scale else 0.0
    spread = math.sqrt(second - slope**2) if second - slope**2 > 1e-15 * second else 0.0
    kinks = np.array([float(kink) for kink in sigma.kinks])
    marks = kinks if sigma.degree is not None else np.append(kinks, [0, -1, 1, -3, 3, -9, 9, -27, 27])
    blurred = np.append(marks, np.add.outer(kinks, spread * np.array([-6, -2, 2, 6])))
    breaks = np.hstack([[], *(z / factor for z, factor in ((marks, scale), (blurred, slope)) if factor)])

    def integrals(points: int) -> Floats:
        (u,), (outer,) = _normal_rule(np.unique(breaks)[None], points)
        z, inner = slope * u[:, None], np.ones((len(u), 1))
        if spread:
            v, inner = _normal_rule((marks - z) / spread, points)
            z = z + spread * v
        terms = np.array([outer * sigma(scale * u, k) * (inner * sigma(z, k)).sum(axis=1) for k in (0, 1)])
        return np.array([terms.sum(axis=1), np.abs(terms).sum(axis=1)])

    rough = integrals(8)[0]
    for points in (12, 18, 27, 40, 60):
        fine, size = integrals(points)
        if (np.abs(fine - rough) <= TOLERANCE * size + 1e-16 * size.max()).all():
            return fine  # type: ignore[no-any-return]
        rough = fine
    raise WickeryError(
        f"The infinite-width kernel of {sigma} cannot be integrated at K = {max(first, second):.3g}.",
        fix="Use smaller inputs, or ask for G and H, which are sampled.",
    )
