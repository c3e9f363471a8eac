"""expand, check and recursion."""

from dataclasses import replace
from typing import Annotated, Any

from wickery import api
from wickery.cli.common import Json, argument, emit_json, say, show_expansion
from wickery.cli.figure_options import FigureOptions, Figures
from wickery.cli.signatures import Argument, Group, Option
from wickery.errors import WickeryError
from wickery.expansion import Expansion


def _option(panel: str, metavar: str | None, text: str, *names: str) -> Any:
    return Option(*names, metavar=metavar, help=text, section=panel)


_NETWORK, _GAUSSIAN, _OUTPUT = "Network averages", "Gaussian averages", "Output"
_SYMBOL = "A number, or with --depth a formula in the layer l. Default: a symbol."

Expression = Annotated[str, Argument(help="In the notation, or - for standard input.")]
Perms = Annotated[
    bool,
    _option(_OUTPUT, None, "Group diagrams that differ by relabelling free indices.", "--perms/--no-perms"),
]
Summary = Annotated[bool, _option(_OUTPUT, None, "Print only each order's count and weight.", "--summary")]
Total = Annotated[bool, _option(_OUTPUT, None, "Print only the sum.", "--total")]
Latex = Annotated[bool, _option(_OUTPUT, None, "Print the algebra in LaTeX.", "--latex")]
Algebra = Annotated[
    str | None, _option(_NETWORK, "NAME", "compact (the default), expanded, book or one-input.")
]


def series_options(
    order: Annotated[int | None, _option(_NETWORK, "K", "Through 1/n^K. Default: the leading order.")] = None,
    by_layer: Annotated[
        bool, _option(_NETWORK, None, "Give each layer its own width and hyperparameters.", "--by-layer")
    ] = False,
    cw: Annotated[str | None, _option(_NETWORK, "VALUE", f"CW. {_SYMBOL}")] = None,
    cb: Annotated[str | None, _option(_NETWORK, "VALUE", "Cb, likewise.")] = None,
    lambda_w: Annotated[str | None, _option(_NETWORK, "VALUE", "lambdaW, likewise.")] = None,
    lambda_b: Annotated[str | None, _option(_NETWORK, "VALUE", "lambdab, likewise.")] = None,
    depth: Annotated[int | None, _option(_NETWORK, "L", "The number of layer l.")] = None,
    unroll: Annotated[
        bool, _option(_NETWORK, None, "Contract the weights themselves, exactly in n.", "--unroll")
    ] = False,
    activation: Annotated[
        str | None, _option(_NETWORK, "FORMULA", "For --unroll: a polynomial in z. Default: z.")
    ] = None,
    inputs: Annotated[
        str | None, _option(_NETWORK, "FILE", "For --unroll: one sample a row. Default: a symbol x.")
    ] = None,
    limit: Annotated[int | None, _option(_OUTPUT, "N", "Allow this many diagrams.")] = None,
) -> dict[str, Any]:
    return dict(locals())


def gaussian_options(
    gaussian: Annotated[
        list[str] | None,
        _option(_GAUSSIAN, "EQUATION", 'Declare fields: "X[i,j] X[k,l] = ...". May be repeated.'),
    ] = None,
    action: Annotated[str | None, _option(_GAUSSIAN, "TERM", "Average with the weight exp(-TERM).")] = None,
    vertices: Annotated[
        int | None, _option(_GAUSSIAN, "K", "Through K vertices of the action. Default: 1.")
    ] = None,
) -> dict[str, Any]:
    return {
        "gaussian": list(map(argument, gaussian or ())),
        "action": action and argument(action),
        "vertices": vertices,
    }


def _show(
    expansion: Expansion, figures: Figures, as_json: bool, summary: bool, total: bool, latex: bool
) -> None:
    if summary and total:
        raise WickeryError(
            "--summary and --total each leave out what the other prints.", fix="Give one of them."
        )
    figures.save(expansion)
    show_expansion(expansion, as_json, summary, total, latex)


def expand(
    expression: Expression,
    figures: FigureOptions,
    series: Annotated[dict[str, Any], Group(series_options)],
    fields: Annotated[dict[str, Any], Group(gaussian_options)],
    perms: Perms = False,
    summary: Summary = False,
    total: Total = False,
    algebra: Algebra = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """The diagrams of an average, each with its factor, power of n and algebra, and their sum."""
    expansion = api.expand(argument(expression), perms=perms, algebra=algebra, **series, **fields)
    _show(expansion, figures, as_json, summary, total, latex)


def recursion(
    name: Annotated[
        str,
        Argument(help="K, G, G1, V, V6, V8, ..., Theta, H, H1, A, B, D, F, P to U, or a cumulant of Ghat."),
    ],
    figures: FigureOptions,
    series: Annotated[dict[str, Any], Group(series_options)],
    perms: Perms = True,
    summary: Summary = False,
    total: Total = False,
    algebra: Algebra = None,
    latex: Latex = False,
    as_json: Json = False,
) -> None:
    """Layer l+1 of a tensor in terms of layer l. Orders count for the cumulant behind it, so V starts at 1."""
    _show(
        api.recursion(argument(name), perms=perms, algebra=algebra, **series),
        figures,
        as_json,
        summary,
        total,
        latex,
    )


def check(
    expression: Expression,
    claim: Expression,
    figures: FigureOptions,
    series: Annotated[dict[str, Any], Group(series_options)],
    fields: Annotated[dict[str, Any], Group(gaussian_options)],
    as_json: Json = False,
) -> None:
    """Is the claim equal to the expansion? If not, which terms differ. Exits with 1 for a wrong claim."""
    verdict = api.check(argument(expression), argument(claim), **series, **fields)
    replace(figures, options={"select": verdict.diagrams or None, **figures.options}).save(verdict.expansion)
    if as_json:
        emit_json(verdict.to_json())
    else:
        say(str(verdict))
    raise SystemExit(0 if verdict else 1)
