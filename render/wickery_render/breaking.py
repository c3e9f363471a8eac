"""Long algebra, broken into lines where a compositor would break it."""

from __future__ import annotations

import re
from bisect import bisect_right
from typing import NamedTuple

from wickery_render.atoms import Atom, atoms, joined
from wickery_render.typeset import advances, measure, with_fixed_brackets

INDENT = 12  # of every line but the first
PERMS = re.compile(r"\+\d+\\ \\mathrm\{perm")
TIMES = r"{}\times "
WIDOW = 0.4  # the badness of a very short last line
SLACK = 0.98  # TeX's line may be a little longer than ours


class Break(NamedTuple):
    badness: float
    lead: str  # what the next line starts with


def break_before(last: Atom, ahead: tuple[Atom, ...], depth: int) -> Break | None:
    """The cost of a break between an atom and the next few, inside `depth` brackets."""
    atom = ahead[0]
    if atom.kind in ("close", "punctuation", "space") or last.kind in ("open", "binary", "relation"):
        return None
    if atom.kind in ("binary", "relation"):
        # "+ 2 perms." belongs to the term before it. The empty group keeps the spacing of a binary sign.
        return Break(0.5 * depth + 1.0 * bool(PERMS.match(joined(ahead))), "{}")
    if last.kind == "punctuation":
        return Break(0.7 + 0.7 * depth, "")
    if last.source in ("+", "-") or last.source.isdigit() and atom.head.isdigit():
        return None
    if atom.head == "." or atom.source.startswith(r"\mathrm{perm"):
        return None
    # An operator belongs with what it acts on, and a function with its argument.
    call = last.kind == "ordinary" and not last.below and atom.head in ("(", "[")
    acts = call or last.kind == "operator" or last.head == r"\partial"
    return Break(0.7 + 0.9 * depth + 1.5 * acts, TIMES)


def wrap(latex: str, width: float, size: float) -> list[str]:
    """Lines no wider than `width` with their indent, unless a single atom is."""
    if measure(latex, size).width <= width * SLACK:
        return [latex]
    row = atoms(with_fixed_brackets(latex, size))
    edges = [(x, x + part.width) for part, x in advances(row, size)]
    breaks, depth, last = {}, 0, row[0]
    for place, atom in enumerate(row):
        if place and (found := break_before(last, row[place : place + 10], depth)):
            breaks[place] = found
        depth += (atom.kind == "open") - (atom.kind == "close")
        last = last if atom.kind == "space" else atom

    lines: list[str] = []
    is_sum = any(found.badness == 0 for found in breaks.values())
    start, lead, places = 0, "", list(breaks)
    while True:
        room = width * SLACK - bool(lines) * INDENT - measure(lead + "x", size).width + 0.3 * size
        limit, first = edges[start][0] + room, bisect_right(places, start)
        if edges[-1][1] <= limit or first == len(places):
            return [*lines, lead + joined(row[start:])]
        last_fitting = bisect_right(places, limit, first, key=lambda place: edges[place - 1][1])
        _, end = min(
            (
                breaks[place].badness
                + ((limit - edges[place - 1][1]) / room) ** 2
                + WIDOW * (edges[-1][1] - edges[place][0] < 5.5 * size),
                place,
            )
            for place in places[first : max(last_fitting, first + 1)]
        )
        lines.append(lead + joined(row[start:end]))
        start, lead = end, breaks[end].lead
        lead = r"\quad" * (is_sum and lead == TIMES) + lead  # the rest of a term stands in from the terms
