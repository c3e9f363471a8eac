"""The learning algorithm: its method, its learning rate and how long it runs."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real

from wickery.errors import WickeryError, nearest

METHODS = {"gd": "gradient descent", "flow": "gradient flow", "newton": "the generalised Newton method"}
MAX_STEPS = 10**15
MAX_RATE = 1e30
# Below this ratio of its smallest to its largest eigenvalue, a kernel counts as singular.
SINGULAR = 1e-10


@dataclass(frozen=True)
class Algorithm:
    """`steps` is None at convergence. Gradient flow runs for the time `eta` * `steps`."""

    method: str = "gd"
    eta: float | None = None
    steps: int | None = None

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise WickeryError(
                f"There is no method {self.method}.", fix=nearest(str(self.method), [*METHODS])
            )
        if self.eta is not None and not (isinstance(self.eta, Real) and 0 < self.eta <= MAX_RATE):
            raise WickeryError(
                f"The learning rate eta cannot be {self.eta!r}.",
                fix=f"Give a positive number up to {MAX_RATE:g}.",
            )
        if self.steps is not None and not (isinstance(self.steps, Integral) and 0 <= self.steps <= MAX_STEPS):
            raise WickeryError(
                f"The number of steps cannot be {self.steps}.",
                fix=f"Give a whole number from 0 to {MAX_STEPS:.0e}, or leave it out for convergence.",
            )

    def fitted(self, smallest: float, largest: float) -> Algorithm:
        """The algorithm with its learning rate filled in, if it can train a kernel with these eigenvalues."""
        if self.steps is None or self.method == "newton" or largest <= 0:
            way_out = "" if self.method == "newton" else ", or stop after --steps"
            check_invertible("H", smallest, largest, way_out)
        if self.method != "gd":
            return replace(self, eta=float(self.eta or 1))
        if self.eta is not None and self.eta * largest >= 2:
            raise WickeryError(
                f"Gradient descent diverges with eta = {float(self.eta):g}: "
                f"the training kernel's largest eigenvalue is {largest:.6g}.",
                fix=f"It converges for eta below 2/{largest:.6g}, so up to {_just_below(2 / largest):g}.",
            )
        return replace(self, eta=float(self.eta or 1 / largest))

    def describe(self) -> str:
        name = METHODS[self.method]
        if self.method == "gd" and self.eta:
            name += f" with eta = {self.eta:.6g}"
        if self.steps is None:
            return f"{name}, at convergence"
        if self.method == "flow":
            return f"{name}, at the time eta * steps = {(self.eta or 1) * self.steps:g}"
        return f"{name}, after {self.steps:,} step{'s' * (self.steps != 1)}"


def check_invertible(name: str, smallest: float, largest: float, way_out: str = "") -> None:
    if largest <= 0:
        raise WickeryError(
            f"The kernel {name} is singular: it is zero on the training set, so nothing can be learned.",
            fix="Check that the inputs, the variances and the learning rates are not all zero.",
        )
    if smallest <= SINGULAR * largest:
        raise WickeryError(
            f"The kernel {name} is singular on the training set: its eigenvalues run from "
            f"{max(smallest, 0):.3g} to {largest:.3g}.",
            fix=f"Remove training inputs that are equal or that depend on the others{way_out}.",
        )


def _just_below(bound: float) -> float:
    """The largest number of five digits that is less than `bound`."""
    unit = 10.0 ** (math.floor(math.log10(bound)) - 4)
    return (math.ceil(bound / unit * (1 - 1e-12)) - 1) * unit
