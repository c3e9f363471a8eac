"""An activation's critical points, and what happens at each as the network deepens."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
import sympy
from numpy.typing import ArrayLike

from wickery.errors import WickeryError
from wickery.notation.parser import parse
from wickery.notation.spelling import spell_latex
from wickery.notation.syntax import Name, walk
from wickery.numeric.activation import Activation
from wickery.numeric.activation import activation as read_activation
from wickery.numeric.critical_growth import LAYER, TENSORS, Growth, Law, growth
from wickery.numeric.critical_points import (
    CriticalPoint,
    Susceptibilities,
    critical_points,
    susceptibilities,
    susceptibilities_at,
)
from wickery.numeric.formula import FUNCTIONS
from wickery.numeric.tables import aligned
from wickery.plot import Panel, Plot, Series, literal

HIGHEST_SHOWN = 4  # of a susceptibility, so that the crossing at 1 can be seen
DEPTH = sympy.Symbol("L")
CONVENTIONS = (
    "Weights have variance CW/n and learning rate lambdaW/n, where n is the width of the layer below. "
    "Biases have Cb and lambdab.",
    "Layers count from l = 1 to the depth L. One input has K(l+1) = Cb + CW g(K), with g = <sigma^2>.",
    "chi_parallel = CW g'(K), chi_perp = CW <sigma'^2> and h = chi_perp'(K)/2.",
    "Near K*, a layer adds a1 (K - K*)^2 to K, and chi_perp = 1 + b1 (K - K*). p_perp = b1/a1.",
)


@dataclass(frozen=True, eq=False)
class Criticality:
    """`points` has the most stable first."""

    activation: Activation
    points: tuple[CriticalPoint, ...]
    searched: float  # the largest K

    @cached_property
    def growth(self) -> tuple[Growth | None, ...]:
        """For each point, the tensors' laws in the depth and the learning rates that they are for."""
        return tuple(growth(self.activation, point) for point in self.points)

    def susceptibilities(self, kernels: ArrayLike, cw: float | None = None) -> Susceptibilities:
        """g, chi_parallel, chi_perp and h at each K. CW defaults to the most stable point's, or else to 1."""
        if self.activation.parameters:
            name = self.activation.parameters[0]
            raise WickeryError(f"{self.activation} has the symbol {name}.", fix="Give a number in its place.")
        values = np.atleast_1d(np.asarray(kernels, dtype=float))
        if values.ndim > 1 or not ((values > 0) & (values < math.inf)).all():
            raise WickeryError("K must be a positive number, or a list of them.")
        default = float(self.points[0].cw) if self.points else 1.0
        return susceptibilities(self.activation, values, default if cw is None else cw)

    def plot(self) -> Plot:
        """The susceptibilities against K, for the CW of each point."""
        self.susceptibilities(1)  # refuses an activation with a symbol
        return Plot(tuple(map(self._panel, self.points or [None])))

    def _panel(self, point: CriticalPoint | None) -> Panel:
        # The curves bend near K*, or if that is 0, where a1 K is of order one.
        middle = float((point and (point.kernel or (point.a1 and 1 / abs(point.a1)))) or 1)
        grid = np.geomspace(middle / 100, min(100 * middle, self.searched), 120)
        found = self.susceptibilities(grid, float(point.cw) if point else 1)
        shown = (grid < 2 * middle) | (
            np.abs([found.chi_parallel, found.chi_perp]).max(axis=0) < HIGHEST_SHOWN
        )
        series = [
            Series(r"$\chi_\parallel$", list(grid[shown]), list(found.chi_parallel[shown].round(10))),
            Series(r"$\chi_\perp$", list(grid[shown]), list(found.chi_perp[shown].round(10)), "dashed"),
        ]
        if point and point.kernel:
            series.append(Series(f"$K^* = {middle:.4g}$", [middle], [1], "points"))
        kind = f"{point.kind}, $C_W = {float(point.cw):.4g}$" if point else "not critical, $C_W = 1$"
        title = f"{_label(str(self.activation))}: {kind}"
        return Panel(
            tuple(series), "kernel $K$", "susceptibility", "log", title=title, levels=(1,) if point else ()
        )

    def save(self, path: str | PathLike[str], page_width: float | str | None = None) -> None:
        from wickery import render

        render.plot(self.plot(), path, page_width)

    def conventions(self) -> list[str]:
        searched = [f"K* was searched from 0 to {self.searched:.0e}."] * (self.searched < math.inf)
        return [*CONVENTIONS, *searched]

    def _numbers(self, point: CriticalPoint) -> dict[str, Any]:
        values = {"kernel": point.kernel, "cb": point.cb, "cw": point.cw}
        values |= susceptibilities_at(self.activation, point)
        values |= {"a1": point.a1, "b1": point.b1, "p_perp": point.p_perp}
        return {name: value for name, value in values.items() if value is not None}

    def to_json(self) -> dict[str, Any]:
        points = []
        for point, grows in zip(self.points, self.growth):
            numbers = self._numbers(point)
            entry: dict[str, Any] = {"class": point.kind, "kernel": None}
            entry |= {k: _json(v) for k, v in numbers.items()}
            entry["exact"] = {k: str(v) for k, v in numbers.items() if not v.has(sympy.Float)}
            if grows:
                entry["learning_rates"] = dict(zip(("lambda_b", "lambda_w"), map(str, _rates(grows))))
                entry["growth"] = {
                    name: {"coefficient": str(law.coefficient), "power": _json(law.power)}
                    for name, law in grows.laws.items()
                }
            points.append(entry | ({"remark": point.remark} if point.remark else {}))
        return {"activation": str(self.activation), "points": points, "conventions": self.conventions()}

    def __repr__(self) -> str:
        count = len(self.points)
        lines = [f"{self.activation} has {count or 'no'} critical point{'s' * (count > 1)}."]
        for point, grows in zip(self.points, self.growth):
            lines += ["", *self._describe(point), *_describe_growth(point, grows)]
        return "\n".join([*lines, "", *self.conventions()])

    def _describe(self, point: CriticalPoint) -> list[str]:
        numbers = self._numbers(point)

        def row(**names: str) -> str:
            return ", ".join(
                f"{name} = {_number(numbers[key])}" for key, name in names.items() if key in numbers
            )

        rows = [
            row(g="g", chi_parallel="chi_parallel", chi_perp="chi_perp", h="h"),
            row(a1="a1", b1="b1", p_perp="p_perp"),
            point.remark,
        ]
        if point.kind == "half-stable" and point.a1:
            sides = ("above", "below")[:: 1 if point.a1 < 0 else -1]
            rows.append("Close by, K* attracts from {} and repels {}.".format(*sides))
        head = f"{point.kind}: {'any K*, ' * (point.kernel is None)}{row(kernel='K*', cb='Cb', cw='CW')}"
        return [head, *(f"  {text}" for text in rows if text)]


def _label(activation: str) -> str:
    """A formula is set as mathematics, and a name as it was typed."""
    tree = parse(activation, functions=frozenset(FUNCTIONS))
    return f"${spell_latex(tree, 'mathtext')}$" if Name("z") in walk(tree) else literal(activation)


def _rates(grows: Growth) -> list[sympy.Expr]:
    """Divided by the growth of Theta, so that it is of order one in the top layer."""
    return [
        LAYER**power / DEPTH ** grows.laws["Theta"].power for power in (grows.bias_power, grows.weight_power)
    ]


def _describe_growth(point: CriticalPoint, grows: Growth | None) -> list[str]:
    if not grows:
        unstable = point.kind == "unstable"
        return [
            "  K leaves K* as the network deepens." if unstable else "  The tensors follow no power of l."
        ]
    bias, weight = (_text(rate) for rate in _rates(grows))
    unscaled = [
        _text(sympy.Symbol(name) * LAYER**power)
        for name, power in (("lambdab", grows.bias_power), ("lambdaW", grows.weight_power))
    ]
    start = " from K = K*" * (point.kind == "half-stable")
    lines = [
        f'  Every layer adds equally to an NTK of order one with --lambda-b "{bias}" --lambda-w "{weight}".',
        f"  One input at large l{start}, with the rates {unscaled[0]} and {unscaled[1]}:",
        *(
            f"  {line}"
            for line in aligned([(name, _law(law)) for name, law in grows.laws.items()], str.ljust)
        ),
    ]
    if missing := [name for name in TENSORS if name not in grows.laws]:
        lines.append(f"  Undefined because of the kink: {', '.join(missing)}.")
    return lines


def _law(law: Law) -> str:
    if law.coefficient == 0:
        return "0" if law.power == -sympy.oo else f"o({_text(LAYER**law.power)})"
    return _text(sympy.Mul(law.coefficient, LAYER**law.power))


def _text(value: sympy.Expr) -> str:
    short = value.xreplace({number: sympy.Float(number, 5) for number in value.atoms(sympy.Float)})
    text = f"{float(value):.10g}" if value.is_Float else sympy.sstr(short, full_prec=False)
    return text.replace("**", "^").replace("*", " ")


def _number(value: sympy.Expr) -> str:
    irrational = value.is_number and not value.is_Number
    return f"{_text(value)} ({float(value):.10g})" if irrational else _text(value)


def _json(value: sympy.Expr) -> float | str | None:
    """A number if it is one. A tensor that vanishes has no power."""
    return str(value) if value.free_symbols else float(value) if value.is_finite else None


def critical(activation: str | Activation) -> Criticality:
    """All critical initialisations of an activation, with their classes.

    >>> point = critical("tanh").points[0]
    >>> point.kind, point.cw, point.a1, point.p_perp
    ('zero-kernel', 1, -2, 1)
    """
    sigma = read_activation(activation)
    return Criticality(sigma, *critical_points(sigma))
