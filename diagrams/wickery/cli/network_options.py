"""The options that describe a network, for every command that takes one, and those of its plot."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Protocol

from wickery.cli.common import emit_json, say
from wickery.cli.signatures import Group, Option
from wickery.errors import WickeryError

if TYPE_CHECKING:
    from wickery.numeric.network import Network

# Set before NumPy loads. The matrices are small and sampling has threads of its own, so the threads of the
# linear algebra gain nothing, and on a busy machine they spend most of the time waiting for each other.
for _variable in ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
    os.environ.setdefault(_variable, "1")


def _option(flag: str, metavar: str, text: str) -> object:
    return Option(flag, metavar=metavar, help=text, section="Network")


_CRITICAL = "A number or a formula in the layer l. Default: the most stable critical point."

Depth = Annotated[str | None, _option("--depth", "L", "The layer of the top z.")]
ActivationName = Annotated[
    str | None,
    _option("--activation", "SIGMA", "A name, such as tanh or leaky_relu(0.1), or a formula in z."),
]
Inputs = Annotated[str | None, _option("--inputs", "FILE", "A CSV or .npy file with one sample a row.")]
Cw = Annotated[str | None, _option("--cw", "FORMULA", f"The weights' variance times the fan-in. {_CRITICAL}")]
Cb = Annotated[str | None, _option("--cb", "FORMULA", f"The biases' variance. {_CRITICAL}")]
LambdaW = Annotated[
    str | None, _option("--lambda-w", "FORMULA", "The weights' learning rate times the fan-in. Default: 1.")
]
LambdaB = Annotated[str | None, _option("--lambda-b", "FORMULA", "The biases' learning rate. Default: 1.")]
Width = Annotated[
    str | None, _option("--width", "N", "One width, or one for each hidden layer (64,128). n is the first.")
]

PlotFile = Annotated[
    Path | None,
    Option("--output", "-o", metavar="FILE", help="Plot to .svg, .pdf or .png.", section="Plot"),
]
PageWidth = Annotated[
    str | None,
    Option(
        "--page-width",
        metavar="LENGTH",
        help="The most that the plot may take: 450pt by default, or 12cm, 86mm, 3.4in.",
        section="Plot",
    ),
]


def network_from(
    depth: Depth = None,
    activation: ActivationName = None,
    inputs: Inputs = None,
    cw: Cw = None,
    cb: Cb = None,
    lambda_w: LambdaW = None,
    lambda_b: LambdaB = None,
    width: Width = None,
) -> "Network":
    if depth is None or activation is None or inputs is None:
        given = {"--depth": depth, "--activation": activation, "--inputs": inputs}
        missing = " and ".join(flag for flag, value in given.items() if value is None)
        raise WickeryError(
            f"The network needs {missing}.",
            fix="For example: --depth 4 --activation tanh --inputs inputs.csv",
        )
    from wickery.numeric.network import Network

    return Network(depth, activation, inputs, cw, cb, lambda_w, lambda_b, width)


NetworkOptions = Annotated["Network", Group(network_from)]


def check_plot(output: Path | None, page_width: str | None) -> None:
    """Refuse a plot that could not be written, before the work starts."""
    if output:
        from wickery import render

        render.check_plot_target(output)
        render.check_figures([], page_width=page_width)


class Result(Protocol):
    def to_json(self) -> dict[str, Any]: ...


def show(result: Result, as_json: bool) -> None:
    if as_json:
        emit_json(result.to_json())
    else:
        say(repr(result))
