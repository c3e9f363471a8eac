"""The options that say what a question means, and the engine that they lead to."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from wickery.algebra.term import Polynomial, Tensor, product_of
from wickery.errors import WickeryError
from wickery.expansion import Expansion
from wickery.reading.problem import Problem, read, with_scalars

if TYPE_CHECKING:
    from wickery.numeric.files import Source
    from wickery.wick.unroll_layers import Hyperparameter, Layers


def _only(where: str, **options: object) -> None:
    for name, value in options.items():
        if value is not None and value is not False:
            raise WickeryError(f"--{name.replace('_', '-')} applies only {where}.", fix="Leave it out.")


@dataclass(frozen=True)
class Options:
    """Each is the command line's option of the same name."""

    order: int | None = None
    perms: bool = False
    algebra: str | None = None
    by_layer: bool = False
    gaussian: str | Sequence[str] = ()
    action: str | None = None
    vertices: int | None = None
    unroll: bool = False
    depth: int | None = None
    activation: str | None = None
    inputs: Source | None = None
    cw: Hyperparameter = None
    cb: Hyperparameter = None
    lambda_w: Hyperparameter = None
    lambda_b: Hyperparameter = None
    limit: int | None = None

    def __post_init__(self) -> None:
        for name, least in ("order", None), ("vertices", 0), ("depth", 1), ("limit", 1):
            value = getattr(self, name)
            if value is not None and (not hasattr(value, "__index__") or least is not None and value < least):
                wanted = "a whole number" + f" from {least}" * (least is not None)
                raise WickeryError(f"--{name} must be {wanted}, and is {value!r}.")
        if self.action is None:
            _only("with --action", vertices=self.vertices)
        if self.unroll:
            _only("without --unroll, which is exact in n", order=self.order, algebra=self.algebra)
        else:
            _only("with --unroll. For numbers, use evaluate", activation=self.activation, inputs=self.inputs)

    @property
    def hyperparameters(self) -> dict[str, Hyperparameter]:
        return {"cw": self.cw, "cb": self.cb, "lambda_w": self.lambda_w, "lambda_b": self.lambda_b}

    @cached_property
    def layers(self) -> Layers | None:
        """What is given of the network, if anything."""
        if not self.unroll and all(value is None for value in self.hyperparameters.values()):
            return None
        from wickery.wick.unroll_layers import layers_of

        rows = None
        if self.inputs is not None:
            from wickery.numeric.files import as_table

            rows = as_table(self.inputs).exact
        depth = self.depth if self.unroll else self.depth or 1
        return layers_of(depth, self.activation, rows, by_layer=self.by_layer, **self.hyperparameters)

    def read(self, expression: str) -> Problem:
        declared = [self.gaussian] if isinstance(self.gaussian, str) else self.gaussian
        problem = read(expression, declared, self.action, self.by_layer, self.depth)
        if not problem.network:
            _only("to a network's averages. In a Gaussian one, --vertices sets the order", order=self.order)
            network = {name: getattr(self, name) for name in ("by_layer", "algebra", "unroll", "depth")}
            _only("to a network's averages, such as E[...]", **network, **self.hyperparameters)
        formulas = [self.activation, *self.hyperparameters.values()] if self.layers else []
        for name in self.layers.schedules if self.layers and self.depth is None else ():
            self.with_values((product_of(Tensor(name)),))  # a formula in l is refused before the work starts
        return with_scalars(problem, [str(formula) for formula in formulas if formula is not None])

    def with_values(self, polynomial: Polynomial) -> Polynomial:
        """The hyperparameters that were given, in place of their symbols."""
        if not self.layers:
            return polynomial
        from wickery.network.hyperparameters import with_values

        return with_values(polynomial, self.layers, self.depth is not None)

    def expand(self, problem: Problem, offset: int = 0, floor: int | None = None) -> Expansion:
        if self.unroll and self.layers:
            from wickery.network.tensors import written_out
            from wickery.wick.unroll import unroll

            question = self.with_values(written_out(problem.polynomial, self.by_layer))
            return unroll(problem._replace(polynomial=question), self.layers, self.perms, self.limit)
        if problem.network:
            from wickery.network.expand import expand_network
            from wickery.network.forms import writer

            write = writer(self.algebra or "compact", problem, self.with_values)
            return expand_network(problem, self.order, self.perms, write, self.limit, offset, floor)
        from wickery.wick.expand import expand_gaussian

        vertices = int(self.action is not None) if self.vertices is None else self.vertices
        return expand_gaussian(problem, vertices, self.perms, self.limit)
