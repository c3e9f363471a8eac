"""One network: its depth, activation, inputs, hyperparameters and widths, and the conventions behind them."""

from __future__ import annotations

import math
import numbers
import re
from collections.abc import Iterable
from dataclasses import dataclass
from fractions import Fraction
from functools import cached_property
from typing import Any

import sympy

from wickery.errors import WickeryError
from wickery.numeric.activation import Activation
from wickery.numeric.activation import activation as read_activation
from wickery.numeric.files import Source, as_table
from wickery.numeric.formula import Floats, formula, numerical, symbol

LAYER = symbol("l")
MAX_DEPTH = 1_000_000
MAX_WIDTH = 10**15
RESERVED = ("l", "n", "z", "pi")

Hyperparameter = str | float | Fraction
Width = int | str | Iterable[int]


@dataclass(frozen=True)
class Schedule:
    """A hyperparameter in every layer. Layer 1 is the one that reads the inputs."""

    name: str
    formula: sympy.Expr  # in LAYER, and for a closed form in other symbols too
    text: str

    def __call__(self, layer: int) -> float:
        value = self._constant_value if self.constant else float(self._function(layer))
        if not 0 <= value < math.inf:
            raise self._out_of_range(f"{value:g}", layer)
        return value

    def exact(self, layer: int | sympy.Expr) -> sympy.Expr:
        value = self.formula.subs(LAYER, layer)
        if value.is_number and not (value.is_finite and value.is_nonnegative):
            raise self._out_of_range(str(value), layer)
        return value

    def _out_of_range(self, value: str, layer: int | sympy.Expr) -> WickeryError:
        return WickeryError(
            f"{self.name} = {self.text} is {value} in layer {layer}.",
            fix="A variance or a learning rate is finite and not negative. Layers count from l = 1.",
        )

    @cached_property
    def constant(self) -> bool:
        return not self.formula.has(LAYER)

    @cached_property
    def _constant_value(self) -> float:
        return float(self._function(1))

    @cached_property
    def _function(self) -> Any:
        return numerical(self.formula, LAYER)

    def __reduce__(self) -> tuple[Any, ...]:
        return Schedule, (self.name, self.formula, self.text)


class Network:
    """A fully connected network at initialisation.

    `depth` is the layer of the top z, or a name for a closed form. `inputs` is a file or an array with one
    sample a row. A hyperparameter is a number, a fraction, or a formula in the layer `l` and the depth `L`.
    The rates default to 1, and `cw` and `cb` to the activation's most stable critical point. `width` is one
    number, or one for each hidden layer.

    >>> Network(depth=3, activation="relu", inputs=[[1, 0], [0.6, 0.8]], lambda_b="1/l").cw(2)
    2.0
    """

    def __init__(
        self,
        depth: int | str,
        activation: str | Activation,
        inputs: Source,
        cw: Hyperparameter | None = None,
        cb: Hyperparameter | None = None,
        lambda_w: Hyperparameter | None = None,
        lambda_b: Hyperparameter | None = None,
        width: Width | None = None,
    ) -> None:
        self.depth = _depth(depth)
        self.activation = read_activation(activation)
        self.table = as_table(inputs)
        self._widths = None if width is None else read_widths(width)
        if self._widths and len(self._widths) not in (
            1,
            self.depth if isinstance(self.depth, str) else self.depth - 1,
        ):
            raise WickeryError(
                f"There are {len(self._widths)} widths for a network of depth {self.depth}.",
                fix="Give one width, or one for each hidden layer: the depth less one.",
            )
        self._given: dict[str, Any] = {"cw": cw, "cb": cb, "lambda_w": lambda_w, "lambda_b": lambda_b}
        self._defaults = [
            f"{name} = 1" for name, v in (("lambdaW", lambda_w), ("lambdab", lambda_b)) if v is None
        ]
        if cw is None or cb is None:
            cw, cb = self._critical(cw, cb)
        self.cw = self._schedule("CW", cw)
        self.cb = self._schedule("Cb", cb)
        self.lambda_w = self._schedule("lambdaW", 1 if lambda_w is None else lambda_w)
        self.lambda_b = self._schedule("lambdab", 1 if lambda_b is None else lambda_b)

    @property
    def layers(self) -> int:
        """The depth, where it has to be a number."""
        if isinstance(self.depth, str):
            raise WickeryError(
                f"The depth is the name {self.depth}, but this needs a number.",
                fix="Give one, as in --depth 4.",
            )
        return self.depth

    @property
    def inputs(self) -> Floats:
        """One sample a row."""
        return self.table.values

    @property
    def exact_inputs(self) -> tuple[tuple[Fraction, ...], ...]:
        return self.table.exact

    @property
    def n(self) -> int | None:
        """The first hidden layer's width, in which series are written."""
        return self._widths[0] if self._widths else None

    @property
    def widths(self) -> tuple[int, ...] | None:
        """One for each hidden layer, if a width was given."""
        if self._widths and len(self._widths) == 1:
            return self._widths * (self.layers - 1)
        return self._widths

    def width(self, layer: int) -> int:
        """The number of neurons in a layer. Layer 0 is the input, and the top layer has n."""
        if layer == 0:
            return int(self.inputs.shape[1])
        if not self._widths:
            raise WickeryError("This needs the network's width.", fix="Give one, as in --width 64.")
        return self._widths[layer - 1] if layer <= len(self._widths) else self._widths[0]

    def ratio(self, layer: int) -> Fraction:
        """n over the width of that hidden layer."""
        return Fraction(self._widths[0], self.width(layer)) if self._widths else Fraction(1)

    def replace(self, **changes: Any) -> Network:
        """The same network but for the arguments that are named."""
        same: dict[str, Any] = {
            "depth": self.depth,
            "activation": self.activation,
            "inputs": self.table,
            "width": self._widths,
        }
        return Network(**(same | self._given | changes))

    def conventions(self, widths: bool = True) -> list[str]:
        """What a reader needs to compare a result with another program's."""
        samples, dimension = self.inputs.shape
        values = ", ".join(f"{s.name} = {s.text}" for s in (self.cw, self.cb, self.lambda_w, self.lambda_b))
        lines = [
            f"Depth {self.depth} is the layer of the top z, and z@1 = b + W x.",
            "Weights have variance CW/n and learning rate lambdaW/n, where n is the width of the layer "
            "below or the input's dimension. Biases have Cb and lambdab.",
            f"The activation is {self.activation}, with {values}.",
        ]
        if self._defaults:
            lines.append(f"By default: {'; '.join(self._defaults)}.")
        if self._widths and len(self._widths) > 1:
            lines.append(f"The hidden widths are {', '.join(map(str, self._widths))}, and n is the first.")
        elif self._widths and widths:
            lines.append(f"Every layer has n = {self.n} neurons.")
        lines.append(f"{samples} sample{'s' * (samples > 1)} of dimension {dimension}, counted from 0.")
        return lines + [f"In {self.table.source}, {note}." for note in self.table.notes]

    def __repr__(self) -> str:
        given = {
            "depth": self.depth,
            "activation": str(self.activation),
            **self._given,
            "width": self._widths,
        }
        arguments = ", ".join(f"{name}={value!r}" for name, value in given.items() if value is not None)
        return f"Network({arguments}, inputs=<{self.inputs.shape[0]} x {self.inputs.shape[1]}>)"

    def _critical(self, cw: Hyperparameter | None, cb: Hyperparameter | None) -> tuple[Any, Any]:
        from wickery.numeric.critical_points import most_stable

        point = most_stable(self.activation)
        if point is None:
            raise WickeryError(
                f"The activation {self.activation} has no critical point to take CW and Cb from.",
                fix="Give both --cw and --cb.",
            )
        names = " and ".join(name for name, value in (("CW", cw), ("Cb", cb)) if value is None)
        self._defaults.insert(0, f"{names} from the activation's {point.kind} critical point")
        return point.cw if cw is None else cw, point.cb if cb is None else cb

    def _schedule(self, name: str, value: Any) -> Schedule:
        closed_form = isinstance(self.depth, str)
        if isinstance(value, sympy.Expr):
            expression, text = value, f"{value:.10g}" if value.is_Float else str(value)
        elif isinstance(value, str | numbers.Real):
            text = str(value).strip()
            try:
                expression = formula(text, None if closed_form else ("l", "L"))
            except WickeryError as error:
                raise WickeryError(f"In {name}: {error.cause}", error.place, error.fix) from None
        else:
            raise WickeryError(
                f"{name} is a {type(value).__name__}.", fix='Give a number, or a formula in l such as "1/l".'
            )
        if not closed_form:
            expression = expression.subs(symbol("L"), self.depth)
        schedule = Schedule(name, expression, text)
        if expression.free_symbols <= {LAYER}:
            schedule(1)
        return schedule


def _depth(depth: int | str) -> int | str:
    text = str(depth).strip()
    if re.fullmatch(r"[A-Za-z]\w*", text, re.ASCII) and isinstance(depth, str):
        if text in RESERVED:
            raise WickeryError(
                f"The name {text} is taken, so it cannot be the depth.", fix="Call the depth L."
            )
        return text
    if not re.fullmatch(r"[0-9]{1,9}", text) or not 1 <= int(text) <= MAX_DEPTH:
        raise WickeryError(
            f"The depth cannot be {text[:40]}.",
            fix=f"It is a whole number from 1 to {MAX_DEPTH:,}, or a name such as L for a closed form.",
        )
    return int(text)


def read_widths(width: Width) -> tuple[int, ...]:
    """One or more widths, from a number, a list, or text such as "64,128"."""
    if isinstance(width, str):
        texts = re.split(r"\s*,\s*|\s+", width.strip())
    else:
        texts = [str(item) for item in (width if isinstance(width, Iterable) else [width])]
    for text in texts or [""]:
        if not re.fullmatch(r"[1-9][0-9]{0,15}", text) or int(text) > MAX_WIDTH:
            raise WickeryError(
                f"A width cannot be {text[:40] or 'empty'}.",
                fix="Give a positive whole number, or one for each hidden layer, as in 64,128.",
            )
    return tuple(map(int, texts))
