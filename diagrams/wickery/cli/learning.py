"""wickery update, projectors and predict"""

from typing import Annotated

from wickery.cli import network_options as given
from wickery.cli.common import Json, argument, emit_json, say, show_expansion
from wickery.cli.figure_options import FigureOptions, Figures
from wickery.cli.signatures import Argument, Option
from wickery.errors import WickeryError
from wickery.json_listing import expansion_json

Latex = Annotated[bool, Option("--latex", help="Print the algebra as LaTeX.")]
Eta = Annotated[
    str | None,
    Option(
        metavar="RATE", help="The learning rate. Default: 1 over the NTK's largest eigenvalue, or 1 for flow."
    ),
]


def _number(text: str | None, flag: str) -> float | None:
    """A decimal or a fraction, as the network's own options take."""
    if text is None:
        return None
    above, slash, below = text.partition("/")
    try:
        return float(above) / float(below) if slash else float(above)
    except (ValueError, ZeroDivisionError):
        raise WickeryError(
            f"{flag} cannot be {text.strip()[:40]}.", fix="Give a number, such as 0.1 or 1/8."
        ) from None


def update(
    expression: Annotated[str, Argument(help='A polynomial in z, eps and kernels, such as "H[i,j;a,b]".')],
    figures: FigureOptions,
    order: Annotated[int, Option(metavar="K", help="Through this power of the learning rate.")] = 1,
    summary: Annotated[
        bool, Option("--summary", help="Print only the count and weight of each order.")
    ] = False,
    total: Annotated[bool, Option("--total", help="Print only the sum.")] = False,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """The change of an output, a kernel or the loss in one gradient step, as trees."""
    from wickery.learning.update import update as change_of

    change = change_of(argument(expression), order)
    figures.save(change)
    show_expansion(change, as_json, summary, total, latex)


def projectors(
    figures: FigureOptions,
    method: Annotated[str, Option(metavar="NAME", help="gd, flow or newton.")] = "gd",
    eta: Eta = None,
    steps: Annotated[
        str | None, Option(metavar="T", help="A number of steps, or t for any. Default: to convergence.")
    ] = None,
    ntk: Annotated[
        str | None,
        Option(metavar="FILE", help="Give arrays for this training kernel. A network gives its Theta."),
    ] = None,
    depth: given.Depth = None,
    activation: given.ActivationName = None,
    inputs: given.Inputs = None,
    cw: given.Cw = None,
    cb: given.Cb = None,
    lambda_w: given.LambdaW = None,
    lambda_b: given.LambdaB = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """The trained output in terms of the initial kernels, and the algorithm projectors in it."""
    from wickery.learning.projectors import projectors as solve

    count = int(steps) if steps and steps.isdecimal() else steps
    solved = solve(method, _number(eta, "--eta"), count)
    described = (depth, activation, inputs, cw, cb, lambda_w, lambda_b)
    arrays, conventions = {}, []
    if ntk and any(described):
        raise WickeryError("There are two kernels: that of --ntk and the network's.", fix="Give one of them.")
    if ntk:
        from wickery.numeric.files import read_table

        table = read_table(ntk)
        arrays, conventions = solved.arrays(table.values), [f"In {ntk}, {note}." for note in table.notes]
    elif any(described):
        network = given.network_from(*described)
        arrays, conventions = solved.arrays(network), network.conventions()
    figures.save(solved)
    if as_json:
        numbers = {
            "arrays": {name: array.tolist() for name, array in arrays.items()},
            "conventions": conventions,
        }
        emit_json(expansion_json(solved) | solved.to_json() | (numbers if arrays else {}))
        return
    for line in solved.lines(latex):
        say(line)
    for name, array in arrays.items():
        say(f"\n{name} ={chr(10) if array.ndim > 1 else ' '}{array}")
    for line in [""] * bool(conventions) + conventions:
        say(line)


def predict(
    figures: FigureOptions,
    method: Annotated[str, Option(metavar="NAME", help="gd, flow, newton or bayes.")] = "gd",
    targets: Annotated[
        str | None,
        Option(metavar="FILE", help="A row for each training input, and a column for each output."),
    ] = None,
    test: Annotated[
        str | None, Option(metavar="FILE", help="The test inputs. Default: the training inputs.")
    ] = None,
    eta: Eta = None,
    steps: Annotated[
        int | None,
        Option(metavar="T", help="Stop after T steps, or for flow at the time eta T. Default: convergence."),
    ] = None,
    noise_variance: Annotated[
        str | None, Option(metavar="VARIANCE", help="For bayes, of the noise in each target. Default: 0.")
    ] = None,
    order: Annotated[
        int, Option(metavar="K", help="1 for the series through 1/n, 0 for infinite width.")
    ] = 1,
    depth: given.Depth = None,
    activation: given.ActivationName = None,
    inputs: given.Inputs = None,
    cw: given.Cw = None,
    cb: given.Cb = None,
    lambda_w: given.LambdaW = None,
    lambda_b: given.LambdaB = None,
    width: given.Width = None,
    simulate: Annotated[
        bool, Option("--simulate", help="Add the same from real networks of --width.")
    ] = False,
    widths: Annotated[str | None, Option(metavar="32,64,128", help="Simulate at each of these n.")] = None,
    networks: Annotated[
        int | None, Option(metavar="N", help="How many to simulate: 2,000 by default.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = 0,
    diagrams: Annotated[
        str | None,
        Option(
            metavar="QUANTITY",
            help="For bayes: -o draws the diagrams of the mean, variance or evidence. Needs no network.",
        ),
    ] = None,
    as_json: Json = False,
) -> None:
    """The mean and variance of a network's outputs after learning, through 1/n. With -o, plot them."""
    from wickery.learning.predict import predict as learned
    from wickery.learning.prediction import correction_diagrams

    drawn = None if diagrams is None else correction_diagrams(method, diagrams)
    if drawn and not (targets or inputs or depth or activation):
        figures.save(drawn)
        show_expansion(drawn, as_json)
        return
    if not drawn:
        _check_plots(figures)
    network = given.network_from(depth, activation, inputs, cw, cb, lambda_w, lambda_b, width)
    if targets is None:
        raise WickeryError(
            "The prediction needs --targets.", fix="Give a file with a row for each training input."
        )
    prediction = learned(
        network,
        targets,
        test,
        method=method,
        eta=_number(eta, "--eta"),
        steps=steps,
        noise_variance=_number(noise_variance, "--noise-variance"),
        order=order,
        simulate=simulate,
        widths=widths,
        networks=networks,
        seed=seed,
    )
    if drawn:
        figures.save(drawn)
    else:
        for path in figures.paths:
            prediction.save(path, figures.options.get("page_width"))
    given.show(prediction, as_json)


def _check_plots(figures: Figures) -> None:
    if figures.options.keys() - {"page_width"}:
        raise WickeryError(
            "A plot takes only --page-width.", fix="The other options of a figure are for --diagrams."
        )
    for path in figures.paths:
        given.check_plot(path, None)
