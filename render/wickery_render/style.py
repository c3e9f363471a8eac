"""Sizes, pens and symbols: everything about a figure's look that an author may want to change."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from wickery.errors import WickeryError, nearest

BLACK, WHITE = "#000000", "#ffffff"
DIRECTIONS = 6  # pens for directions, after which they repeat


class Pen(NamedTuple):
    colour: str = BLACK  # of a line, an outline or a label
    width: float = 0.6
    fill: str | None = None
    dash: tuple[float, ...] = ()  # lengths on and off. Ends are round, so a length of 0 is a dot


def direction_pen(number: int) -> str:
    """The pen of the direction with this number, counted from 0."""
    return f"direction {number % DIRECTIONS + 1}"


DASHES = [(0, 1.9), (2.6, 2.2), (3.4, 1.9, 0, 1.9), (0, 1.5, 0, 3.6), (6, 2.2), (3.4, 1.7, 0, 1.7, 0, 1.7)]
INK = {
    "line": Pen(),  # a covariance, or a field without a direction
    "strand": Pen(),  # a neuron index, or one side of a double line
    "sample": Pen(width=0.5, dash=(2.2, 1.8)),  # a sample index, beside a neuron's strand
    "wave": Pen(),
    "bracket": Pen(width=0.5),  # of a contraction
    "blob": Pen(fill="#d4d4d4"),
    "vertex": Pen(fill=WHITE),
    "tensor": Pen(fill=WHITE),
    "constant": Pen(fill=WHITE),
    "dot": Pen(fill=BLACK),
    "leaf": Pen(fill=WHITE),
    "label": Pen(),
    "loop label": Pen(),  # the n of a closed loop
    "mark": Pen("#cc0000", 0.2, "#cc0000"),  # a coordinate, when they are shown
    "name": Pen("#cc0000"),  # its name
    "tag": Pen("#cc0000", 0.2, WHITE),  # and the card that bears it
    "rule": Pen(width=0.7),  # of a table
    "head rule": Pen(width=0.4),
    "thin rule": Pen("#b3b3b3", 0.3),
    **{direction_pen(k): Pen(width=0.9 if dash[0] == 0 else 0.7, dash=dash) for k, dash in enumerate(DASHES)},
}

# Hues that readers with the common colour deficiencies tell apart. The dashes stay, for a grey printer.
HUES = ["#0072b2", "#d55e00", "#009e73", "#aa4499", "#b8860b", "#56606b"]
COLOUR = {
    **INK,
    "strand": Pen(HUES[0]),
    "loop label": Pen(HUES[0]),
    "bracket": Pen(HUES[0], 0.5),
    "blob": Pen(fill="#ccd9e6"),
    "vertex": Pen(fill="#fdeecd"),
    "tensor": Pen(fill="#fdeecd"),
    "constant": Pen(fill="#dff0e3"),
    **{direction_pen(k): INK[direction_pen(k)]._replace(colour=hue) for k, hue in enumerate(HUES)},
}


@dataclass(frozen=True)
class Style:
    """Lengths are in points."""

    font_size: float = 10  # of the algebra
    label_size: float = 8  # of the labels inside a diagram
    unit: float = 28  # the length of a plain line
    blob_radius: float = 9
    vertex_radius: float = 6  # at least: a disc grows to hold its name
    dot_radius: float = 1.5
    spacing: float = 3  # between the two sides of a double line
    clearance: float = 2  # around a label
    gap: float = 2.2  # how far a line is broken on each side of a crossing
    background: str | None = WHITE  # of an SVG or a PNG. With None the page shows through
    pens: Mapping[str, Pen] = field(default_factory=lambda: INK, hash=False, repr=False)
    symbols: Mapping[str, str] = field(default_factory=dict, hash=False)  # a name, and its LaTeX

    @staticmethod
    def colour(**changes: Any) -> Style:
        """The colour style. `Style()` is black and white."""
        return Style(pens=COLOUR, **changes)

    @property
    def lengths(self) -> dict[str, float]:
        return {name: value for name, value in vars(self).items() if isinstance(value, int | float)}

    def for_type(self, font_size: float) -> Style:
        """A copy for a paper in larger or smaller type, with every length in proportion."""
        ratio = font_size / self.font_size
        changes: dict[str, Any] = {name: length * ratio for name, length in self.lengths.items()}
        changes |= {"font_size": font_size, "label_size": round(self.label_size * ratio)}  # as TeX has them
        pens = {
            name: pen._replace(width=pen.width * ratio, dash=tuple(length * ratio for length in pen.dash))
            for name, pen in self.pens.items()
        }
        return replace(self, pens=pens, **changes)

    def with_pen(self, name: str, **changes: Any) -> Style:
        """A copy with one pen changed: `style.with_pen("blob", fill="#ffeecc")`."""
        for word, known in [(name, list(self.pens)), *((key, list(Pen._fields)) for key in changes)]:
            if word not in known:
                raise WickeryError(f"A style has no {word!r}.", fix=nearest(word, known))
        return replace(self, pens={**self.pens, name: self.pens[name]._replace(**changes)})


STYLES = {"bw": Style(), "colour": Style.colour()}
