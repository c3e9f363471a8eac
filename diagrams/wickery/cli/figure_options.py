"""The options of every command that draws diagrams."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

from wickery.cli.signatures import Group, Option
from wickery.errors import WickeryError
from wickery.expansion import Expansion


@dataclass(frozen=True)
class Figures:
    """The figures that were asked for. Their paths and options have been checked."""

    paths: tuple[Path, ...]
    options: dict[str, Any]

    def __bool__(self) -> bool:
        return bool(self.paths)

    def save(self, expansion: Expansion) -> list[Path]:
        if not self.paths:
            return []
        from wickery import render

        return render.save_all(expansion, self.paths, **self.options)


def option(*names: str, metavar: str | None, help: str) -> Any:
    return Option(*names, metavar=metavar, help=help, section="Figures")


def assignments(given: list[str] | None, example: str) -> dict[str, str]:
    for text in given or []:
        if "=" not in text:
            raise WickeryError(f"{text!r} has no equals sign.", fix=f"For example: {example}")
    return {name.strip(): value for name, _, value in (text.partition("=") for text in given or [])}


def read_figures(
    output: Annotated[
        list[Path] | None,
        option(
            "--output",
            "-o",
            metavar="FILE",
            help="Draw to .svg, .pdf, .png, .tex (TikZ) or .html. With {} in its name, one file a diagram. "
            "May be repeated.",
        ),
    ] = None,
    form: Annotated[
        str | None,
        option(
            metavar="NAME",
            help="table (the default), equation, diagrams (no algebra) or picture (one, bare).",
        ),
    ] = None,
    view: Annotated[
        str | None,
        option(metavar="NAME", help="How a Gaussian diagram is drawn: contraction, graph or flow."),
    ] = None,
    select: Annotated[str | None, option(metavar="1,4-6", help="Draw only these diagrams.")] = None,
    columns: Annotated[
        str | None,
        option(
            metavar="LIST",
            help="Of a table, from number, diagram, order, multiplicity, symmetry, perms, factor, "
            "power and algebra.",
        ),
    ] = None,
    page_width: Annotated[
        str | None,
        option(metavar="LENGTH", help="Where lines break: 450pt by default, or 12cm, 86mm, 3.4in."),
    ] = None,
    page_height: Annotated[
        str | None, option(metavar="LENGTH", help="Where a PDF starts a new page.")
    ] = None,
    style: Annotated[str | None, option(metavar="NAME", help="bw (the default) or colour.")] = None,
    font_size: Annotated[
        float | None, option(metavar="POINTS", help="Of your paper: 10 by default. The diagrams follow it.")
    ] = None,
    symbol: Annotated[
        list[str] | None, option(metavar="NAME=LATEX", help="Your own LaTeX for a name. May be repeated.")
    ] = None,
    move: Annotated[
        list[str] | None,
        option(metavar="2:v1=DX,DY", help="Move one vertex of one diagram, in points. May be repeated."),
    ] = None,
    names: Annotated[bool, option("--names", metavar=None, help="Show the names that --move takes.")] = False,
    dpi: Annotated[float | None, option(metavar="N", help="Of a PNG: 300 by default.")] = None,
) -> Figures:
    moves = {name: shift.split(",") for name, shift in assignments(move, "--move 2:v1=4,-3").items()}
    given = {
        "form": form,
        "view": view,
        "select": select,
        "columns": columns,
        "style": style,
        "font_size": font_size,
        "dpi": dpi,
        "page_width": page_width,
        "page_height": page_height,
        "names": names or None,
        "moves": moves or None,
        "symbols": assignments(symbol, r"--symbol 'a=\alpha'") or None,
    }
    options = {name: value for name, value in given.items() if value is not None}
    if output or options:
        from wickery import render

        render.check_figures(output or [], **options)
    if not output and set(options) - {"page_width"}:
        raise WickeryError(
            "The options of a figure were given, but no file to draw it in.", fix="Add -o FILE.svg."
        )
    return Figures(tuple(output or ()), options)


FigureOptions = Annotated[Figures, Group(read_figures)]
