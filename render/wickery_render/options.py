"""What an author may ask of a figure, checked once, before any work."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from inspect import signature
from math import isfinite
from numbers import Real
from typing import Any

from matplotlib.colors import is_color_like

from wickery.errors import WickeryError, nearest
from wickery_render.layout import VIEWS
from wickery_render.scene import Point
from wickery_render.style import STYLES, Style
from wickery_render.typeset import setting

FORMS = ("table", "equation", "diagrams", "picture")
COLUMNS = ("number", "diagram", "order", "multiplicity", "symmetry", "perms", "factor", "power", "algebra")
UNITS = {"": 1, "pt": 1, "bp": 1, "px": 0.75, "pc": 12, "mm": 72 / 25.4, "cm": 72 / 2.54, "in": 72}
PAGE_WIDTH = 450
SHORTEST, LONGEST = 72, 14_400  # a page of PDF ends at 200 inches
MOST_DIAGRAMS = 5_000
LONGEST_SYMBOL = 200


@dataclass(frozen=True)
class Options:
    style: Style
    symbols: tuple[str, ...]  # the names that this figure must have, unlike those in a style for many figures
    form: str | None
    view: str | None
    select: tuple[int, ...] | None  # the diagrams' numbers, from 1, in the order wanted
    columns: tuple[str, ...] | None
    page_width: float
    page_height: float | None
    moves: Mapping[tuple[int | None, str], Point]  # by diagram (None for all) and coordinate
    names: bool
    dpi: float | None


def choice(word: str, choices: Iterable[str], what: str) -> str:
    if word not in list(choices):
        raise WickeryError(f"There is no {what} {word!r}.", fix=nearest(str(word), list(choices)))
    return word


def length(value: float | str, what: str) -> float:
    """In points, from a number of points or a length such as "8.6cm"."""
    found = re.fullmatch(r"\s*(\d+\.?\d*|\.\d+)\s*([a-z]*)\s*", str(value))
    if not found or found[2] not in UNITS:
        raise WickeryError(
            f"The {what} {value!r} is not a length.", fix="Write it as 345pt, 12cm, 86mm or 3.4in."
        )
    points = float(found[1]) * UNITS[found[2]]
    if not SHORTEST <= points <= LONGEST:
        raise WickeryError(
            f"The {what} is {points:g} points, and must be from {SHORTEST} to {LONGEST}.",
            fix="A bare number counts points. Other units are written out: 12cm, 86mm, 3.4in.",
        )
    return points


def too_many(what: str) -> WickeryError:
    return WickeryError(
        f"A figure holds at most {MOST_DIAGRAMS:,} diagrams, and {what} has more.",
        fix=f"Group them with --perms, or draw a part with --select 1-{MOST_DIAGRAMS // 10}.",
    )


def selection(select: str | int | Iterable[int]) -> tuple[int, ...]:
    """Numbers from 1, out of "1,4-6" or [1, 4, 5, 6]."""
    pieces = select.split(",") if isinstance(select, str) else [select] if isinstance(select, int) else select
    numbers: dict[int, None] = {}
    for piece in pieces:
        found = re.fullmatch(r"\s*(\d{1,9})\s*(?:-\s*(\d{1,9})\s*)?", str(piece))
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (0, 0)
        if not 1 <= first <= last:
            raise WickeryError(
                f"Cannot select {piece!r}.", fix="Diagrams are numbered from 1: select them as in 2 or 1,4-6."
            )
        numbers |= dict.fromkeys(range(first, min(last, first + MOST_DIAGRAMS) + 1))
        if len(numbers) > MOST_DIAGRAMS:
            raise too_many("the selection")
    if not numbers:
        raise WickeryError("The selection is empty.", fix="Leave it out to draw every diagram.")
    return tuple(numbers)


def move(target: str, shift: Sequence[float | str]) -> tuple[tuple[int | None, str], Point]:
    """From "2:v1" or "v1", and how far to the right and up."""
    found = re.fullmatch(r"(?:([1-9]\d{0,8}):)?([\w-]+)", str(target).strip())
    try:
        dx, dy = map(float, shift)
    except (TypeError, ValueError):
        found = None
    if not found or not all(isfinite(d) and abs(d) <= 1000 for d in (dx, dy)):
        raise WickeryError(
            f"Cannot move {target!r} by {shift!r}.",
            fix='For v1 of diagram 2, 4 points right, 3 down: --move 2:v1=4,-3, or moves={"2:v1": (4, -3)}',
        )
    return (int(found[1]) if found[1] else None, found[2]), (dx, dy)


def within(value: float, low: float, high: float, what: str) -> float:
    if not isinstance(value, Real) or not low <= value <= high:
        raise WickeryError(f"The {what} is {value!r}, and must be a number from {low} to {high}.")
    return value


def checked_style(style: Style | str, font_size: float | None, symbols: Mapping[str, str]) -> Style:
    if not isinstance(style, Style):
        style = STYLES[choice("colour" if style == "color" else style, STYLES, "style")]
    for name, size in style.lengths.items():
        if not 0 < size <= 200:
            raise WickeryError(f"The style's {name} is {size}, and must be above 0 and at most 200 points.")
    if font_size is not None:
        style = style.for_type(within(font_size, 6, 40, "font size"))
    for name in Style().pens:
        if name not in style.pens:
            raise WickeryError(f"The style has no pen {name!r}.", fix="Change pens with Style().with_pen.")
    for name, pen in style.pens.items():
        within(pen.width, 0, 200, f"width of the pen {name!r}")
        if len(pen.dash) % 2 or pen.dash and not (min(pen.dash) >= 0 and 0.5 <= sum(pen.dash) <= 200):
            raise WickeryError(
                f"The dash of the pen {name!r} is {pen.dash}.",
                fix="Give pairs of lengths on and off, in points, such as (3, 2), or () for a solid line.",
            )
    for colour in (style.background, *(c for pen in style.pens.values() for c in (pen.colour, pen.fill))):
        if colour is not None and not is_color_like(colour):
            raise WickeryError(f"{colour!r} is not a colour.", fix='Write it as "#0072b2", or by its name.')
    merged = {name: latex.strip().strip("$") for name, latex in {**style.symbols, **symbols}.items()}
    for name, latex in merged.items():
        if not latex or len(latex) > LONGEST_SYMBOL or re.search(r"(?<!\\)[$%#&]|[^ -~]", latex):
            raise WickeryError(
                f"The symbol for {name} must be 1 to {LONGEST_SYMBOL} characters of LaTeX mathematics, "
                "in ASCII and without $, %, # or &.",
                fix=rf"For example: --symbol '{name}=\mathcal{{K}}'.",
            )
        setting(latex, style.font_size)  # refuses braces that do not match
    return replace(style, symbols=merged)


def read_options(
    *,
    form: str | None = None,
    view: str | None = None,
    select: str | int | Iterable[int] | None = None,
    columns: str | Sequence[str] | None = None,
    page_width: float | str | None = None,
    page_height: float | str | None = None,
    style: Style | str = "bw",
    font_size: float | None = None,
    symbols: Mapping[str, str] | None = None,
    moves: Mapping[str, Sequence[float | str]] | None = None,
    names: bool = False,
    dpi: float | None = None,
    **unknown: Any,
) -> Options:
    for name in unknown:
        choice(name, list(signature(read_options).parameters)[:-1], "figure option")
    if isinstance(columns, str):
        columns = [column.strip() for column in columns.split(",")]
    return Options(
        style=checked_style(style, font_size, symbols or {}),
        symbols=tuple(symbols or ()),
        form=None if form is None else choice(form, FORMS, "form"),
        view=None if view is None else choice(view, VIEWS, "view"),
        select=None if select is None else selection(select),
        columns=tuple(dict.fromkeys(choice(column, COLUMNS, "column") for column in columns))
        if columns
        else None,
        page_width=PAGE_WIDTH if page_width is None else length(page_width, "page width"),
        page_height=None if page_height is None else length(page_height, "page height"),
        moves=dict(move(target, shift) for target, shift in (moves or {}).items()),
        names=names,
        dpi=None if dpi is None else within(dpi, 10, 2400, "resolution in dpi"),
    )
