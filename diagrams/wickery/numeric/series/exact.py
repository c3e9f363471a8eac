"""The series in fractions, and as formulas in the depth."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from graphlib import CycleError, TopologicalSorter

import numpy as np
import sympy

from wickery.errors import WickeryError
from wickery.numeric.arithmetic import EXACT, Array
from wickery.numeric.formula import symbol
from wickery.numeric.gaussian.stein import has_closed_form
from wickery.numeric.network import LAYER
from wickery.numeric.series.job import Job, Solution
from wickery.numeric.series.program import Program, layout
from wickery.numeric.series.recurrence import (
    ONE,
    Law,
    at,
    law_of,
    no_closed_form,
    one_below,
    simplified,
    solved,
)
from wickery.numeric.series.run import SCHEDULES, Run, closure, plan

MAX_CLOSED_FORMS = 2000


def _run(job: Job, programs: Iterable[Program]) -> Run:
    network, sigma = job.network, job.network.activation
    if any(getattr(network, name).formula.has(sympy.Float) for name in SCHEDULES.values()):
        raise WickeryError(
            f"The critical point of {sigma} is known only as a decimal.",
            fix="Give --cw and --cb as fractions.",
        )
    if sigma.kinks and any(job.subsets.count(rank) for each in programs for rank in each.moments if rank > 1):
        raise WickeryError(
            f"An exact answer for {sigma} takes one input at a time, and this has several in one average.",
            fix="Name one sample, or give --depth a number and leave out --exact.",
        )
    for row in job.rows if sigma.kinks and network.cb.exact(1) == 0 else ():
        if not network.inputs[row].any() or network.cw.exact(1) == 0:
            raise WickeryError(
                f"For input {row}, z is 0 in every network, and sits on the kink of {sigma}.",
                fix="Use an input that is not zero, or let Cb be positive.",
            )
    return Run(network, job.rows, job.subsets, EXACT)


def _tidy(value: sympy.Expr) -> sympy.Expr:
    """Factored, for each exponential apart, and in plain symbols, which are equal to a user's own."""
    if not value.free_symbols:
        return simplified(value)
    groups = defaultdict(list)
    for term in sympy.Add.make_args(sympy.expand_mul(value, deep=False) if value.is_Mul else value):
        growth = sympy.Mul(*(f for f in sympy.Mul.make_args(term) if f.is_Pow and f.exp.free_symbols))
        groups[growth].append(term / growth)
    plain = {known: sympy.Symbol(known.name) for known in value.free_symbols}
    parts = []
    for growth, terms in groups.items():
        # Factored last, since SymPy multiplies 20*(L - 1) out whenever it rebuilds the product.
        factored = sympy.factor(sympy.Add(*terms).xreplace(plain))
        parts.append(factored if growth == 1 else growth.xreplace(plain) * factored)
    return sympy.Add(*parts)


def _series(job: Job, values: Array, run: Run) -> list[Array]:
    return [np.frompyfunc(_tidy, 1, 1)(array) for array in job.with_deltas(job.assembled(values, run))]


def in_fractions(job: Job) -> Solution:
    if not has_closed_form(job.network.activation):
        raise WickeryError(
            f"The averages of {job.network.activation} are not fractions.",
            fix="--exact takes a polynomial activation, or one that is linear on each side of z = 0.",
        )
    programs = plan(job.wanted, job.stages, job.network, job.subsets, job.wanted)
    run = _run(job, programs)
    return Solution(_series(job, job.recorded(programs, run.states(programs)), run), [])


def _laws(run: Run, program: Program, stage: int, state: Array) -> list[Law]:
    """Each unknown's law in the stage, for a program that maps its unknowns to themselves, from one state.

    Under a scale-invariant activation the equations are triangular, and each is linear in its own unknown.
    """
    # Only the kernel's diagonal stands under a root, so it does no harm to call them all positive.
    symbols = [sympy.Dummy(positive=True) for _ in state]
    equations = dict(zip(symbols, run.advance(program, LAYER, EXACT.array(symbols))))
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


def in_closed_form(job: Job, offset: int) -> Solution:
    """The stage is the depth plus `offset`. The job's last stage anchors the formulas, and the others test them."""
    network = job.network
    if not network.activation.slopes:
        raise WickeryError(
            f"A closed form in the depth needs a scale-invariant activation, and {network.activation} is not.",
            fix="Give --depth a number, or use relu, leaky_relu(a), abs or linear.",
        )
    unknowns = closure(job.wanted, network)
    if (size := layout(unknowns, job.subsets)[1]) > MAX_CLOSED_FORMS:
        raise WickeryError(
            f"This needs {size:,} closed forms, and the limit is {MAX_CLOSED_FORMS:,}.",
            fix="Name fewer samples, or lower --order.",
        )
    programs = plan(job.wanted, job.stages, network, job.subsets, unknowns)
    run = _run(job, programs)
    states = list(run.states(programs))
    laws = _laws(run, programs[-1], job.stages[-1], states[-1])
    depth = symbol(str(network.depth))
    formulas = EXACT.array([[at(laws[place], depth + offset) for place in job.places(programs[-1])]])
    differences = zip(job.stages, formulas - job.recorded(programs, states))
    wrong = [k for k, row in differences if any(sympy.cancel(d.subs(depth, k - offset)) != 0 for d in row)]
    least = max(wrong, default=job.stages[0] - 1) + 1 - offset
    notes = [f"The closed form holds from {depth} = {least} on."] * (least > 1)
    if any(ratio.free_symbols for law in laws for ratio, _ in law):
        notes.append("Where a denominator vanishes, as at criticality, take the limit.")
    return Solution(_series(job, formulas, run), notes)
