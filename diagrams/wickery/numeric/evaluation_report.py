"""An evaluation as text, as JSON and as a plot against depth."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import sympy

from wickery.errors import WickeryError
from wickery.network.expand import power_of_n
from wickery.notation.parser import parse
from wickery.notation.spelling import spell_latex
from wickery.notation.syntax import Name, flat
from wickery.numeric.contributions import Contributions, ntk_contributions
from wickery.numeric.formula import Floats
from wickery.plot import Panel, Plot, Series

if TYPE_CHECKING:
    from wickery.numeric.evaluate import Evaluation

MAX_ROWS = 1000
MAX_CURVES = 12


def _plain(value: Any) -> Any:
    """Floats stay numbers, and exact values become strings in SymPy's syntax."""
    array = np.asarray(value)
    return (array if array.dtype == float else np.asarray(np.frompyfunc(str, 1, 1)(array))).tolist()


def _number(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.7g}"
    return str(value.evalf(7) if value.has(sympy.Float) else value)


def _table(rows: Sequence[Sequence[str]], left: int = 0) -> list[str]:
    """Columns to the right, but for the last `left`."""
    sizes = [max(map(len, column)) for column in zip(*rows)]
    sizes[len(sizes) - left :] = [0] * left
    return ["  " + "   ".join(cell.rjust(size) for cell, size in zip(row, sizes)) for row in rows]


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """An evaluation, with the parts that take a further pass if they are chosen."""

    result: Evaluation
    shares: bool = False
    layers: bool = False
    contributions: bool = False

    @cached_property
    def _contributions(self) -> Contributions:
        tree = parse(self.result.question)
        slots = flat(tree.slots) if isinstance(tree, Name) and tree.name == "Theta" and not tree.layer else []
        if not slots or isinstance(slots[0].name, str) and slots[0].name == slots[1].name:
            raise WickeryError(
                "--contributions splits the NTK at infinite width, and this is something else.",
                fix="Ask for Theta[0,1], or for Theta[a,b].",
            )
        first, second = (slot.name if isinstance(slot.name, int) else None for slot in slots)
        return ntk_contributions(self.result.network, first, second, self.result.exact)

    def to_json(self) -> dict[str, Any]:
        result, more = self.result, dict[str, Any]()
        if result.network.n:
            more |= {"width": result.network.n, "value": _plain(result.at())}
        if self.shares:
            more["shares"] = [
                {"order": diagram.order, "algebra": diagram.algebra, "series": [*map(_plain, series)]}
                for diagram, series in result.shares
            ]
        if self.layers:
            more["layers"] = [{"layer": l, "series": [*map(_plain, s)]} for l, s in result.layers.items()]
        if self.contributions:
            more["contributions"] = {
                name: _plain(part) for name, part in self._contributions._asdict().items()
            }
        return {
            "question": result.question,
            "series": [_plain(coefficient) for coefficient in result.series],
            "first": result.first,
            "order": result.order,
            "indices": list(result.indices),
            **more,
            "notes": list(result.notes),
            "conventions": result.conventions(),
        }

    def _rows(self, columns: Sequence[Any]) -> Iterator[list[str]]:
        """For each entry of a tensor, its samples and its value in each column."""
        arrays = [np.asarray(column) for column in columns]
        for count, at in enumerate(np.ndindex(arrays[0].shape)):
            if count == MAX_ROWS:
                yield ["..."] * (len(at) + len(arrays))
                return
            yield [*map(str, at), *(_number(array[at]) for array in arrays)]

    def _series(self) -> list[str]:
        result, n = self.result, self.result.network.n
        if result.indices:
            heading = [*result.indices, *self._powers, *[f"at n = {n}"] * bool(n)]
            rows = self._rows([*result.series, *([result.at()] if n else [])])
            size = result.series[0].size
            more = [f"These are {MAX_ROWS:,} of {size:,} entries. --json gives all."] * (size > MAX_ROWS)
            return [result.question, *_table([heading, *rows]), *more]
        terms = [_term(c, power) for power, c in zip(result.powers, result.series) if c != 0] or ["0"]
        total = " + ".join([*terms, f"O({_power(result.order + 1)})"]).replace("+ -", "- ")
        return [f"{result.question} = {total}", *([f"At n = {n}: {_number(result.at())}"] if n else [])]

    @property
    def _powers(self) -> list[str]:
        return [_power(power) for power in self.result.powers]

    def __repr__(self) -> str:
        result = self.result
        lines, indices = [*self._series(), *result.notes], result.indices
        if self.shares:
            rows = [
                [str(number), *row, "" if place else diagram.algebra]
                for number, (diagram, series) in enumerate(result.shares, 1)
                for place, row in enumerate(self._rows(series))
            ]
            lines += ["", *_table([["diagram", *indices, *self._powers, "algebra"], *rows], left=1)]
        if self.layers:
            rows = [[str(l), *row] for l, series in result.layers.items() for row in self._rows(series)]
            lines += ["", *_table([["layer", *indices, *self._powers], *rows])]
        if self.contributions:
            parts = enumerate(zip(*self._contributions), 1)
            rows = [[str(layer), *row] for layer, pair in parts for row in self._rows(pair)]
            lines += ["", *_table([["from layer", *indices, "biases", "weights"], *rows])]
        return "\n".join(line.rstrip() for line in [*lines, "", *result.conventions()])


def _power(power: int) -> str:
    return power_of_n(power) if power else "1"


def _term(coefficient: Any, power: int) -> str:
    text = _number(coefficient)
    if not power:
        return text
    whole = f"({text})" if getattr(coefficient, "is_Add", False) or "/" in text else text
    return whole + (_power(power).removeprefix("1") if power > 0 else f" {_power(power)}")


def against_depth(result: Evaluation) -> Plot:
    """A panel for each order that does not vanish, with a curve for each distinct entry."""
    layers = list(result.layers)
    try:
        values = np.array(list(result.layers.values()), dtype=float)
    except TypeError:
        raise WickeryError(
            "This holds symbols, so it cannot be plotted.", fix="Give each a number."
        ) from None
    question = f"${spell_latex(parse(result.question), 'mathtext')}$"
    entries = values.reshape(*values.shape[:2], -1).T  # [entry, power, layer]
    curves: dict[tuple[int, ...], Floats] = {}
    for at, entry in zip(np.ndindex(values.shape[2:]), entries):  # equal entries are drawn once
        if not any(np.allclose(entry, old, rtol=1e-9, atol=0) for old in curves.values()):
            curves[at] = entry
        if len(curves) > MAX_CURVES:
            raise WickeryError(
                f"This has more than {MAX_CURVES} distinct entries, which are too many for one plot.",
                fix="Give some of the samples by number, or repeat them, as in V[a,a,a,a].",
            )
    shown = [k for k in range(len(result.series)) if values[:, k].any()] or [0]
    panels = []
    for k in shown:
        series = tuple(
            Series(", ".join(f"${a}={row}$" for a, row in zip(result.indices, at)), layers, entry[k].tolist())
            for at, entry in curves.items()
        )
        power, sizes = result.powers[k], values[:, k][values[:, k].reshape(len(layers), -1).any(axis=1)]
        spread = sizes.size and sizes.min() > 0 and sizes.max() > 1000 * sizes.min()
        title = f"coefficient of ${_latex_power(power)}$" if power or shown[1:] else ""
        panels.append(
            Panel(series, r"layer $\ell$", question, y_scale="log" if spread else "linear", title=title)
        )
    return Plot(tuple(panels))


def _latex_power(power: int) -> str:
    n = "n" if abs(power) == 1 else f"n^{{{abs(power)}}}"
    return f"1/{n}" if power > 0 else n
