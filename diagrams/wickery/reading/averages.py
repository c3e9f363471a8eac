"""An average of sums, as a sum of averages that hold only random factors."""

from fractions import Fraction
from itertools import product
from math import prod

from wickery.algebra.arithmetic import within_limit
from wickery.algebra.canonical import bound_indices, numbered
from wickery.algebra.substitution import renamed, sum_over
from wickery.algebra.term import (
    LONE,
    SUMMED,
    Average,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    monomial,
    tensors_of,
)
from wickery.errors import WickeryError
from wickery.notation.syntax import (
    Bracket,
)
from wickery.reading.vocabulary import Setting, is_random


def _one_neuron(parts: list[Monomial], node: Bracket) -> list[Monomial]:
    tensors = [factor for part in parts for factor, _ in part if isinstance(factor, Tensor)]
    plain = all(f.derivative or f.name == "z" and len(f.indices) == 2 for f in tensors)
    if not plain or len({(f.indices[0], f.layer) for f in tensors}) > 1:
        raise WickeryError(
            "Beside a network's tensors, <...> averages one neuron's z and functions of them under K.",
            node.place,
            "Write <sigma[a] sigma[b]>. An average over the network is E[...].",
        )
    return [renamed(part, {f.indices[0]: LONE for f in tensors}) for part in parts]


def _average(terms: tuple[Term, ...], node: Bracket, setting: Setting) -> Polynomial:
    """The cumulant of one term from each argument. Constants and sums move outside it."""
    parts: list[Monomial] = []
    constants: list[tuple[Factor, int]] = []
    used: list[Index] = []
    for term in terms:
        names = numbered(bound_indices(term.factors), len(used))
        used += names.values()
        factors = renamed(term.factors, names)
        parts.append(tuple(item for item in factors if is_random(item[0], setting)))
        constants += (item for item in factors if not is_random(item[0], setting))
    if not all(parts) and parts[1:]:
        return ()
    if setting.network and node.name == "<>":
        parts = _one_neuron(parts, node)
    tensors = [
        tensor
        for part in parts
        for tensor in tensors_of(part)
        if tensor.name not in setting.names or tensor.derivative
    ]
    if len({tensor.indices[0] == LONE for tensor in tensors if tensor.name != "Ghat"}) > 1:
        raise WickeryError(
            "z has 1 index and 2 indices in the same average, or 1 index beside a named neuron.",
            node.place,
            "Give every z its neuron, as in z[0,a].",
        )
    average = [(Average("<>" if node.name == "<>" else "E", tuple(sorted(parts))), 1)] * all(parts)
    coefficient = prod((term.coefficient for term in terms), start=Fraction(1))
    whole = Term(coefficient, monomial([*constants, *average]), prod(term.copies for term in terms))
    return (sum_over(whole, {index for index in used if index.kind == SUMMED}),)


def averaged(arguments: list[Polynomial], node: Bracket, setting: Setting) -> Polynomial:
    """A cumulant is linear in each of its arguments."""
    within_limit(prod(map(len, arguments)))
    return tuple(term for chosen in product(*arguments) for term in _average(chosen, node, setting))
