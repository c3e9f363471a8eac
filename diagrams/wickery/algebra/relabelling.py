"""The relabellings of free indices that leave a question as it is. `--perms` groups diagrams by them."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction
from functools import cache
from itertools import count
from math import factorial
from typing import NamedTuple

from wickery.algebra.arithmetic import collect, scale, within_limit
from wickery.algebra.canonical import bound_indices, numbered
from wickery.algebra.graph import graph_of
from wickery.algebra.substitution import contract, is_delta, rename, renamed, tied
from wickery.algebra.term import (
    FREE,
    Average,
    Index,
    Monomial,
    Polynomial,
    Renaming,
    Tensor,
    Term,
    delta,
    indices_of,
    monomial,
    summed,
)

Blocks = tuple[tuple[Index, ...], ...]  # what perms[(a,b),(c,d)] permutes

# Frames number their bound indices from here, clear of those of any term that they stand beside.
_FRAME, _BESIDE = 1 << 40, 1 << 30


class Relabellings(NamedTuple):
    loose: frozenset[Index]  # the free indices that some relabelling moves
    generators: tuple[Renaming, ...]
    size: int
    # In graph_of(factors + frame, loose), an automorphism can relabel only as the group does.
    frame: Monomial


NO_RELABELLING = Relabellings(frozenset(), (), 1, ())


def free_indices(polynomial: Iterable[Term]) -> frozenset[Index]:
    return frozenset(index for term in polynomial for index in indices_of(term.factors) if index.kind == FREE)


def _as_factor(name: str, polynomial: Polynomial, start: int) -> Monomial:
    """A whole sum as one factor, so that a graph can be made of it."""
    parts = []
    for term in map(contract, polynomial):
        bound = bound_indices(term.factors)
        factors = renamed(term.factors, numbered(bound, start))
        numbers = count(start + len(bound))
        # Tie each class of equal indices to a new hub, since contraction favours one of its members.
        hubs = {
            index: hub
            for members in tied(factors)
            for hub in [summed(next(numbers), "")]
            for index in members
        }
        rest = renamed(tuple(item for item in factors if not is_delta(item[0])), hubs)
        spokes = [(delta(index, hub), 1) for index, hub in hubs.items()]
        parts.append(monomial([*rest, *spokes, (Tensor(f"={term.coefficient}"), 1)]))
        start = next(numbers)
    return ((Average(name, tuple(sorted(parts))), 1),)


def stabiliser_size(factors: Monomial, loose: frozenset[Index]) -> int:
    """How many permutations of `loose` leave the factors as they are."""
    graph = graph_of(factors, loose)
    pinned = [node for index, node in graph.indices.items() if index in loose]
    return graph.labelling().automorphisms // graph.labelling(pinned).automorphisms


def relabellings_of(question: Polynomial) -> Relabellings:
    loose = free_indices(question)
    if len(loose) < 2:
        return NO_RELABELLING
    frame = _as_factor("#frame", question if len(question) == 1 else collect(question), _FRAME)
    graph = graph_of(frame, loose)
    index_at = {node: index for index, node in graph.indices.items() if index in loose}
    moves = [
        {index: index_at[image[node]] for node, index in index_at.items() if image[node] != node}
        for image in graph.labelling().generators
    ]
    moved = frozenset(index for move in moves for index in move)
    if not moved:
        return NO_RELABELLING
    return Relabellings(moved, tuple(filter(None, moves)), stabiliser_size(frame, moved), frame)


def block_relabellings(blocks: Blocks) -> Relabellings:
    """All permutations of the blocks, each moved as a whole."""
    swaps = tuple(dict(zip(first + second, second + first)) for first, second in zip(blocks, blocks[1:]))
    frame = monomial((Tensor("#block", block), 1) for block in blocks)
    return Relabellings(frozenset(i for block in blocks for i in block), swaps, factorial(len(blocks)), frame)


def orbit(polynomial: Polynomial, relabellings: Relabellings) -> list[Polynomial]:
    """The distinct sums that the relabellings make of this one."""

    def key(terms: Polynomial) -> frozenset[tuple[Monomial, Fraction]]:
        return frozenset((term.factors, term.coefficient) for term in terms)

    images = [collect(polynomial)]
    seen = {key(images[0])}
    for known in images:
        for move in relabellings.generators:
            image = collect(rename(term, move) for term in known)
            if key(image) not in seen:
                seen.add(key(image))
                images.append(image)
                within_limit(len(images) * len(image))
    return images


def orbit_size(term: Term, relabellings: Relabellings) -> int:
    """len(orbit(...)), without building it."""
    factors = _as_factor("#sum", (term,), _BESIDE) if tied(term.factors) else term.factors
    return relabellings.size // stabiliser_size(factors + relabellings.frame, relabellings.loose)


def orbit_sum(polynomial: Polynomial, perms: int, relabellings: Relabellings) -> Polynomial:
    """The sum of a diagram's `perms` relabellings. Distinct diagrams may have the same algebra."""
    if perms == 1:
        return polynomial
    within_limit(perms)
    images = orbit(polynomial, relabellings)
    return scale((term for image in images for term in image), Fraction(perms, len(images)))


@cache
def block_candidates(loose: frozenset[Index], frame: Monomial) -> list[Blocks]:
    """Sets of blocks whose permutations are all relabellings. Blocks are runs of the indices by name."""
    names = sorted(loose, key=lambda index: (len(index.name), index.name))
    question = collect([Term(Fraction(1), frame)])
    found: list[Blocks] = []
    for width in range(len(names) // 2, 0, -1):
        rows = [tuple(names[start : start + width]) for start in range(0, len(names) - width + 1, width)]
        columns = [tuple(names[start :: len(rows)][:width]) for start in range(len(rows))]
        for blocks in [rows, columns][: 1 + (width > 1)]:
            families: list[list[tuple[Index, ...]]] = []
            for block in blocks:
                for family in families:
                    (swap,) = block_relabellings((family[0], block)).generators
                    if collect([rename(question[0], swap)]) == question:
                        family.append(block)
                        break
                else:
                    families.append([block])
            found += (tuple(family) for family in families if family[1:])
    return sorted(found, key=len, reverse=True)
