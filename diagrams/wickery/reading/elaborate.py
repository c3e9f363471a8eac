"""A syntax tree multiplied out into terms."""

from typing import NamedTuple

from wickery.algebra.arithmetic import collect, multiply, power, scale, subtract
from wickery.algebra.canonical import bound_indices
from wickery.algebra.relabelling import block_relabellings, orbit
from wickery.algebra.substitution import contract, is_delta
from wickery.algebra.term import (
    FREE,
    SUMMED,
    Average,
    Index,
    Polynomial,
    Term,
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
from wickery.reading.averages import averaged
from wickery.reading.binding import bind, paired
from wickery.reading.derivatives import Lines, along_directions, differentiated, with_lines
from wickery.reading.limits import check_size, whole_exponent
from wickery.reading.names import Bound, call_value, index_of, name_value
from wickery.reading.ranges import Ranges
from wickery.reading.vocabulary import Setting, is_random


class Scope(NamedTuple):
    setting: Setting
    ranges: Ranges
    averaged: bool  # whether random factors may stand here
    bound: Bound = {}


def _tidy(terms: Polynomial) -> Polynomial:
    """A lone term is not made canonical, which for a high power under one average would be slow."""
    return collect(terms) if terms[1:] else tuple(term for term in map(contract, terms) if term.coefficient)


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
    return _tidy(tuple(bind(term, list(own.values()), SUMMED) for term in body))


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


def _lines(node: Operator, scope: Scope) -> Lines:
    return tuple(tuple(index_of(slot, scope.bound) for slot in flat((item,))) for item in node.slots)


def _diff(node: Operator, scope: Scope) -> Polynomial:
    terms = value(node.body, scope)
    if not any(isinstance(item, Slot) for item in node.slots):
        return with_lines(terms, _lines(node, scope), node, scope.setting)
    if not scope.averaged:
        raise WickeryError(
            "diff belongs inside an average.", node.place, "Write <diff[p,q](sigma[a] sigma[b])>."
        )
    return differentiated(terms, _lines(node, scope), node, scope.setting)


def _grad(node: Operator, scope: Scope) -> Polynomial:
    return along_directions(value(node.body, scope), node, scope.setting)


def _bracket(node: Bracket, scope: Scope) -> Polynomial:
    inside, setting = scope._replace(averaged=True), scope.setting
    match node:
        # A derivative of a whole one-neuron average stays on it, as the network's engine leaves it.
        case Bracket("<>", (Operator("diff", slots, body) as diff,)) if setting.network and slots == flat(
            slots
        ):
            terms = value(body, inside)
            if not any(isinstance(factor, Average) for term in terms for factor, _ in term.factors):
                return with_lines(averaged([terms], node, setting), _lines(diff, scope), diff, setting)
    arguments = [value(argument, inside) for argument in node.arguments] * (2 if node.name == "Var" else 1)
    return _tidy(paired(averaged(arguments, node, setting), node, least=2))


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
