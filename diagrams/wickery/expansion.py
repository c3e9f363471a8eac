"""The answer to a question: its diagrams as a stream, their tally by order, and their sum."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cached_property
from os import PathLike
from typing import TYPE_CHECKING, Any, NamedTuple

from wickery.algebra.arithmetic import collect
from wickery.algebra.relabelling import NO_RELABELLING, Relabellings, orbit_sum
from wickery.algebra.term import Polynomial
from wickery.diagram import Diagram
from wickery.notation.symbols import Symbols

if TYPE_CHECKING:
    from pathlib import Path

    import sympy
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


class Order(NamedTuple):
    order: int
    diagrams: int
    weight: Fraction  # the sum of coefficient times perms


def tally(diagrams: Iterable[Diagram]) -> tuple[Order, ...]:
    rows: dict[int, Order] = {}
    for diagram in diagrams:
        order, count, weight = rows.get(diagram.order, (diagram.order, 0, Fraction(0)))
        rows[order] = Order(order, count + 1, weight + diagram.coefficient * diagram.perms)
    return tuple(sorted(rows.values()))


@dataclass(frozen=True)
class Expansion:
    """Nothing is computed until it is asked for. Iterating streams the diagrams and keeps none."""

    question: str  # as it was understood, in the notation
    question_latex: Callable[[Symbols], str] = field(repr=False)  # given the user's own symbols
    stream: Callable[[], Iterator[Diagram]] = field(repr=False)  # by rising order
    # An engine gives these two where it has a faster way than going through the diagrams.
    count: Callable[[], tuple[Order, ...]] | None = field(default=None, repr=False)
    add_up: Callable[[], Polynomial] | None = field(default=None, repr=False)
    relabellings: Relabellings = field(default=NO_RELABELLING, repr=False)  # what `perms` counts
    notes: tuple[str, ...] = ()  # conventions, the order reached, or why the answer is zero
    remainder: str = ""  # in LaTeX, what a truncated series leaves out: "O(1/n^{2})"
    through: int | None = None  # the last order of a series in 1/n

    def __iter__(self) -> Iterator[Diagram]:
        return iter(self.diagrams) if "diagrams" in vars(self) else self.stream()

    @cached_property
    def diagrams(self) -> tuple[Diagram, ...]:
        return tuple(self.stream())

    @cached_property
    def orders(self) -> tuple[Order, ...]:
        return self.count() if self.count and "diagrams" not in vars(self) else tally(self)

    @property
    def leading(self) -> int | None:
        return self.orders[0].order if self.orders else None

    @cached_property
    def total(self) -> Polynomial:
        """The sum, with every relabelling written out and like terms collected."""
        if self.add_up:
            return self.add_up()
        return collect(term for d in self for term in orbit_sum(d.terms, d.perms, self.relabellings))

    @property
    def algebra(self) -> str:
        from wickery.algebra.text import text

        return text(self.total)

    @property
    def latex(self) -> str:
        from wickery.algebra.latex import latex

        return latex(self.total)

    def to_sympy(self) -> sympy.Expr:
        from wickery.algebra.symbolic import to_sympy

        return to_sympy(self.total)

    def save(self, path: str | PathLike[str], **options: Any) -> list[Path]:
        """Write a figure. The suffix picks the format."""
        from wickery import render

        return render.save(self, path, **options)

    def draw(self, ax: Axes, **options: Any) -> Artist:
        """Draw into a matplotlib axes."""
        from wickery import render

        return render.draw(self, ax, **options)

    def __str__(self) -> str:
        from wickery.listing import listing

        return "\n".join(listing(self))

    def _repr_mimebundle_(self, **_: Any) -> dict[str, str]:
        from wickery import render

        return render.notebook_expansion(self)
