"""Two inputs, in the basis K = K[0] (1 1; 1 1) + K[1] (1 0; 0 -1) + K[2] (1 -1; -1 1).

For nearby inputs K[1] is of first order in their distance and K[2] of second. Their recursions are the Taylor
series of the kernel's own, in which a derivative by K is half a second derivative by z inside the average.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from os import PathLike
from typing import Any

import numpy as np
import sympy

from wickery.errors import WickeryError
from wickery.numeric.arithmetic import Arithmetic, floats, long_floats
from wickery.numeric.critical_points import SLOPE, SQUARE, by_kernel
from wickery.numeric.formula import Floats
from wickery.numeric.gaussian import Integrand, Profile, averages, one_sample
from wickery.numeric.gaussian.profile import multiplied_out
from wickery.numeric.gaussian.stein import has_closed_form
from wickery.numeric.network import Network
from wickery.numeric.series.equations import equation, kernel_entry
from wickery.numeric.series.run import overflow
from wickery.numeric.tables import aligned
from wickery.plot import Panel, Plot, Series
from wickery.progress import report

K1, K2, CW, CB = sympy.symbols("K1 K2 CW Cb")
MAX_ORDER = 8
NEAR = 1e-5  # K[2]/K[0], below which the series is tried in place of a difference of nearly equal averages
SERIES_ORDER, SERIES_ERROR = 6, 1e-9
# K[2]/K[0], below which such a difference has fewer than six digits: in floats, and in long floats.
LOST: dict[type, float] = {float: 1e-8, object: 1e-20}


def _kernel_step(average: Callable[[Integrand], Any], cw: Any, cb: Any) -> Any:
    """The kernel between two samples one layer up, by its derived recursion."""
    given = {"CW": cw, "Cb": cb, "ratio": 1}
    return sum(
        math.prod(
            (average(q.what) if q.kind == "moment" else given[q.what.name]) ** k for (q, _), k in product
        )
        * weight.numerator
        / weight.denominator
        for product, weight in equation(kernel_entry(2), None).items()
    )


def _entries(k0: Any, k1: Any, k2: Any) -> list[list[Any]]:
    return [[k0 + k1 + k2, k0 - k2], [k0 - k2, k0 - k1 + k2]]


def _components(entry: Callable[[int, int], Any]) -> list[Any]:
    first, between, second = entry(0, 0), entry(0, 1), entry(1, 1)
    return [(first + second + 2 * between) / 4, (first - second) / 2, (first + second - 2 * between) / 4]


def _moment(profile: Profile) -> sympy.Symbol:
    return sympy.Symbol("<" + " ".join("sigma" + "'" * order for order in profile.orders) + ">")


def _in_moments(profile: Profile) -> sympy.Expr:
    return sum(weight * _moment(plain) for plain, weight in multiplied_out(profile).items())


@cache
def _taylor(order: int) -> list[sympy.Expr]:
    """K[0], K[1] and K[2] one layer up, in K[1], K[2] and one input's averages under K[0]."""
    small, left, right = sympy.symbols("small left right")  # the distance, and the derivatives by each z
    change = _entries(0, small * K1, small**2 * K2)

    def entry(a: int, b: int) -> sympy.Expr:
        step = (change[a][a] * left**2 + 2 * change[a][b] * left * right + change[b][b] * right**2) / 2
        shift: sympy.Poly = sum(
            sympy.Poly(step, small, left, right) ** k * sympy.Rational(1, math.factorial(k))
            for k in range(order + 1)
        )

        def average(integrand: Integrand) -> sympy.Expr:
            return sum(
                coefficient * x * y * _moment(Profile(tuple(sorted(p.orders + q.orders))))
                for (degree, i, j), coefficient in shift.terms()
                if degree <= order
                for p, x in multiplied_out(integrand[0].differentiated(i)).items()
                for q, y in multiplied_out(integrand[1].differentiated(j)).items()
            )

        return _kernel_step(average, CW, CB)

    return [sympy.expand(component) for component in _components(entry)]


def nearby_recursions(order: int = 2) -> dict[str, sympy.Expr]:
    """K0, K1 and K2 in the next layer, through that order in the inputs' distance, for a smooth activation.

    >>> nearby_recursions()["K2"]
    K1**2*h + K2*chi_perp
    """
    if order not in range(1, MAX_ORDER + 1):
        raise WickeryError(
            f"The order cannot be {order}.", fix=f"It is a whole number from 1 to {MAX_ORDER}."
        )
    dg, dslope = (_in_moments(profile) * sympy.Rational(w) for profile, w in map(by_kernel, (SQUARE, SLOPE)))
    names = {
        "g": _moment(SQUARE),
        "chi_perp": CW * _moment(SLOPE),
        "chi_parallel": CW * dg,
        "h": CW * dslope / 2,
    }
    # Each name takes the place of one average that no name before it holds.
    replaced = [_moment(Profile(orders)) for orders in ((0, 0), (1, 1), (0, 2), (1, 3))]
    (solution,) = sympy.solve([sympy.Symbol(k) - v for k, v in names.items()], replaced, dict=True)
    return {
        f"K{k}": sympy.collect(sympy.expand(component.subs(solution)), [K1, K2])
        for k, component in enumerate(_taylor(order))
    }


@cache
def _series() -> tuple[list[Profile], Callable[..., list[list[float]]]]:
    """The averages that the series takes, and a function for it and for the one two orders shorter."""
    orders = [(i, j) for j in range(2 * SERIES_ORDER + 1) for i in range(j + 1)]
    both = [_taylor(SERIES_ORDER), _taylor(SERIES_ORDER - 2)]
    used = set().union(*(component.free_symbols for component in both[0]))
    profiles = [Profile(pair) for pair in orders if _moment(Profile(pair)) in used]
    return profiles, sympy.lambdify([K1, K2, CW, CB, *map(_moment, profiles)], both, "math", dummify=True)


@dataclass(frozen=True, eq=False)
class TwoInputs:
    """Each is an array with a value for each of `layers`."""

    k0: Floats
    k1: Floats
    k2: Floats
    network: Network
    samples: tuple[int, int]

    @property
    def layers(self) -> list[int]:
        return list(range(1, len(self.k0) + 1))

    @property
    def R(self) -> Floats:
        """The difference of the squared norms, for one neuron."""
        return 2 * self.k1

    @property
    def D(self) -> Floats:
        """The squared distance, for one neuron."""
        return 4 * self.k2

    def plot(self) -> Plot:
        curves = {"$K_{[0]}$": self.k0, "$|R|$": np.abs(self.R), "$D$": self.D}
        series = tuple(Series(label, self.layers, list(y)) for label, y in curves.items() if y.any())
        return Plot((Panel(series, r"layer $\ell$", "kernel", "log", "log" if series else "linear"),))

    def save(self, path: str | PathLike[str], page_width: float | str | None = None) -> None:
        from wickery import render

        render.plot(self.plot(), path, page_width)

    def __repr__(self) -> str:
        depth, columns = len(self.k0), (self.k0, self.k1, self.k2, self.R, self.D)
        shown = self.layers if depth <= 12 else sorted({*np.geomspace(1, depth, 10).round().astype(int)})
        rows = [[str(layer), *(f"{column[layer - 1]:.6g}" for column in columns)] for layer in shown]
        table = aligned([["layer", "K[0]", "K[1]", "K[2]", "R", "D"], *rows])
        head = "The kernel of samples {} and {}, at infinite width".format(*self.samples)
        return "\n".join([head, *table, "", *self.network.conventions(widths=False)])


def two_inputs(network: Network, first: int = 0, second: int = 1) -> TwoInputs:
    """The kernel of two samples in every layer. D keeps its digits however near they are, or is refused.

    >>> two_inputs(Network(depth=2, activation="linear", inputs=[[1.0], [3.0]])).D
    array([4., 4.])
    """
    count, sigma = len(network.inputs), network.activation
    for row in first, second:
        if row not in range(count):
            raise WickeryError(f"There is no sample {row}.", fix=f"The inputs have {count}, counted from 0.")
    if sigma.parameters:
        raise WickeryError(
            f"{sigma} has the symbol {sigma.parameters[0]}.", fix="Give a number in its place."
        )
    numbers = long_floats(1) if has_closed_form(sigma) else floats(2)
    x, y = (
        numbers.array([numbers.number(sympy.Rational(v)) for v in network.exact_inputs[r]])
        for r in (first, second)
    )
    middle, half = (x + y) / 2, (x - y) / 2
    state = [network.cw(1) * square / len(x) for square in (middle @ middle, 2 * middle @ half, half @ half)]
    state[0] += network.cb(1)
    values = [state]
    for layer in range(2, network.layers + 1):
        report("Layers", layer, network.layers)
        if not state[0] + state[2] < 1e150:
            raise overflow(f"The kernel of layer {layer - 1}")
        state = _next_layer(network, layer, numbers, *state)
        values.append(state)
    k0, k1, k2 = np.array(values, dtype=float).T
    return TwoInputs(k0, k1, k2, network, (first, second))


def _next_layer(network: Network, layer: int, numbers: Arithmetic, k0: Any, k1: Any, k2: Any) -> list[Any]:
    sigma, cw, cb = network.activation, network.cw(layer), network.cb(layer)
    if not sigma.kinks and 0 < k2 < NEAR * k0:
        profiles, series = _series()
        long, short = series(k1, k2, cw, cb, *one_sample(sigma, float(k0), profiles)[:, 0])
        if abs(long[2] - short[2]) <= SERIES_ERROR * long[2]:
            return long
    if 0 < k2 < LOST[numbers.dtype] * k0:
        raise WickeryError(
            f"In layer {layer - 1} the two inputs are so near that rounding would hide their distance.",
            fix="Use fewer layers, inputs that lie further apart, or a smooth activation.",
        )
    kernel = numbers.array(_entries(k0, k1, k2))

    @cache
    def entry(a: int, b: int) -> Any:
        def average(integrand: Integrand) -> Any:
            if a != b:
                return averages(sigma, kernel, np.array([[a, b]]), [integrand], numbers)[0, 0]
            merged = Profile(tuple(sorted(order for profile in integrand for order in profile.orders)))
            return averages(sigma, kernel, np.array([[a]]), [(merged,)], numbers)[0, 0]

        return _kernel_step(average, cw, cb)

    return _components(entry) if k2 else [entry(0, 0), k1, k2]
