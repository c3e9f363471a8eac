"""wickery critical"""

from typing import Annotated

from wickery.cli import network_options as given
from wickery.cli.common import Json, argument
from wickery.cli.signatures import Argument


def critical(
    activation: Annotated[str, Argument(help="A name, such as tanh or leaky_relu(0.1), or a formula in z.")],
    output: given.PlotFile = None,
    page_width: given.PageWidth = None,
    as_json: Json = False,
) -> None:
    """Find the critical initialisations of an activation. With -o, plot the susceptibilities against K."""
    from wickery.numeric.critical import critical as find

    given.check_plot(output, page_width)
    found = find(argument(activation))
    if output:
        found.save(output, page_width)
    given.show(found, as_json)
