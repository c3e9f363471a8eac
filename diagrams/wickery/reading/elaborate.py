"""A syntax tree multiplied out into terms."""

from collections import Counter
from collections.abc import Iterator
from fractions import Fraction
from itertools import product
from math import prod
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, joined, multiply, power, scale, subtract, within_limit
from wickery.algebra.calculus import carried_out, chain_rule, differentiate, leibniz, moments
from wickery.algebra.canonical import bound_indices, numbered
from wickery.algebra.relabelling import block_relabellings, orbit
from wickery.algebra.substitution import contract, is_delta, rename, renamed, sum_over
from wickery.algebra.term import (
    DIRECTION,
    FREE,
    LONE,
    SUMMED,
    Average,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    indices_of,
    monomial,
    product_of,
)
from wickery.errors import WickeryError
from wickery.notation.spelling import spell
from wickery.notation.syntax import (
    Add,
    Bracket,
    Call,
    Multiply,
    Name,
    Number,
    Operator,
    Power,
    Slot,
    Syntax,
    flat,
)
from wickery.reading.kernels import entry, sides
from wickery.reading.limits import check_size, whole_exponent
from wickery.reading.names import Bound, call_value, index_of, name_value, open_direction
from wickery.reading.ranges import Ranges
from wickery.reading.vocabulary import Setting


class Scope(NamedTuple):
    setting: Setting
    ranges: Ranges
    averaged: bool  # whether random factors may stand here
    bound: Bound = {}


def is_random(factor: Factor, setting: Setting) -> bool:
    if isinstance(factor, Average):
        return False
    if factor.name in setting.names:
        return setting.names[factor.name].role != "constant"
    return factor.name in (("z", "sigma", "W", "b", "Ghat", "eps") if setting.network else ("z", "sigma"))


def _tidy(terms: Polynomial) -> Polynomial:
    """A lone term is not made canonical, which for a high power under one average would be slow."""
    return collect(terms) if terms[1:] else tuple(term for term in map(contract, terms) if term.coefficient)


def _bind(term: Term, pending: list[Index], kind: int) -> Term:
    first = 1 + max((index.number for index in bound_indices(term.factors)), default=-1)
    names = {index: Index(kind, k, index.name * (kind == SUMMED)) for k, index in enumerate(pending, first)}
    return sum_over(rename(term, names), set(names.values()))


def _open_directions(factors: Monomial) -> Counter[Index]:
    counts: Counter[Index] = Counter()
    for factor, times in factors:
        for index in indices_of(((factor, 1),)) if isinstance(factor, Tensor) else ():
            counts[index] += times
        for part in factor.parts if isinstance(factor, Average) else ():
            counts += _open_directions(part)
    return Counter({index: count for index, count in counts.items() if index.name.startswith(".")})


def paired(terms: Polynomial, node: Syntax, least: int = 1) -> Polynomial:
    """Bind the directions that have met their partners."""
    result = []
    for term in terms:
        counts = _open_directions(term.factors)
        for index, count in counts.items():
            if not least <= count <= 2:
                raise WickeryError(
                    f"The direction {index.name[1:]} occurs {'once' if count == 1 else f'{count} times'} here.",
                    node.place,
                    "Each direction occurs twice in its product, on different factors.",
                )
        met = [index for index, count in counts.items() if count == 2]
        result.append(_bind(term, met, DIRECTION) if met else term)
    return tuple(result)


def _raised(base: Polynomial, exponent: int, node: Syntax, setting: Setting) -> Polynomial:
    check_size(base, abs(exponent), node.place)
    if exponent < 0:
        factors = base[0].factors if base else ()
        if not base:
            raise WickeryError("This divides by zero.", node.place)
        if (
            base[1:]
            or bound_indices(factors)
            or any(is_random(f, setting) or is_delta(f) for f, _ in factors)
        ):
            raise WickeryError(
                "Only a product of constants can divide, not a sum, a delta or a random factor.",
                node.place,
                "Multiply it out of the expression, or give it a name of its own.",
            )
    return power(base, exponent)


def _sum(node: Operator, scope: Scope) -> Polynomial:
    slots = flat(node.slots)
    for slot in slots:
        if isinstance(slot.name, int) or slot.directions or sum(s.name == slot.name for s in slots[:99]) > 1:
            raise WickeryError("A sum runs over distinct names.", slot.place, "Write sum[i,j](...).")
    first = 1 + max((index.number for index in scope.bound.values()), default=0)
    own = {slot.name: Index(FREE, k, scope.ranges[id(slot)]) for k, slot in enumerate(slots, first)}
    body = value(node.body, scope._replace(bound={**scope.bound, **own}))
    return _tidy(tuple(_bind(term, list(own.values()), SUMMED) for term in body))


def _perms(node: Operator, scope: Scope) -> Polynomial:
    blocks = tuple(tuple(index_of(slot, scope.bound) for slot in flat((item,))) for item in node.slots)
    listed = [index for block in blocks for index in block]
    if (
        len(set(map(len, blocks))) > 1
        or len(set(listed)) < len(listed)
        or any(i.kind != FREE for i in listed)
    ):
        raise WickeryError(
            "perms takes distinct names, alone or in groups of one size.",
            node.place,
            "Write perms[(a,b),(c,d)](...).",
        )

    def images(body: Polynomial) -> Polynomial:
        return collect(term for image in orbit(body, block_relabellings(blocks)) for term in image)

    whole = images(value(node.body, scope))
    if isinstance(node.body, Add):
        apart = tuple(t for sign, term in node.body.terms for t in images(scale(value(term, scope), sign)))
        if subtract(whole, apart):
            raise WickeryError(
                "The terms of this sum have different symmetries, so its distinct permutations are ambiguous.",
                node.place,
                "Give each term a perms[...] of its own.",
            )
    return whole


def _diff(node: Operator, scope: Scope) -> Polynomial:
    terms = value(node.body, scope)
    lines = tuple(tuple(index_of(slot, scope.bound) for slot in flat((item,))) for item in node.slots)
    if not any(isinstance(item, Slot) for item in node.slots):
        return collect(result for term in terms for result in _lines_on(term, lines, node))
    random = [
        f for term in terms for f, _ in term.factors if isinstance(f, Tensor) and is_random(f, scope.setting)
    ]
    plain = all(f.derivative or f.name == "z" and len(f.indices) == 2 for f in random)
    if not scope.averaged or not plain or len({(f.indices[0], f.layer) for f in random}) > 1:
        raise WickeryError(
            "diff acts on one neuron's z and functions of them, inside an average.",
            node.place,
            "Write <diff[p,q](sigma[a] sigma[b])>.",
        )
    for sample in (index for line in lines for index in line):
        within_limit(len(terms))
        terms = collect(derived for term in terms for derived in differentiate(term, sample))
    return terms


def _lines_on(term: Term, lines: tuple[tuple[Index, ...], ...], node: Syntax) -> Iterator[Term]:
    averages = [item for item in term.factors if isinstance(item[0], Average)]
    average, times = averages[0] if len(averages) == 1 else (None, 0)
    if not isinstance(average, Average) or times != 1 or average.name != "<>" or not average.parts:
        raise WickeryError(
            "diff with its indices in round brackets acts on one average.",
            node.place,
            "Write diff[(p,q),(r,s)](<sigma[a]; sigma[b]>).",
        )
    within_limit(len(average.parts) ** (len(average.parts) + len(lines)) // 100)
    front = Term(term.coefficient, tuple(item for item in term.factors if item not in averages))
    for split in moments(average._replace(lines=lines)):
        choices = [
            carried_out(m) for m, times in split.factors if isinstance(m, Average) for _ in range(times)
        ]
        yield from (joined(front, Term(split.coefficient), *chosen) for chosen in product(*choices))


def _grad(node: Operator, scope: Scope) -> Polynomial:
    if not scope.setting.network:
        raise WickeryError(
            "grad belongs in a network's average.", node.place, "Write E[...] in place of <...>."
        )

    def rule(tensor: Tensor, along: Index) -> Iterator[Term]:
        if tensor.name in ("W", "b", "eps"):
            raise WickeryError(
                f"grad acts on z, sigma, functions and kernels, not on {tensor.name}.", node.place
            )
        if tensor.name == "Ghat":
            first, second = sides(tensor)
            yield product_of(entry((*first, along), second, tensor.layer))
            yield product_of(entry(first, (*second, along), tensor.layer))
        yield from chain_rule(tensor, along)

    terms = value(node.body, scope)
    for slot in flat(node.slots):
        along = open_direction(slot.name)
        if any(along in _open_directions(term.factors) for term in terms):
            raise WickeryError(
                f"The direction {slot.name} occurs twice on one factor.",
                slot.place,
                "Each direction occurs twice in its product, on different factors.",
            )
        within_limit(20 * len(terms))
        terms = collect(derived for term in terms for derived in leibniz(term, lambda t: rule(t, along)))  # noqa: B023
    return terms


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
    neurons = {f.indices[0] for part in parts for f, _ in part if isinstance(f, Tensor) and f.indices}
    if LONE in neurons and any(is_preactivation_of(part, neurons - {LONE}) for part in parts):
        raise WickeryError(
            "z has 1 index and 2 indices in the same average.",
            node.place,
            "Give every z its neuron, as in z[0,a].",
        )
    average = [(Average("<>" if node.name == "<>" else "E", tuple(sorted(parts))), 1)] * all(parts)
    coefficient = prod((term.coefficient for term in terms), start=Fraction(1))
    whole = Term(coefficient, monomial([*constants, *average]), prod(term.copies for term in terms))
    return (sum_over(whole, {index for index in used if index.kind == SUMMED}),)


def is_preactivation_of(part: Monomial, neurons: set[Index]) -> bool:
    return any(
        isinstance(f, Tensor) and (f.name == "z" or bool(f.derivative)) and f.indices[0] in neurons
        for f, _ in part
    )


def _bracket(node: Bracket, scope: Scope) -> Polynomial:
    arguments = [value(argument, scope._replace(averaged=True)) for argument in node.arguments]
    arguments *= 2 if node.name == "Var" else 1
    within_limit(prod(map(len, arguments)))
    terms = tuple(term for chosen in product(*arguments) for term in _average(chosen, node, scope.setting))
    return _tidy(paired(terms, node, least=2))


def value(node: Syntax, scope: Scope) -> Polynomial:
    setting = scope.setting
    match node:
        case Number(number):
            return (Term(number),) if number else ()
        case Name() | Call():
            read = (
                call_value(node, scope.bound, setting)
                if isinstance(node, Call)
                else name_value(node, scope.bound, setting)
            )
            if not scope.averaged and any(is_random(f, setting) for term in read for f, _ in term.factors):
                raise WickeryError(
                    f"{spell(node)} is random, and stands outside any average.",
                    node.place,
                    "Put it inside <...> for a Gaussian average, or E[...] for a network's.",
                )
            return paired(read, node)
        case Add(terms):
            return _tidy(tuple(t for sign, term in terms for t in scale(value(term, scope), sign)))
        case Multiply(factors):
            values = [
                value(f, scope) if side > 0 else _raised(value(f, scope), -1, f, setting)
                for side, f in factors
            ]
            result = _tidy(paired(multiply(*values), node))
            check_size(result, 1, node.place)
            return result
        case Power(base, exponent):
            return _tidy(paired(_raised(value(base, scope), whole_exponent(exponent), node, setting), node))
        case Operator(name, _, _):
            return {"sum": _sum, "perms": _perms, "diff": _diff, "grad": _grad}[name](node, scope)
    assert isinstance(node, Bracket)
    return _bracket(node, scope)
