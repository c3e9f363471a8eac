"""The series in 1/n beside sampled networks of several widths."""

from __future__ import annotations

from concurrent.futures import Executor
from contextlib import suppress
from dataclasses import dataclass
from os import PathLike
from typing import Any

import numpy as np

from wickery.errors import WickeryError
from wickery.notation.parser import parse
from wickery.notation.spelling import spell_latex
from wickery.notation.syntax import Multiply
from wickery.numeric.evaluate import evaluate
from wickery.numeric.network import Network, Width, read_widths
from wickery.numeric.sampling.indices import free_indices
from wickery.numeric.simulate import NETWORKS, Simulation, simulate, with_error
from wickery.numeric.tables import aligned
from wickery.plot import Panel, Plot, Series

NARROWEST = 8  # of the widths that are chosen by default


@dataclass(frozen=True, eq=False)
class Comparison:
    """`series` maps each power of 1/n to its coefficient. The simulations go from narrow to wide."""

    series: dict[int, float]
    simulations: tuple[Simulation, ...]

    @property
    def widths(self) -> list[int]:
        return [simulation.network.width(1) for simulation in self.simulations]

    def theory(self, width: Any) -> Any:
        return sum(coefficient / np.float64(width) ** power for power, coefficient in self.series.items())

    def plot(self) -> Plot:
        """A quantity that starts at 1/n^k is multiplied by n^k, so that the curve levels off."""
        leading = next((power for power, coefficient in self.series.items() if coefficient), 0)
        widths = np.array(self.widths, dtype=float)
        smooth = np.geomspace(widths[0] / 1.15, widths[-1] * 1.15, 60)
        curves = [
            Series("leading order", list(smooth), [self.series[leading]] * len(smooth), "dashed", group=0)
        ]
        if (order := max(self.series)) > leading:
            values = self.theory(smooth) * smooth**leading
            curves.append(Series(f"through ${_power(-order) or 'n^0'}$", list(smooth), values, group=0))
        means, errors = np.array([(s.mean, s.error) for s in self.simulations]).T * widths**leading
        curves.append(Series("sampled networks", list(widths), means, "points", errors))
        tree = parse(self.simulations[0].question)
        if leading:
            tree = Multiply(((1 if leading > 0 else -1, parse(f"n^{abs(leading)}")), (1, tree)))
        label = f"${spell_latex(tree, 'mathtext')}$"
        return Plot((Panel(tuple(curves), "width $n$", label, x_scale="log"),))

    def save(self, path: str | PathLike[str], page_width: float | str | None = None) -> None:
        from wickery import render

        render.plot(self.plot(), path, page_width)

    def to_json(self) -> dict[str, Any]:
        """That of the widest simulation, with a row for each width."""
        rows = [
            {
                "width": n,
                "mean": s.mean,
                "error": s.error,
                "theory": float(self.theory(n)),
                "cautions": s.cautions,
            }
            for n, s in zip(self.widths, self.simulations)
        ]
        return self.simulations[-1].to_json() | {"order": max(self.series), "by_width": rows}

    def __repr__(self) -> str:
        rows = [("n", "sampled", f"through 1/n^{max(self.series)}", "difference/error")]
        for n, measured in zip(self.widths, self.simulations):
            theory, mean, error = self.theory(n), measured.mean, measured.error
            pull = f"{(mean - theory) / error:+.1f}" if error else ""
            rows.append(
                (str(n), with_error(mean, error) + " *" * bool(measured.cautions), f"{theory:.6g}", pull)
            )
        cautions = {f"* {caution}" for measured in self.simulations for caution in measured.cautions}
        widest = self.simulations[-1]
        conventions = widest.network.conventions(widths=False)
        return "\n".join([widest.question, *aligned(rows), *cautions, "", *conventions, widest.method])


def _power(exponent: int) -> str:
    if exponent < 0:
        return f"1/{_power(-exponent)}"
    return f"n^{{{exponent}}}" if exponent > 1 else "n" * exponent


def compare(
    question: str,
    network: Network,
    widths: Width | None = None,
    *,
    order: int | None = None,
    networks: int = NETWORKS,
    seed: int = 0,
    executor: Executor | None = None,
) -> Comparison:
    """Evaluate a correlator once, and simulate it at each of `widths` and at the network's own.

    Without `widths`, the network's is halved up to three times. Unequal layers keep their ratios. Without
    `order`, the series goes one past its leading order, if that term exists.
    """
    if free := list(free_indices(parse(question), network.layers).ranges):
        raise WickeryError(
            f"The index {free[0]} is free, but a comparison by width is of one number.",
            fix="Give neurons and samples by number, as in H[0,0;0,1].",
        )
    family = at_widths(network, widths)
    series = _series(question, network, order)
    runs = [simulate(question, each, networks=networks, seed=seed, executor=executor) for each in family]
    return Comparison(series, tuple(reversed(runs)))


def at_widths(network: Network, widths: Width | None) -> list[Network]:
    """The network at its own width and at each of `widths`. The widest comes first, to be refused soonest."""
    if widths is None:
        halved = [network.width(1) >> k for k in (1, 2, 3)]
        chosen = {n for n in halved if n >= NARROWEST and _keeps_ratios(network, n)}
    else:
        chosen = set(read_widths(widths))
    if network.n:
        chosen.add(network.n)
    return [_at_width(network, n) for n in sorted(chosen, reverse=True)]


def _keeps_ratios(network: Network, n: int) -> bool:
    return all(width * n % network.width(1) == 0 for width in network.widths or ())


def _at_width(network: Network, n: int) -> Network:
    if len(set(network.widths or ())) < 2:
        return network.replace(width=n)
    if not _keeps_ratios(network, n):
        raise WickeryError(
            f"With n = {n}, the layers cannot keep the ratios of their widths.",
            fix="Choose widths n for which every layer has a whole number of neurons.",
        )
    return network.replace(width=[width * n // network.width(1) for width in network.widths or ()])


def _series(question: str, network: Network, order: int | None) -> dict[int, float]:
    result = evaluate(question, network, order=order)
    if order is None:
        with suppress(WickeryError):  # at a kink, the next term may not exist
            result = evaluate(question, network, order=result.order + 1)
    return {power: float(coefficient) for power, coefficient in enumerate(result.series, result.first)}
