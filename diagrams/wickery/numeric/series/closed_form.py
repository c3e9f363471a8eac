"""The unknowns as formulas in the depth. For a scale-invariant activation their equations are triangular."""

from __future__ import annotations

from graphlib import CycleError, TopologicalSorter

import sympy

from wickery.numeric.arithmetic import Array
from wickery.numeric.network import LAYER
from wickery.numeric.series.program import Program
from wickery.numeric.series.recurrence import ONE, Law, law_of, no_closed_form, one_below, solved
from wickery.numeric.series.run import Run


def laws(run: Run, program: Program, stage: int, state: Array) -> list[Law]:
    """Each unknown's law in the stage, for a program that maps its unknowns to themselves, from one state."""
    # Only the kernel's diagonal stands under a root, so it does no harm to call them all positive.
    symbols = [sympy.Dummy(positive=True) for _ in state]
    equations = dict(zip(symbols, run.advance(program, LAYER, run.numbers.array(symbols))))
    values = dict(zip(symbols, state))
    needs = {own: (value.free_symbols & values.keys()) - {own} for own, value in equations.items()}
    try:
        order = list(TopologicalSorter(needs).static_order())
    except CycleError:
        raise no_closed_form() from None
    found: dict[sympy.Symbol, Law] = {}
    below: dict[sympy.Symbol, Law] = {}
    for own in order:
        slope = equations[own].diff(own)
        if slope.has(own) or (gain := law_of(slope, below)).keys() - {(ONE, 0)}:
            raise no_closed_form()
        source = law_of(equations[own].xreplace({own: sympy.S.Zero}), below)
        found[own] = solved(gain.get((ONE, 0), sympy.S.Zero), source, stage, values[own])
        below[own] = one_below(found[own])
    return [found[own] for own in symbols]
