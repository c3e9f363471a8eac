"""Renaming indices, and carrying out Kronecker deltas."""

from fractions import Fraction

from wickery.algebra.pattern import arrange
from wickery.algebra.term import (
    FIXED,
    SUMMED,
    Average,
    Factor,
    Index,
    Monomial,
    Renaming,
    Tensor,
    Term,
    delta,
    indices_of,
    monomial,
    size,
)
from wickery.errors import WickeryError

ZERO = Term(Fraction(0))


def renamed_factor(factor: Factor, renaming: Renaming) -> Factor:
    """The factor with new indices, in the standard order that its symmetry allows."""
    if isinstance(factor, Tensor):
        if not factor.indices:
            return factor
        name, indices, pattern, layer, derivative = factor
        indices = tuple([renaming.get(index, index) for index in indices])
        return Tensor(name, arrange(indices, pattern), pattern, layer, derivative)
    parts = sorted(renamed(part, renaming) for part in factor.parts)
    lines = sorted(tuple(sorted(renaming.get(index, index) for index in line)) for line in factor.lines)
    return Average(factor.name, tuple(parts), tuple(lines))


def renamed(factors: Monomial, renaming: Renaming) -> Monomial:
    return monomial([(renamed_factor(factor, renaming), power) for factor, power in factors])


def rename(term: Term, renaming: Renaming) -> Term:
    return Term(term.coefficient, renamed(term.factors, renaming), term.copies)


def sum_over(term: Term, indices: set[Index]) -> Term:
    """Account for sums over `indices`: each that no longer occurs in the term gives the size of its range."""
    idle = indices.difference(indices_of(term.factors)) if indices else indices
    if not idle:
        return term
    coefficient, factors = term.coefficient, list(term.factors)
    for index in idle:
        values = size(index.name)
        coefficient *= values.coefficient
        factors += values.factors
    return Term(coefficient, monomial(factors), term.copies)


def is_delta(factor: Factor) -> bool:
    return factor.name == "delta" and isinstance(factor, Tensor) and len(factor.indices) == 2


def tied(factors: Monomial) -> list[set[Index]]:
    """The classes of indices that the deltas make equal."""
    classes: dict[Index, set[Index]] = {}
    for factor, _ in factors:
        if isinstance(factor, Tensor) and is_delta(factor):
            first, second = (classes.setdefault(index, {index}) for index in factor.indices)
            if first is not second:
                first |= second
                classes.update(dict.fromkeys(second, first))
    return list({id(members): members for members in classes.values()}.values())


def _survivor(members: set[Index]) -> Index | None:
    """The index that stands for a class of equal ones, or None if they cannot be equal."""
    least = min(members)
    ranges = {index.name for index in members if index.kind == SUMMED or index.pending}
    if least.kind == FIXED:
        clash = any(index.kind == FIXED and index != least for index in members)
        return None if clash or any(r.isdigit() and least.number >= int(r) for r in ranges) else least
    if len(ranges) > 1:
        if not all(r.isdigit() for r in ranges) or any(index.pending for index in members):
            first, second, *_ = sorted(ranges)
            raise WickeryError(
                f"A delta ties a sum over {first} values to a sum over {second} values.",
                fix="Give both sums the same range, as in sum[i:m,j:m](...).",
            )
        if least.kind == SUMMED:
            return min(members, key=lambda index: (int(index.name), index))
    return least


def contract(term: Term) -> Term:
    """Carry out the deltas. Those that remain tie free indices to the least index of their class."""
    classes = tied(term.factors)
    renaming: dict[Index, Index] = {}
    kept: list[tuple[Factor, int]] = []
    # A summed index can also drop out when its factor cancels against a negative power.
    sums = {i for factor, power in term.factors if power < 0 for i in indices_of(((factor, 1),))}
    if not classes and not sums:
        return term
    for members in classes:
        survivor = _survivor(members)
        if survivor is None:
            return ZERO
        renaming |= dict.fromkeys(members, survivor)
        kept += [(delta(survivor, index), 1) for index in members if index != survivor and not index.bound]
        sums.add(survivor)
    rest = [(renamed_factor(f, renaming), power) for f, power in term.factors if not is_delta(f)]
    sums = {renaming.get(index, index) for index in sums}
    result = Term(term.coefficient, monomial(rest + kept), term.copies)
    return sum_over(result, {index for index in sums if index.kind == SUMMED})
