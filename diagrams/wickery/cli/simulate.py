"""wickery simulate"""

from typing import Annotated

from wickery.cli import network_options as given
from wickery.cli.common import Json, argument
from wickery.cli.signatures import Argument, Option


def simulate(
    expression: Annotated[str, Argument(help='A correlator, such as "Var[H[0,0;0,1]]" or "V[a,b,a,b]".')],
    network: given.NetworkOptions,
    networks: Annotated[
        int | None, Option(metavar="N", help="How many networks to draw: 10,000 by default.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    widths: Annotated[
        str | None, Option(metavar="8,16,32", help="Sample at each of these n, beside the series in 1/n.")
    ] = None,
    order: Annotated[
        int | None, Option(metavar="K", help="Show the series through 1/n^K beside the samples.")
    ] = None,
    output: given.PlotFile = None,
    page_width: given.PageWidth = None,
    as_json: Json = False,
) -> None:
    """Measure a correlator on sampled networks. With -o, plot it against width beside the theory."""
    from wickery.numeric import simulate as sampled

    given.check_plot(output, page_width)
    question, count = argument(expression), sampled.NETWORKS if networks is None else networks
    if widths is None and order is None and output is None:
        given.show(sampled.simulate(question, network, networks=count, seed=seed), as_json)
        return
    from wickery.numeric.comparison import compare

    chosen = widths or (None if output else network.width(1))
    comparison = compare(question, network, chosen, order=order, networks=count, seed=seed)
    given.show(comparison, as_json)
    if output:
        comparison.save(output, page_width)
