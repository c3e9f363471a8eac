"""The library's one way to the renderer. It loads matplotlib, so import it only where a figure is wanted."""

from __future__ import annotations

import gc
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from os import PathLike, fspath
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wickery import output
from wickery.diagram import Diagram
from wickery.errors import WickeryError
from wickery_render.entries import Sum, sum_of
from wickery_render.export import FORMATS, PLOT_METADATA, as_svg, compose, plot_bytes
from wickery_render.options import Options, read_options
from wickery_render.paint import own_settings, refuse_macros
from wickery_render.style import Style

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

    from wickery.expansion import Expansion
    from wickery.plot import Plot

__all__ = ["Style", "check_figures", "check_plot_target", "draw", "plot", "save", "save_all"]

Target = str | PathLike[str]
NOTEBOOK_DIAGRAMS = 12


def numbered(path: Target, number: int) -> Path:
    """The file for one diagram: in its name, {} stands for the number."""
    whole = Path(path)
    return whole.parent / whole.name.replace("{}", str(number))


def check_figures(paths: Sequence[Target], **options: Any) -> Options:
    """Refuse a suffix, a path or an option that cannot serve, before any work is done."""
    for path in paths:
        output.check_target(numbered(path, 1), tuple(FORMATS))
    chosen = read_options(**options)
    if any(Path(path).suffix.lower() != ".tex" for path in paths):
        refuse_macros(chosen.style)
    return chosen


@contextmanager
def _rare_collections() -> Iterator[None]:
    """A sheet is a heap of tuples that all stay alive. Searching it for garbage took a quarter of the time."""
    before = gc.get_threshold()
    gc.set_threshold(before[0] and max(before[0], 100_000))
    try:
        yield
    finally:
        gc.set_threshold(*before)


@_rare_collections()
def save_all(subject: Expansion | Diagram, paths: Sequence[Target], **options: Any) -> list[Path]:
    """Lay out once, and write each of the figures, or none if one is refused. Gives the files written."""
    chosen = check_figures(paths, **options)
    shown = sum_of(subject, chosen)
    files: dict[Path, Sum] = {}
    for path in paths:
        if "{}" not in Path(path).name:
            files[Path(path)] = shown
        elif not shown.entries:
            raise WickeryError(
                f"The sum has no diagrams to write to {fspath(path)}.", fix="Leave out the {}."
            )
        else:
            files |= {numbered(path, entry.number): Sum((entry,)) for entry in shown.entries}
    for file in files:
        output.check_target(file, tuple(FORMATS))
    with own_settings():
        contents = {file: FORMATS[file.suffix.lower()](part, chosen) for file, part in files.items()}
    for file, content in contents.items():
        output.write(file, content)
    return list(files)


def save(subject: Expansion | Diagram, path: Target, **options: Any) -> list[Path]:
    """Write a figure, or one for each diagram if the name holds {}. The suffix picks the format."""
    return save_all(subject, [path], **options)


def draw(
    subject: Expansion | Diagram,
    ax: Axes,
    at: tuple[float, float] | None = None,
    scale: float = 1,
    **options: Any,
) -> Artist:
    """Fill a matplotlib axes, or stand `at` a point of its data, at `scale` times the printed size."""
    from wickery_render.artist import Picture, fill_axes, inset

    chosen = read_options(**options)
    refuse_macros(chosen.style)
    picture = Picture(compose(sum_of(subject, chosen), chosen).whole(), chosen.style)
    if at is None:
        fill_axes(picture, ax)
    else:
        inset(picture, ax, at, scale)
    return picture


def bundle(shown: Sum, options: Options, text: str) -> dict[str, str]:
    with own_settings():
        return {"image/svg+xml": as_svg(shown, options).decode(), "text/plain": text}


def notebook_expansion(expansion: Expansion) -> dict[str, str]:
    """A mime bundle with the first diagrams, and a count of them all."""
    first = len(list(islice(expansion, NOTEBOOK_DIAGRAMS)))
    options = read_options(select=range(1, first + 1) or None, page_width=560)
    shown = sum_of(expansion, options)
    count = first if shown.complete else sum(order.diagrams for order in expansion.orders)
    if not shown.complete:
        shown = shown._replace(caption=rf"\text{{The first {first} of {count:,} diagrams.}}")
    return bundle(shown, options, f"{expansion.question}: {count:,} diagram{'s' * (count != 1)}")


def notebook_diagram(diagram: Diagram) -> dict[str, str]:
    """A mime bundle with the picture, its factor and its algebra."""
    options = read_options(page_width=560, form="equation")
    return bundle(sum_of(diagram, options), options, diagram.algebra)


def check_plot_target(path: Target) -> None:
    output.check_target(Path(path), tuple(PLOT_METADATA))


def plot(data: Plot, path: Target, page_width: float | str | None = None) -> None:
    from wickery_render.plots import figure

    check_plot_target(path)
    width = read_options(page_width=page_width).page_width
    output.write(Path(path), plot_bytes(lambda: figure(data, width), Path(path).suffix.lower()))
