"""How each tensor of one input grows with depth at a critical point, from its derived recursion.

There each unknown obeys X(l+1) = (1 - gamma/l + ...) X(l) + source(l). A source c l^q then gives
X = c l^(q+1)/(q + 1 + gamma), and the sources are products of unknowns that were solved before.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

import sympy

from wickery.algebra.substitution import renamed
from wickery.algebra.term import free
from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.critical_points import NOISE, CriticalPoint, drift
from wickery.numeric.critical_series import near_origin
from wickery.numeric.gaussian import Profile, check, one_sample
from wickery.numeric.series.equations import equation, kernel_entry, unknown
from wickery.numeric.series.sums import Product, Quantity, Sum, sample
from wickery.reading.problem import read

TENSORS = {**dict.fromkeys(("K", "Theta", "G1", "H1"), 2), **dict.fromkeys("VABDFPQRSTU", 4)}  # with ranks
KERNEL, LAYER, RATE_B, RATE_W = sympy.symbols("K l lambdab lambdaW")
ROOT = sympy.Dummy("root", positive=True)  # of K
ZERO, ONE = sympy.S.Zero, sympy.S.One


class Law(NamedTuple):
    """coefficient l^power at large l. With a coefficient of 0, all that is known is that it is smaller."""

    coefficient: Any
    power: Any

    @property
    def formula(self) -> sympy.Expr:
        return self.coefficient * LAYER**self.power


NOTHING = Law(ZERO, -sympy.oo)


class Growth(NamedTuple):
    """The laws hold if layer l has the learning rates lambdab l^bias_power and lambdaW l^weight_power.

    With those, every layer adds equally to the NTK. A tensor that does not exist has no law.
    """

    laws: dict[str, Law]
    bias_power: Any
    weight_power: Any


class NoPowerLaw(Exception):
    pass


def growth(sigma: Activation, point: CriticalPoint) -> Growth | None:
    """None at an unstable point, and where the approach to K* = 0 follows no power of l."""
    if point.kind == "unstable":
        return None
    try:
        solver = _Solver(sigma, point)
        laws = {}
        for name in TENSORS:
            try:
                laws[name] = solver.total(_unknowns_of(name))
            except WickeryError:
                if not sigma.kinks:
                    raise
    except NoPowerLaw:
        return None
    return Growth(laws, solver.rates["lambdab"].power, solver.rates["lambdaW"].power)


def _unknowns_of(name: str) -> Sum:
    (term,) = read(f"{name}[{','.join('a' * TENSORS[name])}]").polynomial
    return equation(unknown(renamed(term.factors, {free("a"): sample(0)}), 0).quantity, None)


def _largest(laws: Iterable[Law]) -> Law:
    laws = list(laws)
    power = max((law.power for law in laws), default=NOTHING.power)
    return Law(sum((law.coefficient for law in laws if law.power == power), ZERO), power)


def _beyond_rounding(value: sympy.Expr, parts: list[Any]) -> sympy.Expr:
    """Zero for a float that is only rounding, as <sigma sigma''> is at K*. It must not pass for a leading term."""
    return ZERO if value.is_Float and abs(value) < NOISE * max(map(abs, parts)) else value


class _Solver:
    def __init__(self, sigma: Activation, point: CriticalPoint) -> None:
        self.sigma, self.point = sigma, point
        self.moments: dict[Profile, sympy.Expr] = {}
        if point.kind == "zero-kernel":
            if not (found := drift(sigma)):
                raise NoPowerLaw
            # K changes by c K^(1 + 1/m) a layer, so it falls as (-c l/m)^(-m).
            self.degree, m = found.degree + 2, sympy.Rational(2, found.degree - 2)
            self.kernel = Law((-found.coefficient / m) ** -m, -m)
        else:
            self.degree, self.kernel = 4, Law(KERNEL if point.kernel is None else point.kernel, ZERO)
        self.known = {kernel_entry(1): self.kernel}
        self.rates = self._equivalent_rates()

    def _equivalent_rates(self) -> dict[str, Law]:
        """A source c l^q in layer l reaches layer L as c l^(q + gamma)/L^gamma, so q must be -gamma."""
        (theta,) = (use.quantity for product in _unknowns_of("Theta") for use, _ in product)
        gamma, sources = self._split(theta)
        return {
            use.quantity.what.name: Law(symbol, -gamma - self._leading(coefficient).power)
            for symbol in (RATE_B, RATE_W)
            for ((use, _),), coefficient in sources.items()
            if use.quantity.what.name == symbol.name
        }

    def total(self, terms: Sum) -> Law:
        coefficient, power = self._sum(self._collected(terms))
        return Law(coefficient if coefficient.has(sympy.Float) else sympy.factor(coefficient), power)

    def _sum(self, terms: dict[Product, sympy.Expr]) -> Law:
        return _largest(self._product(product, coefficient) for product, coefficient in terms.items())

    def _product(self, product: Product, factor: sympy.Expr) -> Law:
        coefficient, power = self._leading(factor)
        for (quantity, _), exponent in product:
            law = self.rates[quantity.what.name] if quantity.kind == "given" else self._solved(quantity)
            coefficient, power = coefficient * law.coefficient**exponent, power + exponent * law.power
        return Law(coefficient, sympy.expand(power))

    def _solved(self, quantity: Quantity) -> Law:
        if quantity not in self.known:
            gamma, sources = self._split(quantity)
            coefficient, power = self._sum(sources)
            if power != NOTHING.power and not power + 1 + gamma > 0:
                raise NoPowerLaw  # the first layers would outweigh all the later ones
            law = Law(sympy.expand(coefficient / (power + 1 + gamma)), power + 1)
            self.known[quantity] = NOTHING if power == NOTHING.power else law
        return self.known[quantity]

    def _split(self, quantity: Quantity) -> tuple[Any, dict[Product, sympy.Expr]]:
        """The gamma of an unknown's recursion, and its sources."""
        terms = self._collected(equation(quantity, None))
        own = next(product for product in terms if [use.quantity for use, _ in product] == [quantity])
        gain = terms.pop(own)
        if self.point.kind != "zero-kernel":
            return ZERO, terms  # the gain is a product of susceptibilities, and they stay at 1
        coefficient, power = self._leading(gain - 1)
        if power > -1:
            raise NoPowerLaw
        return sympy.simplify(-coefficient) if power == -1 else ZERO, terms

    def _collected(self, terms: Sum) -> dict[Product, sympy.Expr]:
        """Each product of rates and unknowns other than K, with its coefficient as a series in the root of K."""
        collected: dict[Product, list[sympy.Expr]] = defaultdict(list)
        for product, weight in terms.items():
            values = [(use, self._value(use.quantity), exponent) for use, exponent in product]
            left = tuple((use, exponent) for use, value, exponent in values if value is None)
            known = (value**exponent for _, value, exponent in values if value is not None)
            collected[left].append(sympy.Mul(sympy.Rational(weight), *known))
        return {left: _beyond_rounding(sympy.Add(*parts), parts) for left, parts in collected.items()}

    def _value(self, quantity: Quantity) -> sympy.Expr | None:
        if quantity.kind == "moment":
            check(self.sigma, (quantity.what,))
            return self._moment(*quantity.what)
        if quantity.kind == "given":
            return {"CW": self.point.cw, "Cb": self.point.cb, "ratio": ONE}.get(quantity.what.name)
        if quantity != kernel_entry(1):
            return None
        return self.point.kernel or ROOT**2

    def _moment(self, profile: Profile) -> sympy.Expr:
        if profile not in self.moments:
            if self.point.kind == "half-stable":
                kernel, square = (
                    float(self.point.kernel),
                    Profile(tuple(sorted(profile.orders * 2)), 2 * profile.z_power),
                )
                mean, spread = one_sample(self.sigma, kernel, [profile, square])[:, 0]
                value = _beyond_rounding(sympy.Float(mean), [(spread / kernel**profile.derivative) ** 0.5])
            else:
                value = self._series(profile)
            self.moments[profile] = value
        return self.moments[profile]

    def _series(self, profile: Profile) -> sympy.Expr:
        """Two derivatives by z are 2 d/dK, and one more is z/K. Both hold at a kink too."""
        twice, once = divmod(profile.derivative, 2)
        plain = Profile(profile.orders, profile.z_power + once)
        coefficients = near_origin(self.sigma, plain, self.degree + 2 * (twice + once))
        series = sum(coefficient * ROOT ** (k - 2 * once) for k, coefficient in enumerate(coefficients))
        for _ in range(twice):
            series = sympy.expand(sympy.diff(series, ROOT) / ROOT)
        return series

    def _leading(self, series: sympy.Expr) -> Law:
        """A function of K, along the depth."""
        series, root = sympy.expand(series), sympy.sqrt(self.kernel.coefficient)
        if self.point.kind != "zero-kernel":
            return Law(series.subs(ROOT, root), ZERO) if series != 0 else NOTHING
        terms = series.collect(ROOT, evaluate=False)
        degrees = {term.as_coeff_exponent(ROOT)[1]: coefficient for term, coefficient in terms.items()}
        # Past `degree` the series were cut off, so nothing there is to be trusted.
        known = [k for k in sorted(degrees) if k <= self.degree and degrees[k] != 0]
        k = known[0] if known else self.degree + 1
        return Law(degrees[k] * root**k if known else ZERO, k * self.kernel.power / 2)
