"""The verdict on a claim: which terms differ, by what, and the diagrams behind them."""

from __future__ import annotations

from dataclasses import dataclass, field
from fractions import Fraction
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from wickery.algebra.term import Polynomial
from wickery.algebra.text import text
from wickery.expansion import Expansion

_SHOWN = 20


class Difference(NamedTuple):
    """A term, or a whole diagram, whose coefficient is wrong."""

    algebra: Polynomial  # without the coefficient
    claimed: Fraction
    actual: Fraction
    diagrams: tuple[int, ...]  # counted from 1, as `expand` lists them
    whole_diagram: bool = False

    def __str__(self) -> str:
        written = text(self.algebra)
        if self.whole_diagram:
            subject = f"diagram {self.diagrams[0]}, {written}"
        else:
            subject = f"the {'constant' if written == '1' else written} term"
        return f"{subject}: you have {self.claimed}, it is {self.actual}"


@dataclass(frozen=True)
class Verdict:
    """True if the claim is right."""

    claim: str  # as it was understood
    differences: tuple[Difference, ...]
    notes: tuple[str, ...]
    expansion: Expansion = field(repr=False)

    def __bool__(self) -> bool:
        return not self.differences

    @property
    def diagrams(self) -> list[int]:
        """The numbers of the diagrams behind the terms that differ."""
        return sorted({number for difference in self.differences for number in difference.diagrams})

    def __str__(self) -> str:
        lines = [
            self.expansion.question,
            f"claim: {self.claim}",
            "",
            f"The claim is {'right' if self else 'wrong'}.",
        ]
        for difference in self.differences[:_SHOWN]:
            numbers = [] if difference.whole_diagram else list(map(str, difference.diagrams))
            listed = ", ".join(numbers[:8] + ["..."] * bool(numbers[8:]))
            lines.append(f"  {difference}" + f" (diagram{'s' * bool(numbers[1:])} {listed})" * bool(numbers))
        if more := self.differences[_SHOWN:]:
            lines.append(f"  and {len(more):,} more, which --json lists")
        return "\n".join([*lines, *self.notes])

    def to_json(self) -> dict[str, Any]:
        differences = [
            {
                "term": text(d.algebra),
                "claimed": str(d.claimed),
                "actual": str(d.actual),
                "diagrams": list(d.diagrams),
                "whole_diagram": d.whole_diagram,
            }
            for d in self.differences
        ]
        return {
            "question": self.expansion.question,
            "claim": self.claim,
            "right": bool(self),
            "order": self.expansion.through,
            "differences": differences,
            "notes": list(self.notes),
        }

    def save(self, path: str | PathLike[str], **options: Any) -> list[Path]:
        """Draw the diagrams behind the terms that differ, or all of them if there are none."""
        return self.expansion.save(path, **{"select": self.diagrams or None, **options})

    def _repr_pretty_(self, printer: Any, _: bool) -> None:
        printer.text(str(self))
