"""A prediction as its user holds it."""

from __future__ import annotations

from dataclasses import dataclass
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.learning import bayes, reports
from wickery.learning.algorithm import Algorithm
from wickery.learning.cumulants import SOURCES
from wickery.learning.experiment import Simulation
from wickery.learning.plots import prediction_plot
from wickery.learning.shares import Moments, Shares
from wickery.learning.task import Task
from wickery.numeric.formula import Floats
from wickery.numeric.network import read_widths
from wickery.plot import Plot


class AtWidth(NamedTuple):
    mean: Floats
    variance: Floats
    log_evidence: float | None


@dataclass(frozen=True, eq=False)
class Prediction:
    """`mean` and `variance` are indexed [test row][output][power of 1/n]."""

    task: Task
    learning: Algorithm | float  # for Bayesian learning, the variance of the observation noise
    order: int
    moments: Moments
    error: float  # an estimate of the numerical error, against the largest value of its kind
    simulations: tuple[Simulation, ...]  # from narrow to wide
    default_eta: bool

    @property
    def method(self) -> str:
        return self.learning.method if isinstance(self.learning, Algorithm) else "bayes"

    @property
    def mean(self) -> Floats:
        return self._series(self.moments.mean)

    @property
    def variance(self) -> Floats:
        return self._series(self.moments.variance)

    @property
    def log_evidence(self) -> Floats | None:
        """Of Bayesian learning, indexed [power of 1/n]."""
        return self._series(self.moments.log_evidence) if self.moments.log_evidence else None

    @property
    def shares(self) -> dict[str, Shares]:
        """The coefficient of 1/n in the "mean", the "variance" and the "log_evidence", by its source."""
        found = {name: shares for name, shares in self.moments._asdict().items() if shares}
        sources = [source for source in SOURCES.values() if any(source in own for own in found.values())]
        return {name: {s: own.get(s, np.zeros_like(own[""])) for s in sources} for name, own in found.items()}

    @property
    def widths(self) -> list[int]:
        """Those that were simulated, or else the network's own, if it has one."""
        return [run.width for run in self.simulations] or [n for n in [self.task.network.n] if n]

    def at(self, width: int) -> AtWidth:
        """The values of the series at that n."""
        powers = float(read_widths(width)[0]) ** -np.arange(self.order + 1)
        evidence = None if self.log_evidence is None else float(self.log_evidence @ powers)
        return AtWidth(self.mean @ powers, self.variance @ powers, evidence)

    def diagrams(self, quantity: str = "mean") -> Expansion:
        """The diagrams of the Bayesian correction to the "mean", the "variance" or the "evidence"."""
        return correction_diagrams(self.method, quantity)

    def plot(self) -> Plot:
        return prediction_plot(self)

    def save(self, path: str | PathLike[str], page_width: float | str | None = None) -> None:
        """Plot the prediction, and beside it any simulations."""
        from wickery import render

        render.plot(self.plot(), path, page_width)

    def conventions(self) -> list[str]:
        return reports.conventions(self)

    def to_json(self) -> dict[str, Any]:
        return reports.as_json(self)

    def __repr__(self) -> str:
        return reports.as_text(self)

    def _series(self, shares: Shares) -> Floats:
        correction = sum((share for source, share in shares.items() if source), np.zeros_like(shares[""]))
        return np.stack([shares[""], correction][: self.order + 1], axis=-1)


def correction_diagrams(method: str, quantity: str) -> Expansion:
    if method != "bayes":
        raise WickeryError(
            f"These diagrams are those of Bayesian learning, and the method is {method}.",
            fix="Use --method bayes. The trees of a trained output come from projectors.",
        )
    return bayes.diagrams(quantity)
