"""wickery evaluate"""

from typing import Annotated

from wickery.cli import network_options as given
from wickery.cli.common import Json, argument
from wickery.cli.signatures import Argument, Option


def evaluate(
    expression: Annotated[str, Argument(help='A correlator, such as "Var[H[0,0;0,1]]" or "V[a,b,a,b]".')],
    network: given.NetworkOptions,
    order: Annotated[
        int | None, Option(metavar="K", help="Through 1/n^K. Default: the first order that does not vanish.")
    ] = None,
    exact: Annotated[bool, Option("--exact", help="Give fractions. For formulas, write --depth L.")] = False,
    shares: Annotated[bool, Option("--shares", help="Show each diagram's share.")] = False,
    layers: Annotated[bool, Option("--layers", help="Show the series in every layer.")] = False,
    contributions: Annotated[
        bool, Option("--contributions", help="Split Theta into what each layer's biases and weights give.")
    ] = False,
    output: given.PlotFile = None,
    page_width: given.PageWidth = None,
    as_json: Json = False,
) -> None:
    """The series in 1/n for a given network, and its value at --width. With -o, plot it against depth."""
    from wickery.numeric.evaluate import evaluate as series_of
    from wickery.numeric.evaluation_report import Report

    given.check_plot(output, page_width)
    result = series_of(argument(expression), network, order, exact)
    if output:
        result.save(output, page_width)
    given.show(Report(result, shares, layers, contributions), as_json)
