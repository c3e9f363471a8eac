"""What every printer decides alike: the order of a term's factors, and the names of its bound indices."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from fractions import Fraction
from functools import lru_cache
from itertools import count, islice
from typing import NamedTuple

from wickery.algebra.arithmetic import merge
from wickery.algebra.pattern import Group, parse_pattern
from wickery.algebra.term import (
    DIRECTION,
    FIXED,
    FREE,
    LONE,
    SUMMED,
    Factor,
    Index,
    Monomial,
    Polynomial,
    Tensor,
    Term,
    indices_of,
    n_power,
    product_of,
)

NORMAL_ORDERED = ":z:"  # see `hermite`

Names = Mapping[Index, str]

_LETTERS = {"neuron": "ijkmuvw", "sample": "pqrstuvw", "direction": "efghcd"}


class Written(NamedTuple):
    """coefficient × outside × sum[sums](inside). Either product may hold negative powers."""

    coefficient: Fraction
    outside: Monomial
    sums: tuple[Index, ...]
    inside: Monomial
    names: Names


class _Facts(NamedTuple):
    rank: int
    indices: tuple[Index, ...]
    summed: bool


@lru_cache(maxsize=1 << 14)
def _facts(factor: Factor) -> _Facts:
    indices = tuple(indices_of(((factor, 1),)))
    if not isinstance(factor, Tensor):
        rank = 5 if factor.name == "E" else 6
    elif not indices:
        rank = 0 if factor.name == "n" else 1
    else:
        rank = 2 if factor.name == "delta" else 3 if len(indices) > 2 and factor.name != "z" else 4
    return _Facts(rank, indices, any(index.kind == SUMMED for index in indices))


@lru_cache(maxsize=1 << 10)
def _fresh(role: str, wanted: int, taken: frozenset[str]) -> list[str]:
    letters = [letter for letter in _LETTERS[role] if letter not in taken]
    if wanted <= len(letters):
        return letters[:wanted]
    numbered = (f"{_LETTERS[role][0]}{number}" for number in count(1))
    return list(islice((name for name in numbered if name not in taken), wanted))


def index_names(indices: Iterable[Index]) -> Names:
    """Bound indices are named as they appear: neurons from i, samples from p, and directions from e."""
    return _names(tuple(dict.fromkeys(indices)))


@lru_cache(maxsize=1 << 12)
def _names(indices: tuple[Index, ...]) -> Names:
    names: dict[Index, str] = {}
    roles: dict[str, list[Index]] = {}
    for index in indices:
        kind, number, name = index
        if kind <= FREE:
            names[index] = str(number) if kind == FIXED else name
        else:
            roles.setdefault(
                "direction" if kind == DIRECTION else "sample" if name == "N" else "neuron", []
            ).append(index)
    ranges = {index.name for index in roles.get("neuron", ())}
    for role, bound in sorted(roles.items(), reverse=True):
        names.update(zip(bound, _fresh(role, len(bound), frozenset(names.values()) | ranges)))
    return names


def written(term: Term) -> Written:
    outside: list[tuple[Factor, int]] = []
    inside: list[tuple[Factor, int]] = []
    for item in sorted(term.factors, key=lambda item: _facts(item[0]).rank):
        (inside if _facts(item[0]).summed else outside).append(item)
    order = dict.fromkeys([index for factor, _ in outside + inside for index in _facts(factor).indices])
    sums = sorted(
        (index for index in order if index.kind == SUMMED),
        key=lambda index: (index.name == "N", index.name != "n"),
    )
    return Written(term.coefficient, tuple(outside), tuple(sums), tuple(inside), index_names(order))


def is_scalar(factor: Factor) -> bool:
    return isinstance(factor, Tensor) and not factor.indices


def _is_size(factor: Factor) -> bool:
    """Short scalars such as n, m and N gather into polynomials. Hyperparameters stay with their terms."""
    return is_scalar(factor) and len(factor.name) == 1


def by_structure(polynomial: Polynomial) -> Iterator[tuple[Polynomial, Term]]:
    """The sum as pairs (a polynomial in the widths, what it multiplies). A lone term has no polynomial."""
    groups: dict[Monomial, list[Term]] = {}
    for term in polynomial:
        groups.setdefault(tuple([item for item in term.factors if not _is_size(item[0])]), []).append(term)
    for structure, terms in groups.items():
        if len(terms) > 1:
            terms.sort(key=lambda term: -n_power(term))
        if len(terms) == 1 or not structure:
            yield from (((), term) for term in terms)
        else:
            sizes = (
                Term(t.coefficient, tuple(item for item in t.factors if _is_size(item[0]))) for t in terms
            )
            yield tuple(sizes), Term(Fraction(1), structure)


def hermite(tensor: Tensor) -> Polynomial:
    """The normal-ordered product :z z …: of the tensor's samples, which for two is z z - K."""

    def terms(samples: tuple[Index, ...]) -> Iterator[list[Tensor]]:
        if not samples:
            yield []
            return
        first, rest = samples[0], samples[1:]
        yield from ([Tensor("z", (LONE, first), layer=tensor.layer), *more] for more in terms(rest))
        for place, other in enumerate(rest):
            kernel = Tensor("K", (first, other), "(..)", tensor.layer)
            yield from ([kernel, *more] for more in terms(rest[:place] + rest[place + 1 :]))

    products = sorted(terms(tensor.indices), key=len, reverse=True)
    return merge(
        product_of(*found, coefficient=(-1) ** (len(tensor.indices) - len(found))) for found in products
    )


def in_order(names: list[str]) -> list[str]:
    """With p9 before p10."""
    return sorted(names, key=lambda name: (len(name), name))


def shown(indices: tuple[Index, ...], names: Names) -> list[str]:
    return [names[index] for index in indices if index != LONE]


def fields_of(tensor: Tensor, names: Names) -> list[list[str]]:
    """For z, Ghat and the tensors that have no name: each index, followed by its directions."""
    if tensor.name in ("z", "Ghat"):
        fields: list[list[str]] = []
        for index in tensor.indices:
            if index.kind == DIRECTION:
                fields[-1].append(names[index])
            elif index != LONE:
                fields.append([names[index]])
        return fields
    found: dict[int, list[str]] = {}

    def visit(group: Group) -> None:
        for member in group.members:
            if isinstance(member, Group) and member.ordered:
                slot, ties = member.members
                assert isinstance(slot, int) and isinstance(ties, Group)
                found[slot] = [str(tie) for tie in ties.members]
            elif isinstance(member, Group):
                visit(member)

    visit(parse_pattern(tensor.pattern, len(tensor.indices)))
    return [[names[index], *found.get(slot, ())] for slot, index in enumerate(tensor.indices)]


def has_directions(tensor: Tensor) -> bool:
    """Whether directions are printed with it. The name of a tensor such as B already tells its own."""
    if tensor.name in ("z", "Ghat"):
        return any(index.kind == DIRECTION for index in tensor.indices)
    return "e" in tensor.pattern and (tensor.name in ("K", "G1") or tensor.name[0] == "V")


def multiplied_out(tensor: Tensor, write: Callable[[Monomial], str]) -> str:
    """A normal-ordered product in round brackets."""
    pieces = (
        f"{'-' if term.coefficient < 0 else '+'} {f'{size} ' * (size != 1)}{write(term.factors)}"
        for term in hermite(tensor)
        for size in [abs(term.coefficient)]
    )
    return f"({' '.join(pieces)[2:]})" if tensor.indices[1:] else next(pieces)[2:]


def bracketed(pattern: str, indices: list[str], comma: str) -> str:
    """The indices within the round brackets of a pattern that has only those."""
    remaining, pieces = iter(indices), []
    for before, mark in zip("(" + pattern[1:-1], pattern[1:-1]):
        pieces.append(comma * (before != "(" and mark != ")") + (next(remaining) if mark == "." else mark))
    return "".join(pieces)
