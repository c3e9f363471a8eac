"""A plot as plain data. `wickery.render.plot` turns it into a figure.

Labels are text in which mathematics stands between dollar signs. Pass a user's words through `literal`.
"""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

Scale = Literal["linear", "log"]
_IN_MATH = {"\\": r"\backslash", "^": r"{}^\wedge", "~": r"\sim", **{c: "\\" + c for c in "_{}$"}}


@dataclass(frozen=True)
class Series:
    """Theory is a line, a simpler law beside it is dashed, and measurements are points with error bars.

    Series of one `group` share a colour. A series without a group has a colour of its own. Series with one
    label share an entry in the legend, and a series without a label has none.
    """

    label: str
    x: Sequence[float]
    y: Sequence[float]
    kind: Literal["line", "dashed", "points"] = "line"
    errors: Sequence[float] = ()
    group: int | None = None


@dataclass(frozen=True)
class Panel:
    series: tuple[Series, ...]
    x_label: str
    y_label: str
    x_scale: Scale = "linear"
    y_scale: Scale = "linear"
    title: str = ""
    levels: tuple[float, ...] = ()  # heights that are marked by a thin horizontal line


@dataclass(frozen=True)
class Plot:
    """Panels side by side, in rows of at most `columns`."""

    panels: tuple[Panel, ...]
    columns: int = 2


def literal(text: str) -> str:
    """A label that shows `text` as it is. What TeX's text font lacks is taken from its math fonts."""
    return re.sub(
        r"[\\^~_{}$<>|]+|[^ -~]+",
        lambda run: "$" + "".join(f"{{{_IN_MATH.get(c, c)}}}" for c in run[0]) + "$",
        " ".join(text.split()),
    )
