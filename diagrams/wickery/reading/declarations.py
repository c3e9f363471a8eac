"""The Gaussian fields that --gaussian declares, and the symmetry that their covariances must have."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from wickery.algebra.arithmetic import subtract
from wickery.algebra.pattern import Group, parse_pattern, slots_of
from wickery.algebra.substitution import rename
from wickery.algebra.term import (
    FREE,
    Average,
    Index,
    Polynomial,
    Renaming,
    Tensor,
    delta,
    free,
    indices_of,
    product_of,
    tensors_of,
)
from wickery.errors import WickeryError
from wickery.notation.syntax import Bracket, Multiply, Name, Number, Power, Syntax, flat
from wickery.reading.elaborate import Scope, value
from wickery.reading.ranges import infer
from wickery.reading.vocabulary import Setting, Signature, learn


class Covariance(NamedTuple):
    """<left right> = value, which is written in the free indices of the two fields."""

    left: Tensor
    right: Tensor
    value: Polynomial


class Declaration(NamedTuple):
    left: Name
    right: Name
    value: Syntax


_i, _j, _a, _b = map(free, "ijab")
DEFAULT = Covariance(
    Tensor("z", (_i, _a)), Tensor("z", (_j, _b)), (product_of(delta(_i, _j), Tensor("G", (_a, _b), "(..)")),)
)


def declaration(pair: Syntax, covariance: Syntax) -> Declaration:
    match pair:
        case Bracket("<>", (inner,)):
            return declaration(inner, covariance)
        case Power(Name(_, ()) as left, Number(exponent)) if exponent == 2:
            return Declaration(left, left, covariance)
        case Multiply(((1, Name() as left), (1, Name() as right))):
            slots = flat(left.slots + right.slots)
            plain = all(isinstance(slot.name, str) and not slot.directions for slot in slots)
            reserved = {left.name, right.name} & {"n", "N", "delta", "logZ"}
            marked = left.primes or right.primes or left.layer or right.layer
            if plain and not reserved and not marked and len({slot.name for slot in slots}) == len(slots):
                return Declaration(left, right, covariance)
    raise WickeryError(
        "The left side of a declaration is two fields of your own, whose indices are distinct names.",
        pair.place,
        'Write it like "X[i,j] X[k,l] = delta[i,k] delta[j,l]".',
    )


def with_fields(declarations: Sequence[Declaration], others: Sequence[Syntax], setting: Setting) -> Setting:
    """The setting with all the names of a Gaussian problem, and the ranges of its fields' slots."""
    fields = {side.name: side for left, right, _ in declarations for side in (left, right)}
    setting = setting._replace(names={name: _unranged(side) for name, side in fields.items()})
    setting = learn([*(part for declared in declarations for part in declared), *others], setting)
    for declared in declarations:
        setting = infer(declared, setting)[1]._replace(free={})
    names = {
        name: signature._replace(role="field", ranges=tuple(over or "n" for over in signature.ranges))
        if name in fields
        else signature
        for name, signature in setting.names.items()
    }
    setting = setting._replace(names=names)
    for declared in declarations:
        setting = _with_symmetry(declared, infer(declared, setting)[1]._replace(free={}))
    return setting


def _unranged(field: Name) -> Signature:
    return Signature("constant", ("",) * len(flat(field.slots)))


def _read(declared: Declaration, setting: Setting) -> Covariance:
    left, right = (
        Tensor(
            side.name,
            tuple(free(str(slot.name)) for slot in flat(side.slots)),
            setting.names[side.name].pattern,
        )
        for side in declared[:2]
        if isinstance(side, Name)
    )
    terms = value(declared.value, Scope(setting, infer(declared, setting)[0], averaged=False))
    stray = {i for term in terms for i in indices_of(term.factors) if i.kind == FREE} - {
        *left.indices,
        *right.indices,
    }
    if stray or any(isinstance(factor, Average) for term in terms for factor, _ in term.factors):
        raise WickeryError(
            f"The index {min(stray).name} is not on the left side."
            if stray
            else "A covariance holds no average.",
            declared.value.place,
            "Nothing is summed implicitly: write sum[...](...)." * bool(stray),
        )
    return Covariance(left, right, terms)


def _exchanges(group: Group, indices: tuple[Index, ...]) -> Iterator[Renaming]:
    for first, second in zip(group.members, group.members[1:]) if not group.ordered else ():
        one, other = ([indices[slot] for slot in slots_of(member)] for member in (first, second))
        if len(one) == len(other):
            yield dict(zip(one + other, other + one))
    for member in group.members:
        yield from _exchanges(member, indices) if isinstance(member, Group) else ()


def _group(covariance: Covariance) -> tuple[Group, tuple[Index, ...]]:
    """The symmetry of the two fields together."""
    left, right, _ = covariance
    inner = "".join(side.pattern or f"[{'.' * len(side.indices)}]" for side in (left, right))
    indices = left.indices + right.indices
    return parse_pattern(f"({inner})" if left.name == right.name else f"[{inner}]", len(indices)), indices


def _broken(covariance: Covariance) -> list[Renaming]:
    images = (
        (move, tuple(rename(t, move) for t in covariance.value)) for move in _exchanges(*_group(covariance))
    )
    return [move for move, image in images if subtract(covariance.value, image)]


def _restricted(member: Group | int | str, letters: dict[int, str]) -> str:
    if not isinstance(member, Group):
        return letters.get(member, "") if isinstance(member, int) else ""
    inner = [part for part in (_restricted(m, letters) for m in member.members) if part]
    return "".join(inner) if len(inner) < 2 else ("[%s]" if member.ordered else "(%s)") % "".join(inner)


def _with_symmetry(declared: Declaration, setting: Setting) -> Setting:
    """In phi[x] phi[y] = D[x,y], D must be symmetric, so it is."""
    covariance = _read(declared, setting)
    group, indices = _group(covariance)
    broken, names = _broken(covariance), dict(setting.names)
    for tensor in (
        (tensor for term in covariance.value for tensor in tensors_of(term.factors)) if broken else ()
    ):
        own = set(tensor.indices)
        closed = all({move.get(index, index) for index in own} == own for move in broken)
        if (
            tensor.name in names
            and not tensor.pattern
            and closed
            and 1 < len(own) == len(tensor.indices) <= 26
        ):
            letter = {index: chr(ord("A") + slot) for slot, index in enumerate(tensor.indices)}
            moved = _restricted(group, {slot: letter[i] for slot, i in enumerate(indices) if i in own})
            pattern = f"[{moved}{''.join(mark for mark in letter.values() if mark not in moved)}]"
            if "(" in pattern:
                names[tensor.name] = names[tensor.name]._replace(pattern="(..)" if len(own) == 2 else pattern)
    return setting._replace(names=names)


def covariances(declarations: Sequence[Declaration], setting: Setting) -> tuple[Covariance, ...]:
    found: dict[frozenset[str], Covariance] = {} if "z" in setting.names else {frozenset("z"): DEFAULT}
    for declared in declarations:
        covariance = _read(declared, setting)
        pair = frozenset((covariance.left.name, covariance.right.name))
        if found.setdefault(pair, covariance) is not covariance:
            raise WickeryError("This pair of fields has been declared already.", declared.left.place)
        for move in _broken(covariance):
            exchange = ", ".join(f"{i.name} with {j.name}" for i, j in move.items() if i < j)
            raise WickeryError(
                f"This cannot be a covariance: exchanging {exchange} changes it, but not the two fields.",
                declared.value.place,
                "Add the terms that the exchange gives.",
            )
    return tuple(found.values())
