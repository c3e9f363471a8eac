"""The syntax tree. It records what was typed and where, and gives no name a meaning."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from fractions import Fraction

from wickery.errors import Place


@dataclass(frozen=True)
class Syntax:
    place: Place | None = field(default=None, compare=False, repr=False, kw_only=True)


@dataclass(frozen=True)
class Slot(Syntax):
    """An index as typed: `i`, `0`, `p:m` or `a.e.f`."""

    name: str | int
    range: str = ""
    directions: tuple[str, ...] = ()


# Round brackets in an index list, as in v[(a,b),(c,d)], become inner tuples.
Slots = tuple["Slot | Slots", ...]


@dataclass(frozen=True)
class Number(Syntax):
    value: Fraction


@dataclass(frozen=True)
class Name(Syntax):
    """`n`, `G[a,b]` or `sigma''@(l+1)[i,a]`. The layer is "", "l", "l+1", "l-2", "3" and so on."""

    name: str
    slots: Slots = ()
    primes: int = 0
    layer: str = ""


@dataclass(frozen=True)
class Call(Syntax):
    """`f(z[i,a], z[i,b])`, or `tanh(2 z)` in a formula. `f'[1,0](…)` has its orders in `function.slots`."""

    function: Name
    arguments: tuple[Syntax, ...]


@dataclass(frozen=True)
class Add(Syntax):
    """Terms with their signs, +1 or -1. A lone minus sign is a sum of one term."""

    terms: tuple[tuple[int, Syntax], ...]


@dataclass(frozen=True)
class Multiply(Syntax):
    """Factors, each with +1 if it multiplies and -1 if it divides."""

    factors: tuple[tuple[int, Syntax], ...]


@dataclass(frozen=True)
class Power(Syntax):
    """`base^exponent`. A transpose has the exponent Name("T")."""

    base: Syntax
    exponent: Syntax


@dataclass(frozen=True)
class Operator(Syntax):
    """`sum[…](body)`, `perms[…](body)`, `diff[…](body)`, `grad[…](body)` or `tr(body)`."""

    name: str
    slots: Slots
    body: Syntax


@dataclass(frozen=True)
class Bracket(Syntax):
    """An average. The name is "<>" for `<…; …>`, or one of "E", "Cov", "Var" and "Cum"."""

    name: str
    arguments: tuple[Syntax, ...]


def flat(slots: Slots) -> tuple[Slot, ...]:
    """The indices without their round brackets."""
    return tuple(s for item in slots for s in ((item,) if isinstance(item, Slot) else flat(item)))


def children(node: Syntax) -> tuple[Syntax, ...]:
    match node:
        case Add(parts) | Multiply(parts):
            return tuple(part for _, part in parts)
        case Call(_, arguments) | Bracket(_, arguments):
            return arguments
        case Power(base, exponent):
            return (base,) if exponent == Name("T") else (base, exponent)
        case Operator(_, _, body):
            return (body,)
    return ()


def walk(node: Syntax) -> Iterator[Syntax]:
    """The node and everything below it, in reading order."""
    yield node
    for child in children(node):
        yield from walk(child)


def with_children(node: Syntax, change: Callable[[Syntax], Syntax]) -> Syntax:
    """The node with `change` applied to what lies directly below it. An exponent is left alone."""
    match node:
        case Add(terms):
            return replace(node, terms=tuple((sign, change(term)) for sign, term in terms))
        case Multiply(factors):
            return replace(node, factors=tuple((side, change(factor)) for side, factor in factors))
        case Call(_, arguments) | Bracket(_, arguments):
            return replace(node, arguments=tuple(map(change, arguments)))
        case Power(base, _):
            return replace(node, base=change(base))
        case Operator(_, _, body):
            return replace(node, body=change(body))
    return node
